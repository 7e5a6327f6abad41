"""Distributes the inboxes evenly across collector replicas, with one lease for each inbox."""

import math
from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import bindparam, select

from mailtable_core.context import Context
from mailtable_core.state.tables.shared import leases

_INBOX_LEASE_PREFIX = "inbox:"
# Each replica holds one such lease, so that the replicas can be counted.
_REPLICA_LEASE_PREFIX = "collector:"
_LIVE_LEASES_QUERY = select(leases.c.name, leases.c.holder).where(
    leases.c.expires_at > bindparam("now")
)


def get_lease_name(inbox_name: str) -> str:
    return _INBOX_LEASE_PREFIX + inbox_name


async def acquire_inbox_share(ctx: Context, inbox_names: Collection[str]) -> list[str]:
    """Acquire free leases up to this replica's share, release the rest, and return its inboxes."""
    manager = ctx.leases
    replica_lease = _REPLICA_LEASE_PREFIX + manager.holder
    if not manager.is_held(replica_lease):
        await manager.acquire(replica_lease)
    live_leases = await ctx.state.fetch_rows(_LIVE_LEASES_QUERY, now=datetime.now(UTC))
    foreign_leases = {lease.name for lease in live_leases if lease.holder != manager.holder}
    replica_count = 1 + sum(name.startswith(_REPLICA_LEASE_PREFIX) for name in foreign_leases)
    share_size = math.ceil(len(inbox_names) / replica_count)

    available = [name for name in inbox_names if get_lease_name(name) not in foreign_leases]
    assigned = [name for name in available if manager.is_held(get_lease_name(name))][:share_size]
    for name in available:
        is_needed = len(assigned) < share_size and name not in assigned
        if is_needed and await manager.acquire(get_lease_name(name)):
            assigned.append(name)

    inbox_leases = {row.name for row in live_leases if row.name.startswith(_INBOX_LEASE_PREFIX)}
    if surplus_leases := inbox_leases - foreign_leases - set(map(get_lease_name, assigned)):
        await manager.release(*surplus_leases)
    return assigned
