"""Prints text, tables and JSON to the terminal."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

from mailtable_core.text import replace_control_characters


def sanitize_for_terminal(text: str, keep: str = "") -> str:
    """Replace control characters, so that a sender's text cannot inject escape sequences."""
    return replace_control_characters(text, keep=keep)


def print_text(text: str, *, to_stderr: bool = False) -> None:
    """Print `text`, which may be untrusted, as one line."""
    click.echo(sanitize_for_terminal(text), err=to_stderr)


def print_json(value: object) -> None:
    from pydantic_core import to_jsonable_python

    click.echo(json.dumps(to_jsonable_python(value), ensure_ascii=False))


def print_list(
    items: Sequence[Any], fields: Sequence[str], as_json: bool, empty_message: str
) -> None:
    """Print `items` in full as JSON, or their `fields` as a table."""
    if as_json:
        print_json(items)
    elif items:
        titles = [field.removesuffix("_at").replace("_", " ") for field in fields]
        print_table(
            titles,
            [[_format_cell(field, getattr(item, field)) for field in fields] for item in items],
        )
    else:
        click.echo(empty_message)


def print_table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [
        [sanitize_for_terminal("" if cell is None else str(cell)) for cell in row]
        for row in (titles, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line_index, line in enumerate(lines):
        text = "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        click.secho(text.rstrip(), bold=line_index == 0)


def format_local_time(timestamp: datetime | None) -> str:
    return f"{timestamp.astimezone():%Y-%m-%d %H:%M:%S}" if timestamp else ""


def _format_cell(field: str, value: object) -> object:
    if field == "id":
        return str(value)[:8]
    if isinstance(value, datetime):
        return format_local_time(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(str(getattr(item, "filename", item)) for item in value)
    return value
