"""The words, lines of text and ruling lines of a page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mailtable_tables.layout.cell_patterns import is_value

# Distances in multiples of the font size. A smaller gap than this is kerning.
MIN_WORD_GAP = 0.15
_MAX_PHRASE_GAP = 0.4
_MAX_BASELINE_SHIFT = 0.45
_MAX_SUPERSCRIPT_SHIFT = 0.6
_MAX_OVERLAP = 0.3
_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CURRENCY_SYMBOLS = frozenset("$€£¥")
INVISIBLE_TEXT = "has invisible text, such as OCR adds to a scan"


@dataclass(slots=True)
class Word:
    """Adjacent characters of one text object. A printed word can consist of several."""

    text: str
    left: float
    right: float
    baseline: float
    font_size: float
    # The position of its text object in the page's drawing order.
    object_index: int
    # The width of the space character after the word, or 0.
    space_width: float = 0.0
    # Why `text` may not be what the page shows.
    defect: str | None = None

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.font_size


class Ruling(NamedTuple):
    # The y of a horizontal line, or the x of a vertical line.
    position: float
    start: float
    end: float


class Extent(NamedTuple):
    left: float
    right: float

    def overlaps(self, other: "Extent") -> bool:
        return self.left < other.right and other.left < self.right


class Phrase(NamedTuple):
    """Words on one line that are at most a space apart."""

    text: str
    extent: Extent
    words: Sequence[Word]


@dataclass(eq=False)
class TextLine:
    # From left to right.
    words: list[Word]
    baseline: float
    font_size: float

    @cached_property
    def phrases(self) -> list[Phrase]:
        groups = [[self.words[0]]]
        for previous, word in pairwise(self.words):
            is_amount = previous.text in _CURRENCY_SYMBOLS and len(groups[-1]) == 1
            is_amount &= (
                len(groups) == 1
                or not is_value(groups[-2][-1].text)
                or (previous.left - groups[-2][-1].right > previous.font_size)
            )
            if is_same_phrase(previous, word) or (is_amount and is_value(word.text)):
                groups[-1].append(word)
            else:
                groups.append([word])
        return [
            Phrase(self._join_words(words), Extent(words[0].left, words[-1].right), words)
            for words in groups
        ]

    @cached_property
    def texts(self) -> list[str]:
        return [phrase.text for phrase in self.phrases]

    @cached_property
    def text(self) -> str:
        return " ".join(self.texts)

    def find_defect(self) -> str | None:
        for previous, word in pairwise(self.words):
            if previous.right - word.left > _MAX_OVERLAP * self.font_size:
                return "has text that overlaps other text"
        return next((word.defect for word in self.words if word.defect), None)

    def _join_words(self, words: Sequence[Word]) -> str:
        parts = [words[0].text]
        for previous, word in pairwise(words):
            if word.left - previous.right > MIN_WORD_GAP * self.font_size:
                parts.append(" ")
            # A footnote mark must not become a digit of the number before it.
            is_raised = self.baseline - word.baseline > 0.15 * self.font_size
            is_superscript = is_raised and word.font_size < 0.9 * self.font_size
            parts.append(word.text.translate(_SUPERSCRIPT_DIGITS) if is_superscript else word.text)
        return "".join(parts)


@dataclass(kw_only=True)
class PageContent:
    number: int
    words: list[Word]
    # Text at a right angle to `words`. Each is one character.
    rotated_words: list[Word]
    horizontal_rulings: list[Ruling]
    vertical_rulings: list[Ruling]
    # Whether images or outlines may show rows that the text layer lacks.
    may_be_scan: bool


def is_same_phrase(previous: Word, word: Word) -> bool:
    gap = word.left - previous.right
    return gap <= max(_MAX_PHRASE_GAP * previous.font_size, 1.5 * previous.space_width)


def group_lines(words: Iterable[Word]) -> list[TextLine]:
    """Return lines from top to bottom."""
    lines: list[TextLine] = []
    for word in sorted(words, key=lambda word: word.baseline):
        line = lines[-1] if lines else None
        if line is None or not _is_on_line(word, line):
            lines.append(TextLine([word], word.baseline, word.font_size))
            continue
        line.words.append(word)
        if word.font_size > line.font_size:
            line.baseline, line.font_size = word.baseline, word.font_size
    for line in lines:
        line.words.sort(key=lambda word: word.left)
    return lines


def _is_on_line(word: Word, line: TextLine) -> bool:
    small_size, large_size = sorted((word.font_size, line.font_size))
    max_shift = _MAX_SUPERSCRIPT_SHIFT if small_size < 0.9 * large_size else _MAX_BASELINE_SHIFT
    return word.baseline - line.baseline <= max_shift * large_size


def join_wrapped_lines(lines: Sequence[TextLine], column: Extent) -> str:
    """Join a cell's lines. Keep a line break where a space might alter a word or a number."""
    parts = [line.text for line in lines[:1]]
    for upper, lower in pairwise(lines):
        if re.search(r"\w[-‐]$", upper.text) and not is_value(upper.text):
            separator = ""
        elif is_value(upper.text) and lower.text[0].isdigit():
            separator = "\n"
        else:
            separator = "\n" if _may_divide_word(upper, lower, column) else " "
        parts += [separator, lower.text]
    return "".join(parts)


def _may_divide_word(upper: TextLine, lower: TextLine, column: Extent) -> bool:
    """A word is divided without a hyphen only if it fills the line alone."""
    last_word = upper.words[-1]
    starts_word = lower.text[0] == "(" or (upper.text[-1].islower() and lower.text[0].isupper())
    return column.right - last_word.right < 1.5 * upper.font_size and not (
        " " in upper.text or last_word.space_width or starts_word
    )


def merge_extents(extents: Iterable[Extent]) -> list[Extent]:
    """Return the union of `extents`, from left to right."""
    merged: list[Extent] = []
    for extent in sorted(extents):
        if merged and extent.left < merged[-1].right:
            merged[-1] = Extent(merged[-1].left, max(extent.right, merged[-1].right))
        else:
            merged.append(extent)
    return merged


def find_overlaps(extent: Extent, columns: Sequence[Extent]) -> list[int]:
    left, right = extent
    return [index for index, (start, end) in enumerate(columns) if start < right and left < end]
