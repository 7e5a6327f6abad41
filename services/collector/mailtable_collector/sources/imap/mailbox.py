"""Commands on one read-only IMAP folder: EXAMINE, UID searches and IDLE."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import date

from aioimaplib import quoted

from mailtable_collector.sources.imap.errors import ImapProtocolError
from mailtable_collector.sources.imap.protocol import (
    ImapProtocol,
    ImapResponse,
    UntaggedResponse,
    reject_literal,
)
from mailtable_collector.sources.imap.response_parser import MONTHS, parse_fetch_responses
from mailtable_core.errors import PermanentError, TransientError

MAX_FOLDER_NAME_BYTES = 1024
MAX_LISTED_FOLDERS = 50
# The sequence numbers that one command probes in `find_next_uid`.
MAX_PROBES_PER_COMMAND = 50


class ImapMailbox:
    def __init__(self, imap: ImapProtocol, folder: str) -> None:
        self.imap = imap
        self.folder = folder
        self.uid_validity = 0
        self.uid_next: int | None = None

    async def examine(self) -> None:
        """Open the folder or refresh its status. Unlike SELECT, this changes no flag."""
        reply = await self.imap.send_command("EXAMINE", quoted(_encode_folder_name(self.folder)))
        if not reply.ok:
            folders = await self._list_folders()
            if self.folder in folders or not folders:
                raise TransientError(
                    f"The mail server cannot open {self.folder}: {reply.server_message}"
                )
            overflow = (
                f" and {omitted_count} more"
                if (omitted_count := len(folders[MAX_LISTED_FOLDERS:]))
                else ""
            )
            raise PermanentError(
                f"There is no folder {self.folder}. "
                f"Set folder to one of: {', '.join(folders[:MAX_LISTED_FOLDERS])}{overflow}."
            )
        text = b" ".join(line.text for line in reply.lines).upper()
        uid_validities = set(re.findall(rb"\[UIDVALIDITY (\d{1,10})\]", text))
        if len(uid_validities) != 1:
            raise ImapProtocolError("The mail server gave no single UIDVALIDITY for the folder.")
        uid_next = re.search(rb"\[UIDNEXT (\d{1,10})\]", text)
        self.uid_validity = int(uid_validities.pop())
        self.uid_next = int(uid_next[1]) if uid_next else None
        self.imap.has_announced_mail = False

    async def fetch_newest_uid(self) -> int:
        """Fetch the highest UID. UIDNEXT may be missing, or include mail not yet fetchable."""
        if not self.imap.message_count:
            return 0
        reply = await self._execute_or_raise("UID", "FETCH", "*", "(UID)")
        return max((response.uid for response in parse_fetch_responses(reply.lines)), default=0)

    async def search_uids(
        self, first_uid: int, last_uid: int, since: date | None = None
    ) -> list[int]:
        # Never "n:*", which matches the newest message even below n (RFC 9051, 6.4.9).
        criteria = ["UID", f"{first_uid}:{last_uid}"]
        if since:
            criteria += ["SINCE", f"{since.day}-{MONTHS[since.month - 1]}-{since.year}"]
        reply = await self._execute_or_raise("UID", "SEARCH", *criteria)
        tokens = [
            token
            for line in reply.lines
            if line.text[:8].upper() == b"* SEARCH"
            for token in line.text.partition(b"(")[0].split()[2:]
        ]
        if not all(
            token.isdigit() and len(token) <= 10 and first_uid <= int(token) <= last_uid
            for token in tokens
        ):
            raise ImapProtocolError(
                "The mail server's search returned UIDs that were not requested."
            )
        return sorted(set(map(int, tokens)))

    async def fetch_latest_uids(self, count: int) -> list[int]:
        """Return the UIDs of the newest messages."""
        if not (message_count := self.imap.message_count):
            return []
        reply = await self.imap.send_command(
            "FETCH", f"{max(1, message_count - count + 1)}:{message_count}", "(UID)"
        )
        return sorted({response.uid for response in parse_fetch_responses(reply.lines)})[-count:]

    async def find_next_uid(self, uid: int) -> int | None:
        """Return the lowest UID above `uid`, by a k-ary search over sequence numbers.

        Those are stable, because no EXPUNGE may occur during a plain FETCH (RFC 9051, 7.5.1).
        """
        low, high, next_uid = 1, self.imap.message_count, None
        while low <= high:
            sequence_numbers = range(low, high + 1, (high - low) // MAX_PROBES_PER_COMMAND + 1)
            reply = await self.imap.send_command(
                "FETCH", ",".join(map(str, sequence_numbers)), "(UID)"
            )
            uids = {
                response.sequence_number: response.uid
                for response in parse_fetch_responses(reply.lines)
            }
            if any(number not in uids for number in sequence_numbers):  # Deleted concurrently.
                return None
            if (probed_uids := [uids[number] for number in sequence_numbers]) != sorted(
                set(probed_uids)
            ):
                raise ImapProtocolError("The mail server's UIDs do not ascend.")
            for number in sequence_numbers:
                if uids[number] > uid:
                    high, next_uid = number - 1, uids[number]
                    break
                low = number + 1
        return next_uid

    async def has_capability(self, capability: str) -> bool:
        reply = await self.imap.send_command("CAPABILITY")
        return any(capability.encode() in line.text.upper().split() for line in reply.lines)

    @asynccontextmanager
    async def run_idle(self, on_new_mail: Callable[[], None]) -> AsyncIterator[None]:
        """Call `on_new_mail` when the server announces mail, or the connection ends."""
        imap = self.imap
        imap.on_new_mail = on_new_mail
        idle_task = asyncio.create_task(imap.execute_without_timeout("IDLE"))
        idle_task.add_done_callback(lambda _: imap.on_new_mail())
        try:
            yield
            imap.on_new_mail = lambda: None
            async with asyncio.timeout(imap.settings.imap_deadline_seconds):
                await asyncio.sleep(0)  # Let the command start.
                if idle_task.done():
                    raise TransientError("The mail server ended IDLE.")
                await imap.continued.wait()
                imap.require_open()
                imap.transport.write(b"DONE\r\n")
                await idle_task
        except TimeoutError:
            raise TransientError("The mail server did not end IDLE.") from None
        finally:
            imap.on_new_mail = lambda: None
            idle_task.cancel()
            with suppress(TransientError, asyncio.CancelledError, asyncio.InvalidStateError):
                idle_task.result()

    def close(self) -> None:
        self.imap.close()

    async def _execute_or_raise(self, *tokens: str) -> ImapResponse:
        reply = await self.imap.send_command(*tokens)
        if not reply.ok:
            raise TransientError(
                f"The mail server refused {' '.join(tokens[:2])}: {reply.server_message}"
            )
        return reply

    async def _list_folders(self) -> list[str]:
        from imapclient import imap_utf7

        def validate_literal(response: UntaggedResponse, size: int) -> None:
            is_list_name = response.text.upper().startswith(b"* LIST") and not response.literals
            if not is_list_name or size > MAX_FOLDER_NAME_BYTES:
                reject_literal(response, size)

        names = []
        for line in (
            await self.imap.send_command("LIST", '""', '"*"', literal_validator=validate_literal)
        ).lines:
            match = re.fullmatch(rb'(?i)\* LIST \(([^)]*)\) (?:NIL|"\\?.") "?(.*?)"?', line.text)
            if match and b"\\noselect" not in match[1].lower():
                name = line.literals[0] if line.literals else re.sub(rb"\\(.)", rb"\1", match[2])
                with suppress(UnicodeError):
                    name = imap_utf7.decode(name).encode()
                names.append(self.imap.sanitize_text(name))
        return sorted(names)


def _encode_folder_name(folder: str) -> str:
    if folder.isascii() and "&" not in folder:
        return folder
    from imapclient import imap_utf7

    return str(imap_utf7.encode(folder).decode())
