"""Correction of the arrival times that order loads."""

import io
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from mailtable.runtime.runner import run_missing_services
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.importing.mail_import import import_mail
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec

REPLACE_FEEDS = {"orders": build_feed_spec(mode="replace")}
HOUR = 3600
# Dovecot replaces an APPEND time that is over two hours ahead.
FUTURE_OFFSET_SECONDS = HOUR


def build_report(sku, **options):
    return build_mail(
        {"orders.csv": f"sku,price\n{sku},1\n"}, subject=f"Daily orders {sku}", **options
    )


def get_relative_time(offset_seconds):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=offset_seconds)


@pytest.mark.parametrize("round_messages", [1, 200])
@pytest.mark.parametrize(
    ("offsets", "expected_sku"),
    [
        ([FUTURE_OFFSET_SECONDS, -HOUR], "S1"),
        ([-2 * HOUR, FUTURE_OFFSET_SECONDS, FUTURE_OFFSET_SECONDS, -HOUR], "S3"),
        ([-HOUR, FUTURE_OFFSET_SECONDS, -9000 * HOUR], "S1"),
        ([-HOUR, -HOUR - 5, -HOUR - 3], "S2"),
        ([-HOUR, -3 * 24 * HOUR], "S0"),
        ([-360, -HOUR, -HOUR - 18], "S0"),
    ],
    ids=[
        "future first",
        "future between",
        "future then moved",
        "clock step",
        "moved",
        "moved with step",
    ],
)
async def test_replace_feed_keeps_newest_message(
    collector_harness, account, offsets, expected_sku, round_messages
):
    collector_harness.update_settings(round_messages=round_messages)
    await collector_harness.apply_definitions(account.build_inbox_spec(), REPLACE_FEEDS)
    for index, offset in enumerate(offsets):
        account.deliver(build_report(f"S{index}"), at=get_relative_time(offset))

    await collector_harness.run_once("router", "loader")

    assert collector_harness.list_loaded_skus() == [expected_sku]
    assert (
        max(message.received_at for message in await collector_harness.list_messages())
        <= collector_harness.ctx.now()
    )


@pytest.mark.parametrize("round_messages", [1, 2, 200])
@pytest.mark.parametrize(
    ("offsets", "expected_offsets"),
    [
        ([-360, -HOUR, -HOUR - 18], [-360, -HOUR, -HOUR]),
        ([-HOUR, -360, -2 * HOUR, -HOUR - 60], [-HOUR, -360, -2 * HOUR, -HOUR]),
        ([-360, -HOUR, -HOUR - 61], [-360, -HOUR, -HOUR - 61]),
    ],
    ids=["step after moved mail", "step before an earlier UID", "above the step limit"],
)
async def test_clock_step_is_relative_to_any_preceding_uid(
    collector_harness, account, offsets, expected_offsets, round_messages
):
    collector_harness.update_settings(round_messages=round_messages)
    await collector_harness.apply_definitions(account.build_inbox_spec(), REPLACE_FEEDS)
    now = get_relative_time(0)
    for index, offset in enumerate(offsets):
        account.deliver(build_report(f"S{index}"), at=now + timedelta(seconds=offset))

    await collector_harness.run_once()

    messages = sorted(await collector_harness.list_messages(), key=lambda message: message.subject)
    assert [(message.received_at - now).total_seconds() for message in messages] == expected_offsets


async def test_future_mail_does_not_supersede_later_poll(collector_harness, account):
    await collector_harness.apply_definitions(account.build_inbox_spec(), REPLACE_FEEDS)
    account.deliver(build_report("future"), at=get_relative_time(FUTURE_OFFSET_SECONDS))
    await collector_harness.run_once("router", "loader")
    assert collector_harness.list_loaded_skus() == ["future"]

    account.deliver(build_report("next"), at=get_relative_time(-2))
    await collector_harness.run_once("router", "loader")

    assert collector_harness.list_loaded_skus() == ["next"]


async def test_refused_date_fetch_uses_received_header_or_retries(collector_harness, server):
    header_time = datetime(2026, 7, 14, tzinfo=UTC)
    received = f"Received: from a by b; {format_datetime(header_time)}\r\n".encode()
    server.mails = {1: build_report("A"), 2: received + build_report("B"), 3: build_report("C")}
    server.add_handler(
        r"FETCH [\d,]*[23][\d,]* \(UID RFC822.SIZE",
        lambda exchange: exchange.finish(status="NO busy"),
    )

    assert "could not be collected" in await collector_harness.run_once()

    times = {
        message.subject[-1]: message.received_at
        for message in await collector_harness.list_messages()
        if not message.failed
    }
    assert times == {"A": datetime(2026, 7, 17, 9, 44, 25, tzinfo=UTC), "B": header_time}
    server.clear_handlers()
    collector_harness.advance_time(minutes=1)
    assert await collector_harness.run_once() == ""
    assert [
        message.received_at
        for message in await collector_harness.list_messages()
        if message.subject[-1] == "C"
    ] == [times["A"]]


@pytest.mark.parametrize("date_header", [b"X-No-Date: 1", b"Date: Mon, 1 Jan 2085 00:00:00 +0000"])
async def test_import_without_valid_date_is_held(collector_harness, account, date_header):
    await collector_harness.apply_definitions(account.build_inbox_spec(), REPLACE_FEEDS)
    account.deliver(build_report("current"), at=get_relative_time(-HOUR))
    await collector_harness.run_once("router", "loader")
    undated = date_header + b"\r\n" + build_report("old").replace(b"Date:", b"X-Date:")

    async with run_missing_services(collector_harness.ctx, "collector"):
        imported = await import_mail(collector_harness.ctx, "reports", io.BytesIO(undated))
    await collector_harness.run_once("router", "loader")

    [held] = await list_deliveries(collector_harness.ctx, status="held")
    assert (held.reason_code, [held.message_id]) == ("uncertain_order", imported.message_ids)
    assert collector_harness.list_loaded_skus() == ["current"]
