"""Orders feeds by how close they come to matching a message."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mailtable_core.definitions.feed.match_rules import RuleResult

# Comparing two strings takes quadratic time.
_MAX_COMPARED_CHARS = 100


class MatchDistance(NamedTuple):
    """Sorts the closest feed first, by these fields in order."""

    is_mismatch: bool
    is_other_sender: bool
    # Negated. A supplier that has changed its address still has its subject and file name.
    passed_content_rule_count: int
    failed_rule_count: int
    text_distance: float


def compute_match_distance(rules: Sequence[RuleResult]) -> MatchDistance:
    failed_rules = [rule for rule in rules if not rule.passed]
    return MatchDistance(
        is_mismatch=bool(failed_rules),
        is_other_sender=any(rule.rule == "sender" for rule in failed_rules),
        passed_content_rule_count=-sum(
            rule.passed and rule.rule in ("subject", "filename") for rule in rules
        ),
        failed_rule_count=len(failed_rules),
        text_distance=sum(map(_compute_text_distance, failed_rules)),
    )


def _compute_text_distance(rule: RuleResult) -> float:
    expected, actual = (text[:_MAX_COMPARED_CHARS].lower() for text in (rule.expected, rule.seen))
    return 1 - SequenceMatcher(None, expected, actual).ratio()
