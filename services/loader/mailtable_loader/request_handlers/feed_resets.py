"""Handles the requests that clear what the loader has recorded about a feed."""

from mailtable_core.context import Context
from mailtable_core.rpc.loader_requests import AcknowledgeIncidentsRequest, DeleteDmarcPassesRequest
from mailtable_loader.repositories.incidents import acknowledge_incidents
from mailtable_loader.repositories.sender_authentication import delete_passes


async def acknowledge_feed_incidents(ctx: Context, request: AcknowledgeIncidentsRequest) -> int:
    return await ctx.state.write(acknowledge_incidents, request.feed, ctx.now())


async def delete_dmarc_passes(ctx: Context, request: DeleteDmarcPassesRequest) -> list[str]:
    return await ctx.state.write(delete_passes, request.feed, request.domain)
