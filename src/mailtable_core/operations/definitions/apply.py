"""Applies definitions files, from paths or from an upload."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import Catalog, DefinitionKind
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.files.file_set import (
    DefinitionsFileSet,
    FileLocation,
    read_file_set,
)
from mailtable_core.definitions.files.yaml_file import DefinitionsFile
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.definitions.secret_placeholders import is_secret_placeholder
from mailtable_core.errors import NotFoundError, PermanentError
from mailtable_core.operations.definitions.crud import (
    get_editable_version,
    reject_secret_references,
)
from mailtable_core.operations.definitions.ownership import (
    find_owned_definitions,
    get_stored_locations,
)
from mailtable_core.operations.definitions.save import (
    CatalogEdit,
    DefinitionChange,
    save_definitions,
)


@dataclass(frozen=True)
class ApplyResult:
    changes: list[DefinitionChange]
    # With `prune`: for each other file, the number of its stored definitions, which were kept.
    kept_counts: dict[str, int]


async def apply_upload(
    ctx: Context, content: bytes, *, dry_run: bool = False
) -> list[DefinitionChange]:
    """Create or update the definitions in an uploaded document, with the same rules as the API."""
    upload = DefinitionsFile(Path("document"), content)

    def build_edit(catalog: Catalog) -> CatalogEdit:
        resolved_drafts = {
            key: _replace_secret_placeholders(catalog, *key, spec) for key, spec in drafts.items()
        }
        reject_secret_references(resolved_drafts)
        for key in resolved_drafts.keys() & catalog.entries.keys():
            get_editable_version(catalog, *key)
        return CatalogEdit(resolved_drafts)

    try:
        drafts = await asyncio.to_thread(upload.read_drafts)
        return await save_definitions(ctx, build_edit, dry_run=dry_run)
    except InvalidDefinitionsError as error:
        lines = await asyncio.to_thread(upload.format_problems, error.problems)
        raise _build_apply_error(lines) from None


def _replace_secret_placeholders(
    catalog: Catalog, kind: DefinitionKind, name: str, spec: dict[str, Any]
) -> dict[str, Any]:
    """Replace exported secret placeholders with "", which keeps the stored secret."""
    entry = catalog.entries.get((kind, name))
    secret_keys = entry.definition.get_secrets() if entry else ()
    blanks = {
        key: ""
        for key, value in find_secret_values(kind, spec).items()
        if key in secret_keys and is_secret_placeholder(value, (kind, name, key))
    }
    return replace_secret_values(spec, blanks)


async def apply_file_set(
    ctx: Context,
    files: DefinitionsFileSet,
    *,
    prune: bool = False,
    prune_from: Sequence[Path] = (),
    dry_run: bool = False,
) -> ApplyResult:
    """Create or update the definitions in `files` atomically.

    `prune` deletes the definitions that were removed from `files`. `prune_from` also deletes those
    that were last applied from one of these files or directories and are not in `files`.
    """
    prune = prune or bool(prune_from)
    kept_counts: Counter[str] = Counter()

    def build_edit(catalog: Catalog) -> CatalogEdit:
        stored = get_stored_locations(catalog)
        locations = find_owned_definitions(stored, files)
        for path in map(Path.resolve, prune_from):
            matching = {key: old for key, old in stored.items() if old.path.is_relative_to(path)}
            if not matching:
                raise NotFoundError(
                    f"No stored definition was applied from {path}. "
                    "`mailtable apply --prune --dry-run` lists the paths of the other files."
                )
            locations = matching | locations
        removals = [key for key in stored if prune and key in locations and key not in files.drafts]
        kept_counts.clear()
        kept_counts.update(
            _format_source(old) for key, old in stored.items() if key not in locations
        )
        return CatalogEdit(files.drafts, removals, locations)

    try:
        changes = await save_definitions(ctx, build_edit, dry_run=dry_run)
    except InvalidDefinitionsError as error:
        raise _build_apply_error(files.format_problems(error.problems)) from None
    return ApplyResult(changes, dict(kept_counts) if prune else {})


async def apply_file(
    ctx: Context, path: Path, *, prune: bool = False, dry_run: bool = False
) -> list[DefinitionChange]:
    """Read and apply the one file or directory `path`."""
    return (await apply_file_set(ctx, read_file_set([path]), prune=prune, dry_run=dry_run)).changes


def _format_source(location: FileLocation) -> str:
    suffix = f" (repository {location.repository})" if location.repository else ""
    return f"{location.path}{suffix}"


def _build_apply_error(lines: Sequence[str]) -> PermanentError:
    return PermanentError("\n".join([*lines, "Nothing was applied."]))
