"""Queues rate-limited mail to suppliers.

The mail is derived from the current state and not from events. An issue that the rate limit or a
snooze delays is therefore found again by a later scan, unless it has been resolved by then.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from mailtable_core.queries.health.inbox_health import read_checkpoints
from mailtable_core.queries.sla.supplier_issues import (
    SupplierIssue,
    list_resolved_issues,
    list_unreported_breaches,
    list_unreported_files,
)
from mailtable_sla.diagnosis.cause_refresh import refresh_causes
from mailtable_sla.diagnosis.overdue_cause import CauseCode
from mailtable_sla.notifications.formatting import MAX_LISTED_ITEMS
from mailtable_sla.notifications.queue import (
    NotificationDraft,
    compute_target_hash,
    enqueue_notifications,
)
from mailtable_sla.repositories.feed_states import read_active_snoozes
from mailtable_sla.repositories.notifications import read_last_created_at
from mailtable_sla.repositories.supplier_reports import close_reports, insert_reports
from mailtable_sla.suppliers import mail_text
from mailtable_sla.suppliers.file_faults import SUPPLIER_REASON_CODES, describe_supplier_faults
from mailtable_sla.suppliers.mail_text import MailItem, SupplierMailType
from mailtable_sla.transaction import SlaTransaction

# Older mail is a backfill or a replay, about which a supplier does not expect to hear.
MAX_REPORTED_FILE_AGE = timedelta(days=7)
# A held file has its own mail. Any other cause can be the operator's.
_SUPPLIER_CAUSES = (CauseCode.NOTHING_SENT, CauseCode.DUPLICATE)


class SupplierNotifier:
    def __init__(self, transaction: SlaTransaction) -> None:
        self._transaction = transaction
        self._feeds = transaction.catalog.feeds
        self._target_hash_by_feed = {
            name: compute_target_hash(transaction, name, "supplier")
            for name, feed in self._feeds.items()
            if feed.supplier_contact and feed.active
        }

    def enqueue_due_mail(self) -> None:
        db, now = self._transaction.db, self._transaction.now
        snoozes = read_active_snoozes(db, now) if self._target_hash_by_feed else {}
        feed_names = {
            name
            for name in self._target_hash_by_feed
            if self._feeds[name].get_snooze_end(snoozes.get(name), now) is None
        }
        self._report_resolutions(feed_names)
        if feed_names:
            self._report_issues("supplier-held", self._iter_held_files(feed_names))
            self._report_issues("supplier-overdue", self._iter_overdue_files(feed_names))

    def _report_issues(self, mail_type: SupplierMailType, items: Iterable[MailItem]) -> None:
        for target_hash, sent_items in self._enqueue_mail(mail_type, items).items():
            insert_reports(self._transaction.db, [item.issue for item in sent_items], target_hash)

    def _report_resolutions(self, feed_names: set[str]) -> None:
        items, closed_issues = [], list[SupplierIssue]()
        for issue in list_resolved_issues(self._transaction.db):
            if issue.target_hash != self._target_hash_by_feed.get(issue.feed):
                closed_issues.append(issue)  # The contact that was told is no longer configured.
            elif issue.feed in feed_names:
                text = mail_text.describe_resolution(issue, self._feeds[issue.feed])
                items.append(MailItem(issue, text))
        for sent_items in self._enqueue_mail("supplier-resolved", items).values():
            closed_issues += [item.issue for item in sent_items]
        close_reports(self._transaction.db, closed_issues, self._transaction.now)

    def _iter_held_files(self, feed_names: set[str]) -> Iterator[MailItem]:
        for file in list_unreported_files(
            self._transaction.db,
            feed_names,
            reason_codes=SUPPLIER_REASON_CODES,
            received_since=self._transaction.now - MAX_REPORTED_FILE_AGE,
            max_invalid_rows=MAX_LISTED_ITEMS,
        ):
            feed = self._feeds[file.feed]
            if faults := describe_supplier_faults(file, feed):
                yield MailItem(file, mail_text.describe_held_file(file, feed, faults))

    def _iter_overdue_files(self, feed_names: set[str]) -> Iterator[MailItem]:
        db = self._transaction.db
        if not (breaches := list_unreported_breaches(db, feed_names, _SUPPLIER_CAUSES)):
            return
        # A stored cause can predate mail that has been collected and not yet routed.
        overdue_feeds = [breach.feed for breach in breaches]
        refresh_causes(self._transaction, overdue_feeds)
        checkpoints = read_checkpoints(db, self._transaction.catalog)
        for breach in list_unreported_breaches(db, overdue_feeds, _SUPPLIER_CAUSES):
            feed = self._feeds[breach.feed]
            # Unless each inbox was read to its end after the deadline, the file may be in one.
            if all(
                (checkpoint := checkpoints.get(name))
                and not checkpoint.failure
                and checkpoint.caught_up_at
                and checkpoint.caught_up_at >= breach.deadline
                for name in feed.inbox
            ):
                yield MailItem(breach, mail_text.describe_overdue_file(breach, feed))

    def _enqueue_mail(
        self, mail_type: SupplierMailType, items: Iterable[MailItem]
    ) -> dict[str, list[MailItem]]:
        """Queue one mail per contact that the rate limit permits. Return its items by contact."""
        transaction = self._transaction
        items_by_target: defaultdict[str, list[MailItem]] = defaultdict(list)
        for item in items:
            items_by_target[self._target_hash_by_feed[item.issue.feed]].append(item)
        interval = timedelta(minutes=transaction.ctx.settings.supplier_mail_minutes)
        permitted_items = {
            target_hash: target_items
            for target_hash, target_items in items_by_target.items()
            if (previous_at := read_last_created_at(transaction.db, target_hash, mail_type)) is None
            or previous_at + interval <= transaction.now
        }
        payloads = [
            mail_text.build_supplier_mail(mail_type, target_items, transaction.now)
            for target_items in permitted_items.values()
        ]
        drafts = [NotificationDraft(payload, role="supplier") for payload in payloads]
        enqueue_notifications(transaction, drafts)
        return permitted_items
