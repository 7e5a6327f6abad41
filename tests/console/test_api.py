"""What the API adds to the operations: errors, limits, the audit log and safe downloads."""

import csv
import json
import tempfile
from datetime import timedelta
from io import StringIO

import pytest

from mailtable_console.web.security import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from tests.support.factories.state import get_seeded_ids, seed_state

FEED = "/api/v1/definitions/feeds/acme-orders"
INBOX = "/api/v1/definitions/inboxes/reports"


@pytest.fixture
async def editor(console):
    await seed_state(console.ctx, ["acme-orders"], 60, held=["acme-orders"])
    return await console.create_session_client("editor")


async def test_concurrent_edit_conflicts_and_first_edit_is_logged(console, editor):
    stored = (await editor.get(FEED)).json()

    first = await editor.put(FEED, json={"spec": stored["spec"] | {"grace": "3h"}, "version": 1})
    second = await editor.put(FEED, json={"spec": stored["spec"] | {"grace": "4h"}, "version": 1})

    assert (first.status_code, second.status_code) == (200, 409)
    log = await (await console.create_token_client("admin")).get(
        "/api/v1/audit-log?target=acme-orders"
    )
    entry, _created = log.json()
    assert (entry["actor"], entry["action"]) == ("editor", "update feed")
    assert entry["detail"] == {"changes": {"grace": ["2h", "3h"]}}


async def test_inbox_deletion_requires_inactive_feeds(editor):
    in_use = await editor.delete(INBOX)
    await editor.patch(FEED, json={"spec": {"active": False}})
    deleted = await editor.delete(INBOX)
    activated = await editor.patch(FEED, json={"spec": {"active": True}})

    expected_error = "inbox has 1 active feed; deactivate them or repoint them before deleting"
    assert (in_use.status_code, in_use.json()["detail"]) == (409, expected_error)
    assert (deleted.status_code, activated.status_code) == (200, 422)
    assert activated.json()["problems"][0]["place"] == ["feeds", "acme-orders", "inbox"]
    assert "repoint it" in (await editor.get("/feeds/acme-orders")).text
    assert "reports (deleted)" in (await editor.get("/feeds/acme-orders/edit")).text


async def test_patch_merges_keys_removes_null_keys_and_checks_version(editor):
    original_spec = (await editor.get(FEED)).json()["spec"]

    patched = await editor.patch(FEED, json={"spec": {"min_rows": 5, "grace": None}})
    stale = await editor.patch(FEED, json={"spec": {"min_rows": 6}, "version": 1})

    assert (patched.status_code, stale.status_code) == (200, 409)
    del original_spec["grace"]
    assert (await editor.get(FEED)).json()["spec"] == original_spec | {"min_rows": 5}


async def test_secrets_must_be_literal_and_are_never_returned(console, editor):
    responses = [
        await editor.patch(INBOX, json={"spec": {"password": {"env": "HOME"}}}),
        await editor.patch(INBOX, json={"spec": {"host": "elsewhere.example"}}),
        await editor.put(INBOX, json={"spec": ["new-secret"]}),
        await editor.patch(INBOX, json={"spec": {"password": "new-secret"}}),
        await editor.get(INBOX),
        await editor.get("/api/v1/export"),
        await (await console.create_token_client("admin")).get("/api/v1/audit-log"),
    ]

    assert [response.status_code for response in responses] == [422, 422, 422, 200, 200, 200, 200]
    assert not any("new-secret" in response.text for response in responses)


async def test_overview_reports_unpolled_inbox(console, editor):
    assert "not being polled" not in (await editor.get("/")).text
    later = console.ctx.now() + timedelta(hours=1)
    console.ctx.now = lambda: later

    assert "1 inbox is not being polled" in (await editor.get("/")).text


async def test_lists_are_paginated(editor):
    first = await editor.get("/deliveries?feed=acme-orders")
    last = await editor.get("/deliveries?feed=acme-orders&offset=50")

    assert [page.text.count('href="/deliveries/') for page in (first, last)] == [50, 10]
    assert "feed=acme-orders&amp;offset=50" in first.text
    assert ">Next<" not in last.text
    assert (await editor.get("/api/v1/deliveries?limit=100000")).status_code == 422
    assert (await editor.get("/api/v1/deliveries?feed=%00")).status_code == 400
    assert (await editor.get("/api/v1/messages?before=0001-01-01T00:00%2B05:00")).status_code == 422
    assert (await editor.get("/api/v1/messages?before=2020-01-01T00:00Z")).json() == []


async def test_invalid_field_error_names_expected_value(editor):
    query = await editor.get("/api/v1/deliveries?limit=100000")
    body = await editor.post("/api/v1/reloads", json={"fed": "acme-orders"})
    form = await editor.post("/inboxes/reports/rescan", data={"since": "yesterday"})

    assert query.json()["problems"] == [
        {"place": ["limit"], "text": "is not valid; expected a number of at most 1000"}
    ]
    assert body.json()["problems"] == [{"place": ["fed"], "text": "is not a known key"}]
    assert "expected a date such as 2030-01-31 or &#39;beginning&#39;" in form.text


async def test_csv_export_escapes_formulas(editor):
    response = await editor.get(
        f"/api/v1/deliveries/{get_seeded_ids('acme-orders')[1]}/rejected.csv"
    )

    [row] = csv.DictReader(StringIO(response.content.decode("utf-8-sig")))
    assert (row["row"], row["value"]) == ("3", "'=twelve")
    assert response.headers["content-disposition"].startswith("attachment;")


async def test_large_sample_is_read_without_temporary_file(editor, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    data = b"id,note\n" + (b"007," + b"x" * 96 + b"\n") * 30_000
    as_text = {"X-Spec": json.dumps({"header_row": "none"})}

    page = await editor.post("/feeds/-/sample", files={"sample": ("big.csv", data)})
    api_response = await editor.post("/api/v1/preview?limit=1", content=data, headers=as_text)
    image_response = await editor.post("/api/v1/preview", content=b"\x89PNG\r\n\x1a\n" + bytes(99))

    assert len(data) > MAX_BODY_BYTES
    assert "30,000 rows" in page.text
    assert (api_response.json()["total"], api_response.json()["rows"]) == (30_001, [["id", "note"]])
    assert image_response.status_code == 422


async def test_oversized_body_is_rejected(console, editor):
    upload = await editor.post("/feeds/-/sample", files={"sample": bytes(MAX_UPLOAD_BYTES)})
    form = await console.create_anonymous_client().post(
        "/sign-in", content=bytes(MAX_BODY_BYTES + 1)
    )

    assert (upload.status_code, form.status_code) == (413, 413)
