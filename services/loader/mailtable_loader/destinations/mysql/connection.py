"""The MySQL and MariaDB destination.

Rows are written with batched INSERT, because LOAD DATA stores invalid values even in strict mode.
"""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, ClassVar, Self

import aiomysql

from mailtable_core.errors import TransientError
from mailtable_core.net.database import IDLE_TRANSACTION_TIMEOUT_SECONDS, LOCK_TIMEOUT_SECONDS
from mailtable_core.net.watchdog import ConnectionWatchdog
from mailtable_core.settings import Settings
from mailtable_loader.destinations import base
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.dialect import STAGING_TABLE, CreateTableSpec, TableName
from mailtable_loader.destinations.mysql import alteration as mysql_alteration
from mailtable_loader.destinations.mysql import column_types as mysql_types
from mailtable_loader.destinations.mysql.connect import connect_mysql
from mailtable_loader.destinations.mysql.errors import translate_driver_error
from mailtable_loader.destinations.mysql.monitor import MysqlSessionMonitor
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema

# wait_timeout closes an idle session, which releases the locks of a loader that hangs.
# MariaDB's subquery cache is case-insensitive: it would reuse the result of "A" for "a".
_SESSION_SETUP = f"""
    SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
        time_zone = '+00:00', sql_safe_updates = 0,
        wait_timeout = {IDLE_TRANSACTION_TIMEOUT_SECONDS},
        innodb_lock_wait_timeout = {LOCK_TIMEOUT_SECONDS},
        lock_wait_timeout = {base.DDL_LOCK_TIMEOUT_SECONDS}
        /*M! , optimizer_switch = 'subquery_cache=off' */
"""
_TABLE_CONDITION = "table_schema = ? AND table_name = ?"
# Strict mode assumes that every column is full, and rejects a table with about 200 text columns.
# Without it, a row that is actually too large is still rejected.
_ALLOW_WIDE_TABLES = "SET SESSION innodb_strict_mode = OFF"
_MAX_STRICT_MODE_COLUMNS = 190
_PRIMARY_KEY = f"""
    SELECT column_name FROM information_schema.statistics
    WHERE {_TABLE_CONDITION} AND index_name = 'PRIMARY' ORDER BY seq_in_index
"""
# MySQL has the first two variables, and MariaDB the third.
_PRIMARY_KEY_VARIABLES = """
    SHOW VARIABLES WHERE variable_name IN
      ('sql_require_primary_key', 'sql_generate_invisible_primary_key', 'innodb_force_primary_key')
"""
_REFERENCING_KEYS = """
    SELECT CONCAT('foreign key ', constraint_name) FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = ? AND referenced_table_name = ?
"""


