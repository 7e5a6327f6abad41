"""Decides which rows are totals, subtotals or trailer records, and whether they add up."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from mailtable_tables.layout.amounts import Amount
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import NUMBER
from mailtable_tables.layout.refusals import build_ambiguity_error, build_mismatch_error
from mailtable_tables.layout.row_flags import find_field_index
from mailtable_tables.layout.totals.aggregate_scan import (
    Candidate,
    list_text_indexes,
    scan_rows,
)
from mailtable_tables.layout.totals.derived_rows import mark_derived_rows
from mailtable_tables.layout.totals.groups import (
    GroupClass,
    classify_groups,
    compute_group_score,
    group_by_signature,
    is_all_data_covered,
)
from mailtable_tables.layout.totals.row_shape import describe_shape
from mailtable_tables.layout.totals.summary_rows import (
    assign_group_statistics,
    assign_keyed_totals,
    assign_statistics,
    find_breakdown_block,
)
from mailtable_tables.layout.totals.sums import DataRows, explain_other_numbers
from mailtable_tables.layout.totals.suspects import mark_rows_after_total, mark_unmatched_totals
from mailtable_tables.row_account import Role

_MAX_SCANS = 6


def assign_aggregates(body: Body) -> bool:
    """Give aggregates their role. Return whether their sums cover all the data and add up."""
    assign_group_statistics(body)
    below, data = _find_aggregates(body, body.rows, "above")
    for candidate in below:
        if candidate.is_match:
            candidate.row.role = Role.AGGREGATE
    above = (
        _find_aggregates(body, body.rows[::-1], "below")[0] if _can_start_with_total(body) else []
    )
    # Two totals in a row also match each other, which does not put either above the data.
    has_statistics = assign_statistics(body)
    if not any(each.is_match and (each.comparison.score or each.covers_table) for each in above):
        above = [candidate for candidate in above if not candidate.is_match]
    breakdown_rows = find_breakdown_block(body)
    if has_statistics or breakdown_rows or any(candidate.is_match for candidate in above):
        # These rows were part of the sums in the first scan.
        for candidate in below:
            candidate.row.role = None
        for row in breakdown_rows:
            row.role, row.ambiguity = Role.AGGREGATE, None
        above = [candidate for candidate in above if candidate.row not in breakdown_rows]
        for candidate in above:
            if candidate.is_match:
                candidate.row.role = Role.AGGREGATE
        below, data = _find_aggregates(body, body.rows, "above")
    # A row that matches in neither direction is reported for the one that has data.
    aggregates = {candidate.row: candidate for candidate in above}
    for candidate in below:
        other = aggregates.get(candidate.row)
        if not other or candidate.is_match or candidate.comparison.row_count:
            aggregates[candidate.row] = candidate
    for row in aggregates:
        row.role = Role.AGGREGATE
        row.ambiguity = None
    _check_aggregates(body, aggregates)
    assign_keyed_totals(body)
    _mark_unmatched_subtotals(body, [each for each in aggregates.values() if not each.covers_table])
    matches = [candidate for candidate in aggregates.values() if candidate.is_match]
    mark_rows_after_total(body, matches)
    if not any(each.covers_table for each in aggregates.values()):
        mark_derived_rows(body, [each for each in below if each.is_match], data)
        mark_unmatched_totals(body)
    return bool(breakdown_rows) or is_all_data_covered(matches, data)


def _can_start_with_total(body: Body) -> bool:
    """Return whether totals may stand above their rows. If so, one of them comes first."""
    rows = list(islice((row for row in body.rows if not row.role and row.has_number), 3))
    return any(describe_shape(upper, lower.cells) for upper, lower in pairwise(rows))


def _find_aggregates(
    body: Body, rows: Sequence[BodyRow], direction: str
) -> tuple[list[Candidate], DataRows]:
    """Scan until no coincidence is left out of the sums. Mark the rows that are ambiguous."""
    data_rows: set[BodyRow] = set()
    for _ in range(_MAX_SCANS):
        candidates, data = scan_rows(body, rows, data_rows)
        groups = group_by_signature(candidates, data)
        group_classes = classify_groups(groups, candidates)
        coincidences = [
            group
            for group, group_class in zip(groups, group_classes, strict=True)
            if group_class is GroupClass.COINCIDENCE
        ]
        if not coincidences:
            break
        # The strongest may have failed only because the others distorted its sums.
        coincidences.sort(key=compute_group_score)
        if len(coincidences) > 1 and compute_group_score(coincidences[-1]) >= 1:
            coincidences.pop()
        data_rows.update(candidate.row for group in coincidences for candidate in group)
    aggregates = [candidate for candidate in candidates if candidate.shape.is_declared_total]
    for group, group_class in zip(groups, group_classes, strict=True):
        if group_class is GroupClass.PROVEN:
            aggregates += group
        elif group_class is GroupClass.AMBIGUOUS:
            for row in (candidate.row for candidate in group if candidate.is_match):
                reading = f"a total, because it is the sum of the rows {direction}"
                row.ambiguity = build_ambiguity_error(row, "totals_row", reading)
    if direction == "above":
        aggregates += _find_wrong_grand_total(body, candidates, aggregates, data)
    return aggregates, data


def _find_wrong_grand_total(
    body: Body, candidates: Sequence[Candidate], aggregates: Sequence[Candidate], data: DataRows
) -> list[Candidate]:
    """Return an unlabelled last row if no other has its shape and its numbers exceed all others."""
    last = candidates[-1] if candidates else None
    if not last or last.is_match or last in aggregates or last.row.is_malformed:
        return []
    end = last.comparison.end
    if not last.shape.is_irregular or any(row.has_number for row in data.rows[end + 1 :]):
        return []
    text_indexes = last.signature[0]
    has_same_shape = (
        row.cells and list_text_indexes(row) == text_indexes for row in data.rows[:end]
    )
    if end < 3 or last.row.kinds[0] is NUMBER or any(has_same_shape):
        return []
    above = DataRows(body)
    above.rows = data.rows[:end]
    amounts = last.row.get_amounts(body.decimal_mark)
    if _is_null_key_row(above, amounts):
        return []
    exceeds_rows = [
        abs(amount.value) > 1.3 * max(max(-each.minimum, each.maximum) for each in stats)
        for index, amount in amounts.items()
        if (stats := above.list_stats(index, 0))
    ]
    if text_indexes and not sum(exceeds_rows) * 2 >= len(exceeds_rows) > 0:
        return []
    explain_other_numbers(body, above, last.row, last.shape, last.comparison)
    return [last]


def _is_null_key_row(data: DataRows, amounts: dict[int, Amount]) -> bool:
    """Return whether a row without the table's only text is too small to be a sum of `data`."""
    if len(list_text_indexes(data.rows[0])) != 1:
        return False
    for index, amount in amounts.items():
        stats = data.list_stats(index, 0)
        if not stats or min(each.minimum for each in stats) < 0:
            return False
        if not 0 < amount.value <= max(each.maximum for each in stats):
            return False
    return True


