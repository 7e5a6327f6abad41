"""Converts a message from an imported file to a `FetchedMessage`."""

from mailtable_collector.parsing.arrival_time import MAX_CLOCK_STEP, list_header_times
from mailtable_collector.sources.base import FetchedMessage, MessageRef
from mailtable_collector.sources.failed_downloads import build_oversized_message
from mailtable_core.context import Context
from mailtable_core.mime.headers import parse_leading_headers


def build_imported_message(ctx: Context, original: bytes) -> FetchedMessage:
    """Date `original` by its topmost Received header, or else by its Date header."""
    settings, now = ctx.settings, ctx.now()
    headers = parse_leading_headers(original[: settings.max_header_bytes])
    header_times = list_header_times(headers, ("received", "date"))
    received_at = next((time for time in header_times if time <= now), None)
    if received_at is None and header_times and min(header_times) <= now + MAX_CLOCK_STEP:
        received_at = now
    ref = MessageRef(uid=0, size=len(original), received_at=received_at)
    if len(original) > settings.max_message_bytes:
        return build_oversized_message(ref, original, settings)
    return FetchedMessage(ref, original=original)
