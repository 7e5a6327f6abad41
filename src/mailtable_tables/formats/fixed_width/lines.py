"""Lines of a fixed-width file, cut into fields and checked against the fields' boundaries."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_contracts.row_options import parse_character_range
from mailtable_tables.frames.chunks import RAW_LINE, ROW_ERROR, ROW_NUMBER

_LINE = pl.col(RAW_LINE)


class LineCheck(NamedTuple):
    is_violated: pl.Expr
    # Follows the words "Row 5".
    reason: str


def iter_line_frames(line_buffers: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """Yield frames of ROW_NUMBER and RAW_LINE."""
    row_number = 1
    for buffer in line_buffers:
        # A form feed starts a page, and has no position.
        text = buffer.decode().replace("\r\n", "\n").replace("\r", "\n").replace("\f", "")
        lines = pl.Series(RAW_LINE, text.split("\n")[:-1], pl.String)
        yield lines.to_frame().with_row_index(ROW_NUMBER, row_number)
        row_number += len(lines)


def get_slices(columns: Sequence[Column]) -> list[slice]:
    return [parse_character_range(column.position or "") for column in columns]


def extract_fields(lines: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """Add a trimmed field for each of `columns`."""
    fields = {}
    for index, span in enumerate(get_slices(columns)):
        length = None if span.stop is None else span.stop - span.start
        text = _LINE.str.slice(span.start, length).str.strip_chars()
        fields[str(index)] = pl.when(text != "").then(text)
    return lines.lazy().with_columns(**fields).collect()


def add_line_errors(
    frame: pl.DataFrame, field_names: Sequence[str], checks: Sequence[LineCheck]
) -> pl.DataFrame:
    """Add the ROW_ERROR of the first violated check."""
    is_unread = pl.all_horizontal(pl.col(field_names).is_null())
    all_checks = [*checks, LineCheck(is_unread, "has no text at the position of any column.")]
    reason = pl.coalesce(pl.when(each.is_violated).then(pl.lit(each.reason)) for each in all_checks)
    error = pl.when(_LINE.str.strip_chars_start() != "").then(reason).alias(ROW_ERROR)
    return frame.lazy().with_columns(error).collect()


def build_boundary_checks(
    columns: Sequence[Column], header_line: str | None, data_lines: Sequence[str]
) -> Iterator[LineCheck]:
    """Reject a value that extends into the space between columns, which no column would read."""
    slices = get_slices(columns)

    def is_separator(index: int) -> bool:
        if index < 0 or any(each.start <= index < (each.stop or index + 1) for each in slices):
            return False
        lines = data_lines if header_line is None else [header_line]
        return _is_majority([not line[index : index + 1].strip() for line in lines])

    for column, span in zip(columns, slices, strict=True):
        # Each pair is the separator's index, and the index of the first of two adjacent characters.
        edges = [(span.start - 1, span.start - 1)]
        edges += [(span.stop, span.stop - 1)] if span.stop else []
        for separator_index, pair_index in edges:
            if not is_separator(separator_index):
                continue
            is_cut = _LINE.str.slice(pair_index, 2).str.contains(r"\S\S")
            yield LineCheck(
                is_cut if header_line is None else is_cut & (header_line != _LINE),
                f"has a value that extends beyond position={column.position} of column "
                f"{column.name}. Widen the position, or set skip_rows if the row is not data.",
            )


def build_length_checks(
    columns: Sequence[Column], header_line: str | None, data_lines: Sequence[str]
) -> Iterator[LineCheck]:
    """Reject a line that has lost or gained characters, as far as the other lines show that."""
    length = _LINE.str.len_chars()
    is_data = (header_line or "") != _LINE
    padded_lengths = Counter(len(line) for line in data_lines if line.endswith(" "))
    for record_length, count in padded_lengths.most_common(1):
        if count * 2 > len(data_lines):
            yield LineCheck(
                is_data & (length != record_length),
                f"does not have {record_length} characters like the other rows. "
                "Set skip_rows if the row is not data.",
            )
    for column, span in zip(columns, get_slices(columns), strict=True):
        if column.type == "text" or span.stop is None:
            continue
        if _is_majority([bool(line[span.stop - 1 : span.stop].strip()) for line in data_lines]):
            yield LineCheck(
                is_data & (length > span.start) & (length < span.stop),
                f"ends inside position={column.position} of column {column.name}. "
                "Set skip_rows if the row is not data.",
            )


def _is_majority(flags: Sequence[bool]) -> bool:
    return sum(flags) * 2 >= len(flags) > 0
