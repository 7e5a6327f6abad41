"""A console on a port of its own, with a month of history, for browsers to visit."""

from contextlib import asynccontextmanager
from datetime import timedelta

from sqlalchemy import insert

from mailtable.runtime.runner import serve_forever
from mailtable_console.auth.users import create_demo_link
from mailtable_contracts.event import stable_id
from mailtable_core.context import open_context
from mailtable_core.operations.definitions.crud import patch_definition
from mailtable_core.runtime.tasks import run_in_background
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.router import near_misses, routings
from mailtable_core.state.tables.sla import breaches
from tests.support.factories.state import seed_state
from tests.support.harnesses.replica import Replica
from tests.support.servers.base import allocate_port
from tests.support.wait import wait_until_in_thread

HELD_FEED, OVERDUE_FEED = "acme-orders", "globex-stock"
NEAR_MISS_ID = stable_id("near miss")


async def seed_sample_state(ctx, days, other_feeds=()):
    """HELD_FEED has a held file. OVERDUE_FEED is overdue, because its subject has changed."""
    names = [HELD_FEED, OVERDUE_FEED, *other_feeds]
    await seed_state(ctx, names, days, held=[HELD_FEED], overdue=[OVERDUE_FEED])
    await patch_definition(ctx, "feeds", OVERDUE_FEED, {"subject": {"contains": "Daily stock"}})
    await ctx.state.write(_insert_near_miss, ctx.now() - timedelta(hours=3))


@asynccontextmanager
async def serve_sample_console(home, days, other_feeds=()):
    """Yield the context, and a link that signs in as an admin."""
    listen = f"127.0.0.1:{allocate_port()}"
    env = {"MAILTABLE_HOME": str(home), "MAILTABLE_LISTEN": listen}
    async with open_context(Settings.from_env(env)) as ctx:
        await seed_sample_state(ctx, days, other_feeds)
        link = await create_demo_link(ctx)
        async with run_in_background(serve_forever(ctx, ["console"])):
            await wait_until_in_thread(lambda: Replica(listen).get_status_code("/sign-in") == 200)
            yield ctx, link


def _insert_near_miss(db, received_at):
    sender, subject = "reports@globex.example", "Inventory for January 2027"
    file = {"part": 0, "filename": "inventory.csv", "size": 48_000, "sha256": "cd" * 32}
    db.execute(
        insert(messages).values(
            id=NEAR_MISS_ID,
            inbox="reports",
            uid=1000,
            fingerprint=NEAR_MISS_ID,
            size=66_000,
            sender=sender,
            shown_sender=sender,
            subject=subject,
            shown_subject=subject,
            attachments=[file],
            record={},
            received_at=received_at,
            collected_at=received_at,
        )
    )
    times = {"routed_at": received_at, "unmatched_at": received_at}
    db.execute(insert(routings).values(message_id=NEAR_MISS_ID, feeds=[], parts={}, **times))
    detail = f"“{subject}” from {sender} did not match the feed's subject rule."
    cause = {"cause": "unmatched", "detail": detail, "console_path": f"messages/{NEAR_MISS_ID}"}
    db.execute(breaches.update().filter_by(feed=OVERDUE_FEED).values(**cause))
    near_miss = {"feed": OVERDUE_FEED, "rule": "subject", "received_at": received_at}
    db.execute(insert(near_misses).values(message_id=NEAR_MISS_ID, **near_miss))
