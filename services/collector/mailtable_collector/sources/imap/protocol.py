"""Subclasses aioimaplib's protocol to replace its framing and add size limits and timeouts.

The library buffers literals of any size, recurses once per line, mangles untagged lines, restarts
its timer on every chunk, and leaves commands waiting when the connection is lost.
"""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aioimaplib.aioimaplib import Abort, Command, IMAP4ClientProtocol

from mailtable_collector.sources.errors import (
    CommandAbortedError,
    ConnectionLostError,
)
from mailtable_collector.sources.imap.errors import ImapProtocolError, classify_server_error
from mailtable_core.errors import TransientError
from mailtable_core.settings import Settings
from mailtable_core.text import replace_control_characters

# aioimaplib logs message bodies, tokens and passwords.
logging.getLogger("aioimaplib").setLevel(logging.CRITICAL + 1)

# The text of one response, excluding literals and SEARCH results. Sufficient for 10,000 folders.
MAX_TEXT_BYTES = 1024**2
MAX_SERVER_MESSAGE_CHARS = 300
# Without a buffer of ours, asyncio allocates 256 KiB for each TLS record.
_RECEIVE_BUFFER_BYTES = 64 * 1024
_BYTES_PER_UID = 11  # Ten digits and a space.

_LITERAL_PREFIX = re.compile(rb"\{(\d{1,20})\+?\}$")
_MESSAGE_COUNT_UPDATE = re.compile(rb"\* (\d{1,10}) (EXISTS|EXPUNGE)", re.IGNORECASE)


@dataclass
class UntaggedResponse:
    text: bytes = b""
    literals: list[bytes] = field(default_factory=list)


class ImapResponse(NamedTuple):
    ok: bool
    server_message: str
    lines: list[UntaggedResponse]


# Receives the response before a literal and the literal's size. Raises to prevent buffering it.
LiteralValidator = Callable[[UntaggedResponse, int], None]


def reject_literal(response: UntaggedResponse, size: int) -> None:
    raise ImapProtocolError("The mail server sent data that was not requested.")


