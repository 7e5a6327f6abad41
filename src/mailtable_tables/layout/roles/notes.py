"""Notes below a table. A damaged last row is never one."""

import re
from collections.abc import Sequence

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import (
    EMPTY,
    END_MARKER,
    NUMBER,
    TEXT,
    TOTAL_OF,
    VALUE,
    has_note_prefix,
    is_rule_line,
    is_value,
)
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.roles.sparse_records import (
    has_record_formats,
    has_record_kinds,
    is_keyed_record,
)
from mailtable_tables.limits import FOOTER_SEARCH_ROWS
from mailtable_tables.row_account import Role

_is_end_marker = re.compile(END_MARKER, re.IGNORECASE).match
_is_numbered_footnote = re.compile(r"\d\d?[.)] (?:[^\W\d]+ ){3}").match
# A mark and a text, a short label and a colon, a legend, or a sentence.
has_note_punctuation = re.compile(
    r"[*†¹²³]+ ?\w|[–…] \w|[^\d:]{2,20}(?:: |：)|\S{1,3} ?= ?[^\W\d]|(?:\S+ +){5,}\S+\.$"
).match
_starts_with_sentence = re.compile(r"(?:[^\W\d]+ ){5}").match
_is_total_label = re.compile(TOTAL_OF).search
# The number of data rows that a possible note is compared with.
_COMPARED_ROW_COUNT = 5
_MIN_KEYED_WIDTH = 3
_MIN_NUMBER_COUNT = 6
_MIN_WIDTH_FOR_TWO_TEXTS = 6


def assign_notes(body: Body) -> None:
    """Give the plain notes after the last data row their role, and mark the ambiguous ones."""
    start = _find_tail_start(body)
    tail = body.rows[start:]
    leading_rows = body.rows[max(0, start - 8 * _COMPARED_ROW_COUNT) : start]
    data = [row for row in leading_rows if row.cells and not row.role][-_COMPARED_ROW_COUNT:]
    # A blank row means nothing if the data has them too.
    counts_blank_rows = len(data) < 2 or not all(row.follows_blank_row for row in data[1:])
    is_detached = has_table_ended = follows_rule_line = False
    _assign_note_block(body, tail, data)
    for index, row in enumerate(tail):
        is_detached |= row.follows_blank_row and counts_blank_rows
        has_table_ended |= row.role == Role.AGGREGATE
        follows_rule_line |= is_rule_line(row.cells)
        if row.role is not None or row.ambiguity:
            continue
        lacks_key = _is_key_missing(body, row)
        is_note = _is_plain_note(body, row, data, is_detached=is_detached) or (
            lacks_key and row.kinds[0] is TEXT and {NUMBER, VALUE}.isdisjoint(row.kinds)
        )
        if not is_note and is_detached and len(row.filled_indexes) == 1:
            block = (later for later in tail[index + 1 :] if not later.role)
            is_note = any(_is_plain_note(body, later, data, is_detached=True) for later in block)
        is_footnote = _is_footnote(row, data)
        can_skip = not _can_be_record(row, data)
        is_outside_data = is_detached or has_table_ended or not _matches_columns(row, data)
        if is_footnote or (can_skip and is_note and is_outside_data):
            row.role = Role.NOTE
            has_table_ended = True
        elif can_skip and has_table_ended and is_detached and not _has_data_numbers(row, data):
            row.role = Role.NOTE
        elif row.is_malformed:
            is_below_table = has_table_ended or follows_rule_line
            is_detached_text = is_below_table and not _has_data_prefix(row, data)
            row.role = Role.NOTE if is_detached_text and not row.has_number else None
        elif (
            is_note
            or lacks_key
            or has_table_ended
            or _can_be_note(row if is_detached else tail[-1], data, is_detached=is_detached)
        ):
            row.ambiguity = build_ambiguity_error(row, "footnote", "a note below the table")


def _assign_note_block(body: Body, tail: Sequence[BodyRow], data: Sequence[BodyRow]) -> None:
    """Skip the rows from the first of several notes on, if none has a number as the data has."""
    rows = [row for row in tail if not row.role]
    if len(rows) < 2 or not data or not all(row.has_number for row in data):
        return
    notes = [
        row
        for row in rows
        if _is_footnote(row, data) or _is_plain_note(body, row, data, is_detached=False)
    ]
    block = rows[rows.index(notes[0]) :] if len(notes) > 1 else []
    if not any(
        row.ambiguity or row.is_malformed or _can_be_record(row, data) or row.has_number
        for row in block
    ):
        for row in block:
            row.role = Role.NOTE


def matches_data_kinds(row: BodyRow, other: BodyRow) -> bool:
    """Return whether `row` is well-formed and has a cell of the same kind as each of `other`."""
    if row.is_malformed or has_note_prefix(row.first_cell):
        return False
    return all(b in (a, EMPTY) for a, b in zip(row.kinds, other.kinds, strict=False))


def _find_tail_start(body: Body) -> int:
    """Return the index of the row after the last that is certainly data."""
    rows = body.rows
    limit = max(0, len(rows) - FOOTER_SEARCH_ROWS)
    start = len(rows)
    while start > limit and (rows[start - 1].role or _can_be_in_tail(body, rows[start - 1])):
        start -= 1
    # Rows with numbers, such as a tax rate, can follow a total if they lack the data's text.
    for index in range(start - 1, max(limit, start - _COMPARED_ROW_COUNT - 1), -1):
        row = rows[index]
        if row.role == Role.AGGREGATE:
            data = [other for other in rows[max(0, index - 20) : index] if not other.role]
            later = [other for other in rows[index + 1 : start] if not other.role]
            is_data = any(matches_data_kinds(a, b) for a in later for b in data if b.cells)
            return start if is_data or not data else index
        if not row.cells or row.is_kept:
            break
    return start


