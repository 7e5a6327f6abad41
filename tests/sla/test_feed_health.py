"""One health computation reports every problem to the feed list, the doctor and the metrics."""

from typing import get_args

import pytest
from sqlalchemy import Engine, event, update

from mailtable_core.metrics.state_metrics import read_metrics
from mailtable_core.operations.collection.inboxes import pause_ingestion
from mailtable_core.operations.monitoring import doctor
from mailtable_core.operations.monitoring.feeds import list_feeds
from mailtable_core.queries.health.problems import ProblemCode
from mailtable_core.rpc.messages import DestinationCheck
from mailtable_core.state.tables.sla import notifications
from tests.support.harnesses.sla import DAILY, on_both_state_databases, parse_week_time


async def create_problem(sla_harness, code):
    match code:
        case "overdue":
            await sla_harness.advance_time("Tue 10:01")
        case "held_files":
            await sla_harness.insert_delivery("Mon 08:01", "held")
        case "unreadable_mail":
            await sla_harness.insert_message("Mon 08:01", failed=True, problem="Too large.")
            await sla_harness.advance_time("1m")
        case "inbox_disabled":
            await sla_harness.apply_definitions(**DAILY, inbox={"enabled": False})
        case "ingestion_paused":
            await pause_ingestion(sla_harness.ctx)
        case "inbox_failing":
            await sla_harness.fail_inbox()
        case "inbox_not_polled":
            sla_harness.polling = False
            await sla_harness.advance_time("5h")
        case "messages_stuck":
            await sla_harness.insert_message("Mon 08:00")
            await sla_harness.advance_time("11m")
        case "destination_down":
            await sla_harness.insert_delivery("Mon 08:01", "waiting")
            await sla_harness.record_outage()
        case "deliveries_stuck":
            await sla_harness.insert_delivery("Mon 08:01", "waiting")
            await sla_harness.advance_time("11m")
        case "table_changed":
            await sla_harness.record_table_incident()
        case "reminder_failing":
            await sla_harness.insert_delivery("Mon 08:01", "duplicate")
            await sla_harness.advance_time()
            failing = {"sent_at": None, "failure": "HTTP 500.", "next_attempt_at": sla_harness.now}
            await sla_harness.ctx.state.execute(update(notifications).values(failing))
        case "deadlines_not_checked":
            sla_harness.now = parse_week_time("Mon 08:11")
            await sla_harness.record_poll()


async def define_healthy_feed(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.advance_time()
    assert (await sla_harness.get_feed_status()).health == "healthy"


async def get_problem_codes(sla_harness):
    return [problem.code for problem in (await sla_harness.get_feed_status()).problems]


async def skip_request(*arguments, **options):
    return DestinationCheck(ok=True, server=None, problem=None, tables=[])


ERROR_CODES = {
    "inbox_failing",
    "messages_stuck",
    "destination_down",
    "deliveries_stuck",
    "table_changed",
    "reminder_failing",
}


@pytest.mark.parametrize("code", get_args(ProblemCode))
async def test_problem_is_reported_by_status_metrics_and_doctor(sla_harness, code, monkeypatch):
    # No collector or loader runs here, so the doctor's connection checks are replaced.
    monkeypatch.setattr(doctor, "send_request", skip_request)
    monkeypatch.setattr(doctor, "check_destination", skip_request)
    expected_severity = "error" if code in ERROR_CODES else "warning"
    await define_healthy_feed(sla_harness)

    await create_problem(sla_harness, code)

    assert await get_problem_codes(sla_harness) == [code]
    [status] = await list_feeds(sla_harness.ctx, health=expected_severity)
    assert status.state == ("overdue" if code == "overdue" else "ok")
    assert "twelve" not in str(status)
    samples = await sla_harness.ctx.state.read(
        read_metrics, await sla_harness.ctx.get_catalog(), sla_harness.now, True
    )
    assert ("feed_healthy", 0, "orders") in samples
    assert ("feeds_with_problem", 1, code) in samples
    findings = [
        finding
        for finding in await doctor.run_doctor(sla_harness.ctx)
        if finding.subject != "events"
    ]
    assert [finding.severity for finding in findings] == [expected_severity]


@on_both_state_databases
async def test_errors_precede_warnings_and_inactive_feed_has_no_problems(sla_harness):
    await define_healthy_feed(sla_harness)
    for code in ("unreadable_mail", "held_files", "table_changed", "deliveries_stuck"):
        await create_problem(sla_harness, code)
    expected_codes = ["deliveries_stuck", "table_changed", "unreadable_mail", "held_files"]
    assert await get_problem_codes(sla_harness) == expected_codes

    await sla_harness.apply_definitions(**DAILY, active=False)

    status = await sla_harness.get_feed_status()
    assert (status.health, status.problems) == ("inactive", [])


async def test_backlog_with_progress_is_not_stuck(sla_harness):
    await define_healthy_feed(sla_harness)
    first = await sla_harness.insert_delivery("Mon 08:01", "waiting")
    await sla_harness.insert_delivery("Mon 08:02", "waiting")
    await sla_harness.advance_time("20m")
    assert await get_problem_codes(sla_harness) == ["deliveries_stuck"]

    await sla_harness.finish_delivery(first, "loaded")

    assert await get_problem_codes(sla_harness) == []


async def test_matched_message_without_delivery_is_stuck(sla_harness):
    await define_healthy_feed(sla_harness)
    await sla_harness.insert_message("Mon 08:00", feeds=["orders"])
    await sla_harness.advance_time("9m")
    assert await get_problem_codes(sla_harness) == []
    await sla_harness.advance_time("2m")
    assert await get_problem_codes(sla_harness) == ["messages_stuck"]


async def test_newer_file_clears_unreadable_mail(sla_harness):
    await define_healthy_feed(sla_harness)
    await create_problem(sla_harness, "unreadable_mail")
    await sla_harness.insert_delivery("Mon 08:02")
    assert await get_problem_codes(sla_harness) == []


@on_both_state_databases
async def test_abandoned_notification_is_reported_until_one_is_sent(sla_harness):
    await define_healthy_feed(sla_harness)
    await create_problem(sla_harness, "reminder_failing")
    await sla_harness.ctx.state.execute(update(notifications).values(next_attempt_at=None))
    assert await get_problem_codes(sla_harness) == ["reminder_failing"]

    await sla_harness.insert_delivery("Mon 08:20", "duplicate")
    assert len(await sla_harness.advance_time()) == 1

    assert await get_problem_codes(sla_harness) == []


async def test_query_count_does_not_depend_on_feed_count(sla_harness):
    statements, query_counts = [], []

    def record_statement(connection, cursor, statement, *arguments):
        statements.append(statement)

    for feed_count in (2, 250):
        await sla_harness.apply_definitions(
            {f"feed-{index}": sla_harness.build_feed_spec() for index in range(feed_count)}
        )
        await sla_harness.fail_inbox()
        await sla_harness.ctx.get_catalog()
        event.listen(Engine, "before_cursor_execute", record_statement)
        try:
            assert len(await list_feeds(sla_harness.ctx, health="error")) == feed_count
        finally:
            event.remove(Engine, "before_cursor_execute", record_statement)
        query_counts.append(len(statements))
        statements.clear()

    assert query_counts[0] == query_counts[1] > 0
