"""Roles for the most common report: plain data, and then a total or a few notes.

Only a table's first and last rows become Python objects. Polars sums the rows between them, for
all the tables in a frame at once. A table that this does not settle is examined in full.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import partial

import polars as pl

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables.frames.chunks import TABLE_INDEX
from mailtable_tables.layout.body import RUN_ID, Body, extract_rows, has_typed_cells, summarize_runs
from mailtable_tables.layout.parsing import iter_field_frames
from mailtable_tables.layout.roles.assignment import RoleAssignment, assign_roles
from mailtable_tables.layout.row_flags import IS_FLAGGED
from mailtable_tables.layout.screening import find_irregular_tables
from mailtable_tables.layout.totals.exact_totals import assign_exact_totals
from mailtable_tables.row_account import Role
from mailtable_tables.table import Table

_HEAD_ROW_COUNT = 6
_TAIL_ROW_COUNT = 10
# The tail starts with this many rows that must be data, which a note is compared with.
_MIN_TAIL_DATA_ROWS = 5
# A shorter table is examined in full as quickly.
_MIN_ROW_COUNT = 40


def analyze_table_ends(
    frame: pl.DataFrame,
    spans: Mapping[int, range],
    continued_indexes: Container[int],
    tables: Sequence[Table],
    options: ReadOptions,
) -> dict[int, RoleAssignment]:
    """Return the roles of the tables that are settled.

    `spans` has the row indexes of the tables that end in `frame`. Those at `continued_indexes`
    start with plain data in earlier frames.
    """
    whole_spans = {index: span for index, span in spans.items() if index not in continued_indexes}
    assignments: dict[int, RoleAssignment] = {}
    for index in spans.keys() - whole_spans.keys():
        read_frames = partial(iter_field_frames, tables[index], index)
        assignments |= assign_exact_totals(frame, {index: spans[index]}, tables[index], read_frames)
    if whole_spans:
        table = tables[next(iter(whole_spans))]
        assignments |= assign_exact_totals(frame, whole_spans, table, lambda: [frame])
    other_spans = {index: span for index, span in whole_spans.items() if index not in assignments}
    return assignments | _analyze_footers(frame, other_spans, tables, options)


def _analyze_footers(
    frame: pl.DataFrame, spans: Mapping[int, range], tables: Sequence[Table], options: ReadOptions
) -> dict[int, RoleAssignment]:
    is_flagged = frame[IS_FLAGGED]
    max_footer_rows = _TAIL_ROW_COUNT - _MIN_TAIL_DATA_ROWS
    spans = {
        index: span
        for index, span in spans.items()
        if len(span) >= _MIN_ROW_COUNT
        and not is_flagged.slice(span.start, len(span) - max_footer_rows).any()
    }
    if not spans:
        return {}
    assignments, data_spans = {}, {}
    for index, body in _build_bodies(frame, spans, tables, options).items():
        assignment = assign_roles(body)
        footer_count = len(assignment.roles)
        if 0 < footer_count <= max_footer_rows and _is_settled(body, assignment):
            assignments[index] = assignment
            data_spans[index] = spans[index][:-footer_count]
    # Without its last rows, a table must pass the same test as any plain data.
    irregular_indexes = find_irregular_tables(frame, data_spans, tables[next(iter(spans))])
    return {index: each for index, each in assignments.items() if index not in irregular_indexes}


def _build_bodies(
    frame: pl.DataFrame, spans: Mapping[int, range], tables: Sequence[Table], options: ReadOptions
) -> dict[int, Body]:
    row_indexes = [
        row_index
        for span in spans.values()
        for row_index in (*span[:_HEAD_ROW_COUNT], *span[-_TAIL_ROW_COUNT:])
    ]
    rows = extract_rows(frame[row_indexes], tables[next(iter(spans))])
    body_size, is_typed = _HEAD_ROW_COUNT + _TAIL_ROW_COUNT, has_typed_cells(frame)
    bodies = {}
    indexes_by_format = defaultdict(list)
    for position, index in enumerate(spans):
        body_rows = rows[position * body_size : (position + 1) * body_size]
        body_rows[0].follows_blank_row = body_rows[_HEAD_ROW_COUNT].follows_blank_row = False
        body = bodies[index] = Body(tables[index], options, is_typed, body_rows)
        indexes_by_format[tuple(body.number_indexes), body.decimal_mark].append(index)
    for indexes in indexes_by_format.values():
        inner_spans = (spans[index][_HEAD_ROW_COUNT:-_TAIL_ROW_COUNT] for index in indexes)
        inner_rows = pl.concat(frame.slice(span.start, len(span)) for span in inner_spans)
        for index, run in summarize_runs(
            inner_rows.rename({TABLE_INDEX: RUN_ID}), bodies[indexes[0]]
        ):
            bodies[index].rows.insert(_HEAD_ROW_COUNT, run)
    return bodies


def _is_settled(body: Body, assignment: RoleAssignment) -> bool:
    """Return whether only the last rows have roles, and none depends on the rows in the run."""
    if assignment.error or assignment.integrity_errors:
        return False
    footer = body.rows[-len(assignment.roles) :]
    # A total without a label may be a coincidence among similar rows, which the run hides.
    return all(
        row.role == Role.NOTE
        or (row.role == Role.AGGREGATE and row.is_flagged and assignment.is_reconciled)
        for row in footer
    )
