"""Filling of empty cells from the row above."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from mailtable_tables.frames.chunks import TYPED_SUFFIX, gather_values


class Cells(NamedTuple):
    """One column of a block."""

    text: pl.Series
    # The cells that are typed in the file. None if all are text.
    typed_mask: pl.Series | None = None

    def gather(self, indexes: pl.Series) -> "Cells":
        typed_mask = None if self.typed_mask is None else gather_values(self.typed_mask, indexes)
        if self.text.null_count() == len(self.text):
            return Cells(self.text.clear(len(indexes)), typed_mask)
        return Cells(gather_values(self.text, indexes), typed_mask)

    @classmethod
    def concat(cls, parts: "list[Cells]") -> "Cells":
        text = pl.concat([part.text for part in parts], rechunk=True)
        if all(part.typed_mask is None for part in parts):
            return cls(text)
        masks = [
            pl.repeat(False, len(part.text), eager=True)
            if part.typed_mask is None
            else part.typed_mask
            for part in parts
        ]
        return cls(text, pl.concat(masks, rechunk=True))


def build_text_frame(columns: Mapping[str, Cells]) -> pl.DataFrame:
    """Return the text of each column, and its typed mask if it has one."""
    series_by_name = {}
    for name, (text, typed_mask) in columns.items():
        series_by_name[name] = text
        if typed_mask is not None:
            series_by_name[name + TYPED_SUFFIX] = typed_mask
    return pl.DataFrame(series_by_name)


def mask_non_blank(text: pl.Series) -> pl.Series:
    return (text.str.strip_chars_start() != "").fill_null(False)


class ForwardFiller:
    """Fills one column block by block, and never from one table into the next."""

    def __init__(self) -> None:
        # Only the last table of a block can continue in the next one.
        self._last_cells: dict[int, Cells] = {}

    def fill_cells(self, cells: Cells, is_source: pl.Series, table_indexes: pl.Series) -> Cells:
        """Replace each cell with the nearest one at or above it for which `is_source` is true."""
        row_count = len(table_indexes)
        if not row_count:
            return cells
        row_index = pl.int_range(pl.len(), dtype=pl.Int64)
        table_index = pl.col("table")
        source_index = pl.when("is_source").then(row_index).forward_fill()
        is_same_table = pl.when("is_source").then(table_index).forward_fill() == table_index
        indexes: pl.Expr = pl.when(is_same_table).then(source_index)
        if last_cell := self._last_cells.pop(table_indexes[0], None):
            cells = Cells.concat([cells, last_cell])
            indexes = indexes.fill_null(pl.when(table_index == table_indexes[0]).then(row_count))
        frame = pl.DataFrame({"table": table_indexes, "is_source": is_source})
        filled = cells.gather(frame.select(indexes).to_series())
        self._last_cells[table_indexes[-1]] = filled.gather(pl.Series([row_count - 1]))
        return filled
