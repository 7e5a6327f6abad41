"""Statuses and reason codes. The values are stored and published, so they never change.

A value read from the database is a plain `str`: compare with `==` or `in`, never with `is`.
"""

from enum import StrEnum

from pydantic_core import core_schema


class DeliveryStatus(StrEnum):
    WAITING = "waiting"
    LOADED = "loaded"
    HELD = "held"
    DUPLICATE = "duplicate"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        # Without a `ref`, the OpenAPI document lists the values inline, as API v1 always has.
        return core_schema.enum_schema(cls, list(cls), sub_type="str")


# Processed without loading any rows. A user can retry or dismiss these deliveries.
RETRYABLE_STATUSES = (DeliveryStatus.HELD, DeliveryStatus.DUPLICATE, DeliveryStatus.SUPERSEDED)
# A held delivery is resolved once it has any other status. A retry sets `waiting`.
UNRESOLVED_STATUSES = (DeliveryStatus.HELD, DeliveryStatus.WAITING)


class ReloadStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    COMMITTING = "committing"  # The table may have changed. After a crash the job runs again.
    SUCCEEDED = "succeeded"
    REFUSED = "refused"
    FAILED = "failed"


FINAL_RELOAD_STATUSES = (ReloadStatus.SUCCEEDED, ReloadStatus.REFUSED, ReloadStatus.FAILED)


class ReasonCode(StrEnum):
    """Why a delivery was not loaded.

    The set is open: `mailtable_tables` reports its codes as strings, and a replica of a newer
    version may store others. Declare a stored code as `str`, and do not convert it to this enum.
    """

    # File format and structure.
    BAD_ENCODING = "bad_encoding"
    BAD_PGP_KEY = "bad_pgp_key"
    BAD_QUOTE = "bad_quote"
    BAD_ROW = "bad_row"
    BAD_SIGNATURE = "bad_signature"
    FOOTNOTE = "footnote"
    NO_HEADER = "no_header"
    NO_MEMBER = "no_member"
    NO_RECORDS = "no_records"
    NO_SHEET = "no_sheet"
    NOT_A_TABLE = "not_a_table"
    PASSWORD_PROTECTED = "password_protected"
    SECOND_HEADER = "second_header"
    SECOND_TABLE = "second_table"
    AMBIGUOUS_PDF_TABLE = "ambiguous_pdf_table"
    NO_PDF_TABLE = "no_pdf_table"
    SCANNED_PDF = "scanned_pdf"
    MISSING_EXTRA = "missing_extra"
    SEVERAL_SHEETS = "several_sheets"
    SEVERAL_TABLES = "several_tables"
    TOO_LARGE = "too_large"
    TOTAL_COLUMN = "total_column"
    TOTALS_ROW = "totals_row"
    UNREADABLE = "unreadable"
    UNSUPPORTED_FORMAT = "unsupported_format"
    WRONG_FORMAT = "wrong_format"
    WRONG_PASSWORD = "wrong_password"

    # Columns and values.
    BAD_METADATA = "bad_metadata"
    BAD_VALUE = "bad_value"
    EMPTY_KEY = "empty_key"
    MISSING_COLUMN = "missing_column"
    NEW_COLUMN = "new_column"
    REPEATED_KEY = "repeated_key"
    REQUIRED_COLUMN = "required_column"
    TRANSFORM_FAILED = "transform_failed"
    TRANSFORM_MISSING = "transform_missing"

    # Row counts.
    EMPTY_FILE = "empty_file"
    MISSING_FOOTER = "missing_footer"
    MISSING_TOTALS = "missing_totals"
    MISSING_USUAL_TOTALS = "missing_usual_totals"
    NO_FINAL_TERMINATOR = "no_final_terminator"
    ROW_DROP = "row_drop"
    TABLE_SHRINK = "table_shrink"
    TOO_FEW_ROWS = "too_few_rows"
    TOO_MANY_BAD_ROWS = "too_many_bad_rows"
    TOO_MANY_ROWS = "too_many_rows"
    TOTALS_MISMATCH = "totals_mismatch"

    # Duplicates and load order.
    ALREADY_REPLACED = "already_replaced"
    HELD_TOGETHER = "held_together"
    PARTLY_LOADED = "partly_loaded"
    RELOAD_REQUIRED = "reload_required"
    REPEATED_FILE = "repeated_file"
    REPEATED_ROWS = "repeated_rows"
    SAME_MAIL = "same_mail"
    SAME_REPORT_DATE = "same_report_date"
    SUPERSEDED = "superseded"
    FUTURE_REPORT_DATE = "future_report_date"
    UNCERTAIN_ORDER = "uncertain_order"
    WITHDRAWN = "withdrawn"

    # Message and sender.
    AUTHENTICATION_FAILED = "authentication_failed"
    AUTHENTICATION_MISSING = "authentication_missing"
    MESSAGE_PROBLEM = "message_problem"
    NO_FILE = "no_file"
    ORIGINAL_MISSING = "original_missing"

    # Links.
    LINK_DENIED = "link_denied"
    LINK_EXPIRED = "link_expired"
    LINK_FAILED = "link_failed"
    LINK_LOGIN = "link_login"
    NO_LINK = "no_link"
    SEVERAL_LINKS = "several_links"

    # Destination and definitions.
    DESTINATION_DELETED = "destination_deleted"
    FEED_DELETED = "feed_deleted"
    REFUSED_BY_DATABASE = "refused_by_database"
    SHARED_TABLE = "shared_table"
    TABLE_MISMATCH = "table_mismatch"
    TABLE_NOT_GRANTED = "table_not_granted"

    # Loader failures.
    INTERNAL_ERROR = "internal_error"
    PARSER_CRASHED = "parser_crashed"
    PARSER_STALLED = "parser_stalled"

    # Dry runs only.
    KNOWN = "known"
    LOAD_FROM = "load_from"
    NOT_DOWNLOADED = "not_downloaded"


AUTHENTICATION_REASON_CODES = (ReasonCode.AUTHENTICATION_FAILED, ReasonCode.AUTHENTICATION_MISSING)
# The checks that `mailtable release` can override. Overriding them cannot load an invalid value.
RELEASABLE_REASON_CODES: frozenset[str] = frozenset(
    {
        ReasonCode.AUTHENTICATION_FAILED,
        ReasonCode.AUTHENTICATION_MISSING,
        ReasonCode.EMPTY_FILE,
        ReasonCode.MESSAGE_PROBLEM,
        ReasonCode.MISSING_FOOTER,
        ReasonCode.MISSING_TOTALS,
        ReasonCode.MISSING_USUAL_TOTALS,
        ReasonCode.NO_FINAL_TERMINATOR,
        ReasonCode.REPEATED_FILE,
        ReasonCode.REPEATED_ROWS,
        ReasonCode.REQUIRED_COLUMN,
        ReasonCode.ROW_DROP,
        ReasonCode.SAME_REPORT_DATE,
        ReasonCode.SHARED_TABLE,
        ReasonCode.SUPERSEDED,
        ReasonCode.TABLE_SHRINK,
        ReasonCode.TOO_FEW_ROWS,
        ReasonCode.TOO_MANY_BAD_ROWS,
        ReasonCode.TOO_MANY_ROWS,
        ReasonCode.TOTALS_MISMATCH,
        ReasonCode.UNCERTAIN_ORDER,
    }
)
# Ends the reason of a `bad_value` that the destination table causes, and not the file's sender.
TABLE_CONSTRAINT_FIX = "Change the column's definition in the table, and retry."
