"""Removes the selected deliveries' rows before they are replayed, and reports any data loss."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.errors import PermanentError
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.reloading.selection import ReplayRole, SelectedDelivery
from mailtable_loader.writing.ledger import build_in_condition
from mailtable_loader.writing.write_modes import delete_rows


@dataclass
class RowRemover:
    """Deletes the rows of deliveries, except upserted rows, which get `stale_marker_id`.

    The replay updates marked rows in place, so their user columns and foreign keys survive.
    """

    db: DestinationConnection
    table: TableName
    upsert_feeds: Collection[str]  # The feeds whose rows are marked rather than deleted.
    user_columns: Sequence[str]
    referencing_keys: Sequence[str]
    report_loss: Callable[[str], None]  # Each loss fails the reload at its end, unless allowed.
    removed_row_count: int = 0
    stale_marker_id: str = field(default_factory=lambda: str(uuid4()))

    async def count_rows(self, page: Sequence[SelectedDelivery]) -> None:
        """Set each delivery's `table_row_count`."""
        rows = await self.db.query(
            f"SELECT CAST({DELIVERY_ID_COLUMN} AS CHAR(36)), COUNT(*) FROM {self._qualified_table} "
            f"WHERE {_build_delivery_condition(page)} GROUP BY 1"
        )
        row_counts = {row[0]: row[1] for row in rows}
        for selected in page:
            selected.table_row_count = row_counts.get(selected.delivery.id, 0)

    async def remove_rows(self, page: Sequence[SelectedDelivery]) -> None:
        await self._report_rows_without_delivery_id(page)
        present = [selected for selected in page if selected.table_row_count]
        self.removed_row_count += sum(selected.table_row_count for selected in present)
        if marked := [selected for selected in present if self._should_mark(selected)]:
            await self.db.execute(
                f"UPDATE {self._qualified_table} "
                f"SET {DELIVERY_ID_COLUMN} = '{self.stale_marker_id}' "
                f"WHERE {_build_delivery_condition(marked)}"
            )
        if deleted := [selected for selected in present if not self._should_mark(selected)]:
            if replayed := [
                selected for selected in deleted if selected.role is not ReplayRole.REMOVE
            ]:
                await self._report_user_data_loss(_build_delivery_condition(replayed))
            await delete_rows(self.db, self.table, [selected.delivery.id for selected in deleted])

    async def prepare_alteration(
        self, alteration: Alteration, feed_name: str
    ) -> tuple[Alteration, list[str]]:
        """Clear the columns that `alteration` retypes.

        Return `alteration` without the drops of columns that still have values, and warnings.
        """
        old_names = {new_name: old_name for old_name, new_name in alteration.renamed.items()}
        kept_condition = f"({DELIVERY_ID_COLUMN} IS NULL OR NOT {self._stale_condition})"
        for name in (old_names.get(name, name) for name in alteration.retyped):
            if await self._has_values(name, kept_condition):
                raise PermanentError(
                    f"Column {name} of table {self.table} cannot change its type: it has values "
                    f"in rows that this reload does not cover. Run `mailtable reload --feed "
                    f"{feed_name}` without ids or --since. If the rows are not this feed's, "
                    "delete them, or give the feed's column another name."
                )
            await self.db.execute(
                f"UPDATE {self._qualified_table} SET {self.db.quote(name)} = NULL "
                f"WHERE {self._stale_condition}"
            )
        kept_columns = [
            name for name in alteration.dropped if await self._has_values(name, kept_condition)
        ]
        warnings = [
            f"Column {name} is no longer in the feed, but stays: it has values in rows that this "
            "reload does not cover."
            for name in kept_columns
        ]
        dropped = [name for name in alteration.dropped if name not in kept_columns]
        return replace(alteration, dropped=dropped), warnings

    async def has_stale_rows(self) -> bool:
        return bool(self.upsert_feeds) and await self._has_values(
            DELIVERY_ID_COLUMN, self._stale_condition
        )

    async def delete_stale_rows(self, *, is_managed: bool, is_undo: bool) -> None:
        """Delete the marked rows that no replayed delivery has updated."""
        if not await self.has_stale_rows():
            return
        if not is_managed:
            self.report_loss(
                f"Upserted rows of table {self.table} would be deleted. mailtable did not create "
                "the table, so those rows may have existed before a delivery updated them."
            )
        if not is_undo:
            await self._report_user_data_loss(self._stale_condition)
        await delete_rows(self.db, self.table, [self.stale_marker_id])

    @property
    def _qualified_table(self) -> str:
        return self.db.quote_table(self.table)

    @property
    def _stale_condition(self) -> str:
        return build_in_condition(DELIVERY_ID_COLUMN, [self.stale_marker_id])

    def _should_mark(self, selected: SelectedDelivery) -> bool:
        return selected.delivery.mode == "upsert" and selected.delivery.feed in self.upsert_feeds

    async def _report_user_data_loss(self, condition: str) -> None:
        for name in self.user_columns:
            if await self._has_values(name, condition):
                self.report_loss(
                    f"Column {name} of table {self.table} is not defined by the feed, and its "
                    "values would be deleted with the rows."
                )
        for key in self.referencing_keys:
            self.report_loss(
                f"Rows of table {self.table} would be deleted, and {key} references the table."
            )

    async def _report_rows_without_delivery_id(self, page: Sequence[SelectedDelivery]) -> None:
        absent = [
            selected.delivery
            for selected in page
            if (selected.status, selected.delivery.mode) == (DeliveryStatus.LOADED, "append")
            and selected.row_count
            and not (selected.table_row_count or selected.has_other_target)
        ]
        sql = f"SELECT 1 FROM {self._qualified_table} WHERE {DELIVERY_ID_COLUMN} IS NULL LIMIT 1"
        if absent and await self.db.query(sql):
            self.report_loss(
                f"No row of table {self.table} has the id of delivery {absent[0].id[:8]}, and "
                f"some rows have no {DELIVERY_ID_COLUMN}. "
                "If that delivery loaded them, the reload would duplicate them."
            )

    async def _has_values(self, column: str, condition: str) -> bool:
        where = f"{self.db.quote(column)} IS NOT NULL AND {condition}"
        return bool(
            await self.db.query(f"SELECT 1 FROM {self._qualified_table} WHERE {where} LIMIT 1")
        )


def _build_delivery_condition(page: Sequence[SelectedDelivery]) -> str:
    return build_in_condition(DELIVERY_ID_COLUMN, [selected.delivery.id for selected in page])
