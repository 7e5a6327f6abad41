"""Suggests another `payload`, or a new download, for a delivery that has no file to load."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.mime.part import MalformedMessageError
from mailtable_loader.models import NO_ATTACHMENT, ParsedDelivery
from mailtable_loader.payloads.link import has_error_response
from mailtable_tables.errors import NotTabularError

# Anyone can send such a message, and the table's lease is held, so only its start is searched.
MAX_SEARCHED_CHARS = 100_000
_DOWNLOAD_HINT = (
    "The download seems to be an error response, not the report. A retry downloads the link again."
)


async def add_payload_hints(ctx: Context, files: Sequence[ParsedDelivery]) -> None:
    """Set `payload_hint` on the attachments of each message in which none is tabular."""
    ids_with_data = {
        file.delivery.message_id
        for file in files
        if not isinstance(file.report.error, NotTabularError)
    }
    hints_by_key: dict[str, str] = {}
    for file in files:
        delivery, key = file.delivery, file.delivery.original_key
        if not key or delivery.part < NO_ATTACHMENT or delivery.message_id in ids_with_data:
            continue
        if key not in hints_by_key:
            original = (await ctx.originals.get([key])).get(key, b"")
            hints_by_key[key] = await asyncio.to_thread(_describe_other_payloads, original)
        file.payload_hint = hints_by_key[key]


async def add_download_hints(ctx: Context, feed: Feed, files: Sequence[ParsedDelivery]) -> None:
    """Extend the error of each download that a retry would request again."""
    for file in files:
        error = file.report.error
        if error and feed.link and await has_error_response(ctx, feed, file.delivery, error.code):
            file.report.error = replace(error, message=f"{error.message} {_DOWNLOAD_HINT}")


def _describe_other_payloads(original: bytes) -> str:
    from mailtable_core.mime.body import MessageBody, read_body
    from mailtable_core.mime.body_table import has_table
    from mailtable_core.mime.links import list_html_links, list_text_links
    from mailtable_loader.links.selection import describe_hosts

    try:
        body = read_body(original, errors="replace")
    except MalformedMessageError:
        return ""
    body = MessageBody(body.html[:MAX_SEARCHED_CHARS], body.text[:MAX_SEARCHED_CHARS])
    hints = []
    if has_table(body):
        hints.append("The body has a table: to load it, set payload: body and retry.")
    if hosts := describe_hosts([*list_html_links(body), *list_text_links(body)]):
        hints.append(
            f"The body has a link to {hosts}: to download a report from there, "
            "set payload: link and link.hosts, and retry."
        )
    return " ".join(hints)
