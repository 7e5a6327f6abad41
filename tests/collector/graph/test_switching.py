"""An inbox that moves between IMAP and Graph, which returns other bytes for the same message."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import update

from mailtable_core.errors import NotFoundError
from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.operations.mail.messages import download_original
from mailtable_core.state.tables.collector import messages
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import parse_original
from tests.support.harnesses.deployment import build_feed_spec

SENT_DATE, REBUILT_DATE = "Tue, 03 Mar 2020 10:00:00 +0100", "Tue, 3 Mar 2020 09:00:00 +0000"
MESSAGE_COLUMNS = [{"name": "subject", "type": "text"}]


def build_order_mail(sku, **headers):
    files = {"orders.csv": f"sku,price\n{sku},1\n"}
    return build_mail(files, headers={"Date": SENT_DATE, "Message-ID": f"<{sku}@acme>"} | headers)


def rebuild_mime(original):
    """Change what Exchange may change: the Date's zone, the text part and the transport headers."""
    rebuilt = original.replace(SENT_DATE.encode(), REBUILT_DATE.encode())
    rebuilt = b"X-MS-Has-Attach: yes\r\n" + rebuilt.replace(b"Attached.", b"<p>Attached.</p>")
    assert parse_original(rebuilt).fingerprint != parse_original(original).fingerprint
    return rebuilt


async def apply_inboxes(collector_harness, spec, **more_inboxes):
    # `load_repeats` disables the loader's comparison of files, which would hide a duplicate.
    options = {"inbox": ["reports", *more_inboxes], "load_repeats": True}
    feeds = {
        "orders": build_feed_spec(**options),
        "mails": build_feed_spec(
            format="message", table="mails", columns=MESSAGE_COLUMNS, **options
        ),
    }
    if spec.get("fetch_attachments") is False:
        del feeds["orders"]
    await collector_harness.apply_definitions(spec, feeds, **more_inboxes)


async def rescan_and_load(collector_harness, spec):
    await apply_inboxes(collector_harness, spec)
    async with collector_harness.handle_requests():
        await rescan_inbox(collector_harness.ctx, "reports", "beginning")
    assert await collector_harness.run_once("router", "loader") == ""


def count_message_rows(collector_harness):
    with closing(sqlite3.connect(collector_harness.directory / "warehouse.db")) as db:
        return db.execute("select count(*) from mails").fetchone()[0]


@pytest.fixture
def mailbox(account, graph_server):
    """A Graph mailbox that has the same message as the IMAP `account`."""
    mailbox, original = graph_server.create_account(), build_order_mail("A")
    account.deliver(original)
    mailbox.deliver(rebuild_mime(original))
    return mailbox


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
async def test_switching_to_graph_and_back_duplicates_nothing(collector_harness, account, mailbox):
    await rescan_and_load(collector_harness, account.build_inbox_spec())
    second = build_order_mail("B")
    account.deliver(second)
    mailbox.deliver(rebuild_mime(second))
    await apply_inboxes(collector_harness, mailbox.build_inbox_spec())
    assert "its type, cloud, username or folder changed" in await collector_harness.run_once()

    for source in (mailbox, mailbox, account, account):
        await rescan_and_load(collector_harness, source.build_inbox_spec())

        assert collector_harness.list_loaded_skus() == ["A", "B"]
        assert count_message_rows(collector_harness) == 2
        assert len(await collector_harness.list_messages()) == 2


async def test_second_inbox_on_graph_duplicates_nothing(collector_harness, account, mailbox):
    await rescan_and_load(collector_harness, account.build_inbox_spec())
    await apply_inboxes(
        collector_harness, account.build_inbox_spec(), graph=mailbox.build_inbox_spec()
    )

    assert await collector_harness.run_once("router", "loader") == ""

    assert len(await collector_harness.list_messages()) == 2
    assert collector_harness.list_loaded_skus() == ["A"]
    assert count_message_rows(collector_harness) == 1


@pytest.mark.parametrize(("on_imap", "on_graph"), [(False, False), (False, True), (True, False)])
async def test_switching_with_header_only_records_duplicates_nothing(
    collector_harness, account, mailbox, on_imap, on_graph
):
    await rescan_and_load(collector_harness, account.build_inbox_spec(fetch_attachments=on_imap))
    await rescan_and_load(collector_harness, mailbox.build_inbox_spec(fetch_attachments=on_graph))

    assert count_message_rows(collector_harness) == 1


async def test_reused_message_id_is_not_taken_for_a_copy(collector_harness, account, mailbox):
    await rescan_and_load(collector_harness, account.build_inbox_spec())
    mailbox.deliver(
        build_order_mail("B", **{"Message-ID": "<A@acme>"}),
        build_order_mail("A", Date="Wed, 04 Mar 2020 10:00:00 +0100"),
        build_order_mail("A", Subject="Other orders"),
        build_order_mail("A", From="x@other.example"),
    )

    await rescan_and_load(collector_harness, mailbox.build_inbox_spec())

    assert len(await collector_harness.list_messages()) == 5


async def test_original_from_imap_is_restored_from_graph_after_rescan(
    collector_harness, account, mailbox
):
    ctx = collector_harness.ctx
    await rescan_and_load(collector_harness, account.build_inbox_spec())
    await ctx.state.execute(update(messages).values(original=None))
    [message] = await collector_harness.list_messages()
    await apply_inboxes(collector_harness, mailbox.build_inbox_spec())

    async with collector_harness.handle_requests():
        await rescan_inbox(ctx, "reports", "beginning")
        with pytest.raises(NotFoundError, match="collected over IMAP"):
            await download_original(ctx, message.id)
    await collector_harness.run_once()
    async with collector_harness.handle_requests():
        assert b"X-MS-Has-Attach" in await download_original(ctx, message.id)
