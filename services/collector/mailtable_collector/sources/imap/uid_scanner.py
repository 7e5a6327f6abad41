"""Scans a folder from the checkpoint to the newest message, in batches of bounded size."""

from datetime import datetime, timedelta

from mailtable_collector.sources.base import FetchBatch, FetchedMessage, MessageRef, SourceCursor
from mailtable_collector.sources.imap.downloader import download_messages
from mailtable_collector.sources.imap.fetcher import MAX_UIDS_PER_COMMAND, ImapFetcher
from mailtable_collector.sources.imap.mailbox import ImapMailbox
from mailtable_core.definitions.inbox.base import EARLIEST_START_TIME, Inbox
from mailtable_core.state.tables.collector import Checkpoint


class UidScanner:
    """The `MessageScan` of an IMAP folder."""

    def __init__(
        self,
        mailbox: ImapMailbox,
        inbox: Inbox,
        checkpoint: Checkpoint,
        *,
        cursor: SourceCursor,
        start_time: datetime,
        newest_uid: int,
        now: datetime,
    ) -> None:
        self.isolated_message: MessageRef | None = None
        self._mailbox = mailbox
        self._inbox = inbox
        self._checkpoint = checkpoint
        self._initial_cursor = cursor
        self._start_time = start_time
        self._newest_uid = newest_uid
        self._started_at = now
        self._pending_uids: list[int] = []
        self._pending_refs: list[MessageRef] = []  # For a prefix of `_pending_uids`.
        self._last_searched_uid = checkpoint.last_uid
        # The cursor's `last_uid` once `_pending_uids` is empty.
        self._last_confirmed_uid = checkpoint.last_uid
        self._backlog_count = checkpoint.backlog
        # Opening the mailbox counts towards the first batch. Time between batches does not count.
        self._batch_timeout_seconds = mailbox.imap.batch_deadline - mailbox.imap.loop.time()

    @property
    def is_finished(self) -> bool:
        return not self._pending_uids and self._last_searched_uid >= self._newest_uid

    async def fetch_next_batch(self) -> FetchBatch:
        imap = self._mailbox.imap
        imap.batch_deadline = imap.loop.time() + self._batch_timeout_seconds
        self._batch_timeout_seconds = imap.settings.round_seconds
        if not self._pending_uids:
            await self._search_next_range()
        fetcher = ImapFetcher(imap)
        uids = self._select_uids(imap.settings.round_messages)
        self._pending_refs = self._pending_refs or await fetcher.fetch_message_refs(uids)
        if self.isolated_message:
            self.isolated_message = self._pending_refs[0]
        refs = [ref for ref in self._pending_refs if self._is_in_time_range(ref)]
        messages = await download_messages(fetcher, self._inbox, refs)
        self._discard_processed_refs(remaining_refs=refs[len(messages) :])
        self.isolated_message = None
        # A message without an INTERNALDATE was dated from its header during the download.
        messages = [message for message in messages if self._is_in_time_range(message.ref)]
        last_uid = self._pending_uids[0] - 1 if self._pending_uids else self._last_confirmed_uid
        return FetchBatch(
            messages=messages,
            cursor=self._initial_cursor._replace(last_uid=last_uid),
            backlog_count=0 if self.is_finished else self._backlog_count,
            upcoming_refs=await self._fetch_upcoming_refs(fetcher, messages),
        )

    def _is_in_time_range(self, ref: MessageRef) -> bool:
        return ref.received_at is None or ref.received_at >= self._start_time

    def _discard_processed_refs(self, remaining_refs: list[MessageRef]) -> None:
        """Drop the pending messages that precede `remaining_refs`, and update the backlog."""
        refs = self._pending_refs
        processed_count = refs.index(remaining_refs[0]) if remaining_refs else len(refs)
        if processed_count and (sequence_number := refs[processed_count - 1].sequence_number):
            self._backlog_count = max(0, self._mailbox.imap.message_count - sequence_number)
        self._pending_refs = refs[processed_count:]
        self._pending_uids = self._pending_uids[processed_count:]

    async def _fetch_upcoming_refs(
        self, fetcher: ImapFetcher, messages: list[FetchedMessage]
    ) -> list[MessageRef]:
        """List the next messages if one of `messages` is dated in the future and needs a bound."""
        times = [message.ref.received_at for message in messages if message.ref.received_at]
        if self.is_finished or not times or max(times) <= self._started_at:
            return []
        uids = {*self._pending_uids[: MAX_UIDS_PER_COMMAND - 1], self._newest_uid}
        return await fetcher.fetch_message_refs(sorted(uids - {self._checkpoint.suspect_uid or 0}))

    def _select_uids(self, max_count: int) -> list[int]:
        """Return the next UIDs. The UID that aborted an earlier fetch gets a batch of its own."""
        uids = self._pending_uids[:max_count]
        suspect_uid = self._checkpoint.suspect_uid
        if uids[:1] == [suspect_uid]:
            self.isolated_message = MessageRef(uids[0])
            return uids[:1]
        return uids[: uids.index(suspect_uid)] if suspect_uid in uids else uids

    async def _search_next_range(self) -> None:
        mailbox = self._mailbox
        first_uid = self._last_searched_uid + 1
        last_uid = min(self._newest_uid, first_uid + mailbox.imap.settings.round_uids - 1)
        is_full_scan = self._checkpoint.rescan_from or not self._checkpoint.caught_up_at
        since = None
        if is_full_scan and self._start_time > EARLIEST_START_TIME:
            # SINCE avoids listing old mail. It compares dates in the server's time zone.
            since = (self._start_time - timedelta(days=1)).date()
        self._pending_uids = await mailbox.search_uids(first_uid, last_uid, since)
        if last_uid == self._newest_uid and not since:
            # SEARCH can lag behind new mail, so confirm only the UIDs that it returned.
            self._last_confirmed_uid = max(self._pending_uids, default=first_uid - 1)
        else:
            if not self._pending_uids and last_uid < self._newest_uid:
                next_uid = await mailbox.find_next_uid(last_uid)
                last_uid = max(last_uid, (next_uid or 0) - 1)
            self._last_confirmed_uid = last_uid
        self._last_searched_uid = last_uid
