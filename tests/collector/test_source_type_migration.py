"""Revision 0002 derives `source_type` and `origin_hash` for the messages of release 0.1.0."""

from hashlib import sha256

import pytest
from sqlalchemy import select

from mailtable_core.state.schema import run_migrations
from mailtable_core.state.tables.collector import messages
from tests.core.test_arrival_migration import create_release_schema, insert_row

HEADERS = {"message-id": "<1@acme.example>", "date": "3 Mar 2020 10:00 +0100", "subject": "Orders"}
ORIGIN_HASH = sha256(b'["1@acme.example", "Orders", 1583226000.0]').hexdigest()


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
async def test_source_type_and_origin_hash_are_backfilled(collector_harness):
    def insert_release_messages(db):
        insert_row(db, "messages", id="polled", uid_validity=7, record={"headers": HEADERS})
        insert_row(db, "messages", id="imported", uid_validity=None)

    state = collector_harness.ctx.state
    for step in (create_release_schema, insert_release_messages, run_migrations):
        await state.write(step)

    rows = await state.fetch_rows(
        select(messages.c.id, messages.c.source_type, messages.c.origin_hash)
    )
    assert set(rows) == {("polled", "imap", ORIGIN_HASH), ("imported", "import", None)}
