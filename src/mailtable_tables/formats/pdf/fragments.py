"""The part of a table that is on one page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mailtable_tables.errors import InvalidFileError, quote_value
from mailtable_tables.formats.pdf.geometry import Extent, TextLine
from mailtable_tables.layout.cell_patterns import TOTAL_WITHIN, is_value, is_word
from mailtable_tables.layout.headers.detection import is_header

EXPORT_FIX = "Ask for CSV or a workbook, or for a PDF with a border around each cell."
_match_total = re.compile(TOTAL_WITHIN).search


@dataclass(kw_only=True, eq=False)
class Fragment:
    page_number: int
    top: float
    bottom: float
    columns: list[Extent]
    is_ruled: bool
    # Header rows included. Empty until an aligned fragment has its final columns.
    rows: list[list[str]] = field(default_factory=list)
    # Of an aligned fragment.
    header_lines: list[TextLine] = field(default_factory=list)
    body_lines: list[TextLine] = field(default_factory=list)
    # Of a ruled fragment: text that spans all columns, between the header and a later row.
    labels: list[str] = field(default_factory=list)
    # The first reason why `rows` may be wrong.
    error: InvalidFileError | None = None

    @cached_property
    def header_texts(self) -> list[str]:
        """The names that identify the table on another page. Empty if it starts with data."""
        if not self.is_ruled:
            return [text for line in self.header_lines for text in line.texts]
        row = next((row for row in self.rows if sum(map(bool, row)) > 1), [])
        return [cell for cell in row if cell] if is_header(row) else []

    def record_ambiguity(self, text: str, cause: str, fix: str = EXPORT_FIX) -> None:
        self.error = self.error or build_boundary_error(self.page_number, text, cause, fix)

    def check_lines(self, lines: Sequence[TextLine]) -> None:
        for line in lines:
            if defect := line.find_defect():
                self.record_ambiguity(line.text, defect, "Ask for CSV or a workbook.")


def build_boundary_error(page_number: int, text: str, cause: str, fix: str) -> InvalidFileError:
    message = f"Page {page_number}: {quote_value(text)} {cause}. {fix}"
    return InvalidFileError("ambiguous_pdf_table", message)


def find_value_indexes(rows: Sequence[Sequence[str]]) -> set[int]:
    """Return the indexes of the columns that have mostly numbers or dates."""
    return {
        index
        for index, cells in enumerate(zip(*rows, strict=False))
        if sum(map(is_value, cells)) > sum(map(is_word, cells))
    }


def is_total_label(text: str) -> bool:
    return _match_total(text) is not None
