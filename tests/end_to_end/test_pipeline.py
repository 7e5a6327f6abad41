"""The same promises in both deployments: one process, and four on Kafka."""

from decimal import Decimal

import pytest

from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.loader import EXTENDED_MARIADB
from tests.support.wait import wait_until

pytestmark = pytest.mark.parametrize("deployment", ["embedded", "kafka"], indirect=True)


@pytest.mark.parametrize("warehouse", ["postgres", EXTENDED_MARIADB], indirect=True)
def test_mails_load_exactly_once_and_mailbox_is_unchanged(deployment, warehouse):
    files = [f"sku,price\nA{n},{n}.50\nKöln {n},0.25\n" for n in range(200)]
    deployment.account.deliver(*(build_mail({"orders.csv": file}) for file in files))
    flags = deployment.account.fetch_flags()
    deployment.apply()
    expected = {(f"A{n}", Decimal(f"{n}.50")) for n in range(200)}
    expected |= {(f"Köln {n}", Decimal("0.25")) for n in range(200)}

    deployment.start()
    wait_until(lambda: len(warehouse.fetch_rows("orders")) >= 400, 90)
    wait_until(lambda: len(deployment.read_events("delivery-loaded")) >= 200)
    deployment.stop()
    deployment.run("run", "--once")

    rows = warehouse.fetch_rows("orders", "sku, price")
    assert len(rows) == 400
    assert set(rows) == expected
    assert len({event["id"] for event in deployment.read_events("delivery-loaded")}) == 200
    assert deployment.account.fetch_flags() == flags


def test_held_file_does_not_block_later_files_and_overdue_is_reported_once(deployment, warehouse):
    deployment.account.deliver(
        build_mail({"bad.csv": "sku,price\nA1,1.50\nA2,twelve\n"}),
        build_mail({"good.csv": "sku,price\nB1,2.50\n"}),
        build_mail({"other.csv": "sku,price\nC1,1\n"}, sender="x@notacme.example"),
    )
    quiet = build_feed_spec(
        sender={"domain": "quiet.example"}, table="quiet", expected_interval="0.1s"
    )
    deployment.apply({"orders": build_feed_spec(expected_interval="1d"), "quiet": quiet})

    first = deployment.run("run", "--once", code=1)
    deployment.run("run", "--once")

    assert warehouse.fetch_rows("orders", "sku") == [("B1",)]
    good, bad = deployment.run_json("deliveries")
    assert (good["status"], good["rows"], bad["status"]) == ("loaded", 1, "held")
    assert "Row 3, column price: 'twelve'" in bad["reason"]
    assert [message["feeds"] for message in deployment.run_json("messages")] == [
        [],
        ["orders"],
        ["orders"],
    ]
    assert {f["name"]: f["overdue"] for f in deployment.run_json("feeds")} == {
        "orders": False,
        "quiet": True,
    }
    assert [event["feed"] for event in deployment.read_events("feed-overdue")] == ["quiet"]
    [held] = deployment.read_events("delivery-held")
    assert (held["code"], held["row"], held["column"]) == ("bad_value", 3, "price")
    for secret in ("twelve", "imap-secret", "pg-secret"):
        assert secret not in first.stdout + first.stderr + str(held)
