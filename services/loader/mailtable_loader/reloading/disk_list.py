"""A list on disk, so that a reload's memory does not grow with its deliveries."""

import os
import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Generic, TypeVar

T = TypeVar("T")


class DiskList(Generic[T]):
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115

    def append(self, record: T) -> None:
        self._file.seek(0, os.SEEK_END)
        pickle.dump(record, self._file)

    def __iter__(self) -> Iterator[T]:
        end_offset = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while self._file.tell() < end_offset:
            yield pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
