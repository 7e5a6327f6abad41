"""Sends consecutive notifications, with one HTTP connection and one read of the webhook secret."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Self

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.notification_targets import validate_target
from mailtable_core.definitions.feed.sla_options import TARGET_KEYS, TargetRole
from mailtable_core.errors import PermanentError
from mailtable_core.secrets import Secret
from mailtable_core.state.webhook_secret import get_or_create_webhook_secret
from mailtable_sla.notifications import channels
from mailtable_sla.notifications.errors import TargetGoneError
from mailtable_sla.notifications.queue import NotificationPayload, hash_address
from mailtable_sla.notifications.smtp_oauth import SmtpTokenCache

if TYPE_CHECKING:
    from mailtable_core.net.http_client import HttpClient


@dataclass(frozen=True, repr=False)
class NotificationTarget:
    role: TargetRole
    address: str  # A secret, which no error message may contain.
    signing_secret: Secret | None


class SendSession:
    def __init__(self, ctx: Context, catalog: Catalog, smtp_tokens: SmtpTokenCache) -> None:
        self.ctx = ctx
        self.smtp_tokens = smtp_tokens
        self._catalog = catalog
        self._http_client: HttpClient | None = None
        self._installation_secret: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._http_client:
            await self._http_client.aclose()

    async def send_notification(
        self, payload: NotificationPayload, role: TargetRole, queued_target_hash: str | None = None
    ) -> None:
        """Send `payload` to the feed's current target for `role`."""
        feed, key = self._catalog.feeds.get(payload.feed), TARGET_KEYS[role]
        # An inactive feed's table can still change, by an undo or a reload.
        if feed is None or not (feed.active or role == "on_loaded" or payload.type == "test"):
            raise TargetGoneError(f"Feed {payload.feed} has been deleted or made inactive.")
        if (configured_target := feed.get_notification_target(role)) is None:
            raise TargetGoneError(f"Feed {payload.feed} no longer has {key}.")
        kind, secret = configured_target
        address = self.ctx.cipher.resolve_secret(secret).strip()
        # One mail can cover several feeds, which a new contact of this feed may not supply.
        if role == "supplier" and queued_target_hash not in (None, hash_address(kind, address)):
            raise TargetGoneError(f"Feed {payload.feed} has another {key} now.")
        try:
            validate_target(kind, address)
        except ValueError as error:
            raise PermanentError(f"The {key} {error}.") from None
        target = NotificationTarget(role, address, feed.get_signing_secret(role))
        await import_module(f"{channels.__name__}.{kind}").send_payload(self, target, payload)

    def get_http_client(self) -> "HttpClient":
        if self._http_client is None:
            from mailtable_core.net.http_client import HttpClient  # httpx is slow to import.

            self._http_client = HttpClient(self.ctx.address_policy)
        return self._http_client

    async def resolve_signing_secret(self, target: NotificationTarget) -> str:
        ctx = self.ctx
        if target.signing_secret:
            return ctx.cipher.resolve_secret(target.signing_secret)
        if self._installation_secret is None:
            self._installation_secret = await get_or_create_webhook_secret(ctx.state, ctx.cipher)
        return self._installation_secret
