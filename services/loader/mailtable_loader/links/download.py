"""Downloads a link to a local file. A URL may be a credential, so errors name only its host."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import BinaryIO

import httpx

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import LinkRule
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.http_client import HttpClient, HttpStream
from mailtable_core.statuses import ReasonCode
from mailtable_loader.links.responses import derive_filename, validate_content, validate_status
from mailtable_loader.links.selection import parse_host
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.limits import MAX_UNPACKED_BYTES, enforce_limit

MAX_DOWNLOAD_BYTES = MAX_UNPACKED_BYTES
MAX_REDIRECTS = 10
# Some servers generate the report before they send the first byte.
READ_TIMEOUT_SECONDS = 120
DOWNLOAD_TIMEOUT_SECONDS = 3600
# The part of a response that is searched for a login form.
HEAD_BYTES = 256 * 1024

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class DownloadedFile:
    filename: str
    size: int
    sha256: str


async def download_link(
    ctx: Context,
    client: HttpClient,
    feed: Feed,
    url: str,
    output_file: BinaryIO,
    *,
    message_age: timedelta,
) -> DownloadedFile:
    """Write the file at `url` to `output_file`.

    Raise InvalidFileError if another attempt cannot succeed, and TransientError if it may.
    """
    assert feed.link
    credentials = _resolve_headers(ctx, feed.link, parse_host(url))
    link_url = target = httpx.URL(url)
    try:
        async with asyncio.timeout(DOWNLOAD_TIMEOUT_SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                _validate_host(feed.link, target)
                headers = credentials if _is_same_origin(target, link_url) else {}
                async with client.open_stream(
                    "GET", str(target), headers=headers, timeout_seconds=READ_TIMEOUT_SECONDS
                ) as response:
                    if response.status in _REDIRECT_STATUSES and "location" in response.headers:
                        target = _resolve_redirect(target, response.headers["location"])
                        continue
                    validate_status(response.status, response.headers, message_age)
                    size, digest = await _copy_body(response, output_file, feed)
                    filename = derive_filename(response.headers, str(target), feed)
                    return DownloadedFile(filename=filename, size=size, sha256=digest)
    except TimeoutError:
        message = f"The download took over {DOWNLOAD_TIMEOUT_SECONDS:,} seconds."
        raise TransientError(message) from None
    except PermanentError as error:
        message = f"The download from {parse_host(str(target))} is not allowed. {error}"
        raise InvalidFileError(ReasonCode.LINK_DENIED, message) from None
    raise InvalidFileError(
        ReasonCode.LINK_FAILED,
        f"The link redirects more than {MAX_REDIRECTS} times, as a server does that requires a "
        "cookie or a login. Set link.headers, and retry.",
    )


def _resolve_headers(ctx: Context, rule: LinkRule, host: str) -> Mapping[str, str]:
    if not rule.allows_headers_for(host):
        return {}
    headers = {name: ctx.cipher.resolve_secret(rule.headers[name]).strip() for name in rule.headers}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise PermanentError(f"link.headers.{name} must be one line of ASCII text.")
    return headers


def _validate_host(rule: LinkRule, target: httpx.URL) -> None:
    if not rule.allows_host(host := parse_host(str(target))):
        raise InvalidFileError(
            ReasonCode.LINK_DENIED,
            f"The link redirects to {host[:100] or 'a URL without a host'}, which is not in "
            "link.hosts. If that host serves the file, add it. If it is a login service, set "
            "link.headers to a credential. Then retry.",
        )


def _is_same_origin(first: httpx.URL, second: httpx.URL) -> bool:
    return (first.scheme, first.netloc) == (second.scheme, second.netloc)


def _resolve_redirect(base_url: httpx.URL, location: str) -> httpx.URL:
    try:
        return base_url.join(location)
    except (httpx.InvalidURL, ValueError):
        message = "The link redirects to an invalid URL. Have the report sent again."
        raise InvalidFileError(ReasonCode.LINK_FAILED, message) from None


async def _copy_body(response: HttpStream, output_file: BinaryIO, feed: Feed) -> tuple[int, str]:
    """Return the size and the SHA-256 digest of the body."""
    digest, byte_count, head = sha256(), 0, bytearray()
    async for chunk in response.iter_chunks():
        byte_count += len(chunk)
        enforce_limit(byte_count, MAX_DOWNLOAD_BYTES, "bytes")
        head += chunk[: HEAD_BYTES - len(head)]
        digest.update(chunk)
        try:
            output_file.write(chunk)
        except OSError as error:
            raise TransientError(f"Cannot write a temporary file: {error.strerror}.") from None
    validate_content(bytes(head), response.headers, feed)
    return byte_count, digest.hexdigest()
