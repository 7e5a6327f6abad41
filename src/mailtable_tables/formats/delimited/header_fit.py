"""Selection among delimiters that split the same lines, by the header that each one finds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.layout.cell_patterns import (
    find_heading_indexes,
    get_non_empty_indexes,
    is_value,
)

# A title such as "Sales, March" has two fields too.
_MIN_DISTINCTIVE_WIDTH = 3
_has_delimiter = re.compile(r"[\t;|,]").search


@dataclass(frozen=True)
class DelimitedSample:
    """A file's first non-blank rows, split at `delimiter`."""

    delimiter: str
    rows: list[list[str]]
    # The most common field count, and the number of rows that have it.
    width: int
    row_count: int

    @cached_property
    def table_rows(self) -> list[list[str]]:
        """The longest run of rows that `delimiter` splits, if any has `width` fields."""
        runs = (list(run) for _, run in groupby(self.rows, key=lambda row: len(row) == 1))
        return max(runs, key=lambda run: sum(len(row) == self.width for row in run))

    @cached_property
    def data_row(self) -> list[str]:
        return next(row for row in reversed(self.table_rows) if len(row) == self.width)

    @cached_property
    def header_width(self) -> int:
        """The field count of the header, or 0. It is the first row of `width`, or the one above."""
        start = [len(row) for row in self.table_rows].index(self.width)
        rows = self.table_rows[max(0, start - 1) : start + 1]
        widths = [len(row) for row in rows if self._is_header(row)]
        return widths[-1] if widths else 0

    @property
    def has_fitting_header(self) -> bool:
        """Whether the header has about `width` fields, not counting trailing delimiters."""
        filled_width = get_non_empty_indexes(self.data_row)[-1] + 1
        is_similar = abs(self.header_width - self.width) <= self.width // 4
        return is_similar or filled_width <= self.header_width <= self.width

    def _is_header(self, row: list[str]) -> bool:
        if len(get_non_empty_indexes(row)) < 2 or any(map(is_value, row)):
            return False
        return bool(find_heading_indexes(row, self.data_row)) or not any(map(_has_delimiter, row))


def select_by_header(best: DelimitedSample, others: Iterable[DelimitedSample]) -> DelimitedSample:
    """Return `best`, unless it has no header and one of `others` has one for the same rows.

    Raise InvalidFileError if that header may also be a title.
    """
    if best.header_width:
        return best
    alternatives = [
        other
        for other in others
        if 2 * other.row_count >= best.row_count
        and other.delimiter in "".join(best.data_row)
        and (other.has_fitting_header or other.header_width >= _MIN_DISTINCTIVE_WIDTH)
    ]
    if not alternatives:
        return best
    first = alternatives[0]
    is_distinctive = first.header_width >= _MIN_DISTINCTIVE_WIDTH
    if len(alternatives) == 1 and first.has_fitting_header and is_distinctive:
        return first
    names = ["tab" if each.delimiter == "\t" else each.delimiter for each in (*alternatives, best)]
    message = (
        f"The delimiter is ambiguous: {names[0]!r} gives a header of {first.header_width} fields "
        f"above rows of {first.width}, and {names[-1]!r} gives rows of {best.width} fields "
        "without a header. Set delimiter."
    )
    candidates = tuple(CandidateFix({"delimiter": name}) for name in names)
    raise InvalidFileError("no_header", message, candidates=candidates)
