"""Reconciles the state database with each destination's ledger and rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select, true

from mailtable_core.context import Context
from mailtable_core.errors import MailtableError
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.rpc.loader_requests import RunAuditRequest
from mailtable_core.rpc.messages import (
    AUDIT_TIMEOUT_SECONDS,
    MAX_DELIVERIES_PER_REQUEST,
    AuditFinding,
    AuditReport,
)
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.integrity.external_changes import detect_external_changes, list_target_feeds
from mailtable_loader.integrity.ledger_comparison import (
    AuditedDelivery,
    FindingCode,
    TableAuditSnapshot,
    classify_deliveries,
    read_audit_snapshot,
)
from mailtable_loader.integrity.value_comparison import ValueComparer
from mailtable_loader.models import TargetTable
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.repositories import delivery_queue, incidents
from mailtable_loader.repositories.incidents import ChangeCode, ExternalChange
from mailtable_loader.repositories.requeue import requeue_unchanged
from mailtable_loader.request_handlers.delivery_actions import (
    get_destination,
    wait_for_deliveries,
    withdraw_appended_rows,
)
from mailtable_loader.request_handlers.message_audit import audit_messages
from mailtable_loader.workers.scheduler import TableScheduler
from mailtable_loader.writing.table_registry import TableRegistry

_REPAIR_FIX = "Run `mailtable audit --repair`."
_RELOAD_FIX = "To restore the rows, run `mailtable reload --feed {feed}`."
# The problem text and the fix for each finding code.
_FINDINGS = {
    FindingCode.NOT_IN_DESTINATION: ("was loaded, but is missing from the table", _REPAIR_FIX),
    FindingCode.LOST: (
        "was loaded, but is missing from the table, and its mail is no longer stored",
        "Restore a later backup, or ask for the file again.",
    ),
    FindingCode.NOT_IN_LEDGER: (
        "is not in the ledger, though the table may have its rows",
        "Restore the ledger from the same backup as the table.",
    ),
    FindingCode.NOT_IN_STATE: ("is in the ledger, but its status is not `loaded`", _REPAIR_FIX),
    FindingCode.WITHDRAWN_ROWS_PRESENT: (
        "was withdrawn, and the destination has it again",
        _REPAIR_FIX,
    ),
    FindingCode.ROWS_DIFFER: (
        "has a row count in the table that differs from the ledger",
        _RELOAD_FIX,
    ),
    FindingCode.VALUES_DIFFER: ("has rows that differ from its stored file", _RELOAD_FIX),
}
_REQUEUED_CODES = (FindingCode.NOT_IN_DESTINATION, FindingCode.NOT_IN_STATE)


async def audit_ledgers(
    ctx: Context,
    pool: ConnectionPool,
    batch_parser: BatchParser,
    scheduler: TableScheduler,
    request: RunAuditRequest,
) -> AuditReport:
    feed = request.feed
    message_count, findings = await audit_messages(ctx, feed)
    delivery_count = 0
    feed_filter = deliveries.c.feed == feed if feed else true()
    for target in await ctx.state.read(delivery_queue.list_targets, feed_filter):
        # Read state before the ledger: a delivery is in the ledger before its status is `loaded`.
        rows = await ctx.state.read(_list_deliveries, target, feed)
        delivery_count += len(rows)
        try:
            table_audit = _TableAudit(ctx, pool, batch_parser, scheduler, target, request.repair)
            findings += await table_audit.list_findings(rows)
        except MailtableError as error:
            problem = f"Table {target} could not be checked: {error}"
            findings.append(
                AuditFinding(
                    "unreachable", problem, "Run the audit again when the destination is reachable."
                )
            )
    return AuditReport(message_count, delivery_count, findings)


@dataclass(frozen=True)
class _TableAudit:
    ctx: Context
    pool: ConnectionPool
    batch_parser: BatchParser
    scheduler: TableScheduler
    target: TargetTable
    repair: bool

    async def list_findings(self, rows: Sequence[AuditedDelivery]) -> list[AuditFinding]:
        contents, codes = await self._compare_with_ledger(rows)
        codes |= await self._compare_values(rows, contents, codes)
        findings = {row.id: _build_finding(self.target, row, code) for row, code in codes.items()}
        if self.repair:
            await self._repair_deliveries(codes, findings)
        unrepaired = [row for row in codes if not findings[row.id].repaired]
        await self.ctx.state.write(
            self._record_incidents,
            [row for row in unrepaired if codes[row] != FindingCode.NOT_IN_STATE],
            list_target_feeds(await self.ctx.get_catalog(), self.target),
        )
        incident_findings = await self._report_incidents(
            {row.feed for row in rows} - {row.feed for row in unrepaired},
            feeds_with_findings={row.feed for row in codes},
        )
        return [*findings.values(), *incident_findings]

    async def _compare_with_ledger(
        self, rows: Sequence[AuditedDelivery]
    ) -> tuple[TableAuditSnapshot, dict[AuditedDelivery, FindingCode]]:
        async with self.pool.acquire(await get_destination(self.ctx, self.target)) as db:
            await detect_external_changes(self.ctx, db, self.target)
            table = await db.resolve_table(self.target.table)
            contents = await read_audit_snapshot(db, table)
            if contents.is_registered and classify_deliveries(rows, contents):
                # A load may have committed between reading the ledger and counting the rows.
                async with db.transaction():
                    await TableRegistry(db, table).get_registration(lock=True)
                    contents = await read_audit_snapshot(db, table)
        return contents, classify_deliveries(rows, contents)

    async def _compare_values(
        self,
        rows: Sequence[AuditedDelivery],
        contents: TableAuditSnapshot,
        codes: Mapping[AuditedDelivery, FindingCode],
    ) -> dict[AuditedDelivery, FindingCode]:
        catalog = await self.ctx.get_catalog()
        comparison = ValueComparer(self.ctx, self.pool, self.batch_parser, self.target)
        # Where deliveries are missing, the rows of others differ as a consequence.
        feeds = {row.feed for row in rows} - {row.feed for row in codes}
        edited_ids: set[str] = set()
        for feed in sorted(feeds.intersection(list_target_feeds(catalog, self.target))):
            if (mode := catalog.feeds[feed].mode) != "append" and contents.row_counts:
                # A write in another mode may have deleted the keys of all earlier deliveries.
                loaded_ids = contents.list_deliveries_since_mode_change(mode)
                edited_ids |= await comparison.find_edited_deliveries(
                    feed, loaded_ids, contents.row_counts
                )
        return {row: FindingCode.VALUES_DIFFER for row in rows if row.id in edited_ids}

    async def _repair_deliveries(
        self, codes: Mapping[AuditedDelivery, FindingCode], findings: dict[str, AuditFinding]
    ) -> None:
        """Repair what is safe to repair, and update `findings` with the results."""
        for row in (
            row for row, code in codes.items() if code == FindingCode.WITHDRAWN_ROWS_PRESENT
        ):
            async with self.pool.acquire(await get_destination(self.ctx, self.target)) as db:
                await withdraw_appended_rows(
                    db, await db.resolve_table(self.target.table), row.id, row.fingerprint
                )
            findings[row.id] = replace(findings[row.id], repaired=True)
        missing = [row for row, code in codes.items() if code in _REQUEUED_CODES]
        statuses = await _requeue_deliveries(self.ctx, self.scheduler, missing)
        for delivery_id, status in statuses.items():
            findings[delivery_id] = replace(
                findings[delivery_id],
                repaired=status not in (DeliveryStatus.HELD, DeliveryStatus.WAITING),
                fix=f"The delivery is now {status}.",
            )

    def _record_incidents(
        self, db: Connection, rows: Sequence[AuditedDelivery], current_feeds: Sequence[str]
    ) -> None:
        baseline = incidents.get_baseline(db, self.target)
        feeds_with_incidents = {
            incident.feed for incident in incidents.list_incidents(db, self.target)
        }
        feeds = {row.feed for row in rows if not baseline.is_acknowledged(row.finished_at)}
        if feeds := feeds.intersection(current_feeds) - feeds_with_incidents:
            now = self.ctx.now()
            detail = f"The rows of table {self.target} differ from those that were loaded."
            change = ExternalChange(ChangeCode.ROWS_CHANGED, detail, feeds, key=now.isoformat())
            incidents.record_incident(db, self.target, change, now)

    async def _report_incidents(
        self, intact_feeds: set[str], *, feeds_with_findings: set[str]
    ) -> list[AuditFinding]:
        """Report the open incidents of `intact_feeds`. With `repair`, close those about rows."""
        findings = []
        for incident in await self.ctx.state.read(incidents.list_incidents, self.target):
            if incident.feed not in intact_feeds:
                continue
            if incident.code == ChangeCode.COLUMN_DROPPED:
                fix = _RELOAD_FIX.format(feed=incident.feed)
                findings.append(AuditFinding(incident.code, incident.detail, fix, incident.feed))
                continue
            if self.repair:
                await self.ctx.state.write(incidents.delete_incidents, [incident.id])
            if incident.feed not in feeds_with_findings:
                fix = "No rows are missing now. Run `mailtable audit --repair` to close this."
                findings.append(
                    AuditFinding(
                        incident.code, incident.detail, fix, incident.feed, repaired=self.repair
                    )
                )
        return findings


def _list_deliveries(
    db: Connection, target: TargetTable, feed: str | None
) -> Sequence[AuditedDelivery]:
    query = (
        select(
            deliveries.c.id,
            deliveries.c.feed,
            deliveries.c.message_id,
            deliveries.c.status,
            deliveries.c.mode,
            deliveries.c.fingerprint,
            deliveries.c.part,
        )
        .add_columns(
            deliveries.c.finished_at, message_view.c.original, message_view.c.id.is_not(None)
        )
        .outerjoin(message_view, message_view.c.id == deliveries.c.message_id)
        .where(
            delivery_queue.build_target_filter(deliveries, target),
            deliveries.c.feed == feed if feed else true(),
        )
    )
    query = query.order_by(deliveries.c.received_at, deliveries.c.uid, deliveries.c.part)
    return [AuditedDelivery(*row) for row in db.execute(query)]


async def _requeue_deliveries(
    ctx: Context, scheduler: TableScheduler, rows: Sequence[AuditedDelivery]
) -> dict[str, str]:
    """Requeue `rows`, and return their new statuses. The ledger prevents duplicate rows."""
    pages = [
        {row.id: row.status for row in rows[start : start + MAX_DELIVERIES_PER_REQUEST]}
        for start in range(0, len(rows), MAX_DELIVERIES_PER_REQUEST)
    ]

    await ctx.state.write(requeue_unchanged, pages)
    statuses: dict[str, str] = {}
    for page in pages:
        await wait_for_deliveries(ctx, scheduler, list(page), AUDIT_TIMEOUT_SECONDS / 4)
        query = select(deliveries.c.id, deliveries.c.status).where(deliveries.c.id.in_(page))
        statuses |= {row.id: row.status for row in await ctx.state.fetch_rows(query)}
    return statuses


def _build_finding(target: TargetTable, row: AuditedDelivery, code: FindingCode) -> AuditFinding:
    problem, fix = _FINDINGS[code]
    description = f"Delivery {row.id[:8]} to {target} {problem}."
    return AuditFinding(
        code, description, fix.format(feed=row.feed), row.feed, row.message_id, row.id
    )
