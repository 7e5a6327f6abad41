"""How a row differs from the data next to it: the evidence for an aggregate besides arithmetic."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mailtable_tables.layout.body import BodyRow
from mailtable_tables.layout.cell_patterns import (
    EMPTY,
    NUMBER,
    TEXT,
    TOTAL_ALONE,
    TOTAL_OF,
    TOTAL_PREFIX,
    TOTAL_WITHIN,
    VALUE,
    classify_cell,
    may_have_total_label,
)

# The TOTAL_ patterns are slow to compile, so they are compiled on first use.
_is_trailer_label = re.compile(
    r"(?i)t|tr[la]?|trlr|trailer|footer|ftr|eof|end"
    r"|(?:(?:total|number of) (?:rows|records|lines)|(?:row|record|line) ?count):?"
).fullmatch
_TRAILER_RECORD_TYPES = ("TRL", "TRLR", "TRAILER")
_find_words = re.compile(r"[^\W\d_]+").findall


class RowShape(NamedTuple):
    # The field of the row's label, if it has one.
    label_index: int | None
    # The label's words that are not in the adjacent data: `total` for `North Total`.
    label: str
    # The row lacks text that the data has, has a cell of another kind, or has another length.
    is_irregular: bool
    # The label means that the row is a total, so it is an error if the row does not add up.
    is_declared_total: bool
    # What the label adds to the score of a matching sum.
    label_score: float
    # The row has fewer numbers than the data.
    lacks_number: bool = False
    # The row has its own date and text, as a closing balance does, but so does a payment.
    is_dated_record: bool = False


def describe_shape(row: BodyRow, reference: Sequence[str]) -> RowShape | None:
    """Return None if `row` cannot be an aggregate of the data whose last cells are `reference`.

    An aggregate repeats or omits the text of its rows, and adds at most a label.
    """
    own_indexes = []
    has_other_kind = row.is_malformed
    lacks_cell = False
    for index, cell in enumerate(row.cells):
        other = reference[index] if index < len(reference) else ""
        if cell == other:
            continue
        kind = classify_cell(cell)
        if kind is TEXT or kind is VALUE:
            own_indexes.append(index)
            if len(own_indexes) > 1 and not (row.is_flagged or row.is_last):
                return None
            has_other_kind |= kind is TEXT and classify_cell(other) in (NUMBER, VALUE)
        elif kind is NUMBER:
            # Between two complete records, the mismatch is a bad value in the reference row.
            is_mismatch = classify_cell(other) in (TEXT, VALUE)
            has_other_kind |= is_mismatch and not _is_numbered_record(row, reference)
        elif classify_cell(other) is not EMPTY:
            lacks_cell |= index == 0 or classify_cell(other) is not NUMBER
    if not row.has_number:
        return None
    is_irregular = has_other_kind or lacks_cell
    if not own_indexes:
        has_asterisks = set(row.first_cell) == {"*"} and row.first_cell not in reference
        is_declared_total = has_asterisks and lacks_cell
        label_score = 3 if row.declared_role else 0
        return RowShape(None, "", True, is_declared_total, label_score) if is_irregular else None
    own_texts = [row.cells[index] for index in own_indexes if row.kinds[index] is TEXT]
    has_total_word = any(map(may_have_total_label, own_texts))
    label_indexes = [
        i for i in own_indexes if has_total_word and re.search(TOTAL_WITHIN, row.cells[i])
    ]
    label_index = (label_indexes or own_indexes)[0]
    text = row.cells[label_index]
    is_only_label = len(own_indexes) == 1
    is_total_of = has_total_word and re.search(TOTAL_OF, text)
    is_labelled_total = has_total_word and (
        (
            (is_only_label or is_irregular)
            and (re.search(TOTAL_ALONE, text) or re.search(TOTAL_PREFIX, text))
        )
        or (is_only_label and _is_group_total_label(text, reference))
        or (lacks_cell and not row.cells[0] and is_only_label and label_indexes)
        or (row.is_last and is_only_label and has_other_kind and is_total_of)
    )
    is_trailer = label_index == 0 and (
        (has_other_kind and _is_trailer_label(text))
        or (row.is_malformed and text.lower().startswith("total_"))
        or (row.is_last and text in _TRAILER_RECORD_TYPES)
    )
    if is_labelled_total or is_trailer:
        return RowShape(label_index, _extract_label(text, reference), is_irregular, True, 0)
    label_score = 1 if label_indexes else 0
    if (
        is_only_label
        and not (label_score or lacks_cell)
        and _is_code_among_numbers(row, label_index, reference)
    ):
        return None
    if row.declared_role or (is_only_label and is_total_of):
        label_score = 3
    if label_score in (0, 3) and not has_other_kind and not is_total_of:
        other = reference[label_index] if label_index < len(reference) else ""
        if row.is_last and [row.kinds[index] for index in own_indexes] == [VALUE, TEXT]:
            label = row.cells[own_indexes[1]].lower()
            return RowShape(own_indexes[1], label, False, False, 0, is_dated_record=True)
        if not is_only_label or row.kinds[label_index] is VALUE or _is_same_code(text, other):
            return None
    lacks_number = row.kinds.count(NUMBER) < list(map(classify_cell, reference)).count(NUMBER)
    label = _extract_label(text, reference)
    return RowShape(label_index, label, is_irregular, False, label_score, lacks_number)


def _extract_label(text: str, reference: Sequence[str]) -> str:
    """Return the words of `text` that are not in `reference`, in lower case."""
    inherited_words = set(_find_words(" ".join(reference).lower()))
    return " ".join(word for word in _find_words(text.lower()) if word not in inherited_words)


def _is_numbered_record(row: BodyRow, reference: Sequence[str]) -> bool:
    """Return whether `row` has its own id, in a column of numbers, some text and no empty cell."""
    has_own_id = row.kinds[0] is NUMBER and classify_cell(reference[0]) is NUMBER
    has_own_id &= len(row.cells[0]) == len(reference[0]) and row.cells[0] != reference[0]
    return has_own_id and TEXT in row.kinds and EMPTY not in row.kinds


def _is_group_total_label(text: str, reference: Sequence[str]) -> bool:
    """Return whether `text` is a cell of `reference` and a word for a total: `North Total`."""
    has_group_name = any(cell and cell in text for cell in reference if classify_cell(cell) is TEXT)
    return has_group_name and re.search(TOTAL_ALONE, _extract_label(text, reference)) is not None


def _is_code_among_numbers(row: BodyRow, index: int, reference: Sequence[str]) -> bool:
    """Return whether the cell is an identifier such as A0125 in a column such as 00124."""
    is_number_column = index < len(reference) and reference[index].isdecimal()
    return is_number_column and not row.is_malformed and row.cells[index][-1].isdecimal()


def _is_same_code(cell: str, other: str) -> bool:
    """Return whether both cells are identifiers of one pattern, such as B2 and C17."""
    patterns = {re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text)) for text in (cell, other)}
    return len(patterns) == 1 and "0" in patterns.pop()
