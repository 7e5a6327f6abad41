"""Waiting for the deliveries of imported mail."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, select

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.operations.deliveries import DeliverySummary, read_delivery_summaries
from mailtable_core.queries.health.pending_messages import read_pending_messages
from mailtable_core.queries.health.problems import STALL_TIMEOUT
from mailtable_core.queries.mail.routings import read_matched_feeds
from mailtable_core.rpc.collector_requests import ImportCounts
from mailtable_core.state.tables.loader import deliveries, outages
from mailtable_core.statuses import DeliveryStatus

# Message ids per query, well below the databases' limits on bound parameters.
BATCH_SIZE = 1000
POLL_INTERVAL_SECONDS = 0.5


@dataclass(frozen=True)
class ImportResult:
    status_counts: Counter[str]  # Deliveries by status.
    blocked_count: int  # Waiting deliveries whose table has an outage.
    pending_message_count: int  # Messages that the router or the loader has not processed.
    unmatched_message_ids: list[str]

    @property
    def is_final(self) -> bool:
        return (
            not self.pending_message_count
            and self.status_counts[DeliveryStatus.WAITING] == self.blocked_count
        )


@dataclass(frozen=True)
class ImportReport:
    counts: ImportCounts
    deliveries: list[DeliverySummary]  # Oldest first.
    pending_message_count: int  # Messages that the router or the loader has not processed.


async def wait_for_import_report(ctx: Context, counts: ImportCounts) -> ImportReport:
    """Wait as `wait_for_import_result` does, and return every delivery of the imported mail."""
    result = await wait_for_import_result(ctx, counts.message_ids)
    summaries = await list_imported_deliveries(ctx, counts.message_ids, list(DeliveryStatus))
    return ImportReport(counts, summaries, result.pending_message_count)


async def wait_for_import_result(
    ctx: Context,
    message_ids: Sequence[str],
    timeout_seconds: float = STALL_TIMEOUT.total_seconds(),
) -> ImportResult:
    """Return when the result is final, or has not changed for `timeout_seconds`."""
    unique_ids = sorted(set(message_ids))
    previous, changed_at = None, time.monotonic()
    while True:
        result = await ctx.state.read(_read_result, await ctx.get_catalog(), unique_ids)
        if result != previous:
            previous, changed_at = result, time.monotonic()
        if result.is_final or time.monotonic() - changed_at >= timeout_seconds:
            return result
        await asyncio.sleep(POLL_INTERVAL_SECONDS)


async def list_imported_deliveries(
    ctx: Context, message_ids: Sequence[str], statuses: Collection[DeliveryStatus]
) -> list[DeliverySummary]:
    """Return the deliveries of `message_ids` that have one of `statuses`, oldest first."""
    unique_ids = sorted(set(message_ids))
    summaries: list[DeliverySummary] = []
    for start in range(0, len(unique_ids), BATCH_SIZE):
        summaries += await ctx.state.read(
            read_delivery_summaries,
            deliveries.c.message_id.in_(unique_ids[start : start + BATCH_SIZE]),
            deliveries.c.status.in_(statuses),
        )
    return sorted(summaries, key=lambda delivery: delivery.received_at)


def _read_result(db: Connection, catalog: Catalog, message_ids: list[str]) -> ImportResult:
    delivery = deliveries.c
    has_outage = exists().where(
        outages.c.destination == delivery.destination,
        outages.c.table_schema == delivery.table_schema,
        outages.c.table_name == delivery.table_name,
    )
    status_counts: Counter[str] = Counter()
    blocked_count = pending_count = 0
    unmatched_ids: list[str] = []
    for start in range(0, len(message_ids), BATCH_SIZE):
        batch = message_ids[start : start + BATCH_SIZE]
        # Read first: a message that gets its deliveries between the queries is then not missed.
        pending_count += len(read_pending_messages(db, catalog, batch))
        matched_feeds = read_matched_feeds(db, batch)
        unmatched_ids += [message_id for message_id in batch if matched_feeds.get(message_id) == []]
        query = select(delivery.status, has_outage).where(delivery.message_id.in_(batch))
        for status, is_blocked in db.execute(query):
            status_counts[status] += 1
            blocked_count += status == DeliveryStatus.WAITING and is_blocked
    return ImportResult(status_counts, blocked_count, pending_count, unmatched_ids)
