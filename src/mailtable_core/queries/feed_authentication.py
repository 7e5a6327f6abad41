"""Which feeds check their senders with DMARC."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from mailtable_core.definitions.catalog import Catalog
from mailtable_core.state.tables.loader import authenticated_domains

# required: all mail needs a DMARC pass. learned: mail from `domains` needs one.
# unauthenticated: mail loads unless the receiving server reports a DMARC failure.
AuthenticationStatus = Literal["required", "learned", "unauthenticated"]


@dataclass(frozen=True)
class AuthenticatedDomain:
    domain: str  # Includes its subdomains.
    first_pass_at: datetime


@dataclass(frozen=True)
class FeedAuthentication:
    feed: str
    status: AuthenticationStatus
    domains: list[AuthenticatedDomain]


def read_feed_authentication(db: Connection, catalog: Catalog) -> dict[str, FeedAuthentication]:
    """Return every feed's authentication by feed name, in one query."""
    domains_by_feed: defaultdict[str, list[AuthenticatedDomain]] = defaultdict(list)
    for row in db.execute(select(authenticated_domains).order_by(authenticated_domains.c.domain)):
        domains_by_feed[row.feed].append(AuthenticatedDomain(row.domain, row.since))
    result = {}
    for name, feed in catalog.feeds.items():
        domains = domains_by_feed[name]
        status: AuthenticationStatus = "learned" if domains else "unauthenticated"
        if feed.require_authentication:
            status = "required"
        result[name] = FeedAuthentication(name, status, domains)
    return result
