"""Merged cells in workbooks and HTML tables."""

from collections.abc import Iterable
from typing import Any

from mailtable_tables import limits
from mailtable_tables.frames.cells import MergedText

# The zero-based row and column of the first cell and of the last cell.
MergedRange = tuple[tuple[int, int], tuple[int, int]]


def fill_vertical_merges(rows: list[list[Any]], merged_ranges: Iterable[MergedRange]) -> None:
    """Copy each merged value down its first column. An empty row stays empty."""
    is_filled_by_index: dict[int, bool] = {}
    cell_count = 0
    for (first_row, column_index), (last_row, _) in merged_ranges:
        row_indexes = range(first_row + 1, min(last_row + 1, len(rows)))
        if not row_indexes or column_index >= len(rows[first_row]):
            continue
        # Ranges in a malformed file can overlap, so the sheet's size does not bound their sum.
        cell_count += len(row_indexes)
        limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "merged cells")
        value = rows[first_row][column_index]
        if value and type(value) is str:
            value = MergedText(value)
        for row_index in row_indexes:
            row = rows[row_index]
            if row_index not in is_filled_by_index:
                is_filled_by_index[row_index] = any(cell not in (None, "") for cell in row)
            if is_filled_by_index[row_index]:
                row += [None] * (column_index + 1 - len(row))
                row[column_index] = value
