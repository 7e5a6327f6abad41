"""Removal of the rows that are not data from frames, and the count of each role."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import ROW_ERROR, ROW_NUMBER, TABLE_INDEX, Chunk
from mailtable_tables.layout.parsing import parse_chunks
from mailtable_tables.layout.row_flags import IS_KEPT, SKIP_RULE, is_blank, list_field_names
from mailtable_tables.layout.screening import find_irregular_tables
from mailtable_tables.row_account import MAX_LISTED_ROWS, Role, RowAccount, get_rule_role
from mailtable_tables.table import Table
from mailtable_tables.transforms.projection import ROW_SKIPPED

if TYPE_CHECKING:
    from mailtable_tables.layout.roles.assignment import RoleAssignment

_ROLE = "role"
_STRAY_VALUE = "has a value in a column that has no header. Ask for a corrected file."


@dataclass
class _TableProgress:
    account: RowAccount
    # The number of the last row that was returned before roles were assigned.
    last_unexamined_row: int = 0
    assignment: "RoleAssignment | None" = None


class RowClassifier:
    """Receives the chunks of some tables in order. Call `finish_table` after a table's last."""

    def __init__(self, tables: Sequence[Table], options: ReadOptions) -> None:
        self._tables = tables
        self._options = options
        self._progress: dict[int, _TableProgress] = {}
        self._has_declared_rows = bool(
            options.footer or options.footer_rows or options.control_totals
        )
        self.table_errors: dict[int, InvalidFileError] = {}

    def select_data_rows(
        self, chunks: Sequence[tuple[int, Chunk]], open_table_index: int | None
    ) -> pl.DataFrame:
        """Parse `chunks` of tables with one layout. A row to reject has a ROW_ERROR."""
        table = self._tables[chunks[0][0]]
        frame = parse_chunks(chunks, table, self._options)
        spans = _get_table_spans(frame)
        if table.layout and spans:
            self._analyze_tables(frame, spans, open_table_index)
        for index, span in spans.items():
            self._get_progress(index).account.add_count(Role.DATA, len(span))
        frame = self._drop_other_roles(frame, spans, table)
        if table.layout:
            frame = _reject_stray_values(frame, table)
        return frame

    def record_group_labels(self, labels: pl.DataFrame) -> None:
        """Count as titles the rows in `labels`: TABLE_INDEX, ROW_NUMBER and the label."""
        for index, row_number, label in labels.iter_rows():
            account = self._progress[index].account
            account.reassign_data_rows(Role.TITLE, 1)
            account.list_row(row_number, Role.TITLE, [label])

    def finish_table(self, index: int) -> None:
        """Store the table's row account and its integrity errors."""
        table = self._tables[index]
        progress = self._get_progress(index)
        if self._has_declared_rows and table.layout and progress.assignment is None:
            self._analyze_table(index, None)  # The table has no rows, so it lacks its footer.
        if not table.is_transformed:
            table.row_account = progress.account
        if progress.assignment:
            table.row_account.is_reconciled = progress.assignment.is_reconciled
            table.integrity_errors = progress.assignment.integrity_errors
        del self._progress[index]

    def _get_progress(self, index: int) -> _TableProgress:
        if index not in self._progress:
            self._progress[index] = _TableProgress(self._tables[index].leading_account.copy())
        return self._progress[index]

    def _analyze_tables(
        self, frame: pl.DataFrame, spans: dict[int, range], open_table_index: int | None
    ) -> None:
        table = self._tables[next(iter(spans))]
        continued_indexes = spans.keys() & self._progress.keys()
        pending = {i: span for i, span in spans.items() if not self._get_progress(i).assignment}
        irregular_indexes = set(pending)
        if not self._has_declared_rows:
            irregular_indexes = find_irregular_tables(frame, pending, table)
        if not irregular_indexes and open_table_index not in pending:
            return
        # Plain data never needs these modules, which take 30 ms to import.
        from mailtable_tables.layout.examination import analyze_notes, has_leading_aggregates
        from mailtable_tables.layout.table_ends import analyze_table_ends

        if not (self._has_declared_rows or self._options.skip_rows):
            last_spans = {i: pending[i] for i in sorted(irregular_indexes) if i != open_table_index}
            settled = analyze_table_ends(
                frame, last_spans, continued_indexes, self._tables, self._options
            )
            for index, assignment in settled.items():
                self._progress[index].assignment = assignment
                del pending[index]
        for index, span in pending.items():
            is_open, is_continued = index == open_table_index, index in continued_indexes
            is_irregular = index in irregular_indexes
            if not (is_irregular or is_open):
                continue
            progress, rows = self._progress[index], frame.slice(span.start, len(span))
            table = self._tables[index]
            if not (is_irregular or is_continued):
                # Later blocks cannot correct this one, so look for subtotals that have no mark.
                is_irregular = has_leading_aggregates(rows, table, self._options)
            if not is_irregular:
                progress.last_unexamined_row = rows[ROW_NUMBER][-1]
                continue
            is_long = is_continued or len(span) > limits.MAX_FULLY_EXAMINED_ROWS
            if is_long and not (is_open or self._has_declared_rows):
                progress.assignment = analyze_notes(table, rows, self._options)
            self._analyze_table(index, None if is_open or is_continued else rows)

    def _analyze_table(self, index: int, frame: pl.DataFrame | None) -> None:
        """`frame` is the whole table, if one frame has it."""
        from mailtable_tables.layout.examination import analyze_table
        from mailtable_tables.layout.roles.assignment import RoleAssignment

        progress = self._progress[index]
        try:
            assignment = progress.assignment or analyze_table(
                self._tables[index], frame, self._options
            )
        except InvalidFileError as error:
            assignment = RoleAssignment(error=error)
        progress.assignment = assignment
        first_row_number = min(assignment.roles, default=None)
        if assignment.error:
            self.table_errors.setdefault(index, assignment.error)
        elif first_row_number and first_row_number <= progress.last_unexamined_row:
            message = (
                f"Row {first_row_number} is not data, which only much later rows show. "
                "Set skip_rows to a rule that matches such rows."
            )
            self.table_errors.setdefault(
                index, InvalidFileError("totals_row", message, first_row_number)
            )

    def _drop_other_roles(
        self, frame: pl.DataFrame, spans: dict[int, range], table: Table
    ) -> pl.DataFrame:
        assignments = {
            index: assignment for index in spans if (assignment := self._progress[index].assignment)
        }
        role_expressions = list(_iter_role_expressions(frame, assignments, self._options))
        if not role_expressions:
            return frame
        roles = frame.select(pl.coalesce(role_expressions).alias(_ROLE)).to_series()
        is_data = roles.is_null()
        skipped = frame.with_columns(roles).filter(~is_data)
        listed = skipped.filter(pl.int_range(pl.len()).over(TABLE_INDEX) < MAX_LISTED_ROWS)
        names = [TABLE_INDEX, ROW_NUMBER, _ROLE, *list_field_names(table)]
        for index, row_number, role, *cells in listed.select(names).iter_rows():
            self._progress[index].account.list_row(row_number, role, cells)
        for index, role, row_count in skipped.group_by(TABLE_INDEX, _ROLE).len().iter_rows():
            self._progress[index].account.reassign_data_rows(role, row_count)
        if not self._options.fill_down:
            return frame.filter(is_data)
        # A subtotal above its rows may be the only row that has their group's name.
        is_fill_source = (roles == Role.AGGREGATE.value) | roles.str.starts_with("skipped by rule")
        frame = frame.with_columns((~is_data).alias(ROW_SKIPPED))
        return frame.filter(is_data | is_fill_source.fill_null(False))


