"""Validates and stores an edit of the definitions atomically."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, insert, update

from mailtable_core.context import Context
from mailtable_core.definitions.base import Definition
from mailtable_core.definitions.catalog import (
    CATALOG_REVISION,
    SINGULAR_KIND_NAMES,
    Catalog,
    DefinitionKey,
    DefinitionKind,
)
from mailtable_core.definitions.destination import Destination, parse_database_engine
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.files.file_set import FileLocation
from mailtable_core.definitions.files.yaml_file import Drafts
from mailtable_core.definitions.relations import find_relation_problems
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.definitions.secret_placeholders import find_shared_placeholders
from mailtable_core.definitions.validation import (
    dump_spec,
    encrypt_secrets,
    validate_definition,
)
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.maintenance.inbox_cleanup import delete_inbox_state
from mailtable_core.operations import audit_log
from mailtable_core.operations.definitions.ownership import get_stored_location
from mailtable_core.state.counters import increment_counter, read_counter
from mailtable_core.state.signals import send_signal
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables import console
from mailtable_core.state.tables.shared import definitions
from mailtable_core.text import format_count

Rows = list[dict[str, Any]]
MAX_SAVE_ATTEMPTS = 10


@dataclass(frozen=True)
class CatalogEdit:
    drafts: Drafts = field(default_factory=dict)
    removals: Sequence[DefinitionKey] = ()
    # The file of each draft that comes from one, and of other definitions whose file has moved.
    locations: Mapping[DefinitionKey, FileLocation] = field(default_factory=dict)


@dataclass(frozen=True)
class DefinitionChange:
    kind: DefinitionKind
    name: str
    action: Literal["create", "update", "delete", "unchanged"]
    # Each changed key's old and new value. Stored secrets are redacted.
    differences: dict[str, tuple[Any, Any]]


class _CatalogConflictError(Exception):
    pass


async def save_definitions(
    ctx: Context, build_edit: Callable[[Catalog], CatalogEdit], *, dry_run: bool = False
) -> list[DefinitionChange]:
    """Validate and store `build_edit(catalog)`. Retry if the catalog changes concurrently."""
    for _ in range(MAX_SAVE_ATTEMPTS):
        catalog = await ctx.get_catalog()
        edit = build_edit(catalog)
        changes, definition_rows = _compute_changes(ctx, catalog, edit)
        audit_rows = [
            _build_audit_row(ctx, change, edit)
            for change in changes
            if change.action != "unchanged"
        ]
        source_rows = list(_iter_changed_sources(catalog, edit))
        with suppress(_CatalogConflictError):
            if (audit_rows or source_rows) and not dry_run:
                await ctx.state.write(
                    _store_edit,
                    catalog,
                    edit,
                    definition_rows=definition_rows,
                    source_rows=source_rows,
                    audit_rows=audit_rows,
                    now=ctx.now(),
                )
            return changes
    raise ConflictError(
        f"The definitions were changed concurrently {MAX_SAVE_ATTEMPTS} times. Try again."
    )


def _compute_changes(
    ctx: Context, catalog: Catalog, edit: CatalogEdit
) -> tuple[list[DefinitionChange], Rows]:
    """Return the changes that `edit` makes, and the rows to upsert."""
    changes, definition_rows = [], []
    for (kind, name), definition in _validate_edit(ctx, catalog, edit).items():
        entry = catalog.entries.get((kind, name))
        previous = entry.definition if entry else None
        old_spec = dump_spec(previous) if previous else {}
        new_spec = dump_spec(encrypt_secrets(ctx.cipher, definition, previous))
        is_from_file = (kind, name) in edit.locations
        if entry and new_spec == old_spec and is_from_file == (entry.source is not None):
            changes.append(DefinitionChange(kind, name, "unchanged", {}))
            continue
        differences = _diff_specs(kind, old_spec, new_spec)
        changes.append(DefinitionChange(kind, name, "update" if entry else "create", differences))
        version = entry.version + 1 if entry else 1
        definition_rows.append({"kind": kind, "name": name, "spec": new_spec, "version": version})
    changes += [DefinitionChange(kind, name, "delete", {}) for kind, name in edit.removals]
    return changes, definition_rows


def _validate_edit(
    ctx: Context, catalog: Catalog, edit: CatalogEdit
) -> dict[DefinitionKey, Definition]:
    stored = {key: entry.definition for key, entry in catalog.entries.items()}
    edited, problems = {}, list[DefinitionProblem]()
    for key, draft in edit.drafts.items():
        try:
            edited[key] = definition = validate_definition(*key, draft, stored.get(key))
        except InvalidDefinitionsError as error:
            problems += error.problems
            continue
        if isinstance(definition, Destination) and (
            message := _check_destination_engine(
                ctx, definition, is_from_file=key in edit.locations
            )
        ):
            problems.append(DefinitionProblem((*key, "url"), message))
    problems += find_shared_placeholders(edited)
    removals = set(edit.removals)
    resulting = {key: value for key, value in (stored | edited).items() if key not in removals}
    if not problems and (conflict := next(_find_removal_conflicts(edit.removals, resulting), None)):
        raise ConflictError(conflict)
    if problems := problems or list(find_relation_problems(resulting)):
        raise InvalidDefinitionsError(problems)
    return edited


def _check_destination_engine(
    ctx: Context, destination: Destination, *, is_from_file: bool
) -> str | None:
    try:
        engine = parse_database_engine(ctx.cipher.resolve_secret(destination.url))
    except PermanentError:  # A reference may be readable only where the loader runs.
        return None
    except ValueError as error:
        return str(error)
    if engine == "sqlite" and (ctx.settings.kafka_servers or not is_from_file):
        return "SQLite works only on one machine and from a file; use Postgres or MySQL"
    return None


def _find_removal_conflicts(
    removals: Sequence[DefinitionKey], remaining: Mapping[DefinitionKey, Definition]
) -> Iterator[str]:
    feeds = [feed for feed in remaining.values() if isinstance(feed, Feed) and feed.active]
    for kind, name in removals:
        feed_count = 0
        if kind == "inboxes":
            feed_count = sum(name in feed.inbox for feed in feeds)
        elif kind == "destinations":
            feed_count = sum(name == feed.destination for feed in feeds)
        if feed_count:
            yield (
                f"{SINGULAR_KIND_NAMES[kind]} has {format_count(feed_count, 'active feed')}; "
                "deactivate them or repoint them before deleting"
            )


def _iter_changed_sources(catalog: Catalog, edit: CatalogEdit) -> Iterator[dict[str, Any]]:
    for (kind, name), location in edit.locations.items():
        entry = catalog.entries.get((kind, name))
        if entry is None or get_stored_location(entry) != location:
            yield {
                "key_kind": kind,
                "key_name": name,
                "source": str(location.path),
                "source_directory": location.directory and str(location.directory),
                "source_repository": location.repository,
                "source_root": location.checkout and str(location.checkout.root),
            }


def _build_audit_row(ctx: Context, change: DefinitionChange, edit: CatalogEdit) -> dict[str, Any]:
    location = edit.locations.get((change.kind, change.name))
    file = str(location.path) if location else None
    action = f"{change.action} {SINGULAR_KIND_NAMES[change.kind]}"
    return audit_log.build_audit_row(
        ctx, action, change.name, changes=change.differences, file=file
    )


def _store_edit(
    db: Connection,
    catalog: Catalog,
    edit: CatalogEdit,
    *,
    definition_rows: Rows,
    source_rows: Rows,
    audit_rows: Rows,
    now: datetime,
) -> None:
    increment_counter(db, CATALOG_REVISION)
    if read_counter(db, CATALOG_REVISION) != catalog.revision + 1:
        raise _CatalogConflictError
    if definition_rows:
        statement = build_upsert(db, definitions).values(created_at=now, updated_at=now)
        updated_columns = {
            key: statement.excluded[key] for key in ("spec", "version", "updated_at")
        }
        db.execute(
            statement.on_conflict_do_update(index_elements=["kind", "name"], set_=updated_columns),
            definition_rows,
        )
    if source_rows:
        db.execute(
            update(definitions).filter_by(kind=bindparam("key_kind"), name=bindparam("key_name")),
            source_rows,
        )
    for kind, name in edit.removals:
        db.execute(delete(definitions).filter_by(kind=kind, name=name))
        if kind == "inboxes":
            delete_inbox_state(db, name)
    if audit_rows:
        db.execute(insert(console.audit_log), audit_rows)
    send_signal(db, CATALOG_REVISION)


def _diff_specs(
    kind: DefinitionKind, old_spec: dict[str, Any], new_spec: dict[str, Any]
) -> dict[str, tuple[Any, Any]]:
    def get_redacted_value(spec: dict[str, Any], key: str) -> Any:
        secrets = find_secret_values(kind, spec)
        sealed_keys = [name for name, value in secrets.items() if "sealed" in value]
        return replace_secret_values(spec, dict.fromkeys(sealed_keys, "(secret)")).get(key)

    return {
        key: (get_redacted_value(old_spec, key), get_redacted_value(new_spec, key))
        for key in old_spec | new_spec
        if old_spec.get(key) != new_spec.get(key)
    }
