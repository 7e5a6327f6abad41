"""Storage for unpacked content that is read several times, but is costly to unpack again."""

import weakref
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from mailtable_tables.formats.base import READ_BUFFER_BYTES

# Larger content moves to a temporary file that has no name, so a crash leaves nothing behind.
_MAX_MEMORY_BYTES = 2 * 1024**2


class ContentSpool:
    def __init__(self, buffers: Iterable[bytes] = ()) -> None:
        self.stream = SpooledTemporaryFile(_MAX_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self.stream.close)
        self.byte_count = 0
        for buffer in buffers:
            self.append_bytes(buffer)

    def append_bytes(self, buffer: bytes | bytearray) -> None:
        self.stream.seek(self.byte_count)
        self.byte_count += self.stream.write(buffer)

    def iter_bytes(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        end = self.byte_count if end is None else end
        for offset in range(start, end, READ_BUFFER_BYTES):
            self.stream.seek(offset)
            yield self.stream.read(min(READ_BUFFER_BYTES, end - offset))
