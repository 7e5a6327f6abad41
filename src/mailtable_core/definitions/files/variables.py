"""Replaces `${NAME}` in the values of a definitions file that has a `variables` section."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.validation_errors import FieldPath, suggest_choice

VARIABLES_SECTION = "variables"
VARIABLE_NAME_PATTERN = r"[A-Za-z_][A-Za-z0-9_]*"
# A file can repeat a reference, so its size does not bound the total length of the replacements.
MAX_SUBSTITUTED_CHARS = 64 * 1024**2

_REFERENCE = re.compile(r"(?P<escape>\$?)\$\{(?P<name>[^${}]*)\}")


@dataclass(frozen=True)
class VariableValues:
    """The sources of variables' values. Both take precedence over a default."""

    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    # If True, a variable without a value or default is replaced with its own name.
    allow_unset: bool = False

    def resolve_declarations(self, declarations: Mapping[Any, Any]) -> dict[str, str]:
        """Return the value of each variable in a `variables` section."""
        values, problems = {}, []
        for name, default in declarations.items():
            try:
                values[name] = self._resolve_value(name, default)
            except ValueError as error:
                problems.append(DefinitionProblem((VARIABLES_SECTION, name), str(error)))
        if problems:
            raise InvalidDefinitionsError(problems)
        return values

    def _resolve_value(self, name: Any, default: Any) -> str:
        if not isinstance(name, str) or not re.fullmatch(VARIABLE_NAME_PATTERN, name):
            raise ValueError(
                "a variable's name is letters, digits and underscores, not starting with a digit"
            )
        if not isinstance(default, str | None):
            # YAML would turn 007 into 7 and 1.10 into 1.1.
            raise ValueError("write the default as text in quotes, or omit it")
        # CI systems pass an undefined variable as an empty string.
        value = self.overrides.get(name, self.environment.get(name) or default)
        if value is None and not self.allow_unset:
            raise ValueError(
                f"has no value; set the environment variable {name}, pass --var {name}=VALUE "
                "to `mailtable apply`, or write a default"
            )
        return name if value is None else value


def substitute_variables(sections: dict[str, Any], values: Mapping[str, str]) -> None:
    """Replace the references in `sections` in place. `$${` is a literal `${`."""
    problems: list[DefinitionProblem] = []
    substituted_chars = 0

    def replace_reference(reference: re.Match[str]) -> str:
        nonlocal substituted_chars
        name = reference["name"]
        if reference["escape"]:
            return reference[0][1:]
        if name not in values:
            # The name is omitted, because the reference can be part of a password.
            hint = suggest_choice(name, values)
            message = (
                f"refers to a variable that is not in `{VARIABLES_SECTION}` "
                f"(write $${{ for a literal ${{); {hint}"
            )
            problems.append(DefinitionProblem(field_path, message))
            return reference[0]
        substituted_chars += len(values[name])
        if substituted_chars > MAX_SUBSTITUTED_CHARS:
            message = f"the variables expand to over {MAX_SUBSTITUTED_CHARS:,} characters"
            raise InvalidDefinitionsError([DefinitionProblem(field_path, message)])
        return values[name]

    for container, field_path in _iter_text_with_references(sections):
        key = field_path[-1]
        container[key] = _REFERENCE.sub(replace_reference, container[key])
    if problems:
        raise InvalidDefinitionsError(problems)


def iter_references(sections: dict[str, Any]) -> Iterator[tuple[FieldPath, str]]:
    """Yield the path and variable name of each reference in `sections`."""
    for container, field_path in _iter_text_with_references(sections):
        for reference in _REFERENCE.finditer(container[field_path[-1]]):
            yield field_path, reference["name"]


def _iter_text_with_references(sections: dict[str, Any]) -> Iterator[tuple[Any, FieldPath]]:
    """Yield the parent container and the path of each string that contains `${`."""
    # YAML aliases share containers, also cyclically, so each is visited once.
    visited_ids = set()
    pending: list[tuple[Any, FieldPath]] = [(sections, ())]
    while pending:
        container, path = pending.pop()
        for key, value in (
            container.items() if isinstance(container, dict) else enumerate(container)
        ):
            if isinstance(value, str) and "${" in value:
                yield container, (*path, key)
            elif isinstance(value, dict | list) and id(value) not in visited_ids:
                visited_ids.add(id(value))
                pending.append((value, (*path, key)))
