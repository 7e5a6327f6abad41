"""All stored definitions at one revision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from mailtable_core.definitions.base import Definition
from mailtable_core.definitions.destination import Destination
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.files.git_checkout import GitCheckout
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.definitions.inbox.graph import GraphInbox
from mailtable_core.definitions.inbox.imap import ImapInbox
from mailtable_core.errors import NotFoundError

DefinitionKind = Literal["destinations", "inboxes", "feeds"]
DefinitionKey = tuple[DefinitionKind, str]  # The kind and the name.
# Each kind's default model. `select_definition_model` returns the one for a given spec.
DEFINITION_MODELS: dict[DefinitionKind, type[Definition]] = {
    "destinations": Destination,
    "inboxes": ImapInbox,
    "feeds": Feed,
}
INBOX_MODELS: dict[str, type[Inbox]] = {"imap": ImapInbox, "graph": GraphInbox}
SINGULAR_KIND_NAMES: dict[DefinitionKind, str] = {
    "destinations": "destination",
    "inboxes": "inbox",
    "feeds": "feed",
}

# The name of both the counter that every change increments and the signal that it sends.
CATALOG_REVISION = "definitions"


def select_definition_model(kind: DefinitionKind, spec: Mapping[str, Any]) -> type[Definition]:
    """Return the model that validates `spec`. The default model rejects an unknown `type`."""
    if kind == "inboxes" and (model := INBOX_MODELS.get(str(spec.get("type")).lower())):
        return model
    return DEFINITION_MODELS[kind]


def list_definition_models(kind: DefinitionKind) -> list[type[Definition]]:
    return [*INBOX_MODELS.values()] if kind == "inboxes" else [DEFINITION_MODELS[kind]]


class CatalogEntry(NamedTuple):
    definition: Definition
    version: int
    source: str | None
    created_at: datetime
    updated_at: datetime
    source_directory: str | None = None
    source_checkout: GitCheckout | None = None


@dataclass(frozen=True, eq=False)
class Catalog:
    revision: int = 0
    entries: dict[DefinitionKey, CatalogEntry] = field(default_factory=dict)
    destinations: dict[str, Destination] = field(default_factory=dict)
    inboxes: dict[str, Inbox] = field(default_factory=dict)
    feeds: dict[str, Feed] = field(default_factory=dict)

    def get_entry(self, kind: DefinitionKind, name: str) -> CatalogEntry:
        if (kind, name) not in self.entries:
            raise NotFoundError(f"There is no {SINGULAR_KIND_NAMES[kind]} named {name}.")
        return self.entries[kind, name]

    def get_table_feeds(self, table_name: str) -> Mapping[str, Feed]:
        """Return the feeds whose `table` is `table_name`, in any case, schema or database."""
        return self._feeds_by_table_name.get(table_name.lower(), {})

    @cached_property
    def _feeds_by_table_name(self) -> dict[str, dict[str, Feed]]:
        feeds_by_table_name: dict[str, dict[str, Feed]] = {}
        for name, feed in self.feeds.items():
            feeds_by_table_name.setdefault(feed.table.lower(), {})[name] = feed
        return feeds_by_table_name
