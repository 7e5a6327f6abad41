"""A pytest plugin that saves CPU in the test process. Child processes are not affected."""

import gc
import os
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import pytest
from argon2 import PasswordHasher, profiles
from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import create_async_engine

from mailtable_core.state.tables import metadata

gc.set_threshold(20_000)  # Collecting tests allocates many objects, and few cycles.

# On small frames, more threads only spin. This plugin is loaded before any conftest.py.
with patch.dict(os.environ, POLARS_MAX_THREADS="1"):
    import polars

    polars.thread_pool_size()  # Starts the pool.


class SharedStatementCache:
    """A `compiled_cache` for all engines. SQLAlchemy's keys start with the dialect instance."""

    def __init__(self):
        self._statements = {}

    def get(self, key):
        return self._statements.get((type(key[0]), key[1:]))

    def __setitem__(self, key, statement):
        self._statements[type(key[0]), key[1:]] = statement


def share_compiled_statements():
    """Each test has a new state engine, which would compile every statement again."""
    options = {"execution_options": {"compiled_cache": SharedStatementCache()}}
    return [
        patch("mailtable_core.state.sqlite.create_engine", partial(create_engine, **options)),
        patch(
            "mailtable_core.state.postgres.create_async_engine",
            partial(create_async_engine, **options),
        ),
    ]


def reuse_sqlite_schema():
    """Generate the state's DDL once, and execute its text in each new SQLite database."""
    create_all = metadata.create_all
    with create_engine("sqlite://").connect() as template:
        create_all(template)
        query = "SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'"
        statements = template.exec_driver_sql(query).scalars().all()

    def create_schema(db):
        if db.dialect.name == "sqlite":
            for statement in statements:
                db.connection.execute(statement)
        else:
            create_all(db)

    return patch.object(metadata, "create_all", create_schema)


def use_cheapest_password_hash():
    hasher = PasswordHasher.from_parameters(profiles.CHEAPEST)
    return patch("mailtable_console.auth.passwords._hasher", hasher)


def share_console_routes():
    """FastAPI would analyze the signature of every route again for each new application."""
    from mailtable_console import service

    build_app, routers = service.build_app, {}

    def build_app_with_shared_router(*arguments):
        app = build_app(*arguments)
        app.router = routers.setdefault(type(app), app.router)
        return app

    return patch.object(service, "build_app", build_app_with_shared_router)


@pytest.fixture(scope="session", autouse=True)
def apply_speedups():
    with ExitStack() as stack:
        for patcher in (
            *share_compiled_statements(),
            reuse_sqlite_schema(),
            use_cheapest_password_hash(),
            share_console_routes(),
        ):
            stack.enter_context(patcher)
        gc.freeze()  # Full collections would traverse all modules and collected tests.
        yield
