"""The text columns that `on_new_column: add` has added to each feed."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import Connection

from mailtable_contracts.read_options import Column
from mailtable_core.queries.learned_columns import read_learned_headers
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.loader import learned_columns


def read_learned_columns(db: Connection, feed_name: str) -> list[Column]:
    headers_by_name = read_learned_headers(db, feed_name)
    return [Column(name=name, source=header) for name, header in headers_by_name.items()]


def store_learned_columns(
    db: Connection, feed_name: str, headers_by_name: Mapping[str, str], now: datetime
) -> None:
    learned_headers = {column.header for column in read_learned_columns(db, feed_name)}
    for name, header in headers_by_name.items():
        if header not in learned_headers:
            row = {"feed": feed_name, "name": name, "source": header, "learned_at": now}
            db.execute(build_upsert(db, learned_columns).on_conflict_do_nothing(), row)
