"""Reads the stored definitions into a `Catalog`."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from mailtable_core.definitions.catalog import (
    CATALOG_REVISION,
    DEFINITION_MODELS,
    Catalog,
    CatalogEntry,
    DefinitionKind,
    select_definition_model,
)
from mailtable_core.definitions.files.git_checkout import GitCheckout
from mailtable_core.state.counters import read_counter
from mailtable_core.state.tables.shared import definitions


def read_catalog(db: Connection, cached: Catalog) -> Catalog:
    """Return `cached` if it is current. Otherwise parse only the definitions that changed."""
    revision = read_counter(db, CATALOG_REVISION)
    if revision == cached.revision:
        return cached
    entries = {}
    by_kind: dict[DefinitionKind, dict[str, Any]] = {kind: {} for kind in DEFINITION_MODELS}
    for row in db.execute(select(definitions).order_by(definitions.c.name)):
        entry = cached.entries.get((row.kind, row.name))
        if entry is None or (entry.version, entry.created_at) != (row.version, row.created_at):
            definition = select_definition_model(row.kind, row.spec).model_validate(row.spec)
        else:
            definition = entry.definition
        # A definition's source can change without a new version.
        entries[row.kind, row.name] = CatalogEntry(
            definition,
            row.version,
            row.source,
            row.created_at,
            row.updated_at,
            row.source_directory,
            row.source_repository and GitCheckout(row.source_repository, Path(row.source_root)),
        )
        by_kind[row.kind][row.name] = definition
    return Catalog(revision, entries, by_kind["destinations"], by_kind["inboxes"], by_kind["feeds"])
