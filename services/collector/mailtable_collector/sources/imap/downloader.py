"""Downloads whole messages, or only headers and body text, as the inbox definition specifies."""

from collections.abc import Sequence
from contextlib import suppress

from mailtable_collector.parsing.arrival_time import list_header_times
from mailtable_collector.parsing.body import (
    MissingRootPartError,
    compute_max_encoded_bytes,
    find_text_part,
)
from mailtable_collector.sources.base import FetchedMessage, MessageRef
from mailtable_collector.sources.failed_downloads import (
    build_oversized_message,
    build_unfetchable_message,
)
from mailtable_collector.sources.imap.errors import UnfetchableMessageError
from mailtable_collector.sources.imap.fetcher import (
    EMPTY_RESPONSE,
    MAX_UIDS_PER_COMMAND,
    ImapFetcher,
)
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.mime.headers import parse_headers, parse_leading_headers
from mailtable_core.mime.part import MimePart
from mailtable_core.settings import Settings

_WHOLE_MESSAGE_SECTION = ""
_HEADER_SECTION = "HEADER"


async def download_messages(
    fetcher: ImapFetcher, inbox: Inbox, refs: Sequence[MessageRef]
) -> list[FetchedMessage]:
    """Download a prefix of `refs`: one message, and more within the batch's byte and time limit."""
    settings = fetcher.imap.settings
    needs_text_part = inbox.fetch_body and not inbox.fetch_attachments
    first_range_bytes = fetcher.get_first_range_bytes(_get_read_limit(inbox, settings))
    messages: list[FetchedMessage] = []
    while remaining_refs := refs[len(messages) :]:
        if messages and not _has_capacity(fetcher, inbox, remaining_refs[0]):
            break
        command_refs = _select_command_refs(fetcher, inbox, remaining_refs)
        first_ranges = await _fetch_first_ranges(fetcher, inbox, command_refs)
        for ref in command_refs:
            first_range = first_ranges.get(ref.uid)
            is_complete = first_range and len(first_range) < first_range_bytes
            if messages and (needs_text_part or not is_complete) and fetcher.remaining_bytes <= 0:
                return messages
            message = await _download_message(fetcher, inbox, ref, first_range)
            messages.append(_ensure_arrival_time(message, settings))
    return messages


def _has_capacity(fetcher: ImapFetcher, inbox: Inbox, ref: MessageRef) -> bool:
    imap, settings = fetcher.imap, fetcher.imap.settings
    # Reserve a full command timeout, so that only a stalled server exceeds the batch deadline.
    has_time = imap.batch_deadline - imap.loop.time() >= settings.imap_deadline_seconds
    return has_time and _estimate_download_bytes(ref, inbox, settings) <= fetcher.remaining_bytes


def _get_read_limit(inbox: Inbox, settings: Settings) -> int:
    """Return one byte more than the permitted size, so that an oversized section is detected."""
    max_bytes = settings.max_message_bytes if inbox.fetch_attachments else settings.max_header_bytes
    return max_bytes + 1


def _estimate_download_bytes(ref: MessageRef, inbox: Inbox, settings: Settings) -> int:
    return min(ref.size, _get_read_limit(inbox, settings))


def _select_command_refs(
    fetcher: ImapFetcher, inbox: Inbox, refs: Sequence[MessageRef]
) -> Sequence[MessageRef]:
    """Return the longest prefix of `refs` that fits in the batch, and at least one message."""
    settings = fetcher.imap.settings
    available_bytes = min(fetcher.remaining_bytes, settings.max_message_bytes)
    for index, ref in enumerate(refs[:MAX_UIDS_PER_COMMAND]):
        available_bytes -= _estimate_download_bytes(ref, inbox, settings)
        if available_bytes < 0:
            return refs[: index or 1]
    return refs[:MAX_UIDS_PER_COMMAND]


async def _fetch_first_ranges(
    fetcher: ImapFetcher, inbox: Inbox, refs: Sequence[MessageRef]
) -> dict[int, bytes]:
    """Fetch the start of several messages with one command, and return it by UID."""
    if len(refs) == 1:
        return {}
    section = _WHOLE_MESSAGE_SECTION if inbox.fetch_attachments else _HEADER_SECTION
    length = fetcher.get_first_range_bytes(_get_read_limit(inbox, fetcher.imap.settings))
    return await fetcher.fetch_ranges([ref.uid for ref in refs], section, offset=0, length=length)


