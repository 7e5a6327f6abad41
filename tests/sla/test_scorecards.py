"""Scorecards: on-time rate, held files, rejected rows and time to fix."""

import pytest
from sqlalchemy import update

from mailtable_core.errors import NotFoundError, PermanentError
from mailtable_core.operations.monitoring.scorecards import get_scorecard, list_scorecards
from mailtable_core.state.tables.loader import deliveries
from tests.support.harnesses.sla import DAILY, on_both_state_databases

HOUR_SECONDS = 3600


@on_both_state_databases
async def test_scorecard_counts_due_times_files_rows_and_fix_times(sla_harness):
    ctx, spec = sla_harness.ctx, sla_harness.build_feed_spec(**DAILY, reminder_kind=None)
    del spec["reminder_target"]
    await sla_harness.apply_definitions({"orders": spec, "stock": spec | {"active": False}})
    await sla_harness.insert_delivery("Mon 08:00")
    retried = await sla_harness.insert_delivery("Tue 11:00", "held")
    await sla_harness.advance_time("2h")
    await sla_harness.finish_delivery(retried, "loaded")
    dismissed = await sla_harness.insert_delivery("Wed 08:00", "held")
    await sla_harness.advance_time("6h")
    await sla_harness.finish_delivery(dismissed, "withdrawn")
    await sla_harness.insert_delivery("Thu 08:00", "held")
    await sla_harness.advance_time("Thu 12:00")
    await sla_harness.finish_delivery(retried, "loaded")  # A reload changes `finished_at`.
    await ctx.state.execute(update(deliveries).values(rows=100, rejected=3))

    orders, stock = await list_scorecards(ctx)

    assert (orders.on_time_count, orders.late_count, orders.missing_count) == (1, 1, 2)
    assert orders.on_time_rate == 0.25
    assert (orders.file_count, orders.held_count, orders.still_held_count) == (4, 3, 1)
    assert orders.hold_reasons == {"bad_value": 3}
    assert (orders.loaded_row_count, orders.rejected_row_count) == (200, 6)
    assert orders.median_fix_seconds == 4 * HOUR_SECONDS
    assert orders.max_fix_seconds == 6 * HOUR_SECONDS
    assert (stock.file_count, stock.on_time_rate, stock.median_fix_seconds) == (0, None, None)
    last_day = await get_scorecard(ctx, "orders", days=1)
    assert (last_day.missing_count, last_day.file_count, last_day.max_fix_seconds) == (1, 1, None)


async def test_scorecard_rejects_unknown_feed_and_invalid_period(sla_harness):
    await sla_harness.apply_definitions()
    with pytest.raises(NotFoundError):
        await get_scorecard(sla_harness.ctx, "stock")
    with pytest.raises(PermanentError, match="days must be from 1 to 366, not 0"):
        await get_scorecard(sla_harness.ctx, "orders", days=0)
