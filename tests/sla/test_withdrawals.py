"""A feed's last arrival follows its loaded deliveries, also when one is undone or loaded again."""

from datetime import timedelta
from uuid import uuid4

import pytest

from mailtable_contracts import DeliveryLoaded, DeliveryWithdrawn
from tests.support.harnesses.sla import (
    DAILY,
    get_notification_types,
    on_both_state_databases,
    parse_week_time,
)

with_schedule_and_interval = pytest.mark.parametrize(
    "sla_options", [DAILY, {"expected_interval": "10h"}]
)


def build_loaded_event(delivery, **changes):
    fields = {"id": str(uuid4()), "delivery_id": delivery["id"], "time": delivery["received_at"]}
    fields |= {"table": "orders", "mode": "append", "rows": 1}
    return DeliveryLoaded.model_validate(delivery | fields | changes)


@with_schedule_and_interval
async def test_undo_reopens_deadline_and_reload_closes_it(sla_harness, sla_options):
    await sla_harness.apply_definitions(**sla_options)
    delivery = await sla_harness.insert_delivery("Mon 08:00")
    assert await sla_harness.advance_time("Mon 12:00") == []
    assert await sla_harness.list_due_time_statuses() == ["Mon on_time"]

    await sla_harness.finish_delivery(delivery, "withdrawn")

    [reminder] = await sla_harness.advance_time()
    assert (reminder["type"], reminder["cause"]) == ("feed-overdue", "withdrawn")
    status = await sla_harness.get_feed_status()
    assert (status.last_received_at, status.deadline) == (None, parse_week_time("Mon 10:00"))
    assert status.recent == ["missing"]

    await sla_harness.finish_delivery(delivery, "loaded")

    assert get_notification_types(await sla_harness.advance_time()) == ["feed-recovered"]
    assert (await sla_harness.get_feed_status()).recent == ["on_time"]


@on_both_state_databases
async def test_undo_before_deadline_restores_previous_arrival(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    await sla_harness.insert_delivery("Mon 08:00")
    delivery = await sla_harness.insert_delivery("Tue 08:00")

    await sla_harness.finish_delivery(delivery, "withdrawn")

    assert await sla_harness.advance_time() == []
    status = await sla_harness.get_feed_status()
    assert (status.last_received_at, status.recent) == (parse_week_time("Mon 08:00"), ["on_time"])
    assert get_notification_types(await sla_harness.advance_time("Tue 10:01")) == ["feed-overdue"]
    assert await sla_harness.list_due_time_statuses() == ["Mon on_time", "Tue missing"]


@with_schedule_and_interval
async def test_undo_uses_remaining_file_for_due_time_status(sla_harness, sla_options):
    await sla_harness.apply_definitions(**sla_options)
    first = await sla_harness.insert_delivery("Mon 09:00")
    await sla_harness.insert_delivery("Mon 10:30")

    await sla_harness.finish_delivery(first, "withdrawn")

    assert await sla_harness.advance_time() == []
    assert await sla_harness.list_due_time_statuses() == ["Mon late"]


async def test_replaced_file_keeps_due_time_status(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    first = await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.insert_delivery("Mon 12:00")
    await sla_harness.finish_delivery(first, "superseded")
    fields = {"delivery_id": first["id"], "time": sla_harness.now, "rows_removed": 1}

    await sla_harness.sla.on_deliveries_withdrawn(
        [DeliveryWithdrawn.model_validate(first | fields)]
    )

    assert await sla_harness.list_due_time_statuses() == ["Mon on_time"]
    assert (await sla_harness.get_feed_status()).last_received_at == parse_week_time("Mon 12:00")


async def test_loaded_event_after_withdrawal_does_not_update_last_arrival(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    delivery = await sla_harness.insert_delivery("Mon 08:00")
    await sla_harness.finish_delivery(delivery, "withdrawn")

    await sla_harness.sla.on_deliveries_loaded([build_loaded_event(delivery)])

    assert (await sla_harness.get_feed_status()).last_received_at is None


async def test_future_arrival_time_is_clamped_to_event_time(sla_harness):
    await sla_harness.apply_definitions(**DAILY)
    delivery = await sla_harness.insert_delivery("Mon 08:00")
    event = build_loaded_event(delivery, received_at=sla_harness.now + timedelta(days=365))
    await sla_harness.advance_time("1h")

    await sla_harness.sla.on_deliveries_loaded([event])

    assert (await sla_harness.get_feed_status()).last_received_at == parse_week_time("Mon 08:00")
    assert get_notification_types(await sla_harness.advance_time("Tue 10:01")) == ["feed-overdue"]
