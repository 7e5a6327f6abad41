"""A collector in this process, with no database server."""

import json
import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from mailtable.runtime.runner import run_missing_services, run_once
from mailtable_collector.parsing.message import parse_message
from mailtable_collector.repositories import checkpoints
from mailtable_collector.service import CollectorService
from mailtable_core.definitions.inbox.imap import ImapInbox
from mailtable_core.operations.collection.inboxes import get_inbox
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.mail.messages import list_messages
from mailtable_core.rpc.server import serve_requests
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.wait import async_wait_until

on_both_sources = pytest.mark.parametrize("account", ["imap", "graph"], indirect=True)


class CollectorHarness:
    def __init__(self, ctx, directory):
        self.ctx = ctx
        self.directory = directory
        self._clock_offset = timedelta()
        ctx.now = lambda: datetime.now(UTC) + self._clock_offset

    def advance_time(self, **duration):
        self._clock_offset += timedelta(**duration)

    def update_settings(self, **settings):
        self.ctx.settings = self.ctx.settings.model_copy(update=settings)
        self.ctx.address_policy = replace(self.ctx.address_policy, settings=self.ctx.settings)

    async def apply_definitions(self, reports, feeds=None, **more_inboxes):
        document = {
            "destinations": {"warehouse": {"url": f"sqlite:///{self.directory}/warehouse.db"}},
            "inboxes": {"reports": reports, **more_inboxes},
            "feeds": feeds or {"orders": build_feed_spec()},
        }
        (self.directory / "feeds.yaml").write_text(json.dumps(document, ensure_ascii=False))
        await apply_file(self.ctx, self.directory / "feeds.yaml")

    async def run_once(self, *more_services):
        """Poll every inbox, and return the error messages as one string."""
        return "\n".join(await run_once(self.ctx, ["collector", *more_services]))

    def handle_requests(self):
        return run_missing_services(self.ctx, "collector", "router")

    @asynccontextmanager
    async def run_in_background(self):
        collector = CollectorService(self.ctx)
        request_loop = serve_requests(self.ctx, {"collector": collector.get_request_handlers})
        async with run_in_background(
            collector.serve(), request_loop, self.ctx.leases.renew_periodically()
        ):
            yield

    async def list_messages(self, **filters):
        return (await list_messages(self.ctx, **filters))[::-1]

    async def list_subjects(self, **filters):
        return [
            message.subject for message in await self.list_messages(**filters) if not message.failed
        ]

    async def wait_for_subjects(self, *subjects, **filters):
        async def has_subjects():
            return await self.list_subjects(**filters) == list(subjects)

        await async_wait_until(has_subjects)

    async def get_inbox_status(self, name="reports"):
        return await get_inbox(self.ctx, name)

    async def get_checkpoint(self):
        return await self.ctx.state.read(checkpoints.read_checkpoint, "reports")

    def list_loaded_skus(self):
        with closing(sqlite3.connect(self.directory / "warehouse.db")) as db:
            return [sku for (sku,) in db.execute("select sku from orders order by sku")]


def parse_original(original, **inbox):
    """Parse `original` for an inbox with the options in `inbox`."""
    return parse_message(original, ImapInbox(host="h", username="u", **inbox), Settings())
