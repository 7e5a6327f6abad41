"""The cause in each reminder, and one notification for a problem that affects many feeds."""

import pytest
from sqlalchemy import update

from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.operations.collection.inboxes import pause_ingestion
from mailtable_core.state.tables.loader import deliveries
from tests.support.harnesses.sla import (
    DAILY,
    get_notification_types,
    on_both_state_databases,
    parse_week_time,
)


async def advance_to_reminder(sla_harness, when="Mon 10:01"):
    """Return the reminder's cause and detail, after checking that the event has the same."""
    [notice] = [
        item for item in await sla_harness.advance_time(when) if item["type"] == "feed-overdue"
    ]
    [event] = await sla_harness.read_events("feed-overdue")
    assert (event["cause"], event["detail"]) == (notice["cause"], notice["lines"][0])
    for secret_text in ("twelve", "unmasked", "hook-secret"):
        assert secret_text not in f"{notice} {event}"
    return notice["cause"], notice["lines"][0]


@on_both_state_databases
async def test_unmatched_cause_includes_rule_and_subject(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_near_miss("Mon 08:00", "subject", "Orders, renamed")
    await sla_harness.insert_near_miss("Mon 08:30", "subject", "Stock", feeds=["stock"])
    cause, text = await advance_to_reminder(sla_harness)
    assert cause == "unmatched"
    assert '"Orders, renamed"' in text
    assert "subject rule" in text


@pytest.mark.parametrize(
    ("status", "text"),
    [
        ("held", "held: bad_value, row 3, column price"),
        ("duplicate", "loaded before"),
        ("superseded", "newer data"),
        ("withdrawn", "withdrew"),
    ],
)
async def test_unloaded_delivery_status_is_cause(sla_harness, status, text):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00", status)
    cause, detail = await advance_to_reminder(sla_harness)
    assert cause == status
    assert text in detail


async def test_destination_outage_is_cause(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00", "waiting")
    await sla_harness.record_outage()
    cause, text = await advance_to_reminder(sla_harness)
    assert cause == "destination_down"
    assert text.endswith("destination warehouse: No answer.")


async def test_failing_link_is_not_a_destination_outage(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00", "waiting")
    await sla_harness.ctx.state.execute(update(deliveries).values(part=PENDING_LINK_PART))
    await sla_harness.record_outage()
    await sla_harness.advance_time("Mon 10:01")
    cause, text = await advance_to_reminder(sla_harness, "Mon 10:12")
    assert cause == "waiting"
    assert text.endswith("The linked file has not been downloaded. No answer.")


async def test_failed_message_is_cause(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_message("Mon 08:00", failed=True, problem="Too large.")
    await sla_harness.advance_time("Mon 08:01")
    cause, text = await advance_to_reminder(sla_harness)
    assert (cause, text[-10:]) == ("unreadable", "Too large.")


@on_both_state_databases
async def test_failed_message_is_notified_once_without_schedule(sla_harness):
    await sla_harness.apply_definitions(filename={"glob": "*.csv"})
    message = await sla_harness.insert_message("Mon 08:00", failed=True, problem="Too large.")
    await sla_harness.insert_message(
        "Mon 08:00", failed=True, problem="Theirs.", sender="x@other.example"
    )
    await sla_harness.insert_message(
        "Mon 08:00", failed=True, problem="Passing.", retry_at=sla_harness.now
    )

    [notice] = await sla_harness.advance_time("Mon 08:01")

    assert (notice["type"], notice["cause"], notice["count"]) == ("delivery-held", "unreadable", 1)
    assert notice["lines"][0].endswith('"Daily orders" could not be collected. Too large.')
    assert notice["url"].endswith(f"messages/{message}")
    assert (
        await sla_harness.advance_time("Tue 08:01")
        == await sla_harness.advance_time("Wed 08:01")
        == []
    )


async def test_failed_message_of_other_feed_is_not_cause(sla_harness):
    await sla_harness.apply_definitions(**DAILY, subject={"exact": "Stock"})
    await sla_harness.insert_message("Mon 08:00", failed=True, problem="Too large.")
    assert (await advance_to_reminder(sla_harness))[0] == "nothing_sent"


@pytest.mark.parametrize(
    ("inbox_problem", "cause", "text"),
    [
        ("failing", "inbox_failing", "Sign-in refused."),
        ("unpolled", "inbox_failing", "Is the collector running?"),
        ("paused", "inbox_paused", "Ingestion is paused"),
        ("disabled", "inbox_paused", "is disabled"),
    ],
)
async def test_inbox_problem_is_cause(sla_harness, inbox_problem, cause, text):
    await sla_harness.apply_definitions(**DAILY, inbox={"enabled": inbox_problem != "disabled"})
    await sla_harness.advance_time()
    sla_harness.polling = False
    if inbox_problem == "failing":
        await sla_harness.fail_inbox()
    if inbox_problem == "paused":
        await pause_ingestion(sla_harness.ctx)
    actual_cause, detail = await advance_to_reminder(sla_harness)
    assert actual_cause == cause
    assert text in detail


@pytest.mark.parametrize("sla_options", [DAILY, {"expected_interval": "1d"}])
async def test_problem_before_last_arrival_is_not_cause(sla_harness, sla_options):
    await sla_harness.apply_definitions(**sla_options)
    await sla_harness.insert_near_miss("Mon 07:00", "filename", "Daily orders")
    loaded = await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.insert_delivery("Mon 08:00", "held", message=loaded["message_id"])
    if "schedule" in sla_options:
        await sla_harness.insert_delivery("Mon 15:00", "duplicate")
    assert (await advance_to_reminder(sla_harness, "Tue 10:01"))[0] == "nothing_sent"


@on_both_state_databases
async def test_inbox_incident_sends_one_notification_per_target(sla_harness):
    feeds = {
        f"feed-{index:02}": sla_harness.build_feed_spec(
            expected_interval=f"{1 + index // 10}h",
            reminder_target=f"{sla_harness.receiver.url}/{index % 2}",
        )
        for index in range(40)
    }
    await sla_harness.apply_definitions(feeds)
    await sla_harness.fail_inbox()

    first = await sla_harness.advance_time("61m")
    await sla_harness.fail_inbox(failures=9)
    later = [notice for _ in range(4) for notice in await sla_harness.advance_time("1h")]

    assert [(item["cause"], len(item["feeds"])) for item in first] == [("inbox_failing", 5)] * 2
    assert later == []
    assert len(await sla_harness.read_events("feed-overdue")) == 40

    await sla_harness.restore_inbox()
    for name in list(feeds)[1:]:
        await sla_harness.insert_delivery("Mon 05:00", feed=name)
    recovery_notices = await sla_harness.advance_time("15s")
    assert sorted(get_notification_types(recovery_notices)) == [
        "feed-overdue",
        "inbox-recovered",
        "inbox-recovered",
    ]
    assert [(item["feed"], item["cause"]) for item in recovery_notices if item["cause"]] == [
        ("feed-00", "nothing_sent")
    ]
    assert len(await sla_harness.read_events("feed-recovered")) == 39


async def test_inbox_incident_repeats_once_for_all_feeds(sla_harness):
    await sla_harness.apply_definitions(
        {name: sla_harness.build_feed_spec(**DAILY, repeat_every="4h") for name in "abc"}
    )
    await sla_harness.fail_inbox()
    counts = [
        len(await sla_harness.advance_time(when))
        for when in ("Mon 10:01", "Mon 13:00", "Mon 14:01")
    ]
    assert counts == [1, 0, 1]


async def test_persistent_inbox_failure_is_notified_without_deadline(sla_harness):
    await sla_harness.apply_definitions(
        {"a": sla_harness.build_feed_spec(), "b": sla_harness.build_feed_spec(**DAILY)}
    )
    await sla_harness.fail_inbox(failures=2)
    assert await sla_harness.advance_time("1m") == []
    await sla_harness.fail_inbox(failures=3)
    [notice] = await sla_harness.advance_time("1m")
    assert (notice["type"], notice["feeds"]) == ("inbox-failing", ["a", "b"])
    assert await sla_harness.advance_time("1d") == []


async def test_single_failed_poll_sends_no_notification(sla_harness):
    await sla_harness.apply_definitions()
    await sla_harness.fail_inbox()
    await sla_harness.advance_time("1m")
    await sla_harness.restore_inbox()
    await sla_harness.advance_time("1m")
    assert sla_harness.receiver.requests == []


@on_both_state_databases
async def test_many_held_files_send_one_notice_and_one_summary(sla_harness):
    await sla_harness.apply_definitions(
        {"orders": sla_harness.build_feed_spec(), "stock": sla_harness.build_feed_spec()}
    )
    first = await sla_harness.insert_delivery("Mon 08:00", "held")
    [notice] = await sla_harness.advance_time()
    assert (notice["type"], notice["cause"], notice["count"]) == ("delivery-held", "held", 1)
    assert "bad_value, row 3, column price" in notice["lines"][0]
    assert "twelve" not in str(notice)

    for index in range(14):
        row = await sla_harness.insert_delivery(
            "Mon 08:01", "held", feed=("orders", "stock")[index % 2]
        )
        assert await sla_harness.advance_time() == []
    await sla_harness.finish_delivery(first, "held")
    await sla_harness.finish_delivery(row, "withdrawn")

    [summary] = await sla_harness.advance_time("Mon 08:10")
    assert (summary["count"], summary["feeds"]) == (13, ["orders", "stock"])
    assert len(summary["lines"]) == 11
    assert await sla_harness.advance_time("1d") == []


@on_both_state_databases
async def test_on_time_mail_during_downtime_opens_no_breach(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.advance_time()
    sla_harness.now, sla_harness.polling = parse_week_time("Mon 12:00"), False
    sla_harness.restart()

    await sla_harness.advance_time("1s")  # The collector has yet to start.
    await sla_harness.update_checkpoint(last_attempt_at=sla_harness.now)
    await sla_harness.advance_time("2m")  # The collector is fetching.
    message = await sla_harness.insert_message("Mon 08:00")
    sla_harness.polling = True
    await sla_harness.advance_time("1s")  # The router has yet to see the mail.
    delivery = await sla_harness.insert_delivery("Mon 08:00", "waiting", message=message)
    await sla_harness.advance_time("1s")
    await sla_harness.finish_delivery(delivery, "loaded")
    await sla_harness.advance_time("1s")

    assert (sla_harness.receiver.requests, await sla_harness.read_events("feed-overdue")) == (
        [],
        [],
    )
    assert await sla_harness.list_due_time_statuses() == ["Mon on_time"]


async def test_breach_after_downtime_opens_once_inbox_is_polled(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    sla_harness.now, sla_harness.polling = parse_week_time("Mon 12:00"), False
    sla_harness.restart()
    assert await sla_harness.advance_time() == []
    sla_harness.polling = True
    assert (await advance_to_reminder(sla_harness, "1s"))[0] == "nothing_sent"


async def test_stopped_loader_delays_reminder_until_catch_up_timeout(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00", "waiting")
    assert await sla_harness.advance_time("Mon 10:01") == []
    cause, text = await advance_to_reminder(sla_harness, "Mon 10:11")
    assert cause == "waiting"
    assert "Is the loader running?" in text
