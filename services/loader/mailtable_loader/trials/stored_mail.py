"""Runs a trial of one version of a feed on stored messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from mailtable_core.context import Context
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART
from mailtable_core.queries.mail.routing_inputs import StoredMatchInput
from mailtable_core.rpc.feed_impact import TrialOutcome
from mailtable_core.state.tables.loader import deliveries
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.batches import split_deliveries
from mailtable_loader.links.selection import compute_link_part
from mailtable_loader.models import Delivery, ParsedDelivery
from mailtable_loader.parsing.batch_parser import BatchParser
from mailtable_loader.parsing.job import ParseReport
from mailtable_loader.parsing.spool import RowSpool
from mailtable_loader.payloads.link_retrieval import find_link
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.delivery_queue import SELECT_DELIVERIES
from mailtable_loader.trials.deliveries import read_unsaved_deliveries
from mailtable_loader.trials.outcomes import decide_outcomes
from mailtable_loader.trials.recent_messages import match_version
from mailtable_tables.errors import InvalidFileError

# A preview is interactive, and shares the parser processes with the loads.
MAX_TRIAL_BYTES = 64 * 1024**2

_WITHDRAWN = TrialOutcome(
    "skipped", reason_code=ReasonCode.WITHDRAWN, reason="A user withdrew this delivery."
)
_OVER_SIZE_LIMIT = TrialOutcome(
    "unread",
    reason_code=ReasonCode.TOO_LARGE,
    reason=f"A preview reads the newest {MAX_TRIAL_BYTES // 1024**2} MiB of files only.",
)
_NOT_STORED = InvalidFileError(ReasonCode.ORIGINAL_MISSING, "The original message is not stored.")
_NOT_DOWNLOADED = InvalidFileError(
    ReasonCode.NOT_DOWNLOADED, "A preview requests no link, because it may be valid only once."
)


@dataclass(frozen=True)
class StoredMailTrial:
    plan: LoadPlan
    spool: RowSpool
    outcomes: Mapping[ParsedDelivery, TrialOutcome]


async def run_stored_mail_trial(
    ctx: Context,
    parser: BatchParser,
    *,
    feed_name: str,
    plan: LoadPlan,
    messages: Sequence[StoredMatchInput],
    spool: RowSpool,
) -> StoredMailTrial:
    """Try `plan` on those of `messages` that its feed matches, and write the rows to `spool`."""
    candidates, withdrawn_ids = await ctx.state.read(
        _read_deliveries, feed_name, plan.feed, messages
    )
    outcomes: dict[ParsedDelivery, TrialOutcome] = {}
    files, readable, remaining_bytes = list[ParsedDelivery](), list[Delivery](), MAX_TRIAL_BYTES
    for delivery in reversed(candidates):
        if delivery.id in withdrawn_ids:
            outcomes[ParsedDelivery(delivery)] = _WITHDRAWN
        elif error := await _check_link(ctx, plan.feed, delivery):
            files.append(ParsedDelivery(delivery, report=ParseReport(error)))
        elif delivery.size > remaining_bytes:
            outcomes[ParsedDelivery(delivery)] = _OVER_SIZE_LIMIT
        else:
            readable.append(delivery)
            remaining_bytes -= delivery.size
    for batch in split_deliveries(readable[::-1]):
        files += await parser.parse_batch(plan, batch, spool)
    positions = {delivery: index for index, delivery in enumerate(candidates)}
    files.sort(key=lambda file: positions[file.delivery])
    auto_reply_ids = {message.id for message in messages if message.is_auto_reply}
    return StoredMailTrial(plan, spool, outcomes | decide_outcomes(plan, files, auto_reply_ids))


def _read_deliveries(
    db: Connection, feed_name: str, feed: Feed, messages: Sequence[StoredMatchInput]
) -> tuple[list[Delivery], set[str]]:
    """Return the deliveries that `feed` would have, and the ids of those that a user withdrew.

    A stored delivery keeps its download, and the checks that a release waived.
    """
    matches = {message.id: match_version(feed_name, feed, message) for message in messages}
    attachments = {key: match.files for key, match in matches.items() if not match.failed_rule}
    is_selected = (deliveries.c.feed == feed_name) & deliveries.c.message_id.in_(list(attachments))
    stored_deliveries = {
        (row.message_id, normalize_part(row.part)): Delivery(*row)
        for row in db.execute(SELECT_DELIVERIES.where(is_selected))
    }
    is_withdrawn = deliveries.c.status == DeliveryStatus.WITHDRAWN
    withdrawn_ids = set(db.scalars(select(deliveries.c.id).where(is_selected, is_withdrawn)))
    candidates = [
        replace(stored_deliveries.get((unsaved.message_id, unsaved.part), unsaved), mode=feed.mode)
        for unsaved in read_unsaved_deliveries(db, feed_name, feed, attachments)
    ]
    return candidates, withdrawn_ids


def normalize_part(part: int) -> int:
    """Return the same number for a link before and after its download."""
    return max(part, PENDING_LINK_PART)


async def _check_link(ctx: Context, feed: Feed, delivery: Delivery) -> InvalidFileError | None:
    """Return an error unless the link that `feed` selects is the one that was downloaded."""
    if delivery.part > PENDING_LINK_PART:
        return None
    if not delivery.original_key:  # `find_link` would fetch the message from the mailbox.
        return _NOT_STORED
    try:
        url = await find_link(ctx, feed, delivery)
    except InvalidFileError as error:
        return error
    return None if compute_link_part(url) == delivery.part else _NOT_DOWNLOADED
