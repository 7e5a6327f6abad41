"""Rescans with a changed `fetch_attachments`, and the `collect` command."""

import sqlite3
from contextlib import closing

import pytest

from mailtable_core.operations.collection.inboxes import rescan_inbox
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import on_both_sources
from tests.support.harnesses.deployment import build_feed_spec

FILE = {"orders.csv": "sku,price\nA1,12\n"}


async def rescan_and_count_rows(collector_harness, account, *, fetch_attachments):
    message_feed = build_feed_spec(
        format="message", table="mails", columns=[{"name": "subject", "type": "text"}]
    )
    feeds = {"mails": message_feed} | ({"orders": build_feed_spec()} if fetch_attachments else {})
    await collector_harness.apply_definitions(
        account.build_inbox_spec(fetch_attachments=fetch_attachments), feeds
    )
    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", "beginning")
    assert await collector_harness.run_once("router", "loader") == ""
    with closing(sqlite3.connect(collector_harness.directory / "warehouse.db")) as db:
        return db.execute("select count(*) from mails").fetchone()[0]


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("initially_fetches_attachments", [False, True])
@on_both_sources
async def test_rescan_with_changed_fetch_attachments_duplicates_no_row(
    collector_harness, account, initially_fetches_attachments, is_moved
):
    original = build_mail(FILE)
    account.deliver(original)
    assert (
        await rescan_and_count_rows(
            collector_harness, account, fetch_attachments=initially_fetches_attachments
        )
        == 1
    )
    if is_moved:
        account = account.server.create_account()
        account.deliver(build_mail(sender="x@other.example"), b"Received: by mover\r\n" + original)

    assert (
        await rescan_and_count_rows(
            collector_harness, account, fetch_attachments=not initially_fetches_attachments
        )
        == 1
    )
    assert (
        await rescan_and_count_rows(
            collector_harness, account, fetch_attachments=initially_fetches_attachments
        )
        == 1
    )
    assert collector_harness.list_loaded_skus() == ["A1"]


@on_both_sources
async def test_messages_with_equal_headers_each_load_once(collector_harness, account):
    headers = {"Date": "Mon, 7 Jan 2030 08:00:00 +0000", "Message-ID": "<same@acme.example>"}
    account.deliver(
        *(build_mail({"o.csv": f"sku,price\n{sku},1\n"}, headers=headers) for sku in "AB")
    )
    await rescan_and_count_rows(collector_harness, account, fetch_attachments=False)

    assert await rescan_and_count_rows(collector_harness, account, fetch_attachments=True) == 2
    assert await rescan_and_count_rows(collector_harness, account, fetch_attachments=True) == 2
    assert collector_harness.list_loaded_skus() == ["A", "B"]


def test_collect_command_polls_without_running_collector(deployment):
    deployment.account.deliver(build_mail(FILE))
    deployment.apply(poll_interval_minutes=60)
    assert [poll["status"] for poll in deployment.run_json("collect")] == ["queued"]
    assert [delivery["status"] for delivery in deployment.run_json("deliveries")] == ["loaded"]
