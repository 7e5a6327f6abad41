"""Whether mail is being collected from an inbox."""

from datetime import datetime

from sqlalchemy import Connection, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.health.problems import (
    STALL_TIMEOUT,
    HealthProblem,
    ProblemCode,
    Severity,
    format_time,
)
from mailtable_core.queries.inboxes import compute_next_poll_time, read_ingestion_paused
from mailtable_core.state.tables.collector import Checkpoint, checkpoints


def read_checkpoints(db: Connection, catalog: Catalog) -> dict[str, Checkpoint]:
    """Return the checkpoint of every defined inbox; an empty one before its first poll."""
    stored = {row.inbox: Checkpoint(**row._asdict()) for row in db.execute(select(checkpoints))}
    return {name: stored.get(name) or Checkpoint(name) for name in catalog.inboxes}


def read_inbox_problems(
    db: Connection, catalog: Catalog, now: datetime, *, email_enabled: bool
) -> dict[str, HealthProblem]:
    """Return the problem of each inbox from which no mail is being collected."""
    is_paused = read_ingestion_paused(db, email_enabled=email_enabled)
    return {
        name: problem
        for name, checkpoint in read_checkpoints(db, catalog).items()
        if (problem := _diagnose_inbox(catalog, checkpoint, now, is_paused=is_paused))
    }


def _diagnose_inbox(
    catalog: Catalog, checkpoint: Checkpoint, now: datetime, *, is_paused: bool
) -> HealthProblem | None:
    name = checkpoint.inbox
    inbox = catalog.inboxes[name]

    def build_problem(
        code: ProblemCode, severity: Severity, message: str, fix: str, since: datetime | None = None
    ) -> HealthProblem:
        return HealthProblem(code, severity, message, fix, f"inboxes/{name}", since, inbox=name)

    if not inbox.enabled:
        message = f"Inbox {name} is disabled, so no mail is collected."
        fix = "Set `enabled: true` on the inbox, or deactivate its feeds."
        return build_problem("inbox_disabled", "warning", message, fix)
    if is_paused:
        message = f"Ingestion is paused, so no mail is collected from inbox {name}."
        fix = "Run `mailtable resume`, and check that MAILTABLE_EMAIL_ENABLED is not false."
        return build_problem("ingestion_paused", "warning", message, fix)
    if checkpoint.failure:
        message = f"Inbox {name} is failing: {checkpoint.failure}"
        fix = f"Correct the cause, then run `mailtable test-poll {name}`."
        if checkpoint.paused:
            fix = f"Run `mailtable rescan {name}`."
        return build_problem("inbox_failing", "error", message, fix, checkpoint.failing_since)
    created_at = catalog.get_entry("inboxes", name).created_at
    last_active_at = max(
        filter(None, (created_at, checkpoint.last_attempt_at, checkpoint.last_success_at))
    )
    due_at = compute_next_poll_time(inbox, checkpoint, last_active_at)
    if due_at + STALL_TIMEOUT < now:
        message = f"Inbox {name} was due a poll at {format_time(due_at)}. Is the collector running?"
        fix = "Start the collector: `mailtable run`."
        return build_problem("inbox_not_polled", "warning", message, fix, due_at)
    return None
