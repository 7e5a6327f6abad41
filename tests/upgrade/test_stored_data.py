"""The present code continues from what release 0.1.0 stored."""

import time
from datetime import UTC, datetime

import pytest

from tests.upgrade.databases import fetch_rows
from tests.upgrade.fixture import (
    USER_NAME,
    USER_PASSWORD,
    read_mail,
    read_manifest,
    restore_destination,
    restore_installation,
)
from tests.upgrade.mails import FIRST_POLL, HEADER, TYPES_HEADER, TYPES_VALUES, build_mail

# After the two mails whose events the release left unsent have loaded.
EXPECTED_ROWS = {
    "orders": [("A", 1), ("B", 2), ("C", 3), ("D", 4)],
    "prices": [("A", 10), ("B", 21), ("E", 50)],
    "stock": [("A", 7), ("C", 8)],
    "sales": [("A", 100), ("A", 201)],
    "types": [("Ä", 1)],
    "rates": [("A", 2)],  # The file that a future-dated mail had superseded.
}


@pytest.fixture
def installation(empty_installation):
    restore_installation(empty_installation)
    return empty_installation


def get_tables(installation):
    return {table: installation.get_rows(table) for table in EXPECTED_ROWS}


def get_statuses(deliveries):
    return {filename: delivery["status"] for filename, delivery in deliveries.items()}


def count_rows(installation, source):
    return fetch_rows(installation.state_url, f"SELECT count(*) FROM {source}")[0][0]


def rescan_mailbox(installation):
    """Read all mail again. The test's mailbox has another UIDVALIDITY than the release's."""
    installation.run_command("rescan", "reports", "--since", "beginning")
    installation.run_command("run", "--once", exit_codes=(0, 1))


def add_new_mail(installation, filename, content):
    installation.mailbox.add_mail(build_mail(filename, content), time.time())


def test_upgrade_consumes_old_events_and_rescan_duplicates_nothing(installation):
    manifest = read_manifest(installation.backend)
    released = manifest["deliveries"]
    statuses = set(get_statuses(released).values())
    assert statuses == {"loaded", "held", "duplicate", "superseded", "withdrawn"}
    assert count_rows(installation, "mailtable_outbox WHERE sent_at IS NULL") >= 2
    assert installation.get_rows("rates") == [("A", 1)]

    installation.run_command("migrate")
    deliveries = installation.get_deliveries()
    # The migration corrects the future INTERNALDATE, and queues the file that it superseded.
    released["rates-superseded.csv"]["status"] = "waiting"
    for delivery in deliveries.values():
        assert datetime.fromisoformat(delivery["received_at"]) <= datetime.now(UTC)
    assert deliveries.keys() == released.keys()
    for filename, expected in released.items():
        assert {key: deliveries[filename][key] for key in expected} == expected
    # The restore gave every table a new physical id, which is no finding. The unsent events are.
    findings = installation.get_json("audit", exit_codes=(0, 1))["findings"]
    assert {finding["code"] for finding in findings} <= {"not_routed", "no_delivery"}

    # Nothing polls here, so only the unsent events can load the two mails.
    installation.run_command("run", "router", "loader", "--once")
    assert get_tables(installation) == EXPECTED_ROWS
    assert ("D", "south") in installation.get_rows("orders", "sku, region")

    # The date excludes the malformed event behind the fixture's dead letter.
    installation.run_command("events", "discard", "--all")
    installation.run_command("events", "republish", "--since", "2026-01-06")
    # The new mail proves that the poll ran, with the password that the release encrypted.
    add_new_mail(installation, "orders-new.csv", HEADER + "N,5\n")
    rescan_mailbox(installation)

    new_files = (
        "orders-routed.csv",
        "prices-collected.csv",
        "orders-new.csv",
        "rates-superseded.csv",
    )
    expected_statuses = get_statuses(released) | dict.fromkeys(new_files, "loaded")
    expected_rows = EXPECTED_ROWS | {"orders": [*EXPECTED_ROWS["orders"], ("N", 5)]}
    assert get_statuses(installation.get_deliveries()) == expected_statuses
    assert get_tables(installation) == expected_rows
    assert count_rows(installation, "mailtable_messages") == len(manifest["internal_dates"]) + 1
    assert count_rows(installation, "mailtable_outbox WHERE sent_at IS NULL") == 0
    assert count_rows(installation, "mailtable_dead_letters") == 0
    assert installation.get_json("audit")["findings"] == []


def test_held_file_retries_and_new_mail_loads_in_every_mode(installation):
    installation.apply_definitions(POLICY="ignore")
    installation.run_command("retry", "--all")
    assert ("H", 40) in installation.get_rows("prices")

    add_new_mail(installation, "orders-repeated.csv", FIRST_POLL["orders-first.csv"])
    add_new_mail(installation, "types-20260105-again.csv", TYPES_HEADER + "B,2," + TYPES_VALUES)
    add_new_mail(installation, "prices-new.csv", HEADER + "A,11\n")
    add_new_mail(installation, "rates-new.csv", HEADER + "A,3\n")
    add_new_mail(installation, "stock-new.csv", HEADER + "A,9\nD,9\n")
    add_new_mail(installation, "sales-20260104-new.csv", HEADER + "A,101\n")
    rescan_mailbox(installation)

    # These two need the content_key and the period_key that the release wrote to the ledger.
    statuses = get_statuses(installation.get_deliveries())
    assert statuses["orders-repeated.csv"] == "duplicate"
    assert statuses["types-20260105-again.csv"] == "held"
    assert get_tables(installation) == EXPECTED_ROWS | {
        "prices": [("A", 11), ("B", 21), ("E", 50), ("H", 40)],
        "rates": [("A", 3)],
        "stock": [("A", 9), ("D", 9)],
        "sales": [("A", 101), ("A", 201)],
    }


@pytest.mark.parametrize("empty_installation", ["postgres"], indirect=True)
def test_released_ledger_prevents_duplicates_without_state(empty_installation):
    installation = empty_installation
    restore_destination(installation)
    installation.apply_definitions()
    internal_dates = read_manifest(installation.backend)["internal_dates"]
    for name in ("orders-first.eml", "orders-undone.eml", "orders-routed.eml"):
        installation.mailbox.add_mail(read_mail(name), internal_dates[name])

    installation.run_command("run", "--once", exit_codes=(0, 1))

    assert installation.get_rows("orders") == EXPECTED_ROWS["orders"]
    # Recognition by message_key restores the status. By content_key it would be "duplicate".
    assert get_statuses(installation.get_deliveries()) == {
        "orders-first.csv": "loaded",
        "orders-undone.csv": "withdrawn",
        "orders-routed.csv": "loaded",
    }


@pytest.mark.parametrize("empty_installation", ["sqlite", "postgres"], indirect=True)
def test_released_password_token_and_originals_are_usable(installation):
    manifest = read_manifest(installation.backend)
    message_id = manifest["deliveries"]["orders-first.csv"]["message_id"]
    original = installation.run_command("message", message_id, "--original")
    assert original == read_mail("orders-first.eml")

    with installation.serve_http("console") as client:
        assert client.get("/api/v1/feeds").status_code == 401
        headers = {"Authorization": f"Bearer {manifest['token']}"}
        assert client.get("/api/v1/feeds", headers=headers).status_code == 200

        assert client.get("/").status_code != 200
        client.post("/sign-in", data={"name": USER_NAME, "password": USER_PASSWORD})
        for path in ("/", *(f"/deliveries/{d['id']}" for d in manifest["deliveries"].values())):
            assert client.get(path).status_code == 200, path
