"""Creates or migrates the state schema."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, func, insert, inspect, select

from mailtable_core.errors import PermanentError
from mailtable_core.state.database import StateDatabase
from mailtable_core.state.tables import metadata
from mailtable_core.state.tables.base import add_postgres_index_options

MIGRATIONS_DIRECTORY = Path(__file__).with_name("migrations")
HEAD_REVISION = "0002"

version_table = Table(
    "mailtable_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def read_schema_version(db: Connection) -> str | None:
    return db.scalar(select(version_table)) if inspect(db).has_table(version_table.name) else None


async def ensure_schema(state: StateDatabase) -> None:
    if await state.read(read_schema_version) != HEAD_REVISION:
        await state.write(_create_or_upgrade)


def _create_or_upgrade(db: Connection) -> None:
    if db.dialect.name == "postgresql":  # Replicas start together.
        db.execute(select(func.pg_advisory_xact_lock(func.hashtext(version_table.name))))
        add_postgres_index_options()
    stored_version = read_schema_version(db)
    if stored_version is None:
        # Faster than importing Alembic. A test verifies that it equals the migrated schema.
        metadata.create_all(db)
        version_table.create(db)
        db.execute(insert(version_table).values(version_num=HEAD_REVISION))
    elif stored_version > HEAD_REVISION:
        raise PermanentError(
            f"State has schema {stored_version}, from a newer mailtable. Upgrade this one."
        )
    elif stored_version < HEAD_REVISION:
        run_migrations(db)


def run_migrations(db: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY))
    command.upgrade(config, "head")
