"""Admits batches to the parser processes, so that large files cannot delay small ones for long."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore

# Processes beyond `parser_count`. One starts only while the others are busy with slow batches.
RESERVED_PARSER_COUNT = 1
SLOW_BATCH_SECONDS = 1


class ParserLimiter:
    """Batches wait here before their messages are read, so memory is independent of the backlog."""

    def __init__(self, parser_count: int) -> None:
        self._large_batches = asyncio.Semaphore(parser_count)
        self._recent_batches = ExpiringSemaphore(parser_count, SLOW_BATCH_SECONDS)
        self._all_batches = asyncio.Semaphore(parser_count + RESERVED_PARSER_COUNT)

    @asynccontextmanager
    async def admit_batch(self, *, is_large: bool) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if is_large:
                await stack.enter_async_context(self._large_batches)
            await stack.enter_async_context(self._all_batches)
            stack.callback((await self._recent_batches.acquire()).release)
            yield
