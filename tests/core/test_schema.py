import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect, text, update

from mailtable_core.context import open_context
from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings
from mailtable_core.state.schema import (
    HEAD_REVISION,
    read_schema_version,
    run_migrations,
    version_table,
)
from mailtable_core.state.tables import metadata
from tests.core.test_arrival_migration import create_release_schema


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    on_postgres = request.param == "postgres"
    url = request.getfixturevalue("postgres").create_database().url if on_postgres else None
    return Settings(home=tmp_path, database_url=url)


async def test_migrated_schema_equals_new_schema(settings):
    def read_partial_indexes(db):
        """Alembic compares no index's condition."""
        on_postgres = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'"
        sql = on_postgres if settings.database_url else "SELECT sql FROM sqlite_master"
        return {line for line in db.scalars(text(sql)) if " WHERE " in (line or "")}

    def rebuild_with_migrations(db):
        fresh = read_partial_indexes(db)
        metadata.drop_all(db)
        version_table.drop(db)
        run_migrations(db)
        assert read_partial_indexes(db) == fresh != set()
        db.execute(text("DROP TABLE mailtable_authenticated_senders"))  # Only 0.1.0 uses it.
        context = MigrationContext.configure(db, opts={"version_table": version_table.name})
        return read_schema_version(db), compare_metadata(context, metadata)

    async with open_context(settings) as ctx:
        assert await ctx.state.write(rebuild_with_migrations) == (HEAD_REVISION, [])


def test_services_of_the_previous_release_can_run_on_the_migrated_schema():
    def read_columns(db):
        return {
            (table_name, column["name"]): column
            for (_, table_name), columns in inspect(db).get_multi_columns().items()
            for column in columns
        }

    with create_engine("sqlite://").begin() as db:
        create_release_schema(db)
        before = read_columns(db)
        run_migrations(db)
        after = read_columns(db)

    assert before.keys() < after.keys()
    release_tables = {table_name for table_name, _ in before}
    added_columns = [after[key] for key in after.keys() - before.keys() if key[0] in release_tables]
    assert all(column["nullable"] or column["default"] for column in added_columns)
    assert after["mailtable_messages", "source_type"]["default"] == "'imap'"


async def test_newer_schema_is_rejected(settings):
    async with open_context(settings) as ctx:
        await ctx.state.execute(update(version_table).values(version_num="9999"))

    with pytest.raises(PermanentError, match="newer mailtable"):
        async with open_context(settings):
            pass
