"""The router's tables. Only the router and `maintenance` write them."""

from sqlalchemy import JSON, Column, Index, Table, Text

from mailtable_core.state.tables.base import UtcDateTime, metadata

routings = Table(
    "mailtable_routings",
    metadata,
    Column("message_id", Text, primary_key=True),
    Column("feeds", JSON, nullable=False),
    Column("parts", JSON, nullable=False),  # For each feed, the attachments that matched.
    Column("unmatched_at", UtcDateTime, index=True),  # `received_at` while no feed matches.
    Column("routed_at", UtcDateTime, nullable=False),
)

# The sender matched a feed, and another rule did not.
near_misses = Table(
    "mailtable_near_misses",
    metadata,
    Column("message_id", Text, primary_key=True),
    Column("feed", Text, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("received_at", UtcDateTime, nullable=False),
    Index(None, "feed", "received_at"),
)
