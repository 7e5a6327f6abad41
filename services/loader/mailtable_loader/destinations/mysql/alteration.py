"""Altering a MySQL table. The change is one statement, because each DDL statement commits."""

from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.destinations.mysql import column_types as mysql_types

_SECONDARY_INDEXES = """
    SELECT index_name, column_name FROM information_schema.statistics
    WHERE table_schema = ? AND table_name = ? AND index_name <> 'PRIMARY' AND sub_part IS NULL
"""
_ROW_ID_COLUMNS = f"""
    SELECT column_name FROM information_schema.columns
    WHERE table_schema = ? AND table_name = ? AND {mysql_types.IS_ROW_ID_COLUMN}
"""
# CREATE TABLE ... LIKE copies neither, so a table swap would lose them.
_TRIGGERS_AND_FOREIGN_KEYS = """
    SELECT CONCAT('trigger ', trigger_name) FROM information_schema.triggers
    WHERE event_object_schema = ? AND event_object_table = ?
    UNION ALL
    SELECT CONCAT('foreign key ', constraint_name) FROM information_schema.referential_constraints
    WHERE constraint_schema = ? AND table_name = ?
"""


async def list_alteration_blockers(db: DestinationConnection, table: TableName) -> list[str]:
    rows = await db.query(_TRIGGERS_AND_FOREIGN_KEYS, *(table.schema, table.name) * 2)
    return [row[0] for row in rows] + await db.list_referencing_keys(table)


async def alter_table(
    db: DestinationConnection,
    table: TableName,
    alteration: Alteration,
    *,
    requires_primary_key: bool,
) -> None:
    table_schema = await db.describe_table(table)
    assert table_schema
    renamed = alteration.renamed
    column_schemas = {
        renamed.get(column_schema.name, column_schema.name): column_schema
        for column_schema in table_schema.columns.values()
        if column_schema.name not in alteration.dropped
    }
    column_types: dict[str, str] = {
        name: column_schema.column_type or "" for name, column_schema in column_schemas.items()
    }
    column_types |= {**alteration.added, **alteration.retyped}
    old_key = [renamed.get(name, name) for name in table_schema.primary_key]
    new_key = old_key if alteration.primary_key is None else list(alteration.primary_key)
    indexes: dict[str, list[str]] = {}
    for index, column in await db.query(_SECONDARY_INDEXES, table.schema, table.name):
        if column not in alteration.dropped:
            indexes.setdefault(index, []).append(renamed.get(column, column))
    sql_types = mysql_types.choose_sql_types(
        db.sql_types, column_types, [*indexes.values(), new_key]
    )

    clauses = [f"DROP COLUMN {db.quote(name)}" for name in alteration.dropped]
    rekeyed = set() if alteration.primary_key is None else {*old_key, *new_key}
    for name, column_schema in column_schemas.items():
        # A text column is VARCHAR in a key, and LONGTEXT outside one.
        needs_type = name in alteration.retyped or (
            name in rekeyed and column_schema.column_type == "text"
        )
        if needs_type or name in rekeyed or name != column_schema.name:
            sql_type = sql_types[name] if needs_type else column_schema.sql_type
            is_required = name in new_key or not (column_schema.nullable or name in old_key)
            definition = f"{db.quote(name)} {sql_type}{' NOT NULL' * is_required}"
            clauses.append(f"CHANGE COLUMN {db.quote(column_schema.name)} {definition}")
    clauses += [f"ADD COLUMN {db.quote(name)} {sql_types[name]}" for name in alteration.added]
    if alteration.primary_key is not None and old_key:
        clauses.insert(0, "DROP PRIMARY KEY")
    row_id_columns = await db.query(_ROW_ID_COLUMNS, table.schema, table.name)
    if alteration.primary_key:
        for (name,) in row_id_columns:
            clauses += ["DROP PRIMARY KEY", f"DROP COLUMN {db.quote(name)}"]
        clauses.append(f"ADD PRIMARY KEY ({db.quote_names(new_key)})")
    elif requires_primary_key and not (new_key or row_id_columns):
        clauses.append(f"ADD COLUMN {mysql_types.ROW_ID_DEFINITION}")
    if clauses:
        await db.execute(f"ALTER TABLE {db.quote_table(table)} {', '.join(clauses)}")
