"""The held files and breaches that were reported to a supplier."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, insert, update

from mailtable_core.queries.sla.supplier_issues import SupplierIssue
from mailtable_core.state.tables.sla import supplier_reports


def insert_reports(db: Connection, issues: Sequence[SupplierIssue], target_hash: str) -> None:
    rows = [{"subject_id": issue.id, "feed": issue.feed} for issue in issues]
    db.execute(insert(supplier_reports).values(target_hash=target_hash), rows)


def close_reports(db: Connection, issues: Sequence[SupplierIssue], now: datetime) -> None:
    if issues:
        statement = update(supplier_reports).where(supplier_reports.c.subject_id == bindparam("id"))
        db.execute(statement.values(closed_at=now), [{"id": issue.id} for issue in issues])
