"""Division of a page into table fragments and other text."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.formats.pdf.aligned import find_aligned_fragments
from mailtable_tables.formats.pdf.fragments import Fragment
from mailtable_tables.formats.pdf.geometry import (
    INVISIBLE_TEXT,
    PageContent,
    TextLine,
    Word,
    group_lines,
)
from mailtable_tables.formats.pdf.ruled import read_ruled_fragment
from mailtable_tables.formats.pdf.rulings import RulingIndex, find_grids
from mailtable_tables.layout.cell_patterns import is_rule_line
from mailtable_tables.layout.roles.pages import is_page_number

# The number of lines at the top and at the bottom of a page that may have its number.
_MARGIN_LINE_COUNT = 4
_is_bare_number = re.compile(r"\W*\d+(?: ?(?:/|of) ?\d+)?\W*").fullmatch


@dataclass(kw_only=True)
class PageLayout:
    number: int
    # From top to bottom.
    fragments: list[Fragment]
    other_lines: list[TextLine]
    # Those of `other_lines` that have the page number.
    margin_lines: list[TextLine]
    horizontal_rulings: RulingIndex


def analyze_page(page: PageContent) -> PageLayout:
    horizontal = RulingIndex(page.horizontal_rulings)
    fragments, words = [], page.words
    for grid in find_grids(page, horizontal):
        inner_words: list[Word] = []
        outer_words: list[Word] = []
        for word in words:
            is_inside = _is_inside(word, grid.xs[0], grid.xs[-1], grid.ys[0], grid.ys[-1])
            (inner_words if is_inside else outer_words).append(word)
        if fragment := read_ruled_fragment(grid, inner_words, page):
            fragments.append(fragment)
            words = outer_words
    lines = [line for line in group_lines(words) if not is_rule_line(line.texts)]
    margin_lines = _find_margin_lines(lines, page.number)
    tops = sorted(fragment.top for fragment in fragments)
    inner_lines = (line for line in lines if line not in margin_lines)
    for _, adjacent_lines in groupby(inner_lines, lambda line: bisect_right(tops, line.baseline)):
        fragments += find_aligned_fragments(list(adjacent_lines), page.number)
    _check_scan(page, fragments)
    for fragment in fragments:
        _check_rotated_text(page, fragment)
    table_lines = {line for each in fragments for line in (*each.header_lines, *each.body_lines)}
    return PageLayout(
        number=page.number,
        fragments=sorted(fragments, key=lambda fragment: fragment.top),
        other_lines=[line for line in lines if line not in table_lines],
        margin_lines=margin_lines,
        horizontal_rulings=horizontal,
    )


def _is_inside(word: Word, left: float, right: float, top: float, bottom: float) -> bool:
    return top <= word.middle < bottom and left <= (word.left + word.right) / 2 < right


def _find_margin_lines(lines: list[TextLine], page_number: int) -> list[TextLine]:
    margin_lines = [
        line
        for line in (*lines[:_MARGIN_LINE_COUNT], *lines[-_MARGIN_LINE_COUNT:])
        if any(map(is_page_number, line.texts))
    ]
    return margin_lines + [
        line
        for line in (*lines[:1], *lines[-1:])
        if _is_bare_number(line.text) and re.findall(r"\d+", line.text)[0] == str(page_number)
    ]


def _check_scan(page: PageContent, fragments: list[Fragment]) -> None:
    """A page with a large image needs a table in visible text, because the image may be rows."""
    is_ocr = any(word.defect == INVISIBLE_TEXT for word in page.words)
    has_table = any(len(each.rows) + len(each.body_lines) > 1 for each in fragments)
    if page.may_be_scan and (is_ocr or not has_table):
        message = (
            f"Page {page.number} is a scan or a picture, which may show rows that have no exact "
            "text. Ask for a PDF that is exported without such pages, for CSV or for a workbook."
        )
        raise InvalidFileError("scanned_pdf", message)


def _check_rotated_text(page: PageContent, fragment: Fragment) -> None:
    left, right = fragment.columns[0].left, fragment.columns[-1].right
    top = fragment.top if fragment.is_ruled else fragment.top - 20
    words = [w for w in page.rotated_words if _is_inside(w, left, right, top, fragment.bottom)]
    if words:
        text = "".join(word.text for word in words)
        fragment.record_ambiguity(text, "is rotated text in a table", "Ask for CSV or a workbook.")
