"""Verifies that all processes of an installation share the same state, keys and originals."""

from uuid import uuid4

from sqlalchemy import Column, Connection, func, select

from mailtable_core.errors import PermanentError
from mailtable_core.secrets import SecretCipher
from mailtable_core.settings import Settings, get_variable_name
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.shared import installation
from mailtable_core.storage.base import OriginalStore

_REQUIRED_CLUSTER_SETTINGS = {
    "database_url": "a Postgres database, since no replica can see another's SQLite file",
    "originals_url": "s3://bucket/prefix or a shared volume, so that loaders find the mail",
    "secret_keys": "the same key everywhere; `mailtable keys new` makes one",
}
_KEY_PROOF_COLUMN = installation.c.sealed_proof
_STORE_MARKER_COLUMN = installation.c.originals_marker


def require_shared_settings(settings: Settings) -> None:
    if not settings.kafka_servers:
        return
    fixes = [
        f"Set {get_variable_name(name)} to {description}."
        for name, description in _REQUIRED_CLUSTER_SETTINGS.items()
        if not getattr(settings, name)
    ]
    if fixes:
        raise PermanentError("\n".join(["With Kafka, this set-up would lose data.", *fixes]))


async def require_same_keys(state: StateDatabase, cipher: SecretCipher) -> None:
    proof = await state.read(_read_installation_value, _KEY_PROOF_COLUMN)
    proof = proof or await state.write(
        _store_installation_value, _KEY_PROOF_COLUMN, cipher.encrypt("mailtable")
    )
    try:
        cipher.decrypt(proof)
    except PermanentError:
        cipher.encrypt("")  # A malformed key has its own error.
        raise PermanentError(
            "MAILTABLE_SECRET_KEYS lacks the key that this installation uses. Give every process "
            "the same keys. If that key is permanently lost, run `mailtable adopt keys`."
        ) from None


async def require_same_originals(state: StateDatabase, originals: OriginalStore) -> None:
    marker = await state.read(_read_installation_value, _STORE_MARKER_COLUMN)
    # Of replicas that start together, one marker wins, and the others must be able to see it.
    marker = marker or await state.write(
        _store_installation_value, _STORE_MARKER_COLUMN, await _write_store_marker(originals)
    )
    # Creates the directory, so that its absence is not reported as an outage.
    await originals.put({})
    if not await originals.find_existing([marker]):
        raise PermanentError(
            f"The store of originals is not the one that this installation uses: it lacks "
            f"{marker}. Set MAILTABLE_ORIGINALS_URL to one bucket or shared volume everywhere. "
            "If that store is permanently lost, run `mailtable adopt originals`."
        )


async def get_installation_id(state: StateDatabase) -> str:
    """Return the id that all processes of this state share. The first call generates it."""
    column = installation.c.installation_id
    return await state.read(_read_installation_value, column) or await state.write(
        _store_installation_value, column, str(uuid4())
    )


async def adopt_keys(state: StateDatabase, cipher: SecretCipher) -> None:
    await state.write(
        _store_installation_value, _KEY_PROOF_COLUMN, cipher.encrypt("mailtable"), replace=True
    )


async def adopt_originals(state: StateDatabase, originals: OriginalStore) -> None:
    await state.write(
        _store_installation_value,
        _STORE_MARKER_COLUMN,
        await _write_store_marker(originals),
        replace=True,
    )


async def _write_store_marker(originals: OriginalStore) -> str:
    marker = f"installation-{uuid4()}"
    await originals.put({marker: b"mailtable knows its store of originals by this file.\n"})
    return marker


def _read_installation_value(db: Connection, column: Column[str]) -> str | None:
    return db.scalar(select(column))


def _store_installation_value(
    db: Connection, column: Column[str], value: str, replace: bool = False
) -> str:
    """Store `value` if `column` is NULL or `replace` is set. Return the stored value."""
    updated_values = {column.name: value if replace else func.coalesce(column, value)}
    insert = build_upsert(db, installation).values({"id": 1, column.name: value})
    insert = insert.on_conflict_do_update(index_elements=["id"], set_=updated_values)
    return db.execute(insert.returning(column)).scalar_one()
