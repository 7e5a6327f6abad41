"""The real collector, router, loader and sla services in one process, on a simulated clock."""

import json
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from io import BytesIO
from uuid import uuid4

from mailtable.runtime.runner import PIPELINE_SERVICES, load_service_class
from mailtable_core.bus import open_bus
from mailtable_core.context import open_context
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.importing.mail_import import import_mail
from mailtable_core.operations.mail.messages import list_messages
from mailtable_core.operations.repair import delivery_actions
from mailtable_core.operations.repair.reloads import reload
from mailtable_core.rpc.server import serve_requests
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.collector import checkpoints
from tests.model.messages import FORWARDER, MAIL_SERVER, build_message
from tests.model.steps import (
    EXPECTED_INTERVAL,
    START_TIME,
    EditFeed,
    Receive,
    ReloadFeed,
    Repair,
    RetryAll,
    get_duration,
)

FEED_NAME = "stock"
INBOX_NAME = "reports"


class SqliteDatabase:
    """The part of `tests.support.servers.databases.Database` that `Installation` uses."""

    def __init__(self, directory):
        self.path = directory / f"{uuid4().hex}.db"
        self.url = f"sqlite:///{self.path}"

    def fetch_rows(self, table, columns):
        with closing(sqlite3.connect(self.path)) as connection:
            if not connection.execute(f"PRAGMA table_info({table})").fetchall():
                return []
            return connection.execute(f"SELECT {columns} FROM {table}").fetchall()


def build_feed_definition(feed, webhook_url):
    definition = {
        "inbox": INBOX_NAME,
        "sender": {"domain": "acme.example"},
        "destination": "warehouse",
        "table": feed.table,
        "mode": feed.mode,
        "columns": [
            {"name": "day", "type": "integer"},
            {"name": "sku", "type": "text"},
            {"name": "serial", "type": "integer"},
            {"name": feed.quantity_column, "source": "quantity", "type": feed.quantity_type},
        ],
        "expected_interval": f"{EXPECTED_INTERVAL.total_seconds() / 60:.0f}m",
        "grace": "0s",
        "reminder_kind": "webhook",
        "reminder_target": webhook_url,
    }
    if feed.mode == "upsert":
        definition["key"] = feed.key
    if feed.mode == "replace_period":
        definition["period"] = "day"
    if feed.has_report_date:
        report_date = {"from": "filename", "regex": r"stock-(\d{8})", "type": "date"}
        definition["metadata"] = {"report_date": report_date}
    return definition


