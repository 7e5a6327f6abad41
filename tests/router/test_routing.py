from datetime import timedelta

import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.maintenance.retention import prune_expired_mail
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.mail.messages import list_messages
from mailtable_core.operations.mail.routing import (
    evaluate_patterns,
    explain_routing,
    replay_messages,
)
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.deployment import build_feed_spec


def build_orders_csv(sku, price="1"):
    return f"sku,price\n{sku},{price}\n"


@pytest.fixture
def run_pipeline(deployment, ctx, parser):
    async def run_pipeline(feeds, *mails):
        deployment.account.deliver(*mails)
        await apply_file(ctx, deployment.write_definitions(feeds))
        await run_once(ctx, PIPELINE_SERVICES)

    return run_pipeline


async def test_message_matches_several_feeds_with_duplicate_filenames(run_pipeline, warehouse):
    feeds = {
        "orders": build_feed_spec(filename={"glob": "o*"}),
        "everything": build_feed_spec(table="everything"),
        "idle": build_feed_spec(table="idle", active=False),
    }
    files = [
        ("o.csv", build_orders_csv("A")),
        ("o.csv", build_orders_csv("B")),
        ("returns.csv", build_orders_csv("C")),
    ]
    spoofed = build_mail(
        {"o.csv": build_orders_csv("X")}, sender='"reports@acme.example" <x@evil.example>'
    )

    await run_pipeline(feeds, build_mail(files), spoofed)

    assert warehouse.fetch_rows("orders", "sku") == [("A",), ("B",)]
    assert warehouse.fetch_rows("everything", "sku") == [("A",), ("B",), ("C",)]
    assert warehouse.fetch_rows("idle") == []


async def test_damaged_attachment_is_held_only_for_matching_feed(ctx, run_pipeline):
    damaged = build_part("text/csv; name=o.csv", b"YWJj!A==", "Content-Transfer-Encoding: base64")
    feeds = {
        name: build_feed_spec(filename={"glob": f"{name[0]}*"}) for name in ("orders", "returns")
    }

    await run_pipeline(feeds, b"From: reports@acme.example\r\n" + build_multipart(damaged))

    [held] = await list_deliveries(ctx)
    assert (held.feed, held.status) == ("orders", "held")
    assert "its transfer encoding is damaged" in held.reason
    results = (await explain_routing(ctx, held.message_id)).feeds
    assert (results["orders"].matches, results["returns"].matches) == (True, False)
    assert results["orders"].rules[-1].seen == "o.csv (damaged)"


async def test_unreadable_container_is_held_and_notified_with_cause(ctx, run_pipeline, receiver):
    smime = build_part("application/pkcs7-mime; name=smime.p7m", b"x")
    winmail = build_multipart(build_part("application/ms-tnef; name=other.bin", b"x"))
    webhook_options = {"reminder_kind": "webhook", "reminder_target": receiver.url}

    await run_pipeline(
        {
            "orders": build_feed_spec(
                subject={"contains": "Daily"}, filename={"glob": "*.csv"}, **webhook_options
            )
        },
        b"From: reports@acme.example\r\nSubject: Daily orders\r\n" + winmail,
        b"From: reports@acme.example\r\nSubject: Daily orders\r\n" + smime,
        b"From: reports@acme.example\r\nSubject: Lunch\r\n" + winmail,
    )

    held = await list_deliveries(ctx)
    [notice] = receiver.get_json_bodies()
    assert [delivery.status for delivery in held] == ["held", "held"]
    for cause in ("winmail.dat", "encrypted"):
        assert sum(cause in delivery.reason for delivery in held) == 1
        assert sum(cause in line for line in notice["lines"]) == 1


async def test_explain_reports_failed_rule_and_matching_fix(ctx, run_pipeline):
    rules = build_feed_spec(subject={"contains": "Daily"})
    await run_pipeline(
        {"orders": rules}, build_mail({"o.csv": build_orders_csv("A")}, subject="Orders 2026-03-02")
    )
    [message] = await list_messages(ctx)

    explanation = await explain_routing(ctx, message.id[:8])

    [failed] = [rule for rule in explanation.feeds["orders"].rules if not rule.passed]
    assert (explanation.routed_to, failed.rule, failed.seen) == ([], "subject", "Orders 2026-03-02")
    assert failed.fix == {"subject": {"glob": "Orders *"}}
    assert [result.matches for result in await evaluate_patterns(ctx, rules | failed.fix)] == [True]


