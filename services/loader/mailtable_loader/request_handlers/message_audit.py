"""Reconciles messages with their routing results, deliveries and stored originals."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Connection

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.mail.audited_messages import AuditedMessage, list_audited_messages
from mailtable_core.queries.mail.ignored_attachments import find_ignored_matches
from mailtable_core.rpc.messages import AuditFinding
from mailtable_loader.repositories.enqueue import find_matches_with_deliveries
from mailtable_loader.repositories.link_downloads import list_downloads

# A newer message may still be in the pipeline.
MIN_AUDITED_AGE = timedelta(minutes=5)
_PAGE_SIZE = 2000


async def audit_messages(ctx: Context, feed: str | None) -> tuple[int, list[AuditFinding]]:
    """Return the number of checked messages, and the findings."""
    catalog = await ctx.get_catalog()
    cutoff = ctx.now() - MIN_AUDITED_AGE
    message_count = 0
    findings: list[AuditFinding] = []
    after_id = ""
    while True:
        page, delivered_matches = await ctx.state.read(_read_page, after_id)
        if not page:
            return message_count, findings
        after_id = page[-1].id
        page = [message for message in page if not feed or feed in (message.feeds or ())]
        message_count += len(page)
        stored_keys = await ctx.originals.find_existing(
            [message.original_key for message in page if message.original_key]
        )
        findings += await _find_missing_downloads(ctx, page, feed)
        for message in page:
            if message.original_key and message.original_key not in stored_keys:
                problem = f"The original of message {message.id[:8]} is missing."
                fix = "Restore the store of originals. A reload needs this original."
                findings.append(
                    AuditFinding("original_missing", problem, fix, message_id=message.id)
                )
            findings += _find_unprocessed(catalog, message, delivered_matches, cutoff)


async def _find_missing_downloads(
    ctx: Context, page: list[AuditedMessage], feed: str | None
) -> list[AuditFinding]:
    downloads = await ctx.state.read(list_downloads, [message.id for message in page])
    stored_keys = await ctx.originals.find_existing([download.key for download in downloads])
    return [
        AuditFinding(
            "original_missing",
            f"The downloaded file of message {download.message_id[:8]} is missing.",
            "Restore the store of originals. A reload needs this file.",
            download.feed,
            download.message_id,
        )
        for download in downloads
        if download.key not in stored_keys and feed in (None, download.feed)
    ]


def _read_page(db: Connection, after_id: str) -> tuple[list[AuditedMessage], set[tuple[str, str]]]:
    page = list_audited_messages(db, after_id, _PAGE_SIZE)
    message_ids = [message.id for message in page]
    # A container that has no file for a feed leaves no delivery.
    ignored_matches = find_ignored_matches(db, message_ids)
    return page, find_matches_with_deliveries(db, message_ids) | ignored_matches


def _find_unprocessed(
    catalog: Catalog,
    message: AuditedMessage,
    delivered_matches: set[tuple[str, str]],
    cutoff: datetime,
) -> Iterator[AuditFinding]:
    if (message.routed_at or message.collected_at) > cutoff:
        return
    short_id = message.id[:8]
    fix = "Check that the router and the loader are running. If they are, replay the message."
    if message.routed_at is None:
        yield AuditFinding(
            "not_routed", f"Message {short_id} was never routed.", fix, None, message.id
        )
    for name in message.feeds or ():
        feed = catalog.feeds.get(name)
        if (
            feed
            and feed.accepts_received_at(message.received_at)
            and (message.id, name) not in delivered_matches
        ):
            problem = f"Message {short_id} matched feed {name}, and has no delivery."
            yield AuditFinding("no_delivery", problem, fix, name, message.id)
