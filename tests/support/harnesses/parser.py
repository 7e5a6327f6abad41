"""Runs the loader's parser in the calling process, which saves starting a child for each test."""

from unittest.mock import AsyncMock, patch

from mailtable_loader.parsing import worker
from mailtable_tables.sandbox.pool import Sandbox


def parse_in_process():
    """Return a context manager under which files are parsed without a child process."""

    async def run_parser(self, function_name, *arguments):
        for result in getattr(worker, function_name)(*arguments):
            yield result

    return patch.multiple(Sandbox, run=run_parser, start_worker=AsyncMock())
