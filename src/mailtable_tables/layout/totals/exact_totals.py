"""A shortcut for plain data that ends with a `Total` row in which each number is an exact sum."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

import polars as pl

from mailtable_tables.frames.chunks import TABLE_INDEX
from mailtable_tables.layout.amounts import detect_decimal_mark, parse_amount_series
from mailtable_tables.layout.body import BodyRow, extract_rows
from mailtable_tables.layout.cell_patterns import EMPTY, NUMBER, TOTAL_ALONE
from mailtable_tables.layout.roles.assignment import RoleAssignment
from mailtable_tables.layout.row_flags import IS_FLAGGED
from mailtable_tables.layout.screening import find_irregular_tables
from mailtable_tables.row_account import Role
from mailtable_tables.table import Table

# In a shorter table, examining every row is as quick.
_MIN_ROW_COUNT = 40
_FLOAT_ERROR_SHARE = 1e-12
_is_total_label = re.compile(TOTAL_ALONE).search


def assign_exact_totals(
    frame: pl.DataFrame,
    spans: Mapping[int, range],
    table: Table,
    read_frames: Callable[[], Iterable[pl.DataFrame]],
) -> dict[int, RoleAssignment]:
    """Return the roles of the tables that have such a row.

    `spans` has the indexes in `frame` of each table's last rows, and `read_frames` yields all rows.
    """
    spans = {index: span for index, span in spans.items() if len(span) >= _MIN_ROW_COUNT}
    if not spans:
        return {}
    flag_counts = Counter(frame[TABLE_INDEX].filter(frame[IS_FLAGGED]).to_list())
    last_rows = extract_rows(frame[[span[-1] for span in spans.values()]], table)
    totals = {
        index: row
        for index, row in zip(spans, last_rows, strict=True)
        if flag_counts[index] == 1 and _is_labelled_total(row)
    }
    data_spans = {index: spans[index][:-1] for index in totals}
    for index in find_irregular_tables(frame, data_spans, table) if totals else ():
        del totals[index]
    if not totals:
        return {}
    cells = (cell for row in totals.values() for cell in row.cells if cell[:1].isdigit())
    decimal_mark = detect_decimal_mark(cells, default=".")
    amounts = {index: row.get_amounts(decimal_mark) for index, row in totals.items()}
    sums = _sum_fields(read_frames(), set().union(*amounts.values()), decimal_mark)
    return {
        index: RoleAssignment(roles={row.number: Role.AGGREGATE}, is_reconciled=True)
        for index, row in totals.items()
        if any(amount.value for amount in amounts[index].values())
        # The sums include the totals row.
        and all(
            math.isclose(sums[index, field_index], 2 * amount.value, rel_tol=_FLOAT_ERROR_SHARE)
            for field_index, amount in amounts[index].items()
        )
    }


def _is_labelled_total(row: BodyRow) -> bool:
    if row.is_kept or row.is_malformed or not (row.is_flagged and _is_total_label(row.first_cell)):
        return False
    return row.kinds.count(NUMBER) + row.kinds.count(EMPTY) == len(row.kinds) - 1


def _sum_fields(
    frames: Iterable[pl.DataFrame], field_indexes: set[int], decimal_mark: str
) -> dict[tuple[int, int], float]:
    """Return the sums by table index and field index."""
    sums: dict[tuple[int, int], float] = defaultdict(float)
    for frame in frames:
        runs = frame[TABLE_INDEX].rle().struct.unnest().rows()
        for field_index in field_indexes:
            values, start = parse_amount_series(frame[str(field_index)], decimal_mark), 0
            for row_count, table_index in runs:
                sums[table_index, field_index] += float(values.slice(start, row_count).sum())
                start += row_count
    return sums
