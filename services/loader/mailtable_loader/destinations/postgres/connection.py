"""The Postgres destination. Rows are written with COPY."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import compress, count
from typing import Any, ClassVar, Self
from uuid import UUID

from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.net.postgres import connect_postgres
from mailtable_core.settings import Settings
from mailtable_loader.destinations import base
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.dialect import STAGING_TABLE, CreateTableSpec, TableName
from mailtable_loader.destinations.postgres import alteration as postgres_alteration
from mailtable_loader.destinations.postgres import column_types as postgres_types
from mailtable_loader.destinations.postgres.errors import translate_errors
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema

# A domain is described by its base type.
_DESCRIBE_TABLE = """
    SELECT c.oid, pg_relation_filenode(c.oid), c.relkind IN ('r', 'p'), a.attname,
           format_type(b.oid, greatest(a.atttypmod, t.typtypmod)),
           CASE WHEN a.attgenerated <> '' THEN 'generated'
                WHEN b.typtype = 'e' THEN 'enum' ELSE b.typname END,
           NOT (a.attnotnull OR t.typnotnull),
           a.atthasdef OR a.attidentity <> '' OR t.typdefault IS NOT NULL,
           b.typname <> 'citext' AND o.collisdeterministic IS NOT FALSE,
           a.attidentity <> '' OR a.attgenerated <> ''
             OR coalesce(pg_get_expr(d.adbin, c.oid) ~* 'nextval\\(|\\(\\)|^current_', false),
           array_position(k.conkey, a.attnum),
           k.oid IS NULL AND c.relreplident = 'd' AND pg_has_role(c.relowner, 'USAGE')
             AND EXISTS (SELECT FROM pg_publication)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
    JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
    LEFT JOIN pg_collation o ON o.oid = a.attcollation
    LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
    LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
    WHERE c.oid = to_regclass(?) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum
"""
_REFERENCING_KEYS = """
    SELECT 'foreign key ' || conname FROM pg_constraint WHERE confrelid = to_regclass(?)
"""
# The flag marks the name that a new table would get.
_RESOLVE_TABLE = """
    (SELECT false, nspname::text, relname::text
     FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE lower(relname) = lower($2) AND relkind IN ('r', 'p', 'v', 'm', 'f')
       AND (lower(nspname) = lower($1) OR $1 = '' AND pg_table_is_visible(c.oid))
     ORDER BY nspname = $1 DESC, relname = $2 DESC, relname LIMIT 1)
    UNION ALL SELECT true, coalesce(nullif($1, ''), current_schema()::text, ''), $2
    ORDER BY 1 LIMIT 1
"""
# MERGE requires version 15, and a table without rules.
_CAN_MERGE = """
    SELECT current_setting('server_version_num')::int >= 150000 AND NOT relhasrules
    FROM pg_class WHERE oid = to_regclass(?)
"""
# With the default of 4 MB, a large stage is joined on disk. An explicit setting is kept.
_RAISE_WORK_MEM = """
    SELECT set_config(name, '32MB', true) FROM pg_settings
    WHERE name = 'work_mem' AND source = 'default'
"""
# A serial column's default requires the USAGE privilege on its sequence.
_GRANT_SEQUENCES = """DO $$ DECLARE name regclass; BEGIN FOR name IN
  SELECT refobjid FROM pg_attrdef a
  JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = a.oid
  JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND seqrelid = refobjid
  WHERE adrelid = ANY(ARRAY[{tables}]::regclass[])
