"""Streaming transcoding of a text file to UTF-8."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.formats.base import InputFile
from mailtable_tables.text.encoding_detection import (
    UNICODE_ENCODINGS,
    detect_encoding,
    is_plain_ascii,
)

# A program that does not recognize the mark adds another, or re-encodes it as cp1252 text.
_BYTE_ORDER_MARKS = re.compile("(?:\ufeff|ï»¿)+".encode())


class TextDecoder:
    """Detects the encoding at the first non-ASCII buffer. `code_page` overrides all but Unicode."""

    def __init__(self, file: InputFile, code_page: str | None) -> None:
        self._file = file
        self._code_page = code_page
        self._encoding: str | None = None

    @property
    def detected_code_page(self) -> str | None:
        """The encoding, if it is neither Unicode nor given as `code_page`."""
        return None if self._code_page or self._encoding in UNICODE_ENCODINGS else self._encoding

    def iter_utf8(self) -> Iterator[bytes]:
        """Yield the file from the start as UTF-8, without a byte-order mark."""
        buffers = self._transcode_buffers()
        first_buffer = next(buffers, b"")
        marks = _BYTE_ORDER_MARKS.match(first_buffer)
        return chain([first_buffer[marks.end() :] if marks else first_buffer], buffers)

    def _transcode_buffers(self) -> Iterator[bytes]:
        decoder = None
        pairs = pairwise(chain(self._file.iter_bytes(), [b"", b""]))
        for buffer_index, (buffer, next_buffer) in enumerate(pairs):
            if self._encoding is None:
                if is_plain_ascii(buffer):
                    yield buffer
                    continue
                # A buffer can end in the middle of its only non-ASCII character.
                self._encoding = detect_encoding(buffer + next_buffer, self._code_page)
            decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
            try:
                text = decoder.decode(buffer, final=not buffer)
            except UnicodeError as error:
                valid_prefix = buffer[: getattr(error, "start", 0)]
                raise self._build_decode_error(buffer_index, valid_prefix) from None
            yield buffer if self._encoding.startswith("utf-8") else text.encode()

    def _build_decode_error(self, buffer_index: int, valid_prefix: bytes) -> InvalidFileError:
        preceding = chain(islice(self._file.iter_bytes(), buffer_index), [valid_prefix])
        line_number = sum(buffer.count(b"\n") for buffer in preceding) + 1
        message = (
            f"Line {line_number} is not valid {self._encoding}, unlike the lines above. "
            "The sender must write the whole file in one encoding."
        )
        return InvalidFileError("bad_encoding", message, line_number)
