"""Handles users' requests to snooze a feed and to send a test notification."""

from dataclasses import dataclass
from uuid import uuid4

from mailtable_core.context import Context
from mailtable_core.definitions.feed.sla_options import TARGET_KEYS
from mailtable_core.rpc.base import bind_handler
from mailtable_core.rpc.sla_requests import SendTestNotificationRequest, SnoozeFeedRequest
from mailtable_core.runtime.service import RequestHandlers
from mailtable_sla.notifications.queue import NotificationPayload
from mailtable_sla.notifications.session import SendSession
from mailtable_sla.notifications.smtp_oauth import SmtpTokenCache
from mailtable_sla.repositories.feed_states import store_snooze
from mailtable_sla.transaction import run_sla_transaction


@dataclass
class SlaRequestHandlers:
    ctx: Context
    smtp_tokens: SmtpTokenCache

    def bind_handlers(self) -> RequestHandlers:
        return bind_handler(
            SendTestNotificationRequest, self.send_test_notification
        ) | bind_handler(SnoozeFeedRequest, self.snooze_feed)

    async def snooze_feed(self, request: SnoozeFeedRequest) -> None:
        await run_sla_transaction(
            self.ctx,
            lambda transaction: store_snooze(
                transaction.db, request.feed, request.until, transaction.now
            ),
        )

    async def send_test_notification(self, request: SendTestNotificationRequest) -> None:
        feed, role = request.feed, request.role
        payload = NotificationPayload(
            id=str(uuid4()),
            type="test",
            timestamp=self.ctx.now(),
            feed=feed,
            feeds=[feed],
            title=f"A test for feed {feed}",
            lines=[f"This is a test of the feed's {TARGET_KEYS[role]}. No action is needed."],
            url="" if role == "supplier" else f"{self.ctx.settings.console_url}/feeds/{feed}",
        )
        catalog = await self.ctx.get_catalog()
        async with SendSession(self.ctx, catalog, self.smtp_tokens) as session:
            await session.send_notification(payload, role)
