"""The sla service's tables. Only that service and `maintenance` write them."""

from sqlalchemy import JSON, Column, Index, Integer, Table, Text

from mailtable_core.state.tables.base import Serial, UtcDateTime, build_partial_index, metadata

# One row, which every sla transaction locks first, to serialize the replicas.
sla_lock = Table(
    "mailtable_sla_turns",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("checked_at", UtcDateTime),
)

feed_sla_states = Table(
    "mailtable_clocks",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("last_received_at", UtcDateTime),
    Column("deadline", UtcDateTime),
    Column("edition", Text, key="definition_version"),  # From which `deadline` was computed.
    Column("check_at", UtcDateTime, index=True),  # When the feed must next be checked.
    # Due times up to this time are in `due_times`.
    Column("judged_until", UtcDateTime, key="evaluated_until"),
    # Initials of due time statuses, oldest first.
    Column("recent", Text, nullable=False, default=""),
    Column("snoozed_until", UtcDateTime),
)

due_times = Table(
    "mailtable_due_times",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("due_at", UtcDateTime, primary_key=True),
    Column("deadline", UtcDateTime, nullable=False),
    Column("arrived_at", UtcDateTime),
    Column("verdict", Text, nullable=False),
)

breaches = Table(
    "mailtable_breaches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("deadline", UtcDateTime, nullable=False),
    Column("last_received_at", UtcDateTime),
    Column("cause", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("console_path", Text),  # The page of the delivery, message or inbox that is the cause.
    Column("missed", Integer, nullable=False),
    Column("opened_at", UtcDateTime, nullable=False),
    Column("reminded_at", UtcDateTime),
    Column("escalated_at", UtcDateTime),
    Column("closed_at", UtcDateTime),
    Column("outcome", Text),
    Index(None, "feed", "opened_at"),
    Index(None, "opened_at"),
    build_partial_index("mailtable_breaches_open", "closed_at IS NULL", "feed", unique=True),
)

# Inboxes that are failing, paused or not polled. Each target is notified once per incident.
inbox_incidents = Table(
    "mailtable_inbox_troubles",
    metadata,
    Column("inbox", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("since", UtcDateTime, nullable=False),
    Column("announced_at", UtcDateTime),
)

# Held and skipped deliveries, table changes and failed messages to notify about. A row lasts as
# long as its subject, so a redelivered event sends nothing. A failed message has one row per feed,
# and one under its own id.
queued_notices = Table(
    "mailtable_held_files",
    metadata,
    Column("event_id", Text, primary_key=True),
    Column("delivery_id", Text),
    Column("message_id", Text),
    Column("feed", Text, nullable=False),
    Column("tell_at", UtcDateTime, key="due_at", index=True),
)

# The first hold of each delivery, for scorecards.
holds = Table(
    "mailtable_holds",
    metadata,
    Column("delivery_id", Text, primary_key=True),
    Column("reason_code", Text, nullable=False),
    Column("held_at", UtcDateTime, nullable=False),
    Column("resolved_at", UtcDateTime, index=True),
)

# The held deliveries and breaches that were reported to a feed's `supplier_contact`.
supplier_reports = Table(
    "mailtable_supplier_reports",
    metadata,
    Column("subject_id", Text, primary_key=True),  # The id of the delivery or breach.
    Column("feed", Text, nullable=False),
    Column("target_hash", Text, nullable=False),
    Column("closed_at", UtcDateTime, index=True),
)

notifications = Table(
    "mailtable_notifications",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("type", Text, nullable=False),
    Column("thread", Text, nullable=False, index=True),  # The id of its breach or inbox incident.
    # Each attempt reads the target from this feed's definition, so no target is stored here.
    Column("feed", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("target_hash", Text, nullable=False),
    Column("notice", JSON, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("next_attempt_at", UtcDateTime, index=True),  # NULL once sent or abandoned.
    Column("claimed_until", UtcDateTime),  # Set while a replica sends it; expires after a crash.
    Column("sent_at", UtcDateTime),
    Column("failure", Text),
    Column("throttled_until", UtcDateTime),  # From Retry-After. Applies to the whole target.
    Index(None, "feed", "number"),
    Index(None, "feed", "role", "number"),
    build_partial_index(
        "mailtable_notifications_unsent", "next_attempt_at IS NOT NULL", "feed", "role", "number"
    ),
    build_partial_index(
        "mailtable_notifications_throttled", "throttled_until IS NOT NULL", "throttled_until"
    ),
    Index(None, "target_hash", "type", "created_at"),
)