class ImapProtocol(IMAP4ClientProtocol, asyncio.BufferedProtocol):  # type: ignore[misc]
    def __init__(self, settings: Settings) -> None:
        super().__init__(asyncio.get_running_loop())
        self.settings = settings
        self.greeted = asyncio.Event()
        self.continued = asyncio.Event()
        self.lines: list[UntaggedResponse] = []
        self.failure: TransientError | None = None
        self.message_count = 0
        self.has_announced_mail = False
        self.on_new_mail: Callable[[], None] = lambda: None
        self.secrets: list[str] = []
        self._receive_buffer = memoryview(bytearray(_RECEIVE_BUFFER_BYTES))
        self._buffer = bytearray()
        self._command_timeout: asyncio.Timeout | None = None
        self._bytes_since_deadline_reset = 0
        self._text_bytes = 0
        self._literal_size: int | None = None
        self._partial_response = UntaggedResponse()
        self._validate_literal: LiteralValidator = reject_literal
        self._continuations: deque[bytes] = deque()
        self.reset_batch_deadline()

    def reset_batch_deadline(self) -> None:
        self.batch_deadline: float = self.loop.time() + self.settings.round_seconds

    async def send_command(
        self,
        *words: str,
        literal_validator: LiteralValidator = reject_literal,
        continuations: Sequence[bytes] = (),
    ) -> ImapResponse:
        """Send a command, and one of `continuations` for each continuation request."""
        timeout_seconds = self._compute_timeout_seconds()
        self._bytes_since_deadline_reset = 0
        try:
            async with asyncio.timeout(timeout_seconds) as self._command_timeout:
                return await self.execute_without_timeout(
                    *words, literal_validator=literal_validator, continuations=continuations
                )
        except TimeoutError:
            raise CommandAbortedError(
                f"The mail server did not answer within {timeout_seconds:.3g} seconds."
            ) from None
        finally:
            self._command_timeout = None

    async def execute_without_timeout(
        self,
        *words: str,
        literal_validator: LiteralValidator = reject_literal,
        continuations: Sequence[bytes] = (),
    ) -> ImapResponse:
        self.lines, self._text_bytes = [], 0
        self._validate_literal, self._continuations = literal_validator, deque(continuations)
        self.continued.clear()
        self.state = "NONAUTH" if words[0] in ("LOGIN", "AUTHENTICATE") else "SELECTED"
        self.require_open()
        try:
            result, lines = await self.execute(
                Command(words[0], self.new_tag(), *words[1:], loop=self.loop)
            )
        except asyncio.CancelledError:
            self.close()  # The remaining response would be attributed to the next command.
            raise
        if result == "KO":
            self.require_open()
        # A BAD response may echo the command, including a password.
        server_message = (
            self.sanitize_text(lines[-1]) if result != "BAD" or self.state != "NONAUTH" else "BAD"
        )
        if result != "OK" and (server_error := classify_server_error(server_message)):
            raise server_error
        return ImapResponse(result == "OK", server_message, self.lines)

    def require_open(self) -> None:
        if self.failure:
            raise self.failure

    def sanitize_text(self, raw_text: bytes) -> str:
        """Decode server text for a message, without secrets or control characters."""
        text = raw_text.decode(errors="replace")
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return replace_control_characters(text[:MAX_SERVER_MESSAGE_CHARS]).strip()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._receive_buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._buffer += self._receive_buffer[:nbytes]
        self._record_progress(nbytes)
        try:
            while not self.failure and self._parse_next_item():
                pass
        except TransientError as error:
            self._fail(error)
        except (Abort, UnicodeError):
            self._fail(
                ImapProtocolError("The server's answer is not IMAP. Check the host and port.")
            )

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(ConnectionLostError("The mail server closed the connection."))

    def close(self) -> None:
        if self.transport and not self.failure and not self._list_pending_commands():
            self.transport.write(f"{self.new_tag()} LOGOUT\r\n".encode())
        self._fail(ConnectionLostError("The connection was closed."))

    def _compute_timeout_seconds(self) -> float:
        remaining_seconds: float = self.batch_deadline - self.loop.time()
        return min(self.settings.imap_deadline_seconds, remaining_seconds)

    def _record_progress(self, byte_count: int) -> None:
        """Reset both deadlines after each `range_bytes`: a slow download is not a stalled one."""
        self._bytes_since_deadline_reset += byte_count
        if self._bytes_since_deadline_reset < self.settings.range_bytes:
            return
        self._bytes_since_deadline_reset = 0
        if (timeout := self._command_timeout) and not timeout.expired():
            self.reset_batch_deadline()
            timeout.reschedule(self.loop.time() + self._compute_timeout_seconds())

    def _list_pending_commands(self) -> list[Command]:
        return [
            command
            for command in (self.pending_sync_command, *self.pending_async_commands.values())
            if command
        ]

    def _fail(self, error: TransientError) -> None:
        self.failure = self.failure or error
        self._buffer = bytearray()
        for command in self._list_pending_commands():
            command.close(b"", "KO")
        self.greeted.set()
        self.continued.set()
        self.on_new_mail()
        if self.transport:
            self.transport.abort()

    def _parse_next_item(self) -> bool:
        """Consume one complete literal or line from the buffer. Return False if there is none."""
        if (size := self._literal_size) is not None:
            if len(self._buffer) < size:
                return False
            self._partial_response.literals.append(bytes(memoryview(self._buffer)[:size]))
            del self._buffer[:size]
            self._literal_size = None
        line_length = self._buffer.find(b"\n") + 1
        max_text_bytes = MAX_TEXT_BYTES + _BYTES_PER_UID * self.settings.round_uids
        if self._text_bytes + (line_length or len(self._buffer)) > max_text_bytes:
            raise ImapProtocolError(
                f"The mail server's answer is over {max_text_bytes:,} bytes of text."
            )
        if line_length:
            self._text_bytes += line_length
            line = bytes(self._buffer[:line_length]).rstrip(b"\r\n")
            del self._buffer[:line_length]
            self._handle_line(line)
        return bool(line_length)

    def _handle_line(self, line: bytes) -> None:
        self._partial_response.text += line
        if line.endswith(b"}") and (literal_prefix := _LITERAL_PREFIX.search(line[-24:])):
            self._validate_literal(self._partial_response, int(literal_prefix[1]))
            self._literal_size = int(literal_prefix[1])
            return
        response, self._partial_response = self._partial_response, UntaggedResponse()
        if response.text.startswith(b"*"):
            self._handle_untagged(response)
        elif response.text.startswith(b"+"):
            self.continued.set()
            if self._continuations:
                self.transport.write(self._continuations.popleft() + b"\r\n")
        elif response.text:
            self._validate_literal = reject_literal
            self._response_done(response.text)

    def _handle_untagged(self, response: UntaggedResponse) -> None:
        if response.text[:5].upper() == b"* BYE":
            server_message = self.sanitize_text(response.text[6:])
            raise classify_server_error(server_message) or ConnectionLostError(
                f"The mail server closed the connection: {server_message}"
            )
        if count_update := _MESSAGE_COUNT_UPDATE.match(response.text):
            message_count = (
                int(count_update[1])
                if count_update[2].upper() == b"EXISTS"
                else self.message_count - 1
            )
            if message_count > self.message_count:
                self.has_announced_mail = True
                self.on_new_mail()
            self.message_count = message_count
        if self._list_pending_commands() or not self.greeted.is_set():
            self.lines.append(response)
        self.greeted.set()
