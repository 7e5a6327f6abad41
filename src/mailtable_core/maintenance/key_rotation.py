"""Re-encrypts the stored secrets of all services in one transaction."""

from sqlalchemy import Connection, select, update

from mailtable_core.definitions.catalog import CATALOG_REVISION
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.secrets import SecretCipher
from mailtable_core.state.counters import increment_counter
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables import metadata
from mailtable_core.state.tables.shared import definitions


def reencrypt_secrets(db: Connection, cipher: SecretCipher) -> int:
    """Encrypt every stored secret with the newest key, and return their count."""
    increment_counter(db, CATALOG_REVISION)
    send_signal(db, CATALOG_REVISION)
    cipher.add_key()  # Under the counter's row lock, or concurrent rotations could lose a key.
    return _reencrypt_definitions(db, cipher) + _reencrypt_columns(db, cipher)


def _reencrypt_definitions(db: Connection, cipher: SecretCipher) -> int:
    secret_count = 0
    for row in db.execute(select(definitions)).all():
        secrets = {
            key: {"sealed": cipher.reencrypt(value["sealed"])}
            for key, value in find_secret_values(row.kind, row.spec).items()
            if "sealed" in value
        }
        if secrets:
            statement = update(definitions).filter_by(kind=row.kind, name=row.name)
            spec = replace_secret_values(row.spec, secrets)
            db.execute(statement.values(spec=spec, version=row.version + 1))
            secret_count += len(secrets)
    return secret_count


def _reencrypt_columns(db: Connection, cipher: SecretCipher) -> int:
    """Outside the definitions, all ciphertext is in columns whose names start with `sealed_`."""
    secret_count = 0
    for table in metadata.tables.values():
        encrypted_columns = [column for column in table.c if column.name.startswith("sealed_")]
        for column in encrypted_columns:
            for ciphertext in db.scalars(select(column).where(column.is_not(None))).all():
                statement = update(table).where(column == ciphertext)
                db.execute(statement.values({column: cipher.reencrypt(ciphertext)}))
                secret_count += 1
    return secret_count
