"""Records the outcomes of deliveries in state, in the run's statistics and in the log."""

import logging
from collections.abc import Mapping

from mailtable_core.context import Context
from mailtable_loader.models import Delivery, DeliveryOutcome, ParsedDelivery, TargetTable
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.delivery_results import record_outcomes

log = logging.getLogger(__name__)


async def finish_deliveries(
    ctx: Context,
    target: TargetTable,
    plan: LoadPlan | None,
    outcomes: Mapping[ParsedDelivery, DeliveryOutcome],
) -> None:
    recorded_outcomes = await ctx.state.write(record_outcomes, target, plan, outcomes, ctx.now())
    ctx.run_stats["deliveries_found"] -= len(outcomes) - len(recorded_outcomes)
    for file, outcome in recorded_outcomes.items():
        ctx.run_stats.update({outcome.status: 1, "deliveries": 1, "rows": outcome.row_count or 0})
        _log_outcome(file.delivery, outcome)


def _log_outcome(delivery: Delivery, outcome: DeliveryOutcome) -> None:
    log_fields: dict[str, object] = {"delivery_id": delivery.id, "message_id": delivery.message_id}
    log_fields |= {"feed": delivery.feed, "status": outcome.status, "rows": outcome.row_count}
    if reason := outcome.reason:
        log_fields |= {"reason_code": reason.code, "row": reason.row, "column": reason.column}
    log.info(
        "delivery_finished",
        extra={name: value for name, value in log_fields.items() if value is not None},
    )
