"""Part of revision 0002: DMARC passes are stored by domain instead of by address."""

from datetime import datetime

import sqlalchemy as sa
from alembic import op

from mailtable_core.definitions.sender_domains import get_organizational_domain
from mailtable_core.state.tables.base import UtcDateTime


def group_passes_by_domain() -> None:
    """Keep the old table, which loaders of release 0.1.0 use until they are replaced."""
    domains = op.create_table(
        "mailtable_authenticated_domains",
        sa.Column("feed", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=False),
        sa.Column("since", UtcDateTime(), nullable=False),
        sa.PrimaryKeyConstraint("feed", "domain"),
    )
    senders = sa.table(
        "mailtable_authenticated_senders",
        sa.column("feed"),
        sa.column("sender"),
        sa.column("since", UtcDateTime()),
    )
    first_pass_times: dict[tuple[str, str], datetime] = {}
    for feed, sender, since in op.get_bind().execute(sa.select(senders).order_by("since")):
        first_pass_times.setdefault((feed, get_organizational_domain(sender)), since)
    rows = [
        {"feed": feed, "domain": domain, "since": since}
        for (feed, domain), since in first_pass_times.items()
    ]
    op.bulk_insert(domains, rows)
