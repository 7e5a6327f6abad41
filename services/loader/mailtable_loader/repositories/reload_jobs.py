"""Reload jobs in state. An unfinished job runs before any other write to its table."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, delete, insert, select, update

from mailtable_core.state.tables.loader import reloads
from mailtable_core.statuses import FINAL_RELOAD_STATUSES, ReloadStatus
from mailtable_loader.models import TargetTable
from mailtable_loader.repositories.delivery_queue import (
    build_target_filter,
    build_target_parameter_filter,
)

if TYPE_CHECKING:
    from mailtable_core.rpc.reload_jobs import ReloadJob, ReloadRequest

# A result can quote a cell, so it is not kept for long.
JOB_RETENTION = timedelta(days=7)

_job = reloads.c
_is_unfinished = _job.status.not_in([status.value for status in FINAL_RELOAD_STATUSES])
_NEXT_JOB_QUERY = (
    select(reloads)
    .where(_is_unfinished, build_target_parameter_filter(reloads))
    .order_by(_job.created_at)
    .limit(1)
)


def create_job(db: Connection, request: "ReloadRequest", target: TargetTable, now: datetime) -> str:
    db.execute(delete(reloads).where(~_is_unfinished, _job.updated_at < now - JOB_RETENTION))
    job_id = str(uuid4())
    db.execute(
        insert(reloads).values(
            id=job_id,
            **target.to_columns(),
            request=to_jsonable_python(request),
            status=ReloadStatus.QUEUED.value,
            created_at=now,
            updated_at=now,
        )
    )
    return job_id


def get_next_job(db: Connection, target: TargetTable) -> "ReloadJob | None":
    row = db.execute(_NEXT_JOB_QUERY, target.to_columns()).first()
    if row is None:
        return None
    from mailtable_core.rpc.reload_jobs import ReloadJob  # Slow to import, and rarely needed.

    return ReloadJob.from_row(row._asdict())


def list_job_targets(db: Connection) -> list[TargetTable]:
    query = select(_job.destination, _job.table_schema, _job.table_name).where(_is_unfinished)
    return [TargetTable.from_columns(*row) for row in db.execute(query.distinct())]


def update_job(db: Connection, job_id: str, now: datetime, /, **values: Any) -> None:
    statement = update(reloads).where(_job.id == job_id)
    db.execute(statement.values(updated_at=now, **to_jsonable_python(values)))


def update_heartbeat(db: Connection, target: TargetTable, now: datetime) -> None:
    statement = update(reloads).where(_is_unfinished, build_target_filter(reloads, target))
    db.execute(statement.values(updated_at=now))
