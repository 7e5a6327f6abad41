"""Times are stored in UTC."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import insert, select

from mailtable_core.state.tables.shared import leases


async def test_both_readings_of_a_repeated_local_hour_are_stored(ctx):
    time = datetime(2026, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    rows = [
        {"name": str(fold), "holder": "test", "expires_at": time.replace(fold=fold)}
        for fold in (0, 1)
    ]

    await ctx.state.write(lambda db: db.execute(insert(leases), rows).close())

    stored = await ctx.state.fetch_rows(select(leases.c.expires_at).order_by(leases.c.name))
    assert stored == [(datetime(2026, 10, 25, hour, 30, tzinfo=UTC),) for hour in (0, 1)]
