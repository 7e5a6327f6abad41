"""The body of a stored message, as the source of a table or of links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mailtable_core.mime.headers import lookup_codec
from mailtable_core.mime.parser import parse_mime
from mailtable_core.mime.part import MalformedMessageError, MimePart
from mailtable_core.mime.quoted_history import find_history_start

_BODY_TYPES = ("text/html", "text/plain")


@dataclass(frozen=True, repr=False)
class MessageBody:
    """Each field joins the parts of its type, including those of a forwarded message."""

    html: str
    text: str
    is_reply: bool = False  # The quoted message has been removed.


def read_body(
    original: bytes,
    *,
    encoding: str | None = None,
    errors: str = "strict",
    is_trusted_forward: bool = False,
) -> MessageBody:
    """Return the body. `encoding` overrides the declared charset of a part that is not UTF-8.

    A reply drops the attachments of the message that it quotes, so its table and links are dropped
    too: otherwise each reply would deliver an old report again. With `is_trusted_forward`, a quoted
    header block under a subject without a prefix starts a forwarded message. Raise
    MalformedMessageError if a part cannot be decoded.
    """
    root = parse_mime(original)
    contents: dict[str, list[str]] = {part_type: [] for part_type in _BODY_TYPES}
    is_reply = False
    for (message, part_type), parts in _group_body_parts(root).items():
        content = "\n\n".join(_decode_part(part, encoding, errors) for part in parts)
        history_start = find_history_start(
            message, content, part_type, is_trusted_forward=is_trusted_forward and message is root
        )
        is_reply |= history_start is not None
        contents[part_type].append(content[:history_start])
    html, text = ("\n\n".join(contents[part_type]) for part_type in _BODY_TYPES)
    return MessageBody(html=html, text=text, is_reply=is_reply)


def _group_body_parts(root: MimePart) -> dict[tuple[MimePart, str], list[MimePart]]:
    """Return the body parts by message (`root` or an attached one) and by type."""
    groups: dict[tuple[MimePart, str], list[MimePart]] = {}
    for message, part in _iter_leaves(root, root):
        is_attachment = part.get_header("content-disposition").lower().startswith("attachment")
        if part.type in _BODY_TYPES and not (part.filename or is_attachment):
            groups.setdefault((message, part.type), []).append(part)
    return groups


def _iter_leaves(message: MimePart, part: MimePart) -> Iterator[tuple[MimePart, MimePart]]:
    if not part.children:
        yield message, part
    for child in part.children:
        yield from _iter_leaves(child if part.is_message else message, child)


def _decode_part(part: MimePart, encoding: str | None, errors: str) -> str:
    content = part.content
    try:
        codec = lookup_codec(part.parameters.get("charset") or "utf-8")
    except LookupError:
        codec = "utf-8"
    try:
        text = content.decode("utf-8" if encoding or codec == "ascii" else codec)
    except UnicodeError:
        try:
            text = content.decode(encoding or codec, errors)
        except UnicodeError:
            raise MalformedMessageError(
                f"it is not valid {encoding or codec}, so set the feed's encoding"
            ) from None
    text = text.replace("\r\n", "\n")
    if part.parameters.get("format", "").lower() == "flowed":
        # Remove the space-stuffing, and join the soft line breaks (RFC 3676, 4.2 and 4.4).
        joiner = "" if part.parameters.get("delsp", "").lower() == "yes" else " "
        text = re.sub(r"(?<!\n--) \n", joiner, re.sub(r"(?m)^ ", "", text))
    return text
