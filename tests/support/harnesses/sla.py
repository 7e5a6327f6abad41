"""The sla service with a fake clock, and helpers that insert the other services' rows."""

import json
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from sqlalchemy import insert, select, update

from mailtable_contracts import (
    DeliveryHeld,
    DeliveryLoaded,
    DeliverySkipped,
    DeliveryWithdrawn,
    TableChanged,
    stable_id,
)
from mailtable_core.definitions.base import parse_duration
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.monitoring.feeds import get_feed, list_due_times
from mailtable_core.operations.monitoring.notifications import snooze_feed
from mailtable_core.rpc.server import serve_requests
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import checkpoints, messages
from mailtable_core.state.tables.loader import deliveries, outages, table_incidents
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_core.state.tables.shared import outbox
from mailtable_sla.service import SlaService
from tests.support.harnesses.deployment import build_feed_spec

MONDAY = datetime(2030, 1, 7, tzinfo=UTC)
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
DAILY = {"schedule": "0 9 * * *", "grace": "1h"}

on_both_state_databases = pytest.mark.parametrize(
    "sla_harness", ["sqlite", "postgres"], indirect=True
)


def parse_week_time(text):
    """Return a time in the test week, given as "Tue 09:30"."""
    day, time_of_day = text.split()
    hours, minutes = map(int, time_of_day.split(":"))
    return MONDAY + timedelta(days=DAYS.index(day), hours=hours, minutes=minutes)