def _iter_role_expressions(
    frame: pl.DataFrame, assignments: dict[int, "RoleAssignment"], options: ReadOptions
) -> Iterator[pl.Expr]:
    """Yield expressions that give a role or null, in order of precedence."""
    if SKIP_RULE in frame.columns:
        numbers = range(1, len(options.skip_rows) + 1)
        roles = {number: get_rule_role(number) for number in numbers}
        role = pl.col(SKIP_RULE).replace_strict(roles, default=None, return_dtype=pl.String)
        yield pl.when(~pl.col(IS_KEPT)).then(role) if IS_KEPT in frame.columns else role
    # One integer identifies a row among all tables: row numbers are far below 2**40.
    row_id = pl.col(TABLE_INDEX).cast(pl.Int64) * 2**40 + pl.col(ROW_NUMBER)
    roles = {
        index * 2**40 + row_number: str(role)
        for index, assignment in assignments.items()
        for row_number, role in assignment.roles.items()
    }
    if roles:
        yield row_id.replace_strict(roles, default=None, return_dtype=pl.String)
    starts = {i: each.footer_start for i, each in assignments.items() if each.footer_start}
    if starts:
        start = pl.col(TABLE_INDEX).replace_strict(starts, default=None, return_dtype=pl.Int64)
        yield pl.when(pl.col(ROW_NUMBER) >= start).then(pl.lit(Role.SKIPPED_BY_FOOTER.value))


def _get_table_spans(frame: pl.DataFrame) -> dict[int, range]:
    """Return the row indexes of each table. A table's rows are consecutive."""
    spans, start = {}, 0
    for row_count, index in frame[TABLE_INDEX].rle().struct.unnest().iter_rows():
        spans[index] = range(start, start + row_count)
        start += row_count
    return spans


def _reject_stray_values(frame: pl.DataFrame, table: Table) -> pl.DataFrame:
    assert table.layout
    unnamed_fields = set(list_field_names(table)) - set(map(str, table.layout.column_indexes))
    if not unnamed_fields:
        return frame
    error = pl.when(~pl.all_horizontal(map(is_blank, unnamed_fields))).then(pl.lit(_STRAY_VALUE))
    return frame.with_columns(pl.coalesce(ROW_ERROR, error))
