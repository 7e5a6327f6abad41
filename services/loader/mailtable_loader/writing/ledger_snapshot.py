"""The ledger entries that concern a batch, kept up to date in memory while the batch is written."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mailtable_loader.models import FileKey, ParsedDelivery
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.prior_deliveries import PriorDeliveries
from mailtable_loader.writing.ledger import Ledger, LedgerEntry, LedgerStatus, compute_message_key
from mailtable_loader.writing.load_order import LoadOrder
from mailtable_tables.errors import InvalidFileError


class LedgerKeys(NamedTuple):
    message: str
    content: str | None
    period: str | None


class LedgerSnapshot:
    def __init__(
        self,
        plan: LoadPlan,
        generation_id: str,
        files: Sequence[ParsedDelivery],
        prior: PriorDeliveries,
    ) -> None:
        self.plan = plan
        self.prior = prior
        self.generation_id = generation_id
        self.keys = {
            file: LedgerKeys(
                compute_message_key(generation_id, file.delivery.fingerprint),
                plan.compute_content_key(generation_id, file) if file.metadata_values else None,
                plan.compute_period_key(generation_id, file) if file.metadata_values else None,
            )
            for file in files
        }
        self.last_writer_feed: str | None = None
        self.other_installation_error: InvalidFileError | None = None
        # Identities of the entries that are in the ledger and count as never loaded.
        self.reset_entries: set[tuple[str, int, str]] = set()
        self._report_dates = {
            (compute_message_key(generation_id, key.fingerprint), key.part): report_date
            for key, report_date in prior.report_dates.items()
        }
        self._entries: dict[tuple[str, int, str], LedgerEntry] = {}
        self._identities_by_key: defaultdict[str | None, list[tuple[str, int, str]]] = defaultdict(
            list
        )

    async def read(self, ledger: Ledger) -> None:
        feed, keys = self.plan.feed, self.keys
        message_keys = {
            compute_message_key(self.generation_id, fingerprint)
            for fingerprint in self.prior.fingerprints
        }
        message_keys |= {file_keys.message for file_keys in keys.values()}
        if feed.mode == "append":
            repeatable_keys = (
                []
                if feed.load_repeats
                else [file_keys for file, file_keys in keys.items() if file.report.row_count]
            )
            entries = await ledger.find_entries(
                message_key=message_keys,
                content_key={
                    file_keys.content for file_keys in repeatable_keys if file_keys.content
                },
                period_key={file_keys.period for file_keys in keys.values() if file_keys.period},
            )
        else:
            since = min(file.delivery.arrival_key[0] for file in keys)
            entries = await ledger.find_entries(message_key=message_keys)
            entries += await ledger.find_loaded_since(self.generation_id, since)
        released_ids = {file.delivery.id for file in keys if file.delivery.order_at}
        self.reset_entries = {
            entry.identity
            for entry in entries
            if entry.status == LedgerStatus.RESET
            or (entry.status == LedgerStatus.SUPERSEDED and entry.delivery_id in released_ids)
        }
        self._add_entries(entry for entry in entries if entry.identity not in self.reset_entries)
        if self.plan.conflicting_feeds:
            writers = {*self.plan.conflicting_feeds, *(file.delivery.feed for file in keys)}
            self.last_writer_feed = await ledger.find_last_writer_feed(self.generation_id, writers)

    def find_by_key(self, key: str | None) -> list[LedgerEntry]:
        """Return the entries with this message, content or period key."""
        return [self._entries[identity] for identity in self._identities_by_key[key]] if key else []

    def list_loaded_entries(self, key: FileKey) -> list[LedgerEntry]:
        entries = self.find_by_key(compute_message_key(self.generation_id, key.fingerprint))
        return [
            entry
            for entry in entries
            if entry.part == key.part and entry.status == LedgerStatus.LOADED
        ]

    def list_entries_replaced_by(self, delivery_id: str) -> list[LedgerEntry]:
        return [entry for entry in self._entries.values() if entry.replaced_by == delivery_id]

    def get_load_order(self, entry: LedgerEntry) -> LoadOrder:
        return LoadOrder(self._report_dates.get((entry.message_key, entry.part)), entry.arrival_key)

    def list_entries_in_scope(
        self, file: ParsedDelivery, entries: Iterable[LedgerEntry] | None = None
    ) -> list[LedgerEntry]:
        """Return the loaded entries whose rows this file's feed can replace."""
        plan = self.plan
        affects_whole_table = not (plan.scope_values and plan.feed.is_replacing)
        return [
            entry
            for entry in (self._entries.values() if entries is None else entries)
            if entry.status == LedgerStatus.LOADED
            and (
                affects_whole_table
                or entry.scope_key == plan.scope_key
                or entry.feed == file.delivery.feed
            )
        ]

    def record_loaded(self, file: ParsedDelivery, row_count: int) -> list[LedgerEntry]:
        """Add and return the entries of `file`. `row_count` omits rows that newer data covers."""
        delivery, keys, entries = file.delivery, self.keys[file], []
        for source_table, source_row_count in file.report.row_counts_by_table.items():
            entries.append(
                LedgerEntry(
                    message_key=keys.message,
                    part=delivery.part,
                    piece=source_table,
                    content_key=str(keys.content),
                    scope_key=self.plan.scope_key,
                    period_key=keys.period,
                    delivery_id=delivery.id,
                    feed=delivery.feed,
                    mode=self.plan.feed.mode,
                    status=LedgerStatus.LOADED,
                    replaced_by=None,
                    row_count=min(source_row_count, row_count),
                    received_at=delivery.arrival_key[0],
                    uid=delivery.uid,
                )
            )
            row_count -= min(source_row_count, row_count)
        self._add_entries(entries)
        return entries

    def supersede_entries(self, entries: Iterable[LedgerEntry], replaced_by: str) -> None:
        self._add_entries(
            entry._replace(status=LedgerStatus.SUPERSEDED, replaced_by=replaced_by)
            for entry in entries
        )

    def _add_entries(self, entries: Iterable[LedgerEntry]) -> None:
        for entry in entries:
            identity = entry.identity
            if identity not in self._entries:
                for key in (entry.message_key, entry.content_key, entry.period_key):
                    self._identities_by_key[key].append(identity)
            self._entries[identity] = entry
