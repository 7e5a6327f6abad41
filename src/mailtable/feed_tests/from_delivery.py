"""Turns a stored delivery into a test of its feed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC

from mailtable.feed_tests.file_io import write_test_file
from mailtable.feed_tests.runner import FeedTestCase, open_parser, record_rows
from mailtable.feed_tests.sample_trial import SampleOutcome, run_sample_trial
from mailtable.feed_tests.suite import OfflineFeed, get_offline_feed
from mailtable.feed_tests.yaml_edit import insert_test_item
from mailtable_core.context import Context
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.definitions.feed.sample_tests import SampleTest
from mailtable_core.errors import ConflictError
from mailtable_core.mime import extract_attachments
from mailtable_core.operations.deliveries import DeliveryDetail, get_delivery
from mailtable_core.operations.downloads import open_linked_file
from mailtable_core.operations.id_prefix import resolve_delivery_id
from mailtable_core.operations.mail.messages import download_original
from mailtable_core.queries.mail.message_view import read_message_rows
from mailtable_core.statuses import AUTHENTICATION_REASON_CODES, ReasonCode

_MAX_FILENAME_CHARS = 60
# The data file alone cannot reproduce these.
_MESSAGE_REASON_CODES = (*AUTHENTICATION_REASON_CODES, ReasonCode.MESSAGE_PROBLEM)


@dataclass(frozen=True)
class AddedTest:
    offline: OfflineFeed
    keys: Mapping[str, str]
    outcome: SampleOutcome
    is_inserted: bool  # False if the user must add `keys` to the definitions file.


async def add_delivery_test(
    ctx: Context, feeds: Mapping[str, OfflineFeed], delivery_id: str, *, as_message: bool
) -> AddedTest:
    """Save the delivery as a sample, and expect what the feed in `feeds` does with it now."""
    detail = await get_delivery(ctx, await resolve_delivery_id(ctx, delivery_id))
    offline = get_offline_feed(feeds, detail.delivery.feed)
    prefix = f"samples/{offline.name}/{detail.delivery.id[:8]}"
    if any(test.sample.startswith(prefix) for test in offline.feed.tests):
        raise ConflictError(f"Feed {offline.name} already has a test with the sample {prefix}*.")
    keys, contents = await _export_sample(ctx, offline, detail, prefix, as_message=as_message)
    for name, content in contents.items():
        write_test_file(offline.directory / name, content)
    async with open_parser(ctx.settings) as sandbox:
        outcome = await run_sample_trial(sandbox, ctx.settings, offline, _build_test(keys))
    if outcome.reasons:
        keys["expected_reason"] = outcome.reasons[0][0]
    else:
        keys["expected"] = f"{prefix}.rows.csv"
        record_rows(FeedTestCase(offline, _build_test(keys)), outcome)
    try:
        edited = insert_test_item(offline.path.read_bytes().decode(), offline.name, keys)
    except UnicodeDecodeError:  # YAML also allows UTF-16.
        edited = None
    if edited:
        write_test_file(offline.path, edited.encode())
    return AddedTest(offline, keys, outcome, is_inserted=bool(edited))


def _build_test(keys: Mapping[str, str]) -> SampleTest:
    return SampleTest.model_validate(keys)


async def _export_sample(
    ctx: Context, offline: OfflineFeed, detail: DeliveryDetail, prefix: str, *, as_message: bool
) -> tuple[dict[str, str], dict[str, bytes]]:
    """Return the test's keys, and the content of its files by path.

    The data file alone is preferred: a message also has its recipients, and a link its token.
    """
    delivery, message_path = detail.delivery, f"{prefix}.eml"
    # The sender chooses the name, which must not leave the directory.
    safe_name = re.sub(r"[^A-Za-z0-9._-]", "_", delivery.filename)[-_MAX_FILENAME_CHARS:]
    file_path = f"{prefix}-{safe_name}"
    is_held_for_message = delivery.reason_code in _MESSAGE_REASON_CODES
    as_message = as_message or is_held_for_message or safe_name.lower().endswith(".eml")
    if detail.part < PENDING_LINK_PART:
        linked_file = await open_linked_file(ctx, delivery.id)
        content = b"".join([chunk async for chunk in linked_file.chunks])
        if as_message:
            # A download's path is its file name in the test, so it gets its own directory.
            file_path = f"{prefix}/{safe_name.lstrip('.') or 'download'}"
            original = await download_original(ctx, delivery.message_id)
            keys = {"sample": message_path, "download": file_path}
            return keys, {message_path: original, file_path: content}
    else:
        original = await download_original(ctx, delivery.message_id)
        attachment = extract_attachments(original)[detail.part] if detail.part >= 0 else None
        # Only the message has the charset that it declares for its attachment.
        if as_message or attachment is None or attachment.declared_encoding:
            return {"sample": message_path}, {message_path: original}
        content = attachment.content
    message = (await ctx.state.read(read_message_rows, [delivery.message_id]))[delivery.message_id]
    keys = {
        "sample": file_path,
        "filename": delivery.filename,
        "sender": message.sender,
        "subject": message.subject,
    }
    if any(column.source_field == "received_at" for column in offline.feed.metadata.values()):
        keys["received_at"] = message.received_at.astimezone(UTC).isoformat()
    return keys, {file_path: content}
