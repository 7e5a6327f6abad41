"""Tables that every service uses."""

from sqlalchemy import JSON, BigInteger, Column, Integer, Table, Text

from mailtable_core.state.tables.base import Serial, UtcDateTime, build_partial_index, metadata

definitions = Table(
    "mailtable_definitions",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("spec", JSON, nullable=False),
    Column("version", Integer, nullable=False),
    Column("source", Text),  # The file that it came from, if any.
    Column("source_directory", Text),  # The directory given to `apply` that included the file.
    Column("source_repository", Text),  # The git repository of the file, if any.
    Column("source_root", Text),  # The top directory of that repository's checkout.
    Column("created_at", UtcDateTime, nullable=False),
    Column("updated_at", UtcDateTime, nullable=False),
)

# Named counters: the catalog revision, the pause flag and the metrics.
counters = Table(
    "mailtable_counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

outbox = Table(
    "mailtable_outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("sent_at", UtcDateTime),
    # Embedded bus only: one bit per service that has handled the event.
    Column("handled", Integer, nullable=False, server_default="0"),
    Column("position", BigInteger),  # Assigned after the commit, when events are listed.
    build_partial_index("mailtable_outbox_unsent", "sent_at IS NULL", "id"),
    build_partial_index("mailtable_outbox_numbered", "position IS NOT NULL", "position"),
    build_partial_index("mailtable_outbox_unnumbered", "position IS NULL", "id"),
)

leases = Table(
    "mailtable_leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
)

requests = Table(
    "mailtable_requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("service", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
    Column("claimed_at", UtcDateTime),
    Column("reply", JSON(none_as_null=True)),
)

# Events that could not be handled or published, until a user redrives or discards them.
dead_letters = Table(
    "mailtable_dead_letters",
    metadata,
    Column("id", Text, primary_key=True),
    Column("topic", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("parked_at", UtcDateTime, nullable=False, index=True),
)

# One row, by which a process proves that it shares the others' keys and store of originals.
installation = Table(
    "mailtable_installation",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("sealed_proof", Text),
    Column("originals_marker", Text),
    Column("installation_id", Text),  # Marks its Kafka topics.
)


# One row: the default secret for signing webhooks. The first process that needs it creates it.
signing_secrets = Table(
    "mailtable_signing_secrets",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("sealed_secret", Text, nullable=False),
)
