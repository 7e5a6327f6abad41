"""An IMAP server on loopback that keeps its mail in memory."""

import asyncio
import imaplib
import secrets
import ssl
from argparse import Namespace
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import trustme
from proxyprotocol.sock import SocketInfoLocal
from pymap.backend.dict import DictBackend
from pymap.imap import IMAPServer
from pysasl.hashing import Cleartext

USERNAME = "data@lab.example"


@dataclass(frozen=True)
class DemoMailServer:
    port: int
    password: str
    ca_file: Path
    tls_context: ssl.SSLContext  # Has the certificate for 127.0.0.1.

    def deliver(self, messages: Iterable[tuple[datetime, bytes]]) -> None:
        tls_context = ssl.create_default_context(cafile=self.ca_file)
        with imaplib.IMAP4_SSL("127.0.0.1", self.port, ssl_context=tls_context) as imap:
            imap.login(USERNAME, self.password)
            for received_at, raw_message in messages:
                imap.append("INBOX", "", imaplib.Time2Internaldate(received_at), raw_message)


@asynccontextmanager
async def run_mail_server(directory: Path) -> AsyncIterator[DemoMailServer]:
    authority, tls_context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls_context)
    authority.cert_pem.write_to_path(str(directory / "ca.pem"))
    password = secrets.token_urlsafe()
    unset_options = dict.fromkeys(("host", "port", "debug", "cert", "key", "tls", "proxy_protocol"))
    arguments = Namespace(
        **unset_options, demo_data=False, demo_user=USERNAME, demo_password=password
    )
    backend, config = await DictBackend.init(
        arguments, ssl_context=tls_context, hash_context=Cleartext()
    )
    imap = IMAPServer(backend.login, config)

    async def handle_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):  # On disconnect or shutdown.
            await imap(reader, writer, SocketInfoLocal(writer))

    server = await asyncio.start_server(handle_connection, "127.0.0.1", 0, ssl=tls_context)
    try:
        yield DemoMailServer(
            server.sockets[0].getsockname()[1], password, directory / "ca.pem", tls_context
        )
    finally:
        server.close()
