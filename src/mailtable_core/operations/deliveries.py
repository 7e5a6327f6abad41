"""Lists deliveries, with their results and the actions that they allow."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, RowMapping, select

from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError
from mailtable_core.queries.learned_columns import read_learned_headers
from mailtable_core.queries.mail.ignored_attachments import (
    IgnoredAttachment,
    list_ignored_attachments,
)
from mailtable_core.state.tables.loader import deliveries, outages, rejected_rows
from mailtable_core.statuses import (
    RELEASABLE_REASON_CODES,
    RETRYABLE_STATUSES,
    DeliveryStatus,
    ReasonCode,
)

DeliveryAction = Literal["retry", "release", "replace_earlier", "dismiss", "undo", "reload"]


@dataclass(frozen=True)
class DeliverySummary:
    id: str
    message_id: str
    received_at: datetime
    finished_at: datetime | None
    feed: str
    filename: str
    destination: str
    table_schema: str
    table_name: str
    mode: str
    status: DeliveryStatus
    rows: int | None
    rejected: int
    reason_code: str | None
    reason_row: int | None
    reason_column: str | None
    reason: str | None  # May quote a cell.

    @property
    def actions(self) -> list[DeliveryAction]:
        """The actions that the delivery's status and reason allow."""
        is_retryable = self.status in RETRYABLE_STATUSES
        repeats_earlier = self.reason_code in (
            ReasonCode.SAME_REPORT_DATE,
            ReasonCode.REPEATED_ROWS,
        )
        is_allowed: dict[DeliveryAction, bool] = {
            "retry": is_retryable,
            "release": is_retryable and self.reason_code in RELEASABLE_REASON_CODES,
            "replace_earlier": is_retryable and repeats_earlier,
            "dismiss": is_retryable or self.status == DeliveryStatus.WAITING,
            "undo": self.status == DeliveryStatus.LOADED,
            "reload": self.status in (DeliveryStatus.LOADED, DeliveryStatus.WITHDRAWN),
        }
        return [action for action in is_allowed if is_allowed[action]]


@dataclass(frozen=True)
class RejectedRow:
    sheet: str
    row: int
    column: str | None
    value: str | None
    reason: str


@dataclass(frozen=True)
class NewColumn:
    name: str
    source: str


@dataclass(frozen=True)
class DeliveryContents:
    """The details that can quote the file's content, and that viewers must not see."""

    notes: list[str]
    new_columns: list[NewColumn]
    rejected_rows: list[RejectedRow]


@dataclass(frozen=True)
class DeliveryDetail:
    delivery: DeliverySummary
    part: int
    size: int
    sha256: str
    actions: list[DeliveryAction]
    released_past: list[str]
    missing_columns: list[str]
    waiting_for: str | None
    contents: DeliveryContents | None
    ignored_attachments: list[IgnoredAttachment]  # Of the same mail and feed.
    # The file's non-empty rows by role, such as `data` or `aggregate`. Empty until it is read.
    row_counts: dict[str, int]
    reconciled: bool  # Whether the rows add up to totals in the file.


@dataclass(frozen=True)
class TableOutage:
    destination: str
    table_schema: str
    table_name: str
    cause: str
    since: datetime


def read_delivery_summaries(
    db: Connection, *conditions: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[DeliverySummary]:
    query = (
        select(*(deliveries.c[field.name] for field in fields(DeliverySummary)))
        .where(*conditions)
        .order_by(
            deliveries.c.received_at.desc(),
            deliveries.c.uid.desc(),
            deliveries.c.part.desc(),
            deliveries.c.id,
        )
        .limit(limit)
        .offset(offset)
    )
    return [_build_summary(row) for row in db.execute(query).mappings()]


async def list_deliveries(
    ctx: Context,
    *,
    feed: str | None = None,
    status: DeliveryStatus | None = None,
    message_id: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[DeliverySummary]:
    """Return deliveries, newest first."""
    filters = {"feed": feed, "status": status, "message_id": message_id}
    conditions = [deliveries.c[name] == value for name, value in filters.items() if value]
    return await ctx.state.read(read_delivery_summaries, *conditions, limit=limit, offset=offset)


async def get_delivery(
    ctx: Context, delivery_id: str, *, limit: int | None = 100, offset: int = 0
) -> DeliveryDetail:
    """Return a delivery with its new and missing columns, and a page of its rejected rows."""

    return await ctx.state.read(_read_delivery_detail, delivery_id, limit=limit, offset=offset)


def _read_delivery_detail(
    db: Connection, delivery_id: str, *, limit: int | None, offset: int
) -> DeliveryDetail:
    row = db.execute(select(deliveries).filter_by(id=delivery_id)).first()
    if row is None:
        raise NotFoundError(f"There is no delivery {delivery_id}.")
    summary = _build_summary(row._mapping)
    rejected_query = (
        select(*(rejected_rows.c[field.name] for field in fields(RejectedRow)))
        .filter_by(delivery_id=delivery_id)
        .order_by(rejected_rows.c.position)
        .limit(limit)
        .offset(offset)
    )
    contents = DeliveryContents(
        notes=row.notes or [],
        new_columns=[NewColumn(**column) for column in row.new_columns or []],
        rejected_rows=[RejectedRow(*values) for values in db.execute(rejected_query)],
    )
    is_same_table = [column == getattr(row, column.name) for column in outages.primary_key]
    outage_cause = db.scalar(select(outages.c.cause).where(*is_same_table))
    return DeliveryDetail(
        delivery=summary,
        part=row.part,
        size=row.size,
        sha256=row.sha256,
        actions=summary.actions,
        released_past=row.waived or [],
        missing_columns=row.missing_columns or [],
        waiting_for=outage_cause if row.status == DeliveryStatus.WAITING else None,
        contents=contents,
        ignored_attachments=list_ignored_attachments(db, row.message_id, row.feed),
        row_counts=row.row_counts or {},
        reconciled=bool(row.reconciled),
    )


def _build_summary(row: RowMapping) -> DeliverySummary:
    values = {field.name: row[field.name] for field in fields(DeliverySummary)}
    values["status"] = DeliveryStatus(row["status"])
    return DeliverySummary(**values)


async def list_outages(ctx: Context) -> list[TableOutage]:
    """Return the tables that currently cannot be written, each with the cause."""
    return [
        TableOutage(*row)
        for row in await ctx.state.fetch_rows(select(outages).order_by(outages.c.since))
    ]


async def list_learned_columns(ctx: Context, feed: str) -> list[NewColumn]:
    """Return the text columns that `on_new_column: add` has given to a feed."""
    headers_by_name = await ctx.state.read(read_learned_headers, feed)
    return [NewColumn(name, header) for name, header in headers_by_name.items()]
