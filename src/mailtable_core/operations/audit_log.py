"""The audit log. Each operation records its own entry, whichever interface calls it."""

from contextvars import ContextVar
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import insert, select

from mailtable_core.context import Context
from mailtable_core.state.tables.console import audit_log

# The console sets this to the principal, in the task that serves the request.
current_actor = ContextVar("actor", default="(command)")

# Postgres indexes no more than 2,704 bytes.
MAX_TARGET_CHARS = 500


@dataclass(frozen=True)
class AuditEntry:
    at: datetime
    actor: str
    action: str
    target: str
    detail: dict[str, Any]


async def record_audit_entry(ctx: Context, action: str, target: str = "", /, **detail: Any) -> None:
    await ctx.state.execute(
        insert(audit_log).values(build_audit_row(ctx, action, target, **detail))
    )


def build_audit_row(ctx: Context, action: str, target: str, /, **detail: Any) -> dict[str, Any]:
    """Return a row of the log. `detail` must hold no secret and no cell value."""
    detail_json = to_jsonable_python(
        {key: value for key, value in detail.items() if value is not None}
    )
    entry = AuditEntry(
        at=ctx.now(),
        actor=current_actor.get(),
        action=action,
        target=target[:MAX_TARGET_CHARS],
        detail=detail_json,
    )
    return vars(entry)


async def list_audit_entries(
    ctx: Context,
    *,
    target: str | None = None,
    actor: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[AuditEntry]:
    """Return entries, newest first."""
    query = select(*(audit_log.c[field.name] for field in fields(AuditEntry)))
    if target:
        query = query.where(audit_log.c.target == target)
    if actor:
        query = query.where(audit_log.c.actor == actor)
    query = query.order_by(audit_log.c.id.desc()).limit(limit).offset(offset)
    return [AuditEntry(*row) for row in await ctx.state.fetch_rows(query)]
