"""Notification channels: formats, escaping, retries and the protection of secrets."""

import threading
from datetime import timedelta
from email.utils import format_datetime
from itertools import pairwise
from urllib.parse import parse_qsl

import pytest
import trustme

from mailtable.runtime.runner import run_missing_services
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.operations.monitoring.notifications import (
    list_notifications,
    send_test_notification,
)
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from mailtable_core.state.webhook_secret import get_or_create_webhook_secret
from mailtable_sla.notifications.batch import MIN_SEND_INTERVAL_SECONDS
from mailtable_sla.notifications.channels.webhook import build_signature_headers
from tests.support.harnesses.sla import MONDAY, get_notification_types, on_both_state_databases
from tests.support.servers.receivers import (
    SMTP_ACCESS_TOKEN,
    build_server_tls_context,
)
from tests.support.wait import async_wait_until

INJECTION_SUBJECT = (
    "x\r\nBcc: spy@evil.example\r\n<!channel> <at>all</at> [a](http://evil.example) *b*"
)
# The example in the Standard Webhooks libraries.
SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


async def send_injection_reminder(sla_harness, **target):
    await sla_harness.apply_definitions(expected_interval="1h", **target)
    await sla_harness.insert_near_miss("Mon 00:00", "subject", INJECTION_SUBJECT)
    return await sla_harness.advance_time("2h")


