"""Download results for messages that cannot be collected."""

from mailtable_collector.sources.base import FetchedMessage, MessageRef
from mailtable_core.settings import Settings


def build_unfetchable_message(
    ref: MessageRef, cause: object, header: bytes = b""
) -> FetchedMessage:
    problem = (
        f"The download of uid={ref.uid} failed: {str(cause).rstrip('.')}. "
        "The download is retried automatically."
    )
    return FetchedMessage(ref, header=header, problem=problem, is_transient=True)


def build_oversized_message(ref: MessageRef, prefix: bytes, settings: Settings) -> FetchedMessage:
    """Return the result for a message above `max_message_bytes` that starts with `prefix`."""
    problem = (
        f"The message is too large: over {settings.max_message_bytes:,} bytes. "
        "Raise MAILTABLE_MAX_MESSAGE_BYTES, and retry the message."
    )
    return FetchedMessage(ref, header=prefix[: settings.max_header_bytes], problem=problem)
