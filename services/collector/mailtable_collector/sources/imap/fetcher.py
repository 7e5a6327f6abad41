"""UID FETCH commands for sizes, dates and byte ranges. Every response has a size limit."""

from collections.abc import Sequence
from contextlib import suppress

from mailtable_collector.sources.base import MessageRef
from mailtable_collector.sources.errors import CommandAbortedError
from mailtable_collector.sources.imap.errors import (
    ImapProtocolError,
    ServerUnavailableError,
    UnfetchableMessageError,
)
from mailtable_collector.sources.imap.protocol import ImapProtocol, LiteralValidator, reject_literal
from mailtable_collector.sources.imap.response_parser import (
    FetchResponse,
    LiteralSizeValidator,
    parse_fetch_responses,
)

# Servers limit the length of a command.
MAX_UIDS_PER_COMMAND = 100
EMPTY_RESPONSE = "empty response"


class ImapFetcher:
    """Sends the FETCH commands of one batch, and counts their bytes against `round_bytes`."""

    def __init__(self, imap: ImapProtocol) -> None:
        self.imap = imap
        self.remaining_bytes = imap.settings.round_bytes
        self._last_error = ""

    def get_first_range_bytes(self, max_bytes: int) -> int:
        """Return the length that a command for several messages requests of each."""
        return min(max_bytes, self.imap.settings.round_bytes)

    async def fetch_message_refs(self, uids: Sequence[int]) -> list[MessageRef]:
        """Return a ref for each of `uids`, without size and date if the server omits them."""
        refs: dict[int, MessageRef] = {}
        for offset in range(0, len(uids), MAX_UIDS_PER_COMMAND):
            refs |= await self._fetch_refs_by_uid(uids[offset : offset + MAX_UIDS_PER_COMMAND])
        if len(uids) > 1:
            # A server may abort a command at the first message that fails.
            for uid in [uid for uid in uids if uid not in refs]:
                refs |= await self._fetch_refs_by_uid([uid])
        if len({ref.sequence_number for ref in refs.values()}) != len(refs):
            raise ImapProtocolError("The mail server gave contradictory UIDs for one message.")
        return [refs.get(uid) or MessageRef(uid) for uid in uids]

    async def fetch_ranges(
        self, uids: Sequence[int], section: str, *, offset: int, length: int
    ) -> dict[int, bytes]:
        """Return the same byte range of each message by UID. The server may omit messages."""
        # The extra `length` allows for sizes that the server understated: they are estimates.
        max_total_bytes = max(self.remaining_bytes, 0) + length
        validator = LiteralSizeValidator(uids, section, length, max_total_bytes)
        data_item = f"BODY.PEEK[{section}]<{offset}.{length}>"
        ranges: dict[int, bytes] = {}
        for response in await self._send_fetch(uids, data_item, validator):
            if response.data is None:
                continue
            is_requested = response.uid in uids and (response.offset or 0) == offset
            if not is_requested or response.uid in ranges:
                raise ImapProtocolError("The mail server sent a message that was not requested.")
            ranges[response.uid] = response.data
            self.remaining_bytes -= len(response.data)
        return ranges

    async def fetch_section(
        self,
        uid: int,
        section: str,
        max_bytes: int,
        *,
        expected_bytes: int = 0,
        first_range: bytes | None = None,
    ) -> bytes:
        """Fetch up to `max_bytes` of `section`. Pass `first_range` if it is already fetched."""
        chunks: list[bytes] = []
        byte_count = 0
        is_last_chunk_short = False
        while byte_count < max_bytes:
            if chunks or first_range is None:
                length = max_bytes - byte_count
                ranges = await self.fetch_ranges([uid], section, offset=byte_count, length=length)
                chunk = ranges.get(uid)
            else:
                length, chunk = self.get_first_range_bytes(max_bytes), first_range
            if chunk is None:
                # For a range past the end, some servers answer NIL or NO, not an empty string.
                if not is_last_chunk_short and (self._last_error or byte_count < expected_bytes):
                    raise UnfetchableMessageError(self._last_error or EMPTY_RESPONSE)
                break
            chunks.append(chunk)
            byte_count += len(chunk)
            is_last_chunk_short = len(chunk) < length
            # A server may cap a range, so a short one is the last only at the expected size.
            if is_last_chunk_short and (not chunk or byte_count >= expected_bytes):
                break
        return b"".join(chunks)

    async def _fetch_refs_by_uid(self, uids: Sequence[int]) -> dict[int, MessageRef]:
        refs: dict[int, MessageRef] = {}
        for response in await self._send_fetch(uids, "RFC822.SIZE INTERNALDATE"):
            if response.size is None:
                continue
            if response.uid not in uids or response.uid in refs:
                raise ImapProtocolError("The mail server listed a message that was not requested.")
            refs[response.uid] = MessageRef(
                uid=response.uid,
                size=response.size,
                received_at=response.received_at,
                sequence_number=response.sequence_number,
            )
        return refs

    async def _send_fetch(
        self, uids: Sequence[int], data_items: str, validator: LiteralValidator = reject_literal
    ) -> list[FetchResponse]:
        uid_set = ",".join(map(str, uids))
        try:
            reply = await self.imap.send_command(
                "UID", "FETCH", uid_set, f"(UID {data_items})", literal_validator=validator
            )
        except CommandAbortedError as error:
            answered_uids = {response.uid for response in parse_fetch_responses(self.imap.lines)}
            error.uid = next((uid for uid in uids if uid not in answered_uids), uids[-1])
            raise
        except ServerUnavailableError as error:
            if not await self._can_fetch_any_message():
                raise
            self._last_error = str(error)
            return []
        responses = list(parse_fetch_responses(reply.lines))
        if not reply.ok:
            self._last_error = reply.server_message
            # With NO, a server may send a placeholder for the message that it could not read.
            return []
        is_answered = any(response.uid in uids for response in responses)
        self._last_error = "" if is_answered else EMPTY_RESPONSE
        return responses

    async def _can_fetch_any_message(self) -> bool:
        """Distinguish an outage from one bad message, by a byte of the oldest or the newest."""
        reply = await self.imap.send_command("FETCH", "1,*", "(UID)")
        for uid in {response.uid for response in parse_fetch_responses(reply.lines)}:
            validator = LiteralSizeValidator([uid], "", max_literal_bytes=1, remaining_bytes=1)
            with suppress(ServerUnavailableError):
                probe = await self.imap.send_command(
                    "UID", "FETCH", str(uid), "(UID BODY.PEEK[]<0.1>)", literal_validator=validator
                )
                if probe.ok:
                    return True
        return False
