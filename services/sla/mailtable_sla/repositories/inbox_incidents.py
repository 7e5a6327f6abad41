"""Open inbox incidents. An inbox has at most one."""

from dataclasses import dataclass
from datetime import datetime
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from mailtable_core.state.tables.sla import inbox_incidents


@dataclass(frozen=True)
class InboxIncidentRow:
    inbox: str
    id: str
    since: datetime
    announced_at: datetime | None = None


def read_incidents(db: Connection) -> dict[str, InboxIncidentRow]:
    rows = db.execute(select(inbox_incidents))
    return {row.inbox: InboxIncidentRow(**row._asdict()) for row in rows}


def create_incident(db: Connection, inbox_name: str, now: datetime) -> InboxIncidentRow:
    row = InboxIncidentRow(inbox=inbox_name, id=str(uuid4()), since=now)
    db.execute(insert(inbox_incidents).values(vars(row)))
    return row


def mark_announced(db: Connection, incident_id: str, now: datetime) -> None:
    statement = update(inbox_incidents).where(inbox_incidents.c.id == incident_id)
    db.execute(statement.values(announced_at=now))


def delete_incident(db: Connection, incident_id: str) -> None:
    db.execute(delete(inbox_incidents).where(inbox_incidents.c.id == incident_id))
