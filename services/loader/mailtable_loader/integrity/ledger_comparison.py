"""Reads each delivery's ledger status and row count, and compares them with the state database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.integrity.ledger_writes import (
    LedgerWrite,
    find_row_count_mismatches,
    list_ledger_writes,
)
from mailtable_loader.models import NO_ATTACHMENT
from mailtable_loader.writing.ledger import Ledger, LedgerStatus
from mailtable_loader.writing.table_registry import TableRegistry


class FindingCode(StrEnum):
    NOT_IN_DESTINATION = "not_in_destination"
    LOST = "lost"
    NOT_IN_LEDGER = "not_in_ledger"
    NOT_IN_STATE = "not_in_state"
    WITHDRAWN_ROWS_PRESENT = "rows_are_back"
    ROWS_DIFFER = "rows_differ"
    VALUES_DIFFER = "values_differ"


class AuditedDelivery(NamedTuple):
    id: str
    feed: str
    message_id: str
    status: str
    mode: str
    fingerprint: str
    part: int
    finished_at: datetime | None
    original_key: str | None
    has_message: bool  # False after retention has deleted the message.


@dataclass
class TableAuditSnapshot:
    is_registered: bool = False
    statuses: dict[str, str] = field(default_factory=dict)  # From the ledger, by delivery id.
    writes: list[LedgerWrite] = field(default_factory=list)
    # By delivery id. None if the table has rows and no `_delivery_id` column.
    row_counts: dict[str, int] | None = field(default_factory=dict)
    has_unrecorded_rows: bool = False

    def list_deliveries_since_mode_change(self, mode: str) -> set[str]:
        writes = takewhile(lambda write: write.mode == mode, reversed(self.writes))
        return {write.delivery_id for write in writes}


async def read_audit_snapshot(db: DestinationConnection, table: TableName) -> TableAuditSnapshot:
    """Read the table's ledger entries, and count its rows in one full scan."""
    ledger, registry, contents = Ledger(db, table), TableRegistry(db, table), TableAuditSnapshot()
    if not (table_schema := await db.describe_table(table)):
        return contents
    is_empty = await db.is_empty(table)
    if not await ledger.list_missing_tables() and (
        registration := await registry.get_registration()
    ):
        generation_id = await registry.get_generation_id(registration, table_schema, save=False)
        entries = await ledger.find_entries(incarnation=[generation_id])
        contents.is_registered = True
        contents.statuses = {
            entry.delivery_id: entry.status
            for entry in entries
            if entry.status != LedgerStatus.RESET
        }
        contents.writes = await list_ledger_writes(db, table, generation_id)
    else:
        contents.has_unrecorded_rows = not is_empty
    if DELIVERY_ID_COLUMN in table_schema:
        sql = f"SELECT {DELIVERY_ID_COLUMN}, COUNT(*) FROM {db.quote_table(table)} GROUP BY 1"
        counts = {str(delivery_id): count for delivery_id, count in await db.query(sql)}
        contents.row_counts = counts
        contents.has_unrecorded_rows = bool(counts.keys() - {"None", *contents.statuses})
    elif not is_empty:
        contents.row_counts = None
    return contents


def classify_deliveries(
    audited_deliveries: Sequence[AuditedDelivery], contents: TableAuditSnapshot
) -> dict[AuditedDelivery, FindingCode]:
    """Return the finding code of each delivery that `contents` contradicts."""
    counts = contents.row_counts
    mismatched_ids = set() if counts is None else find_row_count_mismatches(contents.writes, counts)
    codes = {delivery: _compare_status(delivery, contents) for delivery in audited_deliveries}
    if FindingCode.NOT_IN_LEDGER in codes.values() and any(
        write.mode != "append" for write in contents.writes
    ):
        mismatched_ids = set()  # The writes that the ledger lacks may have replaced those rows.
    return {
        delivery: code or FindingCode.ROWS_DIFFER
        for delivery, code in codes.items()
        if code or delivery.id in mismatched_ids
    }


def _compare_status(delivery: AuditedDelivery, contents: TableAuditSnapshot) -> FindingCode | None:
    ledger_status, counts = contents.statuses.get(delivery.id), contents.row_counts
    has_rows = delivery.id in (counts or ())
    if delivery.status == DeliveryStatus.LOADED and ledger_status is None:
        # The ledger cannot stop older data from overwriting rows that it has no entry for.
        is_unsafe = contents.has_unrecorded_rows and (counts is None or delivery.mode != "append")
        if is_unsafe or has_rows:
            return FindingCode.NOT_IN_LEDGER
        is_stored = delivery.has_message and (
            delivery.original_key or delivery.part == NO_ATTACHMENT
        )
        return FindingCode.NOT_IN_DESTINATION if is_stored else FindingCode.LOST
    if delivery.status == DeliveryStatus.WITHDRAWN and (
        ledger_status == LedgerStatus.LOADED or has_rows
    ):
        return (
            FindingCode.WITHDRAWN_ROWS_PRESENT
            if delivery.mode == "append" and counts is not None
            else None
        )
    if ledger_status and delivery.status not in (
        ledger_status,
        DeliveryStatus.WAITING,
        DeliveryStatus.WITHDRAWN,
    ):
        return FindingCode.NOT_IN_STATE
    return None
