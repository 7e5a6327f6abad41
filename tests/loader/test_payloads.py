"""Payload resolvers, and fetching evicted originals without blocking the table."""

import asyncio

from mailtable_core.errors import NotFoundError, TransientError
from mailtable_core.operations.deliveries import get_delivery, list_deliveries
from mailtable_core.rpc.collector_requests import FetchOriginalRequest
from tests.support.harnesses.loader import build_csv, get_outcome_codes
from tests.support.wait import async_wait_until


async def list_outcome_codes(loader_harness):
    return get_outcome_codes(reversed(await list_deliveries(loader_harness.ctx, feed="orders")))


async def test_message_format_loads_one_row_per_message(loader_harness):
    columns = [{"name": name} for name in ("subject", "body", "reply_to")]
    await loader_harness.apply_feed(
        format="message", columns=[*columns, {"name": "received_at", "type": "timestamp"}]
    )
    record = {"headers": {"reply-to": "a@b.example"}, "body": "One\ntwo"}

    with_attachments = await loader_harness.load_message(
        {"1.csv": "x", "2.csv": "y"}, record=record, original=None
    )
    without_attachments = await loader_harness.load_message({}, subject="Other")

    assert loader_harness.fetch_rows("subject, body, reply_to, received_at") == [
        ("Daily orders", "One\ntwo", "a@b.example", with_attachments.received_at),
        ("Other", None, None, without_attachments.received_at),
    ]


async def test_evicted_original_is_fetched_again(loader_harness):
    async def fetch_original(request):
        if request.message_id == deleted_id:
            raise NotFoundError("The message has left the mailbox.")
        return f"{request.message_id}.eml"

    loader_harness.collector[FetchOriginalRequest] = fetch_original
    await loader_harness.apply_feed()
    _, deleted_id = [
        await loader_harness.store_message(build_csv(f"{sku},1"), original=None) for sku in "ab"
    ]

    results = await loader_harness.route_messages()

    assert get_outcome_codes(results) == ["loaded", "original_missing"]
    assert "left the mailbox" in results[1].reason


async def test_other_deliveries_load_while_collector_does_not_respond(loader_harness):
    is_requested, is_collector_up = asyncio.Event(), asyncio.Event()

    async def fetch_original(request):
        is_requested.set()
        await is_collector_up.wait()
        return f"{request.message_id}.eml"

    async def is_second_loaded():
        return await list_outcome_codes(loader_harness) == ["waiting", "loaded"]

    loader = loader_harness.loader
    loader_harness.collector[FetchOriginalRequest] = fetch_original
    await loader_harness.apply_feed(mode="upsert", key="sku")
    evicted_id = await loader_harness.store_message(build_csv("a,1", "b,1"), original=None)
    await loader.on_feeds_matched(loader_harness.build_match_events(evicted_id))
    await async_wait_until(is_requested.is_set)

    newer_id = await loader_harness.store_message(build_csv("a,5"))
    await loader.on_feeds_matched(loader_harness.build_match_events(newer_id))
    await async_wait_until(is_second_loaded)
    assert loader_harness.fetch_rows() == [("a", 5)]

    is_collector_up.set()
    await loader.wait_until_idle()
    assert await list_outcome_codes(loader_harness) == ["loaded", "loaded"]
    assert loader_harness.fetch_rows() == [("a", 5), ("b", 1)]


async def test_failed_fetch_keeps_delivery_waiting_and_is_retried(loader_harness):
    is_mailbox_up = False

    async def fetch_original(request):
        if not is_mailbox_up:
            raise TransientError("The mail server is unreachable.")
        return f"{request.message_id}.eml"

    loader = loader_harness.loader
    loader_harness.collector[FetchOriginalRequest] = fetch_original
    await loader_harness.apply_feed()

    evicted = await loader_harness.load_message(build_csv("a,1"), original=None)
    assert evicted.status == "waiting"
    assert "unreachable" in (await get_delivery(loader_harness.ctx, evicted.id)).waiting_for
    assert (await loader_harness.load_message(build_csv("b,1"))).status == "loaded"
    [error_message] = await loader.run_once()
    assert "unreachable" in error_message

    is_mailbox_up = True
    await loader._scheduler.scan_waiting_tables(ignore_backoff=True)
    assert await loader.run_once() == []
    assert loader_harness.fetch_skus() == ["a", "b"]


async def test_file_without_any_feed_column_does_not_affect_later_files(loader_harness):
    await loader_harness.apply_feed()

    results = [await loader_harness.load_message(file) for file in ("x,y\n1,2\n", build_csv("a,1"))]

    assert get_outcome_codes(results) == ["missing_column", "loaded"]
