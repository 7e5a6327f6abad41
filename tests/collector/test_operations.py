"""Test polls, rescans, retries, imports and the quota, on Dovecot and the fake of Graph."""

import io
import mailbox
import os
from datetime import UTC, date, datetime, timedelta

import pytest

from mailtable_collector.parsing.message import parse_message
from mailtable_core.errors import ConflictError, NotFoundError, PermanentError, TransientError
from mailtable_core.operations.collection.inbox_check import run_test_poll
from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.operations.importing.mail_import import ImportCounts, import_mail
from mailtable_core.operations.mail.messages import download_original, get_message, retry_message
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import on_both_sources
from tests.support.harnesses.deployment import build_feed_spec

on_both_state_databases = pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
DOWNSTREAM_SERVICES = ("router", "loader")
DMARC_FAILURE_HEADERS = {
    "Authentication-Results": "mx.lab.example; dmarc=fail header.from=acme.example"
}


def build_order_mail(sku, **options):
    return build_mail({"orders.csv": f"sku,price\n{sku},1\n"}, subject=sku, **options)


def build_unmatched_mail(subject, size=0):
    return build_mail({"f.bin": os.urandom(size)}, sender="x@other.example", subject=subject)


def get_time_days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@on_both_sources
async def test_test_poll_collects_new_mail_then_previews_latest(collector_harness, account):
    account.deliver(
        *(build_order_mail(f"old{index}") for index in range(25)), at=get_time_days_ago(30)
    )
    await collector_harness.apply_definitions(
        account.build_inbox_spec(start_from=str(get_time_days_ago(2).date()))
    )
    account.deliver(build_order_mail("A"), build_unmatched_mail("B"))

    async with collector_harness.handle_requests():
        first = await run_test_poll(collector_harness.ctx, "reports")
        with pytest.raises(ConflictError, match="tested just now"):
            await run_test_poll(collector_harness.ctx, "reports")
        collector_harness.advance_time(seconds=10)
        second = await run_test_poll(collector_harness.ctx, "reports", "orders")

    assert (first.seen, first.processed, first.unmatched, first.dry_run) == (2, 1, 1, False)
    assert (second.seen, second.processed, second.unmatched, second.dry_run) == (20, 19, 1, True)
    assert [rule.rule for rule in second.messages[-1].rules if not rule.passed] == ["sender"]
    assert await collector_harness.list_subjects() == ["A", "B"]


@on_both_sources
async def test_test_poll_matches_damaged_attachment_by_filename(collector_harness, account):
    damaged = build_part(
        "text/csv; name=other.csv", b"YWJj!A==", "Content-Transfer-Encoding: base64"
    )
    await collector_harness.apply_definitions(
        account.build_inbox_spec(), {"orders": build_feed_spec(filename={"glob": "orders*"})}
    )
    account.deliver(b"From: reports@acme.example\r\n" + build_multipart(damaged))

    async with collector_harness.handle_requests():
        [polled] = (await run_test_poll(collector_harness.ctx, "reports", "orders")).messages

    assert [rule.rule for rule in polled.rules if not rule.passed] == ["filename"]


@on_both_sources
async def test_mail_before_start_time_is_collected_only_by_rescan(collector_harness, account):
    account.deliver(build_order_mail("A"), at=get_time_days_ago(30))
    account.deliver(build_order_mail("B"), at=get_time_days_ago(5))
    await collector_harness.apply_definitions(account.build_inbox_spec(start_from=None))
    account.deliver(build_order_mail("C"), at=get_time_days_ago(-0.001))
    await collector_harness.run_once()
    account.deliver(build_order_mail("moved here"), at=get_time_days_ago(60))
    await collector_harness.run_once()
    assert await collector_harness.list_subjects() == ["C"]

    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", get_time_days_ago(10).date())
    await collector_harness.run_once()

    assert await collector_harness.list_subjects() == ["B", "C"]


@on_both_state_databases
async def test_changed_uid_validity_pauses_until_rescan_without_duplicates(
    collector_harness, account
):
    await collector_harness.apply_definitions(account.build_inbox_spec())
    account.deliver(build_order_mail("A"))
    await collector_harness.run_once(*DOWNSTREAM_SERVICES)
    account.deliver(build_order_mail("B"))
    account.reset_uid_validity()

    for _ in range(2):
        assert (
            "UIDVALIDITY changed). To resume, run `mailtable rescan reports`"
            in await collector_harness.run_once()
        )
    inbox_status = await collector_harness.get_inbox_status()
    assert (inbox_status.status, inbox_status.next_attempt_at) == ("needs_rescan", None)
    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports")

    assert await collector_harness.run_once(*DOWNSTREAM_SERVICES) == ""
    assert collector_harness.list_loaded_skus() == ["A", "B"]
    assert (
        await get_message(collector_harness.ctx, (await collector_harness.list_messages())[0].id)
    ).uid == 500


