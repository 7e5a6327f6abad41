"""Previews what an edit of a feed would do to its recent mail. Nothing is stored or written."""

from collections.abc import Sequence
from typing import Any

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.definitions.feed.sla_options import SlaOptions
from mailtable_core.definitions.files.yaml_file import Drafts
from mailtable_core.definitions.validation import dump_spec, encrypt_secrets, validate_definition
from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.crud import reject_secret_references
from mailtable_core.operations.id_prefix import resolve_id_prefix
from mailtable_core.queries.mail.routing_inputs import list_recent_senders
from mailtable_core.rpc.client import send_request
from mailtable_core.rpc.feed_impact import (
    DEFAULT_IMPACT_MESSAGES,
    MAX_IMPACT_MESSAGES,
    FeedImpact,
)
from mailtable_core.rpc.loader_requests import PreviewImpactRequest
from mailtable_core.state.tables.collector import messages

# These keys affect neither matching nor loading.
_KEYS_WITHOUT_IMPACT = frozenset(SlaOptions.model_fields)


async def preview_feed_impact(
    ctx: Context,
    name: str,
    spec: dict[str, Any],
    *,
    limit: int = DEFAULT_IMPACT_MESSAGES,
    message_ids: Sequence[str] = (),
    is_from_file: bool = False,
    timeout_seconds: float | None = None,
) -> FeedImpact:
    """Compare feed `name` with the draft `spec` on the latest `limit` messages that either matches.

    `message_ids` are compared in addition, however old they are. `spec` follows the rules of
    `put_definition`, unless `is_from_file`. The result may quote cells.
    """
    if not 1 <= limit <= MAX_IMPACT_MESSAGES or len(message_ids) > MAX_IMPACT_MESSAGES:
        raise PermanentError(
            f"An impact preview compares 1 to {MAX_IMPACT_MESSAGES} messages, "
            f"but limit={limit} and message_ids has {len(message_ids)}."
        )
    catalog = await ctx.get_catalog()
    if not is_from_file:
        _reject_new_secret_references(catalog, name, spec)
    request = PreviewImpactRequest(
        feed=name,
        spec=_build_stored_spec(ctx, catalog, name, spec),
        is_from_file=is_from_file,
        limit=limit,
        message_ids=[
            await resolve_id_prefix(ctx, messages, prefix, "message") for prefix in message_ids
        ],
    )
    return await send_request(ctx, request, timeout_seconds=timeout_seconds)


async def select_feeds_with_impact(ctx: Context, drafts: Drafts) -> dict[str, dict[str, Any]]:
    """Return the feeds in `drafts` whose matching or loading changes, if there is mail to try."""
    catalog, selected = await ctx.get_catalog(), {}
    for (kind, name), draft in drafts.items():
        if kind != "feeds":
            continue
        old_spec = dump_spec(catalog.feeds[name]) if name in catalog.feeds else {}
        new_spec = _build_stored_spec(ctx, catalog, name, draft)
        keys = (old_spec.keys() | new_spec.keys()) - _KEYS_WITHOUT_IMPACT
        if any(old_spec.get(key) != new_spec.get(key) for key in keys):
            inboxes = [*old_spec.get("inbox", ()), *new_spec["inbox"]]
            if await ctx.state.read(list_recent_senders, inboxes, limit=1):
                selected[name] = draft
    return selected


def _build_stored_spec(
    ctx: Context, catalog: Catalog, name: str, draft: dict[str, Any]
) -> dict[str, Any]:
    """Secrets are encrypted, because a request passes through the state database."""
    stored_feed = catalog.feeds.get(name)
    feed = validate_definition("feeds", name, draft, stored_feed)
    return dump_spec(encrypt_secrets(ctx.cipher, feed, stored_feed))


def _reject_new_secret_references(catalog: Catalog, name: str, spec: dict[str, Any]) -> None:
    """A draft may repeat the `env:` and `file:` references of the stored feed."""
    stored_spec = dump_spec(catalog.feeds[name]) if name in catalog.feeds else {}
    changed_keys = {key: value for key, value in spec.items() if value != stored_spec.get(key)}
    reject_secret_references({("feeds", name): changed_keys})
