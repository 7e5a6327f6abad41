"""Writes a batch of parsed files in one transaction, under the table's lock."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from mailtable_core.state.database import StateDatabase
from mailtable_loader.destinations.base import DestinationConnection, reraise_as_file_error
from mailtable_loader.integrity.installations import check_other_installation
from mailtable_loader.models import NOT_A_TABLE, DeliveryOutcome, ParsedDelivery, build_held_outcome
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.prior_deliveries import PriorDeliveries
from mailtable_loader.writing.ledger import Ledger, LedgerEntry, LedgerStatus
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.planned_write import SUPERSEDED_OUTCOME, PlannedWrite
from mailtable_loader.writing.table_registry import TableRegistry
from mailtable_loader.writing.table_snapshot import TableSnapshot, lock_table
from mailtable_loader.writing.write_modes import TableTransaction
from mailtable_loader.writing.write_planner import WritePlanner, group_atomic_units
from mailtable_tables.errors import InvalidFileError, NotTabularError


@dataclass
class BatchWriter:
    db: DestinationConnection
    plan: LoadPlan
    spool: RowSpool
    now: datetime
    prior: PriorDeliveries
    state: StateDatabase
    # Runs once under the table's lock, before anything is written.
    check_table: Callable[[TableSnapshot], Awaitable[object]] | None = None

    async def write(self, files: Sequence[ParsedDelivery]) -> dict[ParsedDelivery, DeliveryOutcome]:
        """Write `files` in one transaction. If rows are rejected, bisect to isolate the file."""
        try:
            async with self.db.transaction():
                planner = await self._write_files(files)
        except InvalidFileError as error:
            units = group_atomic_units(self.plan, files)
            if len(units) > 1:
                middle = len(units) // 2
                outcomes = await self.write(list(chain(*units[:middle])))
                return outcomes | await self.write(list(chain(*units[middle:])))
            return {
                file: DeliveryOutcome(NOT_A_TABLE, reason=file.report.error)
                if isinstance(file.report.error, NotTabularError)
                else build_held_outcome(error)
                for file in files
            }
        self.prior.recent_files = planner.recent_files
        return planner.outcomes

    async def _lock_table(self) -> str:
        """Lock the table until the commit, and return its generation id."""
        snapshot = await lock_table(self.db, self.plan)
        assert snapshot.registration and snapshot.table_schema
        if self.check_table:
            await self.check_table(snapshot)
            self.check_table = None
        registry = TableRegistry(self.db, self.plan.table)
        return await registry.get_generation_id(snapshot.registration, snapshot.table_schema)

    async def _write_files(self, files: Sequence[ParsedDelivery]) -> WritePlanner:
        db, plan = self.db, self.plan
        ledger = Ledger(db, plan.table)
        snapshot = LedgerSnapshot(plan, await self._lock_table(), files, self.prior)
        await snapshot.read(ledger)
        snapshot.other_installation_error = await check_other_installation(
            self.state, db, plan, snapshot.generation_id
        )
        planner = WritePlanner(snapshot)
        transaction = TableTransaction(db, plan, self.spool)
        entries: list[LedgerEntry] = []
        for writes in planner.plan_writes(files):
            if await _hold_shrinking_writes(planner, transaction, writes):
                continue
            for write in writes:
                with reraise_as_file_error():
                    row_counts = await transaction.apply(write)
                if write.replaced_entries:
                    await ledger.add_entries(
                        snapshot.generation_id, entries, self.now, snapshot.reset_entries
                    )
                    await ledger.set_status(
                        write.replaced_entries, LedgerStatus.SUPERSEDED, write.files[0].delivery.id
                    )
                    entries = []
                for file in write.files:
                    if file in row_counts:
                        entries += planner.record_loaded(file, row_counts[file], write)
                    else:
                        planner.outcomes[file] = SUPERSEDED_OUTCOME
        await ledger.add_entries(snapshot.generation_id, entries, self.now, snapshot.reset_entries)
        with reraise_as_file_error():
            await transaction.finish()
        return planner


async def _hold_shrinking_writes(
    planner: WritePlanner, transaction: TableTransaction, writes: Sequence[PlannedWrite]
) -> bool:
    """Hold all of `writes`, and return True, if one of them exceeds the feed's `max_shrink`."""
    last_loaded_row_count = planner.recent_files[-1].row_count if planner.recent_files else 0
    for write in writes:
        with reraise_as_file_error():
            error = await transaction.check_shrink(write, last_loaded_row_count)
        if error:
            planner.hold_writes(writes, write, error)
            return True
    return False
