"""Reads several definitions files and directories as one set. Needs no state and no secret."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from mailtable_core.definitions.catalog import DefinitionKey
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.files.git_checkout import GitCheckout, find_git_checkout
from mailtable_core.definitions.files.variables import (
    VARIABLES_SECTION,
    VariableValues,
    iter_references,
)
from mailtable_core.definitions.files.yaml_file import DefinitionsFile, Drafts
from mailtable_core.errors import PermanentError
from mailtable_core.validation_errors import suggest_choice

YAML_SUFFIXES = (".yaml", ".yml")
# One file for each of 10,000 feeds, and as many again.
MAX_FILE_COUNT = 20_000
# The keys that usually differ by environment, and in which a literal `${` is improbable.
_ENVIRONMENT_KEYS = frozenset({"host", "port", "username", "folder", "schema", "table"})


@dataclass(frozen=True)
class FileLocation:
    """Where a file was read from. All paths are absolute."""

    path: Path
    directory: Path | None = None  # The directory argument that included the file.
    checkout: GitCheckout | None = None

    @property
    def repository(self) -> str | None:
        return self.checkout.repository if self.checkout else None


@dataclass(frozen=True)
class DefinitionsFileSet:
    drafts: Drafts
    files_by_key: Mapping[DefinitionKey, DefinitionsFile]
    locations: Mapping[Path, FileLocation]  # By `DefinitionsFile.path`, also of empty files.
    warnings: Sequence[str] = ()

    def get_location(self, key: DefinitionKey) -> FileLocation:
        return self.locations[self.files_by_key[key].path]

    def format_problems(self, problems: Sequence[DefinitionProblem]) -> list[str]:
        """Return `problems` as lines, with the path and line number of those in these files."""
        problems_by_path: defaultdict[Path, list[DefinitionProblem]] = defaultdict(list)
        files_by_path, other_lines = {}, []
        for problem in problems:
            if file := self.files_by_key.get(cast(DefinitionKey, problem.field_path[:2])):
                files_by_path[file.path] = file
                problems_by_path[file.path].append(problem)
            else:
                other_lines.append(f"Stored definition {problem}")
        lines = []
        for path, file in files_by_path.items():
            lines += file.format_problems(problems_by_path[path])
        return lines + other_lines


def read_file_set(
    paths: Sequence[Path],
    *,
    variables: Mapping[str, str] | None = None,
    allow_unset_variables: bool = False,
) -> DefinitionsFileSet:
    """Read the files in `paths`, and the YAML files below the directories in `paths`.

    A variable's value comes from `variables`, the environment or its default, in that order.
    Raise PermanentError, with a line for each problem of each file.
    """
    values = VariableValues(variables or {}, os.environ, allow_unset_variables)
    try:
        locations = _find_files(paths)
    except OSError as error:
        raise PermanentError(f"Cannot read {error.filename}: {error.strerror}.") from None
    files = [DefinitionsFile(path, variables=values) for path in locations]
    drafts: Drafts = {}
    files_by_key: dict[DefinitionKey, DefinitionsFile] = {}
    errors = []
    for file in files:
        try:
            file_drafts = file.read_drafts()
            _require_unique_keys(file_drafts, files_by_key)
        except InvalidDefinitionsError as error:
            errors += file.format_problems(error.problems)
        except PermanentError as error:
            errors.append(str(error))
        else:
            drafts |= file_drafts
            files_by_key |= dict.fromkeys(file_drafts, file)
    if errors := errors or list(_find_undeclared_variables(files, values.overrides)):
        raise PermanentError("\n".join(errors))
    return DefinitionsFileSet(drafts, files_by_key, locations, list(_iter_warnings(files)))


def _find_files(paths: Sequence[Path]) -> dict[Path, FileLocation]:
    """Return the location of each file by the path to display. Each file appears once."""
    if not paths:
        raise PermanentError("Name at least one definitions file or directory.")
    locations, resolved_paths = {}, set()
    # Directories go first, so that a file which is also named by itself keeps its directory.
    for argument in sorted(paths, key=Path.is_dir, reverse=True):
        directory = argument.resolve() if argument.is_dir() else None
        file_paths = list(_iter_yaml_files(argument)) if directory else [argument]
        if not file_paths:
            raise PermanentError(f"The directory {argument} contains no .yaml or .yml file.")
        checkout = find_git_checkout(directory or Path(os.path.realpath(argument)).parent)
        for path in file_paths:
            if (resolved_path := Path(os.path.realpath(path))) not in resolved_paths:
                resolved_paths.add(resolved_path)
                # A mounted ConfigMap's files are links whose targets change with each update.
                absolute_path = directory / path.relative_to(argument) if directory else None
                locations[path] = FileLocation(absolute_path or resolved_path, directory, checkout)
    if len(locations) > MAX_FILE_COUNT:
        raise PermanentError(
            f"The paths include {len(locations):,} YAML files; the limit is {MAX_FILE_COUNT:,}."
        )
    return locations


def _iter_yaml_files(directory: Path) -> Iterator[Path]:
    def raise_read_error(error: OSError) -> None:
        # Skipping the directory would make --prune delete its definitions.
        raise error

    for parent, directory_names, file_names in os.walk(directory, onerror=raise_read_error):
        directory_names[:] = sorted(name for name in directory_names if not name.startswith("."))
        for name in sorted(file_names):
            if name.lower().endswith(YAML_SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def _require_unique_keys(
    drafts: Drafts, files_by_key: Mapping[DefinitionKey, DefinitionsFile]
) -> None:
    if problems := [
        DefinitionProblem(key, f"is also defined in {files_by_key[key].path}; remove one of them")
        for key in drafts
        if key in files_by_key
    ]:
        raise InvalidDefinitionsError(problems)


def _find_undeclared_variables(
    files: Sequence[DefinitionsFile], overridden_names: Collection[str]
) -> Iterator[str]:
    """Yield an error for each override or reference that would silently have no effect."""
    names = {name for file in files for name in file.sections.get(VARIABLES_SECTION, ())}
    for name in sorted(set(overridden_names) - names):
        hint = suggest_choice(name, names)
        yield f"No file declares the variable {name} in `{VARIABLES_SECTION}`; {hint}"
    for file in files:
        if VARIABLES_SECTION not in file.sections and (
            problems := [
                DefinitionProblem(path, f"declare {name} in `{VARIABLES_SECTION}` of this file too")
                for path, name in iter_references(file.sections)
                if name in names
            ]
        ):
            yield from file.format_problems(problems)


def _iter_warnings(files: Sequence[DefinitionsFile]) -> Iterator[str]:
    for file in files:
        if VARIABLES_SECTION not in file.sections and (
            problems := [
                DefinitionProblem(
                    path, f"${{{name}}} is literal text: the file has no `{VARIABLES_SECTION}`"
                )
                for path, name in iter_references(file.sections)
                if path[-1] in _ENVIRONMENT_KEYS
            ]
        ):
            yield from file.format_problems(problems)
