"""Recognition of a record with many empty cells, which must not be skipped as a note."""

import re
from collections.abc import Sequence

from mailtable_tables.layout.body import BodyRow
from mailtable_tables.layout.cell_patterns import EMPTY, TEXT, classify_cell

_match_url_or_email = re.compile(r"(?P<url>https?://\S+)|(?P<email>[^\s@]+@[^\s@]+)").fullmatch
_is_identifier = re.compile(r"(?=\D*\d)\S{1,64}").fullmatch
_MIN_MATCHING_CELLS = 2


def is_keyed_record(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    """Return whether the first cell of `row`, and another, have the format of their columns."""
    indexes = _list_matching_indexes(row, data)
    return len(indexes) >= _MIN_MATCHING_CELLS and indexes[0] == 0


def has_record_formats(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    """Return whether several cells of `row` have the format of their columns in `data`."""
    return len(_list_matching_indexes(row, data)) >= _MIN_MATCHING_CELLS


def has_record_kinds(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    """Return whether `row` has more than a label and a text, and several cells fit their columns.

    This is weaker evidence than `has_record_formats`, because any text fits a text column.
    """
    if row.is_malformed or len(row.filled_indexes) <= _MIN_MATCHING_CELLS:
        return False
    match_count = sum(
        kind is not EMPTY and any(other.kinds[index : index + 1] == [kind] for other in data)
        for index, kind in enumerate(row.kinds)
    )
    return match_count >= _MIN_MATCHING_CELLS


def _list_matching_indexes(row: BodyRow, data: Sequence[BodyRow]) -> list[int]:
    if row.is_malformed or row.first_cell.endswith(":"):
        return []
    return [
        index
        for index in row.filled_indexes
        if any(
            has_same_format(row.cells[index], other.cells[index])
            for other in data
            if index < len(other.cells)
        )
    ]


def is_phrase(cell: str) -> bool:
    """Return whether `cell` is text other than an id, a URL or an email address."""
    text = cell.strip()
    return classify_cell(text) is TEXT and not (_is_identifier(text) or _match_url_or_email(text))


def has_same_format(cell: str, other: str) -> bool:
    """Return whether the cells are equal, or are both numbers, dates, URLs, emails or ids."""
    kind = classify_cell(cell)
    if kind is EMPTY:
        return False
    if cell == other or (kind is not TEXT and kind is classify_cell(other)):
        return True
    if (match := _match_url_or_email(cell)) and (other_match := _match_url_or_email(other)):
        return match.lastgroup == other_match.lastgroup
    if not (_is_identifier(cell) and _is_identifier(other)):
        return False
    shorter, longer = sorted((len(cell), len(other)))
    return 3 * shorter >= 2 * longer and re.findall(r"\W", cell) == re.findall(r"\W", other)


def get_label_style(cell: str) -> tuple[bool, ...]:
    has_digit = re.search(r"\d", cell) is not None
    return has_digit, not has_digit and cell.isupper(), cell[:1].strip() == "", cell.endswith(":")
