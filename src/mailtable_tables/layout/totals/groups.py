"""Classification of possible aggregates as proven, ambiguous or coincidental.

Rows with the same signature are classified together: one matching sum among many similar rows is a
coincidence, and one wrong sum among many right ones is a mismatch.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from mailtable_tables.layout.cell_patterns import NUMBER
from mailtable_tables.layout.totals.aggregate_scan import Candidate, Signature
from mailtable_tables.layout.totals.sums import DataRows


class GroupClass(Enum):
    PROVEN = auto()
    AMBIGUOUS = auto()
    COINCIDENCE = auto()


def group_by_signature(candidates: Sequence[Candidate], data: DataRows) -> list[list[Candidate]]:
    """Return the groups of undeclared candidates in which at least one row matches."""
    undeclared = [candidate for candidate in candidates if not candidate.shape.is_declared_total]
    counts = Counter(candidate.signature for candidate in undeclared)
    groups: dict[Signature, list[Candidate]] = defaultdict(list)
    for candidate in undeclared:
        signature = candidate.signature
        if candidate.shape.is_irregular and counts[signature] == 1 and not candidate.covers_table:
            signature = (*signature[:2], "")  # The label is the group's name.
        groups[signature].append(candidate)
    matching_groups = [group for group in groups.values() if any(each.is_match for each in group)]
    return _merge_partition(matching_groups, data)


def _merge_partition(groups: list[list[Candidate]], data: DataRows) -> list[list[Candidate]]:
    """Merge subtotals that each have their own label, if their ranges partition the data.

    Several with labels such as `Total Income` are merged even if they leave other rows.
    """
    subtotals = [
        first
        for first, *others in groups
        if first.comparison.sum_count
        and not (others or first.covers_table or first.shape.is_dated_record)
    ]
    sum_count = sum(each.comparison.addend_count > 1 for each in subtotals)
    if sum_count < 2 or not is_all_data_covered(subtotals, data):
        subtotals = [each for each in subtotals if each.shape.label_score]
        if len(subtotals) < 2 or all(each.comparison.addend_count < 2 for each in subtotals):
            return groups
    merged = set(subtotals)
    return [subtotals, *(group for group in groups if group[0] not in merged)]


def compute_group_score(group: Sequence[Candidate]) -> float:
    return sum(each.comparison.score + each.shape.label_score for each in group if each.is_match)


def classify_groups(
    groups: Sequence[Sequence[Candidate]], candidates: Sequence[Candidate]
) -> list[GroupClass]:
    group_classes = [_classify_group(group, has_aggregates=False) for group in groups]
    has_declared_match = any(each.is_match and each.shape.is_declared_total for each in candidates)
    if has_declared_match or GroupClass.PROVEN in group_classes:
        return [_classify_group(group, has_aggregates=True) for group in groups]
    return group_classes


def _classify_group(group: Sequence[Candidate], *, has_aggregates: bool) -> GroupClass:
    """`has_aggregates`: other rows prove that the table is a report, not plain data."""
    group_class = _classify_by_evidence(group, has_aggregates=has_aggregates)
    matches = [candidate for candidate in group if candidate.is_match]
    if matches[0].shape.is_dated_record:
        is_suspect = matches[0].covers_table and compute_group_score(group) >= 3.3
        group_class = GroupClass.AMBIGUOUS if is_suspect else GroupClass.COINCIDENCE
    # A `skip_rows` rule settles the ambiguity, and the rows then serve as a checksum.
    if group_class is GroupClass.AMBIGUOUS and all(each.row.skip_rule for each in group):
        return GroupClass.PROVEN
    return group_class


def _classify_by_evidence(group: Sequence[Candidate], *, has_aggregates: bool) -> GroupClass:
    matches = [candidate for candidate in group if candidate.is_match]
    covers_table = any(candidate.covers_table for candidate in matches)
    if len(matches) > 1 and len(matches) < 2 * sum(map(_is_repeated_value, matches)):
        return GroupClass.COINCIDENCE
    if len(matches) * 2 < len(group):
        return GroupClass.COINCIDENCE
    score = compute_group_score(group)
    is_irregular = any(candidate.shape.is_irregular for candidate in matches)
    if len(matches) > 1:
        if score >= (3 if is_irregular else 4) and len(matches) * 2 > len(group):
            return GroupClass.PROVEN
        is_unanimous = len(matches) == len(group)
        if is_unanimous and is_irregular and has_aggregates:
            return GroupClass.PROVEN
        is_suspect = score >= 3 or (is_unanimous and (score >= 1 or is_irregular))
        return GroupClass.AMBIGUOUS if is_suspect else GroupClass.COINCIDENCE
    comparison = matches[0].comparison
    is_named = matches[0].shape.label_score >= 3 and (covers_table or comparison.addend_count > 1)
    if is_named or (covers_table and has_aggregates and score >= 1):
        return GroupClass.PROVEN
    if is_irregular:
        if covers_table and comparison.addend_count == 1 and not matches[0].signature[0]:
            score = comparison.sum_count  # The table's only row, repeated without its text.
        if score >= 2 and (covers_table or has_aggregates) and len(group) == 1:
            return GroupClass.PROVEN
        is_partial = comparison.sum_count * 2 < matches[0].row.kinds.count(NUMBER)
        has_equal_key = 0 in comparison.matched_indexes and not comparison.score
        is_duplicate = comparison.addend_count < 2 and (
            comparison.has_ordinary_number or is_partial or has_equal_key
        )
        is_suspect = (covers_table and not is_duplicate) or score >= 2.5
    elif covers_table:
        is_sum_only = not comparison.has_ordinary_number and comparison.addend_count > 2
        if score >= 3.3 and (comparison.independent_sum_count > 1 or is_sum_only):
            return GroupClass.PROVEN
        is_suspect = score >= (2 if is_sum_only else 3.3) or (
            is_sum_only and comparison.addend_count > 3
        )
    else:
        is_suspect = score >= (3 if len(group) > 1 or has_aggregates else 6)
        # An invoice's net amount has no quantity or price, and a tax follows it.
        is_net_amount = matches[0].shape.lacks_number and not comparison.start
        is_suspect |= is_net_amount and comparison.addend_count > 1 and score >= 2
    return GroupClass.AMBIGUOUS if is_suspect else GroupClass.COINCIDENCE


def _is_repeated_value(candidate: Candidate) -> bool:
    """Return whether a row like any other only shares a number, such as a year, with one row."""
    comparison, shape = candidate.comparison, candidate.shape
    is_plain = not (shape.is_irregular or shape.label_score)
    return is_plain and comparison.addend_count < 2 and comparison.has_ordinary_number


def is_all_data_covered(matches: Sequence[Candidate], data: DataRows) -> bool:
    if any(candidate.covers_table for candidate in matches):
        return True
    # Subtotals with no grand total. Those of one level partition the rows.
    ranges = {(each.comparison.start, each.comparison.end) for each in matches}
    covered_end = 0
    for start, end in sorted(ranges):
        if any(row.has_number or not row.cells for row in data.rows[covered_end:start]):
            return False
        covered_end = max(covered_end, end)
    remaining_rows = data.rows[covered_end:]
    return bool(ranges) and not any(row.has_number or not row.cells for row in remaining_rows)
