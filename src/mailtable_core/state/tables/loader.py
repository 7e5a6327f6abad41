"""The loader's tables. Only the loader and `maintenance` write them."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from mailtable_core.state.tables.base import UtcDateTime, build_partial_index, metadata

deliveries = Table(
    "mailtable_deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("feed", Text, nullable=False),
    Column("message_id", Text, nullable=False, index=True),
    Column("part", Integer, nullable=False),
    Column("filename", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    # Once loaded, a delivery keeps its target until a reload moves it.
    Column("destination", Text, nullable=False),
    Column("table_schema", Text, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("granted", Boolean, nullable=False, default=False),  # By a definitions file.
    Column("mode", Text, nullable=False, default="append"),
    Column("fingerprint", Text, nullable=False, default="", index=True),
    Column("status", Text, nullable=False),
    Column("rows", BigInteger),
    Column("rejected", BigInteger, nullable=False, default=0),
    Column("waived", JSON(none_as_null=True)),  # The checks that a user overrode by releasing it.
    Column("reason_code", Text),
    Column("reason_row", BigInteger),
    Column("reason_column", Text),
    Column("reason", Text),  # May quote a cell, so it is for editors only.
    Column("notes", JSON(none_as_null=True)),  # Likewise.
    Column("new_columns", JSON(none_as_null=True)),  # Likewise.
    Column("fixes", JSON(none_as_null=True)),  # Keys that load a held file. Likewise.
    Column("missing_columns", JSON(none_as_null=True)),
    Column("received_at", UtcDateTime, nullable=False),
    Column("uid", BigInteger, nullable=False),
    Column("finished_at", UtcDateTime),
    # The next four are recorded before the rows are written, for comparison with later files.
    # From the metadata columns. Takes precedence in the load order.
    Column("report_date", UtcDateTime),
    # Replaces `received_at` in the load order of a released delivery.
    Column("order_at", UtcDateTime),
    Column("row_sketch", LargeBinary),  # A sample of the row hashes, in `append` mode.
    Column("has_final_terminator", Boolean),  # NULL unless the file is delimited text.
    Column("row_counts", JSON(none_as_null=True)),  # The file's non-empty rows, by role.
    Column("reconciled", Boolean),  # Whether the rows add up to totals in the file.
    # How often it was loaded again after an undo or by a reload. It keeps event ids distinct.
    Column("reload_count", Integer, nullable=False, server_default="0"),
    Column("payload_key", Text),  # A downloaded file's key in the store of originals.
    Index(None, "received_at", "id"),
    Index(None, "feed", "received_at"),
    Index(None, "feed", "report_date"),
    Index(None, "status", "received_at"),
    Index(None, "feed", "status", "received_at"),
    build_partial_index(
        "mailtable_deliveries_finished",
        "finished_at IS NOT NULL",
        "destination",
        "table_name",
        "status",
        "finished_at",
    ),
    Index("mailtable_deliveries_queue", "status", "destination", "table_name", "received_at"),
)

# The rejected rows of a loaded delivery, or the first invalid rows of a held one.
rejected_rows = Table(
    "mailtable_rejected_rows",
    metadata,
    Column("delivery_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("sheet", Text, nullable=False),
    Column("row", BigInteger, nullable=False),
    Column("column", Text),
    Column("value", Text),
    Column("reason", Text, nullable=False),
)

# Attachments that matched a feed and contain no table, such as a logo beside a data file.
ignored_parts = Table(
    "mailtable_ignored_parts",
    metadata,
    Column("message_id", Text, primary_key=True),
    Column("feed", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("reason", Text, nullable=False),
)

# Text columns that `on_new_column: add` gave to a feed.
learned_columns = Table(
    "mailtable_learned_columns",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("learned_at", UtcDateTime, nullable=False),
)

# Since when mail to a feed from an organizational domain has been seen to pass DMARC.
authenticated_domains = Table(
    "mailtable_authenticated_domains",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("domain", Text, primary_key=True),
    Column("since", UtcDateTime, nullable=False),
)

# Why a table's waiting deliveries currently cannot be written.
outages = Table(
    "mailtable_outages",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("table_schema", Text, primary_key=True),
    Column("table_name", Text, primary_key=True),
    Column("cause", Text, nullable=False),
    Column("since", UtcDateTime, nullable=False),
)

# Changes to a destination table that mailtable did not make. A row stays until the table is
# repaired or a user acknowledges it.
table_incidents = Table(
    "mailtable_table_incidents",
    metadata,
    Column("id", Text, primary_key=True),
    Column("feed", Text, nullable=False, index=True),
    Column("destination", Text, nullable=False),
    Column("table_schema", Text, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("detail", Text, nullable=False),  # One sentence, without cell values.
    Column("detected_at", UtcDateTime, nullable=False),
)

# What the loader last saw of each destination table.
table_baselines = Table(
    "mailtable_table_baselines",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("table_schema", Text, primary_key=True),
    Column("table_name", Text, primary_key=True),
    Column("column_names", JSON(none_as_null=True)),
    Column("storage_id", Text),  # Changes when the table is rebuilt or restored.
    Column("acknowledged_at", UtcDateTime),  # Missing rows of earlier loads raise no incident.
)

# Reloads and undos that replay stored mail, with their progress and result.
reloads = Table(
    "mailtable_reloads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("destination", Text, nullable=False),
    Column("table_schema", Text, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("status", Text, nullable=False),
    Column("completed_count", BigInteger, nullable=False, default=0),
    Column("total_count", BigInteger, nullable=False, default=0),
    Column("result", JSON(none_as_null=True)),  # May quote a cell, so it is for editors only.
    Column("error", Text),  # Likewise.
    Column("created_at", UtcDateTime, nullable=False),
    Column("updated_at", UtcDateTime, nullable=False),
)
