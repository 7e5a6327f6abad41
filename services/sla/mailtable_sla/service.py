"""The loop that checks deadlines. While nothing is due, it reads at most one row per second."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from mailtable_contracts import (
    DeliveryHeld,
    DeliveryLoaded,
    DeliverySkipped,
    DeliveryWithdrawn,
    Event,
    TableChanged,
)
from mailtable_core.context import Context
from mailtable_core.definitions.catalog import CATALOG_REVISION, Catalog
from mailtable_core.errors import TransientError
from mailtable_core.queries.feed_status import read_last_check_time
from mailtable_core.rpc.client import send_request
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.service import EventHandler, RequestHandlers, Service
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.state.signals import SignalWaiter
from mailtable_sla.alerts.failed_messages import enqueue_failed_messages
from mailtable_sla.alerts.feed_notices import NoticeEvent, create_due_notices, enqueue_notices
from mailtable_sla.alerts.inbox_incidents import update_inbox_incidents
from mailtable_sla.alerts.load_webhooks import enqueue_loaded_webhooks, enqueue_withdrawn_webhooks
from mailtable_sla.deadlines.arrivals import record_arrivals, remove_arrivals
from mailtable_sla.deadlines.catch_up import CatchUpTracker
from mailtable_sla.deadlines.checker import DeadlineChecker
from mailtable_sla.deadlines.definition_changes import schedule_changed_feeds
from mailtable_sla.diagnosis.cause_refresh import refresh_causes, refresh_stale_causes
from mailtable_sla.notifications.sender import NotificationSender
from mailtable_sla.notifications.smtp_oauth import SmtpTokenCache
from mailtable_sla.repositories.feed_states import DEADLINES_SIGNAL
from mailtable_sla.repositories.holds import record_holds, record_resolutions
from mailtable_sla.repositories.lock import record_check_time
from mailtable_sla.repositories.pending_work import read_pending_work
from mailtable_sla.repositories.retention import delete_expired_rows
from mailtable_sla.suppliers.notifier import SupplierNotifier
from mailtable_sla.transaction import SlaTransaction, begin_sla_transaction, run_sla_transaction

log = logging.getLogger(__name__)

# The maximum time between two checks. Each check also updates the inbox incidents.
MAX_CHECK_INTERVAL = timedelta(seconds=15)
# The loop that requests polls is normally woken before this interval has elapsed.
POLL_REQUEST_INTERVAL_SECONDS = 60


class SlaService(Service):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._smtp_tokens = SmtpTokenCache(ctx)
        self._sender = NotificationSender(ctx, self._smtp_tokens)
        self._catch_up = CatchUpTracker(ctx.now(), timedelta(seconds=ctx.settings.catch_up_seconds))
        self._poll_request_waiter = SignalWaiter()
        self._revision: int | None = None
        self._checked_at: datetime | None = None
        self._causes_scanned_at: datetime | None = None

    def get_event_handlers(self) -> dict[type[Event], EventHandler]:
        return {
            DeliveryLoaded: self.on_deliveries_loaded,
            DeliveryWithdrawn: self.on_deliveries_withdrawn,
            DeliveryHeld: self.on_deliveries_held,
            DeliverySkipped: self.on_notice_events,
            TableChanged: self.on_notice_events,
        }

    def get_request_handlers(self) -> RequestHandlers:
        # Imported on the first request: most runs receive none.
        from mailtable_sla.request_handlers import SlaRequestHandlers

        return SlaRequestHandlers(self.ctx, self._smtp_tokens).bind_handlers()

    async def start(self) -> None:
        if not self.ctx.settings.kafka_servers:  # Without Kafka there is no other replica.
            await self._sender.release_claims()

    async def serve(self) -> None:
        poll_request_loop = run_periodically(
            "catching up", self._request_polls, self._poll_request_waiter
        )
        async with run_in_background(self._sender.serve(), poll_request_loop):
            await run_periodically(
                "deadlines",
                self.run_due_checks,
                self.ctx.state.signals.create_waiter(CATALOG_REVISION, DEADLINES_SIGNAL),
            )

    async def run_due_checks(self) -> float:
        """Check the feeds that are due, and return the seconds until the next call."""
        work = await self.ctx.state.read(read_pending_work)
        now = self.ctx.now()
        periodic_check_at = self._checked_at + MAX_CHECK_INTERVAL if self._checked_at else now
        next_check_at = min(periodic_check_at, work.due_at or periodic_check_at)
        if next_check_at > now and work.catalog_revision == self._revision:
            return min(
                self.ctx.state.signals.get_poll_interval(1), (next_check_at - now).total_seconds()
            )
        await self._check_feed_batch(self._catch_up)
        if self._catch_up.unpolled_inboxes:
            self._poll_request_waiter.wake()
        return 0

    async def run_once(self) -> list[str]:
        has_more = await self._check_feed_batch(None)
        started_at = self._checked_at
        while has_more:
            has_more = await self._check_feed_batch(None, started_at)
        await run_sla_transaction(self.ctx, _enqueue_supplier_mail)
        return await self._sender.drain()

    async def wait_until_idle(self) -> None:
        await run_sla_transaction(self.ctx, self._scan_causes)
        await self._sender.drain(ignore_backoff=False)  # Such as the webhook for an undo.

    async def close(self) -> None:
        await self._sender.close()

    async def on_deliveries_loaded(self, events: list[DeliveryLoaded]) -> None:
        def apply_changes(transaction: SlaTransaction) -> None:
            record_arrivals(transaction, events)
            enqueue_loaded_webhooks(transaction, events)
            refresh_causes(transaction, {event.feed for event in events})

        await run_sla_transaction(self.ctx, apply_changes)
        for event in events:
            log_fields = {"message_id": event.message_id, "delivery_id": event.delivery_id}
            log.info("arrival_noted", extra=log_fields | {"feed": event.feed})

    async def on_deliveries_withdrawn(self, events: list[DeliveryWithdrawn]) -> None:
        def apply_changes(transaction: SlaTransaction) -> None:
            remove_arrivals(transaction, events)
            enqueue_withdrawn_webhooks(transaction, events)
            refresh_causes(transaction, {event.feed for event in events})

        await run_sla_transaction(self.ctx, apply_changes)

    async def on_deliveries_held(self, events: list[DeliveryHeld]) -> None:
        await run_sla_transaction(
            self.ctx, lambda transaction: record_holds(transaction.db, events)
        )
        await self.on_notice_events(events)

    async def on_notice_events(self, events: Sequence[NoticeEvent]) -> None:
        def apply_changes(transaction: SlaTransaction) -> None:
            enqueue_notices(transaction, events)
            refresh_causes(transaction, {event.feed for event in events})

        await run_sla_transaction(self.ctx, apply_changes)

    def _scan_causes(self, transaction: SlaTransaction) -> None:
        refresh_stale_causes(
            transaction,
            self._causes_scanned_at or read_last_check_time(transaction.db) or transaction.now,
        )
        record_resolutions(transaction.db, transaction.now)
        self._causes_scanned_at = transaction.now

    async def _request_polls(self) -> float:
        """Request a poll of each inbox that has not been polled since a missed deadline."""
        inboxes, self._catch_up.unpolled_inboxes = self._catch_up.unpolled_inboxes, set()
        if inboxes:
            from mailtable_core.rpc.collector_requests import (
                SchedulePollsRequest,  # Slow to import.
            )

            with suppress(TransientError):  # The next check repeats the request.
                await send_request(self.ctx, SchedulePollsRequest(sorted(inboxes)))
        return POLL_REQUEST_INTERVAL_SECONDS

    async def _check_feed_batch(
        self, catch_up: CatchUpTracker | None, due_by: datetime | None = None
    ) -> bool:
        """Check one batch of feeds, and return whether more may be due."""

        def check_deadlines(db: Connection, cached_catalog: Catalog) -> tuple[int, datetime, bool]:
            transaction = begin_sla_transaction(db, self.ctx, cached_catalog)
            if transaction.catalog.revision != self._revision:
                schedule_changed_feeds(transaction)
            if self._checked_at is None or self._checked_at.date() != transaction.now.date():
                delete_expired_rows(db, transaction.now)
            is_scan_due = (
                self._causes_scanned_at is None
                or self._causes_scanned_at + MAX_CHECK_INTERVAL <= transaction.now
            )
            if is_scan_due:
                self._scan_causes(transaction)
            inbox_health = update_inbox_incidents(transaction)
            has_more = DeadlineChecker(
                transaction, inbox_health, catch_up, due_by or transaction.now
            ).run()
            enqueue_failed_messages(transaction)
            create_due_notices(transaction)
            if is_scan_due:
                _enqueue_supplier_mail(transaction)
            record_check_time(db, transaction.now)
            return transaction.catalog.revision, transaction.now, has_more

        catalog = await self.ctx.get_catalog()
        self._revision, self._checked_at, has_more = await self.ctx.state.write(
            check_deadlines, catalog
        )
        return has_more


def _enqueue_supplier_mail(transaction: SlaTransaction) -> None:
    SupplierNotifier(transaction).enqueue_due_mail()
