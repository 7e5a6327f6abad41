"""Reloads stored originals with a feed's current definition. The loader runs the job."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from sqlalchemy import select

from mailtable_core.context import Context
from mailtable_core.errors import NotFoundError, PermanentError, TransientError
from mailtable_core.operations.audit_log import record_audit_entry
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.loader_requests import StartReloadRequest
from mailtable_core.rpc.messages import MAX_DELIVERIES_PER_REQUEST
from mailtable_core.rpc.reload_jobs import (
    STALLED_JOB_TIMEOUT_SECONDS,
    ReloadJob,
    ReloadRequest,
    ReloadResult,
)
from mailtable_core.state.tables.loader import deliveries, reloads
from mailtable_core.statuses import FINAL_RELOAD_STATUSES

_MAX_POLL_INTERVAL_SECONDS = 0.5


ProgressCallback = Callable[[ReloadJob], None]


async def reload(
    ctx: Context,
    delivery_ids: Sequence[str] = (),
    *,
    feed: str | None = None,
    since: datetime | None = None,
    dry_run: bool = False,
    allow_data_loss: bool = False,
    on_progress: ProgressCallback | None = None,
) -> ReloadResult:
    """Run a reload and wait for it. If it raises PermanentError, the table is unchanged."""
    job_id = await start_reload(
        ctx, delivery_ids, feed=feed, since=since, dry_run=dry_run, allow_data_loss=allow_data_loss
    )
    return await wait_for_result(ctx, job_id, on_progress)


async def start_reload(
    ctx: Context,
    delivery_ids: Sequence[str] = (),
    *,
    feed: str | None = None,
    since: datetime | None = None,
    dry_run: bool = False,
    allow_data_loss: bool = False,
) -> str:
    """Queue a reload of `delivery_ids`, or of the deliveries of `feed`. Return the job's id."""
    if delivery_ids and since:
        raise PermanentError("Give either delivery ids or `since`, not both.")
    if delivery_ids:
        feed = await _get_common_feed(ctx, delivery_ids, feed)
    if not feed:
        raise PermanentError("Give the ids of the deliveries to reload, or a feed.")
    (await ctx.get_catalog()).get_entry("feeds", feed)
    if since and not since.tzinfo:
        since = since.replace(tzinfo=UTC)
    request = ReloadRequest(
        feed=feed,
        delivery_ids=list(delivery_ids),
        since=since,
        dry_run=dry_run,
        allow_data_loss=allow_data_loss,
    )
    job_id = await send_request(ctx, StartReloadRequest(request))
    if not dry_run:
        options = {"since": since, "allow_data_loss": allow_data_loss or None}
        await record_audit_entry(
            ctx, "reload", feed, deliveries=list(delivery_ids) or None, **options
        )
    return job_id


async def get_reload_job(ctx: Context, job_id: str) -> ReloadJob:
    rows = await ctx.state.fetch_rows(select(reloads).where(reloads.c.id == job_id))
    if not rows:
        raise NotFoundError(f"There is no reload {job_id}.")
    return ReloadJob.from_row(rows[0]._asdict())


async def wait_for_job(
    ctx: Context,
    job_id: str,
    *,
    timeout_seconds: float = math.inf,
    on_progress: ProgressCallback | None = None,
) -> ReloadJob:
    """Return the job once it has finished, or unfinished after `timeout_seconds`."""
    poll_interval, deadline = 0.01, time.monotonic() + timeout_seconds
    last_update, last_update_time = None, time.monotonic()
    while (job := await get_reload_job(ctx, job_id)).status not in FINAL_RELOAD_STATUSES:
        if time.monotonic() > deadline:
            break
        if job.updated_at != last_update:
            last_update, last_update_time = job.updated_at, time.monotonic()
        if job.error or time.monotonic() - last_update_time > STALLED_JOB_TIMEOUT_SECONDS:
            cause = job.error or f"No loader heartbeat for {STALLED_JOB_TIMEOUT_SECONDS} seconds."
            raise TransientError(
                f"{cause} Reload {job_id[:8]} is {job.status}. The loader completes or cancels it "
                "before it loads the table again."
            )
        if on_progress:
            on_progress(job)
        await asyncio.sleep(poll_interval)
        poll_interval = min(_MAX_POLL_INTERVAL_SECONDS, poll_interval * 1.3)
    return job


async def wait_for_result(
    ctx: Context, job_id: str, on_progress: ProgressCallback | None = None
) -> ReloadResult:
    job = await wait_for_job(ctx, job_id, on_progress=on_progress)
    job.raise_if_unsuccessful()
    assert job.result
    return job.result


async def _get_common_feed(ctx: Context, delivery_ids: Sequence[str], feed: str | None) -> str:
    if len(delivery_ids) > MAX_DELIVERIES_PER_REQUEST:
        raise PermanentError(
            f"Give at most {MAX_DELIVERIES_PER_REQUEST:,} delivery ids, or reload the feed."
        )
    query = select(deliveries.c.id, deliveries.c.feed).where(deliveries.c.id.in_(delivery_ids))
    rows = await ctx.state.fetch_rows(query)
    if unknown_ids := set(delivery_ids) - {row.id for row in rows}:
        raise NotFoundError(f"There is no delivery {min(unknown_ids)}.")
    feeds = sorted({row.feed for row in rows} | ({feed} if feed else set()))
    if len(feeds) > 1:
        raise PermanentError(
            f"A reload covers one feed, not {' and '.join(feeds)}. Run one for each."
        )
    return str(feeds[0])
