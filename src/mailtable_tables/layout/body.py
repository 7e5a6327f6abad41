"""The rows below a header as Python objects. Long runs of regular rows are reduced to sums."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.chunks import RAW_LINE, ROW_ERROR, ROW_NUMBER, TYPED_SUFFIX
from mailtable_tables.layout.amounts import (
    Amount,
    detect_decimal_mark,
    parse_amount,
    parse_amount_series,
)
from mailtable_tables.layout.cell_patterns import EMPTY, NUMBER, TEXT, CellKind, classify_cell
from mailtable_tables.layout.row_flags import (
    IS_CONTROL,
    IS_FLAGGED,
    IS_KEPT,
    SKIP_RULE,
    list_field_names,
)
from mailtable_tables.table import Table

# Frame column: a malformed row's cells, including any beyond the table's width.
RAW_CELLS = "raw cells"
# Frame column: equal in the rows that are reduced to one BodyRow.
RUN_ID = "run id"
# The number of rows that determine which columns hold numbers, and their decimal mark.
_SAMPLE_ROW_COUNT = 24
_OPTIONAL_FIELDS = (RAW_CELLS, SKIP_RULE, IS_KEPT, IS_CONTROL, RAW_LINE)


class ColumnStats(NamedTuple):
    total: float
    minimum: float
    maximum: float


@dataclass(eq=False)
class BodyRow:
    """One non-empty row, or a run of `row_count` regular rows that has no `cells`."""

    number: int
    # Trimmed, and at least as many as the table has fields.
    cells: Sequence[str]
    is_flagged: bool = False
    is_malformed: bool = False
    # Whether the row is one of the last with numbers, where totals are most likely.
    is_last: bool = False
    follows_blank_row: bool = False
    skip_rule: int | None = None
    is_kept: bool = False
    is_control: bool = False
    # Only in a fixed-width file.
    line: str | None = None
    # False if a condensed body has the row only for its position.
    is_selected: bool = True
    row_count: int = 1
    # Only for a run: by field index.
    run_stats: dict[int, ColumnStats] | None = None
    # None while the row counts as data.
    role: str | None = None
    # The role that `footer` or `footer_rows` gives the row, unless it is proven to have another.
    declared_role: str | None = None
    # Why the row's role is ambiguous. Declaring its role with an option clears this.
    ambiguity: InvalidFileError | None = None
    # Why the row's totals do not add up.
    mismatch: InvalidFileError | None = None
    _kinds: list[CellKind] | None = field(default=None, repr=False)
    _amounts: dict[int, Amount] | None = field(default=None, repr=False)

    @property
    def kinds(self) -> list[CellKind]:
        if self._kinds is None:
            self._kinds = list(map(classify_cell, self.cells))
        return self._kinds

    @property
    def has_number(self) -> bool:
        if self._kinds is not None:
            return NUMBER in self._kinds
        return NUMBER in map(classify_cell, self.cells)

    @property
    def filled_indexes(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell]

    @property
    def first_cell(self) -> str:
        return next(filter(None, self.cells), "")

    def get_amounts(self, decimal_mark: str) -> dict[int, Amount]:
        """Return the row's numbers by field index."""
        if self._amounts is None:
            self._amounts = {
                index: parse_amount(self.cells[index], decimal_mark)
                for index, kind in enumerate(self.kinds)
                if kind is NUMBER
            }
        return self._amounts


@dataclass
class Body:
    table: Table
    options: ReadOptions
    # Whether the cells come from a workbook, where numbers have a decimal point.
    has_typed_cells: bool
    rows: list[BodyRow]

    @cached_property
    def sample_rows(self) -> list[BodyRow]:
        rows = (row for row in self.rows[: _SAMPLE_ROW_COUNT * 8] if not row.is_malformed)
        return [row for row in rows if row.cells][:_SAMPLE_ROW_COUNT]

    @cached_property
    def number_indexes(self) -> list[int]:
        """The fields that hold numbers, or nothing, in the first rows."""
        columns = zip(*(row.kinds for row in self.sample_rows), strict=False)
        return [
            index
            for index, kinds in enumerate(columns)
            if kinds.count(NUMBER) * 3 >= len(kinds) - kinds.count(EMPTY)
        ]

    @cached_property
    def decimal_mark(self) -> str:
        if self.has_typed_cells:
            default = "."
        elif self.options.decimal_mark:
            return self.options.decimal_mark
        else:
            default = "." if self.table.is_comma_separated else ""
        rows = [*self.sample_rows, *self.rows[-_SAMPLE_ROW_COUNT:]]
        cells = [
            cell
            for row in rows
            for cell, kind in zip(row.cells, row.kinds, strict=True)
            if kind is NUMBER
        ]
        # With no proof, 1.234 among whole numbers has a group separator.
        default = default or ("," if any("." in cell for cell in cells) else ".")
        return detect_decimal_mark(cells, default)

    def is_group_label(self, row: BodyRow) -> bool:
        """Return whether `group_column` takes `row` as the label of the rows below it."""
        layout, reshaping = self.table.layout, self.table.reshaping
        if not (layout and reshaping.group_column):
            return False
        return row.filled_indexes == [layout.column_indexes[reshaping.label_index]]

    def get_header(self, field_index: int) -> str | None:
        layout = self.table.layout
        if layout and field_index in layout.column_indexes:
            return self.table.header[layout.column_indexes.index(field_index)]
        return None


class TooManyRowsError(Exception):
    """More than MAX_EXAMINED_CELLS cells were selected."""


