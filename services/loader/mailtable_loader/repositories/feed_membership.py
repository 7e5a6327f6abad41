"""Compares a table's stored deliveries with a feed's present match rules."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, exists, select, update

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.queries.mail.message_matching import match_for_loading
from mailtable_core.queries.mail.routing_inputs import read_match_inputs
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.delivery_queue import build_target_filter

_PAGE_SIZE = 2000
_TABLE_HISTORY_STATUSES = (
    DeliveryStatus.LOADED,
    DeliveryStatus.SUPERSEDED,
    DeliveryStatus.WITHDRAWN,
)


def adopt_orphaned_deliveries(
    db: Connection, catalog: Catalog, feed_name: str, target: TargetTable
) -> None:
    """Assign to `feed_name` the deliveries to `target` that it made under a former name.

    A renamed feed is a deleted feed plus a new one. Without its earlier deliveries, an undo would
    have nothing to restore, and a reload would leave their rows as they are.
    """
    if (feed := catalog.feeds.get(feed_name)) is None:
        return
    is_in_target = build_target_filter(deliveries, target)
    feed_names = db.scalars(select(deliveries.c.feed).where(is_in_target).distinct())
    if not (deleted_names := [name for name in feed_names if name not in catalog.feeds]):
        return
    own = deliveries.alias().c
    has_own_delivery = exists().where(
        own.message_id == deliveries.c.message_id,
        own.part == deliveries.c.part,
        own.feed == feed_name,
        own.status != DeliveryStatus.DUPLICATE,
    )
    is_orphan = (
        is_in_target
        & deliveries.c.feed.in_(deleted_names)
        & deliveries.c.status.in_(_TABLE_HISTORY_STATUSES)
        & ~has_own_delivery
    )
    replaces_whole_table = feed.mode == "replace" and not feed.constants
    for page in _evaluate_deliveries(db, feed_name, feed, is_orphan):
        ids = [delivery_id for delivery_id, is_match in page if is_match or replaces_whole_table]
        db.execute(update(deliveries).where(deliveries.c.id.in_(ids)).values(feed=feed_name))


def list_unmatched_deliveries(db: Connection, feed_name: str, feed: Feed) -> list[str]:
    """Return the ids of the feed's loaded deliveries that its present rules would not select."""
    is_loaded = (deliveries.c.feed == feed_name) & (deliveries.c.status == DeliveryStatus.LOADED)
    pages = _evaluate_deliveries(db, feed_name, feed, is_loaded)
    return [delivery_id for page in pages for delivery_id, is_match in page if not is_match]


def _evaluate_deliveries(
    db: Connection, feed_name: str, feed: Feed, condition: ColumnElement[bool]
) -> Iterator[list[tuple[str, bool]]]:
    """Yield pages of delivery ids, each with whether `feed` selects that file."""
    query = select(
        deliveries.c.id, deliveries.c.message_id, deliveries.c.part, deliveries.c.received_at
    )
    query, last_id = query.where(condition).order_by(deliveries.c.id).limit(_PAGE_SIZE), ""
    while rows := db.execute(query.where(deliveries.c.id > last_id)).all():
        last_id, page = rows[-1].id, []
        message_ids = list({row.message_id for row in rows})
        mails = {mail.id: mail for mail in read_match_inputs(db, message_ids)}
        for row in rows:
            mail = mails.get(row.message_id)
            result = match_for_loading(feed_name, feed, mail, row.received_at) if mail else None
            is_match = (
                result is not None
                and result.failed_rule is None
                and (row.part < 0 or any(file.part == row.part for file in result.files))
            )
            page.append((row.id, is_match))
        yield page
