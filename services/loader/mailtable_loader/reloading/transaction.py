"""One reload's transaction in the destination: remove rows, alter the table, replay the files."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from itertools import chain

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.statuses import DeliveryStatus, ReloadStatus
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection, reraise_as_file_error
from mailtable_loader.integrity.installations import check_other_installation
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.planning.table_setup import inspect_table, prepare_table
from mailtable_loader.reloading.disk_list import DiskList
from mailtable_loader.reloading.effects import EffectClassifier, ReplayEffect
from mailtable_loader.reloading.inspection import ReloadInspection
from mailtable_loader.reloading.removal import RowRemover
from mailtable_loader.reloading.replay import ReplayedFile, Replayer, split_feed_batches
from mailtable_loader.reloading.report import ReloadReport
from mailtable_loader.reloading.schema_reconciliation import save_physical_id
from mailtable_loader.reloading.selection import ReplayRole, SelectedDelivery
from mailtable_loader.reloading.shadow_table import ShadowTable
from mailtable_loader.writing.ledger import Ledger, LedgerEntry, LedgerStatus, compute_message_key
from mailtable_loader.writing.table_registry import TableRegistry

# Takes columns of the job's row as keyword arguments.
JobUpdater = Callable[..., Awaitable[None]]


class _DryRunRollbackError(Exception):
    """Rolls back the transaction of a dry run."""


class ReloadTransaction:
    def __init__(
        self,
        ctx: Context,
        db: DestinationConnection,
        batch_parser: BatchParser,
        inspection: ReloadInspection,
        update_job: JobUpdater,
    ) -> None:
        self._ctx = ctx
        self._db = db
        self._inspection = inspection
        self._request = request = inspection.selection.request
        self._table = inspection.table
        self._ledger = Ledger(db, inspection.table)
        self._update_job = update_job
        self._pages = DiskList[list[SelectedDelivery]]()
        self._replayed_batches = DiskList[list[ReplayedFile]]()
        self._undone_delivery: SelectedDelivery | None = None
        # A pruned delivery that the undone one may have overwritten.
        self._pruned_predecessor: SelectedDelivery | None = None
        self.plans: dict[str, LoadPlan] = {}
        self._replayer = Replayer(ctx, db, batch_parser, self.plans, request.undo_id)
        target = inspection.selection.target
        self.report = ReloadReport(str(target), allow_data_loss=request.allow_data_loss)

    @property
    def undone_row_count(self) -> int:
        undone = self._undone_delivery
        if undone is None:
            return 0
        return (
            undone.table_row_count if self._inspection.has_delivery_id_column else undone.row_count
        )

    def close(self) -> None:
        self._pages.close()
        self._replayed_batches.close()

    def iter_effects(self) -> Iterator[list[tuple[ReplayedFile, ReplayEffect]]]:
        """Yield each replayed batch with the effects on its deliveries."""
        is_consistent = self._inspection.is_table_consistent and not self._request.undo_id
        classifier = EffectClassifier(
            self.plans, self._replayer.newest_order_by_feed, is_consistent
        )
        for batch in self._replayed_batches:
            yield [(replayed, classifier.classify_file(replayed)) for replayed in batch]

    async def run_transaction(self, *, is_recovery: bool) -> None:
        db, table_schema, dry_run = self._db, self._inspection.table_schema, self._request.dry_run
        alteration = self._inspection.alteration
        if table_schema and not (alteration.changes_existing_columns or dry_run):
            # Adding a column is harmless, and inside the transaction it would block readers.
            for name, config in self._inspection.configs.items():
                await prepare_table(db, config, self._inspection.definition.learned_columns[name])
            self.report.result.schema_changes += alteration.list_changes()
            alteration = Alteration()
        needs_ddl = table_schema is None or alteration != Alteration()
        uses_shadow = needs_ddl and db.create_like_sql and (dry_run or not db.has_transactional_ddl)
        with suppress(_DryRunRollbackError):
            async with db.transaction():
                async with AsyncExitStack() as stack:
                    generation_id = await self._lock_table()
                    remover = await self._create_remover()
                    if uses_shadow:
                        shadow = ShadowTable(db, self._table)
                        await stack.enter_async_context(
                            shadow.redirect_writes(table_schema, swap=not dry_run)
                        )
                    total_count = await self._remove_rows(remover, is_recovery=is_recovery)
                    if needs_ddl:
                        await self._change_schema(remover, alteration)
                    generation_id = await self._register_table(generation_id)
                    await self._create_plans(generation_id)
                    await self._reset_ledger(generation_id)
                    await self._replay_files(total_count)
                    await self._finish_replay(remover, generation_id)
                if dry_run:
                    raise _DryRunRollbackError
                await self._update_job(status=ReloadStatus.COMMITTING)

    async def _lock_table(self) -> str | None:
        """Return the table's generation id, unless it needs a new one."""
        db, table_schema = self._db, self._inspection.table_schema
        if statements := await self._ledger.list_missing_statements():
            await self._execute_ddl(statements)
        registry = TableRegistry(db, self._table)
        registration = await registry.get_registration(lock=True)
        if not (registration and table_schema):
            return None
        return await registry.get_generation_id(registration, table_schema, save=False)

    async def _execute_ddl(self, statements: Sequence[str]) -> None:
        await self._db.execute_script(statements)
        if not self._db.has_transactional_ddl:
            # DDL has committed. So far only the shadow table has been written.
            await self._db.execute(self._db.begin_sql)

    async def _create_remover(self) -> RowRemover:
        inspection = self._inspection
        feeds = {name: config.feed for name, config in inspection.configs.items()}
        upsert_feeds = [name for name, feed in feeds.items() if feed.mode == "upsert"]
        user_columns, referencing_keys = [], []
        # Every load in `replace` mode deletes the rows anyway.
        if inspection.table_schema and feeds[self._request.feed].mode != "replace":
            user_columns = inspection.definition.list_user_columns(inspection.table_schema)
            referencing_keys = await self._db.list_referencing_keys(self._table)
        return RowRemover(
            db=self._db,
            table=self._table,
            upsert_feeds=[] if inspection.changes_key else upsert_feeds,
            user_columns=user_columns,
            referencing_keys=referencing_keys,
            report_loss=self.report.add_loss,
        )

    async def _remove_rows(self, remover: RowRemover, *, is_recovery: bool) -> int:
        """Select the deliveries and remove their rows. Return how many are to be replayed."""
        inspection, state = self._inspection, self._ctx.state
        async for page in inspection.selection.iter_withdrawn_pages(state):
            await self._remove_page(remover, page)
            self._undone_delivery = page[0] if self._request.undo_id else None
        undone = self._undone_delivery
        # If newer deliveries overwrote all rows of the undone one, there is nothing to restore.
        is_overwritten = undone and undone.row_count and not undone.table_row_count
        if is_overwritten and inspection.is_table_consistent and not is_recovery:
            return 0
        # With `newest_first`, the older files of a `replace` feed are parsed but never written.
        is_replace = inspection.configs[self._request.feed].feed.mode == "replace"
        newest_first = is_replace and inspection.is_table_consistent
        total_count = 0
        async for page in inspection.selection.iter_replayed_pages(
            state, newest_first=newest_first
        ):
            total_count += await self._remove_page(remover, page)
        return total_count

    async def _remove_page(self, remover: RowRemover, page: list[SelectedDelivery]) -> int:
        if self._inspection.has_delivery_id_column:
            await remover.count_rows(page)
        skipped = {selected for selected in page if self._skip_if_pruned(selected)}
        page = [selected for selected in page if selected not in skipped]
        if page and self._inspection.has_delivery_id_column:
            await remover.remove_rows(page)
        if page:
            self._pages.append(page)
        return len(page)

    def _skip_if_pruned(self, selected: SelectedDelivery) -> bool:
        """Return whether `selected` is skipped because its original is no longer stored."""
        if selected.role is ReplayRole.REMOVE or not selected.is_original_pruned:
            return False
        if selected.role is ReplayRole.REWRITE and selected.status == DeliveryStatus.LOADED:
            return False  # The replay determines whether it is needed.
        mode = self._inspection.configs[selected.delivery.feed].feed.mode
        undone = self._undone_delivery
        if selected.delivery.id in self._request.delivery_ids or (undone and mode == "replace"):
            self.report.add_pruned_delivery(selected)
        elif undone and undone.load_order.is_after(selected.load_order):
            is_complete = (
                selected.status == DeliveryStatus.LOADED
                and selected.table_row_count >= selected.row_count
            )
            self._pruned_predecessor = self._pruned_predecessor if is_complete else selected
        return True

    async def _change_schema(self, remover: RowRemover, alteration: Alteration) -> None:
        inspection, result = self._inspection, self.report.result
        if inspection.table_schema is None:
            result.schema_changes.append(f"create table {self._table}")
            for name, config in inspection.configs.items():
                table_inspection = await inspect_table(
                    self._db, config, inspection.definition.learned_columns[name]
                )
                await self._execute_ddl(table_inspection.table_statements)
            return
        alteration, warnings = await remover.prepare_alteration(alteration, self._request.feed)
        result.warnings += warnings
        result.schema_changes += alteration.list_changes()
        with reraise_as_file_error():
            await self._db.alter_table(self._table, alteration)
        await self._execute_ddl([])  # Restarts the transaction if `alter_table` committed it.

    async def _register_table(self, generation_id: str | None) -> str:
        registry = TableRegistry(self._db, self._table)
        if generation_id is None:
            await registry.register_table(
                created=self._inspection.table_schema is None,
                previous=await registry.get_registration(),
            )
        return await save_physical_id(self._db, self._table, generation_id)

    async def _create_plans(self, generation_id: str) -> None:
        for name, config in self._inspection.configs.items():
            learned_columns = self._inspection.definition.learned_columns[name]
            self.plans[name] = plan = (await inspect_table(self._db, config, learned_columns)).plan
            if await check_other_installation(self._ctx.state, self._db, plan, generation_id):
                self.report.add_loss(
                    f"Another installation last loaded the rows of table {self._table} that feed "
                    f"{name} replaces."
                )

    async def _reset_ledger(self, generation_id: str) -> None:
        """Set the entries of replayed deliveries to `reset`, and of removed ones to `withdrawn`."""
        pages = DiskList[list[SelectedDelivery]]()
        for page in self._pages:
            entries = await self._find_entries(generation_id, page)
            is_withdrawn = page[0].role is ReplayRole.REMOVE
            if entries:
                await self._ledger.set_status(
                    entries, LedgerStatus.WITHDRAWN if is_withdrawn else LedgerStatus.RESET
                )
            loaded_ids = {
                entry.delivery_id for entry in entries if entry.status == LedgerStatus.LOADED
            }
            for selected in page:
                selected.has_ledger_entries = selected.delivery.id in loaded_ids
            if not is_withdrawn:
                pages.append(page)
        self._pages.close()
        self._pages = pages

    async def _find_entries(
        self, generation_id: str, page: Sequence[SelectedDelivery]
    ) -> list[LedgerEntry]:
        keys = {
            selected: compute_message_key(generation_id, selected.delivery.fingerprint)
            for selected in page
        }
        delivery_ids = {selected.delivery.id for selected in page}
        # A file stays withdrawn for every feed, until a reload has its id in `delivery_ids`.
        reinstated_files = {
            (key, selected.delivery.part)
            for selected, key in keys.items()
            if selected.status == DeliveryStatus.WITHDRAWN
        }
        return [
            entry
            for entry in await self._ledger.find_entries(message_key=set(keys.values()))
            if entry.delivery_id in delivery_ids
            or (
                entry.status == LedgerStatus.WITHDRAWN
                and (entry.message_key, entry.part) in reinstated_files
            )
        ]

    async def _replay_files(self, total_count: int) -> None:
        completed_count = 0
        await self._update_job(completed_count=0, total_count=total_count)
        batches = chain.from_iterable(map(split_feed_batches, self._pages))
        async with aclosing(self._replayer.replay_batches(batches)) as replayed_batches:
            async for replayed_files in replayed_batches:
                self._replayed_batches.append(replayed_files)
                completed_count += len(replayed_files)
                await self._update_job(completed_count=completed_count)

    async def _finish_replay(self, remover: RowRemover, generation_id: str) -> None:
        report, is_undo = self.report, bool(self._request.undo_id)
        for effects in self.iter_effects():
            for replayed, effect in effects:
                report.add_file(replayed, effect)
            overwritten = [
                replayed.selected
                for replayed, effect in effects
                if effect is ReplayEffect.OVERWRITTEN
            ]
            if overwritten and (entries := await self._find_entries(generation_id, overwritten)):
                await self._ledger.set_status(entries, LedgerStatus.LOADED)
        if is_undo and not (
            self._inspection.has_delivery_id_column or self._replayer.newest_order_by_feed
        ):
            raise PermanentError(
                f"Table {self._table} has no _delivery_id column, so the delivery's rows "
                "cannot be identified."
            )
        # If the replay has updated every marked row, the pruned delivery is not needed.
        is_restored = remover.upsert_feeds and not await remover.has_stale_rows()
        if self._pruned_predecessor and not is_restored:
            report.add_pruned_delivery(self._pruned_predecessor)
        await remover.delete_stale_rows(is_managed=self._inspection.is_managed, is_undo=is_undo)
        report.result.removed_row_count = remover.removed_row_count
        report.raise_on_data_loss(is_undo=is_undo)
