"""Print the Alembic operations that take the migrated schema to the one in the code."""

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from mailtable_core.state.schema import run_migrations, version_table
from mailtable_core.state.tables import metadata
from mailtable_core.state.tables.base import UtcDateTime, add_postgres_index_options


def render_item(kind, item, _):
    # A migration must not import the tables, which go on changing.
    return (
        "sa.DateTime(timezone=True)" if kind == "type" and isinstance(item, UtcDateTime) else False
    )


add_postgres_index_options()
with create_engine("sqlite://").begin() as db:
    run_migrations(db)
    context = MigrationContext.configure(db, opts={"version_table": version_table.name})
    operations = produce_migrations(context, metadata).upgrade_ops
    print(render_python_code(operations, render_item=render_item, render_as_batch=True))
