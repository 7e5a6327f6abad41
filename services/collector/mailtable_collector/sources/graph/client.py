"""Authenticated GET requests for one mailbox, within Microsoft Graph's throttling limits."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import TypeVar
from urllib.parse import quote, urlencode
from weakref import WeakValueDictionary

import httpx
from pydantic import ValidationError

from mailtable_collector.sources.base import InboxContext
from mailtable_collector.sources.errors import MAX_THROTTLE_DELAY, ServerThrottledError
from mailtable_collector.sources.graph.errors import build_status_error, parse_throttle_delay
from mailtable_collector.sources.graph.models import GraphPage, GraphResource
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.context import Context
from mailtable_core.definitions.inbox.graph import GraphInbox
from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.http_client import HttpAbortedError, HttpClient, HttpResponse, HttpStream

# Graph's limit for each pair of application and mailbox.
MAX_CONCURRENT_REQUESTS = 4
PAGE_SIZE = 500
# A page of PAGE_SIZE entries with a few properties takes about 200 kB.
MAX_PAGE_BYTES = 4 * 1024**2
# Ends a listing whose next links form a cycle.
MAX_PAGE_COUNT = 10_000
MAX_ERROR_BYTES = 64 * 1024
# Attempts of one request that is throttled. A longer or further delay fails the poll.
MAX_ATTEMPTS = 4
MAX_INLINE_DELAY = timedelta(seconds=10)
# Without Retry-After. It doubles with each attempt.
DEFAULT_THROTTLE_DELAY = timedelta(seconds=1)
# By default, an id changes when its message moves. The preference applies to one request only.
PREFER_HEADER = f'IdType="ImmutableId", odata.maxpagesize={PAGE_SIZE}'

Resource = TypeVar("Resource", bound=GraphResource)


_THROTTLED_TEXT = "Microsoft Graph is throttling this mailbox."


class _MailboxThrottle:
    def __init__(self, ctx: Context) -> None:
        self.semaphore = asyncio.Semaphore(MAX_CONCURRENT_REQUESTS)
        self._ctx = ctx
        self._resume_at = ctx.now()

    def delay_requests(self, delay: timedelta) -> None:
        """Delay all requests, because those during a Retry-After count against the limit too."""
        self._resume_at = max(self._resume_at, self._ctx.now() + delay)

    async def wait_until_resumed(self) -> None:
        while (delay := self._resume_at - self._ctx.now()) > timedelta():
            if delay > MAX_INLINE_DELAY:
                raise ServerThrottledError(_THROTTLED_TEXT, delay)
            await asyncio.sleep(delay.total_seconds())


# All inboxes and test polls of this process that read one mailbox share its limits.
_throttles: WeakValueDictionary[tuple[str | None, str], _MailboxThrottle] = WeakValueDictionary()


class GraphClient:
    """Requests raise GraphStatusError, ServerThrottledError or an error of the HTTP client."""

    def __init__(
        self, inbox: InboxContext, definition: GraphInbox, tokens: OAuthTokenManager
    ) -> None:
        self._inbox = inbox
        self._definition = definition
        self._tokens = tokens
        self._http = HttpClient(inbox.ctx.address_policy)
        self._mailbox_url = f"{definition.api_root}/users/{quote(definition.username, safe='@')}"
        throttle_key = (definition.client_id, self._mailbox_url.lower())
        self._throttle = _throttles.setdefault(throttle_key, _MailboxThrottle(inbox.ctx))

    async def aclose(self) -> None:
        await self._http.aclose()

    def build_url(self, *segments: str, **options: str | int) -> str:
        """Return the URL of a path below the mailbox. Each option gets the prefix `$`."""
        path = "/".join(quote(segment, safe="$") for segment in segments)
        query = {f"${name}": value for name, value in options.items()}
        query_string = urlencode(query, safe="$,", quote_via=quote)
        return f"{self._mailbox_url}/{path}?{query_string}".removesuffix("?")

    async def fetch_resource(self, url: str, model: type[Resource]) -> Resource:
        body = await self.fetch_body(url, MAX_PAGE_BYTES + 1)
        if len(body) > MAX_PAGE_BYTES:
            raise TransientError(f"Microsoft Graph's response is over {MAX_PAGE_BYTES:,} bytes.")
        try:
            return model.model_validate_json(body)
        except ValidationError:
            raise TransientError(
                f"{self._definition.server_host} sent a response that is not a Microsoft Graph "
                "resource. Check api_url, if it is set."
            ) from None

    async def iter_pages(
        self, url: str, model: type[GraphPage[Resource]]
    ) -> AsyncIterator[GraphPage[Resource]]:
        for _ in range(MAX_PAGE_COUNT):
            page = await self.fetch_resource(url, model)
            yield page
            if not page.next_link:  # An empty page is not the end.
                return
            url = page.next_link
        raise TransientError(f"Microsoft Graph's listing has over {MAX_PAGE_COUNT:,} pages.")

    async def fetch_body(self, url: str, max_bytes: int) -> bytes:
        """Return up to `max_bytes` of the response, repeating a request that may then succeed."""
        self._require_api_origin(url)
        attempt_numbers = itertools.count(1)
        has_reconnected = has_renewed_token = False
        while True:
            try:
                response = await self._send_request(url, max_bytes)
            except HttpAbortedError:
                if has_reconnected:
                    raise
                has_reconnected = True  # The server may have closed an idle connection.
                continue
            if response.status == 200:
                return response.body
            if (delay := parse_throttle_delay(response)) is not None:
                attempt_number = next(attempt_numbers)
                delay = delay or DEFAULT_THROTTLE_DELAY * 2 ** (attempt_number - 1)
                self._throttle.delay_requests(min(delay, MAX_THROTTLE_DELAY))
                if attempt_number == MAX_ATTEMPTS:
                    raise ServerThrottledError(_THROTTLED_TEXT, delay)
                continue
            if response.status in (401, 403):
                # A token can be revoked early, and does not include roles granted after its issue.
                self._tokens.invalidate(self._inbox.name)
            if response.status != 401 or has_renewed_token:
                raise build_status_error(response)
            has_renewed_token = True

    def _require_api_origin(self, url: str) -> None:
        """Links come from responses, and the access token must not go to another server."""
        try:
            target, root = httpx.URL(url), httpx.URL(self._definition.api_root)
            if (target.scheme, target.netloc, target.userinfo) == ("https", root.netloc, b""):
                return
        except (httpx.InvalidURL, ValueError):
            pass
        raise PermanentError(
            f"Microsoft Graph returned a link that is not on {self._definition.server_host}. "
            "Check cloud and api_url."
        )

    async def _send_request(self, url: str, max_bytes: int) -> HttpResponse:
        async with self._throttle.semaphore:
            await self._throttle.wait_until_resumed()
            token = await self._tokens.get_access_token(self._inbox.name, self._definition)
            headers = {"Authorization": f"Bearer {token}", "Prefer": PREFER_HEADER}
            timeout_seconds = self._inbox.ctx.settings.imap_deadline_seconds
            try:
                async with self._http.open_stream(
                    "GET", url, headers=headers, timeout_seconds=timeout_seconds
                ) as stream:
                    read_limit = max_bytes if stream.status == 200 else MAX_ERROR_BYTES
                    body = await self._read_body(stream, read_limit)
            except (PermanentError, TransientError) as error:
                host = self._definition.server_host
                raise type(error)(f"The request to {host} failed. {error}") from None
        return HttpResponse(stream.status, stream.headers, body)

    async def _read_body(self, stream: HttpStream, max_bytes: int) -> bytes:
        """Read up to `max_bytes`. Each `range_bytes` of it must arrive within the timeout."""
        settings, loop = self._inbox.ctx.settings, asyncio.get_running_loop()
        timeout_seconds = settings.imap_deadline_seconds
        chunks: list[bytes] = []
        byte_count = range_start = 0
        try:
            async with asyncio.timeout(timeout_seconds) as timeout:
                async for chunk in stream.iter_chunks():
                    chunks.append(chunk[: max_bytes - byte_count])
                    byte_count += len(chunk)
                    if byte_count >= max_bytes:
                        break
                    if byte_count - range_start >= settings.range_bytes:
                        range_start = byte_count
                        timeout.reschedule(loop.time() + timeout_seconds)
        except TimeoutError:
            raise HttpAbortedError(
                f"The server sent under {settings.range_bytes:,} bytes "
                f"in {timeout_seconds:g} seconds."
            ) from None
        return b"".join(chunks)
