"""Part of revision 0002: corrects mail that release 0.1.0 dated after its collection."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby

import sqlalchemy as sa

from mailtable_core.state.tables.base import UtcDateTime

# A correction below this is clock skew: the mail still belongs to the same due time.
MAX_CLOCK_SKEW = timedelta(minutes=5)
RECENT_VERDICT_COUNT = 30


def _define_table(name: str, *, columns: str, time_columns: str) -> sa.TableClause:
    """Name only the columns of schema 0001 that are used, so that later schemas do not matter."""
    return sa.table(
        f"mailtable_{name}",
        *(sa.column(column) for column in columns.split()),
        *(sa.column(column, UtcDateTime()) for column in time_columns.split()),
    )


messages = _define_table(
    "messages",
    columns="id inbox uid_validity uid original failed",
    time_columns="received_at collected_at",
)
deliveries = _define_table(
    "deliveries",
    columns="feed message_id destination table_schema table_name status rows reason reason_code",
    time_columns="received_at finished_at",
)
routings = _define_table("routings", columns="message_id", time_columns="unmatched_at")
near_misses = _define_table("near_misses", columns="message_id", time_columns="received_at")
senders = _define_table("authenticated_senders", columns="", time_columns="since")
clocks = _define_table(
    "clocks",
    columns="feed edition recent",
    time_columns="last_received_at deadline check_at judged_until",
)
due_times = _define_table(
    "due_times", columns="feed verdict", time_columns="due_at deadline arrived_at"
)


@dataclass(frozen=True)
class Correction:
    message_id: str
    old_time: datetime
    new_time: datetime


def correct_future_arrivals(db: sa.Connection) -> None:
    corrections = {correction.message_id: correction for correction in _find_corrections(db)}
    if not corrections:
        return
    loaded_deliveries = db.execute(
        sa.select(deliveries)
        .join(messages, messages.c.id == deliveries.c.message_id)
        .where(messages.c.received_at > messages.c.collected_at, deliveries.c.status == "loaded")
    ).all()
    _update_arrival_times(db, list(corrections.values()))
    for delivery in loaded_deliveries:
        correction = corrections[delivery.message_id]
        _requeue_superseded(db, delivery._asdict(), correction)
        _correct_due_time(db, delivery.feed, correction)
    for feed in {delivery.feed for delivery in loaded_deliveries}:
        _reset_clock(db, feed, datetime.now(UTC))


def _find_corrections(db: sa.Connection) -> Iterator[Correction]:
    """Date each such mail at its collection, but not after the next mail in UID order."""
    columns = messages.c
    inboxes = sa.select(columns.inbox).where(columns.received_at > columns.collected_at)
    query = sa.select(messages).where(columns.inbox.in_(inboxes))
    rows = db.execute(query.order_by(columns.inbox, columns.uid_validity, columns.uid))
    for _, mailbox_rows in groupby(rows, lambda row: (row.inbox, row.uid_validity)):
        latest_time = datetime.min.replace(tzinfo=UTC)
        pending_rows = []
        for row in mailbox_rows:
            if row.received_at > row.collected_at:
                pending_rows.append(row)
            elif not row.failed and row.received_at >= latest_time:
                latest_time = row.received_at
                for pending in pending_rows:
                    new_time = min(pending.collected_at, latest_time)
                    yield Correction(pending.id, pending.received_at, new_time)
                pending_rows.clear()
        for pending in pending_rows:
            yield Correction(pending.id, pending.received_at, pending.collected_at)


def _update_arrival_times(db: sa.Connection, corrections: list[Correction]) -> None:
    parameters = [{"key": entry.message_id, "time": entry.new_time} for entry in corrections]
    for table, key_name, time_name in (
        (messages, "id", "received_at"),
        (deliveries, "message_id", "received_at"),
        (near_misses, "message_id", "received_at"),
        (routings, "message_id", "unmatched_at"),
    ):
        key_column, time_column = table.c[key_name], table.c[time_name]
        statement = sa.update(table).values({time_name: sa.bindparam("time")})
        is_affected = (key_column == sa.bindparam("key")) & time_column.is_not(None)
        db.execute(statement.where(is_affected), parameters)
    statement = sa.update(senders).where(senders.c.since == sa.bindparam("old_time"))
    db.execute(
        statement.values(since=sa.bindparam("time")),
        [{"old_time": entry.old_time, "time": entry.new_time} for entry in corrections],
    )


def _requeue_superseded(
    db: sa.Connection, delivery: dict[str, object], correction: Correction
) -> None:
    columns = deliveries.c
    has_original = sa.exists().where(
        messages.c.id == columns.message_id, messages.c.original.is_not(None)
    )
    statement = sa.update(deliveries).where(
        columns.status == "superseded",
        *(
            columns[name] == delivery[name]
            for name in ("destination", "table_schema", "table_name")
        ),
        columns.received_at.between(correction.new_time, correction.old_time),
        has_original,
    )
    cleared = dict.fromkeys(("rows", "reason", "reason_code", "finished_at"))
    db.execute(statement.values(status="waiting", **cleared))


def _correct_due_time(db: sa.Connection, feed: str, correction: Correction) -> None:
    columns = due_times.c
    is_affected = (columns.feed == feed) & (columns.arrived_at == correction.old_time)
    if correction.old_time - correction.new_time > MAX_CLOCK_SKEW:
        db.execute(sa.delete(due_times).where(is_affected, columns.due_at > correction.new_time))
    verdict = sa.case((columns.deadline >= correction.new_time, "on_time"), else_="late")
    statement = sa.update(due_times).where(is_affected)
    db.execute(statement.values(arrived_at=correction.new_time, verdict=verdict))


def _reset_clock(db: sa.Connection, feed: str, now: datetime) -> None:
    # A future arrival marked the due times before it as missing.
    is_of_feed = due_times.c.feed == feed
    is_premature = due_times.c.arrived_at.is_(None) & (due_times.c.deadline > now)
    db.execute(sa.delete(due_times).where(is_of_feed, is_premature))
    newest_rows = db.execute(
        sa.select(due_times)
        .where(is_of_feed)
        .order_by(due_times.c.due_at.desc())
        .limit(RECENT_VERDICT_COUNT)
    ).all()
    last_received_at = sa.select(sa.func.max(deliveries.c.received_at)).where(
        deliveries.c.feed == feed, deliveries.c.status == "loaded"
    )
    statement = sa.update(clocks).where(clocks.c.feed == feed)
    db.execute(
        statement.values(
            last_received_at=last_received_at.scalar_subquery(),
            # Without an edition, the deadline is calculated again from the definition.
            edition=None,
            deadline=None,
            check_at=now,
            recent="".join(row.verdict[0] for row in reversed(newest_rows)),
        )
    )
    last_due_at = newest_rows[0].due_at if newest_rows else None
    judged_until = last_due_at and min(last_due_at, now)
    is_ahead = clocks.c.judged_until > (judged_until or now)
    db.execute(statement.where(is_ahead).values(judged_until=judged_until))
