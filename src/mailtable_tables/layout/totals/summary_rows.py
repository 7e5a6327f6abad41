"""Aggregates that are not the sum of adjacent rows: statistics, and totals by a key."""

import re
from collections import defaultdict
from collections.abc import Sequence

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import (
    TOTAL_ALONE,
    TOTAL_WITHIN,
    is_statistic_label,
    may_have_total_label,
)
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.totals.aggregate_scan import list_text_indexes
from mailtable_tables.layout.totals.sums import DataRows, is_close, is_sum
from mailtable_tables.row_account import Role

_is_total_label = re.compile(TOTAL_ALONE).search
_has_total_word = re.compile(TOTAL_WITHIN).search
_MAX_STATISTIC_ROWS = 4
_MAX_BREAKDOWN_ROWS = 12
_MIN_BREAKDOWN_DIGITS = 3


def assign_group_statistics(body: Body) -> None:
    """Find rows such as `Count` and `Avg` directly below a subtotal's `Sum`, in its column."""
    label_index = None
    for row in body.rows:
        if label_index is not None and _is_group_statistic(row, label_index):
            row.role = row.role or Role.AGGREGATE
        else:
            label_index = row.cells.index("Sum") if row.is_flagged and "Sum" in row.cells else None


def _is_group_statistic(row: BodyRow, label_index: int) -> bool:
    if row.is_kept or label_index == 0 or list_text_indexes(row) != (label_index,):
        return False
    label = row.cells[label_index]
    return label == "Count" or is_statistic_label(label) is not None


def find_breakdown_block(body: Body) -> list[BodyRow]:
    """Return the last rows if they split the data's sum, as unlabelled totals by currency do."""
    rows = [row for row in body.rows if not row.role and (row.has_number or not row.cells)]
    # A grand total may follow the block.
    for end in (len(rows), len(rows) - 1):
        for start in range(end - 2, max(2, end - _MAX_BREAKDOWN_ROWS - 1), -1):
            block = rows[start:end]
            if not (block[0].cells and _is_unlike_data(block[0], rows[start - 1], rows[0])):
                continue
            if not _has_common_shape(block):
                break
            if _has_equal_sums(body, block, rows[:start]):
                return block
    return []


def _has_common_shape(block: Sequence[BodyRow]) -> bool:
    if any(not row.cells or row.is_kept or row.is_malformed for row in block):
        return False
    return len({(list_text_indexes(row), _list_label_indexes(row)) for row in block}) == 1


def _list_label_indexes(row: BodyRow) -> tuple[int, ...]:
    if not may_have_total_label(" ".join(row.cells)):
        return ()
    return tuple(index for index, cell in enumerate(row.cells) if _has_total_word(cell))


def _is_unlike_data(row: BodyRow, *data_rows: BodyRow) -> bool:
    """Return whether `row` lacks text that each of `data_rows` has, or alone has a label."""
    return all(
        set(list_text_indexes(row)) < set(list_text_indexes(other))
        or set(_list_label_indexes(row)) > set(_list_label_indexes(other))
        for other in data_rows
    )


def _has_equal_sums(body: Body, block: list[BodyRow], data_rows: list[BodyRow]) -> bool:
    data, totals = DataRows(body), DataRows(body)
    data.rows, totals.rows = data_rows, block
    # With as many totals as rows, these may be the two sides of a journal.
    if data.count_rows(0) <= len(block):
        return False
    amounts = block[0].get_amounts(body.decimal_mark)
    sums = {
        index: amount._replace(value=totals.sum_column(index, 0))
        for index, amount in amounts.items()
    }
    return all(is_sum(data, index, 0, amount) for index, amount in sums.items()) and any(
        len(f"{abs(amount.value):.{amount.scale}f}".replace(".", "").strip("0"))
        > _MIN_BREAKDOWN_DIGITS
        for amount in sums.values()
    )


def assign_statistics(body: Body) -> bool:
    """Find the last rows that are the data's average or extremes. Return whether there are any."""
    rows = [row for row in body.rows if row.role in (None, Role.AGGREGATE)]
    has_statistics = False
    for index in range(max(2, len(rows) - _MAX_STATISTIC_ROWS), len(rows)):
        row = rows[index]
        is_labelled = any(map(is_statistic_label, row.cells))
        if row.role or row.is_kept or not (is_labelled or rows[index - 1].role):
            continue
        data = DataRows(body)
        data.rows = [other for other in rows[:index] if not other.role]
        if _is_statistic(body, row, data, is_labelled=is_labelled):
            row.role, row.ambiguity = Role.AGGREGATE, None
            has_statistics = True
    return has_statistics


def _is_statistic(body: Body, row: BodyRow, data: DataRows, *, is_labelled: bool) -> bool:
    amounts = row.get_amounts(body.decimal_mark)
    for index, amount in amounts.items():
        stats = data.list_stats(index, 0)
        if len(stats) < 2:
            return False
        extremes = (min(each.minimum for each in stats), max(each.maximum for each in stats))
        if amount.value in extremes:
            is_match = is_labelled
        else:
            is_match = is_close(amount, data.sum_column(index, 0) / data.count_rows(0))
        if not is_match:
            return False
    # Without a label, one whole number may equal the average by coincidence.
    return bool(amounts) and (is_labelled or any(each.scale for each in amounts.values()))


def assign_keyed_totals(body: Body) -> None:
    """Find rows such as `EUR, Total` that sum scattered rows with the same other cells."""
    rows = [row for row in body.rows if (not row.role or row.mismatch) and not row.is_kept]
    labelled_rows: dict[tuple[int, ...], list[BodyRow]] = defaultdict(list)
    for row in rows:
        if (row.is_flagged or row.is_last) and any(map(_is_total_label, row.cells)):
            indexes = (i for i in list_text_indexes(row) if not _is_total_label(row.cells[i]))
            labelled_rows[tuple(indexes)].append(row)
    labelled_rows.pop((), None)
    for key_indexes, totals in list(labelled_rows.items())[:_MAX_STATISTIC_ROWS]:
        groups = _group_rows(rows, key_indexes)
        unmatched_rows = []
        for row in totals:
            data = DataRows(body)
            data.rows = groups.get(tuple(row.cells[index] for index in key_indexes), [])
            amounts = row.get_amounts(body.decimal_mark)
            if (
                data.rows
                and amounts
                and all(is_sum(data, i, 0, each) for i, each in amounts.items())
            ):
                row.role, row.mismatch, row.ambiguity = Role.AGGREGATE, None, None
            elif data.rows and amounts and not row.role:
                unmatched_rows.append(row)
        for row in unmatched_rows:
            if row.is_last or any(other.role for other in totals):
                reading = "a total of the rows with the same text, although it is not their sum"
                row.ambiguity = build_ambiguity_error(row, "totals_row", reading)


def _group_rows(
    rows: Sequence[BodyRow], key_indexes: Sequence[int]
) -> dict[tuple[str, ...], list[BodyRow]]:
    groups = defaultdict(list)
    for row in rows:
        if len(row.cells) > key_indexes[-1] and not any(map(_is_total_label, row.cells)):
            groups[tuple(row.cells[index] for index in key_indexes)].append(row)
    return groups
