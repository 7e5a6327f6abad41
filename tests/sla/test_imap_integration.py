"""Deadlines against a real mailbox, with every service in this process."""

import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_once, serve_forever
from mailtable_core.context import open_context
from mailtable_core.operations.monitoring.feeds import get_feed
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import CollectorHarness
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.sla import get_notification_types
from tests.support.servers.base import allocate_port
from tests.support.wait import async_wait_until

VALID_FILES = {"orders.csv": "sku,price\nA1,12\n"}


@pytest.fixture
async def collector_harness(tmp_path, dovecot, account, receiver, parser):
    network_settings = {"allow_loopback": True, "ca_file": dovecot.ca_file}
    settings = Settings(
        home=tmp_path / "home", listen=f"127.0.0.1:{allocate_port()}", **network_settings
    )
    async with open_context(settings) as ctx:
        collector_harness = CollectorHarness(ctx, tmp_path)
        webhook_options = {"reminder_kind": "webhook", "reminder_target": receiver.url}
        inbox = account.build_inbox_spec(poll_interval_minutes=600, idle=False)
        orders = build_feed_spec(
            expected_interval="1h", filename={"glob": "*.csv"}, **webhook_options
        )
        await collector_harness.apply_definitions(inbox, {"orders": orders})
        yield collector_harness


async def test_missed_deadline_triggers_poll_before_reminder(
    collector_harness, account, receiver, caplog
):
    caplog.set_level("INFO")

    async def get_last_arrival():
        return (await get_feed(collector_harness.ctx, "orders")).last_received_at

    await run_once(collector_harness.ctx, PIPELINE_SERVICES)
    collector_harness.advance_time(minutes=59)
    account.deliver(build_mail(VALID_FILES), at=collector_harness.ctx.now())
    async with run_in_background(serve_forever(collector_harness.ctx, PIPELINE_SERVICES)):
        collector_harness.advance_time(minutes=2)
        arrival = await async_wait_until(get_last_arrival)
        collector_harness.advance_time(hours=1)
        [notice] = await async_wait_until(receiver.get_json_bodies)

    assert notice["cause"] == "nothing_sent"
    assert notice["last_received_at"] == f"{arrival:%FT%T}Z"
    [message] = await collector_harness.list_messages()
    logged_ids = [record.message_id for record in caplog.records if record.msg == "arrival_noted"]
    assert logged_ids == [message.id]


async def test_single_run_defers_deadline_after_its_poll(collector_harness, receiver):
    await run_once(collector_harness.ctx, PIPELINE_SERVICES)
    collector_harness.advance_time(minutes=61)
    await run_once(collector_harness.ctx, ["sla"])
    assert receiver.requests == []
    await run_once(collector_harness.ctx, PIPELINE_SERVICES)
    assert get_notification_types(receiver.get_json_bodies()) == ["feed-overdue"]


@pytest.mark.parametrize(
    ("files", "cause", "expected_text"),
    [
        ({"orders.csv": "sku,price\nA1,twelve\n"}, "held", "bad_value"),
        ({"orders.csv": "x" * 9000}, "unreadable", "too large"),
        ({"winmail.dat": "x"}, "held", "unreadable"),
    ],
)
async def test_single_runs_send_one_reminder_and_one_recovery(
    collector_harness, account, receiver, files, cause, expected_text
):
    collector_harness.update_settings(max_message_bytes=5000)
    account.deliver(build_mail(files))
    for minutes in (61, 5):
        collector_harness.advance_time(minutes=minutes)
        await run_once(collector_harness.ctx, PIPELINE_SERVICES)
    account.deliver(build_mail(VALID_FILES), at=collector_harness.ctx.now())
    for _ in range(2):
        await run_once(collector_harness.ctx, PIPELINE_SERVICES)

    notices = [notice for notice in receiver.get_json_bodies() if notice["type"] != "delivery-held"]
    assert get_notification_types(notices) == ["feed-overdue", "feed-recovered"]
    assert notices[0]["cause"] == cause
    assert expected_text in notices[0]["lines"][0]


@pytest.mark.parametrize("order", [("collector", "sla"), ("sla", "collector")])
async def test_held_event_reaches_both_consumers_in_separate_runs(
    collector_harness, account, receiver, order
):
    forged = b"Authentication-Results: mx; dmarc=fail header.from=acme.example\r\n" + build_mail(
        VALID_FILES
    )
    collector_harness.update_settings(unwanted_quota_bytes=1)
    account.deliver(forged)
    for name in ("collector", "router", "loader", *order):
        await run_once(collector_harness.ctx, [name])
    assert get_notification_types(receiver.get_json_bodies()) == ["delivery-held"]
    assert list((collector_harness.ctx.settings.home / "originals").rglob("*.eml")) == []
