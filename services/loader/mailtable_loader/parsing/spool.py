"""A buffer for encoded rows between parsing and writing."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from tempfile import TemporaryFile, gettempdir
from typing import IO, NamedTuple
from weakref import WeakSet

from mailtable_core.errors import TransientError

# For all open spools together. Further chunks are written to an anonymous temporary file, which a
# crash cannot leave on disk.
MAX_MEMORY_BYTES = 64 * 1024**2

_open_spools: WeakSet["RowSpool"] = WeakSet()


class _FileRange(NamedTuple):
    offset: int
    byte_count: int


def compute_spool_limit(max_spool_bytes: int) -> int:
    """Return the limit for one batch. Beyond it, no retry could find enough disk space."""
    # Some network file systems report a size of 0.
    return min(max_spool_bytes, shutil.disk_usage(gettempdir()).total // 2 or max_spool_bytes)


class RowSpool:
    def __init__(self) -> None:
        self.byte_count = 0
        self._memory_bytes = 0
        self._file: IO[bytes] | None = None
        self._chunks: defaultdict[str, list[bytes | _FileRange]] = defaultdict(list)
        self._byte_counts: Counter[str] = Counter()
        _open_spools.add(self)

    def add(self, delivery_id: str, chunk: bytes) -> None:
        if sum(spool._memory_bytes for spool in _open_spools) + len(chunk) <= MAX_MEMORY_BYTES:
            self._memory_bytes += len(chunk)
            self._chunks[delivery_id].append(chunk)
        else:
            self._chunks[delivery_id].append(self._write_to_file(chunk))
        self._byte_counts[delivery_id] += len(chunk)
        self.byte_count += len(chunk)

    def discard(self, delivery_ids: Iterable[str]) -> None:
        """Drop the chunks of `delivery_ids`, and free the disk space after the last kept one."""
        for delivery_id in delivery_ids:
            self._chunks.pop(delivery_id, None)
            self.byte_count -= self._byte_counts.pop(delivery_id, 0)
        if self._file:
            chunks = chain.from_iterable(self._chunks.values())
            ends = (
                chunk.offset + chunk.byte_count for chunk in chunks if isinstance(chunk, _FileRange)
            )
            self._file.truncate(max(ends, default=0))

    def iter_chunks(self, delivery_ids: Iterable[str]) -> Iterator[bytes]:
        for delivery_id in delivery_ids:
            for chunk in self._chunks[delivery_id]:
                if isinstance(chunk, bytes):
                    yield chunk
                elif self._file:
                    self._file.seek(chunk.offset)
                    yield self._file.read(chunk.byte_count)

    def close(self) -> None:
        _open_spools.discard(self)
        self._chunks.clear()
        if self._file:
            with suppress(OSError):  # Closing flushes, which fails on a full disk.
                self._file.close()

    def _write_to_file(self, chunk: bytes) -> _FileRange:
        try:
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(chunk)
            self._file.flush()
        except OSError as error:
            raise TransientError(f"Cannot write a temporary file: {error.strerror}.") from None
        return _FileRange(offset, len(chunk))
