"""A feed's columns and read options, shared by the definitions and the file readers."""

import codecs
import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from mailtable_contracts.row_options import (
    CharacterRange,
    ControlTotals,
    HeaderRows,
    Position,
    RowRules,
)
from mailtable_contracts.transform_options import (
    MAX_EXPRESSION_CHARS,
    SheetSelector,
    Unpivot,
    unwrap_single_item,
    wrap_scalar,
)

ColumnType = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "time", "datetime", "timestamp"
]
FileFormat = Literal[
    "csv", "xlsx", "xls", "xlsb", "ods", "json", "jsonl", "parquet", "html",
    "xml", "fixed_width", "pdf", "message",
]  # fmt: skip
DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]
DateLanguage = Literal[
    "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "id",
    "it", "lt", "lv", "nb", "nl", "pl", "pt", "ro", "ru", "sk", "sl", "sv", "tr", "uk",
]  # fmt: skip

SQL_NAME_PATTERN = r"^[A-Za-z_][A-Za-z0-9_]*$"
# Postgres truncates identifiers at 63 bytes.
SqlName = Annotated[str, Field(pattern=SQL_NAME_PATTERN, max_length=63)]


def _validate_date_format(text: str) -> str:
    if not re.fullmatch(r"%s|(?:[^%]|%[YymdbBaAjHIMSfpzZ%])+", text) or "%" not in text:
        raise ValueError(
            "write it like %d/%m/%Y, with %Y %y %m %d %b %B %a %A %j %H %I %M %S %f %p %z %Z, "
            "or as %s for Unix time"
        )
    if "%Z" in re.sub(r"%%|%[MSfp] %Z( %Y)?$", "", text):
        raise ValueError("put %Z at the end, after the time and a space, as in %Y-%m-%d %H:%M %Z")
    return text


def _normalize_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("name a text encoding, such as utf-8 or windows-1252") from None
    return codecs.lookup(name).name


def _validate_extract_pattern(pattern: str) -> str:
    import re2  # Like Polars, which runs the pattern, RE2 has no backreferences or lookaround.

    options = re2.Options()
    options.log_errors = False
    try:
        group_count = re2.compile(pattern, options).groups
    except re2.error:
        raise ValueError(
            "write a regular expression without lookaround or backreferences"
        ) from None
    if group_count != 1:
        raise ValueError("put exactly one group in parentheses, around the part to load")
    return pattern


def _normalize_record_path(path: str) -> str:
    steps = path.strip().strip("/").split("/")
    if not all(re.fullmatch(r"(?:[-\w.]+:)?[-\w.]+", step) for step in steps):
        raise ValueError("give element names separated by slashes, such as feedback/record")
    return "/".join(step.rpartition(":")[2] for step in steps)


def _validate_timezone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError("name a time zone, such as Europe/Berlin or UTC") from None


