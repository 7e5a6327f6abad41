"""Delta listings, downloads and throttling, against the fake of Microsoft Graph."""

import threading
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote

import pytest
from sqlalchemy import select

from mailtable_collector.sources.graph import client, delta_scan
from mailtable_core.operations.collection.inbox_check import run_test_poll
from mailtable_core.operations.mail.messages import retry_message
from mailtable_core.state.tables.collector import processed_ids
from tests.support.factories.mail import build_mail
from tests.support.servers.graph import GraphReply, build_error_reply

DOWNLOAD_PATH = "/$value"


def build_mails(subjects):
    return [build_mail({"o.csv": f"sku,price\n{sku},1\n"}, subject=sku) for sku in subjects]


def is_download_of(request, message):
    return request.path.endswith(quote(message.id, safe="") + DOWNLOAD_PATH)


def fail_download(graph_server, message, reply):
    graph_server.intercept = lambda request: reply if is_download_of(request, message) else None


@pytest.fixture
async def mailbox(collector_harness, graph_server):
    mailbox = graph_server.create_account()
    await collector_harness.apply_definitions(mailbox.build_inbox_spec())
    return mailbox


async def test_pages_are_collected_oldest_first_on_few_connections(
    collector_harness, graph_server, mailbox
):
    subjects = [f"{number:02}" for number in range(30)]  # Three full pages and an empty one.
    mailbox.deliver(*build_mails(subjects), at=datetime.now(UTC))
    collector_harness.update_settings(round_messages=7)

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == subjects
    assert graph_server.count_requests("/delta") == 4
    assert graph_server.connection_count <= client.MAX_CONCURRENT_REQUESTS + 1  # One for the token.
    assert {request.method for request, _ in graph_server.exchanges} == {"GET"}


async def test_inboxes_of_one_mailbox_share_the_concurrency_limit(
    collector_harness, graph_server, mailbox
):
    slots = threading.Semaphore(client.MAX_CONCURRENT_REQUESTS)
    barrier = threading.Barrier(client.MAX_CONCURRENT_REQUESTS, timeout=20)

    def occupy_slot(request):
        if not slots.acquire(blocking=False):
            return build_error_reply(429, "ApplicationThrottled", {"Retry-After": 600})
        if request.path.endswith(DOWNLOAD_PATH) and first.id not in unquote(request.path):
            barrier.wait()  # Passes only if the downloads are concurrent.
        return slots.release()

    first, *_ = mailbox.deliver(*build_mails("ABCDE"))  # A batch starts with one download.
    spec = mailbox.build_inbox_spec()
    await collector_harness.apply_definitions(spec, second=spec, third=spec)
    graph_server.intercept = occupy_slot

    assert await collector_harness.run_once() == ""
    assert graph_server.count_requests(DOWNLOAD_PATH) == 15


async def test_late_message_keeps_its_arrival_time(collector_harness, mailbox):
    newer, older = build_mails(["newer", "older"])
    mailbox.deliver(newer)
    await collector_harness.run_once()
    mailbox.deliver(older, at=datetime.now(UTC) - timedelta(seconds=30))
    await collector_harness.run_once()

    assert await collector_harness.list_subjects() == ["older", "newer"]


async def test_flag_changes_and_removals_download_nothing(collector_harness, graph_server, mailbox):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(start_from="2020-01-01"))
    [skipped] = mailbox.deliver(*build_mails(["old"]), at=datetime(2019, 1, 1, tzinfo=UTC))
    collected, moved = mailbox.deliver(*build_mails("AB"))
    await collector_harness.run_once()
    graph_server.exchanges.clear()

    mailbox.mark_as_read(skipped)
    mailbox.mark_as_read(collected)
    mailbox.move_message(moved, mailbox.create_folder("Done"))

    assert await collector_harness.run_once() == ""
    assert len(graph_server.exchanges) == 2  # The folder and its changes.
    rows = await collector_harness.ctx.state.fetch_rows(select(processed_ids.c.source_message_id))
    assert {source_id for (source_id,) in rows} == {skipped.id, collected.id}


async def test_new_message_with_partial_entry_is_collected(collector_harness, mailbox):
    await collector_harness.run_once()
    [message] = mailbox.deliver(*build_mails("A"))
    mailbox.mark_as_read(message)

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["A"]


async def test_expired_cursor_lists_again_and_downloads_only_new_mail(
    collector_harness, graph_server, mailbox
):
    mailbox.deliver(*build_mails("AB"))
    await collector_harness.run_once()
    mailbox.deliver(*build_mails("C"))
    mailbox.expire_cursors()

    assert await collector_harness.run_once() == ""

    assert [reply.status for _, reply in graph_server.exchanges].count(410) == 1
    assert await collector_harness.list_subjects() == ["A", "B", "C"]
    assert graph_server.count_requests(DOWNLOAD_PATH) == 3


async def test_long_throttling_keeps_progress_and_delays_the_next_poll(
    collector_harness, graph_server, mailbox
):
    *_, last = mailbox.deliver(*build_mails("ABC"))
    fail_download(graph_server, last, build_error_reply(429, "Throttled", {"Retry-After": 900}))
    collector_harness.update_settings(round_messages=2)

    assert "throttling this mailbox" in await collector_harness.run_once()
    request_count = len(graph_server.exchanges)
    assert "throttling this mailbox" in await collector_harness.run_once()

    assert len(graph_server.exchanges) == request_count
    assert await collector_harness.list_subjects() == ["A", "B"]
    status = await collector_harness.get_inbox_status()
    assert status.next_attempt_at > collector_harness.ctx.now() + timedelta(minutes=14)

    graph_server.intercept = lambda request: None
    collector_harness.advance_time(minutes=15)
    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["A", "B", "C"]
    assert graph_server.count_requests(DOWNLOAD_PATH) == 4


