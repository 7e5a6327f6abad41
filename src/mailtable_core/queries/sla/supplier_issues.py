"""Reads the held files and breaches to report to suppliers, and the reports that are resolved."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, select

from mailtable_core.state.tables.collector import IS_SERVER_MESSAGE, messages
from mailtable_core.state.tables.loader import deliveries, rejected_rows
from mailtable_core.state.tables.sla import breaches, supplier_reports
from mailtable_core.statuses import UNRESOLVED_STATUSES, DeliveryStatus


@dataclass(frozen=True)
class SupplierIssue:
    id: str  # Of the delivery or breach.
    feed: str


class InvalidRow(NamedTuple):
    sheet: str
    row: int
    column: str | None
    reason: str  # Never contains the value.


@dataclass(frozen=True)
class HeldFileIssue(SupplierIssue):
    filename: str
    received_at: datetime
    reason_code: str
    reason_row: int | None
    reason_column: str | None
    missing_columns: list[str] | None
    new_columns: list[dict[str, str]] | None
    waived: list[str] | None
    rejected: int
    invalid_rows: list[InvalidRow]  # The first of the `rejected` rows.


@dataclass(frozen=True)
class OverdueIssue(SupplierIssue):
    deadline: datetime


@dataclass(frozen=True)
class ResolvedIssue(SupplierIssue):
    """Has either the fields of a delivery or those of a breach, unless that was deleted."""

    target_hash: str  # Of the contact that received the report.
    filename: str | None
    received_at: datetime | None
    status: str | None
    deadline: datetime | None
    outcome: str | None


def list_unreported_files(
    db: Connection,
    feed_names: Collection[str],
    *,
    reason_codes: Collection[str],
    received_since: datetime,
    max_invalid_rows: int,
) -> list[HeldFileIssue]:
    """Omit imported mail, mail that failed DMARC, and files that were loaded before a reload."""
    delivery = deliveries.c
    query = (
        select(*delivery["id", "feed", "filename", "received_at", "waived", "rejected"])
        .add_columns(*delivery["reason_code", "reason_row", "reason_column"])
        .add_columns(*delivery["missing_columns", "new_columns"])
        .join(messages, messages.c.id == delivery.message_id)
        .where(
            delivery.status == DeliveryStatus.HELD,
            delivery.received_at >= received_since,
            delivery.feed.in_(feed_names),
            delivery.reason_code.in_(reason_codes),
            delivery.reload_count == 0,
            IS_SERVER_MESSAGE,
            messages.c.authentication.is_distinct_from("fail"),
            _build_unreported_filter(delivery.id),
        )
    )
    files = db.execute(query.order_by(delivery.received_at, delivery.part)).mappings().all()
    invalid_rows: defaultdict[str, list[InvalidRow]] = defaultdict(list)
    if files:
        row_query = select(*rejected_rows.c["delivery_id", *InvalidRow._fields]).where(
            rejected_rows.c.delivery_id.in_(query.with_only_columns(delivery.id)),
            rejected_rows.c.position < max_invalid_rows,
        )
        for delivery_id, *row in db.execute(row_query.order_by(rejected_rows.c.position)):
            invalid_rows[delivery_id].append(InvalidRow(*row))
    return [HeldFileIssue(**file, invalid_rows=invalid_rows[file["id"]]) for file in files]


def list_unreported_breaches(
    db: Connection, feed_names: Collection[str], causes: Collection[str]
) -> list[OverdueIssue]:
    query = select(*breaches.c["id", "feed", "deadline"]).where(
        breaches.c.closed_at.is_(None),
        breaches.c.feed.in_(feed_names),
        breaches.c.cause.in_(causes),
        _build_unreported_filter(breaches.c.id),
    )
    return [OverdueIssue(*row) for row in db.execute(query.order_by(breaches.c.feed))]


def list_resolved_issues(db: Connection) -> list[ResolvedIssue]:
    """Return the open reports whose file is no longer held, or whose breach is closed."""
    report = supplier_reports.c
    query = (
        select(report.subject_id, report.feed, report.target_hash)
        .add_columns(*deliveries.c["filename", "received_at", "status"])
        .add_columns(*breaches.c["deadline", "outcome"])
        .outerjoin_from(supplier_reports, deliveries, deliveries.c.id == report.subject_id)
        .outerjoin(breaches, breaches.c.id == report.subject_id)
        .where(
            report.closed_at.is_(None),
            deliveries.c.id.is_(None) | deliveries.c.status.not_in(UNRESOLVED_STATUSES),
            breaches.c.id.is_(None) | breaches.c.closed_at.is_not(None),
        )
    )
    return [ResolvedIssue(*row) for row in db.execute(query.order_by(deliveries.c.received_at))]


def _build_unreported_filter(subject_id: ColumnElement[Any]) -> ColumnElement[bool]:
    return ~exists().where(supplier_reports.c.subject_id == subject_id)
