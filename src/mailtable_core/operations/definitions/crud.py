"""Reading, changing and exporting definitions."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from mailtable_core.context import Context
from mailtable_core.definitions.catalog import (
    DEFINITION_MODELS,
    SINGULAR_KIND_NAMES,
    Catalog,
    DefinitionKind,
)
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.files.yaml_file import Drafts
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.definitions.secret_placeholders import build_secret_placeholders
from mailtable_core.definitions.validation import dump_spec
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.definitions.save import (
    CatalogEdit,
    DefinitionChange,
    save_definitions,
)
from mailtable_core.queries.learned_columns import read_undeclared_columns


@dataclass(frozen=True)
class DefinitionView:
    kind: DefinitionKind
    name: str
    # A stored secret is "". Saving "" keeps the stored secret.
    spec: dict[str, Any]
    version: int
    source: str | None  # The file that defines it, which makes it read-only in the console and API.
    created_at: datetime
    updated_at: datetime


async def list_definitions(ctx: Context, kind: DefinitionKind) -> list[DefinitionView]:
    """Return the definitions of one kind, by name."""
    catalog = await ctx.get_catalog()
    return [
        _build_view(catalog, kind, name)
        for entry_kind, name in catalog.entries
        if entry_kind == kind
    ]


async def get_definition(ctx: Context, kind: DefinitionKind, name: str) -> DefinitionView:
    """Return one definition, without its secrets."""
    return _build_view(await ctx.get_catalog(), kind, name)


async def put_definition(
    ctx: Context,
    kind: DefinitionKind,
    name: str,
    spec: dict[str, Any],
    *,
    version: int | None = None,
) -> DefinitionChange:
    """Create a definition, or replace the one whose `version` is given."""
    reject_secret_references({(kind, name): spec})
    if kind == "feeds" and spec.get("tests"):
        message = "is not stored; remove it, and keep it in a definitions file for `mailtable test`"
        raise InvalidDefinitionsError([DefinitionProblem((kind, name, "tests"), message)])

    def build_edit(catalog: Catalog) -> CatalogEdit:
        label = f"{SINGULAR_KIND_NAMES[kind].capitalize()} {name}"
        if version is None and (kind, name) in catalog.entries:
            raise ConflictError(f"{label} exists already.")
        if version is not None and get_editable_version(catalog, kind, name) != version:
            raise ConflictError(f"{label} was changed by someone else meanwhile. Reload it first.")
        return CatalogEdit(drafts={(kind, name): spec})

    [change] = await save_definitions(ctx, build_edit)
    return change


async def patch_definition(
    ctx: Context,
    kind: DefinitionKind,
    name: str,
    changed_keys: Mapping[str, Any],
    *,
    version: int | None = None,
) -> DefinitionChange:
    """Merge `changed_keys` into a definition's top-level keys. A value of None removes its key."""
    stored = await get_definition(ctx, kind, name)
    merged_spec = {**stored.spec, **changed_keys}
    spec = {key: value for key, value in merged_spec.items() if value is not None}
    return await put_definition(ctx, kind, name, spec, version=version or stored.version)


async def delete_definition(ctx: Context, kind: DefinitionKind, name: str) -> DefinitionChange:
    """Delete a definition. Its history stays, and so does a feed's table."""

    def build_edit(catalog: Catalog) -> CatalogEdit:
        get_editable_version(catalog, kind, name)
        return CatalogEdit(removals=[(kind, name)])

    [change] = await save_definitions(ctx, build_edit)
    return change


async def export_definitions(ctx: Context) -> str:
    """Return every definition, with its learned columns and without secrets, for `apply`."""
    catalog = await ctx.get_catalog()
    definitions = {key: entry.definition for key, entry in catalog.entries.items()}
    placeholders = build_secret_placeholders(definitions)
    learned_columns = await ctx.state.read(read_undeclared_columns, catalog.feeds)
    document: dict[str, dict[str, Any]] = {kind: {} for kind in DEFINITION_MODELS}
    for (kind, name), definition in definitions.items():
        document[kind][name] = replace_secret_values(
            dump_spec(definition), placeholders[kind, name]
        )
    for name, columns in learned_columns.items():
        document["feeds"][name]["columns"] += [
            column.model_dump(mode="json", exclude_defaults=True) for column in columns
        ]
    return format_yaml(document)


def format_yaml(document: Mapping[str, Any]) -> str:
    buffer, yaml = StringIO(), YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.dump(document, buffer)
    return buffer.getvalue()


def reject_secret_references(drafts: Drafts) -> None:
    message = "type the secret itself; only a file given to `mailtable apply` may use env: or file:"
    if problems := [
        DefinitionProblem((kind, name, key), message)
        for (kind, name), spec in drafts.items()
        for key, value in find_secret_values(kind, spec).items()
        if isinstance(value, dict)
    ]:
        raise InvalidDefinitionsError(problems)


def _build_view(catalog: Catalog, kind: DefinitionKind, name: str) -> DefinitionView:
    entry = catalog.get_entry(kind, name)
    redacted_secrets = {
        key: "" for key, secret in entry.definition.get_secrets().items() if secret.sealed
    }
    spec = replace_secret_values(dump_spec(entry.definition), redacted_secrets)
    return DefinitionView(
        kind, name, spec, entry.version, entry.source, entry.created_at, entry.updated_at
    )


def get_editable_version(catalog: Catalog, kind: DefinitionKind, name: str) -> int:
    entry = catalog.get_entry(kind, name)
    if entry.source is not None:
        raise PermanentError(
            f"{SINGULAR_KIND_NAMES[kind].capitalize()} {name} comes from {entry.source}. "
            "Change it there, and run `mailtable apply` (with --prune, to delete it)."
        )
    return entry.version