@pytest.mark.parametrize(("failure_count", "is_collected"), [(3, True), (4, False)])
async def test_short_throttling_is_retried_within_the_poll(
    collector_harness, graph_server, mailbox, monkeypatch, failure_count, is_collected
):
    monkeypatch.setattr(client, "DEFAULT_THROTTLE_DELAY", timedelta(milliseconds=1))
    mailbox.deliver(*build_mails("A"))
    replies = iter([build_error_reply(429, "Throttled")] * failure_count)
    graph_server.intercept = lambda request: next(replies, None)

    assert (await collector_harness.run_once() == "") == is_collected
    assert len(await collector_harness.list_messages()) == is_collected


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (build_error_reply(500, "ErrorMimeContentConversionFailed"), "500 (ErrorMimeContent"),
        (build_error_reply(404, "ErrorItemNotFound"), "404 (ErrorItemNotFound)"),
        (GraphReply(b"From:", headers={"Content-Length": 99, "Connection": "close"}), "closed"),
    ],
)
async def test_failing_message_is_identified_and_retried_without_blocking_others(
    collector_harness, graph_server, mailbox, reply, cause
):
    first, _ = mailbox.deliver(*build_mails("AB"))
    fail_download(graph_server, first, reply)

    assert "1 message could not be collected" in await collector_harness.run_once()
    failed, _ = await collector_harness.list_messages()
    assert (failed.failed, failed.sender, failed.subject) == (True, "reports@acme.example", "A")
    assert cause in failed.problem

    graph_server.intercept = lambda request: None
    collector_harness.advance_time(minutes=1)
    assert await collector_harness.run_once("router", "loader") == ""
    assert collector_harness.list_loaded_skus() == ["A", "B"]
    assert len(await collector_harness.list_messages()) == 2


async def test_retry_of_deleted_message_names_the_cause(collector_harness, graph_server, mailbox):
    [message] = mailbox.deliver(*build_mails("A"))
    fail_download(graph_server, message, build_error_reply(500, "ErrorInternalServerError"))
    await collector_harness.run_once()
    mailbox.delete_message(0)
    [failed] = await collector_harness.list_messages()

    async with collector_harness.handle_requests():
        assert "no longer in" in (await retry_message(collector_harness.ctx, failed.id)).problem


async def test_outage_during_downloads_marks_no_message_as_failed(
    collector_harness, graph_server, mailbox
):
    mailbox.deliver(*build_mails("AB"))
    outage_reply = build_error_reply(503, "ErrorMailboxStoreUnavailable")
    graph_server.intercept = lambda request: graph_server.count_requests("/delta") and outage_reply

    assert "503 (ErrorMailboxStoreUnavailable)" in await collector_harness.run_once()
    assert await collector_harness.list_messages() == []

    graph_server.intercept = lambda request: None
    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["A", "B"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html>", "not a Microsoft Graph resource"),
        ({"value": [{"id": 1}]}, "not a Microsoft Graph resource"),
        ({"value": []}, "without a delta link"),
    ],
)
async def test_invalid_listing_fails_the_poll(
    collector_harness, graph_server, mailbox, body, cause
):
    graph_server.intercept = lambda request: request.path.endswith("/delta") and GraphReply(body)

    assert cause in await collector_harness.run_once()
    assert (await collector_harness.get_checkpoint()).cursor_token is None


@pytest.mark.parametrize(
    ("module", "limit_name", "cause"),
    [(client, "MAX_PAGE_COUNT", "over 2 pages"), (delta_scan, "MAX_BACKLOG_COUNT", "over 2 mess")],
)
async def test_listing_is_limited(
    collector_harness, graph_server, mailbox, monkeypatch, module, limit_name, cause
):
    monkeypatch.setattr(module, limit_name, 2)
    graph_server.max_page_size = 1
    mailbox.deliver(*build_mails("ABC"))

    assert cause in await collector_harness.run_once()


@pytest.mark.parametrize(("first_bytes", "expected_counts"), [(10, (5, 1)), (8000, (1, 5))])
async def test_batch_starts_no_download_after_round_bytes(
    collector_harness, mailbox, first_bytes, expected_counts
):
    collector_harness.update_settings(round_bytes=4096)
    mailbox.deliver(*(build_mail({"f": bytes(size)}) for size in [first_bytes, *[8000] * 5]))

    async with collector_harness.handle_requests():
        result = await run_test_poll(collector_harness.ctx, "reports")

    assert (result.seen, result.backlog) == expected_counts


async def test_message_dated_in_the_future_arrives_when_it_was_created(collector_harness, mailbox):
    future, present = build_mails(["future", "present"])
    [message] = mailbox.deliver(future, at=datetime.now(UTC) + timedelta(days=9))
    message.created_at -= timedelta(hours=1)
    mailbox.deliver(present)

    await collector_harness.run_once()

    assert await collector_harness.list_subjects() == ["future", "present"]


async def test_running_collector_polls_on_schedule(collector_harness, mailbox):
    await collector_harness.apply_definitions(mailbox.build_inbox_spec(poll_interval_minutes=0.002))
    async with collector_harness.run_in_background():
        for subjects in ("A", "AB"):
            mailbox.deliver(*build_mails(subjects[-1]))
            await collector_harness.wait_for_subjects(*subjects)
