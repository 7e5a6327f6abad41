"""Downloads messages as MIME, and separates one message's failure from an outage."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.header import Header

from mailtable_collector.parsing.message import build_mime_limits
from mailtable_collector.sources.base import FetchedMessage, InboxContext, MessageRef
from mailtable_collector.sources.failed_downloads import (
    build_oversized_message,
    build_unfetchable_message,
)
from mailtable_collector.sources.graph.client import MAX_CONCURRENT_REQUESTS, GraphClient
from mailtable_collector.sources.graph.errors import GraphStatusError
from mailtable_collector.sources.graph.folders import fetch_folder_id
from mailtable_collector.sources.graph.models import LISTED_PROPERTIES, GraphMessage
from mailtable_core.errors import MailtableError
from mailtable_core.mime.parser import parse_mime, split_header
from mailtable_core.mime.part import MalformedMessageError
from mailtable_core.net.http_client import HttpAbortedError
from mailtable_core.settings import Settings


def get_arrival_time(message: GraphMessage, now: datetime) -> datetime | None:
    """Return `receivedDateTime`, unless a client that stored the message dated it after `now`."""
    if message.received_date_time and message.received_date_time <= now:
        return message.received_date_time
    return message.created_date_time or message.received_date_time


@dataclass(frozen=True)
class DownloadResult:
    messages: list[FetchedMessage]  # For a prefix of the requested refs.
    error: MailtableError | None  # The failure of the ref after that prefix.


@dataclass(frozen=True)
class GraphDownloader:
    client: GraphClient
    inbox: InboxContext
    folder_id: str

    async def fetch_properties(self, source_id: str) -> GraphMessage:
        url = self.client.build_url(
            "messages", source_id, select=f"{LISTED_PROPERTIES},from,subject"
        )
        return await self.client.fetch_resource(url, GraphMessage)

    async def download_batch(self, refs: Iterable[MessageRef]) -> DownloadResult:
        """Download `refs` concurrently. Stop at `round_bytes`, `round_seconds` or an error."""
        settings, loop = self.inbox.ctx.settings, asyncio.get_running_loop()
        deadline = loop.time() + settings.round_seconds
        remaining_bytes = settings.round_bytes
        indexed_refs = enumerate(refs)
        messages_by_index: dict[int, FetchedMessage] = {}
        errors: list[MailtableError] = []

        async def download_next() -> bool:
            """Return whether the batch may have more messages."""
            nonlocal remaining_bytes
            if remaining_bytes <= 0 or errors or not (item := next(indexed_refs, None)):
                return False
            index, ref = item
            try:
                message = messages_by_index[index] = await self.download_message(ref)
            except MailtableError as error:
                errors.append(error)
                return False
            remaining_bytes -= message.ref.size
            return loop.time() < deadline

        async def run_worker() -> None:
            while await download_next():
                pass

        # Graph lists no sizes. A first message that fills the batch is stored, and loaded, while
        # the next one is downloaded.
        if await download_next():
            async with asyncio.TaskGroup() as workers:
                for _ in range(MAX_CONCURRENT_REQUESTS):
                    workers.create_task(run_worker())
        messages: list[FetchedMessage] = []
        while len(messages) in messages_by_index:
            messages.append(messages_by_index[len(messages)])
        return DownloadResult(messages, errors[0] if errors else None)

    async def download_message(self, ref: MessageRef) -> FetchedMessage:
        settings = self.inbox.ctx.settings
        # The documented form below `mailFolders` has been reported to fail.
        url = self.client.build_url("messages", ref.source_message_id or "", "$value")
        try:
            content = await self.client.fetch_body(url, settings.max_message_bytes + 1)
        except GraphStatusError as error:
            return await self.build_failed_message(ref, error.summary)
        except HttpAbortedError as error:
            return await self.build_failed_message(ref, str(error))
        if not content:
            return await self.build_failed_message(ref, "empty response")
        ref = ref._replace(size=len(content))
        if not self.inbox.definition.fetch_attachments:
            return await asyncio.to_thread(_build_outline, ref, content, settings)
        if len(content) > settings.max_message_bytes:
            return build_oversized_message(ref, content, settings)
        return FetchedMessage(ref, original=content)

    async def build_failed_message(self, ref: MessageRef, cause: str) -> FetchedMessage:
        """Raise if the folder cannot be read either, because the message is then not the cause."""
        await fetch_folder_id(self.client, self.folder_id)
        header = b""
        with suppress(GraphStatusError, HttpAbortedError):
            header = _build_header(await self.fetch_properties(ref.source_message_id or ""))
        return build_unfetchable_message(ref, cause, header)


def _build_header(message: GraphMessage) -> bytes:
    """Return a header with which a user can identify a message that has no MIME content."""
    email_address = message.author and message.author.email_address
    sender = "".join((email_address.address or "").split()) if email_address else ""
    subject = Header(" ".join((message.subject or "").split()), "utf-8").encode(linesep="\r\n")
    return f"From: {sender}\r\nSubject: {subject}\r\n\r\n".encode()


def _build_outline(ref: MessageRef, content: bytes, settings: Settings) -> FetchedMessage:
    """Graph cannot send single parts, so `fetch_attachments: false` parses the whole content."""
    try:
        header, _ = split_header(content, settings.max_header_bytes)
        outline = parse_mime(content, build_mime_limits(settings))
    except MalformedMessageError as error:
        prefix = content[: settings.max_header_bytes]
        return FetchedMessage(ref, header=prefix, problem=f"The message is malformed: {error}.")
    return FetchedMessage(ref, outline=outline, header=header)