async def test_replay_loads_new_matches_once(ctx, run_pipeline, warehouse):
    mails = [
        build_mail({"o.csv": build_orders_csv("A")}),
        build_mail({"o.csv": build_orders_csv("B")}, subject="Other"),
    ]
    await run_pipeline({"orders": build_feed_spec(subject={"contains": "Daily"})}, *mails)
    await run_pipeline({"orders": build_feed_spec()})
    assert warehouse.fetch_rows("orders", "sku") == [("A",)]

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        [simulated] = await replay_messages(ctx, dry_run=True)
    assert [(outcome["status"], outcome["rows"]) for outcome in simulated.outcomes] == [
        ("loaded", 1)
    ]
    assert warehouse.fetch_rows("orders", "sku") == [("A",)]

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        assert len(await replay_messages(ctx, feeds=["orders"])) == 1
    await run_pipeline({"renamed": build_feed_spec()})
    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        assert [match.feed for match in await replay_messages(ctx)] == ["renamed", "renamed"]

    assert warehouse.fetch_rows("orders", "sku") == [("A",), ("B",)]
    assert {delivery.status for delivery in await list_deliveries(ctx, feed="renamed")} == {
        "duplicate"
    }


@pytest.mark.parametrize("table", ["new", "in use"])
async def test_replay_dry_run_predicts_duplicates(ctx, run_pipeline, table):
    mails = [
        build_mail({"o.csv": build_orders_csv(sku)}, sender="late@other.example") for sku in "AAB"
    ]
    await run_pipeline(
        {"orders": build_feed_spec()},
        *mails,
        *[build_mail({"o.csv": build_orders_csv("C")})] * (table == "in use"),
    )
    await run_pipeline(
        {"orders": build_feed_spec(), "late": build_feed_spec(sender={"domain": "other.example"})}
    )

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        predicted = [
            outcome["status"]
            for match in await replay_messages(ctx, dry_run=True)
            for outcome in match.outcomes
        ]
        await replay_messages(ctx)

    actual = [delivery.status for delivery in await list_deliveries(ctx, feed="late")]
    assert predicted == actual[::-1] == ["loaded", "duplicate", "loaded"]


async def test_replay_skips_messages_before_load_from(ctx, run_pipeline):
    await run_pipeline({}, build_mail({"o.csv": build_orders_csv("A")}))
    await run_pipeline({"orders": build_feed_spec(load_from=f"{ctx.now() + timedelta(days=2):%F}")})

    async with run_missing_services(ctx, *PIPELINE_SERVICES):
        assert await replay_messages(ctx) == []


@pytest.mark.parametrize("deployment", ["embedded", "kafka"], indirect=True)
async def test_retention_prunes_by_category_and_keeps_held_messages(deployment, ctx, run_pipeline):
    await run_pipeline(
        {"orders": build_feed_spec(subject={"contains": "Daily"})},
        build_mail({"o.csv": build_orders_csv("A")}, subject="Daily loaded"),
        build_mail({"o.csv": build_orders_csv("B", "twelve")}, subject="Daily held"),
        build_mail({"o.csv": build_orders_csv("C")}, subject="near miss"),
        build_mail({"o.csv": build_orders_csv("D")}, subject="unmatched", sender="x@other.example"),
    )
    start = ctx.now()

    async def prune_and_list_remaining(days):
        ctx.now = lambda: start + timedelta(days)
        await prune_expired_mail(ctx)
        return {message.subject for message in await list_messages(ctx)}, len(
            list(deployment.directory.rglob("*.eml"))
        )

    assert await prune_and_list_remaining(44) == (
        {"Daily loaded", "Daily held", "near miss", "unmatched"},
        4,
    )
    assert await prune_and_list_remaining(46) == ({"Daily loaded", "Daily held", "near miss"}, 3)
    assert await prune_and_list_remaining(9000) == ({"Daily loaded", "Daily held"}, 1)
    assert b"Daily held" in next(deployment.directory.rglob("*.eml")).read_bytes()