@on_both_sources
async def test_rescan_with_future_date_skips_no_message(collector_harness, account):
    await collector_harness.apply_definitions(account.build_inbox_spec())
    await collector_harness.run_once()
    account.deliver(build_order_mail("A"))

    async with collector_harness.handle_requests():
        rescan = await rescan_inbox(collector_harness.ctx, "reports", get_time_days_ago(-3).date())
    await collector_harness.run_once()

    assert rescan.since < get_time_days_ago(1)
    assert await collector_harness.list_subjects() == ["A"]


@on_both_sources
async def test_parser_error_fails_only_its_message(collector_harness, account, monkeypatch, caplog):
    def parse_or_raise(original, *args):
        return 1 / 0 if b"Subject: A" in original else parse_message(original, *args)

    monkeypatch.setattr("mailtable_collector.parsing.message.parse_message", parse_or_raise)
    account.deliver(build_order_mail("A"), build_order_mail("B"))
    await collector_harness.apply_definitions(account.build_inbox_spec())

    assert "1 message could not be collected" in await collector_harness.run_once()
    assert await collector_harness.list_subjects() == ["B"]
    assert "ZeroDivisionError" in caplog.text


@on_both_sources
async def test_changed_account_pauses_and_rescan_deduplicates(collector_harness, account):
    other_account, first = account.server.create_account(), build_order_mail("A")
    account.deliver(first)
    other_account.deliver(build_order_mail("B"), b"Received: by migration\r\n" + first)
    await collector_harness.apply_definitions(account.build_inbox_spec())
    await collector_harness.run_once(*DOWNSTREAM_SERVICES)
    await collector_harness.apply_definitions(other_account.build_inbox_spec())

    assert "username or folder changed" in await collector_harness.run_once()
    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", "beginning")
    await collector_harness.run_once(*DOWNSTREAM_SERVICES)

    assert collector_harness.list_loaded_skus() == ["A", "B"]


@on_both_state_databases
@pytest.mark.parametrize(
    ("limit", "cause"),
    [({"max_message_bytes": 3000}, "too large"), ({"max_mime_parts": 3}, "over 3 parts")],
)
@on_both_sources
async def test_message_over_limit_fails_alone_and_is_retryable(
    collector_harness, account, limit, cause
):
    default_settings = {name: getattr(collector_harness.ctx.settings, name) for name in limit}
    account.deliver(build_mail({"a": bytes(4000), "b": "2"}, subject="big"), build_order_mail("A"))
    await collector_harness.apply_definitions(account.build_inbox_spec())
    collector_harness.update_settings(**limit)

    assert "could not be collected" in await collector_harness.run_once("router")
    big, small = await collector_harness.list_messages()
    assert (big.sender, big.subject, big.feeds) == ("reports@acme.example", "big", None)
    assert cause in big.problem
    async with collector_harness.handle_requests():
        assert (await retry_message(collector_harness.ctx, big.id[:8])).failed
        with pytest.raises(ConflictError):
            await retry_message(collector_harness.ctx, small.id)
        collector_harness.update_settings(**default_settings)
        assert len((await retry_message(collector_harness.ctx, big.id)).attachments) == 2

    assert [
        (message.subject, message.feeds) for message in await collector_harness.list_messages()
    ] == [
        ("big", ["orders"]),
        ("A", ["orders"]),
    ]


@on_both_sources
async def test_checkpoint_is_unchanged_if_storing_original_fails(
    collector_harness, account, monkeypatch
):
    async def raise_disk_full(originals):
        raise TransientError("The disk is full.")

    account.deliver(build_order_mail("A"))
    await collector_harness.apply_definitions(account.build_inbox_spec())
    monkeypatch.setattr(collector_harness.ctx.originals, "put", raise_disk_full)

    assert "The disk is full" in await collector_harness.run_once()
    assert (
        (await collector_harness.get_checkpoint()).last_uid,
        await collector_harness.list_messages(),
    ) == (0, [])


