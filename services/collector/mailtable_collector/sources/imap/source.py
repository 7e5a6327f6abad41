"""The `MailSource` for inboxes with `type: imap`."""

from collections.abc import AsyncIterator
from datetime import datetime

from mailtable_collector.sources.base import (
    FetchedMessage,
    InboxContext,
    MessageRef,
    SourceCursor,
)
from mailtable_collector.sources.errors import ConnectionLostError, RescanRequiredError
from mailtable_collector.sources.imap.connect import open_mailbox
from mailtable_collector.sources.imap.downloader import download_messages
from mailtable_collector.sources.imap.fetcher import ImapFetcher
from mailtable_collector.sources.imap.mailbox import ImapMailbox
from mailtable_collector.sources.imap.uid_scanner import UidScanner
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.definitions.inbox.imap import ImapInbox
from mailtable_core.errors import NotFoundError
from mailtable_core.state.signals import SignalWaiter
from mailtable_core.state.tables.collector import Checkpoint


class ImapSource:
    def __init__(
        self, inbox: InboxContext, definition: ImapInbox, tokens: OAuthTokenManager
    ) -> None:
        self.inbox = inbox
        self._definition = definition
        self._tokens = tokens
        self._mailbox: ImapMailbox | None = None

    @property
    def is_open(self) -> bool:
        return self._mailbox is not None and not self._mailbox.imap.failure

    @property
    def has_announced_mail(self) -> bool:
        return self._mailbox is not None and self._mailbox.imap.has_announced_mail

    async def open(self, checkpoint: Checkpoint) -> SourceCursor:
        name = self.inbox.name
        if checkpoint.mailbox not in (None, _get_mailbox_identity(self._definition)):
            raise RescanRequiredError(name, "its type, host, username or folder changed")
        if self.is_open:
            mailbox = self._begin_operation()
            await mailbox.examine()
        else:
            self._mailbox = None
            self._mailbox = mailbox = await open_mailbox(self.inbox, self._definition, self._tokens)
        if checkpoint.uid_validity not in (None, mailbox.uid_validity):
            raise RescanRequiredError(name, "the server renumbered its mail (UIDVALIDITY changed)")
        if mailbox.uid_next and mailbox.uid_next <= checkpoint.last_uid:
            raise RescanRequiredError(name, "the server's UIDs went backwards")
        return self._build_cursor(mailbox, checkpoint)

    async def start_scan(self, checkpoint: Checkpoint, start_time: datetime) -> UidScanner:
        mailbox = self._get_mailbox()
        return UidScanner(
            mailbox,
            self._definition,
            checkpoint,
            cursor=self._build_cursor(mailbox, checkpoint),
            start_time=start_time,
            newest_uid=await mailbox.fetch_newest_uid(),
            now=self.inbox.ctx.now(),
        )

    async def fetch_message(self, ref: MessageRef, uid_validity: int | None) -> FetchedMessage:
        mailbox = self._begin_operation()
        if uid_validity != mailbox.uid_validity:
            raise NotFoundError("The folder has been renumbered. Rescan from this message's date.")
        if not await mailbox.search_uids(ref.uid, ref.uid):
            raise NotFoundError("The message is no longer in the folder.")
        fetcher = ImapFetcher(mailbox.imap)
        refs = await fetcher.fetch_message_refs([ref.uid])
        [message] = await download_messages(fetcher, self._definition, refs)
        return message

    async def fetch_latest_messages(self, count: int) -> AsyncIterator[FetchedMessage]:
        mailbox = self._begin_operation()
        uids = await mailbox.fetch_latest_uids(count)
        refs = await ImapFetcher(mailbox.imap).fetch_message_refs(uids)
        while refs:
            fetcher = ImapFetcher(self._begin_operation().imap)
            messages = await download_messages(fetcher, self._definition, refs)
            refs = refs[len(messages) :]
            for message in messages:
                yield message

    async def wait_for_change(self, waiter: SignalWaiter, timeout_seconds: float) -> bool:
        mailbox = self._begin_operation()
        if not await mailbox.has_capability("IDLE"):
            return False
        if not self.has_announced_mail:
            async with mailbox.run_idle(on_new_mail=waiter.wake):
                await waiter.wait(timeout_seconds)
        return True

    def close(self) -> None:
        if self._mailbox:
            self._mailbox.close()
            self._mailbox = None

    def _get_mailbox(self) -> ImapMailbox:
        if self._mailbox is None:
            raise ConnectionLostError("The connection was closed.")
        return self._mailbox

    def _begin_operation(self) -> ImapMailbox:
        """Return the mailbox, with a full `round_seconds` until its batch deadline."""
        mailbox = self._get_mailbox()
        mailbox.imap.reset_batch_deadline()
        return mailbox

    def _build_cursor(self, mailbox: ImapMailbox, checkpoint: Checkpoint) -> SourceCursor:
        return SourceCursor(
            mailbox=_get_mailbox_identity(self._definition),
            uid_validity=mailbox.uid_validity,
            last_uid=checkpoint.last_uid,
        )


def _get_mailbox_identity(inbox: ImapInbox) -> str:
    # INBOX is the only case-insensitive folder name (RFC 9051, 5.1).
    folder = "INBOX" if inbox.folder.upper() == "INBOX" else inbox.folder
    return "\n".join((inbox.host.lower(), inbox.username.lower(), folder))
