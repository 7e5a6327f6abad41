"""A suggested fix adds to a rule, and only for mail that can be the feed's."""

import pytest

from mailtable_contracts import File
from mailtable_core.definitions.feed.match_rules import MatchInput
from mailtable_core.definitions.feed.match_suggestions import suggest_text_pattern
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.validation import dump_spec
from tests.support.harnesses.deployment import build_feed_spec

SPEC = build_feed_spec(subject={"contains": "Daily orders"}, filename={"glob": "orders-*.csv"})


def build_input(subject, file_sizes, sender="reports@acme.example"):
    files = [
        File(part=part, filename=name, size=size, sha256="")
        for part, (name, size) in enumerate(file_sizes.items())
    ]
    return MatchInput("reports", sender, subject, sender, subject, files)


def collect_fixes(mail, **changes):
    rules = Feed.model_validate(SPEC | changes).evaluate_rules(mail)
    return {key: value for rule in rules for key, value in (rule.additive_fix or {}).items()}


def test_fixed_feed_matches_both_the_usual_mail_and_next_months():
    files = {"cover.pdf": 900, "logo.png": 800, "sales_jan_2027.csv": 10}
    fixes = collect_fixes(build_input("Sales for January 2027", files, "bi@mail.acme.example"))
    feed = Feed.model_validate(SPEC | fixes)

    usual = feed.match(build_input("Daily orders", {"orders-1.csv": 1}))
    february = feed.match(
        build_input(
            "Sales for February 2027",
            {"cover.pdf": 9, "sales_feb_2027.csv": 1},
            "bi@mail.acme.example",
        )
    )
    assert [file.filename for file in (*usual.files, *february.files)] == [
        "orders-1.csv",
        "sales_feb_2027.csv",
    ]
    assert dump_spec(feed)["subject"] == [SPEC["subject"], {"glob": "Sales for *"}]
    assert dump_spec(Feed.model_validate(SPEC))["subject"] == SPEC["subject"]


def test_unrelated_sender_and_cover_letter_are_not_suggested():
    mail = build_input("Daily orders", {"cover.pdf": 9}, "reports@acme.example.evil.example")

    assert collect_fixes(mail) == {}
    assert collect_fixes(mail, format="pdf")["filename"][-1] == {"exact": "cover.pdf"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Stock, Monday 3rd March 2027", {"glob": "Stock, *"}),
        ("Umsatz März 2027", {"glob": "Umsatz *"}),
        ("Marketing summary", {"exact": "Marketing summary"}),
        ("January 2027", {"exact": "January 2027"}),
        ("", None),
    ],
)
def test_dates_become_wildcards_if_a_fixed_word_remains(text, expected):
    assert suggest_text_pattern(text) == expected
