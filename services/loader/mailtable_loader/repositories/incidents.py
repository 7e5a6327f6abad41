"""Stores table incidents, and the baselines that external changes are detected against."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from mailtable_contracts import TableChanged, stable_id
from mailtable_core.bus.outbox import emit_events
from mailtable_core.state.sql import build_upsert, upsert_rows
from mailtable_core.state.tables.loader import deliveries, table_baselines, table_incidents
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.delivery_queue import (
    build_target_filter,
    build_target_parameter_filter,
)


class ChangeCode(StrEnum):
    TABLE_DROPPED = "table_dropped"
    TABLE_EMPTIED = "table_emptied"
    TABLE_RESTORED = "table_restored"
    ROWS_CHANGED = "rows_changed"
    COLUMN_DROPPED = "column_dropped"


class ExternalChange(NamedTuple):
    code: ChangeCode
    detail: str
    feeds: Collection[str]
    # Equal for every detection of one change, so that it is recorded once.
    key: str


class TableBaseline(NamedTuple):
    """The state of a destination table at the loader's last check."""

    column_names: list[str] | None = None
    storage_id: str | None = None
    acknowledged_at: datetime | None = None

    def is_acknowledged(self, loaded_at: datetime | None) -> bool:
        """Return whether a user accepted the loss of rows that were loaded at `loaded_at`."""
        return bool(self.acknowledged_at and loaded_at and loaded_at <= self.acknowledged_at)


class OpenIncident(NamedTuple):
    id: str
    feed: str
    code: str
    detail: str


_BASELINE_QUERY = select(*(table_baselines.c[name] for name in TableBaseline._fields)).where(
    build_target_parameter_filter(table_baselines)
)


def get_baseline(db: Connection, target: TargetTable) -> TableBaseline:
    return TableBaseline(*db.execute(_BASELINE_QUERY, target.to_columns()).first() or ())


def update_baseline(db: Connection, target: TargetTable, **values: Any) -> None:
    upsert_rows(db, table_baselines, [target.to_columns() | values])


def list_incidents(db: Connection, target: TargetTable) -> list[OpenIncident]:
    columns = (table_incidents.c[name] for name in OpenIncident._fields)
    query = select(*columns).where(build_target_filter(table_incidents, target))
    return [OpenIncident(*row) for row in db.execute(query.order_by(table_incidents.c.detected_at))]


def record_incident(
    db: Connection, target: TargetTable, change: ExternalChange, now: datetime
) -> None:
    """Add an incident and its event for each feed that loaded `target` and has no equal one."""
    is_loaded = (deliveries.c.status == DeliveryStatus.LOADED) & build_target_filter(
        deliveries, target
    )
    feeds = set(db.scalars(select(deliveries.c.feed).where(is_loaded).distinct())) & {*change.feeds}
    feeds -= {row.feed for row in list_incidents(db, target) if row.detail == change.detail}
    for feed in sorted(feeds):
        incident_id = stable_id("incident", feed, str(target), change.key)
        insert = build_upsert(db, table_incidents).values(
            id=incident_id,
            feed=feed,
            code=change.code.value,
            detail=change.detail,
            detected_at=now,
            **target.to_columns(),
        )
        if db.scalar(insert.on_conflict_do_nothing().returning(table_incidents.c.id)):
            event = TableChanged(
                id=incident_id,
                time=now,
                feed=feed,
                destination=target.destination,
                table_schema=target.table.schema or None,
                table=target.table.name,
                code=change.code.value,
            )
            emit_events(db, [event])


def delete_incidents(db: Connection, incident_ids: Collection[str]) -> None:
    db.execute(delete(table_incidents).where(table_incidents.c.id.in_(incident_ids)))


def acknowledge_incidents(db: Connection, feed_name: str, now: datetime) -> int:
    """Delete the feed's incidents and accept their tables' contents. Return the incident count."""
    statement = delete(table_incidents).filter_by(feed=feed_name).returning(table_incidents)
    rows = db.execute(statement).all()
    for row in rows:
        target = TargetTable.from_columns(row.destination, row.table_schema, row.table_name)
        update_baseline(db, target, acknowledged_at=now)
    return len(rows)
