"""Detection of missing and new columns."""

from collections.abc import Sequence

from mailtable_contracts.pipeline_spec import ValidationRules
from mailtable_contracts.read_options import Column
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.errors import MAX_QUOTED_CHARS, InvalidFileError, quote_value
from mailtable_tables.header_matching import HeaderMatch, build_ignored_columns, match_header
from mailtable_tables.report import FileReport
from mailtable_tables.source_table import SourceTable
from mailtable_tables.table import Table

_MAX_LISTED_HEADERS = 20


def validate_headers(
    sources: Sequence[SourceTable],
    columns: Sequence[Column],
    rules: ValidationRules,
    report: FileReport,
) -> None:
    """Record in `report` the columns that are missing from, or new in, one file's `sources`."""
    new_headers: dict[str, None] = {}
    for source in sources:
        match = compare_header(source.table, columns, rules.ignored_headers)
        new_headers |= dict.fromkeys(match.new_headers)
        missing = match.missing_columns
        report.absent_columns |= {column.name for column in missing}
        required = [column for column in missing if column.name not in rules.optional_columns]
        # A table with none of `columns` is a different report, even if all are optional.
        if required or len(missing) < sum(not column.expression for column in columns):
            missing = required
        if missing and not report.error:
            report.missing_columns = [column.name for column in missing]
            summary = describe_headers(
                "Missing", [" or ".join(column.headers) for column in missing]
            )
            message = f"{summary} Ask for a corrected file, or edit the feed."
            if len(missing) == len(match.new_headers) == 1:
                aliases = ", ".join(map(quote_value, [*missing[0].headers, *match.new_headers]))
                message += f" If the header was renamed, set its source to [{aliases}]."
            source.fail_file(InvalidFileError("missing_column", message, column=missing[0].name))
    if new_headers and not rules.allows_new_columns:
        headers = list(new_headers)
        names = derive_sql_names(headers, rules.reserved_names)
        report.new_columns = dict(zip(names, headers, strict=True))
        summary = describe_headers("New", headers)
        message = f"{summary} Extend the feed's columns or ignore_columns, and retry."
        report.record_error(InvalidFileError("new_column", message))


def compare_header(
    table: Table, columns: Sequence[Column], ignored_headers: Sequence[str]
) -> HeaderMatch:
    """Like `match_header`, except that `ignored_headers` are neither new nor missing."""
    ignored = build_ignored_columns(ignored_headers)
    match = match_header(table, [*columns, *ignored])
    missing = [column for column in match.missing_columns if column not in ignored]
    return HeaderMatch(match.header_indexes, missing, match.new_headers)


def describe_headers(adjective: str, headers: Sequence[str]) -> str:
    """Return a sentence such as `Missing columns: sku, price.`"""
    listing = ", ".join(header[:MAX_QUOTED_CHARS] for header in headers[:_MAX_LISTED_HEADERS])
    if len(headers) > _MAX_LISTED_HEADERS:
        listing += f" and {len(headers) - _MAX_LISTED_HEADERS} more"
    return f"{adjective} {'column' if len(headers) == 1 else 'columns'}: {listing}."
