"""Stores original messages in a directory."""

# Paths are strings here, because `Path` objects are slow for thousands of small messages.
# ruff: noqa: PTH103, PTH105, PTH120, PTH123

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO, TypeVar
from uuid import uuid4

from mailtable_core.errors import TransientError

T = TypeVar("T")
SYNC_THREADS = 16
# With an explicit size, `open` makes no system call to choose one.
_BUFFER_BYTES = 8192


class FilesystemStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    async def put(self, originals: Mapping[str, bytes]) -> None:
        await self._run_in_thread("store", lambda: self._put(originals))

    async def put_file(self, key: str, file: BinaryIO) -> None:
        await self._run_in_thread("store", lambda: self._put({key: file}))

    @asynccontextmanager
    async def open_local_path(self, key: str) -> AsyncIterator[Path]:
        yield self._root.absolute() / key

    async def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        return await self._run_in_thread("read", lambda: self._read(keys))

    async def find_existing(self, keys: Sequence[str]) -> set[str]:
        return await self._run_in_thread("read", lambda: self._find_existing(keys))

    async def delete(self, keys: Sequence[str]) -> None:
        await self._run_in_thread("delete", lambda: self._remove(keys))

    def _find_existing(self, keys: Sequence[str]) -> set[str]:
        self._require_root(keys)
        return {key for key in keys if (self._root / key).exists()}

    def _read(self, keys: Sequence[str]) -> dict[str, bytes]:
        self._require_root(keys)
        contents = {}
        for key in keys:
            with suppress(FileNotFoundError), FileIO(f"{self._root}/{key}") as file:
                contents[key] = file.readall()
        return contents

    def _require_root(self, keys: Sequence[str]) -> None:
        if keys and not self._root.is_dir():
            raise TransientError(f"The directory of originals, {self._root}, is missing.")

    def _remove(self, keys: Sequence[str]) -> None:
        for key in keys:
            (self._root / key).unlink(missing_ok=True)

    def _put(self, originals: Mapping[str, bytes | BinaryIO]) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not originals:
            return
        suffix = f".{uuid4().hex[:8]}.part"  # Not the process id, which containers share.
        paths = {key: f"{self._root}/{key}" for key in originals}
        directories = {os.path.dirname(path) for path in paths.values()}
        for directory in directories:
            os.makedirs(directory, mode=0o700, exist_ok=True)
        try:
            for key, path in paths.items():
                _write_file(path + suffix, originals[key])
            _sync_concurrently([path + suffix for path in paths.values()])
            for path in paths.values():
                os.replace(path + suffix, path)
        except OSError:
            # Otherwise each retry would consume more of a full disk.
            for path in paths.values():
                Path(path + suffix).unlink(missing_ok=True)
            raise
        _sync_paths({*directories, str(self._root)})

    async def _run_in_thread(self, verb: str, operation: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(operation)
        except OSError as error:
            raise TransientError(f"Cannot {verb} originals: {error.strerror}.") from None


def _write_file(path: str, content: bytes | BinaryIO) -> None:
    with open(path, "wb", buffering=_BUFFER_BYTES) as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            shutil.copyfileobj(content, file)


def _sync_paths(paths: Iterable[str]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_concurrently(paths: Sequence[str]) -> None:
    """Concurrent syncs share one commit of the file system's journal."""
    own_paths, *other_groups = (
        paths[index::SYNC_THREADS] for index in range(min(SYNC_THREADS, len(paths)))
    )
    with ThreadPoolExecutor(SYNC_THREADS) as executor:
        results = executor.map(_sync_paths, other_groups)
        _sync_paths(own_paths)
        list(results)
