"""Imports a data file into a named feed, as the attachment of a generated message."""

import asyncio
import hashlib
from datetime import datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from io import BytesIO
from pathlib import Path

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.importing.mail_import import import_mail
from mailtable_core.queries.mail.message_matching import build_import_sender
from mailtable_core.rpc.collector_requests import ImportCounts
from mailtable_core.text import replace_control_characters

_MAIL_SUFFIXES = (".eml", ".mbox")
# A Date header has whole seconds. The collector replaces one that is slightly ahead with its own
# clock, which orders files that are imported within the same second.
_DATE_LEAD = timedelta(seconds=5)


async def import_data_file(
    ctx: Context,
    feed_name: str,
    path: Path,
    *,
    received_at: datetime | None = None,
    subject: str | None = None,
) -> ImportCounts:
    """Send the file at `path` to `feed_name` alone, whatever its match rules.

    `received_at` (default: now) orders it among the feed's deliveries.
    """
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", feed_name)
    feed = catalog.feeds[feed_name]
    _require_importable(feed_name, feed, received_at or ctx.now(), ctx.now())
    original = await asyncio.to_thread(
        _build_message,
        feed_name,
        path,
        received_at=received_at,
        now=ctx.now(),
        subject=subject or f"Imported file {path.name}",
        max_bytes=ctx.settings.max_message_bytes,
    )
    counts = await import_mail(ctx, feed.inbox[0], BytesIO(original))
    await record_audit_entry(ctx, "import file", feed_name, messages=counts.message_ids)
    return counts


def _require_importable(feed_name: str, feed: Feed, received_at: datetime, now: datetime) -> None:
    if not feed.active:
        raise PermanentError(f"Feed {feed_name} is inactive. Activate it first.")
    if not feed.loads_attachments:
        setting = "format: message" if feed.payload == "attachment" else f"payload: {feed.payload}"
        raise PermanentError(
            f"Feed {feed_name} has `{setting}`, so it loads no attached file. "
            "Import the mail as an .eml file, without naming a feed."
        )
    if received_at > now:
        raise PermanentError(f"received_at={received_at:%F %T %Z} is in the future.")
    if not feed.accepts_received_at(received_at):
        raise PermanentError(
            f"Feed {feed_name} has load_from={feed.load_from:%F %T %Z}, so it does not load a file "
            f"received at {received_at:%F %T %Z}. Change load_from or the time received."
        )


def _build_message(
    feed_name: str,
    path: Path,
    *,
    received_at: datetime | None,
    now: datetime,
    subject: str,
    max_bytes: int,
) -> bytes:
    if path.suffix.lower() in _MAIL_SUFFIXES:
        raise PermanentError("The file is mail, not a data file. Import it without naming a feed.")
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise PermanentError(f"Cannot read the file: {error.strerror}.") from None
    sender = build_import_sender(feed_name)
    # The same file with the same `received_at` is the same message, and is not imported twice.
    identity = hashlib.sha256(f"{received_at or now}".encode() + content).hexdigest()[:32]
    message = EmailMessage(SMTP)
    message["From"] = sender
    message["Date"] = received_at or now + _DATE_LEAD
    message["Message-ID"] = f"<{identity}@{sender.rpartition('@')[2]}>"
    message["Subject"] = replace_control_characters(subject)
    filename = replace_control_characters(path.name)
    message.add_attachment(content, "application", "octet-stream", filename=filename)
    message.set_boundary(f"={identity}")
    if len(original := message.as_bytes()) > max_bytes:
        raise PermanentError(
            f"As a base64 attachment, the file is over MAILTABLE_MAX_MESSAGE_BYTES={max_bytes:,}. "
            "Compress it with gzip or zip, or raise that setting."
        )
    return original
