"""Polls an inbox once, outside its schedule, for `run --once` or on request."""

from contextlib import closing

from mailtable_collector.polling.poller import InboxPoller
from mailtable_collector.repositories import checkpoints
from mailtable_collector.repositories.checkpoints import PollTrigger
from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_collector.sources.registry import create_source
from mailtable_core.context import Context
from mailtable_core.runtime.expiring_semaphore import ExpiringSemaphore
from mailtable_core.text import format_count


async def poll_inbox_once(
    ctx: Context, tokens: OAuthTokenManager, download_limiter: ExpiringSemaphore, name: str
) -> str | None:
    """Poll the inbox `name` until it has no backlog. Return an error message, or None."""
    checkpoint = await ctx.state.read(checkpoints.read_checkpoint, name)
    if checkpoint.throttled_until and checkpoint.throttled_until > ctx.now():
        return f"Inbox {name}: {checkpoint.failure}"
    with closing(await create_source(ctx, tokens, name)) as source:
        poller = InboxPoller(source, download_limiter, PollTrigger.RUN_ONCE)
        await poller.run()
    if poller.error:
        return f"Inbox {name}: {checkpoints.describe_poll_error(poller.error)}"
    if poller.failed_count:
        return (
            f"Inbox {name}: {format_count(poller.failed_count, 'message')} could not be "
            "collected. See `mailtable messages --status problem`."
        )
    return None
