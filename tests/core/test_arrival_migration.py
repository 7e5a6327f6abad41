"""Revision 0002 corrects mail that was dated in the future, and groups DMARC passes by domain."""

from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from mailtable_core.state.schema import MIGRATIONS_DIRECTORY, run_migrations, version_table
from mailtable_core.state.tables import metadata

NOW = datetime.now(UTC).replace(microsecond=0)
DAY = timedelta(days=1)
FUTURE = NOW + 365 * DAY
PLACEHOLDERS = {str: "x", int: 0, bool: False, datetime: NOW}


def create_release_schema(db):
    metadata.drop_all(db)
    version_table.drop(db, checkfirst=True)
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS_DIRECTORY))
    command.upgrade(config, "0001")


def insert_row(db, table_name, **values):
    table = sa.Table(f"mailtable_{table_name}", sa.MetaData(), autoload_with=db)
    required = {
        column.name: {}
        if isinstance(column.type, sa.JSON)
        else PLACEHOLDERS[column.type.python_type]
        for column in table.columns
        if not column.nullable
    }
    db.execute(table.insert().values(required | values))


def insert_release_rows(db):
    mails = [
        ("older", NOW - 9 * DAY, "superseded", "key"),
        ("future", FUTURE, "loaded", "key"),
        ("pruned", NOW - 3 * DAY, "superseded", None),
        ("later", NOW - 2 * DAY, "superseded", "key"),
    ]
    for uid, (name, received_at, status, original) in enumerate(mails):
        common = {"id": name, "uid": uid, "received_at": received_at}
        insert_row(db, "messages", **common, original=original, collected_at=NOW - DAY)
        insert_row(db, "deliveries", **common, message_id=name, status=status)
    insert_row(db, "routings", message_id="future", unmatched_at=FUTURE)
    insert_row(db, "near_misses", message_id="future", received_at=FUTURE)
    clock_times = dict.fromkeys(("last_received_at", "deadline", "judged_until"), FUTURE)
    insert_row(db, "clocks", **clock_times, edition="1", recent="omo")
    for due_at, arrived_at, verdict in (
        (NOW - 9 * DAY, NOW - 9 * DAY, "on_time"),
        (NOW + DAY, None, "missing"),
        (FUTURE, FUTURE, "on_time"),
    ):
        insert_row(
            db, "due_times", due_at=due_at, deadline=due_at, arrived_at=arrived_at, verdict=verdict
        )
    insert_row(db, "authenticated_senders", sender="a@acme.example", since=FUTURE)
    insert_row(db, "authenticated_senders", sender="b@mail.acme.example", since=NOW)


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
async def test_future_arrival_is_corrected_everywhere(backend, request, tmp_path):
    url = (
        request.getfixturevalue("postgres").create_database().url if backend == "postgres" else None
    )
    async with open_context(Settings(home=tmp_path, database_url=url)) as ctx:
        for step in (create_release_schema, insert_release_rows, run_migrations):
            await ctx.state.write(step)

        async def read_rows(table_name, *names):
            columns = metadata.tables[f"mailtable_{table_name}"].c
            return {tuple(row) for row in await ctx.state.fetch_rows(sa.select(*columns[names]))}

        corrected = NOW - 3 * DAY
        assert ("future", corrected) in await read_rows("messages", "id", "received_at")
        assert await read_rows("deliveries", "id", "status", "received_at") == {
            ("older", "superseded", NOW - 9 * DAY),
            ("future", "loaded", corrected),
            ("pruned", "superseded", corrected),
            ("later", "waiting", NOW - 2 * DAY),
        }
        assert await read_rows("routings", "unmatched_at") == {(corrected,)}
        assert await read_rows("near_misses", "received_at") == {(corrected,)}
        clock = await read_rows(
            "clocks", "last_received_at", "definition_version", "evaluated_until", "recent"
        )
        assert clock == {(corrected, None, NOW - 9 * DAY, "o")}
        assert await read_rows("due_times", "due_at") == {(NOW - 9 * DAY,)}
        domains = await read_rows("authenticated_domains", "domain", "since")
        assert domains == {("acme.example", corrected)}
