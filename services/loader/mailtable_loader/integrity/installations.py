"""Checks that a file does not replace rows that another installation loaded."""

from sqlalchemy import select

from mailtable_core.state.database import StateDatabase
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.integrity.ledger_writes import (
    WHOLE_TABLE_SCOPE,
    filter_last_transaction,
    list_ledger_writes,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.writing.ledger import compute_message_key
from mailtable_tables.errors import InvalidFileError

# The ledger is indexed by `received_at`, so the last write is searched among this many entries.
MAX_RECENT_ENTRIES = 20


async def check_other_installation(
    state: StateDatabase, db: DestinationConnection, plan: LoadPlan, generation_id: str
) -> InvalidFileError | None:
    """Return the reason to hold a file if `state` lacks the last write to the rows it replaces.

    Call it under the table's lock.
    """
    if not plan.feed.is_replacing:
        return None
    scope_keys = (plan.scope_key, WHOLE_TABLE_SCOPE) if plan.scope_values else ()
    recent_writes = await list_ledger_writes(
        db, plan.table, generation_id, scope_keys=scope_keys, limit=MAX_RECENT_ENTRIES
    )
    if not (writes := filter_last_transaction(recent_writes)):
        return None
    # Two mailboxes can yield equal delivery ids, so the mail's fingerprint is compared as well.
    delivery_ids = {write.delivery_id for write in writes}
    rows = await state.fetch_rows(
        select(deliveries.c.fingerprint).where(deliveries.c.id.in_(delivery_ids))
    )
    own_keys = {compute_message_key(generation_id, row.fingerprint) for row in rows}
    if any(write.message_key in own_keys for write in writes):
        return None
    return InvalidFileError(
        ReasonCode.SHARED_TABLE,
        f"Table {plan.table} was last loaded by feed {writes[-1].feed} of another installation, "
        "and this file would delete those rows. Give each installation its own table or its own "
        "constant in `metadata`. If that installation is retired, or this one lost its state, "
        "release the delivery.",
    )
