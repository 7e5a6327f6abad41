"""Adds an item to a feed's `tests`, and leaves every other line of the file as it is."""

import json
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError


def format_test_item(keys: Mapping[str, str]) -> list[str]:
    """Return the lines of a list item. A JSON string is also a YAML string."""
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]


def insert_test_item(text: str, feed_name: str, keys: Mapping[str, str]) -> str | None:
    """Return `text` with the test added, or None if inserting lines cannot do only that."""
    feeds = YAML().load(text)["feeds"]
    feed_key = next(key for key in feeds if str(key) == feed_name)
    feed, lines = feeds[feed_key], text.splitlines(keepends=True)
    newline = "\r\n" if "\r\n" in text else "\n"
    positions = feed.lc.data or {}  # Without the keys that `<<` merges in.
    if not positions:
        return None
    line_index, key_indent = positions.get("tests", max(positions.values()))[:2]
    new_lines = [f"  {line}" for line in format_test_item(keys)]
    if "tests" not in positions:
        new_lines = [" " * key_indent + line for line in ("tests:", *new_lines)]
    else:
        item_indent = positions["tests"][3]
        new_lines = [" " * item_indent + line for line in format_test_item(keys)]
    end_index = _find_block_end(lines, line_index, key_indent)
    head = "".join(lines[:end_index]).removesuffix(newline) + newline
    edited = head + "".join(line + newline for line in new_lines) + "".join(lines[end_index:])
    return edited if _has_only_new_test(text, edited, feed_key, keys) else None


def _find_block_end(lines: list[str], key_line_index: int, key_indent: int) -> int:
    """Return the index after the last line of the value of a key."""
    end_index = key_line_index + 1
    for index, line in enumerate(lines[end_index:], end_index):
        content = line.lstrip()
        if not content or content.startswith("#"):
            continue
        # The dash of a list item may have the indent of its key.
        if len(line) - len(content) + content.startswith("- ") <= key_indent:
            break
        end_index = index + 1
    return end_index


def _has_only_new_test(text: str, edited: str, feed_key: Any, keys: Mapping[str, str]) -> bool:
    expected = YAML(typ="safe").load(text)
    feed = expected["feeds"][feed_key]
    tests = ((expected.get("defaults") or {}) | feed).get("tests") or ()
    expected["feeds"][feed_key] = feed | {"tests": [*tests, keys]}
    try:
        return bool(YAML(typ="safe").load(edited) == expected)
    except YAMLError:
        return False
