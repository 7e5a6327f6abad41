"""The settings, state database and clients that services and operations share."""

import socket
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from uuid import uuid4

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.queries.catalog import read_catalog
from mailtable_core.queries.inboxes import read_ingestion_paused
from mailtable_core.secrets import SecretCipher
from mailtable_core.settings import Settings
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.installation import require_same_keys, require_shared_settings
from mailtable_core.state.leases import LeaseManager
from mailtable_core.state.schema import HEAD_REVISION, ensure_schema, read_schema_version
from mailtable_core.storage.factory import open_original_store


class Context:
    def __init__(self, settings: Settings, state: StateDatabase) -> None:
        self.settings = settings
        self.state = state
        self.cipher = SecretCipher(settings)
        self.address_policy = AddressPolicy(settings)
        self.originals = open_original_store(settings)
        # On one machine a file lock allows one process per service, so a restarted process reuses
        # the holder id and does not wait for its own leases to expire.
        process_id = uuid4() if settings.kafka_servers else settings.home.resolve()
        self.leases = LeaseManager(
            state, f"{socket.gethostname()}:{process_id}", settings.lease_seconds
        )
        self.now: Callable[[], datetime] = lambda: datetime.now(UTC)
        # Counts for this process's progress bar and final summary.
        self.run_stats: Counter[str] = Counter()
        self._catalog = Catalog()

    async def get_catalog(self) -> Catalog:
        """Return the current definitions: the same object until one of them changes."""
        self._catalog = await self.state.read(read_catalog, self._catalog)
        return self._catalog

    async def is_ingestion_paused(self) -> bool:
        return await self.state.read(
            read_ingestion_paused, email_enabled=self.settings.email_enabled
        )


def _open_state(settings: Settings) -> StateDatabase:
    if settings.database_url is None:
        from mailtable_core.state.sqlite import SqliteState

        return SqliteState(settings.home / "state.db")
    url = settings.database_url.get_secret_value()
    if not url.startswith("postgres"):
        raise PermanentError("MAILTABLE_DATABASE_URL must be postgresql://…, or unset for SQLite.")
    from mailtable_core.state.postgres import PostgresState

    return PostgresState(url, settings)


@asynccontextmanager
async def open_context(settings: Settings, *, prepare_state: bool = True) -> AsyncIterator[Context]:
    """Open a context. With `prepare_state=False`, the caller must call `prepare_context`."""
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise PermanentError(f"Cannot create {settings.home}: {error.strerror}.") from None
    state = _open_state(settings)
    try:
        ctx = Context(settings, state)
        if prepare_state:
            await prepare_context(ctx)
        yield ctx
    finally:
        await state.close()


async def prepare_context(ctx: Context) -> None:
    """Ensure the current schema, and verify that the settings match the installation."""
    require_shared_settings(ctx.settings)
    await prepare_schema(ctx)
    if ctx.settings.database_url:
        await require_same_keys(ctx.state, ctx.cipher)


async def prepare_schema(ctx: Context) -> None:
    if ctx.settings.auto_migrate:
        await ensure_schema(ctx.state)
    elif (schema_version := await ctx.state.read(read_schema_version)) != HEAD_REVISION:
        raise TransientError(
            f"State has schema {schema_version or 'none'}, and this version needs {HEAD_REVISION}. "
            "Run `mailtable migrate`, or let services do it with MAILTABLE_AUTO_MIGRATE."
        )
