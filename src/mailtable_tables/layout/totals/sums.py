"""Comparison of one row's numbers with the sums of a range of data rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

from mailtable_tables.layout.amounts import Amount
from mailtable_tables.layout.body import Body, BodyRow, ColumnStats
from mailtable_tables.layout.cell_patterns import TEXT
from mailtable_tables.layout.totals.row_shape import RowShape

# A difference that rounding could explain is still a mismatch above this share of the total.
_MAX_ROUNDING_SHARE = 0.002
_FLOAT_ERROR_SHARE = 1e-12
# The number of adjacent rows that a score is based on.
_SCORED_ROW_COUNT = 4
# A trailer's count may include the header, a header record and the trailer itself.
_MAX_EXTRA_COUNTED_ROWS = 3
# A larger whole number in a trailer is a date or a file number, not a count.
_MAX_TRAILER_COUNT = 10**7
_MAX_RATIO_OPERANDS = 16


class DataRows:
    """The data rows seen so far. Sums are accumulated only when a comparison needs them."""

    def __init__(self, body: Body) -> None:
        self.rows: list[BodyRow] = []
        self._body = body
        self._prefix_counts = [0]
        self._prefix_sums: dict[int, list[float]] = {}
        self._prefix_number_counts: dict[int, list[int]] = {}
        self._scales: dict[int, int] = {}

    def count_rows(self, start: int) -> int:
        counts = self._prefix_counts
        for row in self.rows[len(counts) - 1 :]:
            counts.append(counts[-1] + row.row_count)
        return counts[-1] - counts[start]

    def sum_column(self, index: int, start: int) -> float:
        sums = self._prefix_sums.setdefault(index, [0.0])
        if len(sums) <= len(self.rows):
            counts = self._prefix_number_counts.setdefault(index, [0])
            for row in self.rows[len(sums) - 1 :]:
                stats = self._get_row_stats(row, index)
                sums.append(sums[-1] + stats.total if stats else sums[-1])
                counts.append(counts[-1] + row.row_count if stats and stats.total else counts[-1])
        return sums[-1] - sums[start]

    def count_addends(self, index: int, start: int) -> int:
        """Return the number of cells other than zero that `sum_column` has added."""
        counts = self._prefix_number_counts.get(index)
        return counts[-1] - counts[start] if counts else 0

    def get_scale(self, index: int) -> int:
        """Return the most decimal places among the cells that `sum_column` has added."""
        return self._scales.get(index, 0)

    def list_stats(self, index: int, start: int) -> list[ColumnStats]:
        return list(filter(None, (self._get_row_stats(row, index) for row in self.rows[start:])))

    def _get_row_stats(self, row: BodyRow, index: int) -> ColumnStats | None:
        if row.run_stats is not None:
            return row.run_stats.get(index)
        amount = row.get_amounts(self._body.decimal_mark).get(index)
        if amount is None:
            return None
        if amount.scale > self._scales.get(index, 0):
            self._scales[index] = amount.scale
        return ColumnStats(amount.value, amount.value, amount.value)


@dataclass
class Comparison:
    # The range is `DataRows.rows[start:end]`.
    start: int
    end: int
    row_count: int
    # The fields that equal a sum, and those of them that are not zero.
    matched_indexes: set[int] = field(default_factory=set)
    sum_count: int = 0
    # The most numbers that one of those sums adds.
    addend_count: int = 0
    matches_row_count: bool = False
    # About -log10 of the probability that the sums match by coincidence.
    score: float = 0
    # The number of matching sums that are not proportional to each other.
    independent_sum_count: int = 0
    # Whether an unmatched number could be in any data row, unlike an average or a ratio.
    has_ordinary_number: bool = False
    # By field index, the value that a field should have and does not.
    expected_values: dict[int, float] = field(default_factory=dict)


def compare_sums(
    body: Body, data: DataRows, row: BodyRow, shape: RowShape, start: int
) -> Comparison:
    """Find the numbers in `row` that are sums of `data.rows[start:]`."""
    comparison = Comparison(start, len(data.rows), data.count_rows(start))
    scores: dict[float, float] = {}
    for index, amount in row.get_amounts(body.decimal_mark).items():
        is_aligned = _is_aligned(body, row, index)
        # A trailer record's fields are not below the columns that they sum.
        for column_index in [index] if is_aligned else body.number_indexes:
            if not is_sum(data, column_index, start, amount):
                # A labelled total of debits may omit their sign. Otherwise it is a balancing entry.
                is_labelled = shape.is_declared_total or shape.label_score
                negated = amount._replace(value=-amount.value)
                if not (
                    is_labelled and amount.value > 0 and is_sum(data, column_index, start, negated)
                ):
                    continue
            comparison.matched_indexes.add(index)
            if amount.value:
                comparison.sum_count += 1
                addend_count = data.count_addends(column_index, start)
                comparison.addend_count = max(comparison.addend_count, addend_count)
                share, score = _compute_sum_score(data, column_index, start, amount)
                scores[share] = min(score, scores.get(share, score))
            break
        else:
            extra_count = amount.value - comparison.row_count
            max_extra_count = 0 if is_aligned else _MAX_EXTRA_COUNTED_ROWS
            if not amount.scale and 0 <= extra_count <= max_extra_count:
                comparison.matched_indexes.add(index)
                comparison.matches_row_count = True
    comparison.score = sum(scores.values())
    comparison.independent_sum_count = sum(score > 0 for score in scores.values())
    return comparison


def _is_aligned(body: Body, row: BodyRow, index: int) -> bool:
    """Return whether the number in field `index` is below a column of numbers."""
    if index not in body.number_indexes:
        return False
    if not row.is_malformed:
        return True
    # An extra last field may be a label, which shifts no number.
    field_count = len(body.sample_rows[0].cells)
    return row.kinds[field_count:] == [TEXT]


def is_sum(data: DataRows, index: int, start: int, amount: Amount) -> bool:
    """Return whether `amount` is the column's sum, allowing for the rounding of each cell."""
    difference = abs(data.sum_column(index, start) - amount.value)
    if difference <= max(abs(amount.value), abs(data.sum_column(index, 0))) * _FLOAT_ERROR_SHARE:
        return True
    if difference > abs(amount.value) * _MAX_ROUNDING_SHARE:
        return difference < 1e-9
    row_count = data.count_addends(index, start)
    # Independent rounding errors grow with the square root of their number.
    cell_error = min(row_count / 2, 1.2 * math.sqrt(row_count)) if row_count > 1 else 0
    tolerance = cell_error / 10 ** data.get_scale(index) + 0.5 / 10**amount.scale
    return bool(difference <= tolerance * 1.001)


