"""The number of state statements does not depend on the number of feeds in a batch."""

from collections import Counter
from uuid import uuid4

from sqlalchemy import Engine, event

from mailtable_contracts import DeliveryLoaded
from mailtable_core.operations.monitoring.notifications import list_notifications
from tests.support.harnesses.sla import DAILY, parse_week_time


def build_loaded_event(feed, now):
    ids = {name: str(uuid4()) for name in ("id", "delivery_id", "message_id")}
    table = {"destination": "warehouse", "table_schema": None, "table": "orders", "mode": "append"}
    return DeliveryLoaded(**ids, **table, feed=feed, time=now, received_at=now, rows=1, sha256="")


async def test_no_statement_runs_once_per_feed(sla_harness):
    on_loaded = {"on_loaded": {"webhook": sla_harness.receiver.url}}
    options = [DAILY, {"expected_interval": "1h"} | on_loaded]
    feeds = {f"feed-{n}": sla_harness.build_feed_spec(**options[n % 2]) for n in range(100)}
    await sla_harness.apply_definitions(feeds)
    sla_harness.now = parse_week_time("Mon 11:00")
    await sla_harness.record_poll()
    statement_counts = Counter()

    def count_statement(connection, cursor, statement, *_):
        statement_counts[statement] += 1

    event.listen(Engine, "before_cursor_execute", count_statement)
    try:
        await sla_harness.sla.run_due_checks()
        events = [build_loaded_event(feed, sla_harness.now) for feed in feeds]
        await sla_harness.sla.on_deliveries_loaded(events)
        await sla_harness.sla.run_due_checks()
    finally:
        event.remove(Engine, "before_cursor_execute", count_statement)

    queued = Counter(item.type for item in await list_notifications(sla_harness.ctx, limit=None))
    assert queued == {"feed-overdue": 100, "feed-recovered": 100, "delivery-loaded": 50}
    assert max(statement_counts.values()) < 15, statement_counts.most_common(1)
