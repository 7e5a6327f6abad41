"""How long each page and list call takes with 1,000 feeds and 1,000,000 deliveries.

python -m benchmarks.console [--postgres] [--feeds N] [--days N] [--home FOLDER]
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from statistics import median

from mailtable_core.context import open_context
from mailtable_core.settings import Settings
from tests.support.factories.state import get_seeded_ids, seed_state
from tests.support.harnesses.console import open_console
from tests.support.servers.databases import Postgres

RUN_COUNT = 7
GOAL_MS = 200


def list_paths(feed):
    message, delivery = get_seeded_ids(feed)
    shared_paths = f"""
        /feeds /feeds?state=overdue /feeds?search=99 /feeds/{feed} /feeds/{feed}/due-times
        /deliveries /deliveries?status=held /deliveries?status=withdrawn /deliveries?feed={feed}
        /deliveries?offset=5000 /deliveries/{delivery}
        /messages /messages?inbox=reports /messages?search=orders /messages?search=nowhere
        /messages?status=unmatched /messages?status=problem /messages/{message}
        /inboxes /inboxes/reports /users /tokens /audit-log
    """
    pages = f"""
        / /feeds/{feed}?saved=1 /feeds/{feed}/logs /feeds/{feed}/logs?status=held
        /feeds/{feed}/definition /feeds/{feed}/edit /feeds/-/new /inboxes/reports/edit
        /reminders /reminders/notifications /destinations /maintenance
    """
    calls = f"""
        /definitions/feeds /inboxes/reports/polls /breaches /notifications /outages /dead-letters
        /messages/{message}/explanation
    """
    return [
        *f"{pages} {shared_paths}".split(),
        *(f"/api/v1{path}" for path in f"{shared_paths} {calls}".split()),
    ]


async def measure_pages(env, feed_count, day_count):
    names = [f"supplier{number}-orders" for number in range(feed_count)]
    async with open_context(Settings.from_env(env)) as ctx, open_console(ctx) as console:
        if not (await ctx.get_catalog()).feeds:
            await seed_state(ctx, names, day_count, held=names[::10], overdue=names[5::20])
            if ctx.settings.database_url:  # Autovacuum would have, long since.
                await ctx.state.write(lambda db: db.exec_driver_sql("ANALYZE"))
        client, times = await console.create_session_client("admin"), {}
        print(
            f"{feed_count:,} feeds, "
            f"{feed_count * day_count:,} deliveries and messages. Median of {RUN_COUNT}:"
        )
        for path in list_paths(names[0]):
            wall_times, cpu_times = [], []
            for _ in range(RUN_COUNT):
                wall, cpu = time.perf_counter(), time.process_time()
                (await client.get(path)).raise_for_status()
                wall_times.append(1000 * (time.perf_counter() - wall))
                cpu_times.append(1000 * (time.process_time() - cpu))
            times[path] = median(wall_times)
            print(f"{times[path]:7.1f} ms {median(cpu_times):7.1f} ms of CPU  {path}", flush=True)
    slowest, over = max(times, key=times.get), sum(ms > GOAL_MS for ms in times.values())
    print(
        f"Slowest: {slowest}, {times[slowest]:.0f} ms. Over {GOAL_MS} ms: {over} of {len(times)}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="Keep state there, not in SQLite.")
    parser.add_argument("--feeds", type=int, default=1000)
    parser.add_argument("--days", type=int, default=1000, help="Deliveries of each feed.")
    parser.add_argument("--home", help="Keep the SQLite state here, to measure again.")
    options = parser.parse_args()
    with ExitStack() as stack:
        env = {"MAILTABLE_HOME": options.home or stack.enter_context(tempfile.TemporaryDirectory())}
        if options.postgres:
            env["MAILTABLE_DATABASE_URL"] = stack.enter_context(Postgres()).create_database().url
        asyncio.run(measure_pages(env, options.feeds, options.days))


if __name__ == "__main__":
    main()
