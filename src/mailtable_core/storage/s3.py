"""Stores original messages in S3 or an S3-compatible service."""

import asyncio
import re
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, BinaryIO

from obstore.exceptions import BaseError
from obstore.store import S3Store

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.settings import Settings

MAX_CONCURRENT_REQUESTS = 16
# A large file is transferred in parts, which bounds the memory and each request's duration.
PART_BYTES = 16 * 1024**2


class S3OriginalStore:
    def __init__(self, url: str, settings: Settings) -> None:
        secret = settings.s3_secret_access_key
        options = {
            "endpoint": settings.s3_endpoint,
            "region": settings.s3_region,
            "access_key_id": settings.s3_access_key_id,
            "secret_access_key": secret and secret.get_secret_value(),
        }
        config: Any = {name: value for name, value in options.items() if value}
        # Google Cloud Storage's S3 interface refuses the bulk request, DeleteObjects.
        config["disable_bulk_delete"] = True
        # The default of 30 seconds is too short for the largest message on a slow link.
        client_options: Any = {"timeout": "120s", "read_timeout": "30s"}
        if (settings.s3_endpoint or "").startswith("http://"):
            client_options["allow_http"] = True
        if settings.ca_file:
            client_options["root_certificate"] = settings.ca_file.read_bytes()
        # Callers retry and log an outage. By default obstore retries silently for 3 minutes.
        retry_config: Any = {"max_retries": 2, "retry_timeout": timedelta(seconds=10)}
        self._url = url
        try:
            self._store = S3Store.from_url(
                url, config=config, client_options=client_options, retry_config=retry_config
            )
        except (BaseError, ValueError) as error:
            raise PermanentError(
                f"Cannot use {url} for originals: {_describe_s3_error(error)}."
            ) from None

    async def put(self, originals: Mapping[str, bytes]) -> None:
        async def put_object(key: str) -> None:
            await self._store.put_async(key, originals[key], use_multipart=False)

        with self._translate_errors("store"):
            await _run_for_each_key(put_object, originals)

    async def put_file(self, key: str, file: BinaryIO) -> None:
        with self._translate_errors("store"):
            await self._store.put_async(key, file, chunk_size=PART_BYTES, max_concurrency=2)

    @asynccontextmanager
    async def open_local_path(self, key: str) -> AsyncIterator[Path]:
        with NamedTemporaryFile(prefix="mailtable-") as file:
            with self._translate_errors("read"):
                byte_count = (await self._store.head_async(key))["size"]
                for start in range(0, byte_count, PART_BYTES):
                    end = min(start + PART_BYTES, byte_count)
                    part = await self._store.get_range_async(key, start=start, end=end)
                    await asyncio.to_thread(file.write, part)
                file.flush()
            yield Path(file.name)

    async def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        async def get_object(key: str) -> bytes:
            return bytes(await (await self._store.get_async(key)).bytes_async())

        return await self._apply_to_existing("read", get_object, keys)

    async def find_existing(self, keys: Sequence[str]) -> set[str]:
        return set(await self._apply_to_existing("read", self._store.head_async, keys))

    async def delete(self, keys: Sequence[str]) -> None:
        # For a missing key Amazon S3 reports success, and Google Cloud Storage answers 404.
        await self._apply_to_existing("delete", self._store.delete_async, keys)

    async def _apply_to_existing(
        self, verb: str, operation: Callable[[str], Awaitable[Any]], keys: Sequence[str]
    ) -> dict[str, Any]:
        results = {}

        async def apply_if_exists(key: str) -> None:
            with suppress(FileNotFoundError):
                results[key] = await operation(key)

        with self._translate_errors(verb):
            await _run_for_each_key(apply_if_exists, set(keys))
            if results.keys() != set(keys):
                # A missing bucket answers 404 too, and is an outage: listing it fails.
                await self._store.list_with_delimiter_async()
        return results

    @contextmanager
    def _translate_errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            raise TransientError(
                f"Cannot {verb} originals in {self._url}: {_describe_s3_error(error)}."
            ) from None


async def _run_for_each_key(
    operation: Callable[[str], Awaitable[None]], keys: Iterable[str]
) -> None:
    remaining = iter(keys)

    async def process_keys() -> None:
        for key in remaining:
            await operation(key)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(MAX_CONCURRENT_REQUESTS):
                workers.create_task(process_keys())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def _describe_s3_error(error: Exception) -> str:
    """Extract the cause from obstore's message, which may contain a key id or a signature."""
    text = str(error)
    for pattern in (
        r"<Code>(\w+)</Code>",
        r"status code: (\d+ [\w ]+)",
        r"(Connection refused|InvalidCertificate|TimedOut|dns error|BadScheme)",
    ):
        if match := re.search(pattern, text):
            return match[1]
    return text.partition("\n")[0][:200]
