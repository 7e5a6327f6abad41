"""A form saves what was entered, or refuses it."""

import re

import pytest
from sqlalchemy import update

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_console.forms import feed_warnings
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.definitions.crud import (
    get_definition,
    patch_definition,
    put_definition,
)
from mailtable_core.state.tables.collector import messages
from tests.support.factories.mail import build_mail
from tests.support.factories.state import seed_state
from tests.support.harnesses.console import open_console

FEED_FIELDS = [
    *{"name": "acme-orders", "inbox": "reports", "destination": "warehouse"}.items(),
    *{"sender.row": "", "sender.kind": "domain", "sender.text": "acme.example"}.items(),
    *{"columns.row": "", "columns.selected": "on", "columns.name": "sku"}.items(),
]


@pytest.fixture
async def admin(console):
    await seed_state(console.ctx, ["acme-orders"], 1)
    return await console.create_session_client("admin")


async def save_feed(console, admin, fields):
    version = (await get_definition(console.ctx, "feeds", "acme-orders")).version
    fields = [*FEED_FIELDS, ("version", str(version)), *fields]
    return await admin.post("/feeds/-/save", files=[(key, (None, text)) for key, text in fields])


def find_confirmation(response):
    return re.search(r'name="(confirmed_digest)" value="(\w+)"', response.text).groups()


def build_metadata_row(**values):
    return [("metadata.row", ""), *((f"metadata.{key}", text) for key, text in values.items())]


async def test_input_that_would_be_dropped_is_refused(console, admin):
    keys = {"reminder_kind": "email", "reminder_target": "ops@lab.example"}
    await patch_definition(console.ctx, "feeds", "acme-orders", keys)
    before = await get_definition(console.ctx, "feeds", "acme-orders")
    sender_row = build_metadata_row(**{"from": "sender", "name": "origin"})
    for fields, field_name, expected_text in [
        ([("cadence", "interval"), ("expected_interval", " ")], "expected_interval", "is blank"),
        ([("cadence", "cron")], "schedule.cron", "is blank"),
        ([("payload", "link")], "link.hosts", "is blank"),
        ([("reminder_kind", "slack"), ("reminder_target", "")], "reminder_target", "again"),
        (sender_row * 2, "metadata", "origin is in 2 rows"),
        (build_metadata_row(**{"from": "subject", "type": "date"}), "metadata.subject", "a regex"),
    ]:
        response = await save_feed(console, admin, fields)

        assert response.status_code == 422, field_name
        assert f'data-field="{field_name}"' in response.text
        assert expected_text in response.text
    assert await get_definition(console.ctx, "feeds", "acme-orders") == before


async def test_edit_that_would_hold_new_files_needs_a_confirmation(deployment, ctx, parser):
    deployment.account.deliver(build_mail({"orders.csv": "sku\n1\n"}))
    await apply_file(ctx, deployment.write_definitions({}))
    spec = {"inbox": "reports", "sender": "acme.example", "columns": ["sku"]}
    target = {"destination": "warehouse", "table": "acme_orders"}
    await put_definition(ctx, "feeds", "acme-orders", spec | target)
    await run_once(ctx, PIPELINE_SERVICES)

    async with open_console(ctx) as console, run_missing_services(ctx, "loader"):
        editor = await console.create_session_client("editor")
        harmless_edit = await save_feed(console, editor, [("max_rows", "5")])
        warning = await save_feed(console, editor, [("columns.type", "integer")])
        confirmation = find_confirmation(warning)
        other_edit = await save_feed(console, editor, [("columns.type", "date"), confirmation])
        assert (await ctx.get_catalog()).feeds["acme-orders"].columns[0].type == "text"
        await save_feed(console, editor, [("columns.type", "integer"), confirmation])

    assert "Saved" in harmless_edit.headers["set-cookie"]
    assert "Every new file would be held" in warning.text
    assert find_confirmation(other_edit) != confirmation
    assert (await ctx.get_catalog()).feeds["acme-orders"].columns[0].type == "integer"


async def test_blank_start_date_is_refused(admin):
    fields = {"name": "new", "host": "imap.lab.example", "username": "a", "password": "b"}

    response = await admin.post("/inboxes/-/save", data=fields | {"start": "date"})

    assert (response.status_code, 'data-field="start_from"' in response.text) == (422, True)


async def test_pasted_url_is_trimmed_and_password_is_not(console, admin, monkeypatch):
    monkeypatch.setattr(feed_warnings, "IMPACT_TIMEOUT_SECONDS", 0)  # No loader is running.
    url = "postgresql://loader@db.example/dw"
    await admin.post("/destinations/-/save", data={"name": "pasted", "url": f" {url} \n"})
    warning = await save_feed(console, admin, [("file_password", " secret ")])
    assert "is unknown. The loader did not answer" in warning.text
    await save_feed(console, admin, [("file_password", " secret "), find_confirmation(warning)])

    catalog, cipher = await console.ctx.get_catalog(), console.ctx.cipher
    assert cipher.resolve_secret(catalog.destinations["pasted"].url) == url
    assert cipher.resolve_secret(catalog.feeds["acme-orders"].file_password) == " secret "


async def test_every_attachment_is_offered_as_a_sample(console, admin):
    files = [{"part": n, "filename": f"{n}.csv", "size": 1, "sha256": "ab"} for n in range(5)]
    await console.ctx.state.execute(update(messages).values(attachments=files))

    response = await admin.post("/feeds/-/matches", data={"inbox": "reports"})

    assert response.text.count("data-picks") == 5
