"""The limits of each MySQL column type, and the choice of types for new columns."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from mailtable_contracts.read_options import ColumnType
from mailtable_loader.planning.table_schema import ColumnSchema

COLUMN_FIELDS = """column_name, column_type, data_type, is_nullable = 'YES', column_default,
    extra, collation_name, character_maximum_length, numeric_precision,
    COALESCE(numeric_scale, datetime_precision)"""
# utf8mb4_bin ignores trailing spaces, so each server has its own exact collation.
EXACT_COLLATIONS = {"MariaDB": "utf8mb4_nopad_bin", "MySQL": "utf8mb4_0900_bin"}
# The primary key of a table without `key`, on a server that requires one. SELECT * omits it.
ROW_ID_COLUMN = "_mailtable_row_id"
ROW_ID_DEFINITION = (
    f"{ROW_ID_COLUMN} BIGINT UNSIGNED NOT NULL AUTO_INCREMENT "
    "/*!80023 INVISIBLE */ /*M! INVISIBLE */ PRIMARY KEY"
)
# With sql_generate_invisible_primary_key, the server adds such a column itself.
IS_ROW_ID_COLUMN = (
    f"(column_name = '{ROW_ID_COLUMN}' OR column_name = 'my_row_id' AND INSTR(extra, 'INVISIBLE'))"
)

_INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_COLUMN_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(("char", "varchar", "tinytext", "text", "mediumtext", "longtext"), "text"),
    **dict.fromkeys(("enum", "json", "uuid"), "text"),
    **dict.fromkeys(_INTEGER_BITS, "integer"),
    "datetime": "datetime",
    "timestamp": "timestamp",
    "decimal": "decimal",
    "double": "float",
    "date": "date",
    "time": "time",
}
# Other character sets rely on strict mode, which rejects unsupported characters but does not
# report the row of the file.
_REPERTOIRES = {
    "ascii": r"\x00-\x7f",
    "latin1": r"\x00-\x7f\xa0-\xff" + bytes(range(0x80, 0xA0)).decode("cp1252", "ignore"),
    **dict.fromkeys(("utf8", "utf8mb3", "ucs2"), r"\x00-\x{ffff}"),
}
# An InnoDB row has about 8,000 bytes, and a decimal always takes its full size.
_MAX_ROW_BYTES = 7800
_ESTIMATED_CELL_BYTES = 12
_DECIMAL_BYTES = {"DECIMAL(65, 30)": 30, "DECIMAL(36, 18)": 16}
# An InnoDB key has 3,072 bytes, and a character takes four.
_MAX_KEY_CHARS = 700


def choose_sql_types(
    default_types: Mapping[str, str], columns: Mapping[str, str], indexes: Iterable[Sequence[str]]
) -> dict[str, str]:
    """Return the SQL type of each of `columns` whose column type is in `default_types`."""
    sql_types = {**default_types, "decimal": choose_decimal_type(columns.values())}
    types = {
        name: sql_types[column_type]
        for name, column_type in columns.items()
        if column_type in sql_types
    }
    for index in indexes:
        text_columns = [name for name in index if columns[name] == "text"]
        types |= {
            name: f"VARCHAR({min(255, _MAX_KEY_CHARS // len(text_columns))})"
            for name in text_columns
        }
    return types


def choose_decimal_type(column_types: Collection[str]) -> str:
    """Return the decimal type for a new table, so that its rows fit."""
    decimal_count = sum(column_type == "decimal" for column_type in column_types)
    available_bytes = _MAX_ROW_BYTES - _ESTIMATED_CELL_BYTES * (len(column_types) - decimal_count)
    fitting_types = (
        name for name, size in _DECIMAL_BYTES.items() if size * decimal_count <= available_bytes
    )
    return next(fitting_types, "DECIMAL(27, 9)")


def build_column_schema(
    name: str,
    sql_type: str,
    type_name: str,
    nullable: int,
    default: str | None,
    extra: str,
    collation: str | None,
    length: int | None,
    precision: int,
    scale: int,
) -> ColumnSchema:
    column_type = _COLUMN_TYPES.get(type_name)
    limits: dict[str, Any] = {"scale": scale}
    is_computed = bool(re.search("(VIRTUAL|STORED) GENERATED", extra))
    if is_computed or (column_type == "float" and scale is not None):
        column_type = None  # DOUBLE(m, d) rounds.
    elif column_type == "integer":
        magnitude = 2 ** (_INTEGER_BITS[type_name] - 1)
        is_unsigned = "unsigned" in sql_type
        limits = {
            "bounds": (0, min(2 * magnitude, 2**63) - 1)
            if is_unsigned
            else (-magnitude, magnitude - 1)
        }
    elif column_type == "decimal":
        limits["integer_digits"] = precision - scale
    elif column_type == "text" and collation:
        limits = _get_text_limits(sql_type, type_name, collation, length)
    # MariaDB has no DEFAULT_GENERATED marker; it reports the function call as the default.
    is_generated = bool(re.search(r"auto_increment|GENERATED|\(\d?\)$", f"{extra} {default}"))
    has_default = default is not None or is_generated
    limits |= {"is_generated": is_generated, "is_read_only": is_computed}
    return ColumnSchema(name, sql_type, column_type, bool(nullable), has_default, **limits)


def _get_text_limits(
    sql_type: str, type_name: str, collation: str, length: int | None
) -> dict[str, Any]:
    charset = collation.partition("_")[0]
    limits: dict[str, Any] = {"has_exact_collation": collation in EXACT_COLLATIONS.values()}
    if type_name == "enum":  # MySQL would read 2 as the second choice, and ignore case.
        quoted_choices = re.findall(r"'((?:[^']|'')*)'", sql_type)
        return limits | {"choices": tuple(choice.replace("''", "'") for choice in quoted_choices)}
    if type_name != "longtext":
        is_limited_in_bytes = type_name.endswith("text") and charset.startswith("utf8")
        limits["max_bytes" if is_limited_in_bytes else "max_chars"] = length
    patterns = [(r"(^|[^ ])$", "would lose its trailing spaces in")] if type_name == "char" else []
    if charset in _REPERTOIRES:
        error_phrase = f"has a character that {charset} lacks, which is the character set of"
        patterns.append((f"^[{_REPERTOIRES[charset]}]*$", error_phrase))
    return limits | {"patterns": tuple(patterns)}
