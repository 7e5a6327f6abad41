"""Runs a worker for each inbox that is assigned to this replica."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from sqlalchemy import select

from mailtable_collector.polling.inbox_assignment import acquire_inbox_share, get_lease_name
from mailtable_collector.polling.inbox_worker import InboxWorker
from mailtable_collector.polling.single_poll import poll_inbox_once
from mailtable_collector.repositories import quota
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_collector.sources.registry import create_source
from mailtable_contracts import DeliveryHeld, Event, MessageUnmatched
from mailtable_core.context import Context
from mailtable_core.definitions.catalog import CATALOG_REVISION, CatalogEntry
from mailtable_core.maintenance.retention import prune_audit_log, prune_expired_mail
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.service import EventHandler, RequestHandlers, Service
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.tables.collector import COLLECTOR_SIGNAL, INGESTION_PAUSED_COUNTER
from mailtable_core.state.tables.shared import counters
from mailtable_core.statuses import AUTHENTICATION_REASON_CODES

ASSIGNMENT_INTERVAL_SECONDS = 1
PRUNE_INTERVAL_SECONDS = 3600
# A download stops counting against `concurrent_rounds` after this time, so that a slow server
# cannot block other inboxes.
DOWNLOAD_PERMIT_SECONDS = 2
_CONTROL_COUNTERS_QUERY = select(counters).where(
    (counters.c.name == CATALOG_REVISION) | (counters.c.name == INGESTION_PAUSED_COUNTER)
)


class CollectorService(Service):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._download_limiter = ExpiringSemaphore(
            ctx.settings.concurrent_rounds, DOWNLOAD_PERMIT_SECONDS
        )
        self._tokens = OAuthTokenManager(ctx)
        self._workers: dict[str, tuple[CatalogEntry, asyncio.Task[None]]] = {}
        self._inboxes: dict[str, CatalogEntry] = {}
        self._control_counters: object = None

    def get_request_handlers(self) -> RequestHandlers:
        # Imported on the first request: most runs receive none.
        from mailtable_collector.request_handlers import CollectorRequestHandlers

        return CollectorRequestHandlers(
            self.ctx, self._tokens, self._download_limiter
        ).bind_handlers()

    def get_event_handlers(self) -> Mapping[type[Event], EventHandler]:
        return {
            MessageUnmatched: self._on_messages_unmatched,
            DeliveryHeld: self._on_deliveries_held,
        }

    async def start(self) -> None:
        def load_certificates() -> None:
            with suppress(OSError):  # The first connection reports the error.
                _ = self.ctx.address_policy.tls_context

        # This takes 40 ms without the GIL, so it can overlap the rest of the start-up.
        asyncio.get_running_loop().run_in_executor(None, load_certificates)

    async def serve(self) -> None:
        change_waiter = self.ctx.state.signals.create_waiter(CATALOG_REVISION, COLLECTOR_SIGNAL)
        try:
            async with run_in_background(run_periodically("retention", self._prune_expired_data)):
                await run_periodically("collector", self._assign_workers, change_waiter)
        finally:
            await self._stop_workers(*self._workers)

    async def run_once(self) -> list[str]:
        poll_inbox = partial(poll_inbox_once, self.ctx, self._tokens, self._download_limiter)
        errors = await asyncio.gather(*map(poll_inbox, await self._list_enabled_inboxes()))
        await self._prune_expired_data()
        return [error for error in errors if error]

    async def _prune_expired_data(self) -> float:
        await prune_expired_mail(self.ctx)
        await prune_audit_log(self.ctx)
        return PRUNE_INTERVAL_SECONDS

    async def _list_enabled_inboxes(self) -> dict[str, CatalogEntry]:
        if await self.ctx.is_ingestion_paused():
            return {}
        catalog = await self.ctx.get_catalog()
        enabled = (name for name, inbox in catalog.inboxes.items() if inbox.enabled)
        return {name: catalog.get_entry("inboxes", name) for name in enabled}

    async def _assign_workers(self) -> float:
        """Start workers for the assigned inboxes, and stop those of other or edited inboxes."""
        # This runs every second, so it is one small query unless a counter has changed.
        control_counters = set(await self.ctx.state.fetch_rows(_CONTROL_COUNTERS_QUERY))
        if control_counters != self._control_counters:
            self._inboxes = await self._list_enabled_inboxes()
            self._control_counters = control_counters
        uses_leases = self.ctx.state.is_shared
        assigned = self._inboxes
        if uses_leases:
            names = await acquire_inbox_share(self.ctx, self._inboxes)
            assigned = {name: self._inboxes[name] for name in names}
        stale = [name for name, (entry, _) in self._workers.items() if assigned.get(name) != entry]
        await self._stop_workers(*stale)
        for name in assigned.keys() - self._workers.keys():
            source = await create_source(self.ctx, self._tokens, name)
            lease_name = get_lease_name(name) if uses_leases else None
            worker = InboxWorker(source, self._download_limiter, lease_name)
            self._workers[name] = (assigned[name], asyncio.create_task(worker.run()))
        return ASSIGNMENT_INTERVAL_SECONDS

    async def _stop_workers(self, *names: str) -> None:
        tasks = [self._workers.pop(name)[1] for name in names]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _on_messages_unmatched(self, events: list[MessageUnmatched]) -> None:
        message_ids = [event.message_id for event in events]
        await quota.enforce_quota(self.ctx, message_ids, max_feed_count=0)

    async def _on_deliveries_held(self, events: list[DeliveryHeld]) -> None:
        message_ids = [
            event.message_id for event in events if event.code in AUTHENTICATION_REASON_CODES
        ]
        await quota.enforce_quota(self.ctx, message_ids, max_feed_count=1)
