"""A block's columns in parts, so that cells that `unpivot` repeats are converted only once."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX, gather_values


class BlockPart(NamedTuple):
    # TABLE_INDEX, ROW_NUMBER and some of the block's columns.
    frame: pl.DataFrame
    # For each row of the block, its row in `frame`. None if they are the same.
    row_indexes: pl.Series | None = None

    def expand_column(self, values: pl.Series) -> pl.Series:
        """Return one value per row of the block, given one per row of `frame`."""
        return values if self.row_indexes is None else gather_values(values, self.row_indexes)


def join_parts(parts: Sequence[BlockPart]) -> pl.DataFrame:
    """Return all columns in one frame. The first part has the block's rows."""
    first, *others = parts
    return first.frame.hstack(
        [
            part.expand_column(column)
            for part in others
            for column in part.frame.drop(TABLE_INDEX, ROW_NUMBER).get_columns()
        ]
    )
