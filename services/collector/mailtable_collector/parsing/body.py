"""Extracts the body text of a message."""

import codecs
import re
from typing import NamedTuple

from mailtable_core.mime.headers import lookup_codec, strip_unstorable_characters
from mailtable_core.mime.html_text import convert_html_to_text, truncate_html
from mailtable_core.mime.part import MimePart, decode_transfer_encoding


class TextBody(NamedTuple):
    text: str | None = None
    truncated: bool = False
    omitted_reason: str | None = None


class MissingRootPartError(Exception):
    """A multipart/related has no child with the Content-ID that its `start` parameter names."""


def compute_max_encoded_bytes(char_count: int) -> int:
    """Return an upper bound: 4 bytes for each character, each just over 3 in quoted-printable."""
    return char_count * 13 + 1024


def find_text_part(part: MimePart) -> MimePart | None:
    """Choose the body: plain text before HTML, and never a file or a forwarded message."""
    if part.type in ("text/plain", "text/html"):
        is_attachment = part.get_header("content-disposition").lower().startswith("attachment")
        return None if part.filename or is_attachment else part
    if part.is_message:
        return None
    if part.type == "multipart/related":
        root_id = part.parameters.get("start", "").strip("<> ")
        for child in part.children:
            if not root_id or child.get_header("content-id").strip("<> ") == root_id:
                return find_text_part(child)
        raise MissingRootPartError
    text_parts = filter(None, map(find_text_part, part.children))
    if part.type != "multipart/alternative":
        return next(text_parts, None)
    first_text_part = None
    for text in text_parts:
        if text.type == "text/plain":
            return text
        first_text_part = first_text_part or text
    return first_text_part


def extract_body(message: MimePart, max_chars: int) -> TextBody:
    try:
        part = find_text_part(message)
    except MissingRootPartError:
        return TextBody(omitted_reason="multipart_related_root_not_found")
    if part is None:
        return TextBody(omitted_reason="no_text_body")
    max_bytes = compute_max_encoded_bytes(max_chars)
    is_truncated = len(part.body) > max_bytes
    try:
        text = _decode_text(part, bytes(part.body[:max_bytes]), is_truncated)
    except (LookupError, ValueError):
        return TextBody(omitted_reason="invalid_or_unsupported_body_encoding")
    text = strip_unstorable_characters(text)
    if part.type == "text/html":
        is_truncated = is_truncated or truncate_html(text) != text
        text = convert_html_to_text(text)
    text = text.replace("\r\n", "\n")
    return TextBody(text[:max_chars], is_truncated or len(text) > max_chars)


def _decode_text(part: MimePart, data: bytes, is_truncated: bool) -> str:
    if not re.fullmatch(r"|[78]-?bits?|binary|base64|quoted-printable", part.encoding):
        raise LookupError
    if is_truncated and part.encoding == "base64":
        data = b"".join(data.split())
        data = data[: len(data) // 4 * 4]
    elif is_truncated and part.encoding == "quoted-printable":
        data = re.sub(rb"=.?\Z", b"", data)
    charset = lookup_codec(part.parameters.get("charset") or "utf-8")
    decoder = codecs.getincrementaldecoder("utf-8" if charset == "ascii" else charset)()
    return decoder.decode(decode_transfer_encoding(data, part.encoding), final=not is_truncated)
