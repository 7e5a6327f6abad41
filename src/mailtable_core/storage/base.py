"""The interface of a store of original messages and downloaded files."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from mailtable_core.errors import NotFoundError


class OriginalStore(Protocol):
    async def put(self, originals: Mapping[str, bytes]) -> None:
        """Store each under its key, and return only when all are durable."""

    async def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Return the content of each key that exists."""

    async def put_file(self, key: str, file: BinaryIO) -> None:
        """Store the rest of `file` in bounded memory, and return only when it is durable."""

    def open_local_path(self, key: str) -> AbstractAsyncContextManager[Path]:
        """Provide the content of `key`, which must exist, as a local file. Do not modify it."""

    async def find_existing(self, keys: Sequence[str]) -> set[str]: ...

    async def delete(self, keys: Sequence[str]) -> None: ...


async def read_original(originals: OriginalStore, key: str | None) -> bytes:
    if key is None or not (contents := await originals.get([key])):
        raise NotFoundError("The original of this message is not stored.")
    return contents[key]
