"""Claims stored requests and runs their handlers."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, select, update

from mailtable_core.context import Context
from mailtable_core.errors import MailtableError, TransientError
from mailtable_core.rpc.base import REPLY_SIGNAL, REQUEST_SIGNAL
from mailtable_core.rpc.errors import ERRORS_BY_WIRE_NAME
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.runtime.retry import run_periodically
from mailtable_core.runtime.service import RequestHandlers
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables.shared import requests

log = logging.getLogger(__name__)

REQUEST_POLL_INTERVAL_SECONDS = 0.5


class _ClaimedRequest(NamedTuple):
    id: str
    service: str
    kind: str
    arguments: dict[str, Any]


async def serve_requests(
    ctx: Context, handler_getters: Mapping[str, Callable[[], RequestHandlers]]
) -> None:
    """Handle the requests for the given services until cancelled, each in its own task.

    A getter is called only for a request, so that a service can defer importing its handlers.
    """
    is_unclaimed = requests.c.service.in_(handler_getters) & requests.c.claimed_at.is_(None)

    async def dispatch_new_requests() -> float:
        is_pending = is_unclaimed & (requests.c.expires_at > datetime.now(UTC))
        # Read first, so that an idle service takes no write lock.
        if await ctx.state.fetch_rows(select(requests.c.id).where(is_pending)):
            for claimed in await ctx.state.write(_claim_requests, is_pending):
                tasks.create_task(_handle_request(ctx, handler_getters[claimed.service], claimed))
        return ctx.state.signals.get_poll_interval(REQUEST_POLL_INTERVAL_SECONDS)

    async with asyncio.TaskGroup() as tasks:
        waiter = ctx.state.signals.create_waiter(REQUEST_SIGNAL)
        await run_periodically("requests", dispatch_new_requests, waiter)


def _claim_requests(db: Connection, is_pending: ColumnElement[bool]) -> list[_ClaimedRequest]:
    statement = update(requests).where(is_pending).values(claimed_at=datetime.now(UTC))
    columns = [requests.c[name] for name in _ClaimedRequest._fields]
    return [_ClaimedRequest(*row) for row in db.execute(statement.returning(*columns))]


async def _handle_request(
    ctx: Context, get_handlers: Callable[[], RequestHandlers], claimed: _ClaimedRequest
) -> None:
    try:
        reply = {"answer": await _run_handler(get_handlers(), claimed)}
    except Exception as error:
        if not isinstance(error, MailtableError):
            log.exception("request_failed", extra={"kind": claimed.kind})
        wire_names = (name for name, cls in ERRORS_BY_WIRE_NAME.items() if isinstance(error, cls))
        reply = {"error": next(wire_names, "Unavailable"), "text": describe_error(error)}
    try:
        await ctx.state.write(_store_reply, claimed.id, reply)
    except TransientError:
        log.warning("reply_lost", extra={"kind": claimed.kind})


async def _run_handler(handlers: RequestHandlers, claimed: _ClaimedRequest) -> Any:
    """Return the handler's response as JSON data."""
    for request_type, handler in handlers.items():
        if request_type.kind == claimed.kind:
            request = request_type.parse_arguments(claimed.arguments)
            return request.serialize_response(await handler(request))
    raise TransientError(
        f"The {claimed.service} service has no handler for the request {claimed.kind!r}. "
        "Run the same mailtable version in every process."
    )


def _store_reply(db: Connection, request_id: str, reply: dict[str, Any]) -> None:
    db.execute(update(requests).where(requests.c.id == request_id).values(reply=reply))
    send_signal(db, REPLY_SIGNAL)