class SlaHarness:
    def __init__(self, ctx, directory, receiver):
        self.ctx, self.directory, self.receiver = ctx, directory, receiver
        self.now = MONDAY
        self.polling = True
        ctx.now = lambda: self.now
        self.sla = SlaService(ctx)
        self._read_count = 0

    def build_feed_spec(self, **changes):
        defaults = {"reminder_kind": "webhook", "reminder_target": self.receiver.url}
        return {
            key: value
            for key, value in build_feed_spec(**defaults | changes).items()
            if value is not None
        }

    async def apply_definitions(self, feeds=None, inbox=(), **changes):
        mailbox = {"host": "imap.lab.example", "username": "data", "password": "imap-secret"}
        document = {
            "destinations": {"warehouse": {"url": "postgresql://db.lab.example/warehouse"}},
            "inboxes": {"reports": mailbox | dict(inbox)},
            "feeds": feeds or {"orders": self.build_feed_spec(**changes)},
        }
        path = self.directory / "feeds.yaml"
        path.write_text(json.dumps(document))
        await apply_file(self.ctx, path)

    async def advance_time(self, when="0s"):
        """Advance to a week time or by a duration, run the service, and return what it sent."""
        self.now = parse_week_time(when) if " " in when else self.now + parse_duration(when)
        if self.polling:
            await self.record_poll()
        while await self.sla.run_due_checks() == 0:
            pass
        self.send_errors = await self.sla._sender.drain()
        return self.get_notifications()

    def get_notifications(self):
        new_bodies = self.receiver.get_json_bodies()[self._read_count :]
        self._read_count += len(new_bodies)
        return new_bodies

    async def snooze_feed(self, feed, until):
        handlers = {"sla": self.sla.get_request_handlers}
        async with run_in_background(serve_requests(self.ctx, handlers)):
            await snooze_feed(self.ctx, feed, until)

    def restart(self):
        self.sla = SlaService(self.ctx)

    async def update_checkpoint(self, **values):
        def upsert_row(db):
            row = build_upsert(db, checkpoints).values(inbox="reports", **values)
            db.execute(row.on_conflict_do_update(index_elements=["inbox"], set_=values))

        await self.ctx.state.write(upsert_row)

    async def record_poll(self):
        await self.update_checkpoint(
            last_attempt_at=self.now, last_success_at=self.now, caught_up_at=self.now
        )

    async def fail_inbox(self, failures=1):
        self.polling = False
        await self.update_checkpoint(
            last_attempt_at=self.now, failure="Sign-in refused.", failures=failures
        )

    async def restore_inbox(self):
        self.polling = True
        await self.update_checkpoint(failure=None, failures=0)

    async def insert_message(self, when, *, feeds=None, subject="Daily orders", **changes):
        """Record a collected message: routed, if `feeds` is given."""
        row = {
            "id": str(uuid4()),
            "inbox": "reports",
            "uid": 1,
            "fingerprint": "",
            "sender": "reports@acme.example",
            "subject": "unmasked subject",
            "shown_sender": "reports@acme.example",
            "shown_subject": subject,
            "attachments": [],
            "record": {},
            "size": 1,
            "received_at": parse_week_time(when),
            "collected_at": self.now,
        }
        await self.ctx.state.execute(insert(messages).values(row | changes))
        if feeds is not None:
            routing = {"message_id": row["id"], "feeds": feeds, "parts": {}, "routed_at": self.now}
            await self.ctx.state.execute(insert(routings).values(routing))
        return row["id"]

    async def insert_near_miss(self, when, rule, subject, feeds=()):
        message = await self.insert_message(when, feeds=list(feeds), subject=subject)
        near_miss = {
            "message_id": message,
            "feed": "orders",
            "rule": rule,
            "received_at": parse_week_time(when),
        }
        await self.ctx.state.execute(insert(near_misses).values(near_miss))

    async def insert_delivery(
        self, when, status="loaded", feed="orders", message=None, code=None, **changes
    ):
        """Record a delivery that arrived at `when`, and pass its event to the service."""
        self.now = max(self.now, parse_week_time(when))
        row = {
            "id": str(uuid4()),
            "feed": feed,
            "message_id": message or await self.insert_message(when, feeds=[feed], **changes),
            "part": 0,
            "filename": "orders.csv",
            "size": 1,
            "sha256": "",
            "destination": "warehouse",
            "table_schema": "",
            "table_name": "orders",
            "status": "waiting",
            "received_at": parse_week_time(when),
            "uid": 1,
        }
        await self.ctx.state.execute(insert(deliveries).values(row))
        await self.finish_delivery(row, status, code)
        return row

    async def finish_delivery(self, row, status, code=None):
        values = {"status": status, "reason_code": code, "finished_at": self.now}
        if status == "held":
            values |= {"reason_code": "bad_value", "reason_row": 3, "reason_column": "price"}
            values |= {"reason": "'twelve' is no number."}
        is_delivery = deliveries.c.id == row["id"]
        await self.ctx.state.execute(update(deliveries).where(is_delivery).values(values))
        event = row | {"delivery_id": row["id"], "time": self.now}
        if status == "loaded":
            event |= {"table": "orders", "mode": "append", "rows": 1}
            await self.sla.on_deliveries_loaded([DeliveryLoaded.model_validate(event)])
        elif status == "held":
            held = DeliveryHeld.model_validate(event | {"code": "bad_value"})
            await self.sla.on_deliveries_held([held])
        elif status in ("duplicate", "superseded"):
            event |= {"id": stable_id(row["id"], status), "status": status, "code": code or status}
            await self.sla.on_notice_events([DeliverySkipped.model_validate(event)])
        elif status == "withdrawn":
            withdrawn = DeliveryWithdrawn.model_validate(event | {"rows_removed": 1})
            await self.sla.on_deliveries_withdrawn([withdrawn])

    async def record_table_incident(self, feed="orders"):
        row = {
            "id": str(uuid4()),
            "feed": feed,
            "destination": "warehouse",
            "table_schema": "",
            "table_name": "orders",
            "code": "table_dropped",
            "detail": "Table orders was dropped.",
            "detected_at": self.now,
        }
        await self.ctx.state.execute(insert(table_incidents).values(row))
        event = TableChanged.model_validate(row | {"table": "orders", "time": self.now})
        await self.sla.on_notice_events([event])
        return event

    async def record_outage(self):
        table = {"destination": "warehouse", "table_schema": "", "table_name": "orders"}
        outage = insert(outages).values(**table, cause="No answer.", since=self.now)
        await self.ctx.state.execute(outage)

    async def read_events(self, topic):
        query = select(outbox.c.body).where(outbox.c.topic == topic).order_by(outbox.c.id)
        return [json.loads(row.body) for row in await self.ctx.state.fetch_rows(query)]

    async def get_feed_status(self):
        return await get_feed(self.ctx, "orders")

    async def list_due_time_statuses(self):
        due_times = await list_due_times(self.ctx, "orders")
        return [f"{due.due_at:%a} {due.verdict}" for due in reversed(due_times)]


def get_notification_types(notices):
    return [notice["type"] for notice in notices]
