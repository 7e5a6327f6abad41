"""Downloads a recorded message again, because it failed or its original was deleted."""

import asyncio

from mailtable_collector.ingestion import store_messages
from mailtable_collector.repositories import messages
from mailtable_collector.repositories.deduplication import is_rebuilt_copy
from mailtable_collector.repositories.filename_variants import compute_variant_fingerprint
from mailtable_collector.repositories.message_rows import (
    MessageIdentity,
    build_message_row,
    build_original_key,
)
from mailtable_collector.repositories.messages import StoredMessage
from mailtable_collector.sources.base import MailSource
from mailtable_collector.sources.errors import CommandAbortedError
from mailtable_collector.sources.failed_downloads import build_unfetchable_message
from mailtable_core.backoff import BackoffPolicy
from mailtable_core.errors import NotFoundError, PermanentError, TransientError

MAX_RETRIES_PER_POLL = 20
REFETCH_BACKOFF = BackoffPolicy(initial_delay_seconds=1, max_delay_seconds=3600)


async def retry_due_messages(source: MailSource, uid_validity: int) -> int:
    """Retry the failed messages whose `retry_at` has passed, and return how many succeeded."""
    ctx = source.inbox.ctx
    due_messages = await ctx.state.read(
        messages.list_due_retries,
        inbox_name=source.inbox.name,
        uid_validity=uid_validity,
        now=ctx.now(),
        limit=MAX_RETRIES_PER_POLL,
    )
    success_count = 0
    for message in due_messages:
        if not source.is_open:
            break
        if await retry_failed_message(source, message) != message.id:
            success_count += 1
    return success_count


async def retry_failed_message(source: MailSource, message: StoredMessage) -> str:
    """Download `message` from the open `source`, and return its id, which is new on success."""
    inbox, ctx = source.inbox, source.inbox.ctx
    try:
        fetched = await source.fetch_message(message.ref, message.uid_validity)
    except NotFoundError as error:
        await ctx.state.write(messages.record_retry_failure, message.id, str(error), retry_at=None)
        return message.id
    except CommandAbortedError as error:
        fetched = build_unfetchable_message(message.ref, error)
    result = await store_messages(
        inbox, [fetched], source_type=inbox.definition.type, uid_validity=message.uid_validity
    )
    [row] = result.rows
    if row.failed:
        delay = REFETCH_BACKOFF.compute_delay_from_elapsed(ctx.now() - message.collected_at)
        retry_at = ctx.now() + delay if fetched.is_transient else None
        await ctx.state.write(messages.record_retry_failure, message.id, row.problem, retry_at)
    return row.id


async def restore_original(source: MailSource, message: StoredMessage) -> str:
    """Download and store the original of `message` from the open `source`, and return its key."""
    inbox, ctx = source.inbox, source.inbox.ctx
    fetched = await source.fetch_message(message.ref, message.uid_validity)
    if fetched.original is None:
        error_type = TransientError if fetched.is_transient else PermanentError
        raise error_type(fetched.problem)
    row = await asyncio.to_thread(
        build_message_row,
        inbox,
        fetched,
        source_type=inbox.definition.type,
        uid_validity=message.uid_validity,
    )
    fingerprints = (row.own_fingerprint, compute_variant_fingerprint(row))
    is_copy = is_rebuilt_copy(row, message)
    if is_copy and not _get_numbered_hashes(message) <= _get_numbered_hashes(row):
        # Deliveries refer to an attachment by its number.
        raise NotFoundError("The server now returns the message's files in a different order.")
    if message.own_fingerprint not in fingerprints and not is_copy and not message.failed:
        raise NotFoundError(f"The folder now holds a different message at uid={message.uid}.")
    key = build_original_key(message.id, message.received_at)
    await ctx.originals.put({key: fetched.original})
    await ctx.state.write(messages.record_restored_original, message.id, key)
    return key


def _get_numbered_hashes(message: MessageIdentity) -> set[tuple[int, str]]:
    return {(file["part"], file["sha256"]) for file in message.attachments}
