"""Rows that no sum proves to be aggregates, but that are too like one to load as data."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import (
    TEXT,
    TOTAL_ALONE,
    is_remainder_label,
    is_rule_line,
    is_summary_label,
)
from mailtable_tables.layout.refusals import build_ambiguity_error
from mailtable_tables.layout.totals.aggregate_scan import Candidate, list_text_indexes
from mailtable_tables.layout.totals.row_shape import RowShape, describe_shape
from mailtable_tables.layout.totals.sums import DataRows, is_sum

_is_total_label = re.compile(TOTAL_ALONE).search
_has_digit = re.compile("[0-9]").search
# The range of a stated total, as a share of the sum, if a few rows are missing or wrong.
_MIN_SUM_SHARE, _MAX_SUM_SHARE = 0.8, 1.5
# How many times its column's maximum a number must be, by the other evidence for a total.
_MIN_FACTOR_WITH_EVIDENCE = 1.3
_MIN_FACTOR_IN_SEVERAL_COLUMNS = 2.5
_MIN_FACTOR_IN_ONE_COLUMN = 5
_MIN_FACTOR_FAR_FROM_SUM = 10
_MIN_DATA_ROWS = 3
# With fewer rows, an outlier or a new category in the last row is too likely in plain data.
_MIN_ROWS_FOR_OUTLIER = 6
_MAX_ROWS_AFTER_TOTAL = 5


def mark_unmatched_totals(body: Body) -> None:
    """Mark a first or last row that resembles a grand total. No total may cover the data."""
    rows = [row for row in body.rows if not row.role and not row.is_malformed]
    if len(rows) > 1 and _is_unreadable_total(rows[-1]):
        mark_ambiguous_row(rows[-1], "a total of values that are not plain numbers")
    rows = [row for row in rows if row.has_number or not row.cells]
    if len(rows) <= _MIN_DATA_ROWS:
        return
    for row, *others in (rows, rows[::-1]):
        shape = describe_shape(row, others[0].cells)
        if shape is None or shape.is_dated_record or is_remainder_label(row.first_cell):
            continue
        # The first row of a list in descending order is often as large as the others together.
        if row is rows[0] and not (shape.is_irregular or shape.label_score):
            continue
        reading = _describe_total(body, row, shape, others)
        if not reading and row is rows[-1]:
            reading = _describe_detached_row(body, row, shape, others)
        if reading:
            mark_ambiguous_row(row, reading)


def mark_rows_after_total(body: Body, matches: Sequence[Candidate]) -> None:
    """Mark the few rows, such as a tax or last year's figures, after a table's only total."""
    if len(matches) != 1:
        return
    (total,) = matches
    comparison = total.comparison
    if total.covers_table or comparison.start or comparison.addend_count < 2:
        return
    index = body.rows.index(total.row)
    earlier_rows = [row for row in body.rows[:index] if not row.role]
    later_rows = [row for row in body.rows[index + 1 :] if not row.role]
    # A subtotal names its group, and a grand total has nothing but a label.
    has_only_label = list_text_indexes(total.row) == (0,) and earlier_rows
    if not has_only_label or sum(row.row_count for row in later_rows) > _MAX_ROWS_AFTER_TOTAL:
        return
    if any(
        row.cells and row.cells[0] and row.cells[0] in total.row.cells[0] for row in earlier_rows
    ):
        return
    for row in later_rows:
        if row.has_number and not row.is_malformed:
            mark_ambiguous_row(row, f"a figure that follows the total in row {total.row.number}")


def mark_trailing_summary(body: Body) -> None:
    """Mark the rows up to a final balance or total, if each lacks a cell that all others have."""
    rows = [row for row in body.rows if row.cells and not (row.role or row.is_malformed)]
    if not (rows and any(map(is_summary_label, rows[-1].cells))):
        return
    for start in range(max(_MIN_DATA_ROWS, len(rows) - _MAX_ROWS_AFTER_TOTAL), len(rows)):
        records, block = rows[:start], rows[start:]
        required_indexes = set.intersection(*(set(row.filled_indexes) for row in records))
        if not any(required_indexes.issubset(row.filled_indexes) for row in block):
            for row in block:
                mark_ambiguous_row(
                    row, "part of a summary, because it lacks cells that others have"
                )
            return


def mark_ambiguous_row(row: BodyRow, reading: str) -> None:
    if not (row.is_kept or row.ambiguity):
        row.ambiguity = build_ambiguity_error(row, "totals_row", reading)


def _is_unreadable_total(row: BodyRow) -> bool:
    """Return whether the row is a label such as `Total`, then values such as 04:15:45 or 2.4K."""
    if row.has_number or not _is_total_label(row.first_cell):
        return False
    values = [row.cells[index] for index in row.filled_indexes[1:]]
    return bool(values) and all(map(_has_digit, values))


def _describe_detached_row(
    body: Body, row: BodyRow, shape: RowShape, others: Sequence[BodyRow]
) -> str | None:
    """Return how the last `row` reads as a total by its layout, whatever its numbers."""
    if shape.label_index is None or row.kinds[shape.label_index] is not TEXT:
        return None
    separated_rows = [
        lower
        for upper, lower in pairwise(body.rows)
        if lower.follows_blank_row or (upper.role and is_rule_line(upper.cells))
    ]
    if [each for each in separated_rows if not each.role] == [row]:
        return "a total, because it is the only row below a blank row or a line"
    records = [other for other in others if other.cells]
    labels = {other.cells[shape.label_index] for other in records}
    is_new_category = len(labels) * 3 <= len(records) and row.cells[shape.label_index] not in labels
    if is_new_category and shape.is_irregular and len(records) >= _MIN_ROWS_FOR_OUTLIER:
        shapes = set(map(list_text_indexes, records))
        if len(shapes) == 1 and list_text_indexes(row) not in shapes:
            return "a total, because it has a label of its own and lacks text that all rows have"
    return None


def _describe_total(
    body: Body, row: BodyRow, shape: RowShape, others: Sequence[BodyRow]
) -> str | None:
    """Return how `row` reads as a total of `others`, if its size suggests that it is one."""
    data = DataRows(body)
    data.rows = list(others)
    # Each is a number's share of its column's sum, and its multiple of the column's maximum.
    shares, factors = [], []
    exact_count = half_count = 0
    for index, amount in row.get_amounts(body.decimal_mark).items():
        total = data.sum_column(index, 0)
        if data.count_addends(index, 0) < _MIN_DATA_ROWS or not total or "%" in row.cells[index]:
            continue
        maximum = max(max(-each.minimum, each.maximum) for each in data.list_stats(index, 0))
        shares.append(amount.value / total)
        factors.append(abs(amount.value) / maximum)
        has_many_digits = len(row.cells[index].strip("0.,")) > 3
        exact_count += is_sum(data, index, 0, amount) and data.count_addends(index, 0) > 3
        doubled = amount._replace(value=amount.value * 2)
        half_count += has_many_digits and factors[-1] > 1 and is_sum(data, index, 0, doubled)
    if half_count * 2 > len(shares) and row.kinds[0] is TEXT:
        return "a total of rows that include subtotals, because it is half of their sum"
    if exact_count == len(shares):
        return None  # The scan has already classified this match.
    if exact_count or shape.is_irregular or shape.label_score:
        min_factor = _MIN_FACTOR_WITH_EVIDENCE
    else:
        min_factor = (
            _MIN_FACTOR_IN_SEVERAL_COLUMNS if len(shares) > 1 else _MIN_FACTOR_IN_ONE_COLUMN
        )
    # A number within its column's range may be an average or a price.
    large = [pair for pair in zip(shares, factors, strict=True) if pair[1] > 1]
    if len(large) * 2 <= len(shares) or any(factor < min_factor for _, factor in large):
        return None
    if all(_MIN_SUM_SHARE <= share <= _MAX_SUM_SHARE for share, _ in large):
        return "a total of rows that are missing or wrong, because it is close to their sum"
    is_outlier = row.is_last and all(
        share > 0 and factor >= _MIN_FACTOR_FAR_FROM_SUM for share, factor in large
    )
    if (
        is_outlier
        and data.count_rows(0) >= _MIN_ROWS_FOR_OUTLIER
        and not _is_sorted(body, row, data)
    ):
        return "a total of rows that are missing or wrong, because it is far above each of them"
    return None


def _is_sorted(body: Body, row: BodyRow, data: DataRows) -> bool:
    """Return whether a column of numbers ascends to `row`. `data` has the nearest row first."""
    columns = (data.list_stats(index, 0) for index in row.get_amounts(body.decimal_mark))
    return any(
        len(set(stats)) > 1 and all(a.maximum >= b.maximum for a, b in pairwise(stats))
        for stats in columns
    )
