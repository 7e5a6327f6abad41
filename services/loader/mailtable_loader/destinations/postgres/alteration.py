"""Altering a Postgres table in place, which keeps its grants, indexes and triggers."""

from mailtable_loader.destinations.alteration import Alteration
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName

_PRIMARY_KEY_NAME = """
    SELECT conname::text FROM pg_constraint WHERE conrelid = to_regclass(?) AND contype = 'p'
"""
_DEPENDENT_VIEWS = """
    SELECT DISTINCT 'view ' || r.ev_class::regclass::text
    FROM pg_depend d
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
    JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    WHERE d.refobjid = to_regclass(?) AND a.attname::text = ANY(?::text[])
"""


async def list_alteration_blockers(
    db: DestinationConnection, table: TableName, alteration: Alteration
) -> list[str]:
    old_names = {new_name: old_name for old_name, new_name in alteration.renamed.items()}
    columns = [old_names.get(name, name) for name in (*alteration.retyped, *alteration.dropped)]
    blockers = [row[0] for row in await db.query(_DEPENDENT_VIEWS, db.quote_table(table), columns)]
    if alteration.primary_key is not None:
        blockers += await db.list_referencing_keys(table)
    return blockers


async def alter_table(db: DestinationConnection, table: TableName, alteration: Alteration) -> None:
    table_schema = await db.describe_table(table)
    assert table_schema
    clauses = []
    if alteration.primary_key is not None:
        for (constraint,) in await db.query(_PRIMARY_KEY_NAME, db.quote_table(table)):
            clauses.append(f"DROP CONSTRAINT {db.quote(constraint)}")
        clauses += [
            f"ALTER COLUMN {db.quote(name)} DROP NOT NULL" for name in table_schema.primary_key
        ]
    clauses += [
        f"RENAME COLUMN {db.quote(old_name)} TO {db.quote(new_name)}"
        for old_name, new_name in alteration.renamed.items()
    ]
    clauses += [f"DROP COLUMN {db.quote(name)}" for name in alteration.dropped]
    clauses += [
        f"ADD COLUMN {db.quote(name)} {db.sql_types[column_type]}"
        for name, column_type in alteration.added.items()
    ]
    clauses += [
        f"ALTER COLUMN {db.quote(name)} TYPE {db.sql_types[column_type]} USING NULL"
        for name, column_type in alteration.retyped.items()
    ]
    if alteration.primary_key:
        clauses.append(f"ADD PRIMARY KEY ({db.quote_names(alteration.primary_key)})")
    for clause in clauses:
        await db.execute(f"ALTER TABLE {db.quote_table(table)} {clause}")
