"""The metadata, column types and index helpers of the state tables."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, DateTime, Dialect, Index, Integer, MetaData, TypeDecorator, text

metadata = MetaData(naming_convention={"ix": "%(table_name)s_%(column_0_N_name)s"})

# SQLite auto-increments only a column declared as exactly INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time in UTC, also on SQLite, which stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[datetime | None], Any] | None:
        process = super().bind_processor(dialect)
        assert process
        # The rows of a batch share most of their times, and SQLite's are slow to format.
        process_cached = lru_cache(maxsize=16)(process)
        # The key is in UTC, because the two readings of a repeated local hour compare equal.
        return lambda value: process_cached(value and value.astimezone(UTC))

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def build_partial_index(name: str, where: str, *columns: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where))


def add_postgres_index_options() -> None:
    """Copy each partial index's condition to Postgres.

    This is deferred because `postgresql_where` imports the dialect, which takes a tenth of a short
    command's time on SQLite.
    """
    for table in metadata.tables.values():
        for index in table.indexes:
            index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]
