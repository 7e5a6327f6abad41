"""Simulates loading matched messages, without writing."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.errors import NotFoundError
from mailtable_core.queries.mail.message_view import read_message_contents, read_message_rows
from mailtable_core.rpc.loader_requests import MatchedParts, SimulateLoadsRequest
from mailtable_core.rpc.messages import SimulatedOutcome
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.links.selection import parse_host
from mailtable_loader.models import (
    NOT_A_TABLE,
    Delivery,
    DeliveryOutcome,
    ParsedDelivery,
    TargetTable,
    build_held_outcome,
    build_unloaded_outcome,
)
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.payloads.link_retrieval import find_link
from mailtable_loader.payloads.missing import (
    build_no_file_outcome,
    is_unmatched_container,
)
from mailtable_loader.planning.table_setup import TargetConfig, inspect_table
from mailtable_loader.repositories.enqueue import (
    WITHDRAWN_FILE_REASON,
    build_delivery_rows,
    find_previously_withdrawn,
)
from mailtable_loader.repositories.learned_columns import read_learned_columns
from mailtable_loader.repositories.prior_deliveries import RecentFile, read_prior_deliveries
from mailtable_loader.trials.deliveries import read_unsaved_deliveries
from mailtable_loader.trials.plan import accept_new_columns
from mailtable_loader.writing.ledger import Ledger
from mailtable_loader.writing.ledger_snapshot import LedgerSnapshot
from mailtable_loader.writing.table_registry import TableRegistry
from mailtable_loader.writing.write_planner import WritePlanner
from mailtable_tables.errors import InvalidFileError

_BEFORE_LOAD_FROM = build_unloaded_outcome(
    "skipped", ReasonCode.LOAD_FROM, "The message was received before the feed's load_from."
)
_WITHDRAWN = build_unloaded_outcome(
    DeliveryStatus.WITHDRAWN, ReasonCode.WITHDRAWN, WITHDRAWN_FILE_REASON
)


async def simulate_loads(
    ctx: Context, pool: ConnectionPool, batch_parser: BatchParser, request: SimulateLoadsRequest
) -> list[list[SimulatedOutcome]]:
    """Return the outcome that a replay would give each file of `request.matches`, in order."""
    simulation = _LoadSimulation(ctx, pool, batch_parser, await ctx.get_catalog())
    return [_format_outcomes(await simulation.simulate_match(match)) for match in request.matches]


def _format_outcomes(outcomes: dict[ParsedDelivery, DeliveryOutcome]) -> list[SimulatedOutcome]:
    reported_outcomes = {
        file: outcome for file, outcome in outcomes.items() if outcome.status != NOT_A_TABLE
    }
    if outcomes and not reported_outcomes:
        file = min(outcomes, key=is_unmatched_container)
        outcome = build_no_file_outcome(file)
        if is_unmatched_container(file):
            outcome = DeliveryOutcome("skipped", reason=file.report.error)
        reported_outcomes = {file: outcome}
    return [
        SimulatedOutcome(
            part=file.delivery.part,
            filename=file.delivery.filename,
            status=outcome.status,
            rows=outcome.row_count,
            reason_code=outcome.reason.code if outcome.reason else None,
            reason=outcome.reason.message if outcome.reason else None,
        )
        for file, outcome in reported_outcomes.items()
    ]


class _SimulatedSnapshot(LedgerSnapshot):
    def merge_from(self, previous: "_SimulatedSnapshot") -> None:
        """Add the entries that earlier simulated messages would have written to the ledger."""
        self._add_entries(previous._entries.values())


@dataclass
class _LoadSimulation:
    ctx: Context
    pool: ConnectionPool
    batch_parser: BatchParser
    catalog: Catalog
    snapshots: dict[TargetTable, _SimulatedSnapshot] = field(default_factory=dict)
    # Both by feed name.
    recent_files: dict[str, list[RecentFile]] = field(default_factory=dict)
    parsed_files: dict[str, list[ParsedDelivery]] = field(default_factory=dict)

    async def simulate_match(self, match: MatchedParts) -> dict[ParsedDelivery, DeliveryOutcome]:
        self.catalog.get_entry("feeds", match.feed)  # Raises NotFoundError for an unknown feed.
        outcomes: dict[ParsedDelivery, DeliveryOutcome] = {}
        batch = []
        for delivery, outcome in await self.ctx.state.read(_simulate_enqueue, self.catalog, match):
            if outcome:
                outcomes[ParsedDelivery(delivery)] = outcome
            elif delivery.part == PENDING_LINK_PART:
                outcomes[ParsedDelivery(delivery)] = await self._simulate_download(delivery)
            else:
                batch.append(delivery)
        if batch:
            outcomes |= await self._plan_batch(match.feed, batch)
        return outcomes

    async def _simulate_download(self, delivery: Delivery) -> DeliveryOutcome:
        """Select the link without requesting it, because it may be valid only once."""
        try:
            url = await find_link(self.ctx, self.catalog.feeds[delivery.feed], delivery)
        except InvalidFileError as error:
            return build_held_outcome(error)
        message = f"The file would be downloaded from {parse_host(url)}."
        return build_unloaded_outcome(DeliveryStatus.WAITING, ReasonCode.NOT_DOWNLOADED, message)

    async def _plan_batch(
        self, feed_name: str, batch: list[Delivery]
    ) -> dict[ParsedDelivery, DeliveryOutcome]:
        target = TargetTable.from_feed(self.catalog.feeds[feed_name])
        config = TargetConfig.from_catalog(self.catalog, feed_name, target)
        learned_columns = await self.ctx.state.read(read_learned_columns, feed_name)
        try:
            async with self.pool.acquire(config.destination) as db:
                inspection = await inspect_table(db, config, learned_columns)
        except InvalidFileError as error:
            return {ParsedDelivery(delivery): build_held_outcome(error) for delivery in batch}
        plan = accept_new_columns(inspection.plan)
        with closing(RowSpool()) as spool:
            files = await self.batch_parser.parse_batch(plan, batch, spool)
        parsed_files = self.parsed_files.setdefault(feed_name, [])
        prior = await read_prior_deliveries(self.ctx, plan, files, unrecorded_files=parsed_files)
        prior.recent_files = self.recent_files.get(feed_name, prior.recent_files)
        parsed_files += files

        previous_snapshot = self.snapshots.get(target)
        snapshot = _SimulatedSnapshot(plan, "", files, prior)
        if inspection.exists and inspection.registration:
            async with self.pool.acquire(config.destination) as db:
                # A recreated table gets another id on each unsaved call, so reuse the first one.
                if previous_snapshot:
                    generation_id = previous_snapshot.generation_id
                else:
                    generation_id = await TableRegistry(db, plan.table).get_generation_id(
                        inspection.registration, plan.table_schema, save=False
                    )
                snapshot = _SimulatedSnapshot(plan, generation_id, files, prior)
                await snapshot.read(Ledger(db, plan.table))
        if previous_snapshot:
            snapshot.merge_from(previous_snapshot)
        planner = WritePlanner(snapshot)
        for write in chain.from_iterable(planner.plan_writes(files)):
            for file in write.files:
                planner.record_loaded(file, file.report.row_count, write)
        self.snapshots[target] = snapshot
        self.recent_files[feed_name] = planner.recent_files
        return planner.outcomes


def _simulate_enqueue(
    db: Connection, catalog: Catalog, match: MatchedParts
) -> list[tuple[Delivery, DeliveryOutcome | None]]:
    """Return the deliveries of `match`, each with its outcome if it would not be queued."""
    message = read_message_rows(db, [match.message_id]).get(match.message_id)
    content = read_message_contents(db, [match.message_id]).get(match.message_id)
    if message is None or content is None:
        raise NotFoundError(f"There is no message {match.message_id}.")
    feed = catalog.feeds[match.feed]
    attachments = [file for file in content.attachments if file.part in match.parts]
    status_query = select(deliveries.c.id, deliveries.c.status).filter_by(
        message_id=message.id, feed=match.feed
    )
    statuses = {row.id: row.status for row in db.execute(status_query)}
    rows = build_delivery_rows(catalog, match.feed, message, attachments)
    withdrawn_ids = find_previously_withdrawn(db, rows)
    results = []
    for delivery in read_unsaved_deliveries(db, match.feed, feed, {message.id: attachments}):
        outcome = None
        if status := statuses.get(delivery.id):
            reason = f"The file already has a delivery, with status {status}."
            outcome = build_unloaded_outcome("skipped", ReasonCode.KNOWN, reason)
        elif not feed.accepts_received_at(message.received_at):
            outcome = _BEFORE_LOAD_FROM
        elif delivery.id in withdrawn_ids:
            outcome = _WITHDRAWN
        results.append((delivery, outcome))
    return results
