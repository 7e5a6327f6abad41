"""Poll scheduling, IDLE, and the assignment of inboxes to replicas."""

import asyncio
import os
from contextlib import closing
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import select, update

from mailtable_collector.polling.poller import InboxPoller
from mailtable_collector.repositories.checkpoints import PollTrigger
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_collector.sources.registry import create_source
from mailtable_core.context import open_context
from mailtable_core.errors import ConflictError
from mailtable_core.operations.collection.inbox_check import run_test_poll
from mailtable_core.operations.collection.inboxes import (
    list_polls,
    pause_ingestion,
    request_polls,
    rescan_inbox,
    resume_ingestion,
)
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import PollOnceRequest
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.state.leases import LeaseLostError
from mailtable_core.state.tables.collector import checkpoints
from mailtable_core.state.tables.shared import leases
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import CollectorHarness
from tests.support.servers.fakes import ImapExchange
from tests.support.wait import async_wait_until

HOURLY = {"poll_interval_minutes": 60}


async def request_poll_statuses(collector_harness, inbox=None):
    return [
        (queued.inbox, queued.status)
        for queued in await request_polls(collector_harness.ctx, inbox)
    ]


async def poll_and_get_backoff_minutes(collector_harness):
    await collector_harness.run_once()
    inbox_status = await collector_harness.get_inbox_status()
    return (inbox_status.next_attempt_at - inbox_status.last_attempt_at) / timedelta(minutes=1)


async def test_poll_waits_for_interval_and_resumes_from_checkpoint(collector_harness, server):
    await collector_harness.apply_definitions(
        server.build_inbox_spec(idle=False, **HOURLY), off=server.build_inbox_spec(enabled=False)
    )
    server.mails[1] = build_mail(subject="first")
    assert await request_poll_statuses(collector_harness) == [("reports", "queued")]
    await collector_harness.run_once()
    server.mails[2] = build_mail(subject="second")

    async with collector_harness.run_in_background():
        assert await request_poll_statuses(collector_harness) == [("reports", "skipped")]
        assert await request_poll_statuses(collector_harness, "off") == [("off", "skipped")]
        await asyncio.sleep(0.2)
        assert server.connection_count == 1
        await collector_harness.apply_definitions(
            server.build_inbox_spec(idle=False, poll_interval_minutes="30")
        )
        collector_harness.advance_time(minutes=30)
        await request_polls(collector_harness.ctx)
        await collector_harness.wait_for_subjects("first", "second")

    assert len(server.find_commands("BODY")) == 2


async def test_collect_now_ends_backoff_but_not_throttling(collector_harness, server):
    server.mails[1] = build_mail(subject="after the outage")
    for status, expected in [
        ("NO [UNAVAILABLE]", "queued"),
        ("NO Suggested Backoff Time: 60000", "skipped"),
    ]:
        server.add_handler("LOGIN", partial(ImapExchange.finish, status=status), times=1)
        assert await collector_harness.run_once()
        async with collector_harness.handle_requests():
            too_early = await request_poll_statuses(collector_harness, "reports")
            collector_harness.advance_time(seconds=11)
            statuses = await request_poll_statuses(collector_harness, "reports")
        assert (too_early, statuses) == ([("reports", "skipped")], [("reports", expected)])

    collector_harness.advance_time(seconds=60)
    async with collector_harness.run_in_background():
        await collector_harness.wait_for_subjects("after the outage")


async def test_collect_now_reports_remaining_delay_and_poll_that_already_started(
    collector_harness, server, monkeypatch
):
    async def send_request_and_poll(ctx, request):
        await send_request(ctx, request)
        assert await send_request(ctx, PollOnceRequest("reports")) is None

    monkeypatch.setattr(
        "mailtable_core.operations.collection.inboxes.send_request", send_request_and_poll
    )
    server.add_handler("LOGIN", partial(ImapExchange.finish, status="NO [UNAVAILABLE]"), times=1)
    assert await collector_harness.run_once()

    async with collector_harness.handle_requests():
        [too_early] = await request_polls(collector_harness.ctx, "reports")
        collector_harness.advance_time(seconds=11)
        statuses = await request_poll_statuses(collector_harness, "reports")

    assert too_early.reason.startswith("A poll has just failed. Try again in ")
    assert statuses == [("reports", "queued")]


