"""Compares the rows of a table with the stored originals that they were loaded from."""

import logging
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.errors import TransientError
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.batches import split_deliveries
from mailtable_loader.destinations.base import GRANT_HINT, DestinationConnection
from mailtable_loader.destinations.dialect import STAGING_TABLE, TableName
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.models import Delivery, ParsedDelivery, TargetTable
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.planning.table_setup import TargetConfig, inspect_table
from mailtable_loader.repositories import delivery_queue
from mailtable_loader.repositories.learned_columns import read_learned_columns
from mailtable_loader.writing.ledger import build_in_condition
from mailtable_tables.errors import InvalidFileError

log = logging.getLogger(__name__)

_MISSING_PRIVILEGE_MESSAGE = "The destination's user may not create temporary tables."


@dataclass(frozen=True)
class ValueComparer:
    ctx: Context
    pool: ConnectionPool
    batch_parser: BatchParser
    target: TargetTable

    async def find_edited_deliveries(
        self, feed: str, loaded_ids: Collection[str], present_ids: Collection[str]
    ) -> set[str]:
        """Return the deliveries of `feed` whose rows were updated or deleted externally.

        `loaded_ids` are loaded according to the ledger, and `present_ids` have rows in the table.
        """
        catalog = await self.ctx.get_catalog()
        config = TargetConfig.from_catalog(catalog, feed, self.target)
        learned_columns = await self.ctx.state.read(read_learned_columns, feed)
        try:
            async with self.pool.acquire(config.destination) as db:
                table_inspection = await inspect_table(db, config, learned_columns)
        except InvalidFileError:
            return set()  # `doctor` reports a table that does not fit its feed.
        plan = table_inspection.plan
        # A table that mailtable did not create may have triggers that change the values.
        if not (table_inspection.is_ready and plan.created_by_mailtable):
            return set()
        if not await self._can_create_staging_table(plan):
            log.warning(
                "values_not_compared", extra={"feed": feed, "cause": _MISSING_PRIVILEGE_MESSAGE}
            )
            return set()
        # Unless rows are matched by key or period, a file without rows in the table was replaced.
        candidate_ids = loaded_ids if plan.match_columns else {*loaded_ids} & {*present_ids}
        updated_at = catalog.get_entry("feeds", feed).updated_at
        candidates = await self.ctx.state.read(self._list_comparable_deliveries, feed, updated_at)
        edited_ids: set[str] = set()
        for batch in split_deliveries(
            [delivery for delivery in candidates if delivery.id in candidate_ids]
        ):
            with closing(RowSpool()) as spool:
                files = await self.batch_parser.parse_batch(plan, batch, spool)
                if files := [
                    file for file in files if file.report.row_count and not file.report.error
                ]:
                    async with self.pool.acquire(config.destination) as db, db.transaction():
                        edited_ids |= await _compare_files(db, plan, files, spool)
        return edited_ids

    async def _can_create_staging_table(self, plan: LoadPlan) -> bool:
        """Test the privilege, which `mailtable ddl` does not grant for a `replace` feed."""
        try:
            async with self.pool.acquire(plan.destination) as db, db.transaction():
                await _create_staging_table(db, plan)
                await db.execute(db.drop_stage_sql)
        except TransientError as error:
            if GRANT_HINT not in str(error):
                raise
            return False
        return True

    def _list_comparable_deliveries(
        self, db: Connection, feed: str, updated_at: datetime
    ) -> list[Delivery]:
        """Return the deliveries that were loaded under the current definition of `feed`."""
        query = delivery_queue.SELECT_DELIVERIES.where(
            delivery_queue.build_target_filter(deliveries, self.target),
            deliveries.c.feed == feed,
            deliveries.c.status == DeliveryStatus.LOADED,
            deliveries.c.finished_at > updated_at,
            message_view.c.original.is_not(None),
        )
        return [Delivery(*row) for row in db.execute(query)]


async def _create_staging_table(db: DestinationConnection, plan: LoadPlan) -> None:
    await db.execute(db.drop_stage_sql)
    await db.execute(db.build_create_stage(plan.table, plan.column_names))


async def _compare_files(
    db: DestinationConnection, plan: LoadPlan, files: Sequence[ParsedDelivery], spool: RowSpool
) -> set[str]:
    table, delivery_ids = db.quote_table(plan.table), [file.delivery.id for file in files]
    await _create_staging_table(db, plan)
    await db.load_rows(
        TableName("", STAGING_TABLE), plan.column_names, spool.iter_chunks(delivery_ids)
    )
    # Not the metadata columns: `loaded_at` differs with each read.
    names = db.quote_names(
        [*(plan.table_schema[column.name].name for column in plan.columns), DELIVERY_ID_COLUMN]
    )
    # GROUP BY treats NULLs as equal, and every supported server has it, unlike EXCEPT.
    rows = await db.query(
        f"SELECT DISTINCT CAST({DELIVERY_ID_COLUMN} AS CHAR(36)) FROM ("
        f"SELECT {names}, 1 AS _mailtable_sign FROM {table} "
        f"WHERE {build_in_condition(DELIVERY_ID_COLUMN, delivery_ids)} "
        f"UNION ALL SELECT {names}, -1 FROM {STAGING_TABLE}) r "
        f"GROUP BY {names} HAVING SUM(_mailtable_sign) > 0"
    )
    edited_ids = {row[0] for row in rows}
    if plan.match_columns:
        edited_ids |= await _find_deleted_keys(db, plan)
    await db.execute(db.drop_stage_sql)
    return edited_ids


async def _find_deleted_keys(db: DestinationConnection, plan: LoadPlan) -> set[str]:
    """Return the staged deliveries that lack rows which no other delivery has overwritten."""
    table = db.quote_table(plan.table)
    column_schemas = [plan.table_schema[name] for name in plan.match_columns]
    key = db.quote_names([column_schema.name for column_schema in column_schemas])
    match_condition = " AND ".join(
        db.build_exact_comparison(
            f"t.{db.quote(column_schema.name)}", f"s.{db.quote(column_schema.name)}", column_schema
        )
        for column_schema in column_schemas
    )
    own_count = f"COUNT(CASE WHEN t.{DELIVERY_ID_COLUMN} = s.{DELIVERY_ID_COLUMN} THEN 1 END)"
    staged_key = ", ".join(f"s.{db.quote(column_schema.name)}" for column_schema in column_schemas)
    rows = await db.query(
        f"SELECT DISTINCT CAST(s.{DELIVERY_ID_COLUMN} AS CHAR(36)) FROM ("
        f"SELECT {key}, {DELIVERY_ID_COLUMN}, COUNT(*) AS _mailtable_count FROM {STAGING_TABLE} "
        f"GROUP BY {key}, {DELIVERY_ID_COLUMN}) s LEFT JOIN {table} t ON {match_condition} "
        f"GROUP BY {staged_key}, s.{DELIVERY_ID_COLUMN} "
        f"HAVING COUNT(t.{db.quote(column_schemas[0].name)}) = 0 "
        f"OR {own_count} NOT IN (0, MAX(s._mailtable_count))"
    )
    return {row[0] for row in rows}
