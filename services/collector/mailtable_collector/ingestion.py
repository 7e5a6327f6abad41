"""Stores fetched messages: first the originals, then the rows and events in one transaction."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from mailtable_collector.repositories import messages
from mailtable_collector.repositories.arrival_times import read_arrival_times
from mailtable_collector.repositories.deduplication import resolve_duplicate_fingerprints
from mailtable_collector.repositories.filename_variants import assign_variant_fingerprints
from mailtable_collector.repositories.message_rows import MessageRow, build_message_row
from mailtable_collector.sources.base import FetchedMessage, InboxContext, MessageRef
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE

log = logging.getLogger(__name__)


class IngestionResult(NamedTuple):
    rows: list[MessageRow]  # One for each fetched message.
    new_rows: list[MessageRow]  # Those that were inserted.

    @property
    def failed_count(self) -> int:
        return sum(row.failed for row in self.new_rows)


async def store_messages(
    inbox: InboxContext,
    fetched_messages: Sequence[FetchedMessage],
    *,
    source_type: str,
    uid_validity: int | None = None,
    upcoming_refs: Sequence[MessageRef] = (),
    before_insert: Callable[[Connection], None] = lambda db: None,
) -> IngestionResult:
    """Store the messages that are not stored yet. `before_insert` commits with their rows."""
    ctx, now = inbox.ctx, inbox.ctx.now()
    is_from_server = source_type != IMPORT_SOURCE_TYPE

    def build_rows() -> list[MessageRow]:
        rows = []
        for message in fetched_messages:
            rows.append(
                build_message_row(
                    inbox, message, source_type=source_type, uid_validity=uid_validity
                )
            )
            # Hashing releases the GIL so briefly that a waiting thread neither gets it nor reaches
            # its switch interval. Without this pause, the event loop stalls for the whole batch.
            time.sleep(0)
        return rows

    def reconcile_rows(db: Connection) -> set[str]:
        """Adjust `rows` to the stored messages, and return the ids that are already stored."""
        if is_from_server:
            arrival_times = read_arrival_times(
                db,
                # Only a server's own UIDs are evidence of the order of arrival.
                [message.ref for message in fetched_messages if not message.ref.source_message_id],
                inbox_name=inbox.name,
                uid_validity=uid_validity,
                upcoming_refs=upcoming_refs,
                now=now,
            )
            for row in rows:
                row.set_arrival_time(arrival_times.get(row.uid, row.received_at))
        assign_variant_fingerprints(db, rows)
        resolve_duplicate_fingerprints(db, rows)
        return messages.find_stored_ids(db, [row.id for row in rows])

    def write_rows(db: Connection) -> list[MessageRow]:
        before_insert(db)
        inserted_rows = messages.insert_messages(db, inbox.name, list(unstored_rows.values()))
        if is_from_server:
            messages.update_server_locations(db, [row for row in rows if row.id in stored_ids])
            collected_uids = [row.uid for row in rows if not row.failed]
            messages.delete_failed_placeholders(db, inbox.name, uid_validity, collected_uids)
        return inserted_rows

    rows = await asyncio.to_thread(build_rows)
    stored_ids = await ctx.state.read(reconcile_rows) if rows else set()
    unstored_rows: dict[str, MessageRow] = {}
    originals: dict[str, bytes] = {}
    for row, message in zip(rows, fetched_messages, strict=True):
        if row.id not in stored_ids and row.id not in unstored_rows:
            unstored_rows[row.id] = row
            if row.original:
                originals[row.original] = message.original or b""
    if originals:
        await ctx.originals.put(originals)
    new_rows = await ctx.state.write(write_rows)
    for row in new_rows:
        _log_new_message(row)
    return IngestionResult(rows, new_rows)


def _log_new_message(row: MessageRow) -> None:
    log_fields = {"message_id": row.id, "inbox": row.inbox, "uid": row.uid}
    if row.failed:
        log.warning("message_failed", extra=log_fields | {"cause": row.problem})
    else:
        log.info("message_collected", extra=log_fields)
