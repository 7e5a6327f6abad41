from alembic import context

from mailtable_core.state.schema import version_table

context.configure(
    connection=context.config.attributes["connection"], version_table=version_table.name
)
context.run_migrations()
