"""The console as a service."""

import logging
import sys
from datetime import timedelta
from typing import Any

from mailtable_console.app import build_app
from mailtable_console.auth.users import create_first_admin_link
from mailtable_console.repositories.browser_tokens import LINK_LIFETIME
from mailtable_console.web.security import add_security_headers
from mailtable_core.context import Context
from mailtable_core.runtime.log_config import JsonFormatter
from mailtable_core.runtime.service import Service
from mailtable_tables.sandbox.pool import Sandbox

# A preview blocks an HTTP request, so its timeout is shorter than the loader's.
PREVIEW_TIMEOUT_SECONDS = 60


class ConsoleService(Service):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._sandbox = Sandbox("mailtable_console.preview_jobs", 1, PREVIEW_TIMEOUT_SECONDS)

    def build_web_app(self) -> Any:
        return add_security_headers(build_app(self.ctx, self._sandbox))

    async def start(self) -> None:
        if link := await create_first_admin_link(self.ctx):
            _print_first_admin_link(link)

    async def close(self) -> None:
        await self._sandbox.close()


def _print_first_admin_link(link: str) -> None:
    """Print to standard output, because `link` is a secret and the log is on standard error."""
    text = f"Create the first admin at {link} within {LINK_LIFETIME // timedelta(hours=1)} hours."
    if not sys.stdout.isatty():  # A log collector reads both streams, and expects JSON lines.
        record = logging.LogRecord(__name__, logging.INFO, "", 0, "first_admin_link", (), None)
        record.instruction = text
        text = JsonFormatter().format(record)
    print(text, flush=True)
