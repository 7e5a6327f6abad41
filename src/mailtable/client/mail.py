"""The client's methods that collect, import, inspect and route mail."""

from datetime import date
from pathlib import Path

from mailtable.client.base import BaseClient, PathArgument, convert_to_datetime
from mailtable.client.executor import Operation
from mailtable.runtime.runner import PIPELINE_SERVICES
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.operations.collection import inboxes
from mailtable_core.operations.collection.inboxes import InboxStatus
from mailtable_core.operations.importing import file_import, import_results, mail_import
from mailtable_core.operations.importing.import_results import ImportReport
from mailtable_core.operations.mail import messages, routing
from mailtable_core.operations.mail.messages import MessageDetail, MessageStatus, MessageSummary
from mailtable_core.operations.mail.routing import RoutingExplanation
from mailtable_core.rpc.collector_requests import ImportCounts
from mailtable_core.rpc.messages import ReplayMatch


class MailMethods(BaseClient):
    def list_inboxes(self) -> list[InboxStatus]:
        """List the inboxes by name, each with its health."""
        return self._run(inboxes.list_inboxes)

    def poll_inbox(self, inbox: str) -> None:
        """Collect the new mail of `inbox` now. Raise TransientError if the poll fails."""

        async def run_poll(ctx: Context) -> str | None:
            await inboxes.require_ingestion(ctx)
            return await inboxes.poll_to_completion(ctx, inbox)

        if error := self._run(run_poll, PIPELINE_SERVICES):
            raise TransientError(error)

    def pause_ingestion(self) -> None:
        """Stop collecting from every inbox. Mail that was collected is still loaded."""
        self._run(inboxes.pause_ingestion)

    def resume_ingestion(self) -> None:
        """Resume collecting from each inbox's checkpoint."""
        self._run(inboxes.resume_ingestion)

    def import_mail(self, path: PathArgument, *, inbox: str) -> ImportReport:
        """Load an .eml or mbox file as mail of `inbox`, and wait for its deliveries."""
        return self._run_import(lambda ctx: mail_import.import_mail(ctx, inbox, Path(path)))

    def import_file(
        self,
        path: PathArgument,
        *,
        feed: str,
        received_at: date | None = None,
        subject: str | None = None,
    ) -> ImportReport:
        """Load a data file into `feed`, whatever its match rules, and wait for the delivery."""
        timestamp = convert_to_datetime(received_at)
        return self._run_import(
            lambda ctx: file_import.import_data_file(
                ctx, feed, Path(path), received_at=timestamp, subject=subject
            )
        )

    def list_messages(
        self,
        *,
        inbox: str | None = None,
        status: MessageStatus | None = None,
        sender: str | None = None,
        search: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[MessageSummary]:
        """List collected mail, newest first. `search` is a part of the sender or subject."""
        return self._run(
            lambda ctx: messages.list_messages(
                ctx,
                inbox=inbox,
                status=status,
                sender=sender,
                search=search,
                limit=limit,
                offset=offset,
            )
        )

    def get_message(self, message_id: str) -> MessageDetail:
        """Return one message with its headers and body."""
        return self._run(lambda ctx: messages.get_message(ctx, message_id))

    def download_message(self, message_id: str) -> bytes:
        """Return a message as it was sent: the content of an .eml file."""
        return self._run(lambda ctx: messages.download_original(ctx, message_id), ["collector"])

    def explain_message(self, message_id: str, *, feed: str | None = None) -> RoutingExplanation:
        """Evaluate the rules of `feed`, or of every feed with the nearest first, on a message."""
        feeds = [feed] if feed else []
        return self._run(lambda ctx: routing.explain_routing(ctx, message_id, feeds=feeds))

    def replay_messages(
        self,
        *message_ids: str,
        feed: str | None = None,
        since: date | None = None,
        dry_run: bool = False,
    ) -> list[ReplayMatch]:
        """Route stored mail through new or changed feeds, and return the new matches."""
        return self._run(
            lambda ctx: routing.replay_messages(
                ctx,
                feeds=[feed] if feed else [],
                message_ids=message_ids,
                since=convert_to_datetime(since),
                dry_run=dry_run,
            ),
            PIPELINE_SERVICES,
        )

    def _run_import(self, start_import: Operation[ImportCounts]) -> ImportReport:
        counts = self._run(start_import, PIPELINE_SERVICES)
        return self._run(lambda ctx: import_results.wait_for_import_report(ctx, counts))
