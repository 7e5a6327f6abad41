"""Alembic revisions of the state schema, and the data migrations that they call."""
