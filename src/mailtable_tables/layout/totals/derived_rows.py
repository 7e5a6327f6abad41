"""Rows such as `Net Income`, which are a difference of other rows rather than their sum."""

from collections.abc import Sequence
from itertools import accumulate, combinations

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import is_result_label
from mailtable_tables.layout.totals.aggregate_scan import Candidate
from mailtable_tables.layout.totals.sums import DataRows, is_close
from mailtable_tables.layout.totals.suspects import mark_ambiguous_row
from mailtable_tables.row_account import Role

# The nearest subtotals that a row is compared with.
_MAX_OPERANDS = 6


def mark_derived_rows(body: Body, subtotals: Sequence[Candidate], data: DataRows) -> None:
    """Mark differences of `subtotals`, whose ranges index `data`, or else of the table's rows."""
    if subtotals:
        _mark_rows_between_subtotals(body, subtotals, data)
        return
    rows = [row for row in body.rows if not row.role and (row.has_number or not row.cells)]
    if len(rows) > 2 and is_result_label(rows[-1].first_cell):
        data = DataRows(body)
        data.rows = rows[:-1]
        if _is_difference_of_ranges(body, rows[-1], data):
            mark_ambiguous_row(rows[-1], "a result, because it is a difference of the rows above")


def _mark_rows_between_subtotals(
    body: Body, subtotals: Sequence[Candidate], data: DataRows
) -> None:
    summed_rows = {
        row for each in subtotals for row in data.rows[each.comparison.start : each.comparison.end]
    }
    operands: list[BodyRow] = []
    for row in body.rows:
        if row.role == Role.AGGREGATE:
            operands.append(row)
        elif operands and not (row.role or row in summed_rows) and row.has_number:
            pairs = combinations(operands[-_MAX_OPERANDS:], 2)
            if is_result_label(row.first_cell) or any(
                _is_difference(body, row, *pair) for pair in pairs
            ):
                mark_ambiguous_row(row, "a result that is calculated from the subtotals above")
                operands.append(row)


def _is_difference(body: Body, row: BodyRow, first: BodyRow, second: BodyRow) -> bool:
    amounts, minuends, subtrahends = (
        each.get_amounts(body.decimal_mark) for each in (row, first, second)
    )
    indexes = amounts.keys() & minuends.keys() & subtrahends.keys()
    indexes = {index for index in indexes if "%" not in row.cells[index]}
    return any(minuends[index].value and subtrahends[index].value for index in indexes) and all(
        is_close(amounts[index], minuends[index].value - subtrahends[index].value)
        for index in indexes
    )


def _is_difference_of_ranges(body: Body, row: BodyRow, data: DataRows) -> bool:
    """Return whether a number in `row` is the sum of the first rows of `data`, less the others."""
    for index, amount in row.get_amounts(body.decimal_mark).items():
        values = [stats.total for stats in data.list_stats(index, 0)]
        total = sum(values)
        if any(is_close(amount, 2 * prefix - total) for prefix in accumulate(values[:-1])):
            return True
    return False
