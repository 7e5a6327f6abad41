"""Selects the deliveries that a reload or an undo covers, in replay order."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, fields
from enum import Enum, auto
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, false, or_, select, tuple_

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.rpc.reload_jobs import ReloadRequest
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import NO_ATTACHMENT, Delivery, TargetTable
from mailtable_loader.repositories.delivery_order import ORDER_TIME
from mailtable_loader.repositories.delivery_queue import SELECT_DELIVERIES, build_target_filter
from mailtable_loader.writing.load_order import LoadOrder

# `_delivery_id` has no index, so each page costs a scan of the table.
PAGE_MESSAGE_COUNT = 2000

Condition = ColumnElement[bool]

_ORDER = (ORDER_TIME, deliveries.c.uid, deliveries.c.message_id)
_IS_LOADED = deliveries.c.status == DeliveryStatus.LOADED
# In `append` mode, a superseded delivery is one that a user chose to replace.
_IS_SUPERSEDED_BY_NEWER = (deliveries.c.status == DeliveryStatus.SUPERSEDED) & (
    deliveries.c.mode != "append"
)


class ReplayRole(Enum):
    REWRITE = auto()  # The request selects the delivery.
    RESTORE = auto()  # Replayed, because selected deliveries may have overwritten its rows.
    REMOVE = auto()  # The delivery is withdrawn.


@dataclass(eq=False)
class SelectedDelivery:
    delivery: Delivery
    status: str
    row_count: int
    reason: str | None
    reason_code: str | None
    has_other_target: bool  # Its target is not the feed's current table.
    role: ReplayRole = ReplayRole.REWRITE
    table_row_count: int = 0  # Its rows in the table before the reload.
    has_ledger_entries: bool = False

    @property
    def is_original_pruned(self) -> bool:
        return self.delivery.part != NO_ATTACHMENT and not self.delivery.original_key

    @property
    def load_order(self) -> LoadOrder:
        return LoadOrder(self.delivery.report_date, self.delivery.arrival_key)


@dataclass(frozen=True)
class ReloadSelection:
    request: ReloadRequest
    target: TargetTable
    feeds: Mapping[str, Feed]  # Every feed that writes the table.
    other_feed_roles: Mapping[str, ReplayRole]  # The other feeds that must be replayed too.

    async def iter_withdrawn_pages(
        self, state: StateDatabase
    ) -> AsyncIterator[list[SelectedDelivery]]:
        """Yield the undone delivery, or the withdrawn ones, whose rows a backup can bring back."""
        request = self.request
        if request.undo_id:
            condition = deliveries.c.id == request.undo_id
        elif request.delivery_ids:
            return
        else:
            condition = (deliveries.c.feed == request.feed) & (
                deliveries.c.status == DeliveryStatus.WITHDRAWN
            )
            condition &= build_target_filter(deliveries, self.target)
        async for page in self._read_pages(state, condition):
            for selected in page:
                selected.role = ReplayRole.REMOVE
            yield page

    async def iter_replayed_pages(
        self, state: StateDatabase, *, newest_first: bool
    ) -> AsyncIterator[list[SelectedDelivery]]:
        """Yield the loaded deliveries, and then the others, which are checked against them."""
        own_role = ReplayRole.RESTORE if self.request.undo_id else ReplayRole.REWRITE
        roles = {self.request.feed: own_role, **self.other_feed_roles}
        is_in_table = build_target_filter(deliveries, self.target) & (
            _IS_LOADED | _IS_SUPERSEDED_BY_NEWER
        )
        condition = or_(
            (deliveries.c.feed == self.request.feed)
            & await self._build_request_filter(state, is_in_table),
            deliveries.c.feed.in_(self.other_feed_roles) & is_in_table,
        )
        condition &= deliveries.c.part != PENDING_LINK_PART  # Only a retry downloads a link.
        is_in_loaded_unit = _IS_LOADED | self._build_loaded_sibling_filter()
        for unit_condition, descending in (
            (is_in_loaded_unit, newest_first),
            (~is_in_loaded_unit, False),
        ):
            async for page in self._read_pages(
                state, condition & unit_condition, descending=descending
            ):
                for selected in page:
                    selected.role = roles[selected.delivery.feed]
                yield page

    async def _build_request_filter(
        self, state: StateDatabase, is_in_table: Condition
    ) -> Condition:
        request, feed = self.request, self.feeds[self.request.feed]
        is_requested = deliveries.c.id.in_(request.delivery_ids)
        if request.undo_id:
            is_other_delivery = is_in_table & (deliveries.c.id != request.undo_id)
            if feed.mode == "replace":
                return is_other_delivery & await self._build_newest_filter(state, is_other_delivery)
            return is_requested if feed.mode == "append" else is_other_delivery
        is_eligible = (
            _IS_LOADED | _IS_SUPERSEDED_BY_NEWER | (deliveries.c.status == DeliveryStatus.HELD)
        )
        if feed.mode != "append":
            is_eligible |= deliveries.c.status == DeliveryStatus.DUPLICATE
        if not request.delivery_ids:
            since = [deliveries.c.received_at >= request.since] if request.since else []
            return and_(is_eligible, *since)
        requested_message_ids = select(deliveries.c.message_id).where(is_requested).correlate(None)
        is_sibling = (
            deliveries.c.message_id.in_(requested_message_ids) if feed.is_replacing else false()
        )
        return (is_requested & (deliveries.c.status != DeliveryStatus.WAITING)) | (
            is_sibling & is_eligible
        )

    async def _build_newest_filter(self, state: StateDatabase, candidates: Condition) -> Condition:
        """Return a filter for the newest loaded message, and for newer superseded messages."""
        candidates &= deliveries.c.feed == self.request.feed
        newest = None
        async for page in self._read_pages(state, candidates & _IS_LOADED):
            for selected in page:
                if newest is None or selected.load_order.is_after(newest.load_order):
                    newest = selected
        message_ids = [newest.delivery.message_id] if newest else []
        async for page in self._read_pages(state, candidates & ~_IS_LOADED):
            message_ids += [
                selected.delivery.message_id
                for selected in page
                if newest is None or selected.load_order.is_after(newest.load_order)
            ]
        return deliveries.c.message_id.in_(message_ids)

    def _build_loaded_sibling_filter(self) -> Condition:
        """Match deliveries whose message has a loaded file: its files replace rows atomically."""
        sibling = deliveries.alias().c
        replacing_feeds = [name for name, feed in self.feeds.items() if feed.is_replacing]
        return deliveries.c.feed.in_(replacing_feeds) & exists().where(
            sibling.message_id == deliveries.c.message_id,
            sibling.feed == deliveries.c.feed,
            sibling.status == DeliveryStatus.LOADED,
        )

    async def _read_pages(
        self, state: StateDatabase, condition: Condition, *, descending: bool = False
    ) -> AsyncIterator[list[SelectedDelivery]]:
        cursor = None
        while True:
            page, cursor = await state.read(_read_page, self.target, condition, cursor, descending)
            if page:
                yield page
            if cursor is None:
                return


def find_overlapping_upserts(feeds: Mapping[str, Feed], feed_name: str) -> Collection[str]:
    """Return the other feeds that may update the same rows as `feed_name`."""
    feed = feeds[feed_name]
    return [
        name
        for name, other in feeds.items()
        if name != feed_name
        and other.mode == feed.mode == "upsert"
        and all(
            other.constants.get(column, value) == value
            for column, value in feed.constants.items()
            if column in feed.key
        )
    ]


def has_unchanged_target_and_mode(
    db: Connection, target: TargetTable, modes: Mapping[str, str]
) -> bool:
    """Return whether each feed in `modes` loaded only `target`, and only in its current mode."""
    return not any(
        db.scalar(
            select(deliveries.c.id)
            .where(deliveries.c.feed == feed, deliveries.c.status == DeliveryStatus.LOADED)
            .where((deliveries.c.mode != mode) | ~build_target_filter(deliveries, target))
            .limit(1)
        )
        for feed, mode in modes.items()
    )


def list_former_tables(db: Connection, target: TargetTable, feed: str) -> Collection[str]:
    """Return the other tables that have loaded deliveries of `feed`."""
    query = select(
        deliveries.c.destination, deliveries.c.table_schema, deliveries.c.table_name
    ).where(
        deliveries.c.feed == feed,
        deliveries.c.status == DeliveryStatus.LOADED,
        ~build_target_filter(deliveries, target),
    )
    return [str(TargetTable.from_columns(*row)) for row in db.execute(query.distinct())]


def _read_page(
    db: Connection,
    target: TargetTable,
    condition: Condition,
    cursor: tuple[Any, ...] | None,
    descending: bool,
) -> tuple[list[SelectedDelivery], tuple[Any, ...] | None]:
    """Return whole messages after `cursor`, and the next cursor if there may be more."""
    if cursor:
        condition &= tuple_(*_ORDER) < cursor if descending else tuple_(*_ORDER) > cursor
    order = [column.desc() if descending else column for column in _ORDER]
    key_query = select(*_ORDER).join_from(
        deliveries, message_view, message_view.c.id == deliveries.c.message_id
    )
    keys = db.execute(key_query.where(condition).order_by(*order).limit(PAGE_MESSAGE_COUNT)).all()
    query = (
        SELECT_DELIVERIES.order_by(None)
        .add_columns(deliveries.c.status, deliveries.c.rows, deliveries.c.reason)
        .add_columns(deliveries.c.reason_code, ~build_target_filter(deliveries, target))
        .where(condition, deliveries.c.message_id.in_({key[-1] for key in keys}))
        .order_by(*order, deliveries.c.feed, deliveries.c.part)
    )
    field_count, page = len(fields(Delivery)), []
    for row in db.execute(query):
        status, row_count, reason, reason_code, has_other_target = row[field_count:]
        delivery = Delivery(*row[:field_count])
        page.append(
            SelectedDelivery(
                delivery=delivery,
                status=status,
                row_count=row_count or 0,
                reason=reason,
                reason_code=reason_code,
                has_other_target=bool(has_other_target),
            )
        )
    return page, tuple(keys[-1]) if len(keys) == PAGE_MESSAGE_COUNT else None