def _check_aggregates(body: Body, aggregates: dict[BodyRow, Candidate]) -> None:
    """Record the mismatch or ambiguity of each aggregate that does not add up."""
    exempt_indexes = {
        find_field_index(body.table, name) for name in body.options.non_additive_columns
    }
    breakdown_rows = _find_breakdown_rows(body, aggregates)
    for row, candidate in aggregates.items():
        comparison = candidate.comparison
        wrong_values = {
            index: value
            for index, value in comparison.expected_values.items()
            if index not in exempt_indexes
        }
        candidate.is_match &= not wrong_values
        if row in breakdown_rows or not body.options.check_totals:
            continue
        if wrong_values:
            row.mismatch = build_mismatch_error(body, row, wrong_values, comparison.row_count)
        elif not (candidate.is_match or comparison.expected_values or _is_overall_rate(candidate)):
            reading = "a total, although it is not the sum of any rows"
            row.ambiguity = build_ambiguity_error(row, "totals_row", reading)


def _is_overall_rate(candidate: Candidate) -> bool:
    """Return whether a total without sums is set apart from the data by more than one word."""
    row, shape = candidate.row, candidate.shape
    is_set_apart = shape.is_irregular or row.follows_blank_row or shape.label == "grand total"
    return candidate.covers_table and is_set_apart


def _mark_unmatched_subtotals(body: Body, subtotals: Sequence[Candidate]) -> None:
    """Mark data that has the label or the empty cells of `subtotals`: its own rows may be lost."""
    if not subtotals:
        return
    rows = [row for row in body.rows if not row.role and not row.is_kept and row.has_number]
    detail_index = max((index for row in rows[:20] for index in list_text_indexes(row)), default=0)
    shapes = {each.signature[0] for each in subtotals if detail_index not in each.signature[0]}
    labels = {
        (index, each.row.cells[index])
        for each in subtotals
        if (index := each.shape.label_index) is not None
        and each.shape.label == each.row.cells[index].lower()
    }
    similar_rows = [
        row
        for row in rows
        if list_text_indexes(row) in shapes or not labels.isdisjoint(enumerate(row.cells))
    ]
    if len(similar_rows) <= max(1, len(subtotals) // 2):
        for row in similar_rows:
            reading = "a subtotal whose rows are missing"
            row.ambiguity = build_ambiguity_error(row, "totals_row", reading)


def _find_breakdown_rows(body: Body, aggregates: dict[BodyRow, Candidate]) -> set[BodyRow]:
    """Return the aggregates adjacent to a right grand total. They sum subsets, such as a region."""
    breakdown_rows: set[BodyRow] = set()
    block: list[Candidate] = []
    for row in [*body.rows, None]:
        if row in aggregates:
            block.append(aggregates[row])
        elif row is None or row.role is None:
            signature_counts = Counter(each.signature for each in block)
            # Subtotals share a signature. If all groups but one are lost, one covers the table.
            totals = [each for each in block if _is_right_grand_total(each)]
            if any(signature_counts[each.signature] > 1 for each in totals):
                totals = []
            if totals:
                breakdown_rows.update(each.row for each in block if each not in totals)
            block = []
    return breakdown_rows


def _is_right_grand_total(candidate: Candidate) -> bool:
    is_right = candidate.is_match and not candidate.comparison.expected_values
    # A trailer that has only a count does not excuse a wrong sum next to it.
    is_count = candidate.row.is_malformed and not candidate.comparison.sum_count
    return is_right and candidate.covers_table and not is_count
