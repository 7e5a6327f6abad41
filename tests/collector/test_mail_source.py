"""The collector works with any registered `MailSource`, here one with string ids and no push."""

import pytest
from sqlalchemy import update

from mailtable_collector.sources.base import FetchBatch, FetchedMessage, MessageRef, SourceCursor
from mailtable_collector.sources.failed_downloads import build_unfetchable_message
from mailtable_collector.sources.registry import SOURCE_FACTORIES
from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import FetchOriginalRequest
from mailtable_core.state.tables.collector import messages
from tests.support.factories.mail import build_mail

INBOX_SPEC = {"host": "mail.lab.example", "username": "data", "password": "secret"}


class InMemoryServer:
    def __init__(self):
        self.originals = {}
        self.failing_ids = set()
        self.downloaded_ids = []

    def deliver(self, sku):
        self.originals[f"id-{sku}"] = build_mail({"orders.csv": f"sku,price\n{sku},1\n"})

    def download(self, ref):
        self.downloaded_ids.append(ref.source_message_id)
        if ref.source_message_id in self.failing_ids:
            return build_unfetchable_message(ref, "status 500")
        return FetchedMessage(ref, original=self.originals[ref.source_message_id])


class TokenSource:
    """Uses the id of the last message as its token, and is its own `MessageScan`."""

    has_announced_mail = False
    isolated_message = None

    def __init__(self, inbox, server):
        self.inbox = inbox
        self.is_open = False
        self._server = server

    async def open(self, checkpoint):
        self.is_open = True
        return SourceCursor("memory", checkpoint.scan, checkpoint.last_uid, checkpoint.cursor_token)

    async def start_scan(self, checkpoint, start_time):
        self._cursor = await self.open(checkpoint)
        token = checkpoint.cursor_token or ""
        self._pending_ids = [key for key in self._server.originals if key > token]
        return self

    @property
    def is_finished(self):
        return not self._pending_ids

    async def fetch_next_batch(self):
        message_id, uid = self._pending_ids.pop(0), self._cursor.last_uid + 1
        self._cursor = SourceCursor("memory", self._cursor.uid_validity, uid, message_id)
        ref = MessageRef(uid, source_message_id=message_id)
        return FetchBatch([await self.fetch_message(ref, None)], self._cursor)

    async def fetch_message(self, ref, uid_validity):
        return self._server.download(ref._replace(received_at=self.inbox.ctx.now()))

    def close(self):
        self.is_open = False


@pytest.fixture
async def memory_server(collector_harness, monkeypatch):
    server = InMemoryServer()
    monkeypatch.setitem(SOURCE_FACTORIES, "imap", lambda inbox, *_: TokenSource(inbox, server))
    await collector_harness.apply_definitions(INBOX_SPEC)
    return server


async def test_poll_resumes_from_cursor_token(collector_harness, memory_server):
    for sku in "AB":
        memory_server.deliver(sku)
        assert await collector_harness.run_once("router", "loader") == ""

    assert memory_server.downloaded_ids == ["id-A", "id-B"]
    assert collector_harness.list_loaded_skus() == ["A", "B"]


async def test_rescan_clears_cursor_token_and_loads_nothing_twice(collector_harness, memory_server):
    memory_server.deliver("A")
    await collector_harness.run_once("router", "loader")

    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", "beginning")
    await collector_harness.run_once("router", "loader")

    assert memory_server.downloaded_ids == ["id-A", "id-A"]
    assert collector_harness.list_loaded_skus() == ["A"]


async def test_failed_message_is_retried_by_source_id(collector_harness, memory_server):
    memory_server.deliver("A")
    memory_server.failing_ids.add("id-A")
    assert "1 message could not be collected" in await collector_harness.run_once()

    memory_server.failing_ids.clear()
    collector_harness.advance_time(minutes=1)
    await collector_harness.run_once("router", "loader")

    assert collector_harness.list_loaded_skus() == ["A"]
    assert [message.failed for message in await collector_harness.list_messages()] == [False]


async def test_original_is_restored_by_source_id(collector_harness, memory_server):
    ctx = collector_harness.ctx
    memory_server.deliver("A")
    await collector_harness.run_once()
    await ctx.state.execute(update(messages).values(original=None))
    [message] = await collector_harness.list_messages()

    async with collector_harness.handle_requests():
        key = await send_request(ctx, FetchOriginalRequest(message.id))

    assert memory_server.downloaded_ids == ["id-A", "id-A"]
    assert await ctx.originals.get([key]) == {key: memory_server.originals["id-A"]}
