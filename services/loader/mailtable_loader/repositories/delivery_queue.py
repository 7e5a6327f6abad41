"""Queries for waiting deliveries, oldest first."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, and_, bindparam, select

from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.state.tables.loader import (
    deliveries,
)
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.batches import MAX_BATCH_DELIVERIES, MAX_SMALL_BYTES, split_deliveries
from mailtable_loader.models import Delivery, TargetTable
from mailtable_loader.repositories.delivery_order import select_possibly_newer_delivery_id
from mailtable_loader.repositories.sender_authentication import select_first_pass_time

_MAX_ID_PARAMETERS = 1000
_IS_WAITING = deliveries.c.status == DeliveryStatus.WAITING
# The columns are in the order of the fields of `Delivery`.
SELECT_DELIVERIES: Select[*tuple[Any, ...]] = (
    select(
        deliveries.c.id,
        deliveries.c.feed,
        deliveries.c.message_id,
        deliveries.c.part,
        deliveries.c.filename,
        deliveries.c.size,
        deliveries.c.sha256,
        deliveries.c.mode,
        deliveries.c.granted,
        deliveries.c.waived,
        deliveries.c.received_at,
        deliveries.c.uid,
        deliveries.c.fingerprint,
        message_view.c.sender,
        message_view.c.subject,
        message_view.c.authentication,
        message_view.c.problem,
        message_view.c.original,
        select_first_pass_time(deliveries.c.feed).label("first_dmarc_pass_at"),
        message_view.c.original_sent_at,
        select_possibly_newer_delivery_id(deliveries.c.feed).label("possibly_newer_delivery_id"),
        deliveries.c.order_at,
        deliveries.c.report_date,
        deliveries.c.reload_count,
        deliveries.c.payload_key,
        (message_view.c.verified_address != message_view.c.sender).label("is_trusted_forward"),
        message_view.c.size.label("message_size"),
    )
    .join_from(deliveries, message_view, message_view.c.id == deliveries.c.message_id)
    .order_by(
        deliveries.c.received_at,
        deliveries.c.uid,
        deliveries.c.message_id,
        deliveries.c.feed,
        deliveries.c.part,
    )
)


def build_target_filter(table: Table, target: TargetTable) -> ColumnElement[bool]:
    return (
        (table.c.destination == target.destination)
        & (table.c.table_schema == target.table.schema)
        & (table.c.table_name == target.table.name)
    )


def build_target_parameter_filter(table: Table) -> ColumnElement[bool]:
    """Like `build_target_filter`, for a statement that is built once and executed often.

    Its parameters are `TargetTable.to_columns()`.
    """
    names = ("destination", "table_schema", "table_name")
    return and_(*(table.c[name] == bindparam(name) for name in names))


_IS_WAITING_FOR_TARGET = _IS_WAITING & build_target_parameter_filter(deliveries)
_QUEUE_QUERY = SELECT_DELIVERIES.where(
    _IS_WAITING_FOR_TARGET, deliveries.c.part != PENDING_LINK_PART
)
_QUEUE_HEAD_QUERY = _QUEUE_QUERY.where(deliveries.c.id.not_in(bindparam("ids"))).limit(
    bindparam("limit")
)
_MESSAGE_QUEUE_QUERY = _QUEUE_QUERY.where(deliveries.c.message_id == bindparam("message_id"))
_WAITING_FEEDS_QUERY = select(deliveries.c.feed).where(_IS_WAITING_FOR_TARGET).distinct()
_LARGE_FILE_QUERY = (
    select(deliveries.c.id)
    .where(_IS_WAITING_FOR_TARGET, deliveries.c.size > MAX_SMALL_BYTES)
    .limit(1)
)


def build_waiting_filter(target: TargetTable) -> ColumnElement[bool]:
    return _IS_WAITING & build_target_filter(deliveries, target)


def list_targets(db: Connection, condition: ColumnElement[bool]) -> list[TargetTable]:
    """Return the distinct targets of the deliveries that match `condition`."""
    query = (
        select(deliveries.c.destination, deliveries.c.table_schema, deliveries.c.table_name)
        .where(condition)
        .distinct()
    )
    return [TargetTable.from_columns(*row) for row in db.execute(query)]


def list_waiting_targets(
    db: Connection, delivery_ids: Collection[str] | None = None
) -> list[TargetTable]:
    if delivery_ids is None:
        return list_targets(db, _IS_WAITING)
    return list_targets(db, _IS_WAITING & deliveries.c.id.in_(delivery_ids))


def list_waiting_feeds(db: Connection, target: TargetTable) -> list[str]:
    return list(db.scalars(_WAITING_FEEDS_QUERY, target.to_columns()))


def has_large_waiting_file(db: Connection, target: TargetTable) -> bool:
    return db.scalar(_LARGE_FILE_QUERY, target.to_columns()) is not None


def read_next_batch(
    db: Connection, target: TargetTable, excluded_ids: Collection[str]
) -> list[Delivery]:
    """Return the oldest waiting deliveries of one feed. A message is never split."""
    # A statement's parameters are limited, so the remaining ids are filtered below.
    ids = list(islice(excluded_ids, _MAX_ID_PARAMETERS))
    parameters, limit = target.to_columns(), MAX_BATCH_DELIVERIES + len(excluded_ids) - len(ids)
    rows = list(db.execute(_QUEUE_HEAD_QUERY, {**parameters, "ids": ids, "limit": limit}).all())
    if len(rows) == limit:
        last_message_id = rows[-1].message_id
        rows = [row for row in rows if row.message_id != last_message_id]
        rows += db.execute(_MESSAGE_QUEUE_QUERY, {**parameters, "message_id": last_message_id})
    candidates = (Delivery(*row) for row in rows if row.id not in excluded_ids)
    return next(split_deliveries(_iter_compatible_deliveries(candidates)), [])


def _iter_compatible_deliveries(candidates: Iterable[Delivery]) -> Iterator[Delivery]:
    """Yield the deliveries that can share a load plan with the oldest one."""
    get_plan_key = attrgetter("feed", "mode", "is_granted")
    oldest = None
    for delivery in candidates:
        oldest = oldest or delivery
        if get_plan_key(delivery) == get_plan_key(oldest):
            yield delivery
        elif "upsert" in (oldest.mode, delivery.mode):
            return  # Only an upsert can change another feed's rows, so only it must stay in order.
