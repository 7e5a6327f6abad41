"""Fetches missing payloads in the background, so that no table lease is held during a fetch."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_loader.models import Delivery, TargetTable
from mailtable_loader.payloads.base import PayloadResolver
from mailtable_loader.payloads.registry import get_delivery_resolver
from mailtable_loader.workers.backoff import TableBackoff, report_failure
from mailtable_tables.errors import InvalidFileError


class PayloadFetcher:
    """Defers those deliveries of one table that need a fetch. Its other deliveries keep loading.

    A deferred delivery stays `waiting` in the state database, so a restart loses nothing. If newer
    data is loaded first, the ledger orders the delivery like any other that arrives late.
    """

    def __init__(self, ctx: Context, target: TargetTable, on_fetched: Callable[[], None]) -> None:
        self.failure: TableBackoff | None = None
        self.task: asyncio.Task[None] | None = None  # Set while fetches are running.
        self.deferred_ids: set[str] = set()
        self._ctx = ctx
        self._target = target
        self._on_fetched = on_fetched
        self._queue: deque[tuple[Feed, list[Delivery]]] = deque()
        # The storage key or the permanent error of each completed fetch, by message id.
        self._results: dict[str, str | InvalidFileError] = {}

    def defer_unfetched_deliveries(
        self, feed: Feed, batch: Sequence[Delivery]
    ) -> dict[Delivery, InvalidFileError | None]:
        """Defer the messages in `batch` that need a fetch.

        Return the other deliveries, each with the error of its fetch if that failed permanently.
        """
        unfetched_message_ids = {
            delivery.message_id
            for delivery in batch
            if get_delivery_resolver(feed, delivery).needs_fetch(feed, delivery)
        }
        message_ids = {delivery.message_id for delivery in batch}
        results = {message_id: self._results.pop(message_id, None) for message_id in message_ids}
        ready: dict[Delivery, InvalidFileError | None] = {}
        deferred = []
        for delivery in batch:
            result = results[delivery.message_id]
            if delivery.message_id not in unfetched_message_ids:
                ready[delivery] = None
            elif result is None:
                deferred.append(delivery)
            elif isinstance(result, InvalidFileError):
                ready[delivery] = result
            else:
                ready[replace(delivery, original_key=result)] = None
        if deferred:
            self.deferred_ids.update(delivery.id for delivery in deferred)
            self._queue.append((feed, deferred))
            self.resume()
        return ready

    def resume(self, *, ignore_backoff: bool = False) -> None:
        """Start the queued fetches, unless they are running or the backoff has not expired."""
        is_due = ignore_backoff or self.failure is None or self.failure.is_expired()
        if self._queue and self.task is None and is_due:
            self.task = asyncio.create_task(self._process_queue())

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()

    async def _process_queue(self) -> None:
        try:
            while self._queue:
                feed, deferred = self._queue[0]
                for delivery in deferred:
                    await self._fetch_payload(get_delivery_resolver(feed, delivery), delivery)
                # Release the batch as a whole, so that its deliveries are loaded in order.
                self._queue.popleft()
                self.deferred_ids.difference_update(delivery.id for delivery in deferred)
                self.failure = None
                self._on_fetched()
        except Exception as error:
            self.failure = TableBackoff.from_error(error, previous=self.failure)
            await report_failure(self._ctx, self._target, error)
        finally:
            self.task = None

    async def _fetch_payload(self, resolver: PayloadResolver, delivery: Delivery) -> None:
        if delivery.message_id in self._results:
            return
        try:
            self._results[delivery.message_id] = await resolver.fetch_payload(self._ctx, delivery)
        except InvalidFileError as error:
            self._results[delivery.message_id] = error
