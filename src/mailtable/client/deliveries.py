"""The client's methods that inspect and repair deliveries."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import date
from typing import TypeVar

from mailtable.client.base import BaseClient, convert_to_datetime
from mailtable_core.context import Context
from mailtable_core.errors import PermanentError
from mailtable_core.operations import deliveries, downloads
from mailtable_core.operations.deliveries import DeliveryDetail, DeliverySummary, RejectedRow
from mailtable_core.operations.id_prefix import resolve_delivery_id
from mailtable_core.operations.repair import bulk_actions, delivery_actions, reloads
from mailtable_core.rpc.reload_jobs import ReloadResult
from mailtable_core.statuses import DeliveryStatus

T = TypeVar("T")

DEFAULT_WAIT_SECONDS = 600
_LOAD_SERVICES = ("loader", "sla")
# The collector fetches an original again if it is no longer stored.
_RETRY_SERVICES = ("collector", *_LOAD_SERVICES)


class DeliveryMethods(BaseClient):
    def list_deliveries(
        self,
        *,
        feed: str | None = None,
        status: str | None = None,
        message_id: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[DeliverySummary]:
        """List deliveries, newest first. `status` is a status such as "loaded" or "held"."""
        if status is not None and status not in list(DeliveryStatus):
            raise PermanentError(
                f"status must be one of {', '.join(DeliveryStatus)}, not {status!r}."
            )
        return self._run(
            lambda ctx: deliveries.list_deliveries(
                ctx,
                feed=feed,
                status=DeliveryStatus(status) if status else None,
                message_id=message_id,
                limit=limit,
                offset=offset,
            )
        )

    def get_delivery(self, delivery_id: str) -> DeliveryDetail:
        """Return a delivery with its notes, row counts, rejected rows and allowed actions."""
        return self._run_with_ids(
            [delivery_id], lambda ctx, ids: deliveries.get_delivery(ctx, ids[0], limit=None)
        )

    def list_rejected_rows(self, delivery_id: str) -> list[RejectedRow]:
        """List a delivery's rejected rows, each with its column, value and reason."""
        return self._run_with_ids(
            [delivery_id], lambda ctx, ids: downloads.download_rejected_rows(ctx, ids[0])
        )

    def retry_deliveries(
        self,
        *delivery_ids: str,
        feed: str | None = None,
        all_held: bool = False,
        wait_seconds: float = DEFAULT_WAIT_SECONDS,
    ) -> list[DeliverySummary]:
        """Retry `delivery_ids`, the held deliveries of `feed`, or all held ones."""
        return self._run_with_ids(
            delivery_ids,
            lambda ctx, ids: delivery_actions.retry_deliveries(
                ctx, ids, feed=feed, all_held=all_held, wait_seconds=wait_seconds
            ),
            _RETRY_SERVICES,
        )

    def release_deliveries(
        self,
        *delivery_ids: str,
        replace_earlier: bool = False,
        wait_seconds: float = DEFAULT_WAIT_SECONDS,
    ) -> list[DeliverySummary]:
        """Load each delivery despite the one check that stopped it, oldest first."""
        return self._run_with_ids(
            delivery_ids,
            lambda ctx, ids: bulk_actions.release_deliveries(
                ctx, ids, replace_earlier=replace_earlier, wait_seconds=wait_seconds
            ),
            _RETRY_SERVICES,
        )

    def dismiss_deliveries(self, *delivery_ids: str) -> list[DeliverySummary]:
        """Withdraw deliveries that were not loaded."""
        return self._run_with_ids(delivery_ids, bulk_actions.dismiss_deliveries, _LOAD_SERVICES)

    def undo_delivery(self, delivery_id: str, *, allow_data_loss: bool = False) -> DeliverySummary:
        """Withdraw a loaded delivery, and make its table what it would be without it."""
        return self._run_with_ids(
            [delivery_id],
            lambda ctx, ids: delivery_actions.undo_delivery(
                ctx, ids[0], allow_data_loss=allow_data_loss
            ),
            _LOAD_SERVICES,
        )

    def reload_deliveries(
        self,
        *delivery_ids: str,
        feed: str | None = None,
        since: date | None = None,
        dry_run: bool = False,
        allow_data_loss: bool = False,
    ) -> ReloadResult:
        """Load stored originals again under the feed's present definition, without confirmation."""
        return self._run_with_ids(
            delivery_ids,
            lambda ctx, ids: reloads.reload(
                ctx,
                ids,
                feed=feed,
                since=convert_to_datetime(since),
                dry_run=dry_run,
                allow_data_loss=allow_data_loss,
            ),
            _LOAD_SERVICES,
        )

    def _run_with_ids(
        self,
        prefixes: Sequence[str],
        operation: Callable[[Context, list[str]], Awaitable[T]],
        services: Sequence[str] = (),
    ) -> T:
        async def resolve_and_run(ctx: Context) -> T:
            return await operation(
                ctx, [await resolve_delivery_id(ctx, prefix) for prefix in prefixes]
            )

        return self._run(resolve_and_run, services)
