"""Containers, recovered files and forwards, from the mailbox to the table."""

import lzma
from pathlib import Path

import pytest

from mailtable.runtime.runner import PIPELINE_SERVICES, run_missing_services, run_once
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.deliveries import get_delivery, list_deliveries
from mailtable_core.operations.destinations import run_audit
from mailtable_core.operations.mail.messages import get_message, list_messages
from mailtable_core.operations.mail.routing import explain_routing, replay_messages
from mailtable_core.operations.repair.delivery_actions import retry_deliveries
from mailtable_core.queries.health.pending_messages import read_pending_messages
from mailtable_loader.request_handlers import message_audit
from tests.support.factories.containers import KEY_PASSPHRASE, build_7z, build_tar
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.deployment import build_feed_spec

CASES = Path(__file__).with_name("cases")
HEADER = b"From: reports@acme.example\r\nSubject: Daily orders\r\n"
ORDERS_RULE = {"glob": "orders*.csv"}


def build_csv(sku):
    return f"sku,price\n{sku},1\n".encode()


def read_case(name):
    return (CASES / name).read_bytes()


@pytest.fixture
def run_pipeline(deployment, ctx, parser):
    async def run_pipeline(feeds, *mails, **inbox):
        deployment.account.deliver(*mails)
        await apply_file(ctx, deployment.write_definitions(feeds, **inbox))
        await run_once(ctx, PIPELINE_SERVICES)

    return run_pipeline


async def list_ignored_files(ctx):
    messages = [await get_message(ctx, message.id) for message in await list_messages(ctx)]
    return {file.filename: file.reason for each in messages for file in each.ignored_attachments}


async def test_filename_rule_selects_inner_files(ctx, run_pipeline, warehouse, gnupg):
    inner_parts = [
        build_part("text/csv; name=orders.csv", build_csv("M")),
        build_part("text/csv; name=returns.csv", build_csv("N")),
    ]
    feeds = {
        name: build_feed_spec(
            table=name,
            filename={"glob": f"{name}*.csv"},
            pgp_key=gnupg.export_private_key("recipient"),
            file_password=KEY_PASSPHRASE,
        )
        for name in ("orders", "returns")
    }

    await run_pipeline(
        feeds,
        read_case("winmail.eml"),
        HEADER + gnupg.build_pgp_mime(build_multipart(*inner_parts)),
        build_mail({"orders.csv.pgp": gnupg.encrypt_content(build_csv("P"))}),
        build_mail({"day.tgz": build_tar({"out/orders.csv": build_csv("T")}, "w:gz")}),
        build_mail({"day.7z": build_7z({"returns.csv": build_csv("S")})}),
        build_mail({"orders.csv.xz": lzma.compress(build_csv("X"))}),
    )

    deliveries = await list_deliveries(ctx)
    assert {delivery.status for delivery in deliveries} == {"loaded"}
    assert warehouse.fetch_rows("orders", "sku") == [(sku,) for sku in "AMPTX"]
    assert warehouse.fetch_rows("returns", "sku") == [(sku,) for sku in "BNS"]
    [winmail] = [d for d in deliveries if (d.filename, d.feed) == ("winmail.dat", "orders")]
    assert (await get_delivery(ctx, winmail.id)).contents.notes == [
        "Ignored 'returns.csv': The name does not match the feed's filename, glob 'orders*.csv'."
    ]


async def test_container_without_match_is_ignored_until_replay(
    ctx, run_pipeline, warehouse, monkeypatch
):
    monkeypatch.setattr(message_audit, "MIN_AUDITED_AGE", message_audit.MIN_AUDITED_AGE * 0)
    feed = build_feed_spec(filename={"exact": "stock.csv"})
    await run_pipeline({"orders": feed}, read_case("winmail.eml"))
    [message] = await list_messages(ctx)

    assert await list_deliveries(ctx) == []
    assert "orders.csv, returns.csv" in (await list_ignored_files(ctx))["winmail.dat"]
    assert await ctx.state.read(read_pending_messages, await ctx.get_catalog(), [message.id]) == []
    async with run_missing_services(ctx, "router", "loader"):
        assert (await run_audit(ctx)).findings == []

    await run_pipeline({"orders": feed | {"filename": ORDERS_RULE}})
    async with run_missing_services(ctx, "router", "loader"):
        await replay_messages(ctx)
    await run_once(ctx, PIPELINE_SERVICES)

    assert warehouse.fetch_rows("orders", "sku") == [("A",)]
    assert await list_ignored_files(ctx) == {}


