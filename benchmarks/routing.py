"""The CPU time that routing a message takes with 10 feeds, and with 10,000."""

import asyncio
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert

from mailtable_contracts import MessageFetched, stable_id
from mailtable_core.context import open_context
from mailtable_core.operations.definitions.save import CatalogEdit, save_definitions
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import messages
from mailtable_router.service import RouterService
from tests.support.harnesses.deployment import build_feed_spec

# Enough that one full garbage collection, which walks every feed, has only its usual share.
MESSAGE_COUNT = 30_000
BATCH_SIZE = 200


def build_sender_rule(number):
    host = f"supplier{number}.example"
    rules = [{"exact": f"data@{host}"}, {"domain": host}, {"glob": f"*@{host}"}]
    return [*rules, {"regex": rf"[a-z]+@supplier{number}\.example"}][number % 4]


def build_message_row(number, feed_count, now):
    sender, file = (
        f"data@supplier{number * 7 % feed_count}.example",
        {"filename": "o.csv", "sha256": ""},
    )
    return {
        **dict.fromkeys(("id", "fingerprint", "original"), stable_id(number)),
        **dict.fromkeys(("sender", "shown_sender"), sender),
        **dict.fromkeys(("subject", "shown_subject"), "Daily orders"),
        **dict.fromkeys(("received_at", "collected_at"), now),
        **{"inbox": "reports", "uid": number, "size": 1, "record": {}},
        "attachments": [file | {"part": 0, "size": 1}],
    }


async def measure_routing(feed_count, home):
    drafts = {
        ("destinations", "warehouse"): {"url": "postgresql://db.example/warehouse"},
        ("inboxes", "reports"): {"host": "imap.example", "username": "u", "password": "p"},
    }
    for number in range(feed_count):
        rules = {"sender": build_sender_rule(number), "subject": {"contains": "orders"}}
        drafts["feeds", f"f{number}"] = build_feed_spec(table=f"t{number}", **rules)
    async with open_context(Settings(home=home)) as ctx:
        await save_definitions(ctx, lambda _: CatalogEdit(drafts))
        rows = [
            build_message_row(number, feed_count, ctx.now()) for number in range(MESSAGE_COUNT + 1)
        ]
        await ctx.state.write(lambda db: db.execute(insert(messages), rows))
        events = [MessageFetched(**row, message_id=row["id"], time=ctx.now()) for row in rows]
        router, start = RouterService(ctx), time.process_time()
        await router.route_messages([events.pop()])
        ready = time.process_time()
        for offset in range(0, MESSAGE_COUNT, BATCH_SIZE):
            await router.route_messages(events[offset : offset + BATCH_SIZE])
        assert ctx.run_stats["unmatched"] == 0
        return ready - start, (time.process_time() - ready) / MESSAGE_COUNT * 1e6


for feed_count in (10, 10_000):
    with tempfile.TemporaryDirectory() as home:
        setup, microseconds = asyncio.run(measure_routing(feed_count, Path(home)))
    print(
        f"{feed_count:>6,} feeds: {microseconds:.0f} µs a message, "
        f"after {setup:.2f} s to read the feeds"
    )
