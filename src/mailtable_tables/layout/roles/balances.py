"""Opening, closing and daily balances among the transactions of a statement."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import NUMBER, TEXT, VALUE
from mailtable_tables.layout.refusals import build_label_rules
from mailtable_tables.layout.totals.sums import DataRows
from mailtable_tables.row_account import Role

# The word must be the label's noun, unlike in `Balance transfer`.
_is_balance_label = re.compile(r"(?i)(?:balance|saldo):?$|^\W*(?:saldo|solde)\b").search
_MAX_LABEL_CHARS = 40
_MIN_RECORD_COUNT = 2
_MAX_SUMMARY_ROWS = 5


def has_balance_label(row: BodyRow) -> bool:
    return any(len(cell) <= _MAX_LABEL_CHARS and _is_balance_label(cell) for cell in row.cells)


def assign_balances(body: Body) -> None:
    """Give balances the role of an aggregate, and record the rules that a feed needs for them."""
    rows = [row for row in body.rows if row.cells and not (row.role or row.is_malformed)]
    if len(rows) <= _MIN_RECORD_COUNT or VALUE not in rows[len(rows) // 2].kinds:
        return
    balances = (
        _find_labelled_balances(rows)
        or _find_running_balances(body, rows)
        or _find_reconciled_balances(body, rows)
    )
    rules = build_label_rules(body, balances)
    if rules and not any(row.is_kept for row in balances):
        for row in balances:
            row.role = Role.AGGREGATE
        body.table.detected_options["skip_rows"] = rules


def _find_labelled_balances(rows: Sequence[BodyRow]) -> list[BodyRow]:
    """Return the rows with a balance's label, if there are several and none is a full record."""
    if not (has_balance_label(rows[0]) or has_balance_label(rows[-1])):
        return []
    balances = list(filter(has_balance_label, rows))
    if len(balances) < 2:
        return []
    # The sums of the credits and the debits may stand between the last two.
    last_rows = rows[-_MAX_SUMMARY_ROWS:]
    if balances[-2] in last_rows and balances[-1] is rows[-1]:
        inner_rows = last_rows[last_rows.index(balances[-2]) + 1 : -1]
        balances += takewhile(lambda row: VALUE not in row.kinds, inner_rows)
    excluded_rows = set(balances)
    records = [row for row in rows if row not in excluded_rows]
    # Between transactions, a row with an amount may be an adjustment of the balance.
    fewest_numbers = min((row.kinds.count(NUMBER) for row in records), default=0)
    trailing_rows = takewhile(excluded_rows.__contains__, reversed(rows))
    inner_balances = excluded_rows.difference([rows[0], *trailing_rows])
    if any(row.kinds.count(NUMBER) >= fewest_numbers for row in inner_balances):
        return []
    if len(records) < _MIN_RECORD_COUNT or not all(VALUE in row.kinds for row in records):
        return []
    required_indexes = set.intersection(*(set(row.filled_indexes) for row in records))
    fewest_cells = min(len(row.filled_indexes) for row in records)
    has_record = any(
        required_indexes.issubset(row.filled_indexes) and len(row.filled_indexes) >= fewest_cells
        for row in balances
    )
    return [] if has_record else balances


def _find_running_balances(body: Body, rows: Sequence[BodyRow]) -> list[BodyRow]:
    """Return the first and last row, if its only number is the balance around a transaction."""
    balances = [
        row
        for row, adjacent in ((rows[0], rows[1]), (rows[-1], rows[-2]))
        if row.kinds.count(NUMBER) == 1 and _is_running_balance(body, row, adjacent)
    ]
    records = [row for row in rows if row not in balances] if balances else []
    # Unlike a series of levels and changes, a statement describes each row differently.
    labels = {cell for row in balances for cell in _list_texts(row)}
    has_own_label = all(map(_list_texts, balances)) and not any(
        labels.issubset(row.cells) for row in records
    )
    has_amounts = all(row.kinds.count(NUMBER) > 1 and VALUE in row.kinds for row in records)
    return balances if has_own_label and has_amounts else []


def _find_reconciled_balances(body: Body, rows: Sequence[BodyRow]) -> list[BodyRow]:
    """Return the first and last row, if the rows between them add up to their difference."""
    first, *records, last = rows
    # Without that label, the first row may be a transaction, and the last a total.
    if not has_balance_label(first):
        return []
    opening, closing = (row.get_amounts(body.decimal_mark) for row in (first, last))
    data = DataRows(body)
    data.rows = records
    for index in opening.keys() & closing.keys():
        change = abs(closing[index].value - opening[index].value)
        total = abs(data.sum_column(index, 0))
        if change and closing[index].scale and math.isclose(change, total, abs_tol=1e-6):
            return [first, last]
    return []


def _list_texts(row: BodyRow) -> list[str]:
    return [cell for cell, kind in zip(row.cells, row.kinds, strict=True) if kind is TEXT]


def _is_running_balance(body: Body, row: BodyRow, adjacent: BodyRow) -> bool:
    [(index, balance)] = row.get_amounts(body.decimal_mark).items()
    amounts = dict(adjacent.get_amounts(body.decimal_mark))
    if index not in amounts or not (balance.scale or amounts[index].scale):
        return False
    change = abs(amounts.pop(index).value - balance.value)
    changes = (0, *(abs(amount.value) for amount in amounts.values()))
    return any(math.isclose(change, each, abs_tol=1e-6) for each in changes)
