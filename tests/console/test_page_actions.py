"""The buttons that need another service, against Dovecot and Postgres."""

import html
import re
from datetime import timedelta

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.operations.audit_log import list_audit_entries
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.definitions.crud import put_definition
from tests.support.factories.mail import build_mail
from tests.support.harnesses.console import open_console
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.servers.receivers import HttpReceiver, build_server_tls_context


async def list_admin_actions(ctx):
    """Return what the admin did after signing in."""
    return [e.action for e in reversed(await list_audit_entries(ctx)) if e.actor == "admin"][1:]


async def test_delivery_actions_and_maintenance_buttons_call_services(deployment, ctx):
    valid_mail = build_mail({"good.csv": "sku,price\nA,1\n"})
    new_column_mail = build_mail({"wider.csv": "sku,price,colour\nB,2,red\n"})
    deployment.account.deliver(
        valid_mail, build_mail({"same.csv": "sku,price\nA,1\n"}), new_column_mail
    )
    await apply_file(ctx, deployment.write_definitions({"orders": build_feed_spec()}))
    await run_once(ctx, PIPELINE_SERVICES)

    async with open_console(ctx) as console, run_missing_services(ctx, *PIPELINE_SERVICES):
        admin = await console.create_session_client("admin")

        async def post_form(path, **form):
            return (await admin.post(path, data=form)).raise_for_status().text

        async def get_deliveries():
            return {d["filename"]: d for d in (await admin.get("/api/v1/deliveries")).json()}

        url = {
            name: f"/deliveries/{delivery['id']}"
            for name, delivery in (await get_deliveries()).items()
        }
        message = f"/messages/{(await get_deliveries())['good.csv']['message_id']}"
        assert "ignore_columns:" in await post_form(
            url["wider.csv"] + "/columns/preview", **{"column.colour": "ignore"}
        )
        assert "active: false" in await post_form("/feeds/orders/change", keys='{"active": false}')
        for path in (url["wider.csv"] + "/retry", "/deliveries/retry"):
            assert "still%20held" in (await admin.post(path)).headers["set-cookie"]
        await post_form(url["wider.csv"] + "/dismiss")
        await post_form(url["same.csv"] + "/release")
        await post_form(url["good.csv"] + "/undo")
        statuses = {name: delivery["status"] for name, delivery in (await get_deliveries()).items()}
        assert statuses == {"good.csv": "withdrawn", "same.csv": "loaded", "wider.csv": "withdrawn"}
        assert deployment.warehouse.fetch_rows("orders", "sku") == [("A",)]

        assert (await admin.get(f"/api/v1{message}/original")).content == valid_mail
        assert "<td>A</td>" in await post_form(f"{message}/parts/0/preview", feed="orders")
        assert "CREATE TABLE" in await post_form("/maintenance/ddl", feed="orders")
        assert "Everything agrees" in await post_form("/maintenance/audit")
        assert "Doctor" in await post_form("/maintenance/doctor")
        assert "Processed" in await post_form("/inboxes/reports/test")
        imported = await admin.post(
            "/inboxes/reports/import", files={"mail": ("a.eml", build_mail())}
        )
        assert "Imported%201%20new" in imported.headers["set-cookie"]
        await post_form("/ingestion/pause")
        assert "must be resumed first" in (await admin.post("/inboxes/reports/collect")).text
        await post_form("/ingestion/resume")
        later = ctx.now() + timedelta(minutes=1)
        ctx.now = lambda: later
        assert "Queued" in await post_form("/ingestion/collect")
        other_spec = build_feed_spec(subject={"contains": "Weekly"}, table="weekly")
        await put_definition(ctx, "feeds", "weekly", other_spec)
        feed_test = await post_form("/feeds/weekly/test")
        assert "<span>Matched this feed</span><strong>0</strong>" in feed_test
        assert "<span>Matched no feed</span><strong>0</strong>" in feed_test

    assert await list_admin_actions(ctx) == [
        *("retry", "retry", "dismiss", "release", "undo", "download original", "test poll"),
        *("import mail", "pause ingestion", "resume ingestion", "poll all"),
        *("create feed", "test poll"),
    ]


async def test_message_retry_rescan_reminder_and_authorization_buttons(deployment, ctx, dovecot):
    original_settings = ctx.settings
    deployment.account.deliver(
        build_mail({"large.txt": bytes(4000)}, sender="someone@else.example")
    )
    await apply_file(ctx, deployment.write_definitions({}))
    ctx.settings = original_settings.model_copy(update={"max_message_bytes": 3000})
    await run_once(ctx, ["collector"])
    ctx.settings = original_settings

    with HttpReceiver(build_server_tls_context(dovecot.ca, "127.0.0.1")) as receiver:
        url = receiver.url.replace("http:", "https:")
        receiver.respond = lambda _: (200, {}, b'{"access_token": "a", "refresh_token": "r"}')
        webhook_keys = {"reminder_kind": "webhook", "reminder_target": url}
        await put_definition(
            ctx, "feeds", "orders", build_feed_spec(expected_interval="1d", **webhook_keys)
        )
        oauth = {"oauth": "microsoft", "tenant": "lab", "client_id": "app", "password": ""}
        inbox = deployment.account.build_inbox_spec(**oauth, token_url=url, enabled=False)
        await put_definition(ctx, "inboxes", "shared", inbox)

        async with open_console(ctx) as console, run_missing_services(ctx, "collector", "sla"):
            admin = await console.create_session_client("admin")

            async def post_form(path, **form):
                return html.unescape((await admin.post(path, data=form)).raise_for_status().text)

            async def get_json(path):
                return (await admin.get(f"/api/v1{path}")).json()

            [large] = await get_json("/messages")
            await post_form(f"/messages/{large['id']}/retry")
            assert [large["failed"], *(m["failed"] for m in await get_json("/messages"))] == [1, 0]
            blank_date = await admin.post("/inboxes/reports/rescan", data={"reach": "date"})
            assert blank_date.status_code == 422
            await post_form("/inboxes/reports/rescan", since="2026-01-31")
            assert (await list_audit_entries(ctx))[0].detail == {"since": "2026-01-31"}

            await post_form("/feeds/orders/send-test", role="reminder")
            assert receiver.get_json_bodies()[0]["feed"] == "orders"
            await post_form("/feeds/orders/snooze", until=f"{ctx.now() + timedelta(days=9):%F}")
            assert (await get_json("/feeds/orders"))["snoozed_until"]
            await post_form("/feeds/orders/snooze")
            assert not (await get_json("/feeds/orders"))["snoozed_until"]

            consent = await post_form("/inboxes/shared/authorization")
            state, ticket = re.search(
                r'(?s)state=([\w-]+).*"ticket" value="(.*?)"', consent
            ).groups()
            address = f"http://localhost/?code=c0de&state={state}"
            await post_form("/inboxes/shared/authorization/finish", ticket=ticket, address=address)
            assert b"code=c0de" in receiver.requests[-1].body

    assert await list_admin_actions(ctx) == [
        *("retry message", "rescan", "send test reminder", "snooze", "end snooze"),
        "authorize inbox",
    ]
