"""Parses a fetched message into its fingerprint, sender, attachments and record."""

import json
import logging
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from mailtable_collector.parsing.body import TextBody, extract_body
from mailtable_collector.parsing.dmarc import read_dmarc_result
from mailtable_collector.parsing.forward_dates import SendTime, find_send_time
from mailtable_collector.parsing.senders import (
    is_forwarder,
    parse_forwarded_origin,
)
from mailtable_collector.sources.base import FetchedMessage
from mailtable_contracts import File
from mailtable_contracts.file_names import is_envelope_name
from mailtable_contracts.messages import RECORDED_HEADERS, MessageRecord
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.mime import list_attachments
from mailtable_core.mime.headers import decode_encoded_words, parse_headers
from mailtable_core.mime.origin import parse_origin, strip_comments
from mailtable_core.mime.parser import MimeLimits, parse_mime, split_header
from mailtable_core.mime.part import MalformedMessageError, MimePart
from mailtable_core.mime.recovery import MAX_RECOVERED_FILES, get_envelope_name, has_plain_data_file
from mailtable_core.settings import Settings

log = logging.getLogger(__name__)

# With the longest body that an inbox may ask for, this keeps a record under 5 MiB.
MAX_HEADER_CHARS = 2000

SMIME_PROBLEM = (
    "The message is encrypted with S/MIME, so its files cannot be read. "
    "Ask the sender to send it unencrypted, or to use OpenPGP."
)
TOO_MANY_FILES_PROBLEM = (
    f"The message has over {MAX_RECOVERED_FILES:,} nameless, uuencoded or enclosed files."
)
SEVERAL_SENDERS_PROBLEM = "The message has more than one From address, so it matches no feed."


class ParsedMessage(NamedTuple):
    fingerprint: str
    record: MessageRecord
    senders: tuple[str, ...] = ()
    subject: str = ""
    attachments: tuple[File, ...] = ()
    authentication: str | None = None
    problem: str | None = None
    failed: bool = False
    damaged_files: tuple[str, ...] = ()
    is_auto_reply: bool = False
    send_time: SendTime = SendTime()
    identity: tuple[object, ...] = ()  # The header values that are part of the fingerprint.

    def compute_header_hash(self, received_at: datetime) -> str:
        """Return a hash that is equal for a header-only and a whole download of the message."""
        has_unique_headers = all(map(self.record.headers.get, ("date", "message-id")))
        return _compute_digest(*self.identity, has_unique_headers or received_at.timestamp())


def _compute_digest(*values: object) -> str:
    return sha256(json.dumps(values).encode()).hexdigest()


def build_mime_limits(settings: Settings) -> MimeLimits:
    return MimeLimits(settings.max_header_bytes, settings.max_mime_depth, settings.max_mime_parts)


def parse_fetched_message(
    fetched: FetchedMessage, inbox: Inbox, settings: Settings
) -> ParsedMessage:
    """Parse `fetched`. Any error results in a message with `failed=True`."""
    try:
        if fetched.original is not None:
            return parse_message(fetched.original, inbox, settings)
        if fetched.outline is None:
            return build_failed_message(fetched.header, fetched.problem or "", inbox, settings)
        body_size = fetched.ref.size - len(fetched.header)
        body = extract_body(fetched.outline, inbox.body_max_chars)
        return build_parsed_message(fetched.outline, [str(body_size)], inbox, body)
    except Exception:  # A bug in parsing must not block the messages after this one.
        log.exception("message_unreadable", extra={"uid": fetched.ref.uid})
        return ParsedMessage(
            fingerprint=sha256(fetched.original or b"").hexdigest(),
            record=MessageRecord(),
            problem="mailtable failed to read the message. See the log, and report the fault.",
            failed=True,
        )


def parse_message(original: bytes, inbox: Inbox, settings: Settings) -> ParsedMessage:
    try:
        root = parse_mime(original, build_mime_limits(settings))
    except MalformedMessageError as error:
        return build_failed_message(
            original, f"The message is malformed: {error}.", inbox, settings
        )
    digests: dict[MimePart, str] = {}
    files: list[File] = []
    damaged_files: list[str] = []
    problems: list[str] = []
    attachments, has_data_file = list_attachments(root), has_plain_data_file(root)
    for number, part in enumerate(attachments):
        try:
            digests[part] = sha256(part.content).hexdigest()
        except MalformedMessageError as error:
            if not part.is_recovered:
                damaged_files.append(part.filename)
            elif has_data_file:
                continue  # No feed needs this file, so it must not hold the others.
            problems.append(f"Attachment {number + 1} cannot be read: {error}.")
            continue
        files.append(
            File(
                part=number,
                filename=part.filename,
                size=len(part.content),
                sha256=digests[part],
                recovered=part.is_recovered,
            )
        )
    if sum(part.is_recovered for part in attachments) > MAX_RECOVERED_FILES:
        problems.append(TOO_MANY_FILES_PROBLEM)
    problems += filter(None, map(_describe_unreadable_part, root.iter_leaves()))
    # Only the message's own parts are hashed. A recovered file is already inside one of them.
    content_hashes = [_compute_stable_hash(part, digests.get(part)) for part in root.iter_leaves()]
    message = build_parsed_message(root, content_hashes, inbox)
    problem = message.problem or next(iter(problems), None)
    return message._replace(
        attachments=tuple(files), damaged_files=tuple(damaged_files), problem=problem
    )


