"""The SQL of each write mode.

Rows are removed with DELETE and never with TRUNCATE, so readers always see a consistent snapshot.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from mailtable_core.definitions.feed.metadata_columns import MetadataValue
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import STAGING_TABLE, TableName
from mailtable_loader.models import ParsedDelivery
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.writing.ledger import build_in_condition
from mailtable_loader.writing.planned_write import PlannedWrite
from mailtable_tables.errors import InvalidFileError

# Below this row count, the query planner's default estimate for a new table is adequate.
_MIN_ANALYZED_ROWS = 2000
# A table or period with fewer rows can halve by chance, so `max_shrink` does not apply.
MIN_SHRINK_CHECKED_ROWS = 50


async def delete_rows(
    db: DestinationConnection, table: TableName, delivery_ids: Collection[str]
) -> int:
    sql = (
        f"DELETE FROM {db.quote_table(table)} WHERE "
        f"{build_in_condition(DELIVERY_ID_COLUMN, delivery_ids)}"
    )
    return await db.execute(sql)


class TableTransaction:
    """The changes of one transaction to one table."""

    def __init__(self, db: DestinationConnection, plan: LoadPlan, spool: RowSpool) -> None:
        self._db = db
        self._plan = plan
        self._spool = spool
        self._quoted_table = db.quote_table(plan.table)
        self._quoted_columns = db.quote_names(plan.column_names)
        self._match_columns = [plan.table_schema[name] for name in plan.match_columns]
        self._match_column_names = [column_schema.name for column_schema in self._match_columns]
        self._pending_files: list[ParsedDelivery] = []  # Written together by `_flush`.
        self._has_staging_table = False
        self._staged_write: tuple[PlannedWrite, dict[ParsedDelivery, int]] | None = None
        # The row count of each file-level period that this transaction has replaced.
        self._row_counts: dict[tuple[MetadataValue, ...], int] = {}

    async def check_shrink(
        self, write: PlannedWrite, last_loaded_row_count: int
    ) -> InvalidFileError | None:
        """Return an error if `write` would shrink the table or a period by over `max_shrink`."""
        feed = self._plan.feed
        row_count = sum(file.report.row_count for file in write.files)
        is_released = any(file.delivery.is_waived(ReasonCode.TABLE_SHRINK) for file in write.files)
        # A file without rows has its own check, `empty_file`.
        if not feed.is_replacing or feed.max_shrink == 1 or is_released or not row_count:
            return None
        for subject, old_count, new_count in await self._count_replaced_rows(write, row_count):
            if feed.mode == "replace" and not old_count:  # The table was dropped or truncated.
                old_count = last_loaded_row_count
            if (
                old_count >= MIN_SHRINK_CHECKED_ROWS
                and old_count - new_count > old_count * feed.max_shrink
            ):
                return InvalidFileError(
                    ReasonCode.TABLE_SHRINK,
                    f"The file would shrink {subject} from {old_count:,} rows to {new_count:,}, "
                    f"by more than max_shrink={feed.max_shrink:.0%}, so it may be truncated. "
                    "Release the delivery if the file is complete.",
                )
        return None

    async def apply(self, write: PlannedWrite) -> dict[ParsedDelivery, int]:
        """Return the written row count by file. A file that newer data fully covers is omitted."""
        plan, files = self._plan, write.files
        row_counts = {file: file.report.row_count for file in files}
        if write.replaced_entries or write.newer_delivery_ids:
            await self._flush()
        if write.replaced_entries:
            await delete_rows(
                self._db, plan.table, {entry.delivery_id for entry in write.replaced_entries}
            )
        if not (plan.feed.is_replacing or write.newer_delivery_ids):
            self._pending_files += [file for file in files if file.report.row_count]
        elif not plan.match_columns:
            period_values = plan.get_period_values(files[0])
            await self._delete_rows("1 = 1", plan.scope_values | period_values)
            await self._load_files(plan.table, files)
            self._row_counts[tuple(period_values.values())] = sum(row_counts.values())
        elif any(row_counts.values()):
            if not (row_counts := await self._stage_write(write)):
                return {}
            await (self._upsert_staged_rows() if plan.feed.key else self._replace_periods())
        return row_counts

    async def finish(self) -> None:
        await self._flush()
        if self._has_staging_table:
            await self._db.execute(self._db.drop_stage_sql)

    async def _count_replaced_rows(
        self, write: PlannedWrite, row_count: int
    ) -> list[tuple[str, int, int]]:
        """Return a label, the present row count and the new one for all that `write` replaces."""
        db, plan = self._db, self._plan
        if plan.match_columns:
            await self._stage_write(write)
            period = db.quote_names(self._match_column_names)
            staged_sql = (
                f"SELECT {period}, COUNT(*) AS _mailtable_count "
                f"FROM {STAGING_TABLE} GROUP BY {period}"
            )
            staged_columns = [f"s.{db.quote(name)}" for name in self._match_column_names]
            labels = ", ".join(f"CAST({column} AS CHAR(100))" for column in staged_columns)
            condition, parameters = self._build_condition(
                self._build_match_condition("t", "s"), plan.scope_values
            )
            rows = await db.query(
                f"SELECT {labels}, COUNT(*), MAX(s._mailtable_count) "
                f"FROM ({staged_sql}) s, {self._quoted_table} t WHERE {condition} "
                f"GROUP BY {', '.join(staged_columns)}",
                *parameters,
            )
            return [
                (f"period {', '.join(value.strip() for value in values)}", old_count, new_count)
                for *values, old_count, new_count in rows
            ]
        period_values = plan.get_period_values(write.files[0])
        key = tuple(period_values.values())
        if key not in self._row_counts:
            condition, parameters = self._build_condition(
                "1 = 1", plan.scope_values | period_values
            )
            sql = f"SELECT COUNT(*) FROM {self._quoted_table} WHERE {condition}"
            [(self._row_counts[key],)] = await db.query(sql, *parameters)
        label = f"period {', '.join(map(str, key))}" if key else f"table {plan.table}"
        return [(label, self._row_counts[key], row_count)]

    async def _stage_write(self, write: PlannedWrite) -> dict[ParsedDelivery, int]:
        """Stage the rows of `write` that no newer delivery covers, and return their counts."""
        if self._staged_write is None or self._staged_write[0] is not write:
            await self._stage_files(write.files)
            row_counts = {file: file.report.row_count for file in write.files}
            if write.newer_delivery_ids:
                row_counts = await self._remove_superseded_rows(
                    write.newer_delivery_ids, write.files
                )
            self._staged_write = write, row_counts
        return self._staged_write[1]

    async def _flush(self) -> None:
        db, plan = self._db, self._plan
        files, self._pending_files = self._pending_files, []
        if not (files and plan.feed.key) or (len(files) == 1 and await db.is_empty(plan.table)):
            await self._load_files(plan.table, files)
            return
        delivery_ids = [file.delivery.id for file in files]
        has_exact_collation = all(column.has_exact_collation for column in self._match_columns)
        chunks = self._spool.iter_chunks(delivery_ids)
        if has_exact_collation and await db.try_direct_upsert(
            plan.table, plan.column_names, self._match_column_names, chunks
        ):
            return
        deduplicate_sql = (
            has_exact_collation
            and plan.has_delivery_id_column
            and len(delivery_ids) > 1
            and db.build_deduplicate_stage(self._match_column_names, delivery_ids)
        )
        for staged_files in [files] if deduplicate_sql else ([file] for file in files):
            await self._stage_files(staged_files)
            if deduplicate_sql:
                await db.execute(deduplicate_sql)
            await self._upsert_staged_rows()

    async def _load_files(self, table: TableName, files: Sequence[ParsedDelivery]) -> None:
        if any(file.report.row_count for file in files):
            chunks = self._spool.iter_chunks(file.delivery.id for file in files)
            await self._db.load_rows(table, self._plan.column_names, chunks)

    async def _stage_files(self, files: Sequence[ParsedDelivery]) -> None:
        db = self._db
        if self._has_staging_table:
            await db.execute(f"DELETE FROM {STAGING_TABLE}")
        else:
            await db.execute(db.drop_stage_sql)  # In MySQL a temporary table survives a rollback.
            await db.execute(db.build_create_stage(self._plan.table, self._plan.column_names))
            self._has_staging_table = True
        await self._load_files(TableName("", STAGING_TABLE), files)
        if sum(file.report.row_count for file in files) > _MIN_ANALYZED_ROWS:
            await db.analyze_stage(self._match_column_names)

    async def _remove_superseded_rows(
        self, newer_delivery_ids: Collection[str], files: Sequence[ParsedDelivery]
    ) -> dict[ParsedDelivery, int]:
        """Delete the staged rows that `newer_delivery_ids` cover. Return the remaining counts."""
        is_superseded = (
            f"{self._build_match_condition('t', STAGING_TABLE)} AND "
            f"{build_in_condition(f't.{DELIVERY_ID_COLUMN}', newer_delivery_ids)}"
        )
        await self._db.execute(
            f"DELETE FROM {STAGING_TABLE} WHERE EXISTS "
            f"(SELECT 1 FROM {self._quoted_table} t WHERE {is_superseded})"
        )
        # Cast, because the prepared statement is reused for id columns of other types.
        count_sql = (
            f"SELECT CAST({DELIVERY_ID_COLUMN} AS CHAR(36)), "
            f"COUNT(*) FROM {STAGING_TABLE} GROUP BY 1"
        )
        remaining_counts = {row[0]: row[1] for row in await self._db.query(count_sql)}
        return {
            file: remaining_counts[file.delivery.id]
            for file in files
            if file.delivery.id in remaining_counts
        }

    async def _upsert_staged_rows(self) -> None:
        plan = self._plan
        # Use UPDATE and not DELETE, so that the table's other columns keep their values.
        updated_columns = [
            name for name in plan.column_names if name not in self._match_column_names
        ]
        await self._db.merge_stage(
            plan.table, plan.column_names, updated_columns, self._build_match_condition("t", "s")
        )

    async def _replace_periods(self) -> None:
        db = self._db
        period = db.quote_names(self._match_column_names)
        if all(column.has_exact_collation for column in self._match_columns):
            staged_sql = (
                f"({period}) IN (SELECT {period} FROM (SELECT "
                f"DISTINCT {period} FROM {STAGING_TABLE}) s)"
            )
        else:
            staged_sql = (
                f"EXISTS (SELECT 1 FROM {STAGING_TABLE} s WHERE "
                f"{self._build_match_condition(self._quoted_table, 's')})"
            )
        await self._delete_rows(staged_sql, self._plan.scope_values)
        names = self._quoted_columns
        await db.execute(
            f"INSERT INTO {self._quoted_table} ({names}) SELECT {names} FROM {STAGING_TABLE}"
        )

    async def _delete_rows(self, condition: str, values: Mapping[str, MetadataValue]) -> None:
        condition, parameters = self._build_condition(condition, values)
        await self._db.execute(f"DELETE FROM {self._quoted_table} WHERE {condition}", *parameters)

    def _build_condition(
        self, condition: str, values: Mapping[str, MetadataValue]
    ) -> tuple[str, list[str]]:
        """Narrow `condition` to the rows with `values`, and return it with its parameters."""
        db, parameters = self._db, []
        for name, value in values.items():
            column_schema = self._plan.table_schema[name]
            comparison = db.build_exact_comparison(
                db.quote(column_schema.name), db.build_placeholder(column_schema), column_schema
            )
            condition += f" AND {comparison}"
            parameters += [_format_parameter(value)] * comparison.count("?")
        return condition, parameters

    def _build_match_condition(self, left: str, right: str) -> str:
        db = self._db
        return " AND ".join(
            db.build_exact_comparison(
                f"{left}.{db.quote(column_schema.name)}",
                f"{right}.{db.quote(column_schema.name)}",
                column_schema,
            )
            for column_schema in self._match_columns
        )


def _format_parameter(value: MetadataValue) -> str:
    # Use the row encoder's format, because SQLite compares times as text.
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None)).removesuffix("000")
    return str(value)
