"""Installation-wide admin actions: apply, key rotation, secrets and events."""

import json
import re
from uuid import uuid4

import pytest
from sqlalchemy import insert, select, update

from mailtable_core.operations.definitions.crud import get_definition
from mailtable_core.state.tables.shared import dead_letters, outbox
from mailtable_core.state.webhook_secret import get_or_create_webhook_secret
from tests.support.factories.state import seed_state
from tests.support.harnesses.deployment import build_feed_spec


@pytest.fixture
async def admin(console):
    await seed_state(console.ctx, ["acme-orders"], 1)
    return await console.create_session_client("admin")


async def test_edited_export_applies_and_keeps_secrets(console, admin, monkeypatch):
    monkeypatch.setenv("INBOXES_REPORTS_PASSWORD", "not-for-uploads")
    exported = (await admin.get("/api/v1/export")).text
    files = {"document": ("all.yaml", exported.replace("grace: 2h", "grace: 3h"))}

    for form, grace in (({"dry_run": "on"}, "2h"), ({}, "3h")):
        page = (await admin.post("/maintenance/apply", data=form, files=files)).text
        stored = await get_definition(console.ctx, "feeds", "acme-orders")
        assert (stored.spec["grace"], stored.source) == (grace, None)
        assert "1 change, 2 unchanged" in page
        assert re.search(r"<dt>Grace</dt>\s*<dd><del>2h</del> .* 3h</dd>", page, re.DOTALL)

    password = (await console.ctx.get_catalog()).inboxes["reports"].password
    assert console.ctx.cipher.resolve_secret(password) == "imap-secret"
    moved = await admin.post("/api/v1/apply", content=exported.replace("imap.lab", "imap.other"))
    assert "enter the password again" in moved.json()["detail"]


async def test_upload_rejects_secret_references_and_file_managed_definitions(console):
    await seed_state(console.ctx, ["acme-orders"], 1, source="feeds.yaml")
    admin, before = await console.create_token_client("admin"), await console.ctx.get_catalog()

    for document, expected_error in {
        "destinations:\n  new:\n    url: {env: URL}": "document:3: destinations.new.url: type the",
        "destinations: {new: {url: {file: url.txt}}}": "type the secret itself",
        "destinations: {new: {url: {env: DESTINATIONS_NEW_URL}}}": "type the secret itself",
        "destinations: {new: {url: 'sqlite:///x.db'}}": "SQLite works only",
        json.dumps(
            {"defaults": {"file_password": {"env": "A"}}, "feeds": {"new": build_feed_spec()}}
        ): "type",
        json.dumps(
            {"feeds": {"new": build_feed_spec(), "acme-orders": build_feed_spec()}}
        ): "comes from feeds.yaml",
        "a: 1\nurl: one-secret\nurl: two-secret": "document:3: not valid YAML",
        b"\xff\x00\x01": "not valid YAML",
    }.items():
        response = await admin.post("/api/v1/apply", content=document)
        assert (response.status_code, expected_error in response.text) == (400, True), response.text
        assert "-secret" not in response.text
    assert await console.ctx.get_catalog() is before


async def test_metadata_column_named_like_secret_key_is_not_redacted(console, admin):
    for name in ("file", "env", "sealed"):
        spec = build_feed_spec(table=name, metadata={name: "filename"})
        response = await admin.put(f"/api/v1/definitions/feeds/{name}", json={"spec": spec})
        assert response.json()["differences"]["metadata"] == [None, spec["metadata"]]

    assert (await admin.post("/api/v1/keys/rotate")).json() == {"count": 2}


async def test_webhook_secret_is_write_only_and_survives_key_rotation(console, admin):
    secret, key_file = "whsec_" + "a" * 32, console.ctx.settings.home / "secret.key"
    await get_or_create_webhook_secret(console.ctx.state, console.ctx.cipher)

    weak = await admin.put("/api/v1/webhook-secret", json={"secret": "whsec_short"})
    await admin.post("/maintenance/webhook-secret", data={"secret": secret})
    await admin.post("/maintenance/rotate")
    newest, _ = key_file.read_text().split()
    key_file.write_text(newest)

    assert weak.status_code == 400
    assert await get_or_create_webhook_secret(console.ctx.state, console.ctx.cipher) == secret
    for path in ("/maintenance", "/audit-log", "/api/v1/webhook-secret"):
        assert secret not in (await admin.get(path)).text


async def test_events_are_redriven_discarded_and_republished(console, admin):
    state, now = console.ctx.state, console.ctx.now()
    ids = [str(uuid4()) for _ in range(4)]
    dead_letter = {"topic": "feed-matched", "key": "", "reason": "unreadable", "parked_at": now}
    await state.execute(
        insert(dead_letters).values([dead_letter | {"id": i, "body": i} for i in ids])
    )
    unsent = select(outbox.c.body).where(outbox.c.sent_at.is_(None))

    await admin.post("/maintenance/redrive", data={"id": ids[0]})
    await admin.post("/maintenance/discard", data={"id": ids[1]})
    await admin.post("/maintenance/discard")
    page = (await admin.get("/maintenance")).text
    assert [i for i in ids if i in page] == ids[2:]
    await admin.post("/maintenance/discard", data={"all": "1"})
    assert (await admin.get("/api/v1/dead-letters")).json() == []
    assert await state.fetch_rows(unsent) == [(ids[0],)]

    await state.execute(update(outbox).values(sent_at=now))
    await admin.post("/maintenance/republish", data={"since": "2020-01-01T00:00"})
    assert await state.fetch_rows(unsent) == [(ids[0],)]


@pytest.mark.parametrize(
    ("since", "expected"),
    [
        ("0001-01-01T00:00:00Z", "a date after 1000-01-01"),
        ("9999-01-01T00:00:00Z", "a date before 9000-01-01"),
    ],
)
async def test_out_of_range_datetime_error_names_date_bound(admin, since, expected):
    response = await admin.post("/api/v1/events/republish", json={"since": since})

    assert response.json()["problems"] == [
        {"place": ["since"], "text": f"is not valid; expected {expected}"}
    ]
