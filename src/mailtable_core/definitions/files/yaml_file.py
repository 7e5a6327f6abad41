"""Reads one definitions file, and adds line numbers to its validation errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mailtable_core.definitions.catalog import DEFINITION_MODELS, DefinitionKey, DefinitionKind
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.files.variables import (
    VARIABLES_SECTION,
    VariableValues,
    substitute_variables,
)
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.errors import PermanentError
from mailtable_core.validation_errors import suggest_choice

Drafts = dict[DefinitionKey, dict[str, Any]]

SECTION_NAMES = (*DEFINITION_MODELS, "defaults", VARIABLES_SECTION)
# Enough for 10,000 feeds of 50 columns.
MAX_FILE_BYTES = 64 * 1024**2


@dataclass(frozen=True)
class DefinitionsFile:
    path: Path
    # An upload has no directory, and its syntax errors quote none of its content.
    upload: bytes | None = field(default=None, repr=False)
    variables: VariableValues = field(default_factory=VariableValues)

    @cached_property
    def sections(self) -> dict[str, Any]:
        """The file's content, with its variables replaced."""
        document = self._load_yaml("safe") or {}
        if problems := list(_find_structure_problems(document)):
            raise InvalidDefinitionsError(problems)
        # Without the section, `${NAME}` is ordinary text, as in a password or a subject.
        if VARIABLES_SECTION in document:
            declarations = document.pop(VARIABLES_SECTION) or {}
            values = self.variables.resolve_declarations(declarations)
            substitute_variables(document, values)
            document[VARIABLES_SECTION] = values
        return document

    def read_drafts(self) -> Drafts:
        """Return each definition with the defaults merged in and its paths made absolute."""
        defaults = {"feeds": self.sections.get("defaults") or {}}
        return {
            (kind, str(name)): self._resolve_secret_paths(kind, defaults.get(kind, {}) | spec)
            for kind in DEFINITION_MODELS
            for name, spec in (self.sections.get(kind) or {}).items()
        }

    def format_problems(self, problems: Sequence[DefinitionProblem]) -> list[str]:
        """Return each of `problems` as `PATH:LINE: problem`."""
        document = self._load_yaml("rt")  # Slower, but it keeps line numbers.
        return [
            f"{self.path}:{_find_line_number(document, problem)}: {problem}" for problem in problems
        ]

    def _resolve_secret_paths(self, kind: DefinitionKind, spec: dict[str, Any]) -> dict[str, Any]:
        values = find_secret_values(kind, spec) if self.upload is None else {}
        paths = {key: self._resolve_relative_path(value) for key, value in values.items()}
        return replace_secret_values(spec, paths)

    def _resolve_relative_path(self, value: Any) -> Any:
        """Resolve a relative path against this file's directory, since services run elsewhere."""
        directory = self.path.resolve().parent
        if isinstance(value, dict) and isinstance(value.get("file"), str):
            return value | {"file": str(directory / Path(value["file"]).expanduser())}
        if isinstance(value, str) and value.startswith("sqlite:///"):
            return f"sqlite:///{directory / value.removeprefix('sqlite:///')}"
        return value

    def _load_yaml(self, loader: str) -> Any:
        try:
            if self.upload is not None:
                return YAML(typ=loader).load(self.upload)
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise PermanentError(f"{self.path} is over {MAX_FILE_BYTES:,} bytes. Split it.")
            return YAML(typ=loader).load(self.path.read_bytes())
        except OSError as error:
            raise PermanentError(f"Cannot read {self.path}: {error.strerror}.") from None
        except MarkedYAMLError as error:
            # The full text quotes the line, and a duplicate key's values.
            problem = "" if self.upload else f": {error.problem}".partition(" with value")[0]
            line = error.problem_mark.line + 1
            raise PermanentError(f"{self.path}:{line}: not valid YAML{problem}.") from None
        except (YAMLError, ValueError, RecursionError):
            raise PermanentError(f"{self.path} is not valid YAML text.") from None


def _find_structure_problems(document: Any) -> Iterator[DefinitionProblem]:
    if not isinstance(document, dict):
        yield DefinitionProblem((), f"expected the keys {', '.join(SECTION_NAMES)}")
        return
    for section, content in document.items():
        if section not in SECTION_NAMES:
            message = f"is not a known section; {suggest_choice(str(section), SECTION_NAMES)}"
            yield DefinitionProblem((section,), message)
        elif not isinstance(content or {}, dict):
            example = "`name:` with its keys below"
            if section == VARIABLES_SECTION:
                example = "one `NAME:` or `NAME: default` per line"
            yield DefinitionProblem((section,), f"write it as {example}")
        elif section in DEFINITION_MODELS:
            for name, spec in (content or {}).items():
                if not isinstance(spec, dict):
                    message = "write its keys below it, as `key: value`"
                    yield DefinitionProblem((section, name), message)


def _find_line_number(document: Any, problem: DefinitionProblem) -> int:
    node, line = document, 0
    for step in problem.field_path:
        try:
            line = node.lc.data[step][0]
            node = node[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line + 1
