"""Which feeds check their senders with DMARC, and resetting the passes that a feed learned."""

from dataclasses import dataclass

from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.queries.feed_authentication import FeedAuthentication, read_feed_authentication
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import DeleteDmarcPassesRequest


@dataclass(frozen=True)
class AuthenticationReset:
    feed: str
    deleted_domains: list[str]


async def list_feed_authentication(ctx: Context) -> list[FeedAuthentication]:
    """List how each feed checks its senders."""
    return list((await ctx.state.read(read_feed_authentication, await ctx.get_catalog())).values())


async def get_feed_authentication(ctx: Context, feed: str) -> FeedAuthentication:
    """Return how `feed` checks its senders."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("feeds", feed)
    return (await ctx.state.read(read_feed_authentication, catalog))[feed]


async def reset_authentication(
    ctx: Context, feed: str, domain: str | None = None
) -> AuthenticationReset:
    """Delete the DMARC passes that `feed` learned for `domain`, or for every domain.

    Held deliveries stay held until they are retried, because some may be forged.
    """
    before = await get_feed_authentication(ctx, feed)
    deleted_domains = await send_request(ctx, DeleteDmarcPassesRequest(feed, domain))
    if domain is not None and not deleted_domains:
        learned = ", ".join(entry.domain for entry in before.domains) or "none"
        raise NotFoundError(
            f"Feed {feed} has learned no DMARC pass for domain={domain!r}. "
            f"Learned domains: {learned}."
        )
    await record_audit_entry(ctx, "reset authentication", feed, domains=deleted_domains)
    return AuthenticationReset(feed, deleted_domains)
