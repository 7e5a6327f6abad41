"""A transaction that holds the sla lock, so that only one replica makes each decision."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.catalog import read_catalog
from mailtable_sla.repositories.lock import acquire_sla_lock


class SlaTransaction(NamedTuple):
    ctx: Context
    db: Connection
    catalog: Catalog
    now: datetime

    def get_feed_created_at(self, feed_name: str) -> datetime:
        return self.catalog.get_entry("feeds", feed_name).created_at

    def build_console_url(self, path: str) -> str:
        return f"{self.ctx.settings.console_url}/{path}"


def begin_sla_transaction(db: Connection, ctx: Context, cached_catalog: Catalog) -> SlaTransaction:
    acquire_sla_lock(db)
    # Read the catalog after locking: another replica may have acted on newer definitions.
    return SlaTransaction(ctx, db, read_catalog(db, cached_catalog), ctx.now())


async def run_sla_transaction(
    ctx: Context, apply_changes: Callable[[SlaTransaction], None]
) -> None:
    catalog = await ctx.get_catalog()
    await ctx.state.write(lambda db: apply_changes(begin_sla_transaction(db, ctx, catalog)))
