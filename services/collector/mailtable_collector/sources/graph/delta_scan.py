"""Lists the changes of a folder since its delta link, and downloads new messages oldest first.

Graph lists the newest message first, repeats entries, and reports changes of flags. So a scan lists
all changes before it downloads any, and considers each id once, as IMAP does with a UID. The delta
link advances only with the last batch. An interrupted scan lists the same changes again, and skips
the ids that earlier batches have recorded.
"""

import logging
from collections import deque
from collections.abc import AsyncIterator
from datetime import datetime
from itertools import islice

from mailtable_collector.repositories.processed_ids import find_processed_ids
from mailtable_collector.sources.base import FetchBatch, MessageRef, SourceCursor
from mailtable_collector.sources.graph.downloader import GraphDownloader, get_arrival_time
from mailtable_collector.sources.graph.errors import GraphStatusError
from mailtable_collector.sources.graph.models import LISTED_PROPERTIES, GraphMessage, GraphPage
from mailtable_core.errors import MailtableError, PermanentError, TransientError

log = logging.getLogger(__name__)

# The list of messages to download takes about 400 bytes for each.
MAX_BACKLOG_COUNT = 1_000_000


class DeltaScan:
    """The `MessageScan` of a Graph folder. Its cursor token is the folder id and a delta link."""

    isolated_message = None  # The downloader isolates a failing message itself.

    def __init__(
        self, downloader: GraphDownloader, cursor: SourceCursor, start_time: datetime
    ) -> None:
        self.is_finished = False
        self._downloader = downloader
        self._inbox = downloader.inbox
        self._cursor = cursor
        self._start_time = start_time
        self._pages = self._iter_delta_pages()
        self._arrival_times: dict[str, datetime] = {}  # By id, in the order of the listing.
        self._pending_messages: deque[tuple[str, datetime]] = deque()
        self._next_delta_link: str | None = None  # Set when the listing is complete.
        self._deferred_error: MailtableError | None = None

    async def fetch_next_batch(self) -> FetchBatch:
        """List one more page if the listing is incomplete, and download once it is complete."""
        if self._deferred_error:
            raise self._deferred_error
        batch = FetchBatch(messages=[], cursor=self._cursor)
        if self._next_delta_link is None:
            batch = await self._process_page(await anext(self._pages))
        if self._next_delta_link is None:
            return batch
        return await self._download_pending_messages(batch)

    async def _iter_delta_pages(self) -> AsyncIterator[GraphPage[GraphMessage]]:
        client, folder_id = self._downloader.client, self._downloader.folder_id
        # A filter on the date would end the listing after 5,000 messages.
        initial_url = client.build_url(
            *("mailFolders", folder_id, "messages", "delta"),
            select=LISTED_PROPERTIES,
            orderby="receivedDateTime desc",
        )
        stored_folder_id, _, stored_link = (self._cursor.token or "").partition(" ")
        # The folder has another id if it was deleted or renamed, and then created again.
        url = stored_link if stored_folder_id == folder_id else initial_url
        uses_token = url != initial_url
        try:
            async for page in client.iter_pages(url, GraphPage[GraphMessage]):
                uses_token = True
                yield page
            return
        except GraphStatusError as error:
            if not (uses_token and error.is_expired_cursor):
                raise
            log.info("cursor_expired", extra={"inbox": self._inbox.name, "cause": error.summary})
        self._arrival_times.clear()
        async for page in client.iter_pages(initial_url, GraphPage[GraphMessage]):
            yield page

    async def _process_page(self, page: GraphPage[GraphMessage]) -> FetchBatch:
        """Queue the new messages of `page`, and return a batch with the other changes."""
        entries = {entry.id: entry for entry in page.value}
        known_ids = await self._inbox.ctx.state.read(
            find_processed_ids, self._inbox.name, list(entries)
        )
        skipped_ids, removed_ids = [], []
        for source_id, entry in entries.items():
            if entry.removed is not None:
                removed_ids.append(source_id)
                self._arrival_times.pop(source_id, None)
            elif source_id not in known_ids and source_id not in self._arrival_times:
                arrival_time = await self._resolve_arrival_time(entry)
                if arrival_time and arrival_time >= self._start_time:
                    self._arrival_times[source_id] = arrival_time
                elif arrival_time:
                    skipped_ids.append(source_id)
        if len(self._arrival_times) > MAX_BACKLOG_COUNT:
            raise PermanentError(
                f"The folder has over {MAX_BACKLOG_COUNT:,} messages to collect. "
                "Set a later start_from."
            )
        if not page.next_link:
            self._finish_listing(page)
        return FetchBatch(
            messages=[],
            cursor=self._cursor,
            backlog_count=len(self._arrival_times),
            processed_ids=skipped_ids,
            removed_ids=removed_ids,
        )

    async def _resolve_arrival_time(self, entry: GraphMessage) -> datetime | None:
        """Return None if `entry` is a partial update of a message that no longer exists."""
        if entry.received_date_time is None:
            try:
                entry = await self._downloader.fetch_properties(entry.id)
            except GraphStatusError as error:
                if error.status == 404:
                    return None
                raise
        now = self._inbox.ctx.now()
        return get_arrival_time(entry, now) or now

    def _finish_listing(self, last_page: GraphPage[GraphMessage]) -> None:
        if not last_page.delta_link:
            raise TransientError("Microsoft Graph ended a listing without a delta link.")
        self._next_delta_link = last_page.delta_link
        # Times are whole seconds. The sort is stable, so Graph's order decides within a second.
        oldest_first = list(reversed(self._arrival_times.items()))
        oldest_first.sort(key=lambda item: item[1])
        self._pending_messages = deque(oldest_first)
        self._arrival_times = {}

    async def _download_pending_messages(self, batch: FetchBatch) -> FetchBatch:
        next_messages = islice(self._pending_messages, self._inbox.ctx.settings.round_messages)
        refs = [
            MessageRef(uid, received_at=arrival_time, source_message_id=source_id)
            for uid, (source_id, arrival_time) in enumerate(
                next_messages, self._cursor.last_uid + 1
            )
        ]
        result = await self._downloader.download_batch(refs)
        # The messages before a failure are stored first.
        self._deferred_error = result.error
        downloaded_ids = [self._pending_messages.popleft()[0] for _ in result.messages]
        self._cursor = self._cursor._replace(last_uid=self._cursor.last_uid + len(downloaded_ids))
        if not self._pending_messages:
            self.is_finished = True
            token = f"{self._downloader.folder_id} {self._next_delta_link}"
            self._cursor = self._cursor._replace(token=token)
        return batch._replace(
            messages=result.messages,
            cursor=self._cursor,
            backlog_count=len(self._pending_messages),
            processed_ids=[*batch.processed_ids, *downloaded_ids],
        )
