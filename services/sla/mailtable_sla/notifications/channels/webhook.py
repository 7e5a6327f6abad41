"""Sends a notification as JSON, signed as Standard Webhooks specifies (standardwebhooks.com)."""

import hmac
from base64 import b64encode

from pydantic_core import to_json

from mailtable_core.definitions.feed.notification_targets import decode_signing_key
from mailtable_core.errors import PermanentError
from mailtable_sla.notifications.channels.http import post_json
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import NotificationTarget, SendSession


def build_signature_headers(
    secret: str, message_id: str, timestamp: int, body: bytes
) -> dict[str, str]:
    try:
        key = decode_signing_key(secret, "signing secret")
    except ValueError as error:
        raise PermanentError(f"The {error}.") from None
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }


async def send_payload(
    session: SendSession, target: NotificationTarget, payload: NotificationPayload
) -> None:
    secret = await session.resolve_signing_secret(target)
    body = to_json(payload.event or payload)
    headers = build_signature_headers(secret, payload.id, int(session.ctx.now().timestamp()), body)
    await post_json(session, target.address, body, headers)