def _ensure_arrival_time(message: FetchedMessage, settings: Settings) -> FetchedMessage:
    """Replace a missing INTERNALDATE with a header's time, or fail the download for a retry."""
    ref = message.ref
    if ref.received_at or message.problem:
        return message
    header = (message.original or message.header)[: settings.max_header_bytes]
    # The sender controls Date, so use it only if the server did answer, with an unusable time.
    header_names = ("received",) if ref.sequence_number is None else ("received", "date")
    if times := list_header_times(parse_leading_headers(header), header_names):
        return message._replace(ref=ref._replace(received_at=times[0]))
    cause = "no INTERNALDATE, and the mail has no Received header"
    return build_unfetchable_message(ref, cause, header)


async def _download_message(
    fetcher: ImapFetcher, inbox: Inbox, ref: MessageRef, first_range: bytes | None
) -> FetchedMessage:
    try:
        if inbox.fetch_attachments:
            return await _download_original(fetcher, ref, first_range)
        return await _download_outline(fetcher, inbox, ref, first_range)
    except UnfetchableMessageError as error:
        return build_unfetchable_message(ref, error)


async def _download_original(
    fetcher: ImapFetcher, ref: MessageRef, first_range: bytes | None
) -> FetchedMessage:
    settings = fetcher.imap.settings
    if ref.size > settings.max_message_bytes:
        header = await fetcher.fetch_section(ref.uid, _HEADER_SECTION, settings.max_header_bytes)
        return build_oversized_message(ref, header, settings)
    original = await fetcher.fetch_section(
        ref.uid,
        _WHOLE_MESSAGE_SECTION,
        max_bytes=settings.max_message_bytes + 1,
        expected_bytes=ref.size,
        first_range=first_range,
    )
    if not original:
        raise UnfetchableMessageError(EMPTY_RESPONSE)
    if len(original) > settings.max_message_bytes:
        return build_oversized_message(ref, original, settings)
    return FetchedMessage(ref, original=original)


async def _download_outline(
    fetcher: ImapFetcher, inbox: Inbox, ref: MessageRef, first_range: bytes | None
) -> FetchedMessage:
    max_header_bytes = fetcher.imap.settings.max_header_bytes
    header = await fetcher.fetch_section(
        ref.uid, _HEADER_SECTION, max_bytes=max_header_bytes + 1, first_range=first_range
    )
    if not header:
        raise UnfetchableMessageError(EMPTY_RESPONSE)
    if len(header) > max_header_bytes:
        problem = (
            f"The message header is over {max_header_bytes:,} bytes (MAILTABLE_MAX_HEADER_BYTES)."
        )
        return FetchedMessage(ref, header=header, problem=problem)
    root = MimePart(parse_headers(header))
    if inbox.fetch_body:
        max_text_bytes = compute_max_encoded_bytes(inbox.body_max_chars) + 1
        await _fetch_text_part(fetcher, ref.uid, root, max_text_bytes)
    return FetchedMessage(ref, outline=root, header=header)


async def _fetch_text_part(fetcher: ImapFetcher, uid: int, root: MimePart, max_bytes: int) -> None:
    """Add the child parts to `root`, and the body to the part that contains the text.

    The structure is read from each part's MIME header, because BODYSTRUCTURE is unreliable.
    """
    settings = fetcher.imap.settings
    section_by_part_id = {id(root): "TEXT"}
    remaining_header_bytes = settings.max_header_bytes

    async def fetch_children(part: MimePart, section_prefix: str, depth: int) -> None:
        nonlocal remaining_header_bytes
        while part.type.startswith("multipart/") and depth < settings.max_mime_depth:
            section = f"{section_prefix}{len(part.children) + 1}"
            if len(section_by_part_id) >= settings.max_mime_parts:
                return
            try:
                header = await fetcher.fetch_section(uid, f"{section}.MIME", remaining_header_bytes)
            except UnfetchableMessageError:  # Some servers answer NO for a nonexistent part.
                return
            if not header:
                return
            remaining_header_bytes -= len(header)
            child = MimePart(parse_headers(header), parent_type=part.type)
            part.children.append(child)
            section_by_part_id[id(child)] = section
            await fetch_children(child, f"{section}.", depth + 1)

    await fetch_children(root, section_prefix="", depth=0)
    with suppress(MissingRootPartError):
        if text_part := find_text_part(root):
            section = section_by_part_id[id(text_part)]
            text_part.body = await fetcher.fetch_section(uid, section, max_bytes)
