"""A cheap test of a few rows per table, so that a table of plain data is examined no further."""

from collections.abc import Sequence
from itertools import accumulate

import polars as pl

from mailtable_tables import limits
from mailtable_tables.frames.chunks import TABLE_INDEX
from mailtable_tables.layout.amounts import detect_decimal_mark, parse_amount
from mailtable_tables.layout.body import BodyRow, extract_rows
from mailtable_tables.layout.cell_patterns import (
    EMPTY,
    NUMBER,
    TEXT,
    TOTAL_FIRST,
    VALUE,
    has_note_prefix,
    is_result_label,
    is_statistic_label,
    is_summary_label,
)
from mailtable_tables.layout.row_flags import IS_FLAGGED
from mailtable_tables.layout.totals.row_shape import describe_shape
from mailtable_tables.table import Table

_NEIGHBOUR_COUNT = 12
# Only this many leading columns are searched for an empty cell, where a subtotal would have one.
_PROBED_COLUMN_COUNT = 6


def find_irregular_tables(frame: pl.DataFrame, spans: dict[int, range], table: Table) -> set[int]:
    """Return the indexes of the tables in `frame` that may have rows other than data.

    `spans` has each table's row indexes, and `table` is any of them.
    """
    assert table.layout
    irregular_indexes = _find_tables_with_rows(frame[IS_FLAGGED], spans)
    if table.has_inferred_columns:
        from mailtable_tables.layout.roles.outliers import can_have_outliers

        irregular_indexes |= {
            index
            for index, span in spans.items()
            if can_have_outliers(frame.slice(span.start, len(span)), table)
        }
    short_spans = {
        index: span
        for index, span in spans.items()
        if len(span) <= limits.MAX_FULLY_EXAMINED_ROWS and index not in irregular_indexes
    }
    if short_spans:
        # Not a flag, because a long table may have any number of rows such as `Total Energies`.
        first_cells = frame[str(table.layout.column_indexes[0])]
        irregular_indexes |= _find_tables_with_rows(
            first_cells.str.contains(TOTAL_FIRST), short_spans
        )
    spans = {index: span for index, span in spans.items() if index not in irregular_indexes}
    if not spans:
        return irregular_indexes
    # Each probe is a table index, a row index, and the index of the adjacent row.
    probes = [
        (index, row_index, min(max(row_index + step, span[0]), span[-1]))
        for index, span in spans.items()
        for row_index, step in ((span[0], 1), (span[-1], -1))
    ]
    probes += _list_sparse_probes(frame, spans, table)
    rows = extract_rows(frame[[index for _, *pair in probes for index in pair]], table)
    for position, (index, row_index, adjacent_index) in enumerate(probes):
        row, adjacent = rows[2 * position : 2 * position + 2]
        span = spans[index]
        if index in irregular_indexes:
            continue
        is_edge = position < 2 * len(spans)
        row.is_last = is_edge and position % 2 == 1
        if row.is_last and _has_irregular_end(rows[2 * position - 2], adjacent, row):
            irregular_indexes.add(index)
            continue
        shape = describe_shape(row, adjacent.cells)
        if row.is_last and not shape:  # The adjacent row may be a subtotal with a similar label.
            shape = describe_shape(row, rows[2 * position - 2].cells)
        if shape:
            if row_index < adjacent_index:
                nearby = span[1 : _NEIGHBOUR_COUNT + 1]
            else:
                nearby = range(row_index - 1, span[0] - 1, -1)[:_NEIGHBOUR_COUNT]
            is_marked = shape.is_declared_total or (is_edge and shape.is_irregular)
            if is_marked or _can_be_sum(row, extract_rows(frame[list(nearby)], table)):
                irregular_indexes.add(index)
    return irregular_indexes


def _find_tables_with_rows(mask: pl.Series, spans: dict[int, range]) -> set[int]:
    if not mask.any():
        return set()
    return {index for index, span in spans.items() if mask.slice(span.start, len(span)).any()}


def _list_sparse_probes(
    frame: pl.DataFrame, spans: dict[int, range], table: Table
) -> list[tuple[int, int, int]]:
    """Return a probe for each table's first empty cell in each of the leading columns."""
    assert table.layout
    probes = []
    for column_index in table.layout.column_indexes[:_PROBED_COLUMN_COUNT]:
        cells = frame[str(column_index)]
        if not 0 < cells.null_count() < len(cells):
            continue
        row_indexes = cells.is_null().arg_true()
        table_indexes = frame[TABLE_INDEX].gather(row_indexes)
        is_first = table_indexes.is_first_distinct()
        pairs = zip(table_indexes.filter(is_first), row_indexes.filter(is_first), strict=True)
        probes += [
            (index, row_index, row_index - 1)
            for index, row_index in pairs
            if index in spans and row_index in spans[index][1:]
        ]
    return probes


def _has_irregular_end(first: BodyRow, previous: BodyRow, last: BodyRow) -> bool:
    """Return whether `last` may be a note, in a second table, or one of several totals rows."""
    label = last.first_cell
    if has_note_prefix(label) or is_statistic_label(label) or is_result_label(label):
        return True
    if last.kinds == first.kinds == previous.kinds and EMPTY not in last.kinds:
        return False
    if len(last.filled_indexes) == 1 or not last.has_number:
        return True
    if "" in last.cells and any(map(is_summary_label, last.cells)):
        return True
    if first.kinds[0] in (NUMBER, VALUE) and last.kinds[0] is EMPTY:
        return True
    pairs = zip(first.kinds, last.kinds, strict=False)
    if any(upper in (NUMBER, VALUE) and lower is TEXT for upper, lower in pairs):
        return True
    # A second-last row that lacks text is a total, whatever follows it.
    shapes = (describe_shape(row, first.cells) for row in (previous, last))
    return any(shape and (shape.is_irregular or shape.is_declared_total) for shape in shapes)


def _can_be_sum(row: BodyRow, neighbours: Sequence[BodyRow]) -> bool:
    """Return whether a number in `row` could be the sum of `neighbours`, nearest first, or more."""
    for index, kind in enumerate(row.kinds):
        if kind is not NUMBER:
            continue
        cells = [other.cells[index] for other in neighbours if other.kinds[index] is NUMBER]
        decimal_mark = detect_decimal_mark([row.cells[index], *cells], default="")
        for mark in decimal_mark or ".,":
            value = parse_amount(row.cells[index], mark).value
            values = [parse_amount(cell, mark).value for cell in cells]
            if not values or not value:
                continue
            if min(values) < 0 or value >= max(values) + min(values):
                return True
            if any(abs(value - total) <= abs(value) * 0.002 for total in accumulate(values)):
                return True
    return False
