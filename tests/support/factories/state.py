"""State as it is after long use, written directly, for the console to show."""

from datetime import timedelta
from pathlib import Path
from random import Random

from sqlalchemy import insert

from mailtable_contracts.event import stable_id
from mailtable_core.definitions.files.file_set import FileLocation
from mailtable_core.operations.definitions.save import CatalogEdit, save_definitions
from mailtable_core.state.tables.collector import checkpoints, messages, polls
from mailtable_core.state.tables.loader import deliveries, rejected_rows
from mailtable_core.state.tables.router import routings
from mailtable_core.state.tables.sla import breaches, due_times, feed_sla_states
from tests.support.harnesses.deployment import build_feed_spec

# Each stands where only an editor may see it.
PRIVATE_CELL, PRIVATE_BODY = "twelve", "Call me on 555-0100."
DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)


def get_seeded_ids(name, age=0):
    """Return the ids of a feed's message and delivery of `age` days ago."""
    return stable_id("message", name, str(age)), stable_id("delivery", name, str(age))


async def seed_state(ctx, names, days, *, held=(), overdue=(), source=None):
    """Give each feed a file a day. The latest file of the feeds in `held` has a bad value."""
    now, clock = ctx.now(), ctx.now
    inbox = {"host": "imap.lab.example", "username": "data@lab.example", "password": "imap-secret"}
    drafts = {
        ("destinations", "warehouse"): {"url": "postgresql://loader:pg-secret@db.example/dw"},
        ("inboxes", "reports"): inbox,
    }
    for name in names:
        sender = {"domain": f"{name.partition('-')[0]}.example"}
        table = name.replace("-", "_")
        drafts["feeds", name] = build_feed_spec(
            sender=sender, table=table, expected_interval="1d", grace="2h"
        )
    ctx.now = lambda: now - days * DAY
    locations = dict.fromkeys(drafts, FileLocation(Path(source))) if source else {}
    await save_definitions(ctx, lambda catalog: CatalogEdit(drafts, locations=locations))
    ctx.now = clock
    await ctx.state.write(_seed_polls, now)

    def seed_feeds(db):
        if db.dialect.name == "sqlite":  # Random ids touch every page of their indexes.
            db.exec_driver_sql("PRAGMA cache_size = -1000000")
        for name in names:
            latest = now - Random(name).randint(5, 1300) * MINUTE - DAY * 1.2 * (name in overdue)
            _seed_deliveries(db, name, days, latest, name in held, name in overdue)
        if db.dialect.name == "sqlite":
            db.exec_driver_sql("PRAGMA cache_size = -2000")

    await ctx.state.write(seed_feeds)


def _seed_polls(db, now):
    times = {"last_attempt_at": now, "last_success_at": now}
    db.execute(insert(checkpoints).values(inbox="reports", **times))
    poll_rows = [
        {"started_at": now - n * MINUTE * 1.005, "finished_at": now - n * MINUTE, "messages": n % 3}
        for n in range(30, 0, -1)
    ]
    db.execute(insert(polls).values(inbox="reports", cause="schedule"), poll_rows)


def _seed_deliveries(db, name, days, latest, held, overdue):
    rng, (supplier, _, report_name) = Random(name), name.partition("-")
    typical_row_count, late_probability = rng.randint(200, 9000), rng.choice((0, 0, 0.1, 0.2))
    message_rows, delivery_rows, due_time_rows = [], [], []
    for age in reversed(range(days)):
        (message_id, delivery_id), received_at = get_seeded_ids(name, age), latest - age * DAY
        sender, subject = f"reports@{supplier}.example", f"Daily {report_name} {received_at:%F}"
        file = {
            "part": 0,
            "filename": f"{report_name}-{received_at:%F}.csv",
            "size": typical_row_count * 40,
            "sha256": "ab" * 32,
        }
        message_rows.append(
            {
                "id": message_id,
                "uid": days - age,
                "fingerprint": message_id,
                "size": typical_row_count * 55,
            }
            | {"sender": sender, "shown_sender": sender, "subject": subject}
            | {"shown_subject": subject, "attachments": [file], "record": {"body": PRIVATE_BODY}}
            | {"received_at": received_at, "collected_at": received_at}
        )
        delivery_rows.append(
            file
            | {"id": delivery_id, "message_id": message_id, "uid": days - age, "status": "loaded"}
            | {
                "received_at": received_at,
                "finished_at": received_at,
                "rows": int(rng.gauss(typical_row_count, typical_row_count / 9)),
            }
        )
        late = rng.random() < late_probability
        deadline = received_at + rng.randint(*(-150, -20) if late else (60, 200)) * MINUTE
        due_time_rows.append(
            {"due_at": deadline - 120 * MINUTE, "deadline": deadline, "arrived_at": received_at}
            | {"verdict": "late" if late else "on_time"}
        )
    if overdue:
        deadline = latest + DAY + 120 * MINUTE
        missed = {"due_at": latest + DAY, "deadline": deadline, "arrived_at": None}
        due_time_rows.append(missed | {"verdict": "missing"})
        cause = {"cause": "nothing_sent", "detail": f"No mail came from {supplier}.example."}
        breach = {"id": name, "feed": name, "deadline": deadline, "opened_at": deadline}
        db.execute(insert(breaches).values(**breach, **cause, missed=1))
    target = {"destination": "warehouse", "table_schema": "", "table_name": name.replace("-", "_")}
    routed = [{"message_id": mail["id"], "routed_at": mail["received_at"]} for mail in message_rows]
    db.execute(insert(messages).values(inbox="reports", uid_validity=1), message_rows)
    db.execute(insert(routings).values(feeds=[name], parts={name: [0]}), routed)
    db.execute(insert(deliveries).values(feed=name, **target), delivery_rows)
    db.execute(insert(due_times).values(feed=name), due_time_rows[-90:])
    recent = "".join(due_time_row["verdict"][0] for due_time_row in due_time_rows[-30:])
    db.execute(insert(feed_sla_states).values(feed=name, last_received_at=latest, recent=recent))
    if held:
        _hold_delivery(db, delivery_rows[-1]["id"])


def _hold_delivery(db, delivery_id):
    reason = f"Row 3, column price: '{PRIVATE_CELL}' is not a decimal."
    reason_fields = {"reason_code": "bad_value", "reason_row": 3, "reason_column": "price"}
    cell_quoting_fields = {"reason": reason, "notes": [f"Skipped the footer '{PRIVATE_CELL}'."]}
    statement = deliveries.update().where(deliveries.c.id == delivery_id)
    db.execute(statement.values(status="held", rows=None, **reason_fields, **cell_quoting_fields))
    row = {"position": 0, "sheet": "", "row": 3, "column": "price", "reason": "is not a decimal"}
    db.execute(
        insert(rejected_rows).values(delivery_id=delivery_id, value=f"={PRIVATE_CELL}", **row)
    )
