"""Write docs/reference from the code. With --check, only say whether it is current."""

import inspect
import json
import sys
import typing
from pathlib import Path

import click
from pydantic import BaseModel

from mailtable.__main__ import main
from mailtable_core.definitions.catalog import DEFINITION_MODELS, INBOX_MODELS
from mailtable_core.definitions.files.json_schema import format_definitions_schema
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.secrets import Secret
from mailtable_core.settings import Settings, get_variable_name

OUTPUT_DIRECTORY = Path(__file__).parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/write-reference.py. -->\n"


def iter_nested_types(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from iter_nested_types(argument)


def list_nested_models(field):
    kinds = [kind for kind in iter_nested_types(field.annotation) if inspect.isclass(kind)]
    return [kind for kind in kinds if issubclass(kind, BaseModel) and kind is not Secret]


def render_key_table(model, title, label, keys=None):
    defaults = model.model_construct().model_dump(mode="json", warnings=False, by_alias=False)
    yield f"| {title} | default | meaning |\n| --- | --- | --- |"
    for name in keys or model.model_fields:
        field = model.model_fields[name]
        assert field.description, f"{model.__name__}.{name} has no description"
        value = None if field.default_factory else defaults.get(name)
        default_text = value if isinstance(value, str) else json.dumps(value)
        default = (
            "required"
            if field.is_required()
            else ""
            if value in (None, [], {}, "")
            else f"`{default_text}`"
        )
        meaning = [field.description]
        literals = [
            k for k in iter_nested_types(field.annotation) if typing.get_origin(k) is typing.Literal
        ]
        choices = [choice for kind in literals for choice in typing.get_args(kind)]
        if any(str(choice) not in field.description for choice in choices[1:]):
            meaning.append(f"One of {', '.join(f'`{choice}`' for choice in choices)}.")
        if Secret in iter_nested_types(field.annotation):
            meaning.append("A secret.")
        meaning += [
            f"See [{m.__name__}](#{m.__name__.lower()})." for m in list_nested_models(field)
        ]
        text = " ".join(meaning).replace("|", "&#124;")
        yield f"| `{label(field.alias or name)}` | {default} | {text} |"


def render_settings():
    yield "# Settings\n\nSettings are environment variables. Lists are separated by commas.\n"
    yield from render_key_table(Settings, "variable", get_variable_name)


def render_inbox_sections(default_model):
    yield "\n## Inbox\n"
    yield from render_key_table(default_model, "key", str, Inbox.model_fields)
    for inbox_type, model in INBOX_MODELS.items():
        yield f"\n### With `type: {inbox_type}`\n"
        own_keys = [key for key in model.model_fields if key not in Inbox.model_fields]
        yield from render_key_table(model, "key", str, own_keys)


def render_definitions():
    yield "# Definitions\n\nEvery key of a [definitions file](definitions-files.md)."
    models = list(DEFINITION_MODELS.values())
    for model in models:
        if issubclass(model, Inbox):
            yield from render_inbox_sections(model)
        else:
            yield f"\n## {model.__name__}\n"
            yield from render_key_table(model, "key", str)
        for field in model.model_fields.values():
            models += [nested for nested in list_nested_models(field) if nested not in models]


def render_commands(group=main, path="mailtable"):
    if group is main:
        yield "# Commands"
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from render_commands(command, f"{path} {name}")
            if not command.invoke_without_command:
                continue
        usage = click.Context(
            command, info_name=f"{path} {name}", terminal_width=96, help_option_names=[]
        )
        yield f"\n## {path} {name}\n\n```text\n{command.get_help(usage)}\n```"


PAGES = {
    "settings": render_settings,
    "definitions": render_definitions,
    "commands": render_commands,
}
FILES = {
    f"{page_name}.md": "\n".join([NOTICE, *render_page(), ""])
    for page_name, render_page in PAGES.items()
}
FILES["definitions.schema.json"] = format_definitions_schema()
for file_name, text in FILES.items():
    path = OUTPUT_DIRECTORY / file_name
    if "--check" not in sys.argv:
        OUTPUT_DIRECTORY.mkdir(exist_ok=True)
        path.write_text(text)
    elif path.read_text() != text:
        sys.exit(f"{path} is out of date. Run scripts/write-reference.py.")
