"""HTTP requests to user-supplied URLs. A URL may be a secret, so no error message contains it.

Every request raises PermanentError if the address policy denies the host, and TransientError if
there is no complete response. A response of any status is returned. Redirects are not followed.
"""

import asyncio
import json
import logging
from base64 import b64encode
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Self
from urllib.parse import urlencode

import httpcore
import httpx

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.net.pinned_connections import create_connection_pool, is_certificate_error

# Token replies, key sets and webhook receipts take a few kilobytes.
MAX_RESPONSE_BYTES = 1024**2
DEFAULT_TIMEOUT_SECONDS = 15

HttpMethod = Literal["GET", "POST"]

# At DEBUG it logs headers.
logging.getLogger("httpcore").setLevel(logging.WARNING)


class HttpAbortedError(TransientError):
    """The connection was closed or timed out before the response was complete."""


@dataclass(frozen=True, repr=False)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def parse_json(self) -> dict[str, Any]:
        try:
            if isinstance(value := json.loads(self.body), dict):
                return value
        except (ValueError, RecursionError):
            pass
        raise TransientError(f"The server answered {self.status} without a JSON object.")


class HttpStream:
    """A response whose body has not been read yet."""

    def __init__(self, response: httpcore.Response, timeout_seconds: float) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = httpx.Headers(response.headers)  # Case-insensitive.
        self._response = response
        self._timeout_seconds = timeout_seconds

    async def iter_chunks(self) -> AsyncIterator[bytes]:
        """Yield the body without decompressing it. The caller limits its size and duration."""
        with _translate_errors(self._timeout_seconds):
            async for chunk in self._response.aiter_stream():
                yield chunk

    async def read_prefix(self, max_bytes: int) -> bytes:
        """Return the first `max_bytes` of the body, and read no further."""
        chunks: list[bytes] = []
        remaining_bytes = max_bytes
        async for chunk in self.iter_chunks():
            chunks.append(chunk[:remaining_bytes])
            remaining_bytes -= len(chunk)
            if remaining_bytes <= 0:
                break
        return b"".join(chunks)

    async def read_response(self, max_bytes: int = MAX_RESPONSE_BYTES) -> HttpResponse:
        body = await self.read_prefix(max_bytes + 1)
        if len(body) > max_bytes:
            raise TransientError(f"The server's reply is over {max_bytes:,} bytes.")
        return HttpResponse(self.status, self.headers, body)


class HttpClient:
    """Reuses connections until `aclose` is called, or until its `async with` block ends."""

    def __init__(self, address_policy: AddressPolicy) -> None:
        self._address_policy = address_policy
        self._parse_url = lru_cache(maxsize=1)(_parse_url)  # Webhooks repeat one URL.
        self._pools_by_scheme: dict[str, httpcore.AsyncConnectionPool] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        while self._pools_by_scheme:
            _, pool = self._pools_by_scheme.popitem()
            await pool.aclose()

    @asynccontextmanager
    async def open_stream(
        self,
        method: HttpMethod,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> AsyncIterator[HttpStream]:
        """Send a request. `timeout_seconds` applies to the headers, and then to each read."""
        target = self._parse_url(url)
        request = _build_request(method, target, headers or {}, content, timeout_seconds)
        with _translate_errors(timeout_seconds):
            async with asyncio.timeout(timeout_seconds):
                response = await self._get_pool(target.scheme).handle_async_request(request)
        try:
            yield HttpStream(response, timeout_seconds)
        finally:
            await response.aclose()

    async def send_request(
        self,
        method: HttpMethod,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> HttpResponse:
        """Send a request, and read the whole response within `timeout_seconds`."""
        with _translate_errors(timeout_seconds):
            async with (
                asyncio.timeout(timeout_seconds),
                self.open_stream(
                    method, url, headers=headers, content=content, timeout_seconds=timeout_seconds
                ) as stream,
            ):
                return await stream.read_response()

    def _get_pool(self, scheme: str) -> httpcore.AsyncConnectionPool:
        if scheme not in self._pools_by_scheme:
            pool = create_connection_pool(self._address_policy, uses_tls=scheme == "https")
            self._pools_by_scheme[scheme] = pool
        return self._pools_by_scheme[scheme]


async def send_http_request(
    address_policy: AddressPolicy,
    method: HttpMethod,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    form: Mapping[str, str] | None = None,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
) -> HttpResponse:
    """Send one request on its own connection, and read the response within `timeout_seconds`."""
    if form is not None:
        headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        content = urlencode(form).encode()
    async with HttpClient(address_policy) as client:
        return await client.send_request(
            method, url, headers=headers, content=content, timeout_seconds=timeout_seconds
        )


def _parse_url(url: str) -> httpx.URL:
    try:
        target = httpx.URL(url.strip())
        if target.scheme in ("http", "https") and target.host and (target.port or 0) < 2**16:
            return target
    except (httpx.InvalidURL, ValueError):
        pass
    raise PermanentError("The address is not a valid URL that starts with https://.")


def _build_request(
    method: HttpMethod,
    target: httpx.URL,
    headers: Mapping[str, str],
    content: bytes | None,
    timeout_seconds: float,
) -> httpcore.Request:
    # Decompression would bypass the callers' size limits.
    request_headers = httpx.Headers({"User-Agent": "mailtable", "Accept-Encoding": "identity"})
    request_headers.update(headers)
    request_headers["Host"] = target.netloc.decode()
    if target.userinfo:
        credentials = f"{target.username}:{target.password}".encode()
        request_headers["Authorization"] = f"Basic {b64encode(credentials).decode()}"
    if method == "POST":
        request_headers["Content-Length"] = str(len(content or b""))
    return httpcore.Request(
        method,
        httpcore.URL(
            scheme=target.raw_scheme, host=target.raw_host, port=target.port, target=target.raw_path
        ),
        headers=request_headers.raw,
        content=content,
        extensions={"timeout": {"read": timeout_seconds}},
    )


@contextmanager
def _translate_errors(timeout_seconds: float) -> Iterator[None]:
    try:
        yield
    except httpcore.ConnectError as error:
        if is_certificate_error(error):
            raise TransientError(
                "The server's certificate is not trusted, or is for another name. "
                "For a private authority, set MAILTABLE_CA_FILE."
            ) from None
        raise TransientError("The server cannot be reached.") from None
    except (TimeoutError, httpcore.TimeoutException):
        raise HttpAbortedError(
            f"The server did not answer within {timeout_seconds:g} seconds."
        ) from None
    except (httpcore.NetworkError, httpcore.ProtocolError, OSError):
        raise HttpAbortedError(
            "The server closed the connection, or sent an invalid HTTP response."
        ) from None
