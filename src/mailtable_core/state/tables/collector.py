"""The collector's tables. Only the collector and `maintenance` write them."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text, false, text

from mailtable_core.state.tables.base import Serial, UtcDateTime, build_partial_index, metadata

# Names the counter that is 1 while all ingestion is paused, and the signal that wakes collectors.
INGESTION_PAUSED_COUNTER = "ingestion_paused"
COLLECTOR_SIGNAL = "collector"
# The `source_type` of a message that was imported from a file.
IMPORT_SOURCE_TYPE = "import"

# Each inbox's position in its folder, and its health. The first poll creates the row.
checkpoints = Table(
    "mailtable_checkpoints",
    metadata,
    Column("inbox", Text, primary_key=True),
    Column("mailbox", Text),  # The server, account and folder that the UIDs belong to.
    Column("uid_validity", BigInteger),
    Column("last_uid", BigInteger, nullable=False, default=0),
    Column("cursor_token", Text),  # Opaque state of a source that needs more than `last_uid`.
    Column("scan", Integer, nullable=False, default=0),  # Incremented by each rescan.
    Column("rescan_from", UtcDateTime),
    Column("suspect_uid", BigInteger),  # The connection was lost while fetching this UID.
    Column("backlog", Integer, nullable=False, default=0),
    Column("last_attempt_at", UtcDateTime),
    Column("last_success_at", UtcDateTime),
    Column("caught_up_at", UtcDateTime),
    Column("tested_at", UtcDateTime),
    Column("failure", Text),
    Column("failures", Integer, nullable=False, default=0),
    Column("failing_since", UtcDateTime),
    # Digests of the credentials that failed. Changing them ends the backoff.
    Column("failed_sign_in", Text),
    Column("sealed_failed_secrets", Text),
    Column("throttled_until", UtcDateTime),
    Column("paused", Boolean, nullable=False, default=False),  # Until a rescan; see `failure`.
)


class Checkpoint(NamedTuple):
    inbox: str
    mailbox: str | None = None
    uid_validity: int | None = None
    last_uid: int = 0
    cursor_token: str | None = None
    scan: int = 0
    rescan_from: datetime | None = None
    suspect_uid: int | None = None
    backlog: int = 0
    last_attempt_at: datetime | None = None
    last_success_at: datetime | None = None
    caught_up_at: datetime | None = None
    tested_at: datetime | None = None
    failure: str | None = None
    failures: int = 0
    failing_since: datetime | None = None
    failed_sign_in: str | None = None
    sealed_failed_secrets: str | None = None
    throttled_until: datetime | None = None
    paused: bool = False


# Part of a Graph inbox's checkpoint: the messages in its folder that were collected or skipped.
processed_ids = Table(
    "mailtable_processed_ids",
    metadata,
    Column("inbox", Text, primary_key=True),
    Column("source_message_id", Text, primary_key=True),
)

polls = Table(
    "mailtable_polls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("inbox", Text, nullable=False),
    Column("cause", Text, nullable=False),  # schedule, idle, once or test.
    Column("started_at", UtcDateTime, nullable=False),
    Column("finished_at", UtcDateTime, nullable=False),
    Column("messages", Integer, nullable=False),
    Column("failure", Text),
    Index(None, "inbox", "id"),
)

oauth_tokens = Table(
    "mailtable_oauth_tokens",
    metadata,
    Column("inbox", Text, primary_key=True),
    Column("issued_for", Text, nullable=False),  # A digest of the server and account.
    Column("sealed_refresh_token", Text, nullable=False),
)


messages = Table(
    "mailtable_messages",
    metadata,
    Column("id", Text, primary_key=True),
    Column("inbox", Text, nullable=False),
    Column("uid_validity", BigInteger),  # None for imported mail.
    Column("uid", BigInteger, nullable=False),
    # The inbox's `type`, or IMPORT_SOURCE_TYPE.
    Column("source_type", Text, server_default="imap"),
    Column("source_message_id", Text),  # Its id in Graph, if it was ever downloaded from there.
    Column("fingerprint", Text, nullable=False),
    # These three identify a message whether it was fetched in full or as a header only.
    Column("header_hash", Text, index=True),
    Column("own_fingerprint", Text, index=True),  # Of this fetch; `fingerprint` is of the first.
    Column("whole", Boolean, nullable=False, default=True),
    # Identifies a message whose MIME a server has rebuilt, which changes the fingerprint.
    Column("origin_hash", Text, index=True),
    # The values that feeds match. For a trusted forwarder, those of the forwarded message.
    Column("sender", Text, nullable=False),
    Column("subject", Text, nullable=False),
    # Redacted and truncated: the only forms that lists and notifications may display.
    Column("shown_sender", Text, nullable=False),
    Column("shown_subject", Text, nullable=False),
    Column("attachments", JSON, nullable=False),
    Column("damaged_files", JSON, nullable=False, default=[]),  # File names, not in `attachments`.
    Column("is_auto_reply", Boolean, nullable=False, server_default=false()),  # RFC 3834.
    Column("record", JSON, nullable=False),  # A MessageRecord.
    Column("authentication", Text),  # The receiving server's DMARC verdict: pass, fail or NULL.
    Column("size", BigInteger, nullable=False),
    Column("original", Text),
    # Bytes charged to the quota; NULL unless unmatched or forged.
    Column("quota_bytes", BigInteger),
    Column("problem", Text),  # Why the message, or some of its files, cannot be read.
    # Too large, malformed or unfetchable. It is not routed, and a retry replaces the row.
    Column("failed", Boolean, nullable=False, default=False),
    Column("retry_at", UtcDateTime),
    Column("received_at", UtcDateTime, nullable=False),
    Column("collected_at", UtcDateTime, nullable=False),
    # For a forward, when the forwarded mail was sent. It replaces `received_at` in the load order.
    Column("original_sent_at", UtcDateTime),
    # Set if the time used in the load order is uncertain: the earliest that it may really be.
    Column("earliest_sent_at", UtcDateTime),
    Index(None, "received_at", "uid"),
    Index(None, "inbox", "received_at", "uid"),
    Index(None, "sender", "received_at", "uid"),
    Index(None, "collected_at"),
    build_partial_index("mailtable_messages_problem", "problem IS NOT NULL", "received_at", "uid"),
    build_partial_index(
        "mailtable_messages_inbox_problem", "problem IS NOT NULL", "inbox", "received_at", "uid"
    ),
    build_partial_index("mailtable_messages_failed", "failed", "inbox", "uid_validity", "uid"),
    build_partial_index(
        "mailtable_messages_quota", "quota_bytes IS NOT NULL", "inbox", "quota_bytes"
    ),
)

# SQLite uses a partial index only if the query repeats the index's condition literally.
IS_FAILED_MESSAGE = text("failed")
# The message is from a mail server, so it can be fetched again.
IS_SERVER_MESSAGE = messages.c.source_type != IMPORT_SOURCE_TYPE
