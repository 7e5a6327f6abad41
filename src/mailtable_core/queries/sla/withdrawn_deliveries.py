"""Reads the table and file of withdrawn deliveries."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from mailtable_core.state.tables.loader import deliveries


class WithdrawnDelivery(NamedTuple):
    """Each field has the name of its column."""

    id: str
    destination: str
    table_schema: str
    table_name: str
    mode: str
    sha256: str
    received_at: datetime
    rows: int | None  # None if it was never loaded.


def read_withdrawn_deliveries(
    db: Connection, delivery_ids: Collection[str]
) -> dict[str, WithdrawnDelivery]:
    columns = [deliveries.c[name] for name in WithdrawnDelivery._fields]
    rows = db.execute(select(*columns).where(deliveries.c.id.in_(delivery_ids)))
    return {row.id: WithdrawnDelivery(*row) for row in rows}