async def test_failures_back_off_until_credentials_change(collector_harness, server):
    server.add_handler('LOGIN "u" "s3cret"', lambda exchange: exchange.finish(status="NO wrong"))

    assert [await poll_and_get_backoff_minutes(collector_harness) for _ in range(7)] == [
        2,
        4,
        8,
        16,
        32,
        60,
        60,
    ]
    inbox_status = await collector_harness.get_inbox_status()
    assert inbox_status.failing_since < inbox_status.last_attempt_at
    assert await request_poll_statuses(collector_harness) == [("reports", "skipped")]

    await collector_harness.apply_definitions(server.build_inbox_spec(poll_interval_minutes=90))
    assert await poll_and_get_backoff_minutes(collector_harness) == 90

    await collector_harness.apply_definitions(
        server.build_inbox_spec(poll_interval_minutes=90, password="right")
    )
    assert await request_poll_statuses(collector_harness) == [("reports", "queued")]
    await collector_harness.run_once()
    inbox_status = await collector_harness.get_inbox_status()
    assert (inbox_status.status, inbox_status.failure, inbox_status.failing_since) == (
        "ok",
        None,
        None,
    )
    assert [
        bool(poll.failure) for poll in await list_polls(collector_harness.ctx, "reports", limit=2)
    ] == [False, True]


async def test_changed_password_file_ends_backoff(collector_harness, server, tmp_path):
    (secret := tmp_path / "password").write_text("wrong")
    server.add_handler('"wrong"', lambda exchange: exchange.finish(status="NO wrong"))
    server.mails[1] = build_mail(subject="hello")
    await collector_harness.apply_definitions(
        server.build_inbox_spec(password={"file": str(secret)})
    )
    await collector_harness.run_once()

    async with collector_harness.run_in_background():
        await asyncio.sleep(0.2)
        assert server.connection_count == 1
        secret.write_text("right")
        await request_polls(collector_harness.ctx)
        await collector_harness.wait_for_subjects("hello")


async def test_idle_collects_mail_between_polls(collector_harness, account):
    await collector_harness.apply_definitions(account.build_inbox_spec(**HOURLY))

    async with collector_harness.run_in_background():
        await async_wait_until(lambda: list_polls(collector_harness.ctx, "reports"))
        for count in (1, 2):
            account.deliver(build_mail(subject=str(count)))
            await collector_harness.wait_for_subjects(*map(str, range(1, count + 1)))


async def test_early_notification_triggers_repoll(collector_harness, server):
    await collector_harness.apply_definitions(server.build_inbox_spec(**HOURLY))

    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.idlers)
        await server.notify_idle_clients(1)
        await async_wait_until(lambda: len(server.find_commands("^IDLE")) == 2)
        server.mails[1] = build_mail(subject="late")
        await collector_harness.wait_for_subjects("late")


async def test_lost_idle_connection_reconnects_immediately(collector_harness, server):
    await collector_harness.apply_definitions(server.build_inbox_spec(**HOURLY))

    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.idlers)
        server.mails[1] = build_mail(subject="meanwhile")
        await server.drop_all()
        await collector_harness.wait_for_subjects("meanwhile")


async def test_server_restart_is_not_recorded_as_failure(collector_harness, server):
    await collector_harness.apply_definitions(server.build_inbox_spec(**HOURLY))

    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.idlers)
        server.mails[1], server.greeting = build_mail(subject="after"), b"* BYE restarting\r\n"
        await server.drop_all()
        await async_wait_until(lambda: server.connection_count == 2)
        server.greeting = b"* OK\r\n"
        await collector_harness.wait_for_subjects("after")

    assert not any(poll.failure for poll in await list_polls(collector_harness.ctx, "reports"))


@pytest.mark.parametrize(
    "idle_handler", [ImapExchange.drop, lambda exchange: exchange.finish(status="NO"), None]
)
async def test_server_without_idle_is_polled_on_schedule(collector_harness, server, idle_handler):
    await collector_harness.apply_definitions(server.build_inbox_spec(**HOURLY))
    if idle_handler:
        server.add_handler("^IDLE", idle_handler)
    else:
        server.capabilities = "IMAP4rev1"

    async with collector_harness.run_in_background():
        await async_wait_until(
            lambda: len(server.find_commands("CAPABILITY")) == (3 if idle_handler else 1)
        )
        await asyncio.sleep(0.3)

    assert server.connection_count == (3 if idle_handler else 1)
    assert (await collector_harness.get_inbox_status()).status == "ok"


async def test_interrupted_poll_resumes_at_next_start(collector_harness, server):
    await collector_harness.apply_definitions(server.build_inbox_spec(idle=False, **HOURLY))
    server.mails[1] = build_mail(subject="waiting")
    server.add_handler("BODY", ImapExchange.stall, times=1)
    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.find_commands("BODY"))

    async with collector_harness.run_in_background():
        await collector_harness.wait_for_subjects("waiting")


