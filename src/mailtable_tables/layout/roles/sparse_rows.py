"""Almost empty rows, which may be headings or remarks instead of records without values."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import NUMBER, TEXT, VALUE
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.roles.sparse_records import (
    get_label_style,
    has_record_formats,
    has_same_format,
    is_phrase,
)
from mailtable_tables.row_account import Role

# A row is sparse if the usual row has at least this many times its cells.
SPARSE_FACTOR = 3
_MIN_DATA_ROWS = 3
_MIN_SENTENCE_WORDS = 5
_MIN_MISSING_CELLS = 3
_MIN_SORTED_ROWS = 10
_COMPARED_ROW_COUNT = 30


class _RecordProfile(NamedTuple):
    # The fields in which every record has a text, or every record has a date.
    descriptive_indexes: list[int]
    # These two describe the records' first cells.
    key_styles: set[tuple[bool, ...]]
    is_sorted: bool
    # The number of other rows, which have only one cell.
    lone_cell_count: int


def mark_sparse_rows(body: Body, rows: Sequence[BodyRow]) -> None:
    records = ([row for row in rows if row.has_number] or rows)[:_COMPARED_ROW_COUNT]
    usual_count = median(len(row.filled_indexes) for row in records)
    records = [row for row in records if len(row.filled_indexes) >= usual_count]
    layout = body.table.layout
    assert layout
    # Among subtotals, a label without numbers may be the subtotal of a group that has none.
    has_subtotals = sum(row.role == Role.AGGREGATE for row in body.rows) > 1
    profile = _build_profile(rows, usual_count)
    for position, row in enumerate(rows):
        if row.ambiguity or row.is_kept:
            continue
        is_first = position == 0 and bool(layout.header_rows)
        is_last_sentence = row is rows[-1] and len(row.first_cell.split()) >= _MIN_SENTENCE_WORDS
        is_edge = is_first or is_last_sentence or row.follows_blank_row or has_subtotals
        is_sparse = len(row.filled_indexes) * SPARSE_FACTOR <= usual_count
        is_lone_phrase = len(row.filled_indexes) == 1 < usual_count and is_phrase(row.first_cell)
        # In a table with two columns of text, a lone cell is as likely a record.
        is_suspect = is_lone_phrase and (is_sparse or records[0].has_number)
        if (is_suspect and _is_unlike_keys(rows, position, profile)) or (
            is_sparse
            and (
                _lacks_description(row, profile, is_last=row is rows[-1])
                or not _is_sparse_record(row, records, is_edge=is_edge)
            )
        ):
            row.ambiguity = _build_sparse_row_error(body, row, is_last=row is rows[-1])


def _build_profile(rows: Sequence[BodyRow], usual_count: float) -> _RecordProfile:
    records = [row for row in rows if len(row.filled_indexes) > 1]
    keys = [row.first_cell for row in records]
    records = [row for row in records if len(row.filled_indexes) * SPARSE_FACTOR > usual_count]
    columns = enumerate(zip(*(row.kinds for row in records), strict=False))
    indexes = [index for index, kinds in columns if set(kinds) in ({TEXT}, {VALUE})]
    return _RecordProfile(
        descriptive_indexes=indexes if len(records) > _MIN_DATA_ROWS else [],
        key_styles=set(map(get_label_style, keys)),
        is_sorted=len(keys) >= _MIN_SORTED_ROWS and _is_sorted(keys),
        lone_cell_count=len(rows) - len(keys),
    )


def _is_unlike_keys(rows: Sequence[BodyRow], position: int, profile: _RecordProfile) -> bool:
    """Return whether the first cell at `position` breaks the style or the order of the others."""
    if get_label_style(rows[position].first_cell) not in profile.key_styles:
        return True
    nearby_keys = [row.first_cell for row in rows[max(0, position - 1) : position + 3]]
    return (profile.is_sorted or position == 0) and not _is_sorted(nearby_keys)


def _lacks_description(row: BodyRow, profile: _RecordProfile, *, is_last: bool) -> bool:
    """Return whether `row` lacks texts and dates, which a record without numbers would have."""
    missing_count = sum(not row.cells[index] for index in profile.descriptive_indexes)
    if len(row.filled_indexes) == 1:
        # A table has several headings, so a single such row among the records is a record.
        is_heading = is_last or profile.lone_cell_count > 1
        return missing_count > 0 and is_heading and is_phrase(row.first_cell)
    has_description = row.kinds.count(TEXT) > 1 or VALUE in row.kinds
    return missing_count >= _MIN_MISSING_CELLS and not has_description


def _is_sorted(keys: Sequence[str]) -> bool:
    return all(upper.casefold() <= lower.casefold() for upper, lower in pairwise(keys))


def _build_sparse_row_error(body: Body, row: BodyRow, *, is_last: bool) -> InvalidFileError:
    assert body.table.layout
    error = build_ambiguity_error(
        row, "footnote", "a heading or a note, because it is almost empty"
    )
    if is_last or row.filled_indexes != [body.table.layout.column_indexes[0]]:
        return error
    [name] = derive_sql_names(["group_name"], derive_sql_names(body.table.header))
    return replace(error, candidates=(CandidateFix({"group_column": name}),))


def _is_sparse_record(row: BodyRow, records: Sequence[BodyRow], *, is_edge: bool) -> bool:
    """Return whether the few cells of `row` fit their columns in `records`."""
    index, *other_indexes = row.filled_indexes
    if any(row.cells[other] != row.first_cell for other in other_indexes):
        has_value = NUMBER in row.kinds or VALUE in row.kinds
        return has_value or has_record_formats(row, records) or not is_edge
    keys = [other for other in records if other.filled_indexes[0] == index]
    # A heading may repeat the name of its only row.
    similar_keys = (other for other in keys if not is_edge or other.first_cell != row.first_cell)
    if any(has_same_format(row.first_cell, other.first_cell) for other in similar_keys):
        return True
    has_text_keys = any(other.kinds[index] is TEXT for other in keys)
    return has_text_keys and not (is_edge or row.first_cell.endswith(":"))
