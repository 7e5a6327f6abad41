"""Load order, repeated rows, ignored parts and table incidents."""

import sqlalchemy as sa
from alembic import op

from mailtable_core.state.migrations.authenticated_domains import group_passes_by_domain
from mailtable_core.state.migrations.future_arrivals import correct_future_arrivals
from mailtable_core.state.migrations.origin_hashes import backfill_origin_hashes

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "mailtable_reloads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("table_schema", sa.Text(), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("completed_count", sa.BigInteger(), nullable=False),
        sa.Column("total_count", sa.BigInteger(), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "mailtable_table_baselines",
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("table_schema", sa.Text(), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("column_names", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("storage_id", sa.Text(), nullable=True),
        sa.Column("acknowledged_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("destination", "table_schema", "table_name"),
    )
    op.create_index(
        "mailtable_deliveries_finished",
        "mailtable_deliveries",
        ["destination", "table_name", "status", "finished_at"],
        sqlite_where=sa.text("finished_at IS NOT NULL"),
        postgresql_where=sa.text("finished_at IS NOT NULL"),
    )
    for name in ("source_directory", "source_repository", "source_root"):
        op.add_column("mailtable_definitions", sa.Column(name, sa.Text()))
    op.add_column("mailtable_installation", sa.Column("installation_id", sa.Text(), nullable=True))
    op.create_table(
        "mailtable_ignored_parts",
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("message_id", "feed", "part"),
    )
    op.create_table(
        "mailtable_table_incidents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("table_schema", sa.Text(), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("detected_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    with op.batch_alter_table("mailtable_table_incidents", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("mailtable_table_incidents_feed"),
            ["feed"],
            unique=False,
            postgresql_where=None,
        )

    with op.batch_alter_table("mailtable_deliveries", schema=None) as batch_op:
        batch_op.add_column(sa.Column("report_date", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("payload_key", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("order_at", sa.DateTime(timezone=True), nullable=True))
        batch_op.add_column(sa.Column("row_sketch", sa.LargeBinary(), nullable=True))
        batch_op.add_column(sa.Column("has_final_terminator", sa.Boolean(), nullable=True))
        batch_op.add_column(sa.Column("row_counts", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("reconciled", sa.Boolean(), nullable=True))
        batch_op.add_column(
            sa.Column("reload_count", sa.Integer(), server_default="0", nullable=False)
        )
        batch_op.create_index(
            batch_op.f("mailtable_deliveries_feed_report_date"),
            ["feed", "report_date"],
            unique=False,
            postgresql_where=None,
        )

    with op.batch_alter_table("mailtable_messages", schema=None) as batch_op:
        batch_op.add_column(
            sa.Column("original_sent_at", sa.DateTime(timezone=True), nullable=True)
        )
    op.add_column("mailtable_messages", sa.Column("earliest_sent_at", sa.DateTime(timezone=True)))
    op.add_column(
        "mailtable_messages",
        sa.Column("is_auto_reply", sa.Boolean(), server_default=sa.false(), nullable=False),
    )
    op.add_column("mailtable_checkpoints", sa.Column("cursor_token", sa.Text()))
    # The default is for the collectors of release 0.1.0, which run until they are replaced.
    op.add_column("mailtable_messages", sa.Column("source_type", sa.Text(), server_default="imap"))
    op.add_column("mailtable_messages", sa.Column("source_message_id", sa.Text()))
    op.execute("UPDATE mailtable_messages SET source_type = 'import' WHERE uid_validity IS NULL")
    op.create_index("mailtable_messages_own_fingerprint", "mailtable_messages", ["own_fingerprint"])
    op.add_column("mailtable_messages", sa.Column("origin_hash", sa.Text()))
    backfill_origin_hashes(op.get_bind())
    op.create_index("mailtable_messages_origin_hash", "mailtable_messages", ["origin_hash"])
    op.create_table(
        "mailtable_processed_ids",
        sa.Column("inbox", sa.Text(), nullable=False),
        sa.Column("source_message_id", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("inbox", "source_message_id"),
    )

    op.add_column("mailtable_deliveries", sa.Column("fixes", sa.JSON(none_as_null=True)))
    op.add_column("mailtable_passes", sa.Column("issued_by", sa.Text()))
    op.create_index("mailtable_audit_log_actor_id", "mailtable_audit_log", ["actor", "id"])

    _add_event_positions()
    _upgrade_sla_tables()
    correct_future_arrivals(op.get_bind())
    group_passes_by_domain()


def _add_event_positions() -> None:
    table = "mailtable_outbox"
    op.add_column(table, sa.Column("position", sa.BigInteger()))
    _create_partial_index(table, "numbered", "position IS NOT NULL", "position")
    _create_partial_index(table, "unnumbered", "position IS NULL", "id")


def _upgrade_sla_tables() -> None:
    op.add_column("mailtable_breaches", sa.Column("console_path", sa.Text()))
    op.create_table(
        "mailtable_holds",
        sa.Column("delivery_id", sa.Text(), primary_key=True),
        sa.Column("reason_code", sa.Text(), nullable=False),
        sa.Column("held_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("resolved_at", sa.DateTime(timezone=True)),
    )
    op.create_index("mailtable_holds_resolved_at", "mailtable_holds", ["resolved_at"])
    op.execute(
        "INSERT INTO mailtable_holds (delivery_id, reason_code, held_at) "
        "SELECT id, reason_code, finished_at FROM mailtable_deliveries "
        "WHERE status = 'held' AND reason_code IS NOT NULL AND finished_at IS NOT NULL"
    )
    table = "mailtable_supplier_reports"
    op.create_table(
        table,
        sa.Column("subject_id", sa.Text(), primary_key=True),
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("target_hash", sa.Text(), nullable=False),
        sa.Column("closed_at", sa.DateTime(timezone=True)),
    )
    op.create_index(f"{table}_closed_at", table, ["closed_at"])
    table, order_columns = "mailtable_notifications", ("feed", "role", "number")
    op.add_column(table, sa.Column("throttled_until", sa.DateTime(timezone=True)))
    op.create_index(f"{table}_feed_role_number", table, order_columns)
    _create_partial_index(table, "unsent", "next_attempt_at IS NOT NULL", *order_columns)
    _create_partial_index(table, "throttled", "throttled_until IS NOT NULL", "throttled_until")


def _create_partial_index(table: str, suffix: str, condition: str, *columns: str) -> None:
    where = sa.text(condition)
    op.create_index(f"{table}_{suffix}", table, columns, sqlite_where=where, postgresql_where=where)