def build_failed_message(
    prefix: bytes, problem: str, inbox: Inbox, settings: Settings
) -> ParsedMessage:
    """Parse the header in `prefix`, the first bytes of a message that cannot be collected."""
    header, _ = split_header(prefix[: settings.max_header_bytes], settings.max_header_bytes)
    root = MimePart(parse_headers(header))
    message = build_parsed_message(
        root, [sha256(prefix).hexdigest()], inbox, TextBody(omitted_reason="not_read")
    )
    return message._replace(problem=problem, failed=True)


def build_parsed_message(
    root: MimePart, content_hashes: list[str], inbox: Inbox, body: TextBody | None = None
) -> ParsedMessage:
    """Parse the headers and body text. `content_hashes` become part of the fingerprint."""
    origin = outer_origin = parse_origin(root)
    # Ledgers hold the fingerprint: it must never depend on a setting or on a transport header.
    identity = [
        outer_origin.senders,
        root.get_header("date"),
        root.get_header("message-id"),
        # Stored fingerprints were computed with only the charset labels that Python knows.
        decode_encoded_words(root.get_header("subject"), web_labels=False),
    ]
    identity = [" ".join(value.split()) if isinstance(value, str) else value for value in identity]
    if is_forwarder(outer_origin, inbox):
        origin = parse_forwarded_origin(root, outer_origin, inbox, body)
    if not inbox.fetch_body:
        body = TextBody(omitted_reason="not_requested")
    body = body or extract_body(root, inbox.body_max_chars)
    headers = {
        name: decode_encoded_words(root.get_header(name))
        for name in RECORDED_HEADERS
        if name in root.headers
    }
    return ParsedMessage(
        fingerprint=_compute_digest(*identity, content_hashes),
        identity=tuple(identity),
        senders=tuple(origin.senders),
        subject=origin.subject[:MAX_HEADER_CHARS],
        record=MessageRecord(
            headers={name: value[:MAX_HEADER_CHARS] for name, value in headers.items()},
            headers_truncated=any(len(value) > MAX_HEADER_CHARS for value in headers.values()),
            forwarded_by=origin.forwarded_by,
            body=body.text,
            body_truncated=body.truncated,
            body_omitted_reason=body.omitted_reason,
        ),
        authentication=read_dmarc_result(root, outer_origin.senders, inbox.authentication_server),
        is_auto_reply=_is_auto_reply(root),
        send_time=find_send_time(root, is_trusted_forward=origin.forwarded_by is not None),
        problem=SEVERAL_SENDERS_PROBLEM if len(origin.senders) > 1 else None,
    )


def _is_auto_reply(root: MimePart) -> bool:
    """Scheduled reports are `auto-generated`, not `auto-replied` (RFC 3834, 5)."""
    value = strip_comments(root.get_header("auto-submitted")).partition(";")[0]
    return value.strip().lower() == "auto-replied"


def _compute_stable_hash(part: MimePart, digest: str | None) -> str:
    """Hash `part` with normalized line endings, which mail stores change outside base64."""
    try:
        content = part.content
    except MalformedMessageError:
        return sha256(bytes(part.body).translate(None, b"\r\n")).hexdigest()
    if part.encoding == "base64":
        return digest or sha256(content).hexdigest()
    return sha256(content.replace(b"\r\n", b"\n").rstrip(b"\n")).hexdigest()


def _describe_unreadable_part(part: MimePart) -> str | None:
    if part.is_smime:
        return SMIME_PROBLEM
    envelope_name = get_envelope_name(part)
    if envelope_name and part.filename and not is_envelope_name(part.filename):
        # The router recognizes these parts by name, so a `filename` rule would hide this one.
        return f"The attachments are wrapped in a part that is not named {envelope_name}."
    if part.type.startswith("multipart/"):
        return "The message is malformed: a multipart has no parts between its boundaries."
    return None
