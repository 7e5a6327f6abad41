"""Routes each message once when it is collected, and again on a replay request."""

import logging
from functools import partial

from sqlalchemy import Connection

from mailtable_contracts import Event, MessageFetched
from mailtable_core.queries.mail.routing_inputs import read_match_inputs
from mailtable_core.rpc.base import bind_handler
from mailtable_core.runtime.service import EventHandler, RequestHandlers, Service
from mailtable_router.matcher import RoutingDecision, match_feeds
from mailtable_router.repository import (
    record_new_decisions,
)

log = logging.getLogger(__name__)


class RouterService(Service):
    def get_event_handlers(self) -> dict[type[Event], EventHandler]:
        return {MessageFetched: self.route_messages}

    def get_request_handlers(self) -> RequestHandlers:
        # Imported on the first request: most runs receive none.
        from mailtable_core.rpc.router_requests import ReplayMessagesRequest
        from mailtable_router.replay import replay_messages

        return bind_handler(ReplayMessagesRequest, partial(replay_messages, self.ctx))

    async def route_messages(self, events: list[MessageFetched]) -> None:
        catalog = await self.ctx.get_catalog()

        def record_decisions(db: Connection) -> list[RoutingDecision]:
            messages = read_match_inputs(db, [event.message_id for event in events])
            decisions = [match_feeds(catalog, message) for message in messages]
            return record_new_decisions(db, decisions, self.ctx.now())

        for decision in await self.ctx.state.write(record_decisions):
            if not decision.matches:
                self.ctx.run_stats["unmatched"] += 1
            log_fields = {"message_id": decision.message.id, "feeds": list(decision.matches)}
            log.info("message_routed", extra=log_fields)
