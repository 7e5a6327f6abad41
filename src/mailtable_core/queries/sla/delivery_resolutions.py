"""Subqueries for whether and when a held delivery was resolved."""

from datetime import datetime

from sqlalchemy import ColumnElement, ScalarSelect, exists, select

from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import UNRESOLVED_STATUSES


def build_resolved_filter(delivery_id: ColumnElement[str]) -> ColumnElement[bool]:
    """A retry deletes the delivery of a part that it ignores, so a missing row is resolved."""
    return ~exists().where(
        deliveries.c.id == delivery_id, deliveries.c.status.in_(UNRESOLVED_STATUSES)
    )


def select_finish_time(delivery_id: ColumnElement[str]) -> ScalarSelect[datetime]:
    return select(deliveries.c.finished_at).where(deliveries.c.id == delivery_id).scalar_subquery()
