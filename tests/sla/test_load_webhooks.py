"""The `on_loaded` webhook."""

import json

import pytest

from mailtable_contracts import DeliveryLoaded
from mailtable_core.errors import PermanentError
from mailtable_core.operations.keys import rotate_keys
from mailtable_sla.notifications.channels.webhook import build_signature_headers
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.sla import get_notification_types, on_both_state_databases

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def test_webhook_follows_load_reload_and_undo_but_not_dismissal(deployment, receiver):
    visible_row_counts = []

    def count_visible_rows(request):
        visible_row_counts.append(len(deployment.warehouse.query("SELECT * FROM orders")))
        return 200, {}, b""

    receiver.respond = count_visible_rows
    deployment.env["HOOK"] = receiver.url
    deployment.account.deliver(build_mail({"good.csv": "sku,price\nA1,12\nA2,13\n"}))
    deployment.account.deliver(build_mail({"bad.csv": "sku,price\nA3,twelve\n"}))
    deployment.apply({"orders": build_feed_spec(on_loaded={"webhook": {"env": "HOOK"}})})
    deployment.run("run", "--once", code=1)
    ids = {delivery["status"]: delivery["id"] for delivery in deployment.run_json("deliveries")}
    deployment.run("dismiss", ids["held"])
    deployment.run("reload", "--feed", "orders", "--yes")
    deployment.run("undo", ids["loaded"])

    bodies = loaded, reloaded, withdrawn = receiver.get_json_bodies()
    assert get_notification_types(bodies) == ["delivery-loaded"] * 2 + ["delivery-withdrawn"]
    assert visible_row_counts == [2, 2, 0]
    assert loaded == {"type": "delivery-loaded"} | deployment.read_events("delivery-loaded")[0]
    assert reloaded["id"] != loaded["id"]
    assert (withdrawn["table"], withdrawn["rows"], withdrawn["rows_removed"]) == ("orders", 0, 2)
    listed = deployment.run_json("events", "list", "--topic", "delivery-loaded")
    assert listed["events"] == [loaded, reloaded]


@on_both_state_databases
async def test_webhooks_are_retried_in_order_and_sent_once_despite_snooze(sla_harness):
    receiver = sla_harness.receiver
    on_loaded = {"webhook": receiver.url}
    await sla_harness.apply_definitions(on_loaded=on_loaded, snooze_until="2031-01-01")
    receiver.respond = lambda request: (500, {}, b"")
    rows = [await sla_harness.insert_delivery(f"Mon 0{hour}:00") for hour in range(4)]
    [failed] = await sla_harness.advance_time()
    assert sla_harness.send_errors == ["The on_loaded webhook for orders: The target answered 500."]
    receiver.respond = lambda request: (200, {}, b"")

    bodies = await sla_harness.advance_time("1m")
    await sla_harness.sla.on_deliveries_loaded([DeliveryLoaded(**body) for body in bodies])

    assert [body["delivery_id"] for body in bodies] == [row["id"] for row in rows]
    assert bodies[0] == failed
    assert await sla_harness.advance_time("1m") == []


async def test_webhook_secrets_are_encrypted_and_sign_the_request(sla_harness):
    on_loaded = {"webhook": sla_harness.receiver.url, "secret": SECRET}
    await sla_harness.apply_definitions(
        on_loaded=on_loaded, reminder_target=None, reminder_kind=None
    )
    assert await rotate_keys(sla_harness.ctx) == 4  # With those of the inbox and destination.
    await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.advance_time()

    [request] = sla_harness.receiver.requests
    event_id, timestamp = json.loads(request.body)["id"], int(sla_harness.now.timestamp())
    expected = build_signature_headers(SECRET, event_id, timestamp, request.body)
    assert {name: request.headers[name] for name in expected} == expected
    state = b"".join(path.read_bytes() for path in sla_harness.directory.glob("home/*.db*"))
    assert (b"hook-secret" in state, SECRET.encode() in state) == (False, False)


async def test_loaded_webhook_does_not_hide_abandoned_reminder(sla_harness):
    receiver = sla_harness.receiver
    receiver.respond = lambda request: (200 if request.path.endswith("load") else 410, {}, b"")
    await sla_harness.apply_definitions(on_loaded={"webhook": f"{receiver.url}/load"})
    await sla_harness.insert_delivery("Mon 08:00", "held")
    await sla_harness.advance_time()
    await sla_harness.insert_delivery("Mon 09:00")

    assert get_notification_types(await sla_harness.advance_time()) == ["delivery-loaded"]
    problems = (await sla_harness.get_feed_status()).problems
    assert "reminder_failing" in [problem.code for problem in problems]


@pytest.mark.parametrize(
    ("changes", "expected_error"),
    [
        ({"on_loaded": {"webhook": "dagster"}}, "on_loaded.webhook must be a URL"),
        ({"on_loaded": {"webhook": "https://a.example", "secret": "x"}}, "on_loaded.secret must"),
        ({"supplier_contact": "Acme support"}, "supplier_contact must be up to 50 email addresses"),
    ],
)
async def test_invalid_target_is_rejected(sla_harness, changes, expected_error):
    with pytest.raises(PermanentError, match=expected_error):
        await sla_harness.apply_definitions(**changes)
