"""The rows of an aligned table: which lines are records, and which continue a wrapped cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from mailtable_tables.formats.pdf.aligned import MAX_WRAP_DISTANCE, get_distance, name_columns
from mailtable_tables.formats.pdf.fragments import Fragment, find_value_indexes, is_total_label
from mailtable_tables.formats.pdf.geometry import (
    Extent,
    TextLine,
    Word,
    find_overlaps,
    join_wrapped_lines,
    merge_extents,
)
from mailtable_tables.formats.pdf.rulings import RulingIndex
from mailtable_tables.layout.cell_patterns import has_note_prefix, is_value, is_word

# In multiples of the font size. Smaller differences in line spacing are rounding.
_MIN_SPACING_DIFFERENCE = 0.12
# Lines that are closer than this overlap, as the cells of one vertically centred row do.
_MIN_ROW_DISTANCE = 0.8
_LABEL_FIX = (
    "If it is a group label, set group_column. Otherwise ask for CSV or a workbook, or for a PDF "
    "with a border around each cell."
)


@dataclass(eq=False)
class _SplitLine:
    line: TextLine
    # By column index.
    cells: dict[int, TextLine]
    is_record: bool = False

    def list_texts(self, column_count: int) -> list[str]:
        return [self.cells[i].text if i in self.cells else "" for i in range(column_count)]

    def list_object_indexes(self) -> list[int]:
        return [word.object_index for word in self.line.words]


def build_aligned_rows(
    fragments: Sequence[Fragment], rulings_by_page: dict[int, RulingIndex], *, allows_labels: bool
) -> None:
    """Set `columns` and `rows` of a fragment and of its continuations, which have no header."""
    lines = [line for fragment in fragments for line in fragment.body_lines]
    record_lines = [line for line in lines if len(line.phrases) > 1]
    body_columns = merge_extents(p.extent for line in record_lines for p in line.phrases)
    named_columns = name_columns(fragments[0], body_columns)
    columns = [column for column, _ in named_columns]
    split_lines = [
        [_split_line(fragment, line, columns) for line in fragment.body_lines]
        for fragment in fragments
    ]
    all_lines = [line for page_lines in split_lines for line in page_lines]
    value_indexes = find_value_indexes([line.list_texts(len(columns)) for line in all_lines])
    for line in all_lines:
        # Any cell that is not a word counts, so that a row of dashes or N/A is a record.
        line.is_record = len(line.cells) > 1 and any(
            not is_word(cell.text) for index, cell in line.cells.items() if index in value_indexes
        )
    for fragment, page_lines in zip(fragments, split_lines, strict=True):
        fragment.columns = columns
        fragment.check_lines([*fragment.header_lines, *fragment.body_lines])
        rulings = rulings_by_page[fragment.page_number]
        grouper = _RowGrouper(fragment, page_lines, rulings, value_indexes, allows_labels)
        _check_first_line(fragment, page_lines, rulings)
        fragment.rows = [_join_row(row, columns) for row in grouper.group_rows()]
    if fragments[0].header_lines:
        fragments[0].rows.insert(0, [name for _, name in named_columns])


def _has_ruling_between(upper: TextLine, lower: TextLine, rulings: RulingIndex) -> bool:
    positions = rulings.list_positions(upper.baseline, lower.words[0].middle)
    words = [*upper.words, *lower.words]
    left, right = min(w.left for w in words) + 1, max(w.right for w in words) - 1
    return any(rulings.has_ruling(y, left) and rulings.has_ruling(y, right) for y in positions)


def _check_first_line(
    fragment: Fragment, lines: Sequence[_SplitLine], rulings: RulingIndex
) -> None:
    """Detect a header whose last line has numbers, such as years, by the ruling below that line."""
    if not fragment.header_lines or len(lines) < 3:
        return
    leading_lines = [fragment.header_lines[-1], *(each.line for each in lines[:3])]
    is_ruled = [_has_ruling_between(a, b, rulings) for a, b in pairwise(leading_lines)]
    if is_ruled == [False, True, False]:
        fragment.record_ambiguity(lines[0].line.text, "may be a row, or part of the header")


def _split_line(fragment: Fragment, line: TextLine, columns: Sequence[Extent]) -> _SplitLine:
    words_by_index: dict[int, list[Word]] = defaultdict(list)
    for phrase in line.phrases:
        indexes = find_overlaps(phrase.extent, columns)
        starts_line = phrase.extent.left < columns[0].right and len(line.phrases) == 1
        if len(indexes) != 1 and not starts_line:
            fragment.record_ambiguity(phrase.text, "is not within one column")
        index = indexes[0] if indexes else 0
        if words_by_index[index] and (
            phrase.extent.left - words_by_index[index][-1].right > line.font_size
            or is_value(phrase.text)
        ):
            fragment.record_ambiguity(line.text, "has two cells in one column")
        words_by_index[index] += phrase.words
    cells = {
        index: TextLine(words, line.baseline, line.font_size)
        for index, words in words_by_index.items()
    }
    return _SplitLine(line, cells)


def _join_row(lines: Sequence[_SplitLine], columns: Sequence[Extent]) -> list[str]:
    return [
        join_wrapped_lines([line.cells[index] for line in lines if index in line.cells], column)
        for index, column in enumerate(columns)
    ]


class _RowGrouper:
    """Gives each line that is not a record to the record above or below it, if that is proven."""

    def __init__(
        self,
        fragment: Fragment,
        lines: Sequence[_SplitLine],
        rulings: RulingIndex,
        value_indexes: set[int],
        allows_labels: bool,
    ) -> None:
        self._fragment = fragment
        self._lines = lines
        self._value_indexes = value_indexes
        self._allows_labels = allows_labels
        self._record_indexes = [index for index, line in enumerate(lines) if line.is_record]
        # Each of these two lists describes the boundary below the line with the same index.
        self._distances = [get_distance(a.line, b.line) for a, b in pairwise(lines)]
        self._is_ruled = [_has_ruling_between(a.line, b.line, rulings) for a, b in pairwise(lines)]
        record_pairs = list(pairwise(self._record_indexes))
        self._has_row_rulings = bool(record_pairs) and all(
            any(self._is_ruled[upper:lower]) for upper, lower in record_pairs
        )
        self._has_many_rulings = sum(self._is_ruled) * 2 > len(record_pairs)
        boundaries = [max(self._distances[upper:lower]) for upper, lower in record_pairs]
        self._row_distance = median(boundaries) if boundaries else 0.0

    def group_rows(self) -> list[list[_SplitLine]]:
        rows: dict[int, list[_SplitLine]] = defaultdict(list)
        bounds = [-1, *self._record_indexes, len(self._lines)]
        for upper, lower in pairwise(bounds):
            for index in range(upper + 1, lower):
                rows[self._find_owner(index, upper, lower)].append(self._lines[index])
            if lower < len(self._lines):
                self._check_record(lower)
                rows[lower].append(self._lines[lower])
        return list(rows.values())

    def _check_record(self, index: int) -> None:
        """Detect the second line of a record that has a number or date of its own."""
        if index == 0 or self._is_ruled[index - 1] or not self._lines[index - 1].is_record:
            return
        line, above = self._lines[index], self._lines[index - 1]
        distance = self._distances[index - 1]
        is_close = distance < max(self._distances) - _MIN_SPACING_DIFFERENCE
        is_indented = min(line.cells) != min(above.cells)
        is_sparse = min(len(line.cells), len(above.cells)) * 2 <= len(self._fragment.columns)
        is_sparse &= len(line.cells) != len(above.cells)
        may_be_wrapped = is_sparse or (is_close and (is_indented or self._has_many_rulings))
        if distance < _MIN_ROW_DISTANCE or (
            distance <= MAX_WRAP_DISTANCE and may_be_wrapped and not _is_total(line)
        ):
            self._fragment.record_ambiguity(line.line.text, "may continue the row above it")

    def _find_owner(self, index: int, upper: int, lower: int) -> int:
        """Return the index of the record that the line is part of, or `index` for its own row."""
        line = self._lines[index]
        owners = [i for i in (upper, lower) if 0 <= i < len(self._lines)]
        reachable = [owner for owner in owners if self._can_reach(index, owner)]
        is_label = set(line.cells) == {0}
        if not any(is_value(line.cells[i].text) for i in self._value_indexes & set(line.cells)):
            for is_owner in (self._shares_band, self._is_drawn_within, self._is_spaced_closer):
                proven = [owner for owner in reachable if is_owner(index, owner)]
                if len(proven) == 1:
                    return proven[0]
            if upper in reachable and self._continues_upper_row(index, upper, lower):
                return upper
        is_note = lower == len(self._lines) and has_note_prefix(line.line.text)
        if not (is_note or _is_total(line) or (is_label and self._allows_labels)):
            cause = "may be a row of its own, or part of the row above or below it"
            if is_label:
                self._fragment.record_ambiguity(line.line.text, cause, _LABEL_FIX)
            self._fragment.record_ambiguity(line.line.text, cause)
        return index

    def _can_reach(self, index: int, owner: int) -> bool:
        start, end = sorted((index, owner))
        is_near = max(self._distances[start:end]) <= MAX_WRAP_DISTANCE
        fits = all(
            len(find_overlaps(phrase.extent, self._fragment.columns)) == 1
            for phrase in self._lines[index].line.phrases
        )
        return is_near and fits and not any(self._is_ruled[start:end])

    def _shares_band(self, index: int, owner: int) -> bool:
        return self._has_row_rulings and len(self._record_indexes) > 2

    def _is_drawn_within(self, index: int, owner: int) -> bool:
        """Most programs draw all lines of a cell before the next cell of its row."""
        record_indexes = self._lines[owner].list_object_indexes()
        first, last = min(record_indexes), max(record_indexes)

        def is_within(other: int) -> bool:
            return any(first < i < last for i in self._lines[other].list_object_indexes())

        position = self._record_indexes.index(owner)
        neighbours = self._record_indexes[max(0, position - 1) : position + 2]
        return is_within(index) and not any(is_within(i) for i in neighbours if i != owner)

    def _is_spaced_closer(self, index: int, owner: int) -> bool:
        start, end = sorted((index, owner))
        distance = max(self._distances[start:end])
        return distance < self._row_distance - _MIN_SPACING_DIFFERENCE and all(
            distance < other - _MIN_SPACING_DIFFERENCE for other in self._list_record_distances()
        )

    def _list_record_distances(self) -> list[float]:
        pairs = pairwise(self._record_indexes)
        return [self._distances[upper] for upper, lower in pairs if lower == upper + 1]

    def _continues_upper_row(self, index: int, upper: int, lower: int) -> bool:
        """With even spacing, only the text shows whether cells are aligned at the top."""
        line = self._lines[index]
        if 0 in line.cells or not set(line.cells) <= set(self._lines[upper].cells):
            return False
        indents = (
            cell.words[0].left - self._lines[upper].cells[i].words[0].left
            for i, cell in line.cells.items()
        )
        if not all(-1 < indent < 2 * line.line.font_size for indent in indents):
            return False
        if lower == len(self._lines):
            return not has_note_prefix(line.line.text)
        # The line could be the top of the next row only if that row's text wraps there.
        last_line, record = self._lines[lower - 1], self._lines[lower]
        return self._record_indexes[0] == 0 and not all(
            self._is_line_full(cell, record.cells.get(i), i) for i, cell in last_line.cells.items()
        )

    def _is_line_full(self, cell: TextLine, cell_below: TextLine | None, column_index: int) -> bool:
        if cell_below is None:
            return False
        column, next_word = self._fragment.columns[column_index], cell_below.words[0]
        width = cell.words[-1].right - cell.words[0].left + next_word.right - next_word.left
        return width + cell.font_size > column.right - column.left


def _is_total(line: _SplitLine) -> bool:
    return is_total_label(line.line.texts[0])