@on_both_state_databases
@on_both_sources
async def test_originals_over_quota_are_evicted_and_refetched(collector_harness, account):
    collector_harness.update_settings(unwanted_quota_bytes=5000)
    third = build_unmatched_mail("3", 3000)
    account.deliver(
        build_unmatched_mail("1", 3000),
        build_unmatched_mail("2", 3000),
        third,
        build_order_mail("A" * 900),
    )
    account.deliver(build_order_mail("B" * 900, headers=DMARC_FAILURE_HEADERS))
    await collector_harness.apply_definitions(account.build_inbox_spec())

    await collector_harness.run_once(*DOWNSTREAM_SERVICES)

    ids = [message.id for message in await collector_harness.list_messages()]
    stored_flags = [
        (await get_message(collector_harness.ctx, message_id)).original_stored for message_id in ids
    ]
    assert stored_flags == [True, False, False, True, False]
    assert len(list((collector_harness.ctx.settings.home / "originals").rglob("*.eml"))) == 2
    account.delete_message(1)
    async with collector_harness.handle_requests():
        assert await download_original(collector_harness.ctx, ids[2]) == third
        with pytest.raises(NotFoundError, match="no longer in the folder"):
            await download_original(collector_harness.ctx, ids[1])


@on_both_sources
async def test_imported_message_is_deduplicated_across_sources(
    collector_harness, account, tmp_path
):
    dated = build_order_mail("A", headers={"Date": "Tue, 03 Mar 2020 10:00:00 +0100"})
    quoted = build_order_mail("B").replace(b"Attached.", b"From here\r\nFrom now")
    mbox = mailbox.mbox(tmp_path / "all.mbox")
    for original in (dated, quoted, build_order_mail("C")):
        mbox.add(original.replace(b"\r\n", b"\n"))
    mbox.close()
    account.deliver(quoted)
    await collector_harness.apply_definitions(account.build_inbox_spec())

    async with collector_harness.handle_requests():
        assert await import_mail(
            collector_harness.ctx, "reports", io.BytesIO(dated)
        ) == ImportCounts(new=1)
        assert await import_mail(
            collector_harness.ctx, "reports", tmp_path / "all.mbox"
        ) == ImportCounts(2, 1)
        with pytest.raises(PermanentError, match="neither"):
            await import_mail(collector_harness.ctx, "reports", io.BytesIO(b"sku,price\n"))
    await collector_harness.run_once(*DOWNSTREAM_SERVICES)

    assert collector_harness.list_loaded_skus() == ["A", "B", "C"]
    assert len(messages := await collector_harness.list_messages()) == 3
    assert messages[0].received_at.date() == date(2020, 3, 3)
    assert not list((collector_harness.ctx.settings.home / "originals" / "imports").iterdir())


@on_both_state_databases
async def test_message_list_and_search_use_redacted_text(collector_harness, account):
    subject = "x" * 120 + " 4111111111111111 100%" + "y" * 50
    account.deliver(build_mail(subject=subject), build_unmatched_mail("100% sure"))
    await collector_harness.apply_definitions(
        account.build_inbox_spec(redact=[r"\d{16}", "^reports"]), {"orders": build_feed_spec()}
    )
    await collector_harness.run_once("router")

    first, second = await collector_harness.list_messages()

    assert (first.sender, first.subject) == ("***@acme.example", "x" * 120 + " *** 100")
    assert (await get_message(collector_harness.ctx, first.id)).record.headers["subject"] == subject
    assert (await get_message(collector_harness.ctx, first.id, with_record=False)).record is None
    assert await collector_harness.list_messages(search="4111") == []
    assert await collector_harness.list_messages(search="0% SURE") == [second]
    assert await collector_harness.list_messages(status="matched") == [first]
    assert await collector_harness.list_messages(status="unmatched", sender="X@other.example") == [
        second
    ]
    assert await collector_harness.list_messages(limit=1, offset=1) == [first]


def test_cli_imports_polls_and_shows_messages(deployment):
    (deployment.directory / "a.eml").write_bytes(build_order_mail("A"))
    deployment.account.deliver(build_order_mail("B"))
    deployment.apply()

    assert "1 new" in deployment.run("import", "a.eml").stdout
    assert "Seen 1, processed 1, unmatched 0" in deployment.run("test-poll", "reports").stdout

    assert sorted(deployment.warehouse.fetch_rows("orders", "sku")) == [("A",), ("B",)]
    [listed] = deployment.run_json("messages", "--search", "B")
    assert "Subject: B" in deployment.run("message", listed["id"][:8], "--original").stdout