def test_signature_matches_standard_webhooks_example():
    body = b'{"test": 2432232314}'
    headers = build_signature_headers(SECRET, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize("feed_secret", [None, SECRET])
async def test_webhook_is_signed_with_feed_or_installation_secret(sla_harness, feed_secret):
    [notice] = await send_injection_reminder(sla_harness, reminder_secret=feed_secret)
    [request] = sla_harness.receiver.requests
    secret = feed_secret or await get_or_create_webhook_secret(
        sla_harness.ctx.state, sla_harness.ctx.cipher
    )
    expected = build_signature_headers(
        secret, notice["id"], int(sla_harness.now.timestamp()), request.body
    )
    assert {name: request.headers[name] for name in expected} == expected


async def test_slack_message_escapes_subject(sla_harness):
    [message] = await send_injection_reminder(sla_harness, reminder_kind="slack")
    assert message["text"] == "Feed orders is overdue"
    [subject_block] = [block["text"] for block in message["blocks"] if "evil" in str(block)]
    assert subject_block["type"] == "plain_text"
    assert "&lt;!channel&gt;" in subject_block["text"]


async def test_teams_card_escapes_subject(sla_harness):
    [message] = await send_injection_reminder(sla_harness, reminder_kind="teams")
    [attachment] = message["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    [subject_block] = [block for block in attachment["content"]["body"] if "evil" in str(block)]
    assert [run["type"] for run in subject_block["inlines"]] == ["TextRun"]
    assert "<at>" not in str(message)


EMAIL = {"reminder_kind": "email", "reminder_target": "ops@lab.example, data@lab.example"}


@pytest.mark.parametrize("implicit", [False, True])
async def test_email_uses_tls_and_prevents_header_injection(
    sla_harness, start_smtp_server, authority, implicit
):
    server = start_smtp_server(build_server_tls_context(authority), implicit=implicit)
    await send_injection_reminder(sla_harness, **EMAIL)
    [message] = server.messages
    assert server.recipients == [["ops@lab.example", "data@lab.example"]]
    assert message["Subject"] == "[mailtable] Feed orders is overdue"
    assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    assert '"x Bcc: spy@evil.example <!channel>' in message.get_content()


async def test_refused_recipient_is_reported_and_others_get_one_copy(
    sla_harness, start_smtp_server, authority
):
    server = start_smtp_server(build_server_tls_context(authority))
    await send_injection_reminder(
        sla_harness, **EMAIL | {"reminder_target": "ops@lab.example nobody@lab.example"}
    )
    await sla_harness.advance_time("1h")
    [notification] = await list_notifications(sla_harness.ctx, status="sent")
    assert notification.failure == "The mail server refused 1 of the recipients."
    assert server.recipients == [["ops@lab.example"]]


@pytest.mark.parametrize(
    ("fault", "expected_error"),
    [
        ("no_tls", "STARTTLS"),
        ("unknown_ca", "not trusted"),
        ("unknown_ca_implicit", "not trusted"),
        ("other_name", "another name"),
        ("password", "refused the login"),
        ("unset", "MAILTABLE_SMTP_HOST"),
    ],
)
async def test_unsafe_smtp_configuration_fails_with_cause(
    sla_harness, start_smtp_server, authority, fault, expected_error
):
    issuer = trustme.CA() if fault.startswith("unknown_ca") else authority
    tls = build_server_tls_context(
        issuer, "other.example" if fault == "other_name" else "localhost"
    )
    changes = {
        "password": {"MAILTABLE_SMTP_PASSWORD": "wrong"},
        "unset": {"MAILTABLE_SMTP_HOST": ""},
    }.get(fault, {})
    server = start_smtp_server(
        None if fault == "no_tls" else tls, implicit="implicit" in fault, **changes
    )
    await send_injection_reminder(sla_harness, **EMAIL)
    [notification] = await list_notifications(sla_harness.ctx, status="failing")
    assert expected_error in notification.failure
    assert server.messages == []


@on_both_state_databases
async def test_failed_send_is_retried_in_order_with_same_id(sla_harness, caplog):
    await sla_harness.apply_definitions(expected_interval="1h")
    sla_harness.receiver.respond = lambda request: (503, {}, b"")
    delays_seconds = []
    for _ in range(3):
        await sla_harness.advance_time("2h")
        [failing] = await list_notifications(sla_harness.ctx)
        delays_seconds.append((failing.next_attempt_at - sla_harness.now).total_seconds())
    assert (failing.status, failing.sent_at) == ("failing", None)
    assert sla_harness.send_errors == ["Reminder for orders: The target answered 503."]
    assert delays_seconds == [2, 4, 8]
    await sla_harness.insert_delivery("Mon 06:00")
    assert get_notification_types(await sla_harness.advance_time()) == ["feed-overdue"]

    sla_harness.receiver.respond = lambda request: (204, {}, b"")
    assert get_notification_types(await sla_harness.advance_time()) == [
        "feed-overdue",
        "feed-recovered",
    ]
    assert {body["id"] for body in sla_harness.receiver.get_json_bodies()[:-1]} == {failing.id}
    assert [item.status for item in await list_notifications(sla_harness.ctx)] == ["sent", "sent"]
    assert "hook-secret" not in str([vars(record) for record in caplog.records])
    assert b"hook-secret" not in b"".join(
        path.read_bytes() for path in sla_harness.directory.glob("home/*.db*")
    )


async def test_corrected_target_is_retried_and_failing_target_is_abandoned(sla_harness):
    sla_harness.receiver.respond = lambda request: (404 if "old" in request.path else 200, {}, b"")
    old = sla_harness.build_feed_spec(
        expected_interval="1h", reminder_target=f"{sla_harness.receiver.url}/old"
    )
    await sla_harness.apply_definitions({"corrected": old, "failing": old})
    await sla_harness.advance_time("2h")
    await sla_harness.apply_definitions(
        {"corrected": sla_harness.build_feed_spec(expected_interval="1h"), "failing": old}
    )
    await sla_harness.advance_time("5d")
    statuses = {item.feed: item.status for item in await list_notifications(sla_harness.ctx)}
    assert statuses == {"corrected": "sent", "failing": "abandoned"}


async def test_unresponsive_target_does_not_delay_others(sla_harness):
    release = threading.Event()

    def respond(request):
        if request.path.endswith("slow"):
            release.wait(60)
        return 200, {}, b""

    sla_harness.receiver.respond = respond
    slow = sla_harness.build_feed_spec(
        expected_interval="1h", reminder_target=f"{sla_harness.receiver.url}/slow"
    )
    feeds = {f"slow-{index}": slow for index in range(70)}
    await sla_harness.apply_definitions(
        feeds | {"working": sla_harness.build_feed_spec(expected_interval="2h")}
    )
    await sla_harness.advance_time()
    sla_harness.ctx.settings = sla_harness.ctx.settings.model_copy(update={"send_seconds": 60})
    sla_harness.now = sla_harness.now.replace(hour=3)
    await sla_harness.record_poll()
    try:
        async with run_in_background(sla_harness.sla.serve()):
            await async_wait_until(lambda: list_notifications(sla_harness.ctx, status="sent"))
        assert [item.feed for item in await list_notifications(sla_harness.ctx, status="sent")] == [
            "working"
        ]
    finally:
        await sla_harness.sla.close()
        release.set()


async def test_test_notification_is_sent_and_reports_errors(sla_harness):
    await sla_harness.apply_definitions()
    async with run_missing_services(sla_harness.ctx, "sla"):
        await send_test_notification(sla_harness.ctx, "orders")
        assert get_notification_types(sla_harness.get_notifications()) == ["test"]
        sla_harness.receiver.respond = lambda request: (
            307,
            {"Location": f"{sla_harness.receiver.url}/2"},
            b"",
        )
        with pytest.raises(TransientError, match="307, a redirect"):
            await send_test_notification(sla_harness.ctx, "orders")
        with pytest.raises(PermanentError, match="no escalation_target"):
            await send_test_notification(sla_harness.ctx, "orders", "escalation")
    assert len(sla_harness.receiver.requests) == 2


@pytest.mark.parametrize(
    ("status", "retry_after"),
    [(429, "600"), (503, format_datetime(MONDAY + timedelta(minutes=130), usegmt=True))],
)
async def test_retry_after_pauses_all_notifications_to_target(sla_harness, status, retry_after):
    feeds = {
        "orders": sla_harness.build_feed_spec(expected_interval="1h"),
        "stock": sla_harness.build_feed_spec(expected_interval="125m"),
    }
    await sla_harness.apply_definitions(feeds)
    sla_harness.receiver.respond = lambda request: (status, {"Retry-After": retry_after}, b"")
    assert len(await sla_harness.advance_time("2h")) == 1
    sla_harness.receiver.respond = lambda request: (200, {}, b"")

    assert await sla_harness.advance_time("9m") == []
    assert len(await list_notifications(sla_harness.ctx)) == 2
    assert {body["feed"] for body in await sla_harness.advance_time("1m")} == set(feeds)


async def test_notification_is_abandoned_after_410(sla_harness):
    await sla_harness.apply_definitions(expected_interval="1h")
    sla_harness.receiver.respond = lambda request: (410, {}, b"")
    await sla_harness.advance_time("2h")

    assert await sla_harness.advance_time("1h") == []
    [notification] = await list_notifications(sla_harness.ctx, status="abandoned")
    assert notification.failure == "The target answered 410: the webhook has been removed."


async def test_slack_messages_to_one_webhook_are_spaced(sla_harness, monkeypatch):
    monkeypatch.setitem(MIN_SEND_INTERVAL_SECONDS, "slack", 0.1)
    feed = sla_harness.build_feed_spec(expected_interval="1h", reminder_kind="slack")
    await sla_harness.apply_definitions(dict.fromkeys(("orders", "prices", "stock"), feed))

    assert len(await sla_harness.advance_time("2h")) == 3
    requests = sla_harness.receiver.requests
    assert min(second.at - first.at for first, second in pairwise(requests)) >= 0.1


@pytest.mark.parametrize(
    "grant",
    [{"grant_type": "client_credentials"}, {"grant_type": "refresh_token", "refresh_token": "r"}],
)
async def test_smtp_oauth_replaces_refused_token_and_reuses_valid_one(
    sla_harness, start_smtp_server, authority, grant
):
    token_endpoint, tokens = sla_harness.receiver, ["revoked", SMTP_ACCESS_TOKEN]
    token_endpoint.respond = lambda _: (200, {}, b'{"access_token": "%s"}' % tokens.pop(0).encode())
    sla_harness.get_notifications = list  # The token requests are forms, not JSON.
    server = start_smtp_server(
        build_server_tls_context(authority),
        MAILTABLE_SMTP_PASSWORD="",
        MAILTABLE_SMTP_OAUTH_TOKEN_URL=token_endpoint.url,
        MAILTABLE_SMTP_OAUTH_CLIENT_ID="client",
        MAILTABLE_SMTP_OAUTH_CLIENT_SECRET="secret",
        MAILTABLE_SMTP_OAUTH_SCOPE="mail",
        MAILTABLE_SMTP_OAUTH_REFRESH_TOKEN=grant.get("refresh_token", ""),
    )
    await sla_harness.apply_definitions(expected_interval="1h", **EMAIL)
    await sla_harness.advance_time("2h")
    assert "refused the login" in sla_harness.send_errors[0]
    await sla_harness.insert_delivery("Mon 02:00")
    await sla_harness.advance_time()

    assert len(server.messages) == 2
    forms = [dict(parse_qsl(request.body.decode())) for request in token_endpoint.requests]
    assert (
        forms == [grant | {"client_id": "client", "client_secret": "secret", "scope": "mail"}] * 2
    )


def test_incomplete_smtp_oauth_settings_are_rejected(env):
    with pytest.raises(PermanentError, match="needs MAILTABLE_SMTP_OAUTH_TOKEN_URL"):
        Settings.from_env(env | {"MAILTABLE_SMTP_OAUTH_CLIENT_ID": "client"})
