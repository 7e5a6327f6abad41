"""Columns of one type and format, concatenated so that 500 cost as few Polars calls as one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

import polars as pl

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.ambiguity import (
    NUMERIC_TYPES,
    CellRef,
    Convention,
    get_configured_convention,
)
from mailtable_tables.conversion.datetimes import parse_datetimes
from mailtable_tables.conversion.error_messages import build_reason_expression
from mailtable_tables.conversion.numbers import parse_numbers
from mailtable_tables.conversion.series import ParseCandidates, map_distinct, mask_values
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.frames.cells import UNCALCULATED_MARKER
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX, TYPED_SUFFIX
from mailtable_tables.limits import MAX_CELL_BYTES
from mailtable_tables.report import MAX_REJECTED_VALUE_CHARS

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
# The leading cells of each segment that are searched for a proof of the decimal mark.
_PROOF_SAMPLE_CELLS = 8
_get_parsing_keys = attrgetter(
    "type",
    "date_format",
    "date_language",
    "percent",
    "extract",
    "leading_zeros",
    "implied_decimals",
)


class ColumnGroup:
    """`text` holds all cells of the first column, then all cells of the second, and so on.

    A segment is the run of cells in `text` that belong to one column of one table.
    """

    def __init__(self, frame: pl.DataFrame, columns: Sequence[Column], options: ReadOptions):
        self.columns = columns
        self.column_type = columns[0].type
        self._frame = frame
        self._options = options
        text = pl.concat([frame[column.name] for column in columns])
        if options.trim_text and self.column_type == "text":
            text = text.str.strip_chars().replace("", None)
        if options.null_words:
            text = mask_values(text, keep=~text.str.strip_chars().is_in(options.null_words))
        self.text = text
        masks = [frame.get_column(column.name + TYPED_SUFFIX, default=None) for column in columns]
        self._typed_mask = None
        if any(mask is not None for mask in masks):
            untyped = pl.repeat(False, frame.height, eager=True)
            self._typed_mask = pl.concat([untyped if mask is None else mask for mask in masks])

    def parse_cells(self, *, timestamps_as_text: bool) -> ParseCandidates:
        text = self.text
        is_invalid = text.str.len_bytes() > MAX_CELL_BYTES
        if self.column_type == "text":
            is_invalid = is_invalid | (text == UNCALCULATED_MARKER)
        if is_invalid.any():
            text = mask_values(text, keep=~is_invalid)
        if self.columns[0].extract:
            text = self._extract_group(text, self.columns[0].extract)
        if self.column_type in NUMERIC_TYPES:
            return parse_numbers(text, self._typed_mask, self.columns[0], self._find_proofs)
        if self.column_type == "boolean":
            [booleans] = map_distinct(text, _parse_boolean, pl.Boolean())
            return ParseCandidates(booleans, booleans)
        if self.column_type == "text":
            return ParseCandidates(text, text)
        default_format = None if self.column_type == "time" else self._options.date_format
        return parse_datetimes(
            text,
            self._typed_mask,
            column=self.columns[0],
            date_format=self.columns[0].date_format or default_format,
            timezone=self._options.file_timezone,
            timestamps_as_text=timestamps_as_text,
        )

    def _find_proofs(self, text: pl.Series, pattern: str) -> pl.Series | None:
        """Return the indexes of leading cells that match `pattern`, if each segment has one."""
        conventions = (get_configured_convention(column, self._options) for column in self.columns)
        if self._frame.height <= _PROOF_SAMPLE_CELLS or Convention.ALTERNATE in conventions:
            return None
        starts = self._segment_starts
        bounds = pl.DataFrame({"start": starts[:-1], "end": starts[1:]})
        end = pl.min_horizontal("end", pl.col("start") + _PROOF_SAMPLE_CELLS)
        indexes = bounds.select(pl.int_ranges("start", end, dtype=pl.UInt32).explode()).to_series()
        indexes = indexes.filter(text.gather(indexes).str.contains(pattern))
        segment_count = starts.search_sorted(indexes, side="right").n_unique()
        return indexes if segment_count == bounds.height else None

    def _extract_group(self, text: pl.Series, pattern: str) -> pl.Series:
        try:
            return text.str.extract(pattern, 1)
        except pl.exceptions.ComputeError:  # RE2 validated it, and accepts a few more constructs.
            name = self.columns[0].name
            message = (
                f"Column {name}: extract={pattern!r} has unsupported syntax. Escape literal braces."
            )
            raise InvalidFileError("bad_value", message, column=name) from None

    def get_segment_id(self, table_index: int, column_index: int) -> int:
        return table_index * len(self.columns) + column_index

    def get_segment_ids(self, cell_indexes: pl.Series) -> pl.Series:
        """Return `get_segment_id` for each of `cell_indexes`, which are indexes into `text`."""
        row_count = self._frame.height
        table_indexes = self._frame[TABLE_INDEX].gather(cell_indexes % row_count).cast(pl.Int64)
        return table_indexes * len(self.columns) + cell_indexes // row_count

    def find_first_cells(self, match_indexes: pl.Series) -> Iterator[tuple[int, Column, CellRef]]:
        """Yield the table index, column and first cell of each segment in `match_indexes`."""
        if match_indexes.is_empty():
            return
        # A segment without a match finds the first match of a later segment, or the end.
        positions = set(match_indexes.search_sorted(self._segment_starts)) - {len(match_indexes)}
        cell_indexes = match_indexes.gather(sorted(positions))
        row_count = self._frame.height
        row_indexes = cell_indexes % row_count
        cells = zip(
            self._frame[TABLE_INDEX].gather(row_indexes).to_list(),
            self._frame[ROW_NUMBER].gather(row_indexes).to_list(),
            self.text.gather(cell_indexes).to_list(),
            cell_indexes.to_list(),
            strict=True,
        )
        for table_index, row_number, text, cell_index in cells:
            column = self.columns[cell_index // row_count]
            yield table_index, column, CellRef(row_number, text, cell_index)

    @cached_property
    def _segment_starts(self) -> pl.Series:
        row_counts = self._frame[TABLE_INDEX].rle().struct.field("len").to_list()
        starts = accumulate(row_counts * len(self.columns), initial=0)
        return pl.Series(values=list(starts), dtype=pl.UInt32)

    def split_by_column(self, values: pl.Series) -> dict[str, pl.Series]:
        row_count = self._frame.height
        return {
            column.name: values.slice(index * row_count, row_count)
            for index, column in enumerate(self.columns)
        }

    def find_invalid_cells(self, values: pl.Series) -> Iterator[pl.DataFrame]:
        """Yield the non-blank cells that are null in `values`, in the form of `Batch.rejected`."""
        if values.null_count() == self.text.null_count():
            return
        masks = self.split_by_column(values.is_null() & (self.text.str.strip_chars() != ""))
        texts = self.split_by_column(self.text)
        for column in self.columns:
            if not masks[column.name].any():
                continue
            cells = self._frame.select(TABLE_INDEX, ROW_NUMBER, value=texts[column.name])
            yield cells.filter(masks[column.name]).select(
                TABLE_INDEX,
                ROW_NUMBER,
                column=pl.lit(column.name),
                value=pl.col("value").str.head(MAX_REJECTED_VALUE_CHARS),
                reason=build_reason_expression(pl.col("value"), column, self._options),
            )


def group_columns(
    frame: pl.DataFrame, columns: Sequence[Column], options: ReadOptions
) -> Iterator[ColumnGroup]:
    """Group those of `columns` that `frame` has."""
    groups = defaultdict(list)
    names = set(frame.columns)
    for column in columns:
        if column.name in names:
            groups[_get_parsing_keys(column)].append(column)
    return (ColumnGroup(frame, group, options) for group in groups.values())


def _parse_boolean(cell: str) -> tuple[bool | None]:
    return (_BOOLEANS.get(cell.strip().lower()),)
