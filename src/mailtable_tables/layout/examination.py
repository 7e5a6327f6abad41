"""Selection of the rows of a table to assign roles to, within a bound on memory."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile

import polars as pl

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import TABLE_INDEX
from mailtable_tables.layout.body import (
    Body,
    TooManyRowsError,
    build_body,
    build_condensed_body,
    build_irregular_row_mask,
)
from mailtable_tables.layout.parsing import iter_frames
from mailtable_tables.layout.roles.assignment import RoleAssignment, assign_roles
from mailtable_tables.layout.row_flags import IS_FLAGGED, IS_MARKED
from mailtable_tables.layout.screening import find_irregular_tables
from mailtable_tables.layout.totals.aggregates import assign_aggregates
from mailtable_tables.row_account import Role
from mailtable_tables.table import Table

_SAMPLE_ROW_COUNT = 100
_MAX_LEADING_CELLS = 3000


def analyze_table(table: Table, frame: pl.DataFrame | None, options: ReadOptions) -> RoleAssignment:
    """Assign roles. `frame` has all the table's rows, or is None to read them again."""
    if frame is not None and frame.height <= limits.MAX_FULLY_EXAMINED_ROWS:
        return assign_roles(build_body(frame, table, options))

    def read_frames() -> Iterable[pl.DataFrame]:
        frames = iter_frames(table, options) if frame is None else [frame]
        return (each for each in frames if each.height)

    first_frame = next(iter(read_frames()), None)
    if first_frame is None:
        return assign_roles(Body(table, options, has_typed_cells=False, rows=[]))
    head = build_body(first_frame.head(_SAMPLE_ROW_COUNT), table, options)
    try:
        body = _read_condensed_body(read_frames, head)
        assignment = assign_roles(body)
        if _can_have_unmarked_subtotals(body):
            body = build_condensed_body(read_frames(), head, pl.col(IS_FLAGGED) | True)
            assignment = assign_roles(body)
    except TooManyRowsError:
        message = (
            f"The file has more than {limits.MAX_EXAMINED_CELLS:,} cells in or next to rows that "
            "may not be data, which is the limit. Ask for a file without subtotals and page breaks."
        )
        raise InvalidFileError("too_large", message) from None
    return assignment


def analyze_notes(table: Table, frame: pl.DataFrame, options: ReadOptions) -> RoleAssignment | None:
    """Assign roles from the table's last rows in `frame`, if it is plain data and then notes.

    This saves reading a long table again for its sums.
    """
    body = build_body(frame.tail(_SAMPLE_ROW_COUNT), table, options)
    note_count = len(list(takewhile(lambda row: not row.has_number, reversed(body.rows))))
    if not 0 < note_count < len(body.rows) // 2:
        return None
    data = frame.head(frame.height - note_count)
    if find_irregular_tables(data, {data[TABLE_INDEX][0]: range(data.height)}, table):
        return None
    assignment = assign_roles(body)
    return None if Role.AGGREGATE in assignment.roles.values() else assignment


def has_leading_aggregates(frame: pl.DataFrame, table: Table, options: ReadOptions) -> bool:
    """Return whether the first rows of a long table, in `frame`, include subtotals."""
    row_count = min(limits.EDGE_ROWS, _MAX_LEADING_CELLS // len(table.header))
    body = build_body(frame.head(row_count), table, options)
    assign_aggregates(body)
    return any(row.role or row.ambiguity for row in body.rows)


def _read_condensed_body(read_frames: Callable[[], Iterable[pl.DataFrame]], head: Body) -> Body:
    with suppress(TooManyRowsError):
        return build_condensed_body(read_frames(), head, build_irregular_row_mask(head))
    # Empty cells or blank rows are too common in this table to mark a row.
    return build_condensed_body(read_frames(), head, pl.col(IS_MARKED))


def _can_have_unmarked_subtotals(body: Body) -> bool:
    """Return whether an aggregate inside the table was selected only for being near an edge."""
    if all(row.cells for row in body.rows):
        return False
    data_numbers = [row.number for row in body.rows if row.role is None]
    return any(
        row.role == Role.AGGREGATE
        and not row.is_selected
        and data_numbers[0] < row.number < data_numbers[-1]
        for row in body.rows
    )