async def test_paused_ingestion_disconnects_and_rejects_requests(collector_harness, server):
    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.idlers)
        await pause_ingestion(collector_harness.ctx)
        await async_wait_until(lambda: not server.idlers)
        server.mails[1] = build_mail(subject="later")
        for request in (request_polls, run_test_poll, rescan_inbox):
            with pytest.raises(ConflictError, match="must be resumed first"):
                await request(collector_harness.ctx, "reports")
        assert (await collector_harness.get_inbox_status()).status == "paused"
        await resume_ingestion(collector_harness.ctx)
        await collector_harness.wait_for_subjects("later")


async def test_disabled_email_opens_no_connection(collector_harness, server):
    collector_harness.update_settings(email_enabled=False)

    await collector_harness.run_once()

    assert server.connection_count == 0


async def test_stalled_server_does_not_delay_other_inbox(
    collector_harness, server, account, monkeypatch
):
    monkeypatch.setattr("mailtable_collector.service.DOWNLOAD_PERMIT_SECONDS", 0.1)
    collector_harness.update_settings(concurrent_rounds=1)
    server.mails[1] = build_mail()
    server.add_handler("BODY", ImapExchange.stall)
    account.deliver(build_mail(subject="prompt"))

    async with collector_harness.run_in_background():
        await async_wait_until(lambda: server.find_commands("BODY"))
        await collector_harness.apply_definitions(
            server.build_inbox_spec(), other=account.build_inbox_spec()
        )
        await collector_harness.wait_for_subjects("prompt")
        assert (await collector_harness.get_inbox_status()).failure is None


async def test_batch_limits_defer_remaining_messages(collector_harness, account):
    collector_harness.update_settings(
        round_messages=10, round_uids=100, round_bytes=40_000, test_poll_seconds=0
    )
    account.deliver(*(build_mail(subject=str(index)) for index in range(12)))
    account.deliver(*(build_mail({"f": os.urandom(size)}) for size in (20_000, 20_000, 100_000, 1)))
    await collector_harness.apply_definitions(account.build_inbox_spec())

    async with collector_harness.handle_requests():
        results = [await run_test_poll(collector_harness.ctx, "reports") for _ in range(5)]

    assert [(result.seen, result.backlog) for result in results] == [
        (10, 6),
        (3, 3),
        (1, 2),
        (1, 1),
        (1, 0),
    ]


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
async def test_replicas_share_inboxes_and_take_over_expired_leases(
    collector_harness, server, settings, tmp_path
):
    await collector_harness.apply_definitions(
        server.build_inbox_spec(), second=server.build_inbox_spec()
    )

    async def list_foreign_lease_flags():
        rows = await collector_harness.ctx.state.fetch_rows(
            select(leases).where(leases.c.name.like("inbox:%"))
        )
        return sorted(row.holder == "other" for row in rows)

    async def has_foreign_lease_flags(*expected):
        return await list_foreign_lease_flags() == list(expected)

    async with collector_harness.run_in_background(), open_context(settings) as other:
        await async_wait_until(lambda: has_foreign_lease_flags(False, False))
        other.leases.holder = "other"
        async with CollectorHarness(other, tmp_path).run_in_background():
            await async_wait_until(lambda: has_foreign_lease_flags(False, True))
        past = collector_harness.ctx.now() - timedelta(seconds=1)
        await other.state.execute(
            update(leases).where(leases.c.holder == "other").values(expires_at=past)
        )
        server.mails[1] = build_mail(subject="for both")
        await async_wait_until(lambda: has_foreign_lease_flags(False, False))
        await async_wait_until(lambda: len(server.idlers) == 2)
        await server.notify_idle_clients()
        await collector_harness.wait_for_subjects("for both", "for both")


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)  # SQLite state needs no leases.
async def test_lost_lease_prevents_checkpoint_update(collector_harness, server):
    async def transfer_lease(exchange):
        await collector_harness.ctx.state.execute(update(leases).values(holder="other"))
        await server.handle_command(exchange)

    server.mails[1] = build_mail()
    server.add_handler("BODY", transfer_lease)
    await collector_harness.ctx.leases.acquire("inbox:reports")

    ctx = collector_harness.ctx
    source = await create_source(ctx, OAuthTokenManager(ctx), "reports")
    with closing(source), pytest.raises(LeaseLostError):
        await InboxPoller(
            source, ExpiringSemaphore(1, timeout_seconds=2), PollTrigger.SCHEDULE, "inbox:reports"
        ).run()

    assert (await collector_harness.get_checkpoint()).last_uid == 0
    assert await collector_harness.list_messages() == []


async def test_concurrent_update_does_not_move_checkpoint_back(collector_harness, server):
    async def advance_checkpoint(exchange):
        await collector_harness.ctx.state.execute(update(checkpoints).values(last_uid=50))
        await server.handle_command(exchange)

    server.mails[1] = build_mail()
    server.add_handler("BODY", advance_checkpoint)

    assert await collector_harness.run_once() == ""
    assert (await collector_harness.get_checkpoint()).last_uid == 50
