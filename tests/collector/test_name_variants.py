"""Mails that differ only in their attachments' names."""

import pytest
from sqlalchemy import delete, select

from mailtable_core.operations.collection.inboxes import rescan_inbox
from mailtable_core.state.tables import collector, loader, router
from tests.support.factories.mail import build_mail
from tests.support.harnesses.collector import on_both_sources, parse_original
from tests.support.harnesses.deployment import build_feed_spec

NORTH = build_mail({"north.csv": "sku,price\nA,1\n"})
SOUTH = NORTH.replace(b"north.csv", b"south.csv")
FEEDS = {
    "orders": build_feed_spec(metadata={"region": {"from": "filename", "regex": r"(\w+)\.csv"}})
}


async def list_fingerprints(collector_harness):
    columns = collector.messages.c
    query = select(columns.fingerprint).order_by(columns.inbox, columns.uid)
    return [fingerprint for (fingerprint,) in await collector_harness.ctx.state.fetch_rows(query)]


@pytest.mark.parametrize("round_messages", [1, 200])
@on_both_sources
async def test_name_variants_load_once_after_rescan_and_state_loss(
    collector_harness, account, round_messages
):
    collector_harness.update_settings(round_messages=round_messages)
    await collector_harness.apply_definitions(account.build_inbox_spec(), FEEDS)
    account.deliver(NORTH, SOUTH)
    await collector_harness.run_once("router", "loader")
    fingerprints = await list_fingerprints(collector_harness)
    assert parse_original(NORTH).fingerprint == fingerprints[0] != fingerprints[1]

    for lost_tables in ([], [collector.messages, router.routings, loader.deliveries]):
        for table in lost_tables:
            await collector_harness.ctx.state.execute(delete(table))
        async with collector_harness.handle_requests():
            await rescan_inbox(collector_harness.ctx, "reports", "beginning")
        await collector_harness.run_once("router", "loader")

        assert await list_fingerprints(collector_harness) == fingerprints
        assert collector_harness.list_loaded_skus() == ["A", "A"]


async def test_fingerprints_are_independent_of_inbox_and_order(collector_harness, account, dovecot):
    second_account = dovecot.create_account()
    await collector_harness.apply_definitions(
        account.build_inbox_spec(), FEEDS, second=second_account.build_inbox_spec()
    )
    account.deliver(NORTH, SOUTH)
    await collector_harness.run_once()
    north, south = await list_fingerprints(collector_harness)

    second_account.deliver(SOUTH, NORTH)
    await collector_harness.run_once()

    assert await list_fingerprints(collector_harness) == [north, south, south, north]
