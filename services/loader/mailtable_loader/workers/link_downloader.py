"""Downloads links as soon as their deliveries are queued, because links expire.

It uses no destination and no table lease. The table's worker skips a delivery until its file is
in the store of originals.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from mailtable_core.backoff import BackoffPolicy
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.statuses import ReasonCode
from mailtable_loader.models import Delivery, ParsedDelivery, TargetTable, build_held_outcome
from mailtable_loader.repositories import link_downloads
from mailtable_loader.repositories.link_downloads import PendingLink
from mailtable_loader.workers.backoff import TableBackoff, report_failure
from mailtable_loader.workers.outcomes import finish_deliveries
from mailtable_tables.errors import InvalidFileError

if TYPE_CHECKING:
    from mailtable_core.net.http_client import HttpClient

log = logging.getLogger(__name__)

# A host that was shut down must not be polled forever.
MAX_RETRY_DAYS = 3
MAX_CONCURRENT_DOWNLOADS = 4  # For each feed.
_BACKOFF_POLICY = BackoffPolicy(initial_delay_seconds=1, max_delay_seconds=300)


class _LinkFailure(NamedTuple):
    target: TargetTable
    backoff: TableBackoff
    give_up_at: float  # On the monotonic clock.


class LinkDownloader:
    """Runs one task for each feed, which starts that feed's downloads in order of arrival."""

    def __init__(self, ctx: Context, on_downloaded: Callable[[TargetTable], None]) -> None:
        self.tasks: dict[str, asyncio.Task[None]] = {}  # By feed.
        self._ctx = ctx
        self._on_downloaded = on_downloaded
        self._due_feeds: set[str] = set()
        self._failures: dict[str, _LinkFailure] = {}  # By delivery id.
        self._forced_ids: set[str] = set()  # Due now, in spite of their backoff.

    @property
    def failures(self) -> dict[TargetTable, TableBackoff]:
        return {failure.target: failure.backoff for failure in self._failures.values()}

    async def scan_pending_links(self, *, ignore_backoff: bool = False) -> None:
        failed_ids = set(self._failures)
        links = await self._ctx.state.read(link_downloads.list_pending_links)
        for delivery_id in failed_ids - {link.delivery_id for link in links}:
            self._failures.pop(delivery_id, None)
        if ignore_backoff:
            self._forced_ids = set(self._failures)
        for feed_name in {link.feed for link in links if self._is_due(link)}:
            self._due_feeds.add(feed_name)
            if feed_name not in self.tasks:
                self.tasks[feed_name] = asyncio.create_task(self._process_feed(feed_name))

    def _is_due(self, link: PendingLink) -> bool:
        failure = self._failures.get(link.delivery_id)
        return not failure or failure.backoff.is_expired() or link.delivery_id in self._forced_ids

    async def _process_feed(self, feed_name: str) -> None:
        from mailtable_core.net.http_client import HttpClient  # httpx is slow to import.

        ctx = self._ctx
        try:
            # After an outage of the state database, the next scan starts this task again.
            with suppress(TransientError):
                while feed_name in self._due_feeds:
                    self._due_feeds.discard(feed_name)
                    async with ctx.leases.hold(f"links:{feed_name}") as has_lease:
                        if not has_lease:
                            return
                        links = await ctx.state.read(link_downloads.list_pending_links, feed_name)
                        async with HttpClient(ctx.address_policy) as client:
                            await self._process_links(client, filter(self._is_due, links))
        finally:
            del self.tasks[feed_name]

    async def _process_links(self, client: "HttpClient", links: Iterable[PendingLink]) -> None:
        running_tasks: deque[asyncio.Task[None]] = deque()
        try:
            for link in links:
                if len(running_tasks) == MAX_CONCURRENT_DOWNLOADS:
                    await running_tasks.popleft()
                coroutine = self._process_link(client, link, earlier_tasks=list(running_tasks))
                running_tasks.append(asyncio.create_task(coroutine))
            await asyncio.gather(*running_tasks)
        finally:
            for task in running_tasks:
                task.cancel()
            await asyncio.gather(*running_tasks, return_exceptions=True)

    async def _process_link(
        self, client: "HttpClient", link: PendingLink, earlier_tasks: Collection[asyncio.Task[None]]
    ) -> None:
        from mailtable_loader.payloads.link_retrieval import record_linked_file, store_linked_file

        self._forced_ids.discard(link.delivery_id)
        delivery = await self._ctx.state.read(link_downloads.get_pending_delivery, link.delivery_id)
        if delivery is None:
            return
        try:
            payload = await store_linked_file(self._ctx, client, delivery)
            if earlier_tasks:  # A recorded file can be loaded, so files are recorded in order.
                await asyncio.wait(earlier_tasks)
            await record_linked_file(self._ctx, delivery, payload)
        except InvalidFileError as error:
            await self._hold_delivery(link, delivery, error)
        except Exception as error:
            await self._schedule_retry(link, delivery, error)
        else:
            self._failures.pop(delivery.id, None)
            log.info("link_downloaded", extra={"delivery_id": delivery.id, "feed": delivery.feed})
            self._on_downloaded(link.target)

    async def _schedule_retry(
        self, link: PendingLink, delivery: Delivery, error: Exception
    ) -> None:
        previous, now = self._failures.get(delivery.id), time.monotonic()
        cause = f"A link of feed {delivery.feed} cannot be downloaded yet. {describe_error(error)}"
        give_up_at = previous.give_up_at if previous else now + MAX_RETRY_DAYS * 86_400
        if previous and now >= give_up_at:
            message = (
                f"The download has failed for {MAX_RETRY_DAYS} days. {describe_error(error)} "
                "Retry when the cause is fixed."
            )
            reason = InvalidFileError(ReasonCode.LINK_FAILED, message)
            await self._hold_delivery(link, delivery, reason)
            return
        failure_count = previous.backoff.failure_count + 1 if previous else 1
        delay_seconds = max(
            _BACKOFF_POLICY.compute_delay_seconds(failure_count),
            getattr(error, "retry_after_seconds", 0),
        )
        backoff = TableBackoff(cause, failure_count, retry_at=now + delay_seconds)
        await report_failure(self._ctx, link.target, error, cause=cause)
        self._failures[delivery.id] = _LinkFailure(link.target, backoff, give_up_at)

    async def _hold_delivery(
        self, link: PendingLink, delivery: Delivery, reason: InvalidFileError
    ) -> None:
        self._failures.pop(delivery.id, None)
        outcomes = {ParsedDelivery(delivery): build_held_outcome(reason)}
        await finish_deliveries(self._ctx, link.target, None, outcomes)
