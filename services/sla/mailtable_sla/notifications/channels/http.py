"""Posts JSON to a notification target."""

from collections.abc import Mapping
from datetime import timedelta
from http import HTTPStatus

from mailtable_core.errors import TransientError
from mailtable_core.net.retry_after import parse_retry_after
from mailtable_sla.notifications.errors import TargetGoneError, TargetThrottledError
from mailtable_sla.notifications.session import SendSession

# A mistaken Retry-After must not use up the retry period.
MAX_RETRY_AFTER = timedelta(hours=6)


async def post_json(
    session: SendSession, url: str, body: bytes, headers: Mapping[str, str] | None = None
) -> None:
    response = await session.get_http_client().send_request(
        "POST",
        url,
        headers={"Content-Type": "application/json", **(headers or {})},
        content=body,
        timeout_seconds=session.ctx.settings.send_seconds,
    )
    if response.ok:
        return
    message = f"The target answered {response.status}"
    if response.status == HTTPStatus.GONE:
        raise TargetGoneError(f"{message}: the webhook has been removed.")
    if 300 <= response.status < 400:
        raise TransientError(f"{message}, a redirect, which is never followed.")
    delay = timedelta(seconds=parse_retry_after(response.headers, session.ctx.now()))
    if delay or response.status == HTTPStatus.TOO_MANY_REQUESTS:
        raise TargetThrottledError(
            f"{message}, and asked for a pause.", min(delay, MAX_RETRY_AFTER)
        )
    raise TransientError(f"{message}.")
