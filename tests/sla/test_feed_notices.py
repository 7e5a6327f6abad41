"""Notices about skipped files and changed tables."""

import pytest
from sqlalchemy import delete

from mailtable_core.state.tables.loader import table_incidents
from tests.support.harnesses.sla import get_notification_types, on_both_state_databases


@pytest.mark.parametrize("status", ["duplicate", "superseded"])
async def test_skipped_file_is_notified_once_with_release_command(sla_harness, status):
    await sla_harness.apply_definitions()
    delivery = await sla_harness.insert_delivery("Mon 08:00", status)

    [notice] = await sla_harness.advance_time()

    assert (notice["type"], notice["cause"], notice["count"]) == ("delivery-skipped", status, 1)
    assert f"`mailtable release {delivery['id'][:8]}`" in notice["lines"][0]
    assert notice["url"].endswith(f"deliveries/{delivery['id']}")
    await sla_harness.advance_time("1d")
    # Redeliver the event after the daily cleanup.
    await sla_harness.finish_delivery(delivery, status)
    assert await sla_harness.advance_time() == []


async def test_second_copy_of_loaded_message_is_not_notified(sla_harness):
    await sla_harness.apply_definitions()
    await sla_harness.insert_delivery("Mon 08:00", "duplicate", code="same_mail")
    assert await sla_harness.advance_time("1h") == []


@on_both_state_databases
async def test_each_notice_type_has_its_own_rate_limit(sla_harness):
    await sla_harness.apply_definitions()
    await sla_harness.insert_delivery("Mon 08:00", "duplicate")
    assert get_notification_types(await sla_harness.advance_time()) == ["delivery-skipped"]

    await sla_harness.insert_delivery("Mon 08:01", "duplicate")
    await sla_harness.insert_delivery("Mon 08:01", "superseded")
    released = await sla_harness.insert_delivery("Mon 08:01", "superseded")
    await sla_harness.insert_delivery("Mon 08:01", "held")
    await sla_harness.record_table_incident()
    assert get_notification_types(await sla_harness.advance_time()) == [
        "delivery-held",
        "table-changed",
    ]

    await sla_harness.finish_delivery(released, "loaded")
    [summary] = await sla_harness.advance_time("Mon 08:10")
    assert (summary["cause"], summary["count"]) == ("skipped", 2)


async def test_table_change_is_notified_once_with_repair_command(sla_harness):
    await sla_harness.apply_definitions()
    event = await sla_harness.record_table_incident()

    [notice] = await sla_harness.advance_time()

    assert (notice["type"], notice["cause"]) == ("table-changed", "table_dropped")
    assert "Table orders was dropped. Run `mailtable reload --feed orders`" in notice["lines"][0]
    await sla_harness.advance_time("1d")
    await sla_harness.sla.on_notice_events([event])
    assert await sla_harness.advance_time() == []


async def test_table_change_resolved_before_sending_is_not_notified(sla_harness):
    await sla_harness.apply_definitions()
    await sla_harness.record_table_incident()
    await sla_harness.ctx.state.execute(delete(table_incidents))
    assert await sla_harness.advance_time() == []
