"""The cause of an open breach changes as soon as mail arrives."""

import pytest

from tests.support.harnesses.sla import (
    DAILY,
    get_notification_types,
    on_both_state_databases,
    parse_week_time,
)


async def open_breach(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.advance_time("Mon 10:01")
    assert (await sla_harness.get_feed_status()).cause == "nothing_sent"


@pytest.mark.parametrize("status", ["held", "duplicate", "superseded"])
async def test_event_updates_cause_without_deadline_check(sla_harness, status):
    await open_breach(sla_harness)
    await sla_harness.insert_delivery("Mon 10:02", status)
    assert (await sla_harness.get_feed_status()).cause == status


@on_both_state_databases
async def test_heartbeat_updates_cause_without_second_reminder(sla_harness):
    await open_breach(sla_harness)
    await sla_harness.insert_near_miss("Mon 10:01", "subject", "Orders, renamed")
    assert await sla_harness.advance_time("15s") == []
    assert (await sla_harness.get_feed_status()).cause == "unmatched"

    await sla_harness.insert_delivery("Mon 10:02", "waiting")
    assert await sla_harness.advance_time("15s") == []
    assert (await sla_harness.get_feed_status()).cause == "waiting"

    await sla_harness.record_outage()
    assert await sla_harness.advance_time("15s") == []
    assert (await sla_harness.get_feed_status()).cause == "destination_down"


@pytest.mark.parametrize(
    ("rules", "expected_cause", "expected_text"),
    [
        ({}, "not_replayed", "`mailtable replay --feed orders`"),
        ({"subject": {"exact": "Stock"}}, "unmatched", "subject rule"),
        ({"sender": {"domain": "other.example"}}, "nothing_sent", "Nothing was sent"),
        ({"load_from": "2030-01-07T08:15:00Z"}, "nothing_sent", "Nothing was sent"),
    ],
)
async def test_cause_reports_mail_that_predates_feed(
    sla_harness, rules, expected_cause, expected_text
):
    sla_harness.now = parse_week_time("Mon 08:00")
    await sla_harness.insert_message("Mon 08:00", feeds=[])
    sla_harness.now = parse_week_time("Mon 08:30")
    await sla_harness.apply_definitions(**DAILY, **rules)

    assert get_notification_types(await sla_harness.advance_time("Mon 10:01")) == ["feed-overdue"]

    status = await sla_harness.get_feed_status()
    assert status.cause == expected_cause
    assert expected_text in status.detail
