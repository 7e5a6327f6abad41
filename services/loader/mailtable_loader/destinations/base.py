"""The interface of a connection to a destination database."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, ClassVar, Self
from zlib import crc32

from mailtable_core.errors import TransientError
from mailtable_core.settings import Settings
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.dialect import STAGING_TABLE, Dialect, TableName
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_tables.errors import InvalidFileError

# Short, because the table's readers are blocked while an ALTER TABLE waits for its lock.
DDL_LOCK_TIMEOUT_SECONDS = 5
# Well under MySQL's smallest usual max_allowed_packet, 16 MiB.
MAX_STATEMENT_BYTES = 1024**2
# SQLite and Postgres take about 32,000 parameters.
_ROWS_PER_INSERT = 1000

GRANT_HINT = "`mailtable ddl` prints the tables and grants that the loader needs."


class UnclassifiedDatabaseError(TransientError):
    """An error that is not a known outage. During a write it is attributed to the file's rows."""

    def __init__(self, server: str, code: object, server_message: object) -> None:
        super().__init__(f"{server} reported error {code}; see the server's log.")
        self.file_error = build_rejection_error(server, server_message)


@contextmanager
def reraise_as_file_error() -> Iterator[None]:
    """Hold the file on an unclassified error: retries would fail and block every later file."""
    try:
        yield
    except UnclassifiedDatabaseError as error:
        raise error.file_error from None


