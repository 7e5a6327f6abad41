"""An HTTPS server on loopback that serves the report that a sample message links to."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

_REPORT = b"Campaign,Clicks,Cost\nBrand,120,48.60\nGeneric,45,100.80\n"
_RESPONSE = (
    b"HTTP/1.1 200 OK\r\n"
    b'Content-Disposition: attachment; filename="campaigns.csv"\r\n'
    b"Content-Length: %d\r\n"
    b"Connection: close\r\n\r\n%s"
) % (len(_REPORT), _REPORT)


@asynccontextmanager
async def run_report_server(tls_context: ssl.SSLContext) -> AsyncIterator[str]:
    """Yield the report's URL."""

    async def send_report(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(_RESPONSE)
            await writer.drain()

    with closing(
        await asyncio.start_server(send_report, "127.0.0.1", 0, ssl=tls_context)
    ) as server:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/reports/1"