LOOP EXECUTE 'GRANT USAGE ON SEQUENCE ' || name || ' {to}'; END LOOP; END $$"""
# A published table without a primary key or a replica identity rejects DELETE and UPDATE.
_SET_REPLICA_IDENTITY = "ALTER TABLE {table} REPLICA IDENTITY FULL"
_SCHEMA_LOCK_ID = int.from_bytes(b"mt-ddl")


class PostgresConnection(base.DestinationConnection):
    engine = "postgresql"
    sql_types: ClassVar = {
        "text": "text",
        "integer": "bigint",
        "decimal": "numeric",
        "float": "double precision",
        "boolean": "boolean",
        "date": "date",
        "time": "time",
        "datetime": "timestamp",
        "timestamp": "timestamptz",
        "id": "uuid",
        "name": "text",
    }
    # The watchdog times out on lack of progress. A role's statement_timeout would fail long loads.
    begin_sql = (
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL timezone = 'UTC'; "
        "SET LOCAL statement_timeout = 0; SET LOCAL jit = off"
    )
    create_like_sql = (
        "CREATE TABLE {table} (LIKE {template} INCLUDING ALL); " + _SET_REPLICA_IDENTITY
    )
    drop_stage_sql = f"DROP TABLE IF EXISTS pg_temp.{STAGING_TABLE}"

    @classmethod
    async def connect(cls, url: str, settings: Settings) -> Self:
        return cls(await connect_postgres(url, settings))

    def build_create_statements(self, table_spec: CreateTableSpec) -> list[str]:
        statements = super().build_create_statements(table_spec)
        if not table_spec.primary_key:
            statements.append(
                _SET_REPLICA_IDENTITY.format(table=self.quote_table(table_spec.table))
            )
        return statements

    def build_exact_comparison(self, left: str, right: str, column_schema: ColumnSchema) -> str:
        bytewise_condition = f' AND {left}::text COLLATE "C" = {right}::text'
        return f"{left} = {right}" + (
            "" if column_schema.has_exact_collation else bytewise_condition
        )

    def build_placeholder(self, column_schema: ColumnSchema) -> str:
        # A cast to varchar(n) would truncate the value.
        return "?::text::" + re.sub(
            r"\(.*\)", "", column_schema.sql_type.replace("character(", "bpchar(")
        )

    def build_deduplicate_stage(self, key: Sequence[str], delivery_ids: Sequence[str]) -> str:
        ids = ",".join(str(UUID(delivery_id)) for delivery_id in delivery_ids)
        order = f"array_position('{{{ids}}}'::uuid[], {DELIVERY_ID_COLUMN}::uuid)"
        rank = f"row_number() OVER (PARTITION BY {self.quote_names(key)} ORDER BY {order} DESC)"
        ranked = f"SELECT ctid AS row_id, {rank} AS rank FROM {STAGING_TABLE}"
        return (
            f"DELETE FROM {STAGING_TABLE} WHERE ctid IN "
            f"(SELECT row_id FROM ({ranked}) r WHERE rank > 1)"
        )

    def build_grant_statements(
        self, user: str, privileges: Mapping[TableName, str], *, needs_staging_table: bool
    ) -> list[str]:
        grantee_clause = f"TO {self.quote(user)}"
        schemas = sorted({table.schema for table in privileges if table.schema})
        temporary_grant = (
            "DO $$ BEGIN EXECUTE format('GRANT TEMPORARY ON DATABASE %I "
            f"{grantee_clause}', current_database()); END $$"
        )
        tables = ", ".join(f"'{self.quote_table(table)}'" for table in privileges)
        return [
            *(f"GRANT USAGE ON SCHEMA {self.quote(schema)} {grantee_clause}" for schema in schemas),
            *(
                f"GRANT {privilege_list} ON {self.quote_table(table)} {grantee_clause}"
                for table, privilege_list in privileges.items()
            ),
            _GRANT_SEQUENCES.format(tables=tables, to=grantee_clause),
            *([temporary_grant] if needs_staging_table else []),
        ]

    @asynccontextmanager
    async def lock_schema(self, table: TableName | None = None) -> AsyncIterator[None]:
        lock_id = _SCHEMA_LOCK_ID + base.compute_schema_lock_id(table)
        async with self.transaction():
            await self.execute(
                f"SELECT pg_advisory_xact_lock({lock_id}); "
                f"SET LOCAL lock_timeout = '{base.DDL_LOCK_TIMEOUT_SECONDS}s'"
            )
            yield

    async def query(self, sql: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        async with self._guard_statement():
            return list(
                await self._connection.fetch(_convert_placeholders(sql, parameters), *parameters)
            )

    async def execute(self, sql: str, *parameters: Any) -> int:
        async with self._guard_statement():
            command_tag = await self._connection.execute(
                _convert_placeholders(sql, parameters), *parameters
            )
        return int(row_count) if (row_count := command_tag.rpartition(" ")[2]).isdigit() else 0

    async def execute_script(self, statements: Sequence[str]) -> None:
        if statements:
            await self.execute("; ".join(statements))  # One round trip.

    async def insert(self, table: TableName, rows: Sequence[Mapping[str, Any]]) -> None:
        if not rows:
            return
        names = list(rows[0])
        sql = f"INSERT INTO {self.quote_table(table)} ({self.quote_names(names)}) "
        async with self._guard_statement():  # One prepared statement, whatever the number of rows.
            await self._connection.executemany(
                _convert_placeholders(f"{sql} VALUES ({base.format_placeholders(names)})", names),
                [tuple(row.values()) for row in rows],
            )

    async def load_rows(
        self, table: TableName, columns: Sequence[str], chunks: Iterable[bytes]
    ) -> None:
        async def iter_chunks() -> AsyncIterator[bytes]:
            for chunk in chunks:
                yield chunk

        table = self.get_physical_table(table)
        async with self._guard_statement():
            await self._connection.copy_to_table(
                table.name,
                schema_name=table.schema or None,
                columns=columns,
                source=iter_chunks(),
            )

    async def merge_stage(
        self,
        table: TableName,
        columns: Sequence[str],
        updated_columns: Sequence[str],
        match_condition: str,
    ) -> None:
        [(can_merge,)] = await self.query(_CAN_MERGE, self.quote_table(table))
        if not (can_merge and updated_columns):
            await super().merge_stage(table, columns, updated_columns, match_condition)
            return
        # A quarter faster than ON CONFLICT, which locks each row before it updates it.
        assignments = ", ".join(f"{name} = s.{name}" for name in map(self.quote, updated_columns))
        values = ", ".join(f"s.{name}" for name in map(self.quote, columns))
        await self.execute(
            f"MERGE INTO {self.quote_table(table)} t USING {STAGING_TABLE} s ON {match_condition} "
            f"WHEN MATCHED THEN UPDATE SET {assignments} "
            f"WHEN NOT MATCHED THEN INSERT ({self.quote_names(columns)}) VALUES ({values})"
        )

    async def analyze_stage(self, columns: Sequence[str]) -> None:
        await self.execute(
            f"ANALYZE {STAGING_TABLE} ({self.quote_names(columns)}); {_RAISE_WORK_MEM}"
        )

    async def resolve_table(self, table: TableName) -> TableName:
        [(_, schema, name)] = await self.query(_RESOLVE_TABLE, table.schema, table.name)
        return TableName(schema, name)

    async def list_missing_tables(self, tables: Sequence[TableName]) -> list[TableName]:
        # Within a transaction, to_regclass alone can answer from a stale cache.
        is_missing_sql = "NOT EXISTS (SELECT FROM pg_class WHERE oid = to_regclass(?))"
        sql = "SELECT " + ", ".join([is_missing_sql] * len(tables))
        [is_missing] = await self.query(sql, *map(self.quote_table, tables))
        return list(compress(tables, is_missing))

    async def describe_table(self, table: TableName) -> TableSchema | None:
        if not (rows := await self.query(_DESCRIBE_TABLE, self.quote_table(table))):
            return None
        oid, file_node, is_plain_table, *_, needs_replica_identity = rows[0]
        column_schemas = {
            row[3].lower(): postgres_types.build_column_schema(*row[3:-2]) for row in rows
        }
        key = tuple(name for _, name in sorted((row[-2], row[3]) for row in rows if row[-2]))
        identity_statement = _SET_REPLICA_IDENTITY.format(table=self.quote_table(table))
        return TableSchema(
            columns=column_schemas,
            unsafe_reason=None if is_plain_table else "the relation is not a plain table",
            physical_id=str(oid),
            file_id=str(file_node),
            primary_key=key,
            required_statements=(identity_statement,) if needs_replica_identity else (),
        )

    async def alter_table(self, table: TableName, alteration: Alteration) -> None:
        await self.execute(f"SET LOCAL lock_timeout = '{base.DDL_LOCK_TIMEOUT_SECONDS}s'")
        await postgres_alteration.alter_table(self, table, alteration)
        if alteration.primary_key is not None and not alteration.primary_key:
            await self.execute(_SET_REPLICA_IDENTITY.format(table=self.quote_table(table)))

    async def list_alteration_blockers(self, table: TableName, alteration: Alteration) -> list[str]:
        return await postgres_alteration.list_alteration_blockers(self, table, alteration)

    async def list_referencing_keys(self, table: TableName) -> list[str]:
        return [row[0] for row in await self.query(_REFERENCING_KEYS, self.quote_table(table))]

    async def get_server_version(self) -> str:
        return f"Postgres {self._connection.get_settings().server_version}"

    async def close(self) -> None:
        self._connection.terminate()

    @asynccontextmanager
    async def _guard_statement(self) -> AsyncIterator[None]:
        with translate_errors():
            async with self._connection.watchdog.require_progress():
                yield


def _convert_placeholders(sql: str, parameters: Sequence[Any]) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql) if parameters else sql
