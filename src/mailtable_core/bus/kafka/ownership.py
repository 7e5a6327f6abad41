"""Which installation owns the topics under a prefix.

Partition 0 of the installation topic is a log of claims. The first claim wins, so installations
that start at the same time agree on the owner. Only a takeover replaces it.
"""

from contextlib import suppress

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, select

from mailtable_contracts import MessageFetched
from mailtable_core.bus.kafka.admin import KafkaAdmin
from mailtable_core.bus.kafka.topics import INSTALLATION_TOPIC
from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.state.installation import get_installation_id
from mailtable_core.state.tables.router import routings
from mailtable_core.state.tables.shared import outbox


class ForeignTopicsError(PermanentError):
    def __init__(self, prefix: str) -> None:
        super().__init__(
            f"The Kafka topics with MAILTABLE_KAFKA_TOPIC_PREFIX={prefix!r} belong to another "
            "mailtable installation, and each would consume the other's events. Set "
            "MAILTABLE_KAFKA_TOPIC_PREFIX to an unused prefix, such as 'staging.', or "
            "MAILTABLE_DATABASE_URL to that installation's state. If its state is lost, run "
            "`mailtable adopt topics`."
        )


class Claim(BaseModel):
    installation_id: str
    is_takeover: bool = False


class TopicOwnership:
    def __init__(self, ctx: Context, admin: KafkaAdmin) -> None:
        self._ctx = ctx
        self._admin = admin
        self._installation_id: str | None = None

    async def require_ownership(self) -> None:
        """Claim the topics if they have no owner. Raise ForeignTopicsError if they have another."""
        installation_id = await self._get_installation_id()
        owner = await self._get_owner()
        if owner is None:
            if not await self._has_foreign_events():
                await self._append_claim(Claim(installation_id=installation_id))
            owner = await self._get_owner()
        if owner != installation_id:
            raise ForeignTopicsError(self._ctx.settings.kafka_topic_prefix)

    async def replace_owner(self) -> None:
        installation_id = await self._get_installation_id()
        await self._append_claim(Claim(installation_id=installation_id, is_takeover=True))

    async def _get_installation_id(self) -> str:
        self._installation_id = self._installation_id or await get_installation_id(self._ctx.state)
        return self._installation_id

    async def _has_foreign_events(self) -> bool:
        """Release 0.1.0 made no claim. Its topics have events that a new state never sent."""
        has_events = await self._admin.has_records(MessageFetched.topic)
        return has_events and not await self._ctx.state.read(_has_history)

    async def _get_owner(self) -> str | None:
        owner = None
        for value in await self._admin.read_records(INSTALLATION_TOPIC):
            with suppress(ValidationError):
                claim = Claim.model_validate_json(value)
                if owner is None or claim.is_takeover:
                    owner = claim.installation_id
        return owner

    async def _append_claim(self, claim: Claim) -> None:
        await self._admin.append_record(
            INSTALLATION_TOPIC, claim.installation_id.encode(), claim.model_dump_json().encode()
        )


def _has_history(db: Connection) -> bool:
    sent_events = select(outbox.c.id).where(outbox.c.sent_at.is_not(None))
    return bool(db.scalar(select(sent_events.exists() | select(routings.c.message_id).exists())))
