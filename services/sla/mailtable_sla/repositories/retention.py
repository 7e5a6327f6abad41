"""Deletes the expired rows of the sla service's tables."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, exists

from mailtable_core.queries.sla.notice_items import IS_NOTICE_ITEM_RESOLVED
from mailtable_core.state.tables.sla import (
    breaches,
    holds,
    inbox_incidents,
    notifications,
    queued_notices,
    supplier_reports,
)

# Long enough to compare a month with the same month of the previous year.
RETENTION_PERIOD = timedelta(days=400)
# There is one for each delivery, so they are kept only as long as events are by default.
LOAD_WEBHOOK_RETENTION_PERIOD = timedelta(days=30)


def delete_expired_rows(db: Connection, now: datetime) -> None:
    cutoff = now - RETENTION_PERIOD
    db.execute(delete(breaches).where(breaches.c.closed_at < cutoff))
    has_open_incident = exists().where(inbox_incidents.c.id == notifications.c.thread)
    db.execute(delete(notifications).where(notifications.c.created_at < cutoff, ~has_open_incident))
    db.execute(delete(queued_notices).where(IS_NOTICE_ITEM_RESOLVED))
    db.execute(delete(holds).where(holds.c.resolved_at < cutoff))
    db.execute(delete(supplier_reports).where(supplier_reports.c.closed_at < cutoff))
    is_expired = notifications.c.sent_at < now - LOAD_WEBHOOK_RETENTION_PERIOD
    db.execute(delete(notifications).where(notifications.c.role == "on_loaded", is_expired))
