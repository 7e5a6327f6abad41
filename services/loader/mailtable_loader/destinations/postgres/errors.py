"""Translates asyncpg's errors into a rejection of the rows, or an outage."""

from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg

from mailtable_core.errors import TransientError
from mailtable_loader.destinations import base

_REPLICA_IDENTITY_HINT = "As the table's owner, run ALTER TABLE … REPLICA IDENTITY FULL."
# SQLSTATE classes for invalid data, a constraint, a view's check option, a limit and RAISE.
_ROW_ERROR_STATES = ("22", "23", "44", "54", "P0")
# Errors about the server or the schema. Their messages cannot contain a cell value.
_LOGGABLE_STATES = (
    "08",
    "0A",
    "25",
    "28",
    "3D",
    "3F",
    "40",
    "42501",
    "42P01",
    "53",
    "55",
    "57",
    "58",
)
# Further server errors: prepared statements behind a pooler, configuration, internal errors.
_OUTAGE_STATES = (*_LOGGABLE_STATES, "26", "42P05", "72", "F0", "HV", "XX")


@contextmanager
def translate_errors() -> Iterator[None]:
    try:
        yield
    except asyncpg.PostgresError as error:
        sqlstate = error.sqlstate
        # A trigger can raise any code, with any text.
        is_raised_by_trigger = getattr(error, "server_source_function", None) == "exec_stmt_raise"
        if is_raised_by_trigger or sqlstate.startswith(_ROW_ERROR_STATES):
            raise base.build_rejection_error("Postgres", error) from None
        if not sqlstate.startswith(_OUTAGE_STATES):
            raise base.UnclassifiedDatabaseError("Postgres", sqlstate, error) from None
        server_message = (
            error.args[0]
            if sqlstate.startswith(_LOGGABLE_STATES)
            else f"error {sqlstate}; see the server's log"
        )
        hint = f" {base.GRANT_HINT}" if sqlstate == "42501" else ""
        if "does not have a replica identity" in server_message:
            hint = f" {_REPLICA_IDENTITY_HINT}"
        raise TransientError(f"Postgres reported: {server_message}.{hint}") from None
    except (OSError, asyncpg.InterfaceError, asyncpg.InternalClientError):
        raise TransientError("The connection to Postgres was lost.") from None
