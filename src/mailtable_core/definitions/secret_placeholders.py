"""The environment variables that stand for stored secrets in an export."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from mailtable_core.definitions.base import Definition
from mailtable_core.definitions.catalog import DefinitionKey, DefinitionKind
from mailtable_core.definitions.errors import DefinitionProblem
from mailtable_core.secrets import Secret

SecretPath = tuple[
    DefinitionKind, str, str
]  # The definition's kind and name, and the secret's key.


def is_secret_placeholder(value: Any, path: SecretPath) -> bool:
    """Return whether `value` is an exported form of the secret at `path`."""
    return value in ({"env": _build_short_name(path)}, {"env": _build_unique_name(path)})


def build_secret_placeholders(
    definitions: Mapping[DefinitionKey, Definition],
) -> dict[DefinitionKey, dict[str, dict[str, str]]]:
    """Return a reference for each stored secret, by definition and key. No two share a variable."""
    secrets = dict(_iter_secrets(definitions))
    use_counts = Counter(
        _build_short_name(path) if secret.sealed else secret.env for path, secret in secrets.items()
    )
    placeholders: dict[DefinitionKey, dict[str, dict[str, str]]] = {key: {} for key in definitions}
    for path, secret in secrets.items():
        if secret.sealed:
            kind, name, key = path
            variable = _build_short_name(path)
            if use_counts[variable] > 1:
                variable = _build_unique_name(path)
            placeholders[kind, name][key] = {"env": variable}
    return placeholders


def find_shared_placeholders(
    definitions: Mapping[DefinitionKey, Definition],
) -> Iterator[DefinitionProblem]:
    """Find secrets that share a variable only because their names differ in punctuation or case."""
    paths_by_variable: defaultdict[str, list[SecretPath]] = defaultdict(list)
    for path, secret in _iter_secrets(definitions):
        if secret.env == _build_short_name(path):
            paths_by_variable[secret.env].append(path)
    for variable, (first_path, *other_paths) in paths_by_variable.items():
        for path in other_paths:
            yield DefinitionProblem(
                path,
                f"the exported variable {variable} also stands for {'.'.join(first_path)}, which "
                "may be another secret; rename it for one of them, or for both to share a value",
            )


def _iter_secrets(
    definitions: Mapping[DefinitionKey, Definition],
) -> Iterator[tuple[SecretPath, Secret]]:
    for (kind, name), definition in definitions.items():
        for key, secret in definition.get_secrets().items():
            yield (kind, name, key), secret


def _build_short_name(path: SecretPath) -> str:
    return re.sub(r"\W", "_", "_".join(path)).upper()


def _build_unique_name(path: SecretPath) -> str:
    digest = hashlib.sha256("/".join(path).encode()).hexdigest()
    return f"{_build_short_name(path)}_{digest[:8].upper()}"