class Installation:
    def __init__(self, ctx, database, receiver):
        self.ctx = ctx
        self.database = database
        self.receiver = receiver
        self.now = START_TIME
        ctx.now = lambda: self.now
        self.services = {name: load_service_class(name)(ctx) for name in PIPELINE_SERVICES}
        self.bus = open_bus(ctx, {n: s.get_event_handlers() for n, s in self.services.items()})
        self.mail_numbers = {}  # By message id.
        self.deliveries = {}  # By mail number, as of the last step.
        self.refusal = None  # The text of the last step's refusal.

    async def apply_feed(self, feed):
        # The inbox is never polled: mail is imported, with the headers of a receiving server.
        inbox = {"host": "imap.lab.example", "username": "data", "password": "imap-secret"}
        inbox |= {"authentication_server": MAIL_SERVER, "trusted_forwarders": [FORWARDER]}
        document = {
            "destinations": {"warehouse": {"url": self.database.url}},
            "inboxes": {INBOX_NAME: inbox},
            "feeds": {FEED_NAME: build_feed_definition(feed, self.receiver.url)},
        }
        path = self.ctx.settings.home / "feeds.yaml"
        path.write_text(json.dumps(document))
        await apply_file(self.ctx, path)

    async def execute_step(self, step):
        """Execute `step`, and run the services until they are idle."""
        self.now += get_duration(step)
        self.refusal = None
        self.receiver.requests.clear()
        await self.ctx.state.write(self.record_successful_poll)
        try:
            await self.call_operation(step)
        except (ConflictError, PermanentError) as error:
            self.refusal = str(error)
        await self.run_until_idle()
        await self.refresh_deliveries()

    async def call_operation(self, step):
        match step:
            case Receive(mails):
                separator = b"From sender Mon Jan  7 00:00:00 2030\n"
                mbox = b"".join(separator + build_message(mail) + b"\n" for mail in mails)
                await import_mail(self.ctx, INBOX_NAME, BytesIO(mbox))
            case Repair(action, mail_number):
                await self.repair_delivery(action, self.deliveries[mail_number].id)
            case RetryAll():
                await delivery_actions.retry_deliveries(self.ctx, all_held=True)
            case ReloadFeed(dry_run):
                await reload(self.ctx, feed=FEED_NAME, dry_run=dry_run)
            case EditFeed(feed):
                await self.apply_feed(feed)

    async def repair_delivery(self, action, delivery_id):
        match action:
            case "retry":
                await delivery_actions.retry_deliveries(self.ctx, [delivery_id])
            case "release":
                await delivery_actions.release_delivery(self.ctx, delivery_id)
            case "replace_earlier":
                await delivery_actions.release_delivery(self.ctx, delivery_id, replace_earlier=True)
            case "dismiss":
                await delivery_actions.dismiss_delivery(self.ctx, delivery_id)
            case "undo":
                await delivery_actions.undo_delivery(self.ctx, delivery_id)
            case "reload":
                await reload(self.ctx, [delivery_id])

    def record_successful_poll(self, connection):
        """Keep the inbox healthy, so that sla reports on the feed and not on its inbox."""
        times = dict.fromkeys(("last_attempt_at", "last_success_at", "caught_up_at"), self.now)
        insert = build_upsert(connection, checkpoints).values(inbox=INBOX_NAME, **times)
        connection.execute(insert.on_conflict_do_update(index_elements=["inbox"], set_=times))

    async def run_until_idle(self):
        for name in ("loader", "sla"):
            await self.bus.wait_until_drained()
            await self.services[name].run_once()

    async def refresh_deliveries(self):
        deliveries = await list_deliveries(self.ctx)
        if any(delivery.message_id not in self.mail_numbers for delivery in deliveries):
            for message in await list_messages(self.ctx):
                self.mail_numbers[message.id] = int(message.subject.split()[-1])
        self.deliveries = {self.mail_numbers[d.message_id]: d for d in deliveries}
        assert len(self.deliveries) == len(deliveries), "A mail has more than one delivery."

    def read_rows(self, feed):
        """Return the rows of `feed.table`, each with the number of the mail that wrote it."""
        mail_numbers = {delivery.id: number for number, delivery in self.deliveries.items()}
        columns = f"_delivery_id, day, sku, serial, {feed.quantity_column}"
        rows = self.database.fetch_rows(feed.table, columns)
        return [(mail_numbers[str(delivery_id)], *values) for delivery_id, *values in rows]


@asynccontextmanager
async def open_installation(directory, database, receiver, feed):
    environment = {"MAILTABLE_HOME": str(directory), "MAILTABLE_ALLOW_LOOPBACK": "true"}
    async with AsyncExitStack() as stack:
        ctx = await stack.enter_async_context(open_context(Settings.from_env(environment)))
        stack.push_async_callback(ctx.leases.close)
        installation = Installation(ctx, database, receiver)
        for service in installation.services.values():
            stack.push_async_callback(service.close)
            await service.start()
        handlers = {
            name: service.get_request_handlers for name, service in installation.services.items()
        }
        tasks = run_in_background(ctx.leases.renew_periodically(), serve_requests(ctx, handlers))
        await stack.enter_async_context(tasks)
        await installation.apply_feed(feed)
        await installation.run_until_idle()
        yield installation
