"""Corrects ledger entries that are dated in the future, and would supersede all later messages."""

from sqlalchemy import select

from mailtable_core.context import Context
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.state.tables.loader import deliveries
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.repositories.delivery_order import ORDER_TIME
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.table_snapshot import TableSnapshot


async def repair_future_entries(
    ctx: Context, db: DestinationConnection, snapshot: TableSnapshot
) -> None:
    """Set each entry's time to its delivery's time in the state database, or to its load time."""
    if not (registration := snapshot.registration):
        return
    ledger = Ledger(db, snapshot.table)
    query = select(ORDER_TIME).join_from(
        deliveries, message_view, message_view.c.id == deliveries.c.message_id
    )
    for entry in await ledger.list_future_entries(registration.generation_id):
        rows = await ctx.state.fetch_rows(query.where(deliveries.c.id == entry.delivery_id))
        order_time = rows[0][0] if rows else None
        if order_time != entry.received_at:
            async with db.transaction():
                await ledger.set_received_at(entry, order_time)
