"""Lists collected messages, downloads their originals, and retries failed ones."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, Text, cast, select

from mailtable_contracts import File
from mailtable_contracts.messages import MessageRecord
from mailtable_core.context import Context
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.id_prefix import resolve_id_prefix
from mailtable_core.queries.mail.ignored_attachments import (
    IgnoredAttachment,
    list_ignored_attachments,
)
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import FetchOriginalRequest, RetryMessageRequest
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE, messages
from mailtable_core.state.tables.router import routings
from mailtable_core.storage.base import read_original
from mailtable_core.text import replace_nul

MessageStatus = Literal["matched", "unmatched", "problem"]

# No index supports a text search, so it scans only this many of the newest messages.
MAX_SEARCHED_MESSAGES = 50_000


_SUMMARY_QUERY = select(
    *messages.c["id", "inbox", "received_at", "shown_sender", "shown_subject", "attachments"],
    *messages.c["problem", "failed", "authentication", "size"],
    routings.c.feeds,
).outerjoin(routings, routings.c.message_id == messages.c.id)


@dataclass(frozen=True)
class MessageSummary:
    id: str
    inbox: str
    received_at: datetime
    sender: str
    subject: str
    attachments: list[File]
    feeds: list[str] | None  # None until it is routed.
    problem: str | None
    failed: bool  # Not collected, and therefore not routed. It can be retried.
    authentication: str | None
    size: int


@dataclass(frozen=True)
class MessageDetail(MessageSummary):
    uid: int | None  # None for imported mail.
    collected_at: datetime
    original_stored: bool
    ignored_attachments: list[IgnoredAttachment]
    record: MessageRecord | None  # Not redacted, and may contain the body: editors only.


async def list_messages(
    ctx: Context,
    *,
    inbox: str | None = None,
    status: MessageStatus | None = None,
    sender: str | None = None,
    match_masked_senders: bool = True,
    search: str | None = None,
    before: datetime | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[MessageSummary]:
    """Return messages, newest first. `sender` is a whole address.

    `search` (in the shown sender and subject) and `matched` look at the newest
    50,000 that the other filters leave; `before` reaches older ones.
    """
    indexed_conditions: list[ColumnElement[bool]] = []
    scan_conditions: list[ColumnElement[bool]] = []
    if inbox:
        indexed_conditions.append(messages.c.inbox == inbox)
    if sender:
        indexed_conditions.append(messages.c.sender == sender.strip().lower())
        if not match_masked_senders:  # Otherwise a result would confirm a guessed address.
            indexed_conditions.append(messages.c.shown_sender == messages.c.sender)
    if before:
        indexed_conditions.append(messages.c.received_at < before)
    if status == "problem":
        indexed_conditions.append(messages.c.problem.is_not(None))
    elif status == "matched":
        scan_conditions.append(cast(routings.c.feeds, Text) != "[]")
    if search_text := replace_nul(search or "", "").strip():
        scan_conditions.append(
            messages.c.shown_sender.icontains(search_text, autoescape=True)
            | messages.c.shown_subject.icontains(search_text, autoescape=True)
        )
    if scan_conditions:
        times = (
            select(messages.c.received_at)
            .where(*indexed_conditions)
            .order_by(messages.c.received_at.desc())
        )
        for row in await ctx.state.fetch_rows(times.offset(MAX_SEARCHED_MESSAGES).limit(1)):
            scan_conditions.append(messages.c.received_at >= row.received_at)
    sort_column = messages.c.received_at
    if status == "unmatched":
        sort_column = routings.c.unmatched_at
        indexed_conditions.append(sort_column.is_not(None))
    query = _SUMMARY_QUERY.where(*indexed_conditions, *scan_conditions).order_by(
        sort_column.desc(), messages.c.uid.desc()
    )
    rows = await ctx.state.fetch_rows(query.limit(limit).offset(offset))
    return [MessageSummary(**_extract_summary_fields(row)) for row in rows]


async def get_message(ctx: Context, message_id: str, *, with_record: bool = True) -> MessageDetail:
    """Return one message. Pass `with_record=False` if the caller may not read mail."""
    detail_columns = (
        messages.c.source_type,
        messages.c.uid,
        messages.c.collected_at,
        messages.c.original,
        messages.c.record,
    )
    has_id = messages.c.id == await resolve_id_prefix(ctx, messages, message_id, "message")
    [row] = await ctx.state.fetch_rows(_SUMMARY_QUERY.add_columns(*detail_columns).where(has_id))
    return MessageDetail(
        **_extract_summary_fields(row),
        uid=None if row.source_type == IMPORT_SOURCE_TYPE else row.uid,
        collected_at=row.collected_at,
        ignored_attachments=await ctx.state.read(list_ignored_attachments, row.id),
        original_stored=row.original is not None,
        record=MessageRecord.model_validate(row.record) if with_record else None,
    )


async def download_original(ctx: Context, message_id: str) -> bytes:
    """Return a message's original, and record the download in the audit log."""
    message_id = await resolve_id_prefix(ctx, messages, message_id, "message")
    original = await fetch_original(ctx, message_id)
    await record_audit_entry(ctx, "download original", message_id)
    return original


async def fetch_original(ctx: Context, message_id: str) -> bytes:
    """Return a message as it was sent, fetching it from the mailbox again if it is not stored."""
    [row] = await ctx.state.fetch_rows(
        select(messages.c.original).where(messages.c.id == message_id)
    )
    key = row.original or await send_request(
        ctx,
        FetchOriginalRequest(message_id),
    )
    return await read_original(ctx.originals, key)


async def retry_message(ctx: Context, message_id: str) -> MessageDetail:
    """Collect again a message that was too large, malformed or unfetchable.

    Return it as it is now: with a new id if it worked, or with the reason why not.
    """
    message_id = await resolve_id_prefix(ctx, messages, message_id, "message")
    current_id = await send_request(
        ctx,
        RetryMessageRequest(message_id),
    )
    await record_audit_entry(ctx, "retry message", message_id)
    return await get_message(ctx, current_id, with_record=False)


def _extract_summary_fields(row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    copied_names = (
        "id",
        "inbox",
        "received_at",
        "feeds",
        "problem",
        "failed",
        "authentication",
        "size",
    )
    return {name: getattr(row, name) for name in copied_names} | {
        "sender": row.shown_sender,
        "subject": row.shown_subject,
        "attachments": [File(**file) for file in row.attachments],
    }
