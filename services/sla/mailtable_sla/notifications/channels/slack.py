"""Sends a notification to a Slack incoming webhook."""

import json
from html import escape

from mailtable_sla.notifications.channels.http import post_json
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import NotificationTarget, SendSession


async def send_payload(
    session: SendSession, target: NotificationTarget, payload: NotificationPayload
) -> None:
    # `plain_text` disables markup. Escaping angle brackets disables mentions and links.
    text_objects = [
        {"type": "plain_text", "text": escape(line, quote=False)[:3000], "emoji": False}
        for line in payload.lines
    ]
    link = {"type": "mrkdwn", "text": f"<{payload.url}|Open in mailtable>"}
    message = {
        "text": payload.title,
        "blocks": [
            {"type": "header", "text": {"type": "plain_text", "text": payload.title[:150]}},
            *({"type": "section", "text": line} for line in text_objects),
            {"type": "context", "elements": [link]},
        ],
    }
    await post_json(session, target.address, json.dumps(message).encode())
