"""The limits of each Postgres column type."""

import re
from typing import Any

from mailtable_contracts.read_options import ColumnType
from mailtable_loader.planning.table_schema import ColumnSchema

_COLUMN_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(("text", "varchar", "bpchar", "citext", "enum"), "text"),
    **dict.fromkeys(("uuid", "json", "jsonb"), "text"),
    **dict.fromkeys(("int2", "int4", "int8"), "integer"),
    "timestamp": "datetime",
    "timestamptz": "timestamp",
    "numeric": "decimal",
    "float8": "float",
    "bool": "boolean",
    "date": "date",
    "time": "time",
}


def build_column_schema(
    name: str,
    sql_type: str,
    type_name: str,
    nullable: bool,
    has_default: bool,
    has_exact_collation: bool,
    is_generated: bool,
) -> ColumnSchema:
    column_type = _COLUMN_TYPES.get(type_name)
    sizes = [int(size) for size in re.findall(r"-?\d+", sql_type.partition("(")[2])]
    limits: dict[str, Any] = {
        "has_exact_collation": has_exact_collation,
        "is_generated": is_generated,
    }
    limits["is_read_only"] = is_generated
    if column_type == "integer":
        magnitude = 2 ** (int(type_name[-1]) * 8 - 1)
        limits["bounds"] = (-magnitude, magnitude - 1)
    elif sizes and column_type == "decimal":
        limits |= {"integer_digits": sizes[0] - sizes[1], "scale": sizes[1]}
        column_type = column_type if 0 <= sizes[1] <= sizes[0] else None
    elif sizes:
        limits["max_chars" if column_type == "text" else "scale"] = sizes[0]
        if type_name == "bpchar":
            limits["patterns"] = ((f"(?s)^.{{{sizes[0]}}}", "would be padded with spaces by"),)
    return ColumnSchema(name, sql_type, column_type, nullable, has_default, **limits)
