"""Destination checks, DDL generation, table incidents and the ledger audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from mailtable_core.context import Context
from mailtable_core.definitions.destination import DatabaseEngine, parse_database_engine
from mailtable_core.errors import PermanentError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import (
    AcknowledgeIncidentsRequest,
    CheckDestinationRequest,
    CheckSchemaRequest,
    GenerateDdlRequest,
    RunAuditRequest,
)
from mailtable_core.rpc.messages import (
    AuditReport,
    DestinationCheck,
)


@dataclass(frozen=True)
class DestinationAddress:
    """The parts of a destination's URL that are not credentials."""

    engine: DatabaseEngine
    host: str | None = None
    database: str | None = None


async def find_destination_address(ctx: Context, name: str) -> DestinationAddress | None:
    """Return None if the URL is a reference that this process cannot read."""
    catalog = await ctx.get_catalog()
    catalog.get_entry("destinations", name)
    try:
        url = ctx.cipher.resolve_secret(catalog.destinations[name].url)
        engine, parts = parse_database_engine(url), urlsplit(url)
    except (PermanentError, ValueError):
        return None
    if "@" in parts.path + parts.query + parts.fragment:
        return DestinationAddress(engine)  # An unescaped password may extend into these parts.
    host = parts.netloc.rpartition("@")[2]
    return DestinationAddress(engine, host or None, unquote(parts.path[1:]) or None)


async def check_destination(ctx: Context, name: str) -> DestinationCheck:
    """Connect, and check without writing that the feeds are compatible with their tables."""
    (await ctx.get_catalog()).get_entry("destinations", name)
    return await send_request(ctx, CheckDestinationRequest(name))


async def check_schema_exists(ctx: Context, destination: str, schema: str) -> bool:
    (await ctx.get_catalog()).get_entry("destinations", destination)
    return await send_request(ctx, CheckSchemaRequest(destination, schema))


async def generate_ddl(ctx: Context, feeds: Sequence[str] = (), *, user: str | None = None) -> str:
    """Return SQL for the feeds' tables, the ledger and the least grants. Default: every feed."""
    catalog = await ctx.get_catalog()
    for name in feeds:
        catalog.get_entry("feeds", name)
    return await send_request(ctx, GenerateDdlRequest(list(feeds or catalog.feeds), user))


async def acknowledge_table_changes(ctx: Context, feed: str) -> int:
    """Accept the feed's table as it is, and clear its incidents. Return how many there were."""
    (await ctx.get_catalog()).get_entry("feeds", feed)
    incident_count = await send_request(ctx, AcknowledgeIncidentsRequest(feed))
    if incident_count:
        await record_audit_entry(ctx, "acknowledge table changes", feed, incidents=incident_count)
    return incident_count


async def run_audit(ctx: Context, *, feed: str | None = None, repair: bool = False) -> AuditReport:
    """Reconcile messages, deliveries, originals and ledgers. `repair` reloads what is lacking."""
    if feed:
        (await ctx.get_catalog()).get_entry("feeds", feed)
    report = await send_request(ctx, RunAuditRequest(feed=feed, repair=repair))
    if repair:
        await record_audit_entry(ctx, "audit and repair", feed or "", findings=len(report.findings))
    return report
