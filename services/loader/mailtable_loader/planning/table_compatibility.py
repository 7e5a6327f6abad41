"""Validates that a destination table can store a feed's columns."""

from collections.abc import Sequence

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.statuses import ReasonCode
from mailtable_loader.planning.table_schema import ColumnSchema, TableSchema
from mailtable_tables.errors import InvalidFileError

# A column without a zone stores a timestamp in UTC. The reverse would have to invent a zone.
# Pairs of a feed's column type and a different table column type that stores it without loss.
_COMPATIBLE_TYPES = {("timestamp", "datetime"), ("integer", "decimal"), ("boolean", "integer")}


def can_store_type(column_schema: ColumnSchema, column_type: str) -> bool:
    return (
        column_schema.column_type == column_type
        or (column_type, column_schema.column_type) in _COMPATIBLE_TYPES
    )


def validate_table_compatibility(
    table_name: str, table_schema: TableSchema, columns: Sequence[Column]
) -> None:
    problems = [table_schema.unsafe_reason] if table_schema.unsafe_reason else []
    for column in columns:
        if column.name not in table_schema:
            problems.append(f"the table has no column {column.name}")
            continue
        column_schema = table_schema[column.name]
        if not can_store_type(column_schema, column.type):
            problems.append(
                f"{column.name} is {column_schema.sql_type}, "
                f"which cannot store {column.type} values"
            )
    written_names = {column.name.lower() for column in columns} | {DELIVERY_ID_COLUMN}
    problems += [
        f"{column_schema.name} is NOT NULL without a default, and the feed has no such column"
        for name, column_schema in table_schema.columns.items()
        if name not in written_names
        and not column_schema.nullable
        and not column_schema.has_default
    ]
    if problems:
        message = f"Table {table_name} is incompatible with the feed: {'; '.join(problems)}."
        raise InvalidFileError(
            ReasonCode.TABLE_MISMATCH, f"{message} Change the table or the feed, and retry."
        )
