"""Mail from .eml and mbox files."""

import asyncio
import codecs
import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.operations.collection.inboxes import require_ingestion
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.collector_requests import ImportCounts, ImportMailRequest
from mailtable_core.settings import Settings

# The date distinguishes a separator from a body line that the exporter failed to quote.
_MBOX_SEPARATOR = re.compile(rb"From \S* +[A-Z][a-z]{2},? .{0,30}\d\d:\d\d")
_QUOTED_FROM_LINE = re.compile(rb">+From ")


async def import_mail(ctx: Context, inbox: str, source: Path | BinaryIO) -> ImportCounts:
    """Import an .eml or mbox file as if its mail had arrived in `inbox`."""
    await require_ingestion(ctx)
    (await ctx.get_catalog()).get_entry("inboxes", inbox)
    total = ImportCounts()
    batches = _iter_batches(source, ctx.settings)
    while batch := await asyncio.to_thread(next, batches, None):
        # A request holds only JSON, so the mail reaches the collector through the store.
        staged_originals = {f"imports/{uuid4()}.eml": original for original in batch}
        await ctx.originals.put(staged_originals)
        try:
            total += await send_request(ctx, ImportMailRequest(inbox, list(staged_originals)))
        finally:
            await ctx.originals.delete(list(staged_originals))
    await record_audit_entry(ctx, "import mail", inbox, new=total.new)
    return total


def _iter_batches(source: Path | BinaryIO, settings: Settings) -> Iterator[list[bytes]]:
    batch, batch_bytes = [], 0
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            # One byte over the limit lets the collector record that a message is too large.
            for original in _iter_messages(file, settings.max_message_bytes + 1):
                batch.append(original)
                batch_bytes += len(original)
                if len(batch) >= settings.round_messages or batch_bytes >= settings.round_bytes:
                    yield batch
                    batch, batch_bytes = [], 0
    except OSError as error:
        raise PermanentError(f"Cannot read the file: {error.strerror}.") from None
    yield batch


def _iter_messages(file: BinaryIO, max_bytes: int) -> Iterator[bytes]:
    """Yield each message, cut to `max_bytes`. `mailbox.mbox` needs a path and has no limit."""
    first_line = file.readline(max_bytes).removeprefix(codecs.BOM_UTF8)
    if not first_line.startswith(b"From "):
        if not re.match(rb"[A-Za-z][\w.-]{0,200}[ \t]*:", first_line):
            raise PermanentError(
                "The file is neither an .eml nor an mbox file. Save the mail as .eml, or load a "
                "data file with `mailtable import FILE --feed NAME`."
            )
        yield first_line + file.read(max_bytes - len(first_line))
        return
    message = bytearray()
    for line in iter(lambda: file.readline(max_bytes), b""):
        if line.startswith(b"From ") and _MBOX_SEPARATOR.match(line):
            yield bytes(message[:max_bytes])
            message.clear()
        elif len(message) < max_bytes:
            message += line[1:] if line.startswith(b">") and _QUOTED_FROM_LINE.match(line) else line
    yield bytes(message[:max_bytes])
