"""Link and body feeds in the API and the wizard."""

import pytest
from sqlalchemy import update
from starlette.datastructures import FormData

from mailtable_console.forms.feed import build_feed_form, parse_feed_form
from mailtable_core.maintenance.key_rotation import reencrypt_secrets
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from tests.support.factories.bodies import build_body_mail, build_html_table
from tests.support.factories.state import get_seeded_ids, seed_state

FEED = "/api/v1/definitions/feeds/acme-orders"
MESSAGE_ID, DELIVERY_ID = get_seeded_ids("acme-orders")
LINK = {"hosts": ["reports.example"], "headers": {"Authorization": "Bearer link-secret"}}


@pytest.fixture
async def editor(console):
    await seed_state(console.ctx, ["acme-orders"], 2, held=["acme-orders"])
    return await console.create_session_client("editor")


def patch_link(editor, link):
    return editor.patch(FEED, json={"spec": {"payload": "link", "link": link, "filename": None}})


async def test_link_header_is_a_secret(console, editor):
    ctx, admin = console.ctx, await console.create_token_client("admin")
    responses = [
        await patch_link(editor, LINK | {"headers": {"Authorization": {"env": "HOME"}}}),
        await patch_link(editor, LINK | {"hosts": ["https://reports.example/"]}),
        await patch_link(editor, LINK | {"hosts": ["*"]}),
        await patch_link(editor, LINK),
        await editor.patch(FEED, json={"spec": {"min_rows": 1}}),
        await patch_link(editor, {"hosts": ["other.example"], "headers": {"Authorization": ""}}),
        await editor.get("/api/v1/export"),
        await editor.get("/feeds/acme-orders/edit"),
        await admin.get("/api/v1/audit-log"),
    ]
    await ctx.state.write(reencrypt_secrets, ctx.cipher)

    assert [r.status_code for r in responses] == [422, 422, 422, 200, 200, 422, 200, 200, 200]
    assert not any(text in r.text for r in responses for text in ("link-secret", "gAAAA"))
    secret = (await ctx.get_catalog()).feeds["acme-orders"].link.headers["Authorization"]
    assert ctx.cipher.decrypt(secret.sealed) == "Bearer link-secret"


def test_link_survives_the_feed_form():
    stored = {"payload": "link", "link": LINK | {"headers": {"Authorization": ""}}}
    fields = {
        "payload": "link",
        "link.hosts": build_feed_form(stored)["link"]["hosts"].text,
        "link.headers.row": "",
        "link.headers.name": "Authorization",
    }

    spec = parse_feed_form(FormData(fields), stored)

    assert {key: spec[key] for key in stored} == stored


async def test_wizard_reads_the_body_of_an_uploaded_or_collected_message(console, editor):
    mail = build_body_mail(html=build_html_table("Account,Amount", "Globex,12"))
    await console.ctx.originals.put({"body.eml": mail})
    await console.ctx.state.execute(update(messages).values(original="body.eml"))
    form = {"payload": "body", "inbox": "reports"}

    matches = await editor.post("/feeds/-/matches", data=form)
    picked = await editor.post("/feeds/-/sample", data=form | {"pick": f"body:{MESSAGE_ID}"})
    uploaded = await editor.post("/feeds/-/sample", data=form, files={"sample": ("a.eml", mail)})

    assert f"body:{MESSAGE_ID}" in matches.text
    assert "Globex" in picked.text
    assert "Globex" in uploaded.text
    refused = await editor.post("/feeds/-/sample", data={}, files={"sample": ("a.eml", mail)})
    assert (refused.status_code, "The table in the body" in refused.text) == (400, True)


async def test_linked_file_can_be_downloaded(console, editor):
    path = f"/api/v1/deliveries/{DELIVERY_ID}/original"
    assert (await editor.get(path)).status_code == 404

    await console.ctx.originals.put({"a.download": b"sku\na\n"})
    await console.ctx.state.execute(update(deliveries).values(payload_key="a.download"))

    assert (await editor.get(path)).content == b"sku\na\n"