def extract_rows(frame: pl.DataFrame, table: Table) -> list[BodyRow]:
    """Convert each row of `frame`. `follows_blank_row` is right for consecutive rows only."""
    field_names = list_field_names(table)
    detail_names = (ROW_NUMBER, IS_FLAGGED, ROW_ERROR, *_OPTIONAL_FIELDS)
    present_names = set(frame.columns)
    nulls = [None] * frame.height
    details = [frame[name].to_list() if name in present_names else nulls for name in detail_names]
    rows = []
    previous_number = None
    for cells, detail in zip(frame[field_names].rows(), zip(*details, strict=True), strict=True):
        number, is_flagged, error, raw_cells, skip_rule, is_kept, is_control, line = detail
        rows.append(
            BodyRow(
                number,
                [cell.strip() if cell else "" for cell in raw_cells or cells],
                is_flagged=is_flagged,
                is_malformed=error is not None,
                follows_blank_row=previous_number is not None and number - previous_number > 1,
                skip_rule=skip_rule,
                is_kept=bool(is_kept),
                is_control=bool(is_control),
                line=line,
            )
        )
        previous_number = number
    return rows


def build_body(frame: pl.DataFrame, table: Table, options: ReadOptions) -> Body:
    """Return a body with every row of `frame`."""
    return Body(table, options, has_typed_cells(frame), extract_rows(frame, table))


def has_typed_cells(frame: pl.DataFrame) -> bool:
    return any(name.endswith(TYPED_SUFFIX) for name in frame.columns)


def build_irregular_row_mask(head: Body) -> pl.Expr:
    """Select flagged rows, and those that lack text or numbers that `head` has."""
    conditions = [pl.col(IS_FLAGGED)]
    columns = list(zip(*(row.kinds for row in head.sample_rows), strict=False))
    for index, kinds in enumerate(columns):
        is_dense = kinds.count(EMPTY) * 2 <= len(kinds)
        if is_dense and (index not in head.number_indexes or index == 0):
            cell = pl.col(str(index))
            conditions.append(cell.is_null() | cell.str.contains(r"^[-–— ]*$"))
    dense_numbers = [
        str(index) for index, kinds in enumerate(columns) if TEXT not in kinds and NUMBER in kinds
    ]
    if dense_numbers:
        has_digit = (pl.col(name).str.contains("[0-9]").fill_null(False) for name in dense_numbers)
        conditions.append(~pl.any_horizontal(has_digit))
    return pl.any_horizontal(conditions)


def build_condensed_body(frames: Iterable[pl.DataFrame], head: Body, mask: pl.Expr) -> Body:
    """Return a body with the rows in `mask`, their neighbours and each frame's edges.

    Raise TooManyRowsError if those exceed the limit.
    """
    rows: list[BodyRow] = []
    last_number = 0
    max_row_count = limits.MAX_EXAMINED_CELLS // max(len(list_field_names(head.table)), 8)
    for frame, is_last in _mark_last(frames):
        index = pl.int_range(pl.len())
        matches = frame.select(mask.fill_null(False)).to_series()
        is_selected = pl.lit(
            matches | matches.shift(1, fill_value=True) | matches.shift(-1, fill_value=True)
        )
        if not rows:
            is_selected |= index < limits.EDGE_ROWS
        if is_last:
            is_selected |= index >= pl.len().cast(pl.Int64) - limits.EDGE_ROWS
        selection = frame.select(is_selected).to_series()
        if len(rows) + selection.sum() > max_row_count:
            raise TooManyRowsError
        selected_rows = extract_rows(frame.filter(selection), head.table)
        numbers = frame[ROW_NUMBER]
        steps = (numbers - numbers.shift(1, fill_value=last_number or numbers[0])).filter(selection)
        for row, step, is_match in zip(
            selected_rows, steps, matches.filter(selection), strict=True
        ):
            row.is_selected = is_match
            row.follows_blank_row = step > 1
        last_number = numbers[-1]
        run_rows = frame.with_columns(selection.cum_sum().alias(RUN_ID)).filter(~selection)
        runs = [run for _, run in summarize_runs(run_rows, head)]
        rows += sorted([*selected_rows, *runs], key=lambda row: row.number)
    return Body(head.table, head.options, head.has_typed_cells, rows)


def _mark_last(frames: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Yield each frame, and whether it is the last. A short last frame joins the one before."""
    pending = None
    for frame in frames:
        if pending is not None and frame.height < limits.EDGE_ROWS:
            frame = pl.concat([pending, frame], how="diagonal")
        elif pending is not None:
            yield pending, False
        pending = frame
    if pending is not None:
        yield pending, True


def summarize_runs(frame: pl.DataFrame, head: Body) -> Iterator[tuple[int, BodyRow]]:
    """Yield each RUN_ID in `frame`, with one BodyRow for all its rows."""
    names = [str(index) for index in head.number_indexes]
    amounts = [parse_amount_series(frame[name], head.decimal_mark) for name in names]
    # Rows that a rule skips have runs of their own, because a total may omit them.
    keys = [RUN_ID, *({SKIP_RULE} & set(frame.columns))]
    summaries = (
        frame.select(ROW_NUMBER, *keys, *amounts)
        .group_by(keys)
        .agg(
            pl.len(),
            pl.min(ROW_NUMBER),
            *(pl.sum(name).alias(f"{name} sum") for name in names),
            *(pl.min(name).alias(f"{name} min") for name in names),
            *(pl.max(name).alias(f"{name} max") for name in names),
        )
    )
    for summary in summaries.iter_rows(named=True):
        run = BodyRow(
            summary[ROW_NUMBER],
            (),
            skip_rule=summary.get(SKIP_RULE),
            row_count=summary["len"],
            run_stats={
                int(name): ColumnStats(*(summary[f"{name} {key}"] for key in ("sum", "min", "max")))
                for name in names
                if summary[f"{name} min"] is not None
            },
        )
        yield summary[RUN_ID], run
