"""A header's rows, and the column names that they give."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from mailtable_tables.frames.chunks import Row


class Header(NamedTuple):
    # Empty if the table has no header.
    rows: list[Row]
    # The number of the header's last row, or of the row before the data.
    end_number: int
    # Whether a feed needs `header_row` and `first_row`, because its columns do not locate them.
    needs_options: bool = False


def join_header_rows(rows: Sequence[Row]) -> list[str]:
    """Join each column's names, top first. A name also covers the empty cells to its right,
    as far as they have names below them and no other name starts above them.
    """
    if len(rows) < 2:
        return rows[0].cells if rows else []
    names = []
    previous = [""] * len(rows)
    follows_gap = False
    for column in zip_longest(*(row.cells for row in rows), fillvalue=""):
        parts = [cell.strip() for cell in column]
        if not any(parts):
            names.append("")
            follows_gap = True
            continue
        top_level = next((level for level, part in enumerate(parts) if part), 0)
        # A name that is alone in its column, or is merged down, belongs to that column only.
        # Beyond an empty column, a name covers only groups of columns.
        is_covered = not follows_gap or len(set(filter(None, parts))) > 1
        if is_covered and len(set(filter(None, previous))) > 1:
            parts[:top_level] = previous[:top_level]
        names.append(" ".join(dict.fromkeys(filter(None, parts))))
        previous, follows_gap = parts, False
    return names


def count_indistinct_names(header_rows: Sequence[Row], indexes: Sequence[int]) -> int:
    """Count the columns at `indexes` whose name is missing, or repeats an earlier one."""
    names = join_header_rows(header_rows)
    used_names = [names[index].strip() for index in indexes if index < len(names)]
    # A first column of row labels often has no name.
    return len(used_names) - len({*used_names[:1], *filter(None, used_names)})
