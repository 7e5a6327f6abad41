"""The client's methods for definitions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from warnings import warn

from mailtable.client.base import BaseClient, PathArgument
from mailtable_core.definitions.catalog import DEFINITION_MODELS, DefinitionKind
from mailtable_core.definitions.files.file_set import read_file_set
from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions import crud, impact
from mailtable_core.operations.definitions.apply import ApplyResult, apply_file_set
from mailtable_core.operations.definitions.crud import DefinitionView
from mailtable_core.operations.definitions.save import DefinitionChange
from mailtable_core.rpc.feed_impact import FeedImpact


class DefinitionMethods(BaseClient):
    def apply_definitions(
        self,
        *paths: PathArgument,
        variables: Mapping[str, str] | None = None,
        prune: bool = False,
        prune_from: Sequence[PathArgument] = (),
        dry_run: bool = False,
    ) -> ApplyResult:
        """Apply YAML files and directories atomically, like `mailtable apply`."""
        if isinstance(prune_from, str):  # Its first character would be the root directory.
            raise PermanentError(f"prune_from must be a list of paths, such as [{prune_from!r}].")
        files = read_file_set([Path(path) for path in paths], variables=variables)
        for message in files.warnings:
            warn(message, stacklevel=2)
        old_paths = [Path(path) for path in prune_from]
        return self._run(
            lambda ctx: apply_file_set(
                ctx, files, prune=prune, prune_from=old_paths, dry_run=dry_run
            )
        )

    def export_definitions(self) -> str:
        """Return all definitions as YAML, without secrets."""
        return self._run(crud.export_definitions)

    def list_definitions(self, kind: DefinitionKind) -> list[DefinitionView]:
        """List the definitions of one kind by name. A stored secret appears as ""."""
        _validate_kind(kind)
        return self._run(lambda ctx: crud.list_definitions(ctx, kind))

    def get_definition(self, kind: DefinitionKind, name: str) -> DefinitionView:
        """Return one definition. A stored secret appears as ""."""
        _validate_kind(kind)
        return self._run(lambda ctx: crud.get_definition(ctx, kind, name))

    def put_definition(
        self,
        kind: DefinitionKind,
        name: str,
        spec: Mapping[str, Any],
        *,
        version: int | None = None,
    ) -> DefinitionChange:
        """Create a definition, or replace the one with `version`, under the console's rules."""
        _validate_kind(kind)
        return self._run(
            lambda ctx: crud.put_definition(ctx, kind, name, dict(spec), version=version)
        )

    def patch_definition(
        self, kind: DefinitionKind, name: str, changed_keys: Mapping[str, Any]
    ) -> DefinitionChange:
        """Change top-level keys of a definition that is not from a file. None removes a key."""
        _validate_kind(kind)
        return self._run(lambda ctx: crud.patch_definition(ctx, kind, name, changed_keys))

    def delete_definition(self, kind: DefinitionKind, name: str) -> DefinitionChange:
        """Delete a definition that is not from a file. Its history and table stay."""
        _validate_kind(kind)
        return self._run(lambda ctx: crud.delete_definition(ctx, kind, name))

    def preview_impact(self, feed: str, spec: Mapping[str, Any]) -> FeedImpact:
        """Compare `feed` with the complete draft `spec` on recent mail. Nothing is stored."""
        return self._run(
            lambda ctx: impact.preview_feed_impact(ctx, feed, dict(spec), is_from_file=True),
            ["loader"],
        )


def _validate_kind(kind: str) -> None:
    if kind not in DEFINITION_MODELS:
        raise PermanentError(f"kind must be one of {', '.join(DEFINITION_MODELS)}, not {kind!r}.")