def _compute_sum_score(
    data: DataRows, index: int, start: int, amount: Amount
) -> tuple[float, float]:
    """Return the adjacent row's share of the sum, which identifies proportional columns, and
    the score. Dividing by the common factor makes 100 + 200 = 300 as weak as 1 + 2 = 3.
    """
    values = [
        stats.total
        for stats in data.list_stats(index, max(start, len(data.rows) - _SCORED_ROW_COUNT))
    ]
    if data.count_addends(index, start) < 2:
        return amount.value, 0  # Equal neighbours are common in data.
    multiplier = 10 ** min(max(amount.scale, data.get_scale(index)), 9)
    total = abs(round(amount.value * multiplier)) or 1
    factor = math.gcd(total, *(round(value * multiplier) for value in values))
    error = abs(round(data.sum_column(index, start) * multiplier)) - total
    if error:
        factor = max(factor, 2 * abs(error) + 1)
    share = values[-1] / amount.value if values else 0
    # In a long table, every column's share would round to zero.
    share = round(share, 3) or float(f"{share:.1e}")
    return share, max(0.3, math.log10(total / factor))


def explain_other_numbers(
    body: Body, data: DataRows, row: BodyRow, shape: RowShape, comparison: Comparison
) -> None:
    """Fill in `comparison` for the numbers that are not sums: each is non-additive, or wrong."""
    amounts = row.get_amounts(body.decimal_mark)
    for index, amount in amounts.items():
        if index in comparison.matched_indexes or "%" in row.cells[index]:
            continue
        if not _is_aligned(body, row, index):
            is_count = not comparison.matches_row_count and amount.value < _MAX_TRAILER_COUNT
            if amount.scale:
                sums = (data.sum_column(other, comparison.start) for other in body.number_indexes)
                nearest = min(sums, key=lambda total: abs(total - amount.value), default=0)
                comparison.expected_values[index] = nearest
            elif is_count and not comparison.sum_count:
                comparison.expected_values[index] = comparison.row_count
            continue
        stats = data.list_stats(index, comparison.start)
        if not stats and comparison.row_count:
            continue
        total = data.sum_column(index, comparison.start)
        if is_close(amount, total / max(comparison.row_count, 1)):
            continue
        # A ratio far below the column's sum may be of any two numbers, such as views per user.
        is_small = amount.scale and 0 < amount.value < total / 2
        operand_indexes = (set(amounts) if is_small else comparison.matched_indexes) - {index}
        if comparison.sum_count and _is_ratio(
            amount, [amounts[i] for i in sorted(operand_indexes)]
        ):
            continue
        comparison.has_ordinary_number = True
        # A number to the left of the label identifies the row or its group.
        is_identifier = shape.label_index is not None and index < shape.label_index
        if not (is_identifier or _is_non_additive(amount, stats, comparison)):
            comparison.expected_values[index] = total


def _is_non_additive(amount: Amount, stats: Sequence[ColumnStats], comparison: Comparison) -> bool:
    if not stats:
        return False
    minimum = min(each.minimum for each in stats)
    maximum = max(each.maximum for each in stats)
    if minimum < 0 < maximum:
        # A wrong sum of signed numbers is often within their range. A balance is one of them.
        return amount.value in (minimum, maximum, stats[0].total, stats[-1].total)
    if minimum <= amount.value <= maximum:
        return True
    # A count of distinct things, such as users, is between the largest row and the sum.
    is_whole = not amount.scale and maximum.is_integer() and minimum.is_integer()
    total = sum(each.total for each in stats)
    return bool(comparison.sum_count) and is_whole and maximum < amount.value < total


def _is_ratio(amount: Amount, operands: Sequence[Amount]) -> bool:
    """Return whether `amount` is one of `operands` per 1, 100 or 1,000 of another."""
    values = [operand.value for operand in operands[:_MAX_RATIO_OPERANDS]]
    return any(
        is_close(amount, numerator / denominator * factor)
        for numerator, denominator in permutations(values, 2)
        if denominator
        for factor in (1, 100, 1000)
    )


def is_close(amount: Amount, value: float) -> bool:
    tolerance = 0.51 / 10**amount.scale
    if not amount.scale:  # Otherwise any small integer would be close to some ratio.
        tolerance = min(tolerance, abs(value) * 0.02)
    return bool(abs(amount.value - value) <= max(tolerance, abs(value) * 1e-9))