def _parse_delimiter(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or text in '"\r\n' or text.isalnum():
        raise ValueError("give one character, such as ; or |, or the word tab")
    return text


def _parse_null_words(value: Any) -> Any:
    words = value if isinstance(value, list | tuple) else [value]
    # YAML parses a bare NULL as None, and a bare -1 as a number.
    return ["NULL" if word is None else str(word) for word in words]


DateFormat = Annotated[str, Field(max_length=100), AfterValidator(_validate_date_format)]
ExtractPattern = Annotated[str, Field(max_length=1000), AfterValidator(_validate_extract_pattern)]
RecordPath = Annotated[str, Field(max_length=1000), AfterValidator(_normalize_record_path)]
HeaderAliases = Annotated[tuple[str, ...], Field(min_length=1, max_length=100)]


class Column(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True):
    name: SqlName = Field(description="The column's name in the table.")
    source: Annotated[str | HeaderAliases | None, BeforeValidator(unwrap_single_item)] = Field(
        None, description="The header in the file, or a list of alternatives. Default: the name."
    )
    type: ColumnType = Field("text", description="What its values must be.")
    optional: bool = Field(False, description="A file may lack this column, which is then empty.")
    position: CharacterRange | None = Field(
        None, description="Its characters in a fixed-width line, from 1: `2-11`, `5` or `30-`."
    )
    implied_decimals: Annotated[int, Field(ge=1, le=18)] | None = Field(
        None, description="How many of its last digits are decimals: with 2, `01250` is 12.50."
    )
    date_format: DateFormat | None = Field(
        None, description="How its dates or times are written, such as `%Y%m%d`."
    )
    date_order: DateOrder | None = Field(None, description="The feed's key, for this column alone.")
    decimal_mark: DecimalMark | None = Field(
        None, description="The feed's key, for this column alone."
    )
    date_language: DateLanguage | None = Field(
        None, description="The language of its month names, such as `pl`. Default: any."
    )
    percent: bool = Field(False, description="The values are percentages: `12%` loads as 0.12.")
    extract: ExtractPattern | None = Field(
        None, description="A regular expression with one group: the part of each cell to load."
    )
    leading_zeros: Literal["allow", "reject"] = Field(
        "allow", description="`reject` makes `02134` a bad value instead of the number 2134."
    )
    expression: Annotated[str, Field(min_length=1, max_length=MAX_EXPRESSION_CHARS)] | None = Field(
        None, description="Compute it from other columns, in SQL, such as `revenue - cost`."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_percent(self) -> "Column":
        if self.percent and self.type not in ("decimal", "float"):
            raise ValueError(f"percent needs type decimal or float, not {self.type}")
        return self

    @model_validator(mode="after")
    def _validate_implied_decimals(self) -> "Column":
        if self.implied_decimals and (self.percent or self.type not in ("decimal", "float")):
            raise ValueError("implied_decimals needs type decimal or float, without percent")
        return self

    @property
    def headers(self) -> tuple[str, ...]:
        """Every header under which a file may have this column."""
        if isinstance(self.source, tuple):
            return self.source
        return (self.name if self.source is None else self.source,)

    @property
    def header(self) -> str:
        return self.headers[0]


class ReadOptions(BaseModel, frozen=True, extra="forbid", defer_build=True):
    format: FileFormat | None = Field(
        None,
        description="Insist on a file format, or `message` to load the mail itself. "
        "Default: the file's bytes decide.",
    )
    member: Annotated[str, Field(min_length=1, max_length=1000)] | None = Field(
        None, description="Which files in an archive to read: a name or a glob. Default: all."
    )
    sheet: SheetSelector | None = Field(
        None,
        description="A sheet's name, its position from 1, a glob, a list of these, `all`, or "
        "`{exclude: [...]}`. Default: the one sheet that fits the columns.",
    )
    records: RecordPath | None = Field(
        None, description="With `format: xml`, the repeating element, such as `feedback/record`."
    )
    encoding: Annotated[str, AfterValidator(_normalize_encoding)] | None = Field(
        None, description="The encoding of text that is not UTF-8. Default: detected."
    )
    delimiter: Annotated[str, AfterValidator(_parse_delimiter)] | None = Field(
        None, description="The character between fields, or `tab`. Default: detected."
    )
    quoting: Literal["double", "backslash", "none"] | None = Field(
        None,
        description="How a quote inside a quoted field is written, or `none` if quotes are "
        "plain text. Default: detected.",
    )
    short_rows: Literal["reject", "pad"] = Field(
        "reject", description="`pad` suits senders that leave out a row's last empty fields."
    )
    header_row: Annotated[
        Position | HeaderRows | Literal["none"] | None, BeforeValidator(unwrap_single_item)
    ] = Field(
        None,
        description="The header's row, from 1, or a list of rows whose names are joined. "
        "With `none`, columns are read by position. Default: detected.",
    )
    first_row: Annotated[int, Field(ge=1)] | None = Field(
        None, description="The row where the data starts. Default: the one after the header."
    )
    footer_rows: Annotated[int, Field(ge=0, le=100)] | None = Field(
        None, description="How many filled rows to skip at the end. Default: detected."
    )
    footer: Annotated[str, Field(min_length=1)] | None = Field(
        None,
        description="The text that starts the first row after the table. "
        "A file without that row is held.",
    )
    skip_rows: RowRules = Field((), description="Skip a row that matches any of these rules.")
    keep_rows: RowRules = Field(
        (), description="A row that matches any of these rules is data, whatever it looks like."
    )
    control_totals: ControlTotals | None = Field(
        None, description="A record that states the file's row count and sums."
    )
    check_totals: bool = Field(
        True, description="Hold a file whose rows do not add up to its totals row."
    )
    non_additive_columns: Annotated[tuple[str, ...], BeforeValidator(wrap_scalar)] = Field(
        (), description="Columns whose total is not a sum, so that `check_totals` omits them."
    )
    fill_down: Annotated[tuple[str, ...], BeforeValidator(wrap_scalar)] = Field(
        (), description="Columns in which an empty cell repeats the value above it."
    )
    group_column: str | None = Field(
        None,
        description="The column that receives group labels. A row with only its first cell "
        "filled is the label of the rows below it.",
    )
    unpivot: Unpivot | None = Field(
        None, description="Turn each header that no column reads into rows of a name and a value."
    )
    transform: Annotated[str, Field(min_length=1, max_length=100)] | None = Field(
        None, description="An installed Python transform: a `mailtable.transforms` entry point."
    )
    null_words: Annotated[tuple[str, ...], BeforeValidator(_parse_null_words)] = Field(
        (), description="Cells that mean no value, such as `N/A`. Default: only empty cells."
    )
    trim_text: bool = Field(False, description="Drop the spaces around the values of text columns.")
    date_format: DateFormat | None = Field(
        None, description="How dates are written, such as `%d/%m/%Y`. Default: detected."
    )
    date_order: DateOrder | None = Field(
        None, description="How to read `03/04/2026`. Default: each column must prove it."
    )
    decimal_mark: DecimalMark | None = Field(
        None, description="How to read `1,234`. Default: each column must prove it."
    )
    file_timezone: Annotated[str, AfterValidator(_validate_timezone)] = Field(
        "UTC", description="The time zone of timestamps that carry no offset."
    )
