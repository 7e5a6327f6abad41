"""Comparing what was sent with the mailboxes, state, originals, ledgers, tables and events."""

import asyncio
import math
from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

from benchmarks.chaos.traffic import COLUMNS
from tests.support.wait import wait_until


class DeliveryRow(NamedTuple):
    id: str
    filename: str
    status: str
    rows: int
    reload_count: int
    reason: str | None = None


def audit_cluster(cluster, feeds):
    """Return what is wrong, under a heading for each check."""
    sql = f"SELECT {', '.join(DeliveryRow._fields)} FROM mailtable_deliveries"
    deliveries = [DeliveryRow(*row) for row in cluster.state.query(sql)]
    columns = ", ".join([*COLUMNS, "_delivery_id"])
    rows_by_feed = {
        feed.name: cluster.destinations[feed.destination].fetch_rows(feed.name, columns)
        for feed in feeds
    }
    ledger_entries = [
        entry
        for database in cluster.destinations.values()
        for entry in database.fetch_rows("_mailtable_ledger", "delivery_id, row_count")
    ]
    loaded_events = cluster.deployment.read_events("delivery-loaded")
    with suppress(AssertionError):
        wait_until(lambda: not _list_stale_feeds(cluster), 60)
    return {
        **compare_rows(feeds, deliveries, rows_by_feed),
        **compare_deliveries(feeds, deliveries, ledger_entries, loaded_events),
        "delivery-held events": cluster.deployment.read_events("delivery-held"),
        "mailboxes changed or not collected": _list_mismatched_inboxes(cluster),
        "originals missing": asyncio.run(_list_missing_originals(cluster)),
        "dead letters": cluster.deployment.read_events("dead-letter"),
        "feeds with a wrong last_received_at": _list_stale_feeds(cluster),
        "crashes": cluster.crashes,
    }


def compare_rows(feeds, deliveries, rows_by_feed):
    """Each row of `rows_by_feed` has the values of COLUMNS, and then its delivery id."""
    ids = {delivery.filename: delivery.id for delivery in deliveries}
    actual, expected = Counter(), Counter()
    for feed in feeds:
        actual.update((*row[:-1], str(row[-1])) for row in rows_by_feed[feed.name])
        for file, lines in feed.get_expected_lines(math.inf).items():
            expected.update((*file.build_row(line), ids.get(file.name)) for line in lines)
    return {
        "rows lost": list((expected - actual).elements()),
        "rows doubled or unexpected": list((actual - expected).elements()),
    }


def compare_deliveries(feeds, deliveries, ledger_entries, loaded_events):
    """Compare each source's pairs of a delivery id and a row count with the files sent."""
    ids = {delivery.filename: delivery.id for delivery in deliveries}
    expected = Counter(
        (ids.get(file.name, file.name), file.size) for feed in feeds for file in feed.files
    )
    loaded = Counter((each.id, each.rows) for each in deliveries if each.status == "loaded")
    ledger = Counter((str(delivery_id), row_count) for delivery_id, row_count in ledger_entries)
    event_ids = defaultdict(set)
    for event in loaded_events:
        event_ids[event["delivery_id"], event["rows"]].add(event["id"])
    announced = Counter({key: len(each) for key, each in event_ids.items()})
    reloaded = Counter({(each.id, each.rows): each.reload_count for each in deliveries})
    return {
        "deliveries not loaded": [each for each in deliveries if each.status != "loaded"],
        "mails without exactly one loaded delivery": _list_differences(loaded, expected),
        "mails without exactly one ledger entry": _list_differences(ledger, expected),
        "mails without one delivery-loaded id for each load": _list_differences(
            announced, expected + reloaded
        ),
    }


def _list_differences(actual, expected_counts):
    return list((actual - expected_counts) + (expected_counts - actual))


def _list_mismatched_inboxes(cluster):
    collected = dict(
        cluster.state.query("SELECT inbox, count(*) FROM mailtable_messages GROUP BY 1")
    )
    flags = {name: account.fetch_flags() for name, account in cluster.accounts.items()}
    return [
        name
        for name, lines in flags.items()
        if len(lines) != collected.get(name) or any(b"Seen" in line for line in lines)
    ]


async def _list_missing_originals(cluster):
    keys = [key for (key,) in cluster.state.query("SELECT original FROM mailtable_messages")]
    async with cluster.deployment.open_context() as ctx:
        stored = await ctx.originals.find_existing([key for key in keys if key])
    return [key for key in keys if key not in stored]


def _list_stale_feeds(cluster):
    return cluster.state.query("""
        SELECT feed FROM mailtable_deliveries LEFT JOIN mailtable_clocks USING (feed)
        WHERE status = 'loaded' GROUP BY feed
        HAVING max(received_at) IS DISTINCT FROM max(last_received_at)
    """)
