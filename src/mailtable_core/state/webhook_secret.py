"""The installation's default secret for signing webhooks."""

import os
from base64 import b64encode

from sqlalchemy import Connection, select

from mailtable_core.secrets import SecretCipher
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.sql import build_upsert, upsert_rows
from mailtable_core.state.tables.shared import signing_secrets


async def get_or_create_webhook_secret(state: StateDatabase, cipher: SecretCipher) -> str:
    """Return the secret that signs the webhooks of feeds without a `reminder_secret`."""
    ciphertext = await state.read(_read_ciphertext)
    if ciphertext is None:
        new_secret = f"whsec_{b64encode(os.urandom(32)).decode()}"
        ciphertext = await state.write(_insert_if_missing, cipher.encrypt(new_secret))
    return cipher.decrypt(ciphertext)


async def store_webhook_secret(state: StateDatabase, cipher: SecretCipher, secret: str) -> None:
    row = {"id": 1, "sealed_secret": cipher.encrypt(secret)}
    await state.write(upsert_rows, signing_secrets, [row])


def _read_ciphertext(db: Connection) -> str | None:
    ciphertext: str | None = db.scalar(select(signing_secrets.c.sealed_secret))
    return ciphertext


def _insert_if_missing(db: Connection, ciphertext: str) -> str:
    """Return the stored ciphertext, which is another process's if that inserted first."""
    statement = build_upsert(db, signing_secrets).values(id=1, sealed_secret=ciphertext)
    db.execute(statement.on_conflict_do_nothing())
    return str(_read_ciphertext(db))
