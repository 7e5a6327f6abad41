"""Sends a notification as an Adaptive Card to a Teams workflow."""

import json
from typing import Any

from mailtable_sla.notifications.channels.http import post_json
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import NotificationTarget, SendSession

# Angle brackets could form a mention, and double braces a date function.
_MARKUP_REPLACEMENTS = str.maketrans("<>{}", "‹›()")


def _build_paragraph(text: str, **style: str) -> dict[str, Any]:
    # A TextRun, unlike a TextBlock, is not read as Markdown.
    text_run = {"type": "TextRun", "text": text.translate(_MARKUP_REPLACEMENTS), **style}
    return {"type": "RichTextBlock", "inlines": [text_run]}


async def send_payload(
    session: SendSession, target: NotificationTarget, payload: NotificationPayload
) -> None:
    title = _build_paragraph(payload.title, weight="Bolder", size="Medium")
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "body": [title, *map(_build_paragraph, payload.lines)],
        "actions": [{"type": "Action.OpenUrl", "title": "Open in mailtable", "url": payload.url}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    await post_json(
        session,
        target.address,
        json.dumps({"type": "message", "attachments": [attachment]}).encode(),
    )