@pytest.mark.parametrize("parser", ["child"], indirect=True)
async def test_encrypted_mail_is_held_until_feed_has_password(ctx, run_pipeline, warehouse):
    feed = build_feed_spec(filename=ORDERS_RULE)
    await run_pipeline({"orders": feed}, read_case("pgp_mime.eml"))
    [held] = await list_deliveries(ctx)
    assert (held.status, held.reason_code) == ("held", "password_protected")

    await run_pipeline({"orders": feed | {"file_password": "invented"}})
    async with run_missing_services(ctx, "loader"):
        await retry_deliveries(ctx, [held.id])
    await run_once(ctx, PIPELINE_SERVICES)

    assert warehouse.fetch_rows("orders", "sku") == [("P",)]


async def test_plain_attachment_takes_precedence(ctx, run_pipeline, warehouse):
    encrypted_copy = {"o.csv": build_csv("E"), "o.csv.pgp": read_case("positions.csv.pgp")}

    await run_pipeline(
        {"orders": build_feed_spec()}, read_case("named_part_last.eml"), build_mail(encrypted_copy)
    )

    assert [delivery.status for delivery in await list_deliveries(ctx)] == ["loaded", "loaded"]
    assert warehouse.fetch_rows("orders", "sku") == [("A",), ("E",)]
    ignored_names = {"b.csv", "attachment-1.csv", "old.eml", "d.csv", "o.csv.pgp"}
    assert set(await list_ignored_files(ctx)) == ignored_names


async def test_recovered_files_and_forwards_load(ctx, run_pipeline, warehouse):
    stock_columns = [{"name": "item"}, {"name": "qty", "type": "integer"}]
    feeds = {
        "stock": build_feed_spec(
            table="stock", subject={"contains": "case"}, columns=stock_columns, load_repeats=True
        ),
        "orders": build_feed_spec(
            subject={"contains": "Daily orders"},
            columns=[{"name": "id", "type": "integer"}, {"name": "amount", "type": "decimal"}],
        ),
    }
    paths = [*CASES.glob("nameless-*"), *CASES.glob("uuencode-*")]
    paths += [CASES / "forwarded_twice.eml", CASES / "eml_as_octet_stream.eml"]

    await run_pipeline(
        feeds,
        *(path.read_bytes() for path in paths),
        trusted_forwarders=[{"domain": "lab.example"}],
    )

    assert [delivery.status for delivery in await list_deliveries(ctx)] == ["loaded"] * 6
    assert warehouse.fetch_rows("stock", "item, qty") == [("Bolt", 4)] * 4 + [("Nut", 9)] * 4
    assert warehouse.fetch_rows("orders", "id") == [(6,), (8,)]


async def test_automatic_reply_without_file_is_ignored(ctx, run_pipeline):
    headers = {"Auto-Submitted": "Auto-Replied (vacation)"}

    await run_pipeline(
        {"orders": build_feed_spec()},
        build_mail({"logo.png": b"\x89PNG"}, subject="Out of office", headers=headers),
        build_mail({"o.csv": build_csv("A")}, headers=headers),
        build_mail(headers={"Auto-Submitted": "auto-generated"}),
    )

    deliveries = await list_deliveries(ctx)
    assert sorted(each.reason_code or each.status for each in deliveries) == ["loaded", "no_file"]
    [reply] = [each for each in await list_messages(ctx) if each.subject == "Out of office"]
    rules = (await explain_routing(ctx, reply.id)).feeds["orders"].rules
    assert [rule.rule for rule in rules if not rule.passed] == ["auto_reply"]
