"""First and last rows that have a feature which no other row has, such as a missing key.

They hold only a file whose columns are inferred, where no type would reject them.
"""

from collections.abc import Sequence
from enum import Enum
from functools import partial
from itertools import takewhile

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import (
    NUMBER,
    TEXT,
    VALUE,
    is_remainder_label,
    is_statistic_label,
)
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.roles.balances import has_balance_label
from mailtable_tables.layout.roles.notes import has_note_punctuation
from mailtable_tables.layout.roles.sparse_records import has_record_kinds, has_same_format
from mailtable_tables.layout.totals.suspects import mark_ambiguous_row

_MIN_OTHER_ROWS = 4
_MAX_TRAILING_ROWS = 20
_COMPARED_ROW_COUNT = 5


class RowFeature(Enum):
    """Each value completes the sentence `The row may be data, or may be`."""

    NO_NUMBER = "a note, because only it has no number"
    NO_TEXT = "a total, because only it has no text"
    NO_KEY = "a summary, because only it has no number, date or code in the first column"
    PERCENTAGES = "a summary, because only it has nothing but percentages"
    SUMMARY_LABEL = "a balance or a statistic, because only it has such a label"


def list_features(row: BodyRow, key_index: int) -> set[RowFeature]:
    key, kinds = row.cells[key_index], row.kinds
    numbers = [row.cells[i] for i in range(key_index + 1, len(kinds)) if kinds[i] is NUMBER]
    is_code = " " not in key and any(map(str.isdigit, key))
    has_key = is_code or key[:1].isdigit() or kinds[key_index] in (NUMBER, VALUE)
    has_features = {
        RowFeature.NO_NUMBER: not numbers,
        RowFeature.NO_TEXT: TEXT not in kinds,
        RowFeature.NO_KEY: not has_key,
        RowFeature.PERCENTAGES: bool(numbers) and all(cell.endswith("%") for cell in numbers),
        RowFeature.SUMMARY_LABEL: has_balance_label(row) or is_statistic_label(row.first_cell),
    }
    return {feature for feature, is_present in has_features.items() if is_present}


def mark_edge_rows(body: Body, rows: Sequence[BodyRow]) -> None:
    """`rows` are the well-formed rows that count as data."""
    assert body.table.layout
    key_index = body.table.layout.column_indexes[0]
    if len(rows) <= _MIN_OTHER_ROWS:
        return
    edge_features = list_features(rows[0], key_index) | list_features(rows[-1], key_index)
    for feature in filter(edge_features.__contains__, RowFeature):
        start = int(feature in list_features(rows[0], key_index))
        end = len(rows)
        while end > start and feature in list_features(rows[end - 1], key_index):
            end -= 1
            if len(rows) - end > _MAX_TRAILING_ROWS:
                break
        others, edge_rows = rows[start:end], [*rows[:start], *rows[end:]]
        if len(others) < max(_MIN_OTHER_ROWS, len(edge_rows) + 1):
            continue
        if any(feature in list_features(row, key_index) for row in reversed(others)):
            continue
        for row in edge_rows:
            records = [*others[:_COMPARED_ROW_COUNT], *others[-_COMPARED_ROW_COUNT:]]
            if not (row.is_kept or row.ambiguity or _is_record(row, feature, records, key_index)):
                code = "footnote" if feature is RowFeature.NO_NUMBER else "totals_row"
                row.ambiguity = build_ambiguity_error(row, code, feature.value)


def mark_padded_edge_rows(rows: Sequence[BodyRow]) -> None:
    """Mark the first row and the last ones, if only they lack some cell, as balances do."""
    for index in list_shared_gaps(rows[0], rows[1], rows[-1]):
        last_rows = list(takewhile(partial(_is_empty, index), reversed(rows)))
        others = rows[1 : -len(last_rows)]
        if len(others) >= _MIN_OTHER_ROWS and all(row.cells[index] for row in others):
            for row in (rows[0], *last_rows):
                mark_ambiguous_row(row, "a balance or a summary, because it lacks a cell")


def _is_empty(index: int, row: BodyRow) -> bool:
    return not row.cells[index]


def list_shared_gaps(row: BodyRow, adjacent: BodyRow, opposite: BodyRow) -> list[int]:
    """Return the fields that `adjacent` fills, and neither `row` nor `opposite` does."""
    columns = enumerate(zip(row.cells, adjacent.cells, opposite.cells, strict=False))
    return [index for index, (a, cell, b) in columns if cell and not (a or b)]


def _is_record(
    row: BodyRow, feature: RowFeature, records: Sequence[BodyRow], key_index: int
) -> bool:
    """Return whether the other cells of `row` explain `feature` as that of a record."""
    key = row.cells[key_index]
    has_key = any(has_same_format(key, other.cells[key_index]) for other in records)
    if feature is RowFeature.NO_NUMBER:  # The values are not known yet.
        has_sentence = any(
            kind is TEXT
            and " " in cell
            and all(other.kinds[index] is not TEXT for other in records)
            for index, (cell, kind) in enumerate(zip(row.cells, row.kinds, strict=True))
        )
        is_record = has_record_kinds(row, records) or (has_key and not has_sentence)
        return is_record and not has_note_punctuation(row.first_cell)
    if feature is RowFeature.NO_TEXT:  # One text may be a null key of a grouping.
        return has_key or any(other.kinds.count(TEXT) < 2 for other in records)
    if feature is RowFeature.NO_KEY:
        # A code may have only letters, and a pending transaction has no date.
        has_own_key = bool(key) or records[0].kinds[key_index] is VALUE
        has_text = TEXT in row.kinds[key_index + 1 :]
        return (has_own_key and has_text) or is_remainder_label(key) is not None
    return feature is RowFeature.PERCENTAGES and has_key
