"""Handles requests to the collector. They need no inbox lease, so any replica can handle them."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from mailtable_collector.ingestion import IngestionResult, store_messages
from mailtable_collector.polling.poller import InboxPoller
from mailtable_collector.polling.refetch import restore_original, retry_failed_message
from mailtable_collector.polling.single_poll import poll_inbox_once
from mailtable_collector.repositories import checkpoints, messages
from mailtable_collector.repositories.checkpoints import PollTrigger
from mailtable_collector.repositories.message_rows import MessageRow, build_message_row
from mailtable_collector.repositories.messages import StoredMessage
from mailtable_collector.repositories.rescan import reset_checkpoint
from mailtable_collector.sources.base import MailSource
from mailtable_collector.sources.file_import import build_imported_message
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_collector.sources.registry import create_source, get_inbox_context
from mailtable_core.context import Context
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME, to_start_time
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError
from mailtable_core.rpc.base import bind_handler
from mailtable_core.rpc.collector_requests import (
    AuthorizeInboxRequest,
    CheckInboxRequest,
    ClearBackoffRequest,
    FetchOriginalRequest,
    ImportCounts,
    ImportMailRequest,
    PolledMessage,
    PollOnceRequest,
    PollTestRequest,
    PollTestResponse,
    RescanRequest,
    RetryMessageRequest,
    SchedulePollsRequest,
)
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.runtime.service import RequestHandlers
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE, Checkpoint
from mailtable_core.storage.base import read_original
from mailtable_core.text import format_count

DRY_RUN_MESSAGE_COUNT = 20


@dataclass
class CollectorRequestHandlers:
    """The request classes describe what each handler does and returns."""

    ctx: Context
    tokens: OAuthTokenManager
    download_limiter: ExpiringSemaphore

    def bind_handlers(self) -> RequestHandlers:
        return (
            bind_handler(CheckInboxRequest, self.check_inbox)
            | bind_handler(SchedulePollsRequest, self.schedule_polls)
            | bind_handler(ClearBackoffRequest, self.clear_backoff)
            | bind_handler(PollOnceRequest, self.poll_once)
            | bind_handler(PollTestRequest, self.run_test_poll)
            | bind_handler(RescanRequest, self.rescan_inbox)
            | bind_handler(RetryMessageRequest, self.retry_message)
            | bind_handler(FetchOriginalRequest, self.fetch_original)
            | bind_handler(ImportMailRequest, self.import_mail)
            | bind_handler(AuthorizeInboxRequest, self.authorize_inbox)
        )

    async def check_inbox(self, request: CheckInboxRequest) -> None:
        async with self._open_source(request.inbox):
            pass

    async def schedule_polls(self, request: SchedulePollsRequest) -> None:
        await self.ctx.state.write(
            checkpoints.request_immediate_poll, list(request.inboxes), self.ctx.now()
        )

    async def clear_backoff(self, request: ClearBackoffRequest) -> None:
        await self.ctx.state.write(checkpoints.clear_backoff, request.inbox)

    async def poll_once(self, request: PollOnceRequest) -> str | None:
        return await poll_inbox_once(self.ctx, self.tokens, self.download_limiter, request.inbox)

    async def run_test_poll(self, request: PollTestRequest) -> PollTestResponse:
        with closing(await create_source(self.ctx, self.tokens, request.inbox)) as source:
            if not source.inbox.definition.enabled:
                raise ConflictError(f"Inbox {request.inbox} is disabled. Enable it first.")
            await self.ctx.state.write(self._throttle_test_poll, request.inbox)
            poller = InboxPoller(source, self.download_limiter, PollTrigger.TEST)
            await poller.run()
            if poller.error:
                raise poller.error
            rows = poller.last_batch_rows or await _preview_messages(source, poller.checkpoint)
        return PollTestResponse(
            messages=[PolledMessage.from_mapping(vars(row)) for row in rows],
            dry_run=not poller.last_batch_rows,
            backlog=poller.checkpoint.backlog,
        )

    async def rescan_inbox(self, request: RescanRequest) -> datetime | None:
        inbox = await get_inbox_context(self.ctx, request.inbox)
        since = to_start_time(request.since) if request.since else None
        start_time = await self.ctx.state.write(reset_checkpoint, inbox, since)
        return start_time if start_time > EARLIEST_START_TIME else None

    async def retry_message(self, request: RetryMessageRequest) -> str:
        message = await self.ctx.state.read(messages.read_message, request.message_id)
        if not message.failed:
            raise ConflictError(
                f"Message {message.id[:8]} was collected. To route it again, replay it."
            )
        if message.is_imported:
            return await self._retry_import(message)
        async with self._open_source(message.inbox) as source:
            return await retry_failed_message(source, message)

    async def fetch_original(self, request: FetchOriginalRequest) -> str:
        message = await self.ctx.state.read(messages.read_message, request.message_id)
        if message.original:
            return message.original
        inbox = await get_inbox_context(self.ctx, message.inbox)
        if message.is_imported or not inbox.definition.fetch_attachments:
            raise NotFoundError("The original of this message is not kept.")
        async with self._open_source(message.inbox) as source:
            return await restore_original(source, message)

    async def import_mail(self, request: ImportMailRequest) -> ImportCounts:
        staged = await self.ctx.originals.get(request.keys)
        result = await self._import_originals(request.inbox, [staged[key] for key in request.keys])
        self.ctx.run_stats["messages"] += len(result.new_rows)
        return ImportCounts(
            new=len(result.new_rows) - result.failed_count,
            known=len(result.rows) - len(result.new_rows),
            failed=result.failed_count,
            message_ids=[row.id for row in result.rows],
        )

    async def authorize_inbox(self, request: AuthorizeInboxRequest) -> None:
        grant = {
            "code": self.ctx.cipher.decrypt(request.encrypted_code),
            "code_verifier": self.ctx.cipher.decrypt(request.encrypted_verifier),
            "redirect_uri": request.redirect_uri,
        }
        inbox = await get_inbox_context(self.ctx, request.inbox)
        await self.tokens.exchange_authorization_code(inbox.name, inbox.definition, grant)
        await self.ctx.state.write(checkpoints.clear_backoff, inbox.name)

    @asynccontextmanager
    async def _open_source(self, inbox_name: str) -> AsyncIterator[MailSource]:
        with closing(await create_source(self.ctx, self.tokens, inbox_name)) as source:
            await source.open(await self.ctx.state.read(checkpoints.read_checkpoint, inbox_name))
            yield source

    async def _import_originals(self, inbox_name: str, originals: list[bytes]) -> IngestionResult:
        inbox = await get_inbox_context(self.ctx, inbox_name)
        imported = [build_imported_message(self.ctx, original) for original in originals]
        return await store_messages(inbox, imported, source_type=IMPORT_SOURCE_TYPE)

    async def _retry_import(self, message: StoredMessage) -> str:
        if message.original is None:
            raise PermanentError(
                f"Message {message.id[:8]} was imported, and not kept. Import its file again."
            )
        original = await read_original(self.ctx.originals, message.original)
        [row] = (await self._import_originals(message.inbox, [original])).rows
        if not row.failed:
            await self.ctx.state.write(messages.delete_message, message.id)
            await self.ctx.originals.delete([message.original])
        return row.id

    def _throttle_test_poll(self, db: Connection, inbox_name: str) -> None:
        now, checkpoint = self.ctx.now(), checkpoints.read_checkpoint(db, inbox_name)
        if checkpoint.tested_at:
            elapsed_seconds = (now - checkpoint.tested_at).total_seconds()
            wait_seconds = math.ceil(self.ctx.settings.test_poll_seconds - elapsed_seconds)
            if wait_seconds > 0:
                raise ConflictError(
                    f"Inbox {inbox_name} was tested just now. "
                    f"Try again in {format_count(wait_seconds, 'second')}."
                )
        if checkpoint.throttled_until and checkpoint.throttled_until > now:
            raise ConflictError(
                f"The mail server asked for a pause until {checkpoint.throttled_until:%F %T} UTC."
            )
        checkpoints.upsert_checkpoint(db, inbox_name, tested_at=now)


async def _preview_messages(source: MailSource, checkpoint: Checkpoint) -> list[MessageRow]:
    """Return rows for the newest messages of the mailbox, without storing them."""
    cursor = await source.open(checkpoint)
    return [
        await asyncio.to_thread(
            build_message_row,
            source.inbox,
            message,
            source_type=source.inbox.definition.type,
            uid_validity=cursor.uid_validity,
        )
        async for message in source.fetch_latest_messages(DRY_RUN_MESSAGE_COUNT)
    ]
