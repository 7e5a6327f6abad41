"""Opening and closing breaches, their reminders, and the statuses of due times."""

import asyncio
from datetime import date

import pytest

from mailtable_core.definitions.feed import calendars
from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.monitoring.feeds import list_due_times, list_feeds
from mailtable_core.operations.monitoring.notifications import list_breaches
from mailtable_sla.repositories import due_times
from mailtable_sla.service import SlaService
from tests.support.harnesses.sla import (
    DAILY,
    get_notification_types,
    on_both_state_databases,
    parse_week_time,
)


@on_both_state_databases
async def test_breach_is_notified_once_and_reopens_after_recovery(sla_harness):
    await sla_harness.apply_definitions(expected_interval="1d", grace="2h")
    assert await sla_harness.advance_time("Tue 02:00") == []

    [overdue] = await sla_harness.advance_time("1s")
    assert (overdue["type"], overdue["feed"]) == ("feed-overdue", "orders")
    assert (overdue["cause"], overdue["deadline"]) == ("nothing_sent", "2030-01-08T02:00:00Z")
    sla_harness.restart()
    assert await sla_harness.advance_time("Thu 03:00") == []
    [breach] = await list_breaches(sla_harness.ctx)
    assert (breach.missed, breach.closed_at) == (3, None)

    await sla_harness.insert_delivery("Thu 04:00")
    [recovered] = await sla_harness.advance_time()
    assert (recovered["type"], recovered["breach_id"]) == ("feed-recovered", breach.id)
    assert [event["breach_id"] for event in await sla_harness.read_events("feed-recovered")] == [
        breach.id
    ]
    assert await sla_harness.advance_time("Fri 06:00") == []
    assert get_notification_types(await sla_harness.advance_time("1s")) == ["feed-overdue"]
    assert len({event["id"] for event in await sla_harness.read_events("feed-overdue")}) == 2


