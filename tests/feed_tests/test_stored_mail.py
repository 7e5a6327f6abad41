"""`mailtable add-test` and `apply --dry-run`, on mail that an installation has stored."""

import json
from pathlib import Path

import pytest

from mailtable.feed_tests.yaml_edit import insert_test_item
from tests.support.factories.mail import build_mail

DEFINITIONS = """\
inboxes:
  reports: {host: imap.example.com, username: data, password: {env: UNSET_PASSWORD}}
destinations:
  warehouse: {url: 'sqlite:///warehouse.db'}
feeds:
  orders:   # Owned by sales.
    inbox: reports
    sender: {domain: acme.example}
    destination: warehouse
    table: orders
    columns:
      - {name: sku}
      - {name: price, type: decimal}

# The end.
"""


@pytest.fixture
def delivery_ids(run_cli):
    """Import a file that loads and one that is held. Return their deliveries' ids by status."""
    Path("feeds.yaml").write_text(DEFINITIONS)
    Path("good.eml").write_bytes(build_mail({"März orders.csv": "sku,price\nA,1.50\n"}))
    Path("bad.eml").write_bytes(build_mail({"bad.csv": "sku,price\nB,x\n"}))
    run_cli("apply", "feeds.yaml")
    run_cli("import", "good.eml", "bad.eml", code=1)
    return {item["status"]: item["id"][:8] for item in json.loads(run_cli("deliveries", "--json"))}


def test_deliveries_become_tests_that_detect_a_change(run_cli, delivery_ids):
    loaded_id, held_id = delivery_ids["loaded"], delivery_ids["held"]

    run_cli("add-test", loaded_id, "feeds.yaml")
    run_cli("add-test", held_id, "feeds.yaml", "--message")

    text = Path("feeds.yaml").read_text()
    assert text == DEFINITIONS.replace(
        "decimal}\n",
        f"""decimal}}
    tests:
      - sample: "samples/orders/{loaded_id}-M_rz_orders.csv"
        filename: "März orders.csv"
        sender: "reports@acme.example"
        subject: "Daily orders"
        expected: "samples/orders/{loaded_id}.rows.csv"
      - sample: "samples/orders/{held_id}.eml"
        expected_reason: "bad_value"
""",
    )
    assert "2 passed" in run_cli("test", "feeds.yaml")
    assert "already has a test" in run_cli("add-test", held_id, "feeds.yaml", code=1)
    Path("feeds.yaml").write_text(text.replace("type: decimal", "type: integer"))
    assert "1 passed, 1 failed" in run_cli("test", "feeds.yaml", code=1)


def test_dry_run_prints_the_impact(run_cli, delivery_ids):
    edit = "    null_words: [x]\n    required_columns: [sku]\n    max_rows: 0\n    columns:"
    Path("feeds.yaml").write_text(DEFINITIONS.replace("    columns:", edit))

    output = run_cli("apply", "feeds.yaml", "--dry-run")

    assert "Compared on 2 recent messages: 1 file would be held." in output
    assert "März orders.csv: loads 1 row -> held (too_many_rows)" in output
    assert "bad.csv: held (bad_value) -> held (too_many_rows)" in output


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "feeds:\n  a:\n    tests:\n    - sample: x\n    table: t\n  b: {}\n",
            'feeds:\n  a:\n    tests:\n    - sample: x\n    - sample: "y"\n    table: t\n  b: {}\n',
        ),
        (
            "feeds:\r\n  a:\r\n    table: t",
            'feeds:\r\n  a:\r\n    table: t\r\n    tests:\r\n      - sample: "y"\r\n',
        ),
        ("feeds:\n  a: {table: t}\n", None),
        ("feeds:\n  a:\n    tests: [{sample: x}]\n", None),
        ("feeds:\n  a: &base\n    table: t\n  b:\n    <<: *base\n", None),
        ("defaults:\n  tests: [{sample: x}]\nfeeds:\n  a:\n    table: t\n", None),
    ],
)
def test_test_is_inserted_only_if_nothing_else_changes(before, after):
    assert insert_test_item(before, "a", {"sample": "y"}) == after
