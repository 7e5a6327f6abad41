"""The single-machine bus, which dispatches events directly from the outbox table."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import Connection, bindparam, case, func, select, update

from mailtable_core.bus import CONSUMERS, Subscriptions
from mailtable_core.bus.dispatch import BusRecord, dispatch_records
from mailtable_core.bus.outbox import OUTBOX_SIGNAL, UNSENT_EVENTS_QUERY
from mailtable_core.context import Context
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.tables.shared import outbox

# Stored in `outbox.handled`. An event stays unsent until every consuming service has set its bit,
# possibly from another process.
_SERVICE_BITS = {"collector": 1, "router": 2, "loader": 4, "sla": 8}


def _compute_required_bits_by_topic() -> dict[str, int]:
    bits_by_topic: Counter[str] = Counter()
    for service, event_types in CONSUMERS.items():
        for event_type in event_types:
            bits_by_topic[event_type.topic] += _SERVICE_BITS[service]
    return bits_by_topic


_required_bits = case(_compute_required_bits_by_topic(), value=outbox.c.topic, else_=0)
_pending_bits = _required_bits - _required_bits.bitwise_and(outbox.c.handled)


class EmbeddedBus:
    def __init__(self, ctx: Context, subscriptions: Subscriptions) -> None:
        self._ctx = ctx
        self._subscriptions = subscriptions
        self._service_mask = sum(_SERVICE_BITS.get(service, 0) for service in subscriptions)
        has_no_consumer = _required_bits == 0
        is_pending_here = _pending_bits.bitwise_and(self._service_mask) != 0
        query = UNSENT_EVENTS_QUERY.add_columns(outbox.c.handled)
        self._unsent_query = query.where(has_no_consumer | is_pending_here)
        is_complete = _pending_bits.bitwise_and(~self._service_mask) == 0
        self._mark_handled_statement = (
            update(outbox)
            .where(outbox.c.id.in_(bindparam("ids")), outbox.c.sent_at.is_(None))
            .values(
                handled=outbox.c.handled.bitwise_or(self._service_mask),
                sent_at=case((is_complete, bindparam("now", type_=outbox.c.sent_at.type))),
            )
        )
        self._dispatch_lock = asyncio.Lock()

    @asynccontextmanager
    async def run_in_background(self) -> AsyncIterator[None]:
        async def dispatch_batch() -> float:
            return 0 if await self._dispatch_next_batch() else 1

        waiter = self._ctx.state.signals.create_waiter(OUTBOX_SIGNAL)
        async with run_in_background(run_periodically("bus", dispatch_batch, waiter)):
            yield

    def get_connection_error(self) -> str | None:
        return None

    async def wait_until_drained(self) -> None:
        while await self._dispatch_next_batch():
            pass

    async def get_consumer_lag(self) -> dict[tuple[str, str], int]:
        group_columns = (outbox.c.topic, outbox.c.handled)
        query = (
            select(*group_columns, func.count())
            .where(outbox.c.sent_at.is_(None))
            .group_by(*group_columns)
        )
        counts = await self._ctx.state.fetch_rows(query)
        return {
            (service, event_type.topic): sum(
                event_count
                for topic, handled, event_count in counts
                if topic == event_type.topic and ~handled & _SERVICE_BITS[service]
            )
            for service, event_types in CONSUMERS.items()
            for event_type in event_types
        }

    async def _dispatch_next_batch(self) -> bool:
        async with self._dispatch_lock:
            if not (rows := await self._ctx.state.fetch_rows(self._unsent_query)):
                return False
            records_by_topic = defaultdict[str, list[tuple[int, BusRecord]]](list)
            for _, topic, key, body, handled_bits in rows:
                records_by_topic[topic].append((handled_bits, BusRecord(key, body.encode())))
            for service, handlers in self._subscriptions.items():
                for event_type, handler in handlers.items():
                    if records := [
                        record
                        for handled_bits, record in records_by_topic[event_type.topic]
                        if not handled_bits & _SERVICE_BITS[service]
                    ]:
                        await dispatch_records(self._ctx, event_type, handler, records)
            await self._ctx.state.write(self._mark_handled, [row[0] for row in rows])
            return True

    def _mark_handled(self, db: Connection, outbox_ids: list[int]) -> None:
        db.execute(self._mark_handled_statement, {"ids": outbox_ids, "now": self._ctx.now()})
