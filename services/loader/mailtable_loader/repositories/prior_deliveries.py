"""Reads the earlier deliveries that a batch is compared with.

Only the ledger, read under the table's lock, determines whether one of them is loaded.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, Row, bindparam, select, union_all

from mailtable_core.context import Context
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import Delivery, FileKey, ParsedDelivery
from mailtable_loader.parsing.row_sketch import ColumnSet, RowSketch, read_own_columns
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.writing.repeated_rows import SketchIndex

RECENT_FILE_COUNT = 10
# A batch is compared with this many of its feed's deliveries before it, and as many after it.
SKETCH_WINDOW = 50
# And with up to this many that arrived between its files, as when held files are retried.
MAX_INTERLEAVED_SKETCHES = 2000

_IS_OF_FEED = deliveries.c.feed == bindparam("feed")
_RECENT_FILES_QUERY = (
    select(deliveries.c.rows, deliveries.c.has_final_terminator, deliveries.c.reconciled)
    .where(_IS_OF_FEED, deliveries.c.status == DeliveryStatus.LOADED)
    .where(deliveries.c.id != bindparam("undone_id"))
    .order_by(deliveries.c.received_at.desc(), deliveries.c.uid.desc())
    .limit(RECENT_FILE_COUNT)
)


class RecentFile(NamedTuple):
    row_count: int
    has_final_terminator: bool | None
    # None if the file was loaded before totals were recorded.
    is_reconciled: bool | None


class StoredSketch(NamedTuple):
    key: FileKey
    sketch: RowSketch
    is_held_as_repeated: bool


@dataclass
class PriorDeliveries:
    # The feed's latest loaded files, newest last.
    recent_files: list[RecentFile] = field(default_factory=list)
    # The batch's messages that have another file held.
    message_ids_with_held_files: set[str] = field(default_factory=set)
    report_dates: dict[FileKey, datetime] = field(default_factory=dict)
    sketches: SketchIndex = field(default_factory=lambda: SketchIndex({}))
    files_held_as_repeated: set[FileKey] = field(default_factory=set)

    @property
    def fingerprints(self) -> set[str]:
        """The messages whose ledger entries the comparison needs."""
        keys = [*self.report_dates, *self.sketches.list_overlapping_files()]
        return {key.fingerprint for key in keys}


async def read_prior_deliveries(
    ctx: Context,
    plan: LoadPlan,
    files: Sequence[ParsedDelivery],
    *,
    unrecorded_files: Sequence[ParsedDelivery] = (),
    undone_id: str | None = None,
) -> PriorDeliveries:
    """Return what `files` are compared with, including `unrecorded_files` of a dry run.

    `undone_id` is a delivery that is being undone, and still has status `loaded` in state.
    """
    return await ctx.state.read(_read_prior_deliveries, plan, files, unrecorded_files, undone_id)


def build_comparison_columns(file: ParsedDelivery) -> dict[str, Any]:
    """Return the columns of `deliveries` that later files are compared with."""
    return {
        "report_date": file.report_date,
        "row_sketch": file.report.row_sketch.to_bytes() or None,
        "has_final_terminator": file.report.has_final_terminator,
        "row_counts": file.report.row_counts or None,
        "reconciled": file.report.is_reconciled,
    }


def list_recent_column_sets(db: Connection, batch: Sequence[Delivery]) -> list[ColumnSet]:
    """Return the column sets that `batch` must be hashed on to be comparable, largest first."""
    column_sets = {read_own_columns(row.row_sketch) for row in _read_sketch_rows(db, batch)}
    return sorted(column_sets, key=len, reverse=True)


def _read_prior_deliveries(
    db: Connection,
    plan: LoadPlan,
    files: Sequence[ParsedDelivery],
    unrecorded_files: Sequence[ParsedDelivery],
    undone_id: str | None,
) -> PriorDeliveries:
    batch, parsed_files = [file.delivery for file in files], [*unrecorded_files, *files]
    prior = PriorDeliveries(recent_files=_read_recent_files(db, batch[0].feed, undone_id))
    if plan.feed.is_replacing:
        prior.message_ids_with_held_files = _find_messages_with_held_files(db, batch)
    if plan.feed.mode != "append":
        prior.report_dates = _read_report_dates(db, files)
        prior.report_dates |= {
            file.delivery.key: file.report_date for file in parsed_files if file.report_date
        }
    if plan.sketch_columns:
        stored_sketches = _read_sketches(db, batch)
        sketches = {stored.key: stored.sketch for stored in stored_sketches}
        sketches |= {file.delivery.key: file.report.row_sketch for file in parsed_files}
        prior.sketches = SketchIndex(sketches)
        prior.files_held_as_repeated = {
            stored.key for stored in stored_sketches if stored.is_held_as_repeated
        }
    return prior


def _read_recent_files(db: Connection, feed: str, undone_id: str | None) -> list[RecentFile]:
    rows = db.execute(_RECENT_FILES_QUERY, {"feed": feed, "undone_id": undone_id or ""})
    return [RecentFile(*row) for row in rows][::-1]


def _find_messages_with_held_files(db: Connection, batch: Sequence[Delivery]) -> set[str]:
    query = select(
        deliveries.c.message_id, deliveries.c.feed, deliveries.c.status, deliveries.c.reason_code
    )
    rows = db.execute(
        query.where(deliveries.c.message_id.in_({delivery.message_id for delivery in batch}))
    )
    batch_feed = batch[0].feed
    return {
        row.message_id
        for row in rows
        if (row.feed, row.status) == (batch_feed, DeliveryStatus.HELD)
        and row.reason_code != ReasonCode.NO_FILE
    }


def _read_report_dates(db: Connection, files: Sequence[ParsedDelivery]) -> dict[FileKey, datetime]:
    """Return the dates of deliveries that are newer than one of `files` by date or by arrival."""
    report_dates = [file.report_date for file in files if file.report_date]
    if not report_dates:
        return {}
    earliest_time = min(file.delivery.arrival_key[0] for file in files)
    query = select(deliveries.c.fingerprint, deliveries.c.part, deliveries.c.report_date).where(
        deliveries.c.feed == files[0].delivery.feed, deliveries.c.report_date.is_not(None)
    )
    rows = [
        *db.execute(query.where(deliveries.c.report_date >= min(report_dates))),
        *db.execute(query.where(deliveries.c.received_at >= earliest_time)),
        # A released delivery is ordered later than it arrived.
        *db.execute(query.where(deliveries.c.order_at >= earliest_time)),
    ]
    return {FileKey(row.fingerprint, row.part): row.report_date for row in rows}


def _read_sketches(db: Connection, batch: Sequence[Delivery]) -> list[StoredSketch]:
    return [
        StoredSketch(
            key=FileKey(row.fingerprint, row.part),
            sketch=RowSketch.from_bytes(row.row_sketch),
            is_held_as_repeated=row.reason_code == ReasonCode.REPEATED_ROWS,
        )
        for row in _read_sketch_rows(db, batch)
    ]


def _read_sketch_rows(db: Connection, batch: Sequence[Delivery]) -> Sequence[Row[*tuple[Any, ...]]]:
    times = [delivery.received_at for delivery in batch]
    parameters = {"feed": batch[0].feed, "first_time": min(times), "last_time": max(times)}
    return db.execute(_build_sketch_query(), parameters).all()


@cache
def _build_sketch_query() -> Executable:
    received_at = deliveries.c.received_at
    first_time = bindparam("first_time", type_=received_at.type)
    last_time = bindparam("last_time", type_=received_at.type)
    query = (
        select(
            deliveries.c.fingerprint,
            deliveries.c.part,
            deliveries.c.row_sketch,
            deliveries.c.reason_code,
        )
        .where(_IS_OF_FEED, deliveries.c.row_sketch.is_not(None))
        .where(deliveries.c.status != DeliveryStatus.DUPLICATE)
    )
    windows = [
        query.where(received_at < first_time).order_by(received_at.desc()).limit(SKETCH_WINDOW),
        query.where(received_at.between(first_time, last_time)).limit(MAX_INTERLEAVED_SKETCHES),
        query.where(received_at > last_time).order_by(received_at).limit(SKETCH_WINDOW),
    ]
    return union_all(*(window.subquery().select() for window in windows))
