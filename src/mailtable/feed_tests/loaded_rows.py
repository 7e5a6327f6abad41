"""The rows that a sample loads, and their form in a file of expected rows."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import NamedTuple

_QUOTED_CHARACTERS = ',"\r\n'


class LocatedRow(NamedTuple):
    location: str  # Such as `orders.csv row 3`.
    cells: Sequence[str]


class LoadedChunk(NamedTuple):
    """Consecutive rows of one table. They are stored by column, so a row costs no Python call."""

    source: str  # The file's name, and the table's if it has one.
    row_numbers: Sequence[int]
    cells_by_column: Mapping[str, Sequence[str | None]]

    def list_columns(self, names: Iterable[str]) -> list[list[str]]:
        """Return the cells of each of `names`, with an empty string for null."""
        return [[cell or "" for cell in self.cells_by_column[name]] for name in names]


@dataclass(frozen=True)
class LoadedRows:
    column_types: Mapping[str, str]  # By name, in the feed's order.
    # The metadata columns, which the expected rows may omit.
    optional_columns: frozenset[str]
    chunks: Sequence[LoadedChunk]

    def iter_cells(self, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Yield each row's cells in the columns `names`."""
        for chunk in self.chunks:
            yield from zip(*chunk.list_columns(names), strict=True)

    def iter_locations(self) -> Iterator[str]:
        for chunk in self.chunks:
            yield from (f"{chunk.source} row {number}" for number in chunk.row_numbers)

    def encode_csv(self) -> bytes:
        """Return the header and the rows, as `--record` writes them."""
        parts = [format_row(self.column_types)]
        for chunk in self.chunks:
            columns = map(_quote_cells, chunk.list_columns(self.column_types))
            lines = map(",".join, zip(*columns, strict=True))
            # A reader skips an empty line, so an empty cell in the only column needs quotes.
            parts += [line or '""' for line in lines]
        return "\n".join([*parts, ""]).encode()


def format_row(cells: Iterable[str]) -> str:
    # With the default line terminator, the writer quotes a cell with either CR or LF.
    text = StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().removesuffix("\r\n")


def _quote_cells(cells: list[str]) -> list[str]:
    """Few columns need quotes, and joining the others is several times as fast as `csv.writer`."""
    text = "".join(cells)
    if not any(character in text for character in _QUOTED_CHARACTERS):
        return cells
    quoted = {cell: cell and format_row([cell]) for cell in set(cells)}
    return [quoted[cell] for cell in cells]
