"""Sends a request to a service through the state database, and waits for the reply."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select

from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.rpc.base import REPLY_SIGNAL, REQUEST_SIGNAL, ResponseT, ServiceRequest
from mailtable_core.rpc.errors import ERRORS_BY_WIRE_NAME
from mailtable_core.state.signals import send_signal
from mailtable_core.state.tables.shared import requests

REPLY_POLL_INTERVAL_SECONDS = 0.1
# A client that crashes leaves its row behind. A later request deletes it after this period.
EXPIRED_REQUEST_RETENTION = timedelta(days=1)


async def send_request(
    ctx: Context, request: ServiceRequest[ResponseT], *, timeout_seconds: float | None = None
) -> ResponseT:
    """Return the response to `request`, or raise the handler's error.

    `timeout_seconds` defaults to that of the request's class.
    """
    if timeout_seconds is None:
        timeout_seconds = request.timeout_seconds
    request_id = str(uuid4())
    expires_at = datetime.now(UTC) + timedelta(seconds=timeout_seconds)
    reply_waiter = ctx.state.signals.create_waiter(REPLY_SIGNAL)
    await ctx.state.write(_insert_request, request_id, request, expires_at)
    try:
        while datetime.now(UTC) < expires_at:
            await reply_waiter.wait(REPLY_POLL_INTERVAL_SECONDS)
            if reply := await ctx.state.read(_read_reply, request_id):
                if "error" in reply:
                    raise ERRORS_BY_WIRE_NAME[reply["error"]](reply["text"])
                return request.parse_response(reply["answer"])
    finally:
        await ctx.state.execute(delete(requests).where(requests.c.id == request_id))
    raise TransientError(
        f"The {request.service} did not answer within {timeout_seconds:g} seconds. Is it running?"
    )


def _insert_request(
    db: Connection, request_id: str, request: ServiceRequest[Any], expires_at: datetime
) -> None:
    is_abandoned = requests.c.expires_at < expires_at - EXPIRED_REQUEST_RETENTION
    db.execute(delete(requests).where(is_abandoned))
    db.execute(
        insert(requests).values(
            id=request_id,
            service=request.service,
            kind=request.kind,
            arguments=request.serialize_arguments(),
            expires_at=expires_at,
        )
    )
    send_signal(db, REQUEST_SIGNAL)


def _read_reply(db: Connection, request_id: str) -> dict[str, Any] | None:
    query = select(requests.c.reply).where(requests.c.id == request_id)
    reply: dict[str, Any] | None = db.scalar(query)
    return reply
