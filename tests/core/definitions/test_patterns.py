import pytest

from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.patterns import TextPattern
from mailtable_router.sender_index import SenderIndex
from tests.support.harnesses.deployment import build_feed_spec


@pytest.mark.parametrize(
    ("rule", "sender", "matches"),
    [
        ({"exact": "Reports@Acme.example"}, "reports@acme.example", True),
        ({"exact": "reports@acme.example"}, "xreports@acme.example", False),
        ({"domain": "ACME.example"}, "a@acme.example", True),
        ({"domain": "acme.example"}, "a@notacme.example", False),
        ({"domain": "acme.example"}, "a@acme.example.evil.example", False),
        ({"domain": "acme.example"}, '"a@acme.example"@evil.example', False),
        ({"glob": "*@*.acme.example"}, "a@eu.acme.example", True),
        ({"glob": "*@*.acme.example"}, "a@eu.acme.example.evil.example", False),
        ({"glob": "r[!0-9]?@acme.example"}, "rab@acme.example", True),
        ({"regex": r"R\d+@acme\.example"}, "r12@acme.example", True),
        ({"regex": r".*@acme\.example"}, "a@acme.example.evil.example", False),
        ({"regex": r"a@one\.example|b@two\.example"}, "a@one.example", True),
        ({"regex": r".*@acme.example"}, "a@acme-example", True),
        ({"glob": "*"}, "", False),
        ([{"domain": "one.example"}, {"glob": "*@two.example"}], "a@two.example", True),
    ],
)
def test_sender_pattern_matches_whole_address(rule, sender, matches):
    orders = Feed.model_validate(build_feed_spec(sender=rule))
    candidate_feeds = SenderIndex({"orders": orders}).find_candidate_feeds(sender)

    assert (orders.match(MatchInput("reports", sender, "")).failed_rule is None) == matches
    assert candidate_feeds == ["orders"] or not matches


@pytest.mark.parametrize(
    ("rule", "text", "matches"),
    [
        ({"exact": "daily orders"}, "Daily\u00a0 ORDERS ", True),
        ({"exact": "daily orders"}, "Re: daily orders", False),
        ({"contains": "MÄRZ"}, "Bericht Ma\u0308rz", True),
        ({"glob": "orders-*.csv"}, "Orders-2026 (1).CSV", True),
        ({"glob": "orders.csv"}, "ordersxcsv", False),
        ({"regex": r"week \d+$"}, "Sales, Week 12", True),
        ({"regex": "(a+)+$"}, "a" * 50_000 + "!", False),  # Never ends with backtracking.
    ],
    ids=range(7),
)
def test_text_pattern_ignores_case_and_spacing(rule, text, matches):
    assert TextPattern.model_validate(rule).matches(text) == matches
