"""Rows whose shape differs from the data's: headings, remarks and balances.

They hold only a file whose columns are inferred, where no type would reject them.
"""

import re
from collections.abc import Sequence

import polars as pl

from mailtable_tables.layout.body import Body, BodyRow, extract_rows
from mailtable_tables.layout.cell_patterns import EMPTY, NUMBER, TEXT, VALUE, is_summary_label
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.roles.edge_rows import (
    list_features,
    list_shared_gaps,
    mark_edge_rows,
    mark_padded_edge_rows,
)
from mailtable_tables.layout.roles.sparse_records import (
    has_same_format,
    is_phrase,
)
from mailtable_tables.layout.roles.sparse_rows import SPARSE_FACTOR, mark_sparse_rows
from mailtable_tables.layout.row_flags import list_field_names
from mailtable_tables.layout.totals.suspects import mark_ambiguous_row
from mailtable_tables.table import Table

_MIN_DATA_ROWS = 3
# A kind of row is rare if at most one row in this many has it.
_RARITY = 5
_CODE_CHARACTER = "[0-9@]"


def can_have_outliers(frame: pl.DataFrame, table: Table) -> bool:
    """Return whether the rows of one table in `frame` need `mark_outliers`."""
    assert table.layout
    cell_count = pl.sum_horizontal(pl.col(list_field_names(table)).is_not_null())
    is_lone_cell = (cell_count == 1) & (cell_count.max() > 1)
    is_sparse = is_lone_cell | (cell_count * SPARSE_FACTOR <= cell_count.max())
    has_code = pl.col(list_field_names(table)).str.contains(_CODE_CHARACTER).fill_null(False)
    key_index = table.layout.column_indexes[0]
    has_key = pl.col(str(key_index)).str.contains(_CODE_CHARACTER).fill_null(False)
    has_rare_rows = (
        (~mask).sum().is_between(1, pl.len() // _RARITY)
        for mask in (pl.any_horizontal(has_code), has_key)
    )
    if frame.select(pl.any_horizontal(is_sparse.any(), *has_rare_rows)).item():
        return True
    if frame.height < 2:
        return False
    first, second, previous, last = extract_rows(frame[[0, 1, -2, -1]], table)
    return _is_unlike_data(first, second, last, key_index) or _is_unlike_data(
        last, previous, first, key_index
    )


def _is_unlike_data(row: BodyRow, adjacent: BodyRow, opposite: BodyRow, key_index: int) -> bool:
    """`row` and `opposite` are a table's first and last row, in either order."""
    features = list_features(row, key_index)
    return (
        _is_summary_row(row, [adjacent])
        or bool(list_shared_gaps(row, adjacent, opposite))
        or row.kinds.count(NUMBER) == 1 < adjacent.kinds.count(NUMBER)
        or any(features - list_features(other, key_index) for other in (adjacent, opposite))
    )


def mark_outliers(body: Body) -> None:
    rows = [row for row in body.rows if row.cells and not (row.role or row.is_malformed)]
    rows = [row for row in rows if not (row.skip_rule or body.is_group_label(row))]
    if len(rows) <= _MIN_DATA_ROWS:
        return
    if body.options.header_row != "none":  # Such a file may have several record types.
        mark_sparse_rows(body, rows)
        _mark_header_rows(rows)
        mark_edge_rows(body, rows)
    if body.options.short_rows == "pad":  # The field count no longer tells record types apart.
        mark_padded_edge_rows(rows)
    records = [row for row in rows if {NUMBER, VALUE} & set(row.kinds) and not row.ambiguity]
    if len(records) <= _MIN_DATA_ROWS:
        return
    _mark_undated_rows(records)
    first, *inner_rows, last = records
    for row, opposite in ((first, last), (last, first)):
        # A statement often has both an opening and a closing balance.
        has_two_summaries = any(map(is_summary_label, opposite.cells))
        if _is_summary_row(row, inner_rows if has_two_summaries else [*inner_rows, opposite]):
            mark_ambiguous_row(row, "a balance or a summary, because others have more cells")


def _is_summary_row(row: BodyRow, others: Sequence[BodyRow]) -> bool:
    """Return whether `row` lacks cells that `others` have, and has no date or a summary's label."""
    required_indexes = set.intersection(*(set(other.filled_indexes) for other in others))
    missing_indexes = required_indexes.difference(row.filled_indexes)
    cell_count = len(row.filled_indexes)
    if not missing_indexes and any(len(other.filled_indexes) <= cell_count for other in others):
        return False
    if any(map(is_summary_label, row.cells)):
        return not any(is_summary_label(cell) for other in others for cell in other.cells)
    date_indexes = (
        index
        for index in sorted(required_indexes)
        if index < len(row.kinds) and all(other.kinds[index] is VALUE for other in others)
    )
    date_index = next(date_indexes, None)
    if date_index is None:
        return False
    kind = row.kinds[date_index]
    if kind is TEXT:  # The column may have ids, of which only some contain letters.
        cell = row.cells[date_index]
        return not any(has_same_format(cell, other.cells[date_index]) for other in others)
    return kind is EMPTY and len(missing_indexes) > 1


def _mark_undated_rows(records: Sequence[BodyRow]) -> None:
    """Mark the rare rows that lack the date with which the others start, and another cell."""
    index = records[0].filled_indexes[0]
    undated_rows = [row for row in records if row.kinds[index] is not VALUE]
    if not 0 < len(undated_rows) * _RARITY <= len(records):
        return
    dated_rows = (row for row in records if row.kinds[index] is VALUE)
    required_indexes = set.intersection(*(set(row.filled_indexes) for row in dated_rows)) - {index}
    for row in undated_rows:
        key = row.cells[index]
        if (not key or is_phrase(key)) and not required_indexes.issubset(row.filled_indexes):
            mark_ambiguous_row(row, "a subtotal or a balance, because it has no date")


def _mark_header_rows(rows: Sequence[BodyRow]) -> None:
    """Mark rare rows of words, below which the other rows have values, codes or addresses."""
    word_rows = [row for row in rows if not re.search(_CODE_CHARACTER, "".join(row.cells))]
    if not 0 < len(word_rows) * _RARITY <= len(rows):
        return
    excluded_rows = set(word_rows)
    columns = zip(*(row.cells for row in rows if row not in excluded_rows), strict=False)
    indexes = [
        i for i, cells in enumerate(columns) if any(cells) and not any(map(is_phrase, cells))
    ]
    for row in word_rows:
        # One word, such as `withheld`, may replace a record's values.
        name_count = len({row.cells[index] for index in indexes if is_phrase(row.cells[index])})
        is_header_line = row is rows[0] and name_count == len(indexes) == 1 and all(row.cells)
        if (name_count > 1 or is_header_line) and not (row.is_kept or row.ambiguity):
            reading = "a header, because it has words where other rows have values or codes"
            row.ambiguity = build_ambiguity_error(row, "footnote", reading)