def _is_key_missing(body: Body, row: BodyRow) -> bool:
    """Return whether a mostly empty row lacks the number or date that the data starts with."""
    if row.is_malformed or row.kinds[0] in (NUMBER, VALUE) or len(row.cells) < _MIN_KEYED_WIDTH:
        return False
    others = body.sample_rows[:_COMPARED_ROW_COUNT]
    rows_above = [other for other in others if other.number < row.number]
    is_sparse = row not in others[:2] and all(
        other.kinds[0] in (NUMBER, VALUE)
        and len(row.filled_indexes) * 2 < len(other.filled_indexes)
        for other in rows_above
    )
    return is_sparse and not is_keyed_record(row, rows_above)


def _can_be_record(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    if has_record_formats(row, data):
        return True
    return has_record_kinds(row, data) and not has_note_prefix(row.first_cell)


def _can_be_in_tail(body: Body, row: BodyRow) -> bool:
    if not row.cells or row.is_kept:
        return False
    if _is_key_missing(body, row):
        return True
    filled_count = len(row.filled_indexes)
    is_narrow = filled_count == 1 < len(body.table.header)
    is_label_and_text = filled_count == 2 < len(row.cells) and not row.has_number
    is_label_and_text &= row.kinds[row.filled_indexes[0]] is TEXT
    return (
        row.is_malformed or is_narrow or is_label_and_text or bool(has_note_prefix(row.first_cell))
    )


def _is_plain_note(body: Body, row: BodyRow, data: Sequence[BodyRow], *, is_detached: bool) -> bool:
    indexes, text = row.filled_indexes, row.first_cell
    if len(body.table.header) == 1:
        return _is_end_marker(text) is not None and not is_value(text)
    column = _get_column(data, indexes[0])
    if has_note_prefix(text) and not any(map(has_note_prefix, column)):
        fewest_cells = min((len(other.filled_indexes) for other in data), default=len(row.cells))
        is_full = not row.is_malformed and len(indexes) >= fewest_cells
        if text.isalpha() and text not in ("END", "EOF", "TRAILER"):  # May be a status.
            return is_detached and not is_full
        # Asterisks alone may be a masked value.
        is_line = re.match(r"[-=_]|\*{3} .+ \*{3}$", text) is not None
        return not is_full or is_detached or text.endswith(":") or is_line
    if row.is_malformed and column and all(map(is_value, column)) and _starts_with_sentence(text):
        return True  # Its commas split it.
    if row.has_number or VALUE in row.kinds:
        return False
    if len(indexes) > 1 and not (row.is_malformed and is_detached):
        return False
    if _is_total_label(text):
        return True
    # A sentence, in a column that has none. A truncated row starts like the others.
    word_count, usual_count = len(text.split()), _get_max_word_count(column)
    if column and all(map(is_value, column)):
        is_truncated = text[0].isdigit() and not _is_numbered_footnote(text)
        return word_count > 1 and (is_detached or not is_truncated)
    return word_count >= (max(4, usual_count + 1) if is_detached else max(5, 2 * usual_count + 1))


def _is_footnote(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    """Return whether `row` is a text, punctuated as no name is, below rows of several numbers."""
    if row.is_malformed or not has_note_punctuation(row.first_cell):
        return False
    # A wide table may have a second text, such as a translation, in the same row.
    max_cell_count = 2 if len(row.cells) >= _MIN_WIDTH_FOR_TWO_TEXTS else 1
    if len(row.filled_indexes) > max_cell_count or row.has_number or has_record_formats(row, data):
        return False
    column = _get_column(data, row.filled_indexes[0])
    return (
        (len(data) > 2 or sum(other.kinds.count(NUMBER) for other in data) >= _MIN_NUMBER_COUNT)
        and all(other.kinds.count(NUMBER) > 1 for other in data)
        and not any(map(has_note_punctuation, column))
    )


def _matches_columns(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    """Return whether a row that reads as a note is also valid data, such as a long book title."""
    index, *other_indexes = row.filled_indexes
    text = row.first_cell
    if row.is_malformed or not data or _is_total_label(text):
        return False
    if any(map(is_value, _get_column(data, index))):
        return False
    if not other_indexes:
        return not has_note_prefix(text)
    return not text.endswith(":") and _has_data_numbers(row, data)


def _can_be_note(row: BodyRow, data: Sequence[BodyRow], *, is_detached: bool) -> bool:
    """Return whether the row is only text, and is detached from the data or has more words."""
    index, *other_indexes = row.filled_indexes
    if not data or row.role or row.has_number or VALUE in row.kinds or len(row.cells) == 1:
        return False
    if other_indexes:
        return is_detached and all(any(map(is_value, other.cells)) for other in data)
    usual_count = _get_max_word_count(_get_column(data, index))
    return is_detached or len(row.first_cell.split()) > usual_count + 1


def _has_data_numbers(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    return not row.is_malformed and any(
        row.kinds[index] is NUMBER and any(map(is_value, _get_column(data, index)))
        for index in row.filled_indexes[1:]
    )


def _has_data_prefix(row: BodyRow, data: Sequence[BodyRow]) -> bool:
    complete_kinds = row.kinds[: max(1, row.filled_indexes[-1])]
    word_count = len(row.first_cell.split())
    return word_count <= _get_max_word_count(_get_column(data, row.filled_indexes[0])) and any(
        other.kinds[: len(complete_kinds)] == complete_kinds for other in data
    )


def _get_column(data: Sequence[BodyRow], index: int) -> list[str]:
    return [row.cells[index] for row in data if index < len(row.cells)]


def _get_max_word_count(column: Sequence[str]) -> int:
    return max((len(cell.split()) for cell in column), default=1)
