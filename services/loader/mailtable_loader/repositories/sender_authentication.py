"""Which domains have passed DMARC for a feed, and the check for mail that lacks that pass.

A learned pass only adds a requirement and never authorises a sender. Learning a shared domain
such as gmail.com is therefore safe.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, ScalarSelect, delete, func, select

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.sender_domains import get_organizational_domain
from mailtable_core.queries.mail.message_view import message_view
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.loader import authenticated_domains
from mailtable_core.statuses import ReasonCode
from mailtable_loader.models import Delivery
from mailtable_tables.errors import InvalidFileError

_domains = authenticated_domains.c


class DmarcPass(NamedTuple):
    feed: str
    address: str
    received_at: datetime


def select_first_pass_time(feed: ColumnElement[str] | str) -> ScalarSelect[datetime]:
    """Return `Delivery.first_dmarc_pass_at` as a column for a query on `message_view`."""
    address = func.lower(message_view.c.verified_address)
    is_in_domain = func.replace(address, "@", ".").endswith("." + _domains.domain)
    query = select(func.min(_domains.since)).where(_domains.feed == feed, is_in_domain)
    return query.correlate_except(authenticated_domains).scalar_subquery()


def check_authentication(feed: Feed, delivery: Delivery) -> InvalidFileError | None:
    """Return the reason to hold `delivery` if its sender may be forged."""
    if delivery.dmarc_result == "pass":
        return None
    code, fix = ReasonCode.AUTHENTICATION_MISSING, "Release the delivery if the mail is genuine."
    if delivery.dmarc_result == "fail":
        code, cause = (
            ReasonCode.AUTHENTICATION_FAILED,
            "The receiving server reports that DMARC failed",
        )
    elif feed.require_authentication:
        cause = "The mail has no DMARC pass and the feed sets require_authentication"
    elif delivery.first_dmarc_pass_at and delivery.first_dmarc_pass_at <= delivery.received_at:
        cause = "The mail lacks the DMARC pass of earlier mail from the same domain"
        fix += (
            " If the domain's mail no longer passes, check the inbox's authentication_server"
            f" or run `mailtable reset-authentication {delivery.feed}`."
        )
    else:
        return None
    if delivery.is_waived(code):
        return None
    return InvalidFileError(code, f"{cause}, so the sender may be forged. {fix}")


def record_passes(db: Connection, passes: Iterable[DmarcPass]) -> None:
    """Store the earliest pass for each feed and organizational domain."""
    first_pass_times: dict[tuple[str, str], datetime] = {}
    for feed, address, received_at in passes:
        key = (feed, get_organizational_domain(address))
        first_pass_times[key] = min(received_at, first_pass_times.get(key, received_at))
    if not first_pass_times:
        return
    insert = build_upsert(db, authenticated_domains)
    statement = insert.on_conflict_do_update(
        index_elements=["feed", "domain"],
        set_={"since": insert.excluded.since},
        where=insert.excluded.since < _domains.since,
    )
    rows = [
        {"feed": feed, "domain": domain, "since": since}
        for (feed, domain), since in sorted(first_pass_times.items())
    ]
    db.execute(statement, rows)


def delete_passes(db: Connection, feed: str, domain: str | None) -> list[str]:
    """Delete the passes that `feed` learned for `domain`, or for all. Return the domains."""
    statement = delete(authenticated_domains).where(_domains.feed == feed)
    if domain is not None:
        statement = statement.where(_domains.domain == get_organizational_domain(domain))
    return sorted(db.scalars(statement.returning(_domains.domain)))
