"""Decides whether a held file is the supplier's fault, and describes it without cell values."""

from collections.abc import Iterator

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.sla.supplier_issues import HeldFileIssue
from mailtable_core.statuses import AUTHENTICATION_REASON_CODES, TABLE_CONSTRAINT_FIX, ReasonCode
from mailtable_core.text import format_count
from mailtable_sla.notifications.formatting import format_name_list, sanitize_text

MAX_NAME_CHARS = 100

_RULE_BY_CODE: dict[str, str] = {
    ReasonCode.BAD_QUOTE: "A quotation mark is misplaced or not closed.",
    ReasonCode.BAD_ROW: "A row does not have the same number of fields as the header.",
    ReasonCode.EMPTY_FILE: "The file has no rows.",
    ReasonCode.EMPTY_KEY: "A required value is empty.",
    ReasonCode.MISSING_FOOTER: "The closing rows are missing, so the file may be incomplete.",
    ReasonCode.MISSING_TOTALS: "The totals row is missing, so the file may be incomplete.",
    ReasonCode.REPEATED_KEY: "Two rows have the same identifying values, which must be unique.",
    ReasonCode.REQUIRED_COLUMN: "A required value is empty.",
    ReasonCode.TOO_FEW_ROWS: "The file has fewer rows than we expect.",
    ReasonCode.TOTALS_MISMATCH: "The rows do not add up to the totals in the file.",
    ReasonCode.UNREADABLE: "The file is damaged, and cannot be opened.",
    ReasonCode.WRONG_FORMAT: "The file does not have the agreed format.",
}
_INVALID_ROW_CODES = (ReasonCode.BAD_VALUE, ReasonCode.BAD_ROW, ReasonCode.TOO_MANY_BAD_ROWS)
# An allowlist: any other code can have its cause in the feed, the destination or mailtable.
SUPPLIER_REASON_CODES = frozenset(
    {*_RULE_BY_CODE, *_INVALID_ROW_CODES, ReasonCode.MISSING_COLUMN, ReasonCode.NEW_COLUMN}
)


def describe_supplier_faults(file: HeldFileIssue, feed: Feed) -> list[str]:
    """Return one sentence for each fault. None are returned if the supplier is not to be told."""
    is_authentication_waived = set(file.waived or ()) & set(AUTHENTICATION_REASON_CODES)
    if is_authentication_waived or _is_computed(feed, file.reason_column):
        return []
    if file.reason_code in _INVALID_ROW_CODES and file.invalid_rows:
        faults = list(_describe_invalid_rows(file, feed))
        if faults and file.rejected > len(faults):
            faults.append(f"We found problems in at least {format_count(file.rejected, 'row')}.")
        return faults
    if rule := _RULE_BY_CODE.get(file.reason_code):
        location = _format_location(feed, file.reason_row, file.reason_column)
        return [f"{location}: {rule}" if location else rule]
    # Without `missing_columns`, an option of the feed names a column that does not exist.
    if file.reason_code == ReasonCode.MISSING_COLUMN and file.missing_columns:
        headers = [_quote_header(feed, name) for name in file.missing_columns]
        return [f"Missing columns: {format_name_list(headers)}."]
    if file.reason_code == ReasonCode.NEW_COLUMN and file.new_columns:
        headers = [quote_name(column["source"]) for column in file.new_columns]
        return [f"Columns that we do not expect: {format_name_list(headers)}."]
    return []


def quote_name(name: str) -> str:
    return f'"{sanitize_text(name, MAX_NAME_CHARS)}"'


def _describe_invalid_rows(file: HeldFileIssue, feed: Feed) -> Iterator[str]:
    for row in file.invalid_rows:
        if row.reason.endswith(TABLE_CONSTRAINT_FIX) or _is_computed(feed, row.column):
            continue
        # A second sentence is advice to the operator.
        rule = row.reason.partition(". ")[0].removesuffix(".")
        subject = "The value" if row.column else "The row"
        yield f"{_format_location(feed, row.row, row.column, row.sheet)}: {subject} {rule}."


def _is_computed(feed: Feed, column_name: str | None) -> bool:
    is_expression = any(column.name == column_name and column.expression for column in feed.columns)
    return is_expression or column_name in feed.metadata


def _format_location(feed: Feed, row: int | None, column_name: str | None, sheet: str = "") -> str:
    parts = [
        row and f"row {row}",
        sheet and f"in {quote_name(sheet)}",
        column_name and f"column {_quote_header(feed, column_name)}",
    ]
    location = ", ".join(part for part in parts if part)
    return location[:1].upper() + location[1:]


def _quote_header(feed: Feed, column_name: str) -> str:
    """Return the header in the supplier's file, which can differ from the table's column name."""
    headers = (column.header for column in feed.columns if column.name == column_name)
    return quote_name(next(headers, column_name))
