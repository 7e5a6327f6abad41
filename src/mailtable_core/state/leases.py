"""Leases distribute work among replicas. Only `LeaseManager.require` guarantees exclusion."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache

from sqlalchemy import Connection, Insert, bindparam, delete, select, update

from mailtable_core.errors import TransientError
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.sql import build_dialect_insert
from mailtable_core.state.tables.shared import leases

# The parameters are those of `LeaseManager._build_owner_parameters`.
_IS_OWN_LEASE = leases.c.name.in_(bindparam("names")) & (leases.c.holder == bindparam("owner"))
_LOCK_LEASES = select(leases.c.name).where(_IS_OWN_LEASE).with_for_update()
_RENEW_LEASES = update(leases).where(_IS_OWN_LEASE).returning(leases.c.name)
_DELETE_LEASES = delete(leases).where(_IS_OWN_LEASE)


class LeaseLostError(TransientError):
    pass


class LeaseManager:
    def __init__(self, state: StateDatabase, holder: str, duration_seconds: float) -> None:
        self.holder = holder
        self._state = state
        self._duration = timedelta(seconds=duration_seconds)
        self._held_names: set[str] = set()

    async def acquire(self, name: str) -> bool:
        """Take or extend a lease. It is renewed until released, or until this process ends."""
        if is_acquired := await self._state.write(self._try_acquire, name):
            self._held_names.add(name)
        else:
            self._held_names.discard(name)
        return is_acquired

    def is_held(self, name: str) -> bool:
        """Return whether this process held the lease at its last renewal."""
        return name in self._held_names

    async def release(self, *names: str) -> None:
        self._held_names -= set(names)
        with suppress(TransientError):  # The lease then expires.
            await self._state.write(self._delete_leases, names)

    @asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[bool]:
        """Yield whether the lease was acquired, and release it on exit."""
        if not self._state.is_shared:
            yield True
            return
        if not await self.acquire(name):
            yield False
            return
        try:
            yield True
        finally:
            await self.release(name)

    def require(self, db: Connection, name: str) -> None:
        """Lock the lease's row in this transaction, or raise LeaseLostError."""
        if not self._state.is_shared:
            return
        if db.scalar(_LOCK_LEASES, self._build_owner_parameters([name])) is None:
            raise LeaseLostError(f"Another replica took over {name}.")

    async def renew_periodically(self) -> None:
        """Renew this process's leases until cancelled."""
        while True:
            await asyncio.sleep(self._duration.total_seconds() / 3)
            if names := set(self._held_names):
                with suppress(TransientError):
                    renewed_names = await self._state.write(self._renew_leases, names)
                    self._held_names -= names - renewed_names

    async def close(self) -> None:
        if self._held_names:
            await self.release(*self._held_names)

    def _build_owner_parameters(self, names: Iterable[str]) -> dict[str, object]:
        return {"names": list(names), "owner": self.holder}

    def _delete_leases(self, db: Connection, names: Iterable[str]) -> None:
        db.execute(_DELETE_LEASES, self._build_owner_parameters(names))

    def _renew_leases(self, db: Connection, names: Iterable[str]) -> set[str]:
        """Return the `names` that this process still holds."""
        statement = _RENEW_LEASES.values(expires_at=datetime.now(UTC) + self._duration)
        return set(db.scalars(statement, self._build_owner_parameters(names)))

    def _try_acquire(self, db: Connection, name: str) -> bool:
        now = datetime.now(UTC)
        parameters = {"name": name, "holder": self.holder, "expires_at": now + self._duration}
        statement = _build_acquire_statement(db.dialect.name)
        return db.execute(statement, parameters | {"now": now}).rowcount == 1


@cache
def _build_acquire_statement(dialect_name: str) -> Insert:
    insert = build_dialect_insert(dialect_name, leases)
    lease_values = {"holder": insert.excluded.holder, "expires_at": insert.excluded.expires_at}
    is_own, is_expired = (
        leases.c.holder == insert.excluded.holder,
        leases.c.expires_at < bindparam("now"),
    )
    return insert.on_conflict_do_update(
        index_elements=["name"], set_=lease_values, where=is_own | is_expired
    )
