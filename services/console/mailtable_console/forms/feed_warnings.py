"""What a user must confirm before the feed form is saved."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from mailtable_core.context import Context
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.errors import MailtableError
from mailtable_core.operations.definitions.impact import (
    preview_feed_impact,
    select_feeds_with_impact,
)
from mailtable_core.operations.destinations import check_schema_exists
from mailtable_core.rpc.feed_impact import FeedImpact

# A user waits for the impact preview, and must be able to save while the loader is down.
IMPACT_TIMEOUT_SECONDS = 20


@dataclass
class FeedWarnings:
    is_schema_missing: bool = False
    schema_check_error: str = ""  # Reported after saving, because no loaded data is at risk.
    impact: FeedImpact | None = None  # Set only if it is harmful or has warnings.
    impact_error: str = ""

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.is_schema_missing or self.impact or self.impact_error)


async def find_feed_warnings(
    ctx: Context, name: str, spec: dict[str, Any], stored_spec: dict[str, Any]
) -> FeedWarnings:
    """Check the draft `spec` against its destination and, for an edit, against recent mail."""
    warnings = FeedWarnings()
    destination, schema = spec.get("destination"), spec.get("schema")
    stored_location = (stored_spec.get("destination"), stored_spec.get("schema"))
    if destination and schema and (destination, schema) != stored_location:
        try:
            warnings.is_schema_missing = not await check_schema_exists(ctx, destination, schema)
        except MailtableError as error:
            warnings.schema_check_error = f"Schema {schema} could not be checked: {error}"
    if stored_spec and await select_feeds_with_impact(ctx, {("feeds", name): spec}):
        try:
            impact = await preview_feed_impact(
                ctx, name, spec, timeout_seconds=IMPACT_TIMEOUT_SECONDS
            )
        except InvalidDefinitionsError:
            raise
        except MailtableError as error:
            warnings.impact_error = str(error)
        else:
            warnings.impact = impact if impact.is_harmful or impact.warnings else None
    return warnings


def compute_spec_digest(spec: dict[str, Any]) -> str:
    """A confirmation names this digest, so that it does not cover a later edit of the form."""
    return hashlib.sha256(json.dumps(spec, sort_keys=True, default=str).encode()).hexdigest()
