"""Altering a SQLite table. A type or key change recreates it (sqlite.org/lang_altertable.html)."""

import re

from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName

_NEW_TABLE = "_mailtable_altered"
_SCHEMA_OBJECTS = """
    SELECT type, name, sql FROM sqlite_master WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL
"""
# pragma_table_info does not report these, so a recreated table would lack them.
_UNREPORTED_CLAUSE = re.compile(r"\s(CHECK|COLLATE|REFERENCES|UNIQUE|AS)[\s(,]", re.IGNORECASE)


async def list_alteration_blockers(
    db: DestinationConnection, table: TableName, alteration: Alteration
) -> list[str]:
    if not _needs_recreation(alteration):
        return []
    return [
        f"the {clause.upper()} clause"
        for object_type, _, sql in await db.query(_SCHEMA_OBJECTS, table.name)
        for clause in _UNREPORTED_CLAUSE.findall(sql)
        if object_type == "table"
    ]


async def alter_table(db: DestinationConnection, table: TableName, alteration: Alteration) -> None:
    alter_prefix = f"ALTER TABLE {db.quote_table(table)}"
    for old_name, new_name in alteration.renamed.items():
        await db.execute(
            f"{alter_prefix} RENAME COLUMN {db.quote(old_name)} TO {db.quote(new_name)}"
        )
    for statement in db.build_add_column_statements(table, alteration.added):
        await db.execute(statement)
    if _needs_recreation(alteration):
        await _recreate_table(db, table, alteration)
    for name in alteration.dropped:
        await _drop_indexes(db, table, name)
        await db.execute(f"{alter_prefix} DROP COLUMN {db.quote(name)}")


def _needs_recreation(alteration: Alteration) -> bool:
    return bool(alteration.retyped) or alteration.primary_key is not None


async def _drop_indexes(db: DestinationConnection, table: TableName, column: str) -> None:
    """Drop the indexes on `column`, as the other engines do when they drop a column."""
    sql = "SELECT i.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE c.name = ?"
    for (index,) in await db.query(sql, table.name, column):
        await db.execute(f"DROP INDEX {db.quote(index)}")


async def _recreate_table(
    db: DestinationConnection, table: TableName, alteration: Alteration
) -> None:
    table_schema = await db.describe_table(table)
    assert table_schema
    definitions = []
    for _, name, declared_type, is_required, default, _ in await db.query(
        "SELECT * FROM pragma_table_info(?)", table.name
    ):
        sql_type = (
            db.sql_types[alteration.retyped[name]] if name in alteration.retyped else declared_type
        )
        constraints = " NOT NULL" * is_required + (f" DEFAULT {default}" if default else "")
        definitions.append(f"{db.quote(name)} {sql_type}{constraints}")
    if (
        key := table_schema.primary_key
        if alteration.primary_key is None
        else alteration.primary_key
    ):
        definitions.append(f"PRIMARY KEY ({db.quote_names(key)})")
    schema_objects = await db.query(_SCHEMA_OBJECTS, table.name)
    quoted_table = db.quote_table(table)
    await db.execute(f"CREATE TABLE {_NEW_TABLE} ({', '.join(definitions)})")
    await db.execute(f"INSERT INTO {_NEW_TABLE} SELECT * FROM {quoted_table}")
    await db.execute(f"DROP TABLE {quoted_table}")
    # Otherwise the rename fails on each view of the dropped table.
    await db.execute("PRAGMA legacy_alter_table = ON")
    try:
        await db.execute(f"ALTER TABLE {_NEW_TABLE} RENAME TO {quoted_table}")
    finally:
        await db.execute("PRAGMA legacy_alter_table = OFF")
    for object_type, _, sql in schema_objects:
        if object_type != "table":
            await db.execute(sql)
