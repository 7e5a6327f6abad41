"""Splitting a message into its MIME parts, without copying or decoding them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mailtable_core.mime.headers import parse_headers
from mailtable_core.mime.part import MalformedMessageError, MimePart

MAX_BOUNDARY_CHARS = 998  # The longest line. The standard allows 70.
# Limits the lines that have a boundary only as a prefix. Nested parts cause a few, and each costs
# one loop iteration.
MAX_FALSE_BOUNDARIES = 100_000
# All the parts' headers together, as a multiple of the limit for one.
TOTAL_HEADER_SIZE_FACTOR = 16

_WINDOW_BYTES = 64 * 1024
_HEADER_START = re.compile(rb"[!-9;-~]{1,200}[ \t]{0,200}:|From ")
# Two patterns, because a search is faster if the pattern starts with a literal.
_LEADING_BLANK_LINE = re.compile(rb"\r?\n")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_AFTER_BOUNDARY = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")


class MimeLimits(NamedTuple):
    # The defaults apply when a stored message is parsed again. The collector passes its settings.
    header_bytes: int = 2**31
    depth: int = 200
    parts: int = 2**31


_DEFAULT_LIMITS = MimeLimits()


def split_header(data: bytes | memoryview, limit: int) -> tuple[bytes, memoryview]:
    view = memoryview(data)
    blank_line = _LEADING_BLANK_LINE.match(view) or _BLANK_LINE.search(view, 0, limit + 4)
    end = blank_line.end() if blank_line else len(view)
    if not _HEADER_START.match(view) and (not blank_line or blank_line.start()):
        return b"", view
    if end > limit:
        raise MalformedMessageError(
            f"a header is over {limit:,} bytes (MAILTABLE_MAX_HEADER_BYTES)"
        )
    return bytes(view[:end]), view[end:]


def parse_mime(original: bytes, limits: MimeLimits = _DEFAULT_LIMITS) -> MimePart:
    return _MimeParser(limits).parse_part(memoryview(original), 0)


@dataclass
class _MimeParser:
    limits: MimeLimits
    part_count: int = field(default=0, init=False)
    header_bytes: int = field(default=0, init=False)
    false_boundaries: int = field(default=0, init=False)

    def parse_part(
        self, data: memoryview, depth: int, parent_type: str = "", is_truncated: bool = False
    ) -> MimePart:
        header, body = split_header(data, self.limits.header_bytes)
        self._count_part(len(header), depth)
        part = MimePart(parse_headers(header), body, parent_type)
        if part.type.startswith("multipart/"):
            sections, is_closed = self._split_sections(body, part.parameters.get("boundary", ""))
            # A part that an outer boundary ends is whole, even if its own is never closed.
            truncated_number = len(sections) if (is_truncated or not depth) and not is_closed else 0
            part.children = [
                self.parse_part(
                    section, depth + 1, part.type, is_truncated=number == truncated_number
                )
                for number, section in enumerate(sections, 1)
            ]
        elif (enclosed_message := _extract_enclosed_message(part)) is not None:
            part.children = [
                self.parse_part(memoryview(enclosed_message), depth + 1, is_truncated=is_truncated)
            ]
        else:
            part.is_truncated = is_truncated
        return part

    def _count_part(self, header_bytes: int, depth: int) -> None:
        self.part_count += 1
        self.header_bytes += header_bytes
        if depth > self.limits.depth:
            raise MalformedMessageError(
                f"parts nest over {self.limits.depth} deep (MAILTABLE_MAX_MIME_DEPTH)"
            )
        if self.part_count > self.limits.parts:
            raise self._build_part_limit_error()
        if self.header_bytes > self.limits.header_bytes * TOTAL_HEADER_SIZE_FACTOR:
            raise MalformedMessageError(
                "its parts' headers are too long in all (MAILTABLE_MAX_HEADER_BYTES)"
            )

    def _build_part_limit_error(self) -> MalformedMessageError:
        return MalformedMessageError(
            f"it has over {self.limits.parts:,} parts (MAILTABLE_MAX_MIME_PARTS)"
        )

    def _split_sections(self, body: memoryview, boundary: str) -> tuple[list[memoryview], bool]:
        """Return the sections between boundaries, and whether the closing boundary was present."""
        if len(boundary) > MAX_BOUNDARY_CHARS:
            raise MalformedMessageError(f"a boundary is over {MAX_BOUNDARY_CHARS} characters long")
        delimiter = b"--" + boundary.encode()
        sections: list[memoryview] = []
        start = None
        for index in _find_occurrences(body, delimiter) if boundary else ():
            line_end = _AFTER_BOUNDARY.match(body, index + len(delimiter))
            if not line_end or (index and body[index - 1] != ord("\n")):
                self.false_boundaries += 1
                if self.false_boundaries > MAX_FALSE_BOUNDARIES:
                    raise MalformedMessageError("its boundary occurs all over its content")
                continue
            if start is not None:
                # The line break before a boundary belongs to it (RFC 2046, 5.1.1).
                sections.append(body[start : index - (2 if body[index - 2] == ord("\r") else 1)])
            if line_end[1]:
                return sections, True
            if len(sections) > self.limits.parts:
                raise self._build_part_limit_error()
            start = line_end.end()
        return (sections if start is None else [*sections, body[start:]]), False


def _find_occurrences(view: memoryview, needle: bytes) -> Iterator[int]:
    """Search in windows: a memoryview has no `find`, and copying a large message is costly."""
    for offset in range(0, len(view), _WINDOW_BYTES):
        window = bytes(view[offset : offset + _WINDOW_BYTES + len(needle) - 1])
        index = -1
        while (index := window.find(needle, index + 1)) >= 0:
            yield offset + index


def _extract_enclosed_message(part: MimePart) -> bytes | memoryview | None:
    """Return the message inside a forwarded one, or inside an opaque S/MIME signature."""
    try:
        if part.is_message:
            return part.content if part.encoding in ("base64", "quoted-printable") else part.body
        if part.is_smime:
            from asn1crypto.cms import ContentInfo

            signed = ContentInfo.load(part.content)
            if signed["content_type"].native == "signed_data":
                content = signed["content"]["encap_content_info"]["content"].native
                return content if isinstance(content, bytes) else None
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    return None