class DestinationConnection(Dialect, ABC):
    """Methods raise InvalidFileError if the rows caused an error, and otherwise TransientError."""

    begin_sql: ClassVar[str] = "BEGIN"

    def __init__(self, connection: Any = None) -> None:
        self._connection = connection
        self._transaction_depth = 0
        self._redirects: dict[TableName, TableName] = {}

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Open a transaction, or a savepoint if one is open."""
        begin, commit, rollback = self.begin_sql, "COMMIT", "ROLLBACK"
        if self._transaction_depth:
            begin = f"SAVEPOINT mailtable_{self._transaction_depth}"
            commit, rollback = f"RELEASE {begin}", f"ROLLBACK TO {begin}"
        await self.execute(begin)
        self._transaction_depth += 1
        try:
            yield
        except Exception:
            with suppress(TransientError):
                await self.execute(rollback)
            raise
        finally:
            self._transaction_depth -= 1
        await self.execute(commit)

    @contextmanager
    def redirect_table(self, table: TableName, substitute: TableName) -> Iterator[None]:
        """Apply every statement on `table` to `substitute`. The ledger keeps the name `table`."""
        self._redirects[table] = substitute
        try:
            yield
        finally:
            del self._redirects[table]

    def get_physical_table(self, table: TableName) -> TableName:
        return self._redirects.get(table, table)

    def quote_table(self, table: TableName) -> str:
        return super().quote_table(self.get_physical_table(table))

    @asynccontextmanager
    async def lock_schema(self, table: TableName | None = None) -> AsyncIterator[None]:
        """Serialize the DDL of `table` or of the ledger across loaders.

        Concurrent CREATE TABLE IF NOT EXISTS can fail.
        """
        async with self.transaction():
            yield

    async def execute_script(self, statements: Sequence[str]) -> None:
        """Run `statements`, which have no parameters, in order."""
        for statement in statements:
            await self.execute(statement)

    async def insert(self, table: TableName, rows: Sequence[Mapping[str, Any]]) -> None:
        """Insert ledger or registry rows. Use `load_rows` for a file's rows."""
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            page = rows[start : start + _ROWS_PER_INSERT]
            placeholders = ", ".join([f"({format_placeholders(rows[0])})"] * len(page))
            await self.execute(
                f"INSERT INTO {self.quote_table(table)} "
                f"({self.quote_names([*rows[0]])}) VALUES {placeholders}",
                *(value for row in page for value in row.values()),
            )

    async def list_missing_tables(self, tables: Sequence[TableName]) -> list[TableName]:
        return [table for table in tables if not await self.describe_table(table)]

    async def is_empty(self, table: TableName) -> bool:
        return not await self.query(f"SELECT 1 FROM {self.quote_table(table)} LIMIT 1")

    def build_insert_statements(
        self, table: TableName, columns: Sequence[str], chunks: Iterable[bytes]
    ) -> Iterator[bytes]:
        """Join the VALUES lists in `chunks` into statements of about MAX_STATEMENT_BYTES."""
        prefix = (
            f"INSERT INTO {self.quote_table(table)} ({self.quote_names(columns)}) VALUES ".encode()
        )
        pending_chunks, byte_count = list[bytes](), 0
        for chunk in chunks:
            if pending_chunks and byte_count + len(chunk) > MAX_STATEMENT_BYTES:
                yield prefix + b",".join(pending_chunks)
                pending_chunks, byte_count = [], 0
            pending_chunks.append(chunk)
            byte_count += len(chunk)
        if pending_chunks:
            yield prefix + b",".join(pending_chunks)

    async def try_direct_upsert(
        self, table: TableName, columns: Sequence[str], key: Sequence[str], chunks: Iterable[bytes]
    ) -> bool:
        """Upsert rows in order without a staging table. Return False if that is unsafe."""
        return False

    async def merge_stage(
        self,
        table: TableName,
        columns: Sequence[str],
        updated_columns: Sequence[str],
        match_condition: str,
    ) -> None:
        """Update the rows `t` that match a staged row `s`, and insert the other staged rows."""
        if updated_columns:
            await self.execute(
                self.build_update_from_stage(table, updated_columns, match_condition)
            )
        target, names = self.quote_table(table), self.quote_names(columns)
        await self.execute(
            f"INSERT INTO {target} ({names}) SELECT {names} FROM {STAGING_TABLE} s "
            f"WHERE NOT EXISTS (SELECT 1 FROM {target} t WHERE {match_condition})"
        )

    async def analyze_stage(self, columns: Sequence[str]) -> None:
        """Update the query planner's statistics on `columns` of the staging table."""

    @classmethod
    @abstractmethod
    async def connect(cls, url: str, settings: Settings) -> Self: ...

    @abstractmethod
    async def query(self, sql: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        """Run one statement, with ? for each parameter."""

    @abstractmethod
    async def execute(self, sql: str, *parameters: Any) -> int:
        """Run one statement like `query`, and return the number of affected rows."""

    @abstractmethod
    async def load_rows(
        self, table: TableName, columns: Sequence[str], chunks: Iterable[bytes]
    ) -> None:
        """Add rows that the parser encoded for this engine."""

    @abstractmethod
    async def resolve_table(self, table: TableName) -> TableName:
        """Return the canonical name of `table`, so that all its spellings share one ledger."""

    @abstractmethod
    async def describe_table(self, table: TableName) -> TableSchema | None:
        """Return None if the table does not exist."""

    @abstractmethod
    async def alter_table(self, table: TableName, alteration: Alteration) -> None: ...

    @abstractmethod
    async def list_alteration_blockers(self, table: TableName, alteration: Alteration) -> list[str]:
        """Return the views, triggers and constraints that `alteration` would break or drop."""

    @abstractmethod
    async def list_referencing_keys(self, table: TableName) -> list[str]:
        """Return a description of each foreign key that references `table`."""

    @abstractmethod
    async def get_server_version(self) -> str: ...

    @abstractmethod
    async def close(self) -> None: ...


def compute_schema_lock_id(table: TableName | None) -> int:
    """All spellings of a table share one lock. The ledger's lock has id 0."""
    return crc32(table.name.lower().encode()) if table else 0


def format_placeholders(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def build_rejection_error(server: str, server_message: object) -> InvalidFileError:
    message = f"{server} rejected the file's rows: {str(server_message)[:500]}"
    return InvalidFileError(ReasonCode.REFUSED_BY_DATABASE, message)
