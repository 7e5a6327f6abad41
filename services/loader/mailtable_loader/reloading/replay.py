"""Parses and writes the selected deliveries again, with the ordinary load rules."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC
from itertools import groupby
from typing import NamedTuple

from mailtable_core.context import Context
from mailtable_core.net.database import IDLE_TRANSACTION_TIMEOUT_SECONDS
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.batches import split_batches
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.models import Delivery, DeliveryOutcome, ParsedDelivery
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.reloading.selection import SelectedDelivery
from mailtable_loader.repositories.prior_deliveries import read_prior_deliveries
from mailtable_loader.writing.batch_writer import BatchWriter
from mailtable_loader.writing.load_order import LoadOrder

# These checks depend on other deliveries. A loaded file passed them when it was loaded.
_HISTORY_CHECKS = (
    ReasonCode.AUTHENTICATION_FAILED,
    ReasonCode.AUTHENTICATION_MISSING,
    ReasonCode.MISSING_USUAL_TOTALS,
    ReasonCode.NO_FINAL_TERMINATOR,
    ReasonCode.ROW_DROP,
    ReasonCode.SHARED_TABLE,
    ReasonCode.TABLE_SHRINK,
    ReasonCode.UNCERTAIN_ORDER,
)
# A loaded file has passed these only if it was loaded in the same mode.
_REPETITION_CHECKS = (
    ReasonCode.REPEATED_FILE,
    ReasonCode.REPEATED_ROWS,
    ReasonCode.SAME_REPORT_DATE,
)
# State gets the new report dates and sketches after the commit. Until then, keep this many.
_UNRECORDED_FILE_COUNT = 300
_KEEPALIVE_INTERVAL_SECONDS = IDLE_TRANSACTION_TIMEOUT_SECONDS / 3


@dataclass(frozen=True)
class ReplayedFile:
    selected: SelectedDelivery
    file: ParsedDelivery
    outcome: DeliveryOutcome

    @property
    def load_order(self) -> LoadOrder:
        report_date = self.file.report_date or self.file.delivery.report_date
        return LoadOrder(report_date, self.file.delivery.arrival_key)


class _PendingBatch(NamedTuple):
    batch: Sequence[SelectedDelivery]
    spool: RowSpool
    task: asyncio.Task[list[ParsedDelivery]]  # Parses a prefix of `batch` into `spool`.


@dataclass
class Replayer:
    ctx: Context
    db: DestinationConnection
    batch_parser: BatchParser
    plans: Mapping[str, LoadPlan]  # By feed.
    undone_id: str | None
    # The order of each feed's newest file that the replay has loaded.
    newest_order_by_feed: dict[str, LoadOrder] = field(default_factory=dict)
    _unrecorded_files: deque[ParsedDelivery] = field(
        default_factory=lambda: deque(maxlen=_UNRECORDED_FILE_COUNT)
    )

    async def replay_batches(
        self, batches: Iterator[Sequence[SelectedDelivery]]
    ) -> AsyncGenerator[list[ReplayedFile]]:
        """Write each batch while the next is parsed. One that is too large to spool is split."""
        upcoming = self._start_parsing(next(batches, ()))
        try:
            while current := upcoming:
                files = await self._wait_for_files(current.task)
                with closing(current.spool):
                    upcoming = self._start_parsing(current.batch[len(files) :] or next(batches, ()))
                    replayed_files = await self._write_files(current.batch, files, current.spool)
                yield replayed_files
        finally:
            if upcoming:
                upcoming.task.cancel()
                await asyncio.gather(upcoming.task, return_exceptions=True)
                upcoming.spool.close()

    def _start_parsing(self, batch: Sequence[SelectedDelivery]) -> _PendingBatch | None:
        if not batch:
            return None
        plan, spool = self.plans[batch[0].delivery.feed], RowSpool()
        deliveries = [_add_waived_codes(selected, plan) for selected in batch]
        task = asyncio.create_task(self.batch_parser.parse_batch_prefix(plan, deliveries, spool))
        return _PendingBatch(batch, spool, task)

    async def _write_files(
        self, batch: Sequence[SelectedDelivery], files: list[ParsedDelivery], spool: RowSpool
    ) -> list[ReplayedFile]:
        feed_name = batch[0].delivery.feed
        plan = self.plans[feed_name]
        earlier_files = [file for file in self._unrecorded_files if file.delivery.feed == feed_name]
        prior = await read_prior_deliveries(
            self.ctx, plan, files, unrecorded_files=earlier_files, undone_id=self.undone_id
        )
        prior.message_ids_with_held_files.clear()  # The batch includes the held files.
        now = self.ctx.now().astimezone(UTC)
        outcomes = await BatchWriter(self.db, plan, spool, now, prior, self.ctx.state).write(files)
        self._unrecorded_files.extend(
            replace(file, report=replace(file.report, rejected_rows=[])) for file in files
        )
        replayed_files = [
            ReplayedFile(selected, file, outcomes[file])
            for selected, file in zip(batch, files, strict=False)
        ]
        for replayed in replayed_files:
            newest = self.newest_order_by_feed.get(feed_name)
            is_newest = newest is None or replayed.load_order.is_after(newest)
            if replayed.outcome.status == DeliveryStatus.LOADED and is_newest:
                self.newest_order_by_feed[feed_name] = replayed.load_order
        return replayed_files

    async def _wait_for_files(
        self, task: asyncio.Task[list[ParsedDelivery]]
    ) -> list[ParsedDelivery]:
        """Wait for the parser, and keep the server from closing the idle transaction."""
        while not (await asyncio.wait([task], timeout=_KEEPALIVE_INTERVAL_SECONDS))[0]:
            await self.db.query("SELECT 1")
        return task.result()


def split_feed_batches(page: Sequence[SelectedDelivery]) -> Iterator[list[SelectedDelivery]]:
    """Yield runs of one feed's deliveries, in whole messages."""
    for _, same_feed in groupby(page, lambda selected: selected.delivery.feed):
        yield from split_batches(same_feed, lambda selected: selected.delivery)


def _add_waived_codes(selected: SelectedDelivery, plan: LoadPlan) -> Delivery:
    delivery = selected.delivery
    if selected.status != DeliveryStatus.LOADED:
        return delivery
    # Drop `replace_earlier`: it was applied at the first load, and must not delete more rows.
    waived_codes = [code for code in delivery.waived_codes or () if code != "replace_earlier"]
    waived_codes += _HISTORY_CHECKS
    if delivery.mode == plan.feed.mode:
        waived_codes += _REPETITION_CHECKS
    return replace(delivery, waived_codes=waived_codes)
