"""Detects event schema changes that break old consumers or old events."""

from collections.abc import Iterator
from typing import Any

_ANNOTATION_KEYWORDS = {"title", "description", "examples"}
_ABSENT = "nothing"


def find_breaking_changes(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Compare two JSON Schemas. Only annotations and new optional fields may differ."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from find_breaking_changes(before, after, path)
    elif isinstance(old, dict) and isinstance(new, dict):
        for keyword in sorted((old.keys() | new.keys()) - _ANNOTATION_KEYWORDS):
            yield from _compare_keyword(keyword, old, new, path)
    elif old != new:
        yield f"{path.rstrip('.')} changed from {old} to {new}"


def _compare_keyword(keyword: str, old: Any, new: Any, path: str) -> Iterator[str]:
    if keyword in ("properties", "$defs"):
        for name, schema in old.get(keyword, {}).items():
            if name in new.get(keyword, {}):
                yield from find_breaking_changes(schema, new[keyword][name], f"{path}{name}.")
            else:
                yield f"{path}{name} was removed"
    elif keyword == "required":
        before, after = set(old.get(keyword, ())), set(new.get(keyword, ()))
        for name in sorted(after - before):
            yield f"{path}{name} is required, and old events lack it"
        for name in sorted((before - after) & new.get("properties", {}).keys()):
            yield f"{path}{name} became optional, and old readers need it"
    else:
        before, after = old.get(keyword, _ABSENT), new.get(keyword, _ABSENT)
        yield from find_breaking_changes(before, after, f"{path}{keyword}.")
