"""The options with which `preview` and `infer` read a file."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mailtable_contracts.read_options import ReadOptions

_READ_OPTION_HELP = {
    "member": "The file in an archive: a name or a glob.",
    "format": "Refuse any other format.",
    "records": "The repeating XML element, such as feedback/record.",
    "encoding": "The encoding of text that is not UTF-8.",
    "delimiter": "The character between fields, or tab.",
    "quoting": "double, backslash or none.",
    "short-rows": "reject, or pad with empty fields.",
    "header-row": "The header's row, from 1, several such as 5,6, or none.",
    "first-row": "The row where the data starts.",
    "footer-rows": "How many rows to skip at the end.",
    "footer": "The text that starts the first row after the table.",
    "skip-rows": 'Rules as JSON, such as [{"column": "day", "empty": true}].',
    "keep-rows": "Rules as JSON for rows that are data, whatever they look like.",
    "control-totals": "The record that states the row count and sums, as JSON.",
    "check-totals": "false loads a file whose rows do not add up to its totals.",
    "group-column": "A column for the labels of rows that have only a first cell.",
    "transform": "An installed Python transform.",
    "date-format": "Such as %d/%m/%Y.",
    "date-order": "day_first or month_first.",
    "decimal-mark": "A point or a comma.",
    "file-timezone": "The zone of timestamps that carry no offset.",
}
_JSON_OPTIONS = ("skip_rows", "keep_rows", "control_totals")


def add_read_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        click.option(
            "--sheet",
            multiple=True,
            help="A sheet's name, its position from 1, a glob, or all. Repeatable.",
        ),
        *(click.option(f"--{key}", help=text) for key, text in _READ_OPTION_HELP.items()),
        click.option("--null-words", multiple=True, help="A cell that means no value. Repeatable."),
        click.option(
            "--fill-down",
            multiple=True,
            help="A column whose empty cells repeat the value above. Repeatable.",
        ),
        click.option(
            "--non-additive-columns",
            multiple=True,
            help="A column whose total is not a sum. Repeatable.",
        ),
        click.option("--trim-text", is_flag=True, help="Drop the spaces around text."),
        click.option(
            "--password",
            envvar="MAILTABLE_FILE_PASSWORD",
            show_envvar=True,
            help="Opens a protected archive, workbook or OpenPGP file, or unlocks --pgp-key.",
        ),
        click.option(
            "--pgp-key",
            type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
            help="A file with the ASCII-armored private key that decrypts FILE.",
        ),
        click.option(
            "--payload",
            type=click.Choice(["body"]),
            help="FILE is a saved message: read the table in its body.",
        ),
        click.option(
            "--link-host",
            multiple=True,
            help="FILE is a saved message: download its link to this host. Repeatable.",
        ),
        click.option("--link-text", help="With --link-host, a part of the link's label."),
        click.option("--text", "as_text", is_flag=True, help="Read every column as text."),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def pop_payload_keys(read_arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the options that select a message's payload, and return them as feed keys."""
    payload, hosts, text = map(read_arguments.pop, ("payload", "link_host", "link_text"))
    if hosts and not payload:
        text_rule = {"text": {"contains": text}} if text else {}
        return {"payload": "link", "link": {"hosts": list(hosts), **text_rule}}
    if hosts or text:
        raise click.UsageError("Use either --payload body, or --link-host with any --link-text.")
    return {"payload": payload} if payload else {}


def apply_read_options(options: ReadOptions, option_values: dict[str, Any]) -> ReadOptions:
    from pydantic import ValidationError

    overrides = {key: value for key, value in option_values.items() if value}
    if sheets := [int(name) if name.isdecimal() else name for name in overrides.get("sheet", ())]:
        overrides["sheet"] = sheets if len(sheets) > 1 else sheets[0]
    if "header_row" in overrides:
        overrides["header_row"] = overrides["header_row"].strip("[]").split(",")
    for key in overrides.keys() & _JSON_OPTIONS:
        try:
            overrides[key] = json.loads(overrides[key])
        except ValueError as error:
            flag = "--" + key.replace("_", "-")
            raise click.BadParameter(f"expected JSON: {error}", param_hint=flag) from None
    try:
        return options.model_validate(dict(options) | overrides)
    except ValidationError as error:
        first_error = error.errors()[0]
        flag = "--" + str(first_error["loc"][0]).replace("_", "-")
        message = first_error["msg"].removeprefix("Value error, ")
        raise click.BadParameter(message, param_hint=flag) from None
