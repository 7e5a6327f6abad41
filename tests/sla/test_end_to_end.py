"""Reminders with service processes, Dovecot, and SMTP and HTTP receivers."""

from datetime import UTC, datetime, timedelta

import pytest

from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.monitoring.feeds import get_feed, list_feeds
from tests.support.factories.mail import build_mail
from tests.support.harnesses.cli import spawn_process
from tests.support.harnesses.deployment import SERVICES, build_feed_spec
from tests.support.servers.receivers import SmtpReceiver, build_server_tls_context
from tests.support.wait import async_wait_until, wait_until


def test_held_file_is_notified_causes_breach_and_recovers(deployment, receiver, dovecot):
    webhook_options = {"reminder_kind": "webhook", "reminder_target": {"env": "HOOK"}}
    email = {"reminder_kind": "email", "reminder_target": "ops@lab.example"}
    stock_feed = build_feed_spec(
        subject={"exact": "Stock"}, table="stock", expected_interval="0.1s", **email
    )
    deployment.account.deliver(build_mail({"bad.csv": "sku,price\nA1,twelve\n"}))
    deployment.apply(
        {
            "orders": build_feed_spec(expected_interval="0.1s", **webhook_options),
            "stock": stock_feed,
        }
    )

    with SmtpReceiver(build_server_tls_context(dovecot.ca)) as smtp:
        deployment.env |= smtp.env | {"HOOK": receiver.url}
        first = deployment.run("run", "--once", code=1)
        deployment.apply(
            {
                "orders": build_feed_spec(expected_interval="1d", **webhook_options),
                "stock": stock_feed,
            }
        )
        deployment.account.deliver(build_mail({"good.csv": "sku,price\nA1,12\n"}))
        deployment.run("run", "--once")

    notices = {body["type"]: body for body in receiver.get_json_bodies()}
    assert len(receiver.requests) == 3
    assert set(notices) == {"delivery-held", "feed-overdue", "feed-recovered"}
    assert notices["feed-overdue"]["cause"] == "held"
    assert "bad_value, row 2, column price" in notices["feed-overdue"]["lines"][0]
    [message] = smtp.messages
    assert '"Daily orders"' in message.get_content()
    assert "did not match the feed's subject rule" in message.get_content()
    listed = deployment.run_json("notifications")
    assert [notification["status"] for notification in listed] == ["sent"] * 4
    for secret_text in ("twelve", "hook-secret", "smtp-secret", "ops@lab"):
        assert secret_text not in f"{notices} {listed} {first.stdout} {first.stderr}"


def test_run_without_notifications_imports_no_calendar_or_client(deployment, receiver):
    webhook_options = {"reminder_kind": "webhook", "reminder_target": receiver.url}
    deployment.apply({"orders": build_feed_spec(expected_interval="1d", **webhook_options)})
    deployment.launch = spawn_process
    imports = deployment.run("run", "--once", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert " mailtable_sla.notifications.sender\n" in imports
    assert [name for name in ("holidays", "httpx", "aiosmtplib") if f" {name}" in imports] == []


async def test_start_after_downtime_opens_no_false_breach(deployment, ctx, receiver):
    now = datetime.now(UTC)
    for days in (3, 2, 1, 0):
        file = {"orders.csv": f"sku,price\nA{days},1\n"}
        deployment.account.deliver(build_mail(file), at=now - timedelta(days=days, hours=1))
    webhook_options = {"reminder_kind": "webhook", "reminder_target": receiver.url}
    ctx.now = lambda: now - timedelta(days=4)
    await apply_file(
        ctx,
        deployment.write_definitions(
            {"orders": build_feed_spec(expected_interval="25h", **webhook_options)}
        ),
    )
    ctx.now = lambda: now

    deployment.spawn("run", *SERVICES, env={"MAILTABLE_ROUND_MESSAGES": "1"})
    await async_wait_until(lambda: list_feeds(ctx, state="ok"))
    deployment.stop()

    assert (await get_feed(ctx, "orders")).recent == ["on_time"] * 4
    assert (receiver.requests, deployment.read_events("feed-overdue")) == ([], [])


@pytest.mark.parametrize("deployment", ["embedded", "kafka"], indirect=True)
def test_replicas_killed_during_send_reuse_breach_and_webhook_id(deployment, receiver):
    webhook_options = {"reminder_kind": "webhook", "reminder_target": receiver.url}
    deployment.env |= {"MAILTABLE_SEND_SECONDS": "2", "MAILTABLE_CATCH_UP_SECONDS": "0"}
    deployment.apply({"orders": build_feed_spec(expected_interval="1s", **webhook_options)})
    processes_to_kill = []

    def kill_replicas(request):
        while processes_to_kill:
            processes_to_kill.pop().kill()
        return 200, {}, b""

    def start_replicas():
        return [deployment.spawn("run", "sla") for _ in range(2 if deployment.kafka else 1)]

    receiver.respond = kill_replicas
    processes_to_kill += start_replicas()
    wait_until(lambda: receiver.requests and not processes_to_kill, 90)
    deployment.stop(kill=True)
    assert [notification["sent_at"] for notification in deployment.run_json("notifications")] == [
        None
    ]
    start_replicas()
    wait_until(lambda: deployment.run_json("notifications")[0]["sent_at"], 90)

    assert len(receiver.requests) >= 2
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1
    [breach] = deployment.run_json("breaches")
    events = wait_until(lambda: deployment.read_events("feed-overdue"))
    assert {event["breach_id"] for event in events} == {breach["id"]}