@on_both_state_databases
async def test_concurrent_replicas_open_one_breach(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.advance_time()
    sla_harness.now = parse_week_time("Mon 10:01")

    await asyncio.gather(*(SlaService(sla_harness.ctx).run_once() for _ in range(4)))

    assert get_notification_types(sla_harness.get_notifications()) == ["feed-overdue"]
    assert len(await sla_harness.read_events("feed-overdue")) == 1


async def test_business_day_schedule_has_no_weekend_breach(sla_harness):
    sla_harness.now = parse_week_time("Fri 00:00")
    await sla_harness.apply_definitions(schedule={"every": "business_day", "at": "09:00"})
    await sla_harness.insert_delivery("Fri 08:00")
    assert await sla_harness.advance_time("Sun 23:59") == []
    assert get_notification_types(await sla_harness.advance_time("9h2m")) == ["feed-overdue"]


async def test_correction_does_not_meet_next_due_time(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.insert_delivery("Mon 22:00")
    assert get_notification_types(await sla_harness.advance_time("Tue 10:01")) == ["feed-overdue"]
    assert await sla_harness.list_due_time_statuses() == ["Mon on_time", "Tue missing"]


@on_both_state_databases
@pytest.mark.parametrize("checks_between_arrivals", [True, False])
async def test_missed_due_time_remains_after_next_arrival(sla_harness, checks_between_arrivals):
    await sla_harness.apply_definitions(**DAILY)
    for arrival in ("Mon 09:30", "Wed 08:00", "Thu 15:00"):
        if checks_between_arrivals:
            await sla_harness.advance_time(arrival)
        await sla_harness.insert_delivery(arrival)
    await sla_harness.advance_time()

    assert await sla_harness.list_due_time_statuses() == [
        "Mon on_time",
        "Tue missing",
        "Wed on_time",
        "Thu late",
    ]
    status = await sla_harness.get_feed_status()
    assert (status.state, status.on_time_rate) == ("ok", 0.5)
    assert status.recent == ["on_time", "missing", "on_time", "late"]
    assert (status.next_due_at, status.deadline) == (
        parse_week_time("Fri 09:00"),
        parse_week_time("Fri 10:00"),
    )


@pytest.mark.parametrize("checks_between_arrivals", [True, False])
async def test_interval_feed_records_due_time_statuses(sla_harness, checks_between_arrivals):
    await sla_harness.apply_definitions(expected_interval="1d", grace="1h")
    for arrival in ("Mon 09:00", "Mon 09:10", "Wed 09:00", "Thu 15:00", "Fri 15:00"):
        if checks_between_arrivals:
            await sla_harness.advance_time(arrival)
        await sla_harness.insert_delivery(arrival)
    await sla_harness.advance_time()
    expected = ["on_time", "missing", "on_time", "late", "on_time"]
    assert (await sla_harness.get_feed_status()).recent == expected


@pytest.mark.parametrize("sla_options", [DAILY, {"expected_interval": "1d", "grace": "1h"}])
async def test_late_repair_fills_due_time_and_keeps_breach_open(sla_harness, sla_options):
    await sla_harness.apply_definitions(**sla_options)
    await sla_harness.insert_delivery("Mon 09:00")
    tuesday = await sla_harness.insert_delivery("Tue 09:00", "held")
    assert sorted(get_notification_types(await sla_harness.advance_time("Thu 12:00"))) == [
        "delivery-held",
        "feed-overdue",
    ]

    await sla_harness.finish_delivery(tuesday, "loaded")

    assert await sla_harness.advance_time() == []
    status = await sla_harness.get_feed_status()
    assert (status.overdue, status.last_received_at) == (True, parse_week_time("Tue 09:00"))
    assert status.recent == ["on_time", "on_time", "missing", "missing"]
    [breach] = await list_breaches(sla_harness.ctx)
    assert breach.missed == 2
    await sla_harness.insert_delivery("Thu 12:30")
    assert get_notification_types(await sla_harness.advance_time()) == ["feed-recovered"]


@pytest.mark.parametrize("sla_options", [DAILY, {"expected_interval": "1d"}])
async def test_last_arrival_is_monotonic_and_events_are_idempotent(sla_harness, sla_options):
    await sla_harness.apply_definitions(**sla_options)
    rows = [
        await sla_harness.insert_delivery(when) for when in ("Mon 08:00", "Wed 08:00", "Tue 08:00")
    ]
    await sla_harness.advance_time()
    before = await sla_harness.get_feed_status()
    for row in rows:
        await sla_harness.finish_delivery(row, "loaded")
    assert await sla_harness.advance_time() == []
    assert await sla_harness.get_feed_status() == before
    assert (before.last_received_at, before.recent) == (
        parse_week_time("Wed 08:00"),
        ["on_time"] * 3,
    )


@pytest.mark.parametrize("status", ["held", "duplicate", "superseded", "withdrawn", "waiting"])
async def test_unloaded_delivery_does_not_update_last_arrival(sla_harness, status):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00", status)
    await sla_harness.advance_time("Mon 10:01")
    feed_status = await sla_harness.get_feed_status()
    assert (feed_status.last_received_at, feed_status.overdue) == (None, True)


async def test_backfill_opens_no_breach(sla_harness):
    sla_harness.now = parse_week_time("Fri 12:00")
    await sla_harness.apply_definitions(expected_interval="1d")
    for day in ("Mon", "Tue", "Wed", "Thu", "Fri"):
        await sla_harness.insert_delivery(f"{day} 08:00")
        assert await sla_harness.advance_time() == []
    assert (await sla_harness.get_feed_status()).deadline == parse_week_time("Sat 08:00")


async def test_definition_edit_applies_immediately(sla_harness):
    await sla_harness.apply_definitions(expected_interval="1d")
    await sla_harness.advance_time("Mon 12:00")
    for _ in range(2):
        await sla_harness.apply_definitions(expected_interval="1h")
        assert (await sla_harness.get_feed_status()).overdue
        assert get_notification_types(await sla_harness.advance_time()) == ["feed-overdue"]
        await sla_harness.apply_definitions(expected_interval="1h", grace="1d")
        assert await sla_harness.advance_time() == []
    assert [breach.outcome for breach in await list_breaches(sla_harness.ctx)] == ["redefined"] * 2
    assert await sla_harness.list_due_time_statuses() == []


async def test_inactive_or_deleted_feed_opens_no_breach(sla_harness):
    await sla_harness.apply_definitions(**DAILY, active=False)
    await sla_harness.insert_delivery("Mon 08:00", "held")
    assert await sla_harness.advance_time("Wed 12:00") == []
    assert (
        (await sla_harness.get_feed_status()).state,
        await sla_harness.read_events("feed-overdue"),
    ) == ("inactive", [])

    await sla_harness.apply_definitions(**DAILY)
    assert get_notification_types(await sla_harness.advance_time("Thu 10:01")) == ["feed-overdue"]
    assert await sla_harness.list_due_time_statuses() == ["Thu missing"]
    document = sla_harness.directory / "feeds.yaml"
    document.write_text(document.read_text().replace('"orders": {', '"other": {"active": false,'))
    await apply_file(sla_harness.ctx, document, prune=True)
    assert await sla_harness.advance_time("1d") == []
    assert await list_breaches(sla_harness.ctx, open_only=True) == []


async def test_reminder_repeats_and_escalates(sla_harness):
    escalation_options = {
        "escalation_kind": "webhook",
        "escalation_target": f"{sla_harness.receiver.url}/boss",
    }
    await sla_harness.apply_definitions(
        **DAILY, repeat_every="4h", escalate_after="6h", **escalation_options
    )
    stages = {}
    for when in ("Mon 10:01", "Mon 14:00", "Mon 14:01", "Mon 16:00", "Mon 18:00", "Mon 18:01"):
        stages[when[4:]] = " ".join(
            notice["stage"] for notice in await sla_harness.advance_time(when)
        )
    assert stages == {
        "10:01": "first",
        "14:00": "",
        "14:01": "repeat",
        "16:00": "escalation",
        "18:00": "",
        "18:01": "repeat",
    }
    await sla_harness.insert_delivery("Mon 19:00")
    assert get_notification_types(await sla_harness.advance_time()) == ["feed-recovered"] * 2
    assert sum(request.path.endswith("boss") for request in sla_harness.receiver.requests) == 2
    assert len(await sla_harness.read_events("feed-overdue")) == 1


@pytest.mark.parametrize("snooze_origin", ["definition", "operation"])
async def test_snooze_defers_reminder(sla_harness, snooze_origin):
    await sla_harness.apply_definitions(
        **DAILY, snooze_until="2030-01-09" if snooze_origin == "definition" else None
    )
    if snooze_origin == "operation":
        await sla_harness.snooze_feed("orders", date(2030, 1, 9))
    assert await sla_harness.advance_time("Tue 23:59") == []
    assert len(await sla_harness.read_events("feed-overdue")) == 1
    assert (await sla_harness.get_feed_status()).snoozed_until == parse_week_time("Wed 00:00")
    assert get_notification_types(await sla_harness.advance_time("Wed 00:00")) == ["feed-overdue"]


async def test_snooze_can_be_cancelled_and_rejects_past_time(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.snooze_feed("orders", parse_week_time("Fri 00:00"))
    assert await sla_harness.advance_time("Mon 11:00") == []
    await sla_harness.snooze_feed("orders", None)
    assert get_notification_types(await sla_harness.advance_time()) == ["feed-overdue"]
    with pytest.raises(PermanentError, match="future"):
        await sla_harness.snooze_feed("orders", parse_week_time("Mon 10:00"))


async def test_due_time_history_is_bounded(sla_harness):
    await sla_harness.apply_definitions(schedule="* * * * *")
    assert get_notification_types(await sla_harness.advance_time("Wed 00:00")) == ["feed-overdue"]
    await sla_harness.advance_time("1h")
    assert (
        len(await list_due_times(sla_harness.ctx, "orders", limit=None))
        == due_times.MAX_STORED_DUE_TIMES
    )


async def test_feeds_are_filtered_by_state_and_name(sla_harness):
    feeds = {
        "fine": sla_harness.build_feed_spec(),
        "new": sla_harness.build_feed_spec(),
        "quiet": sla_harness.build_feed_spec(**DAILY),
    }
    await sla_harness.apply_definitions(feeds | {"off": sla_harness.build_feed_spec(active=False)})
    await sla_harness.insert_delivery("Mon 11:00", feed="fine")
    await sla_harness.advance_time()
    states = sorted(status.state for status in await list_feeds(sla_harness.ctx))
    assert states == ["inactive", "ok", "overdue", "waiting"]
    [overdue_feed] = await list_feeds(sla_harness.ctx, state="overdue")
    assert (overdue_feed.name, overdue_feed.cause) == ("quiet", "nothing_sent")
    assert [feed.name for feed in await list_feeds(sla_harness.ctx, limit=2, offset=1)] == [
        "new",
        "off",
    ]
    assert [feed.name for feed in await list_feeds(sla_harness.ctx, search="UIE")] == ["quiet"]


async def test_invalid_calendar_does_not_affect_other_feeds(sla_harness, monkeypatch):
    broken = sla_harness.build_feed_spec(schedule={"cron": "0 9 * * *", "holidays": "US"})
    await sla_harness.apply_definitions(
        {"broken": broken, "orders": sla_harness.build_feed_spec(**DAILY)}
    )
    load_calendar = calendars.load_holiday_calendar
    monkeypatch.setattr(
        calendars, "load_holiday_calendar", lambda code, year: load_calendar("Atlantis", year)
    )
    assert [notice["feed"] for notice in await sla_harness.advance_time("Mon 11:00")] == ["orders"]
