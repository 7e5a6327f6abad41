"""Selects the mail source for an inbox's `type`."""

from collections.abc import Callable
from typing import Any

from mailtable_collector.sources.base import InboxContext, MailSource
from mailtable_collector.sources.imap.source import ImapSource
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.context import Context
from mailtable_core.definitions.inbox.graph import GraphInbox


def _create_graph_source(
    inbox: InboxContext, definition: GraphInbox, tokens: OAuthTokenManager
) -> MailSource:
    from mailtable_collector.sources.graph.source import GraphSource  # httpx is slow to import.

    return GraphSource(inbox, definition, tokens)


# The second argument is the inbox's definition, as the model of its `type`.
SourceFactory = Callable[[InboxContext, Any, OAuthTokenManager], MailSource]

SOURCE_FACTORIES: dict[str, SourceFactory] = {"imap": ImapSource, "graph": _create_graph_source}


async def get_inbox_context(ctx: Context, inbox_name: str) -> InboxContext:
    catalog = await ctx.get_catalog()
    created_at = catalog.get_entry("inboxes", inbox_name).created_at
    return InboxContext(ctx, inbox_name, catalog.inboxes[inbox_name], created_at)


async def create_source(ctx: Context, tokens: OAuthTokenManager, inbox_name: str) -> MailSource:
    """Return an unopened source for the current definition of inbox `inbox_name`."""
    inbox = await get_inbox_context(ctx, inbox_name)
    return SOURCE_FACTORIES[inbox.definition.type](inbox, inbox.definition, tokens)
