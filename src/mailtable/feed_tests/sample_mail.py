"""Matches a sample against its feed, and resolves the payloads that the loader would read."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from mailtable.feed_tests.file_io import read_test_file
from mailtable.feed_tests.suite import OfflineFeed
from mailtable_collector.parsing.arrival_time import list_header_times
from mailtable_collector.parsing.message import parse_message
from mailtable_contracts import File
from mailtable_core.definitions.feed.match_rules import MatchInput, RuleResult
from mailtable_core.definitions.feed.sample_tests import SampleTest
from mailtable_core.errors import PermanentError
from mailtable_core.mime.headers import parse_leading_headers
from mailtable_core.queries.mail.message_matching import evaluate_feed_rules, match_for_routing
from mailtable_core.queries.mail.message_view import MessageContent, MessageViewRow
from mailtable_core.settings import Settings
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE
from mailtable_core.statuses import ReasonCode
from mailtable_loader.links.selection import select_link
from mailtable_loader.models import Delivery
from mailtable_loader.payloads.attachment import resolve_attachment
from mailtable_loader.payloads.base import Payload
from mailtable_loader.payloads.message_row import resolve_message
from mailtable_loader.trials.deliveries import build_unsaved_deliveries
from mailtable_tables.errors import InvalidFileError

_SAMPLE_ID = "sample"
_NO_DOWNLOAD = InvalidFileError(
    ReasonCode.NOT_DOWNLOADED,
    "A test requests no link. Set download to a file with what the link returns.",
)


@dataclass(frozen=True)
class RoutedSample:
    # The rules that reject the sample. If there is one, `payloads` is empty.
    failed_rules: list[RuleResult]
    payloads: dict[Delivery, Payload | InvalidFileError] = field(default_factory=dict)
    # The metadata fields for which the sample gives no reproducible value.
    unknown_fields: frozenset[str] = frozenset()
    is_auto_reply: bool = False


def route_sample(offline: OfflineFeed, test: SampleTest, settings: Settings) -> RoutedSample:
    """Raise PermanentError if the test cannot run."""
    content = read_test_file(offline.directory, test.sample)
    if test.is_message:
        return _route_message(offline, test, content, settings)
    if offline.feed.format == "message":
        raise PermanentError("A feed with format: message needs a sample named *.eml.")
    return _route_data_file(offline, test, content)


def _route_data_file(offline: OfflineFeed, test: SampleTest, content: bytes) -> RoutedSample:
    """Apply only the rules for which the test gives a value, because the file came in no mail."""
    feed, filename = offline.feed, test.filename or Path(test.sample).name
    file = File(part=0, filename=filename, size=len(content), sha256=sha256(content).hexdigest())
    sender, subject = (test.sender or "").lower(), test.subject or ""
    mail = MatchInput(
        feed.inbox[0],
        sender,
        subject,
        sender,
        subject,
        attachments=[file],
        source_type=IMPORT_SOURCE_TYPE,
    )
    given_keys = {key for key, value in test if value is not None}
    if rule_keys := given_keys & {"sender", "subject", "filename"}:
        failed_rules = [
            rule for rule in _list_failed_rules(offline, mail) if rule.rule in rule_keys
        ]
        if failed_rules:
            return RoutedSample(failed_rules)
    row = _build_message_row(mail, len(content), test.received_at, authentication="pass")
    # A body or a link would replace `file` with the message.
    attachment_feed = feed.model_copy(update={"payload": "attachment"})
    [delivery] = build_unsaved_deliveries(offline.name, attachment_feed, row, [file])
    return RoutedSample(
        [],
        {delivery: Payload(content, filename=filename)},
        unknown_fields=frozenset({"sender", "subject", "received_at"} - given_keys),
    )


def _route_message(
    offline: OfflineFeed, test: SampleTest, original: bytes, settings: Settings
) -> RoutedSample:
    feed = offline.feed
    if test.download and not feed.link:
        raise PermanentError(f"download has no effect with payload: {feed.payload}. Remove it.")
    message = parse_message(original, offline.inbox, settings)
    if message.failed:
        raise PermanentError(f"Cannot read {test.sample}. {message.problem}")
    sender = message.senders[0] if len(message.senders) == 1 else ""
    mail = MatchInput(
        inbox=feed.inbox[0],
        sender=sender,
        subject=message.subject,
        shown_sender=sender,
        shown_subject=message.subject,
        attachments=message.attachments,
        damaged_files=message.damaged_files,
        problem=message.problem,
        is_auto_reply=message.is_auto_reply,
        source_type=IMPORT_SOURCE_TYPE,
    )
    match = match_for_routing(offline.name, feed, mail)
    if match.failed_rule:
        return RoutedSample(_list_failed_rules(offline, mail))
    header_times = list_header_times(parse_leading_headers(original), ("received", "date"))
    row = _build_message_row(
        mail, len(original), next(iter(header_times), None), authentication=message.authentication
    )._replace(verified_address=message.record.forwarded_by or sender)
    payloads: dict[Delivery, Payload | InvalidFileError] = {}
    for delivery in build_unsaved_deliveries(offline.name, feed, row, match.files):
        if feed.link:
            payloads |= _resolve_link(offline, test, delivery, original)
        elif feed.format == "message":
            content = MessageContent(
                sender, message.subject, row.size, row.received_at, [], message.record
            )
            payloads[delivery] = resolve_message(delivery, content, feed.file_columns)
        else:
            payloads[delivery] = resolve_attachment(delivery, {_SAMPLE_ID: original})
    unknown_fields = frozenset(() if header_times else ["received_at"])
    return RoutedSample([], payloads, unknown_fields, message.is_auto_reply)


def _resolve_link(
    offline: OfflineFeed, test: SampleTest, delivery: Delivery, original: bytes
) -> dict[Delivery, Payload | InvalidFileError]:
    assert offline.feed.link
    try:
        select_link(original, offline.feed.link, is_trusted_forward=delivery.is_trusted_forward)
    except InvalidFileError as error:
        return {delivery: error}
    if not test.download:
        return {delivery: _NO_DOWNLOAD}
    content, filename = read_test_file(offline.directory, test.download), Path(test.download).name
    downloaded = replace(delivery, filename=filename, payload_key=_SAMPLE_ID)
    return {downloaded: Payload(content, filename=filename)}


def _list_failed_rules(offline: OfflineFeed, mail: MatchInput) -> list[RuleResult]:
    """`active` and `load_from` do not apply: a test also runs for a new feed or an old sample."""
    feed = offline.feed.model_copy(update={"active": True, "load_from": None})
    rules = evaluate_feed_rules(offline.name, feed, mail, datetime.now(UTC))
    return [rule for rule in rules if not rule.passed]


def _build_message_row(
    mail: MatchInput, size: int, received_at: datetime | None, *, authentication: str | None
) -> MessageViewRow:
    return MessageViewRow(
        id=_SAMPLE_ID,
        uid=0,
        fingerprint=_SAMPLE_ID,
        size=size,
        sender=mail.sender,
        subject=mail.subject,
        authentication=authentication,
        problem=mail.problem,
        original=_SAMPLE_ID,
        received_at=(received_at or datetime.now(UTC)).astimezone(UTC),
        original_sent_at=None,
        earliest_sent_at=None,
        verified_address=mail.sender,
    )
