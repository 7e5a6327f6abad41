"""Tables whose cells have borders."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mailtable_tables.formats.pdf.fragments import Fragment
from mailtable_tables.formats.pdf.geometry import (
    Extent,
    PageContent,
    TextLine,
    Word,
    group_lines,
    is_same_phrase,
    join_wrapped_lines,
)
from mailtable_tables.formats.pdf.rulings import RuledGrid
from mailtable_tables.frames.cells import MergedText
from mailtable_tables.layout.cell_patterns import is_value
from mailtable_tables.layout.headers.detection import is_header

# In multiples of the font size: how far text may extend beyond its cell.
_MAX_OVERFLOW = 0.4
_MIN_COLUMN_GAP = 1.5
_Position = tuple[int, int]


@dataclass(eq=False)
class _RuledCell:
    row_indexes: range
    column_indexes: range
    words: list[Word] = field(default_factory=list)
    lines: list[TextLine] = field(default_factory=list)


def read_ruled_fragment(
    grid: RuledGrid, words: Sequence[Word], page: PageContent
) -> Fragment | None:
    """Return None if `grid` does not separate the rows and columns of `words`, its content."""
    cells_by_position = _build_cells(grid)
    for word in words:
        row_index = bisect_right(grid.ys, word.middle) - 1
        column_index = bisect_right(grid.xs, (word.left + word.right) / 2) - 1
        cells_by_position[row_index, column_index].words.append(word)
    cells = [cell for cell in dict.fromkeys(cells_by_position.values()) if cell.words]
    for cell in cells:
        cell.lines = group_lines(cell.words)
    start_indexes = sorted({cell.column_indexes[0] for cell in cells})
    # One filled cell may be the rest of a row that a page break divides.
    is_row_end = len(cells) == 1 and all(len(line.phrases) == 1 for line in cells[0].lines)
    if not is_row_end and (
        len(start_indexes) < 2 or _has_inner_rows(cells) or _has_inner_columns(cells)
    ):
        return None
    fragment = Fragment(
        page_number=page.number,
        top=grid.ys[0],
        bottom=grid.ys[-1],
        columns=[Extent(*pair) for pair in pairwise(grid.xs)],
        is_ruled=True,
    )
    rows = [[""] * len(fragment.columns) for _ in grid.ys[1:]]
    for cell in cells:
        extent = Extent(grid.xs[cell.column_indexes[0]], grid.xs[cell.column_indexes.stop])
        text = join_wrapped_lines(cell.lines, extent)
        rows[cell.row_indexes[0]][cell.column_indexes[0]] = text
        fragment.check_lines(cell.lines)
        if cause := _find_overflow(cell, extent) or _find_crossing(cell, grid):
            fragment.record_ambiguity(text, cause, "Ask for wider columns, CSV or a workbook.")
    _check_word_pairs(fragment, cells, words)
    _fill_merged_cells(fragment, cells, rows, set(start_indexes))
    fragment.rows = [row for row in rows if any(row)]
    return fragment


def _build_cells(grid: RuledGrid) -> dict[_Position, _RuledCell]:
    """Extend each cell to the right and then downwards, as far as no ruling is in the way."""
    x_centers = [(left + right) / 2 for left, right in pairwise(grid.xs)]
    cells: dict[_Position, _RuledCell] = {}
    for row_index, (top, bottom) in enumerate(pairwise(grid.ys)):
        inner_indexes = [
            index
            for index in range(1, len(x_centers))
            if grid.vertical.has_ruling(grid.xs[index], (top + bottom) / 2)
        ]
        for start, stop in pairwise([0, *inner_indexes, len(x_centers)]):
            column_indexes = range(start, stop)
            cell = cells.get((row_index - 1, start))
            if (
                cell is None
                or cell.column_indexes != column_indexes
                or any(grid.horizontal.has_ruling(top, x) for x in x_centers[start:stop])
            ):
                cell = _RuledCell(range(row_index, row_index), column_indexes)
            cell.row_indexes = range(cell.row_indexes.start, row_index + 1)
            cells |= {(row_index, index): cell for index in column_indexes}
    return cells


def _has_inner_rows(cells: Sequence[_RuledCell]) -> bool:
    """Return whether rulings enclose several records at once."""
    cells_by_row = defaultdict(list)
    for cell in cells:
        cells_by_row[cell.row_indexes[0]].append(cell)
    rows = [row for row in cells_by_row.values() if len(row) > 1]
    for row in rows:
        value_counts = [sum(is_value(line.text) for line in cell.lines) for cell in row]
        # One record can have a cell with two codes, but then has other values only once.
        if value_counts.count(1) < sum(count > 1 for count in value_counts):
            return True
    return any(all(len(cell.lines) > 1 for cell in row) for row in rows[1:] if len(rows) < 4)


def _has_inner_columns(cells: Sequence[_RuledCell]) -> bool:
    """Return whether the rulings enclose several columns at once."""
    if any(sum(sum(map(is_value, line.texts)) > 2 for line in cell.lines) > 2 for cell in cells):
        return True
    cell_counts = Counter(cell.column_indexes for cell in cells)
    split_counts = Counter(
        cell.column_indexes for cell in cells if all(map(_has_column_gap, cell.lines))
    )
    return any(
        count > 1 and count * 2 > cell_counts[indexes] and count * 4 > max(cell_counts.values())
        for indexes, count in split_counts.items()
    )


def _has_column_gap(line: TextLine) -> bool:
    return any(
        right.extent.left - left.extent.right > _MIN_COLUMN_GAP * line.font_size
        or (is_value(left.text) and is_value(right.text))
        for left, right in pairwise(line.phrases)
    )


def _find_overflow(cell: _RuledCell, extent: Extent) -> str | None:
    for word in cell.words:
        if max(extent.left - word.left, word.right - extent.right) > _MAX_OVERFLOW * word.font_size:
            return "extends beyond the border of its cell"
    return None


def _find_crossing(cell: _RuledCell, grid: RuledGrid) -> str | None:
    top, bottom = grid.ys[cell.row_indexes[0]], grid.ys[cell.row_indexes.stop]
    for word in cell.words:
        if min(word.middle - top, bottom - word.middle) < 0.15 * word.font_size:
            return "is on the border between two rows"
    return None


def _check_word_pairs(
    fragment: Fragment, cells: Sequence[_RuledCell], words: Sequence[Word]
) -> None:
    """Detect text that runs into the next cell, with a space where the border is."""
    cells_by_word = {id(word): cell for cell in cells for word in cell.words}
    for previous, word in pairwise(words):
        is_continued = previous.space_width and previous.object_index == word.object_index
        is_split = cells_by_word[id(previous)] is not cells_by_word[id(word)]
        if is_continued and is_split and is_same_phrase(previous, word):
            fragment.record_ambiguity(f"{previous.text} {word.text}", "may be one cell or two")


def _fill_merged_cells(
    fragment: Fragment, cells: Sequence[_RuledCell], rows: list[list[str]], used_indexes: set[int]
) -> None:
    """Copy merged text down, as in a workbook. A merged number has no single row or column."""
    last_record_index = max((i for i, row in enumerate(rows) if any(row[1:])), default=0)
    header_end = _find_header_end(cells, rows)
    filled_indexes = {index for index, row in enumerate(rows) if any(row)}
    for cell in cells:
        row_index, column_index = cell.row_indexes[0], cell.column_indexes[0]
        text = rows[row_index][column_index]
        lower_indexes = [index for index in cell.row_indexes[1:] if index in filled_indexes]
        for index in lower_indexes:
            rows[index][column_index] = MergedText(text)
        if row_index < header_end:
            continue
        if used_indexes.issubset(cell.column_indexes) and row_index < last_record_index:
            fragment.labels.append(text)
        if len(used_indexes.intersection(cell.column_indexes)) > 1 and any(
            is_value(part) and (len(cell.lines) == 1) for part in cell.lines[0].texts
        ):
            fragment.record_ambiguity(text, "is in a cell that spans several columns")
        if lower_indexes and column_index and is_value(text):
            fragment.record_ambiguity(text, "is in a cell that spans several rows")
        if lower_indexes and len(cell.lines) > len(lower_indexes) and _has_spread_lines(cell):
            fragment.record_ambiguity(text, "may be one cell, or one cell for each of its rows")


def _find_header_end(cells: Sequence[_RuledCell], rows: Sequence[Sequence[str]]) -> int:
    """Return the index of the first row below the titles and the header's merged cells."""
    index = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    if not is_header(rows[index]):
        return index
    return max((cell.row_indexes.stop for cell in cells if cell.row_indexes[0] <= index), default=0)


def _has_spread_lines(cell: _RuledCell) -> bool:
    """Return whether the lines are further apart than those of wrapped text."""
    return any(
        lower.baseline - upper.baseline > 1.3 * upper.font_size
        for upper, lower in pairwise(cell.lines)
    )
