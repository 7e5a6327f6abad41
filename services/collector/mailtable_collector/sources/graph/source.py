"""The `MailSource` for inboxes with `type: graph`."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime

from mailtable_collector.sources.base import FetchedMessage, InboxContext, MessageRef, SourceCursor
from mailtable_collector.sources.errors import ConnectionLostError, RescanRequiredError
from mailtable_collector.sources.graph.client import GraphClient
from mailtable_collector.sources.graph.delta_scan import DeltaScan
from mailtable_collector.sources.graph.downloader import GraphDownloader, get_arrival_time
from mailtable_collector.sources.graph.errors import GraphStatusError
from mailtable_collector.sources.graph.folders import resolve_folder_id
from mailtable_collector.sources.graph.models import LISTED_PROPERTIES, GraphMessage, GraphPage
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.definitions.inbox.graph import GraphInbox
from mailtable_core.errors import NotFoundError
from mailtable_core.state.signals import SignalWaiter
from mailtable_core.state.tables.collector import Checkpoint

# Above every IMAP UIDVALIDITY, so that the UIDs of an inbox that changed its type do not collide.
FIRST_UID_VALIDITY = 2**32

# The event loop keeps only weak references to tasks.
_closing_tasks: set[asyncio.Task[None]] = set()


class GraphSource:
    has_announced_mail = False

    def __init__(
        self, inbox: InboxContext, definition: GraphInbox, tokens: OAuthTokenManager
    ) -> None:
        self.inbox = inbox
        self._definition = definition
        self._tokens = tokens
        self._client: GraphClient | None = None
        self._downloader: GraphDownloader | None = None

    @property
    def is_open(self) -> bool:
        return self._downloader is not None

    async def open(self, checkpoint: Checkpoint) -> SourceCursor:
        cursor = self._build_cursor(checkpoint)
        if checkpoint.mailbox not in (None, cursor.mailbox):
            raise RescanRequiredError(
                self.inbox.name, "its type, cloud, username or folder changed"
            )
        self._client = self._client or GraphClient(self.inbox, self._definition, self._tokens)
        folder_id = await resolve_folder_id(self._client, self._definition.folder)
        self._downloader = GraphDownloader(self._client, self.inbox, folder_id)
        return cursor

    async def start_scan(self, checkpoint: Checkpoint, start_time: datetime) -> DeltaScan:
        return DeltaScan(self._get_downloader(), self._build_cursor(checkpoint), start_time)

    async def fetch_message(self, ref: MessageRef, uid_validity: int | None) -> FetchedMessage:
        """Immutable ids stay valid after a rescan or a move, so `uid_validity` is irrelevant."""
        if ref.source_message_id is None:
            raise NotFoundError(
                "The message was collected over IMAP. Rescan from this message's date."
            )
        downloader = self._get_downloader()
        try:
            properties = await downloader.fetch_properties(ref.source_message_id)
        except GraphStatusError as error:
            if error.status == 404:
                raise NotFoundError("The message is no longer in the folder.") from None
            return await downloader.build_failed_message(ref, error.summary)
        arrival_time = get_arrival_time(properties, self.inbox.ctx.now())
        return await downloader.download_message(ref._replace(received_at=arrival_time))

    async def fetch_latest_messages(self, count: int) -> AsyncIterator[FetchedMessage]:
        downloader = self._get_downloader()
        url = downloader.client.build_url(
            *("mailFolders", downloader.folder_id, "messages"),
            select=LISTED_PROPERTIES,
            orderby="receivedDateTime desc",
            top=count,
        )
        page = await downloader.client.fetch_resource(url, GraphPage[GraphMessage])
        now = self.inbox.ctx.now()
        refs = [
            MessageRef(uid, received_at=get_arrival_time(entry, now), source_message_id=entry.id)
            for uid, entry in enumerate(reversed(page.value[:count]), 1)
        ]
        while refs:
            result = await downloader.download_batch(refs)
            if result.error:
                raise result.error
            refs = refs[len(result.messages) :]
            for message in result.messages:
                yield message

    async def wait_for_change(self, waiter: SignalWaiter, timeout_seconds: float) -> bool:
        return False  # Graph's notifications need a receiver that Microsoft can reach.

    def close(self) -> None:
        if self._client:
            task = asyncio.create_task(self._client.aclose())
            _closing_tasks.add(task)
            task.add_done_callback(_closing_tasks.discard)
        self._client = self._downloader = None

    def _get_downloader(self) -> GraphDownloader:
        if self._downloader is None:
            raise ConnectionLostError("The connection was closed.")
        return self._downloader

    def _build_cursor(self, checkpoint: Checkpoint) -> SourceCursor:
        definition = self._definition
        identity = (definition.api_root, definition.username, definition.folder)
        return SourceCursor(
            mailbox="\n".join(identity).lower(),
            uid_validity=FIRST_UID_VALIDITY + checkpoint.scan,
            last_uid=checkpoint.last_uid,
            token=checkpoint.cursor_token,
        )
