"""Wires the loader's components together."""

import os

from mailtable_contracts import Event, FeedMatched
from mailtable_core.context import Context
from mailtable_core.definitions.catalog import CATALOG_REVISION
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.service import EventHandler, RequestHandlers, Service
from mailtable_core.text import format_count
from mailtable_loader.destinations.pool import IDLE_TIMEOUT_SECONDS, ConnectionPool
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.parser_limiter import RESERVED_PARSER_COUNT, ParserLimiter
from mailtable_loader.repositories.enqueue import enqueue_deliveries
from mailtable_loader.workers.scheduler import TableScheduler
from mailtable_tables.sandbox.pool import Sandbox

SCAN_INTERVAL_SECONDS = 1


class LoaderService(Service):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        settings = ctx.settings
        parser_count = settings.parsers or min(4, os.cpu_count() or 1)
        self._sandbox = Sandbox(
            "mailtable_loader.parsing.worker",
            parser_count + RESERVED_PARSER_COUNT,
            settings.parse_seconds,
        )
        self._pool = ConnectionPool(ctx)
        self._batch_parser = BatchParser(ctx, self._sandbox, ParserLimiter(parser_count))
        self._scheduler = TableScheduler(ctx, self._pool, self._batch_parser)

    def get_event_handlers(self) -> dict[type[Event], EventHandler]:
        return {FeedMatched: self.on_feeds_matched}

    def get_request_handlers(self) -> RequestHandlers:
        # Imported on the first request: most runs receive none.
        from mailtable_loader.request_handlers.registry import build_request_handlers

        return build_request_handlers(self.ctx, self._pool, self._scheduler, self._batch_parser)

    async def start(self) -> None:
        await self._sandbox.start_worker()

    async def on_feeds_matched(self, events: list[FeedMatched]) -> None:
        """Only enqueue the deliveries, so that a slow destination cannot block the partition."""
        catalog = await self.ctx.get_catalog()
        targets = await self.ctx.state.write(enqueue_deliveries, catalog, events)
        self.ctx.run_stats["deliveries_found"] += len(targets)
        self._scheduler.wake(targets)
        if any((feed := catalog.feeds.get(event.feed)) and feed.link for event in events):
            await self._scheduler.link_downloader.scan_pending_links()

    async def serve(self) -> None:
        revision = 0

        async def scan_tables() -> float:
            nonlocal revision
            catalog = await self.ctx.get_catalog()
            has_catalog_changed = catalog.revision != revision
            revision = catalog.revision
            if has_catalog_changed or not self._scheduler.is_idle():
                await self._scheduler.scan_waiting_tables(ignore_backoff=has_catalog_changed)
            await self._pool.close(IDLE_TIMEOUT_SECONDS)
            return SCAN_INTERVAL_SECONDS

        await run_periodically(
            "loader", scan_tables, self.ctx.state.signals.create_waiter(CATALOG_REVISION)
        )

    async def wait_until_idle(self) -> None:
        """Wait for the work that this process has started, without scanning for more."""
        await self._scheduler.wait_until_idle()

    async def run_once(self) -> list[str]:
        await self._scheduler.wait_until_idle()
        await self._scheduler.scan_waiting_tables()
        await self._scheduler.wait_until_idle()
        error_messages = [
            f"Table {target} is waiting: {failure.cause}"
            for target, failure in self._scheduler.failures.items()
        ]
        if held_count := self.ctx.run_stats["held"]:
            error_messages.append(
                f"{format_count(held_count, 'delivery is', 'deliveries are')} held. "
                "For the reasons, run `mailtable deliveries --status held`."
            )
        return error_messages

    async def close(self) -> None:
        await self._scheduler.close()
        await self._pool.close()
        await self._sandbox.close()
