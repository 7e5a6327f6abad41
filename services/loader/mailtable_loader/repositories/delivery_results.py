"""Records the outcomes of deliveries, in the same transaction as their events."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mailtable_contracts import (
    DeliveryHeld,
    DeliveryLoaded,
    DeliverySkipped,
    DeliveryWithdrawn,
    Event,
    stable_id,
)
from mailtable_core.bus.outbox import emit_events
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.metrics.counters import count_deliveries
from mailtable_core.queries.mail.message_view import find_auto_reply_ids
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.loader import deliveries, ignored_parts, outages, rejected_rows
from mailtable_core.statuses import DeliveryStatus
from mailtable_core.text import replace_nul
from mailtable_loader.models import (
    NOT_A_TABLE,
    DeliveryOutcome,
    ParsedDelivery,
    TargetTable,
)
from mailtable_loader.payloads.missing import (
    build_no_file_outcome,
    is_unmatched_container,
    lacks_body_or_link,
)
from mailtable_loader.planning.load_plan import LoadPlan
from mailtable_loader.repositories.delivery_queue import build_target_parameter_filter
from mailtable_loader.repositories.prior_deliveries import build_comparison_columns

_AUTO_REPLY_REASON = "The message is an automatic reply without the feed's table or link."

_LOCK_QUERY = (
    select(deliveries.c.id, deliveries.c.status)
    .where(deliveries.c.id.in_(bindparam("ids")))
    .order_by(deliveries.c.id)
    .with_for_update()
)
_UPDATE_DELIVERY = update(deliveries).where(deliveries.c.id == bindparam("delivery_id"))
_DELETE_OUTAGE = delete(outages).where(build_target_parameter_filter(outages))
_DELETE_REJECTED_ROWS = delete(rejected_rows).where(
    rejected_rows.c.delivery_id.in_(bindparam("ids"))
)


def record_outcomes(
    db: Connection,
    target: TargetTable,
    plan: LoadPlan | None,
    outcomes: Mapping[ParsedDelivery, DeliveryOutcome],
    now: datetime,
) -> dict[ParsedDelivery, DeliveryOutcome]:
    """Return the recorded outcomes, without those that a user or a replica has since decided."""
    delivery_ids = [file.delivery.id for file in outcomes]
    statuses = {row.id: row.status for row in db.execute(_LOCK_QUERY, {"ids": delivery_ids})}
    outcomes = {
        file: outcome
        for file, outcome in outcomes.items()
        if (status := statuses.get(file.delivery.id)) == DeliveryStatus.WAITING
        or (status, outcome.status) == (DeliveryStatus.HELD, DeliveryStatus.LOADED)
    }
    outcomes = _delete_non_tabular_deliveries(db, _delete_empty_auto_replies(db, outcomes))
    db.execute(_DELETE_OUTAGE, target.to_columns())
    if not outcomes:
        return {}
    rows = [_build_update_row(file, outcome, plan) for file, outcome in outcomes.items()]
    db.execute(_UPDATE_DELIVERY, [row | {"finished_at": now} for row in rows])
    _store_rejected_rows(db, outcomes)
    count_deliveries(
        db,
        (
            (
                file.delivery.feed,
                outcome.status,
                outcome.row_count or 0,
                now - file.delivery.received_at,
            )
            for file, outcome in outcomes.items()
        ),
    )
    events = (_build_event(target, plan, file, outcome, now) for file, outcome in outcomes.items())
    emit_events(db, filter(None, events))
    for file, outcome in outcomes.items():
        for replaced_id, removed_row_count in outcome.replaced_row_counts.items():
            reason = f"Replaced by delivery {file.delivery.id[:8]}."
            withdraw_delivery(
                db,
                replaced_id,
                [DeliveryStatus.LOADED],
                removed_row_count,
                reason,
                now,
                status=DeliveryStatus.SUPERSEDED,
            )
    return outcomes


def withdraw_delivery(
    db: Connection,
    delivery_id: str,
    expected_statuses: Collection[str],
    removed_row_count: int,
    reason: str,
    now: datetime,
    *,
    status: str = DeliveryStatus.WITHDRAWN,
) -> bool:
    """Set `status` and emit the event. Return False if the status is not in `expected_statuses`."""
    statement = update(deliveries).where(
        deliveries.c.id == delivery_id, deliveries.c.status.in_(expected_statuses)
    )
    statement = statement.values(status=status, reason=reason, reason_code=status, finished_at=now)
    row = db.execute(
        statement.returning(deliveries.c.feed, deliveries.c.message_id, deliveries.c.reload_count)
    ).first()
    if row is None:
        return False
    count_deliveries(db, [(row.feed, status, 0, now - now)])
    event_fields = {"delivery_id": delivery_id, "message_id": row.message_id, "feed": row.feed}
    event_id = build_event_id(delivery_id, status, row.reload_count)
    emit_events(
        db,
        [DeliveryWithdrawn(id=event_id, time=now, rows_removed=removed_row_count, **event_fields)],
    )
    return True


def build_event_id(delivery_id: str, status: str, reload_count: int) -> str:
    """Return an id that is the same for a repeated event, and new after each reload."""
    return stable_id(delivery_id, status, *([reload_count] if reload_count else []))


def _delete_empty_auto_replies(
    db: Connection, outcomes: Mapping[ParsedDelivery, DeliveryOutcome]
) -> dict[ParsedDelivery, DeliveryOutcome]:
    """Delete the deliveries of automatic replies (RFC 3834) that have no table or link.

    The router cannot decide this, because it does not read bodies, and some systems send a report
    as an automatic reply. Return the remaining outcomes.
    """
    empty_files = [file for file, outcome in outcomes.items() if lacks_body_or_link(file, outcome)]
    if not empty_files:
        return dict(outcomes)
    reply_ids = find_auto_reply_ids(db, [file.delivery.message_id for file in empty_files])
    replies = [file for file in empty_files if file.delivery.message_id in reply_ids]
    _ignore_deliveries(db, dict.fromkeys(replies, _AUTO_REPLY_REASON))
    return {file: outcome for file, outcome in outcomes.items() if file not in replies}


def _delete_non_tabular_deliveries(
    db: Connection, outcomes: Mapping[ParsedDelivery, DeliveryOutcome]
) -> dict[ParsedDelivery, DeliveryOutcome]:
    """Delete the deliveries of non-tabular attachments, and return the remaining outcomes.

    If a message would have no delivery left, one is kept and held with `no_file`, unless its
    containers only have files for other feeds.
    """
    kept_outcomes = {
        file: outcome for file, outcome in outcomes.items() if outcome.status != NOT_A_TABLE
    }
    non_tabular_files = {file.delivery.id: file for file in outcomes if file not in kept_outcomes}
    if not non_tabular_files:
        return kept_outcomes
    message_ids = {file.delivery.message_id for file in non_tabular_files.values()}
    query = select(deliveries.c.id, deliveries.c.message_id, deliveries.c.feed).where(
        deliveries.c.message_id.in_(message_ids)
    )
    delivered_matches = {
        (row.message_id, row.feed) for row in db.execute(query) if row.id not in non_tabular_files
    }
    for file in list(non_tabular_files.values()):
        match_key = (file.delivery.message_id, file.delivery.feed)
        if match_key not in delivered_matches and not is_unmatched_container(file):
            delivered_matches.add(match_key)
            kept_outcomes[non_tabular_files.pop(file.delivery.id)] = build_no_file_outcome(file)
    _ignore_deliveries(db, {file: str(file.report.error) for file in non_tabular_files.values()})
    return kept_outcomes


def _ignore_deliveries(db: Connection, reasons: Mapping[ParsedDelivery, str]) -> None:
    """Replace each delivery in `reasons` with a row in `ignored_parts`."""
    rows = [
        {
            "message_id": file.delivery.message_id,
            "feed": file.delivery.feed,
            "part": file.delivery.part,
            "reason": _escape_nul(reason),
        }
        for file, reason in reasons.items()
    ]
    if rows:
        delivery_ids = [file.delivery.id for file in reasons]
        db.execute(delete(deliveries).where(deliveries.c.id.in_(delivery_ids)))
        db.execute(build_upsert(db, ignored_parts).on_conflict_do_nothing(), rows)


def _build_update_row(
    file: ParsedDelivery, outcome: DeliveryOutcome, plan: LoadPlan | None
) -> dict[str, Any]:
    report, reason = file.report, outcome.reason
    new_columns = [{"name": name, "source": source} for name, source in report.new_columns.items()]
    fixes = [list(map(vars, steps)) for steps in reason.verified_fixes] if reason else []
    return {
        "delivery_id": file.delivery.id,
        "status": outcome.status,
        "mode": plan.feed.mode if plan else file.delivery.mode,
        "rows": outcome.row_count,
        "rejected": report.rejected_row_count,
        "reason": reason and _escape_nul(reason.message),
        "reason_code": reason and reason.code,
        "reason_row": reason and reason.row,
        "reason_column": reason and reason.column,
        "notes": report.notes or None,
        "new_columns": new_columns or None,
        "fixes": fixes or None,
        "missing_columns": report.missing_columns or None,
        **build_comparison_columns(file),
    }


def _store_rejected_rows(
    db: Connection, outcomes: Mapping[ParsedDelivery, DeliveryOutcome]
) -> None:
    delivery_ids = [file.delivery.id for file in outcomes]
    db.execute(_DELETE_REJECTED_ROWS, {"ids": delivery_ids})
    column_names = rejected_rows.c.keys()
    rows = [
        dict(zip(column_names, (file.delivery.id, position, *map(_escape_nul, row)), strict=True))
        for file in outcomes
        for position, row in enumerate(file.report.rejected_rows)
    ]
    if rows:
        db.execute(insert(rejected_rows), rows)


def _escape_nul(value: object) -> object:
    return replace_nul(value, "\\0") if isinstance(value, str) else value


def _build_event(
    target: TargetTable,
    plan: LoadPlan | None,
    file: ParsedDelivery,
    outcome: DeliveryOutcome,
    now: datetime,
) -> Event | None:
    delivery, reason = file.delivery, outcome.reason
    event_fields: dict[str, Any] = {"delivery_id": delivery.id, "message_id": delivery.message_id}
    event_fields |= {"feed": delivery.feed, "time": now}
    if outcome.status == DeliveryStatus.HELD and reason:
        event_id = stable_id(delivery.id, "held", now)
        return DeliveryHeld(
            id=event_id, code=reason.code, row=reason.row, column=reason.column, **event_fields
        )
    if outcome.status in (DeliveryStatus.DUPLICATE, DeliveryStatus.SUPERSEDED):
        event_id = stable_id(delivery.id, outcome.status, now)
        code = reason.code if reason else outcome.status
        return DeliverySkipped(id=event_id, status=outcome.status, code=code, **event_fields)
    if outcome.status != DeliveryStatus.LOADED or plan is None:
        return None
    return DeliveryLoaded(
        id=build_event_id(delivery.id, "loaded", delivery.reload_count),
        destination=target.destination,
        table_schema=plan.table.schema or None,
        table=plan.table.name,
        mode=plan.feed.mode,
        rows=outcome.row_count or 0,
        sha256=delivery.sha256,
        id_column=DELIVERY_ID_COLUMN if plan.has_delivery_id_column else None,
        key_columns=plan.feed.key,
        period_column=plan.feed.period if isinstance(plan.feed.period, str) else None,
        period_columns=plan.feed.period if isinstance(plan.feed.period, tuple) else (),
        rejected_rows=file.report.rejected_row_count,
        received_at=delivery.received_at,
        **event_fields,
    )