class MysqlConnection(base.DestinationConnection):
    engine = "mysql"
    sql_types: ClassVar = {
        "text": "LONGTEXT",
        "integer": "BIGINT",
        "decimal": "DECIMAL(65, 30)",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "time": "TIME(6)",
        "datetime": "DATETIME(6)",
        "timestamp": "DATETIME(6)",
        "id": "CHAR(36) CHARACTER SET ascii",
        "name": "VARCHAR(255)",
    }
    max_columns = 1017
    has_transactional_ddl = False
    create_like_sql = "CREATE TABLE {table} LIKE {template}"
    drop_stage_sql = f"DROP TEMPORARY TABLE IF EXISTS {STAGING_TABLE}"
    _default_schema = ""
    _max_packet_bytes = 0
    # True without a connection, so that the SQL from `mailtable ddl` runs on every server.
    _requires_primary_key = True
    _watchdog: ConnectionWatchdog

    @classmethod
    async def connect(cls, url: str, settings: Settings) -> Self:
        connection = await connect_mysql(url, settings)
        self = cls(connection)
        monitor = MysqlSessionMonitor(connection, partial(connect_mysql, url, settings))
        self._watchdog = ConnectionWatchdog("MySQL", connection._writer.transport, monitor)
        await self.execute(_SESSION_SETUP)
        await self.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        with suppress(TransientError):  # Requires a privilege, and only wide tables need it.
            await self.execute(_ALLOW_WIDE_TABLES)
        [(schema, self._max_packet_bytes, monitor.session_id)] = await self.query(
            "SELECT DATABASE(), @@max_allowed_packet, CONNECTION_ID()"
        )
        self._default_schema = schema or ""
        variables = await self.query(_PRIMARY_KEY_VARIABLES)
        self._requires_primary_key = any(value == "ON" for _, value in variables)
        return self

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def build_create_statements(self, table_spec: CreateTableSpec) -> list[str]:
        indexes = [table_spec.primary_key, *table_spec.indexes]
        sql_types = mysql_types.choose_sql_types(self.sql_types, table_spec.columns, indexes)
        keys = [f"KEY ({self.quote_names(index)})" for index in table_spec.indexes]
        if self._requires_primary_key and not table_spec.primary_key:
            keys.insert(0, mysql_types.ROW_ID_DEFINITION)
        # The database's own defaults may be latin1, or case-insensitive. Only MariaDB runs /*M! */.
        mariadb, mysql = mysql_types.EXACT_COLLATIONS.values()
        collation = f"/*M! COLLATE={mariadb} */ /*!80017 COLLATE={mysql} */"
        table = self._build_create_table(table_spec, sql_types, *keys)
        session_statements = (
            [_ALLOW_WIDE_TABLES] if len(sql_types) > _MAX_STRICT_MODE_COLUMNS else []
        )
        return [*session_statements, f"{table} ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 {collation}"]

    def is_column_type(self, column_schema: ColumnSchema, column_type: str) -> bool:
        if column_schema.column_type == "datetime":
            return column_type in ("datetime", "timestamp")
        # BOOLEAN is an alias of TINYINT(1).
        return column_type == (
            "boolean" if column_schema.sql_type == "tinyint(1)" else column_schema.column_type
        )

    def build_exact_comparison(self, left: str, right: str, column_schema: ColumnSchema) -> str:
        binary_operands = (
            f"CAST(CONVERT({side} USING utf8mb4) AS BINARY)" for side in (left, right)
        )
        return f"{left} = {right}" + (
            "" if column_schema.has_exact_collation else f" AND {' = '.join(binary_operands)}"
        )

    def build_update_from_stage(
        self, table: TableName, columns: Sequence[str], match_condition: str
    ) -> str:
        assignments = ", ".join(f"t.{name} = s.{name}" for name in map(self.quote, columns))
        return (
            f"UPDATE {STAGING_TABLE} s JOIN {self.quote_table(table)} t "
            f"ON {match_condition} SET {assignments}"
        )

    def build_grant_statements(
        self, user: str, privileges: Mapping[TableName, str], *, needs_staging_table: bool
    ) -> list[str]:
        grantee_clause = "TO " + "@".join(map(self.quote, user.split("@", 1)))
        return [
            *(
                f"GRANT {privilege_list} ON {self.quote_table(table)} {grantee_clause}"
                for table, privilege_list in privileges.items()
            ),
            *(
                [f"GRANT CREATE TEMPORARY TABLES ON * {grantee_clause}"]
                if needs_staging_table
                else []
            ),
        ]

    @asynccontextmanager
    async def lock_schema(self, table: TableName | None = None) -> AsyncIterator[None]:
        lock_name = f"mailtable-{base.compute_schema_lock_id(table)}"
        sql = f"SELECT GET_LOCK('{lock_name}', {LOCK_TIMEOUT_SECONDS})"
        [(is_locked,)] = await self.query(sql)
        if not is_locked:
            raise TransientError("Another loader is changing the tables.")
        try:
            yield
        finally:
            with suppress(TransientError):
                await self.query(f"SELECT RELEASE_LOCK('{lock_name}')")

    async def query(self, sql: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return list(await (await self._run_statement(sql, parameters)).fetchall())

    async def execute(self, sql: str, *parameters: Any) -> int:
        return int((await self._run_statement(sql, parameters)).rowcount)

    async def load_rows(
        self, table: TableName, columns: Sequence[str], chunks: Iterable[bytes]
    ) -> None:
        await self._execute_inserts(self.build_insert_statements(table, columns, chunks))

    async def try_direct_upsert(
        self, table: TableName, columns: Sequence[str], key: Sequence[str], chunks: Iterable[bytes]
    ) -> bool:
        table = self.get_physical_table(table)
        unique_index_columns = await self.query(
            "SELECT index_name, column_name, sub_part FROM information_schema.statistics "
            f"WHERE {_TABLE_CONDITION} AND non_unique = 0",
            *(table.schema, table.name),
        )
        # ON DUPLICATE KEY fires for any unique index, so the feed's key must be the only one.
        if not unique_index_columns or set(unique_index_columns) != {
            (unique_index_columns[0][0], name, None) for name in key
        }:
            return False
        assignments = ", ".join(f"{name} = VALUES({name})" for name in map(self.quote, columns))
        suffix = f" ON DUPLICATE KEY UPDATE {assignments}".encode()
        await self._execute_inserts(
            insert + suffix for insert in self.build_insert_statements(table, columns, chunks)
        )
        return True

    async def resolve_table(self, table: TableName) -> TableName:
        schema = table.schema or self._default_schema
        table_rows = await self.query(
            "SELECT table_schema, table_name FROM information_schema.tables "
            "WHERE table_schema = ? AND LOWER(table_name) = LOWER(?) ORDER BY 2",
            *(schema, table.name),
        )
        exact_matches = [row for row in table_rows if row[1] == table.name]
        return TableName(*(exact_matches or table_rows or [(schema, table.name)])[0])

    async def describe_table(self, table: TableName) -> TableSchema | None:
        table = self.get_physical_table(table)
        sql = f"SELECT create_time, engine FROM information_schema.tables WHERE {_TABLE_CONDITION}"
        if not (table_rows := await self.query(sql, table.schema, table.name)):
            return None
        created_at, engine = table_rows[0]
        rows = await self.query(
            f"SELECT {mysql_types.COLUMN_FIELDS} FROM information_schema.columns "
            f"WHERE {_TABLE_CONDITION} AND NOT {mysql_types.IS_ROW_ID_COLUMN}",
            *(table.schema, table.name),
        )
        column_schemas = {row[0].lower(): mysql_types.build_column_schema(*row) for row in rows}
        unsafe_reason = f"the table is {engine or 'a view'}, not InnoDB, so it cannot roll back"
        key_rows = await self.query(_PRIMARY_KEY, table.schema, table.name)
        key = tuple(name for (name,) in key_rows if name.lower() in column_schemas)
        return TableSchema(
            columns=column_schemas,
            unsafe_reason=None if engine == "InnoDB" else unsafe_reason,
            physical_id=str(created_at),
            primary_key=key,
        )

    async def alter_table(self, table: TableName, alteration: Alteration) -> None:
        await mysql_alteration.alter_table(
            self,
            self.get_physical_table(table),
            alteration,
            requires_primary_key=self._requires_primary_key,
        )

    async def list_alteration_blockers(self, table: TableName, alteration: Alteration) -> list[str]:
        return await mysql_alteration.list_alteration_blockers(self, table)

    async def list_referencing_keys(self, table: TableName) -> list[str]:
        return [row[0] for row in await self.query(_REFERENCING_KEYS, table.schema, table.name)]

    async def get_server_version(self) -> str:
        [(version,)] = await self.query("SELECT VERSION()")
        return f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}"

    async def close(self) -> None:
        self._connection.close()

    def _get_stage_column_clause(self) -> str:
        # The requirement applies to temporary tables too.
        return f"({mysql_types.ROW_ID_DEFINITION}) " if self._requires_primary_key else ""

    async def _execute_inserts(self, statements: Iterable[bytes]) -> None:
        for statement in statements:
            if len(statement) >= self._max_packet_bytes:
                raise base.build_rejection_error(
                    "MySQL", "a row is larger than max_allowed_packet."
                )
            await self._run_statement(statement, ())

    async def _run_statement(self, sql: str | bytes, parameters: Sequence[Any]) -> Any:
        if parameters and isinstance(sql, str):
            sql = sql.replace("%", "%%").replace("?", "%s")
        try:
            async with self._watchdog.require_progress():
                cursor = await self._connection.cursor()
                await cursor.execute(sql, parameters or None)
                return cursor
        except (aiomysql.Error, OSError) as error:
            raise translate_driver_error(error) from None
