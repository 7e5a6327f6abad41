"""A small sample of a file's row hashes, to estimate how many rows two files share."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Self
from zlib import crc32

# A sample keeps the smallest hashes (a bottom-k sketch), so it is exact up to this many rows.
SAMPLE_SIZE = 1024
MAX_HASH = 2**32 - 1

# The ids of the columns that were hashed.
ColumnSet = frozenset[int]


def compute_column_id(label: str) -> int:
    return crc32(label.casefold().encode())


def read_own_columns(data: bytes) -> ColumnSet:
    """Return the first column set of a serialized sketch, which has all of the file's columns."""
    [column_count] = struct.unpack_from("<I", data)
    return frozenset(struct.unpack_from(f"<{column_count}I", data, offset=4))


@dataclass
class RowSketch:
    """Sorted 32-bit row hashes for each column set.

    There are several sets only while a feed's files differ in their columns. Two files are
    compared on the largest set that both have.
    """

    samples: dict[ColumnSet, list[int]] = field(default_factory=dict)

    def find_common_columns(self, other: Self) -> ColumnSet | None:
        return max(self.samples.keys() & other.samples.keys(), key=len, default=None)

    def get_hash_limit(self, columns: ColumnSet) -> int:
        """Return the value up to which the sample contains every row hash of the file."""
        hashes = self.samples[columns]
        return hashes[-1] if len(hashes) >= SAMPLE_SIZE else MAX_HASH

    def to_bytes(self) -> bytes:
        numbers: list[int] = []
        for columns, hashes in self.samples.items():
            numbers += [len(columns), *sorted(columns), len(hashes), *hashes]
        return struct.pack(f"<{len(numbers)}I", *numbers)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        numbers: Iterator[int] = iter(struct.unpack(f"<{len(data) // 4}I", data))
        sketch = cls()
        for column_count in numbers:
            columns = frozenset(islice(numbers, column_count))
            sketch.samples[columns] = list(islice(numbers, next(numbers)))
        return sketch
