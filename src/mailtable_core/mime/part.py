"""One MIME part, decoded when its content is first read."""

import binascii
import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property

import pybase64

from mailtable_core.mime.headers import (
    Headers,
    decode_encoded_words,
    lookup_codec,
    parse_parameters,
)

MAX_FILENAME_CHARS = 1000

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_MESSAGE_TYPES = ("message/rfc822", "message/global")
_SMIME_TYPES = ("application/pkcs7-mime", "application/x-pkcs7-mime")
# Mail programs declare these by default, whatever the attachment contains.
_DEFAULT_CHARSETS = re.compile(r"ascii|iso8859-1|utf-.*")


class MalformedMessageError(ValueError):
    """The message is not valid MIME. The error text never quotes the message."""


class MimePart:
    def __init__(
        self, headers: Headers, body: bytes | memoryview = b"", parent_type: str = ""
    ) -> None:
        self.headers = headers
        self.body = body
        self.parent_type = parent_type
        self.children: list[MimePart] = []
        self.is_truncated = False
        # Whether the file is not a named part of the message itself.
        self.is_recovered = False
        content_type = self.get_header("content-type")
        type_match = _MEDIA_TYPE.match(content_type)
        default_type = "message/rfc822" if parent_type == "multipart/digest" else "text/plain"
        self.type = type_match[0].lower() if type_match else default_type
        self.parameters = parse_parameters(content_type)
        self.encoding = (
            self.get_header("content-transfer-encoding").lower().strip('"; ').split(" ")[0]
        )
        disposition = parse_parameters(" " + self.get_header("content-disposition"))
        name = disposition.get("filename") or self.parameters.get("name", "")
        self.filename = decode_encoded_words(name).strip()[:MAX_FILENAME_CHARS]

    def copy_as_recovered(self, filename: str) -> "MimePart":
        part = copy(self)
        part.filename, part.is_recovered = filename, True
        return part

    def get_header(self, name: str) -> str:
        return self.headers[name][0] if name in self.headers else ""

    @property
    def is_message(self) -> bool:
        return self.type in _MESSAGE_TYPES

    @property
    def is_smime(self) -> bool:
        return self.type in _SMIME_TYPES

    @property
    def declared_encoding(self) -> str | None:
        """The codec of a legacy charset in Content-Type. None for a default or an unknown one."""
        try:
            codec = lookup_codec(self.parameters.get("charset", "ascii"))
        except LookupError:
            return None
        return None if _DEFAULT_CHARSETS.fullmatch(codec) else codec

    @cached_property
    def content(self) -> bytes:
        """The decoded attachment. Raises MalformedMessageError if it is truncated or damaged."""
        if self.is_truncated:
            raise MalformedMessageError("the message ends in the middle of it")
        try:
            return decode_transfer_encoding(self.body, self.encoding)
        except binascii.Error:
            raise MalformedMessageError("its transfer encoding is damaged") from None

    def iter_leaves(self) -> Iterator["MimePart"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.iter_leaves()


def decode_transfer_encoding(body: bytes | memoryview, encoding: str) -> bytes:
    if encoding == "base64":
        try:
            return pybase64.b64decode(body, ignorechars=b" \t\r\n")
        except binascii.Error:
            # Some senders pad wrongly. A stray character may stand for lost data, and still fails.
            data = bytes(body).translate(None, b" \t\r\n").rstrip(b"=")
            return pybase64.b64decode(data + b"=" * (-len(data) % 4), validate=True)
    if encoding == "quoted-printable":
        return binascii.a2b_qp(body)
    if encoding in ("x-uuencode", "uuencode", "x-uue"):
        lines = [
            line
            for line in bytes(body).splitlines()
            if line and not line.startswith((b"begin ", b"end"))
        ]
        return b"".join(map(binascii.a2b_uu, lines))
    return bytes(body)
