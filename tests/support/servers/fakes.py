"""Scriptable fakes of an IMAP server and an OAuth token endpoint."""

import asyncio
import json
import re
import ssl
from contextlib import suppress
from urllib.parse import parse_qsl

DATE = b'INTERNALDATE "17-Jul-2026 02:44:25 -0700"'


class TlsListener:
    """Listens on loopback with TLS, using the test Dovecot's certificate."""

    def __init__(self, dovecot):
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.tls.load_cert_chain(dovecot.directory / "server.pem")
        self.connection_count = 0
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, ssl=self.tls)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self.drop_all()

    async def drop_all(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _accept(self, reader, writer):
        self.connection_count += 1
        self._tasks.append(asyncio.current_task())
        with suppress(OSError, asyncio.CancelledError, asyncio.IncompleteReadError):
            await self.handle_connection(reader, writer)
        writer.close()


class ImapExchange:
    """One command, and ways to answer it."""

    def __init__(self, line, reader, writer):
        self.tag, _, self.command = line.strip().partition(" ")
        self.reader, self.writer = reader, writer

    async def send(self, data):
        self.writer.write(data)
        await self.writer.drain()

    async def finish(self, data=b"", status="OK done"):
        await self.send(data + f"{self.tag} {status}\r\n".encode())

    async def stall(self):
        await self.reader.read()

    async def drop(self):
        raise ConnectionResetError


class FakeImapServer(TlsListener):
    def __init__(self, dovecot):
        super().__init__(dovecot)
        self.mails = {}  # By UID.
        self.sizes = {}  # False RFC822.SIZE values to report, by UID.
        self.uid_validity = 7
        self.uid_next = None
        self.capabilities = "IMAP4rev1 IDLE"
        self.greeting = b"* OK ready\r\n"
        self.commands = []
        self.idlers = []
        self._handlers = []

    def build_inbox_spec(self, **changes):
        account = {"host": "127.0.0.1", "port": self.port, "username": "u", "password": "s3cret"}
        return {**account, "start_from": "beginning", **changes}

    def add_handler(self, pattern, answer, times=10**9):
        """Let `answer(exchange)` handle commands that match."""
        self._handlers.append([re.compile(pattern), answer, times])

    def clear_handlers(self):
        self._handlers.clear()

    def find_commands(self, pattern):
        return [command for command in self.commands if re.search(pattern, command)]

    async def notify_idle_clients(self, count=None):
        for idler in self.idlers:
            await idler.send(b"* %d EXISTS\r\n" % (count or len(self.mails)))

    async def handle_connection(self, reader, writer):
        writer.write(self.greeting)
        while line := await reader.readline():
            exchange = ImapExchange(line.decode(errors="replace"), reader, writer)
            self.commands.append(exchange.command)
            for handler in self._handlers:
                if handler[2] and handler[0].search(exchange.command):
                    handler[2] -= 1
                    await handler[1](exchange)
                    break
            else:
                await self.handle_command(exchange)

    async def handle_command(self, exchange):
        if exchange.command == "IDLE":
            await exchange.send(b"+ idling\r\n")
            self.idlers.append(exchange)
            try:
                await exchange.reader.readline()
            finally:
                self.idlers.remove(exchange)
        await exchange.finish(self.build_untagged_response(exchange.command))

    def build_untagged_response(self, command):
        uids = sorted(self.mails)
        match command.split():
            case ["CAPABILITY"]:
                return f"* CAPABILITY {self.capabilities}\r\n".encode()
            case ["EXAMINE", *_]:
                response = f"* {len(uids)} EXISTS\r\n* OK [UIDVALIDITY {self.uid_validity}] ok\r\n"
                return (
                    response + f"* OK [UIDNEXT {self.uid_next}]\r\n" * bool(self.uid_next)
                ).encode()
            case ["UID", "SEARCH", "UID", sequence_set, *_]:
                return (
                    " ".join(
                        ["* SEARCH", *map(str, _filter_by_sequence_set(uids, sequence_set))]
                    ).encode()
                    + b"\r\n"
                )
            case ["UID", "FETCH", sequence_set, *_]:
                return b"".join(
                    self.build_fetch_response(uid, command)
                    for uid in _filter_by_sequence_set(uids, sequence_set)
                )
            case ["FETCH", sequence_set, *_]:
                numbers = _filter_by_sequence_set(range(1, len(uids) + 1), sequence_set)
                return b"".join(
                    self.build_fetch_response(uids[number - 1], command) for number in numbers
                )
        return b""

    def build_fetch_response(self, uid, command):
        mail, items = self.mails[uid], [b"UID %d" % uid]
        if "RFC822.SIZE" in command:
            items += [b"RFC822.SIZE %d" % self.sizes.get(uid, len(mail)), DATE]
        if body_request := re.search(r"BODY.PEEK\[(\w*)\]<(\d+)\.(\d+)>", command):
            section = mail.partition(b"\r\n\r\n")[0] + b"\r\n\r\n" if body_request[1] else mail
            data = section[int(body_request[2]) :][: int(body_request[3])]
            items.append(
                f"BODY[{body_request[1]}]<{body_request[2]}> {{{len(data)}}}\r\n".encode() + data
            )
        return b"* %d FETCH (%s)\r\n" % (
            sorted(self.mails).index(uid) + 1,
            self.join_fetch_items(items),
        )

    def join_fetch_items(self, items):
        return b" ".join(items)


def _filter_by_sequence_set(numbers, sequence_set):
    spans = [
        sorted(max(numbers, default=0) if end == "*" else int(end) for end in span.split(":"))
        for span in sequence_set.split(",")
    ]
    return [n for n in numbers if any(span[0] <= n <= span[-1] for span in spans)]


class FakeTokenEndpoint(TlsListener):
    def __init__(self, dovecot, answer):
        super().__init__(dovecot)
        self.response_body = answer
        self.status = "200 OK"
        self.forms = []

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}/token"

    async def handle_connection(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
        self.forms.append(dict(parse_qsl((await reader.readexactly(length)).decode())))
        body = json.dumps(self.response_body)
        writer.write(
            f"HTTP/1.1 {self.status}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        await writer.drain()
