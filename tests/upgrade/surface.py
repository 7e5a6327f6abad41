"""The public surface as sets of one-line facts. A released fact must stay true."""

import ast
import json
import re
from importlib import import_module

import click

from tests.upgrade.installation import load_entry_point

LOG_METHODS = {"debug", "info", "warning", "error", "exception", "critical"}
SCHEMA_KEYWORDS = ("type", "format", "$ref", "const")


def describe_commands(command=None, path="mailtable"):
    command = command or load_entry_point()
    context = click.Context(command)
    arguments = [item for item in command.params if isinstance(item, click.Argument)]
    options = [item for item in command.params if isinstance(item, click.Option)]
    required_options = sorted(option.opts[0] for option in options if option.required)
    yield f"{path} requires {sum(item.required for item in arguments)} and {required_options}"
    named = [(f"argument {index}", argument) for index, argument in enumerate(arguments)]
    named += [(name, option) for option in options for name in option.opts + option.secondary_opts]
    for name, parameter in named:
        yield f"{path} {name} {'is a flag' if getattr(parameter, 'is_flag', 0) else 'has a value'}"
        if parameter.multiple or parameter.nargs == -1:
            yield f"{path} {name} is repeatable"
        if parameter.envvar:
            yield f"{path} {name} reads {parameter.envvar}"
        for choice in parameter.type.to_info_dict().get("choices", ()):
            yield f"{path} {name} accepts {getattr(choice, 'value', choice)}"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from describe_commands(command.get_command(context, name), f"{path} {name}")


def describe_json(value, path):
    """Yield the path and type of every value in a JSON document."""
    yield f"{path}: {'null' if value is None else type(value).__name__}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from describe_json(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from describe_json(item, f"{path}[]")


def describe_json_schema(schema, path):
    if not isinstance(schema, dict):
        return
    yield from (f"{path} {key} {schema[key]}" for key in SCHEMA_KEYWORDS if key in schema)
    yield from (f"{path} accepts {choice}" for choice in schema.get("enum", ()))
    for name, child in schema.get("properties", {}).items():
        yield f"{path}.{name} exists"
        yield from describe_json_schema(child, f"{path}.{name}")
    for child in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from describe_json_schema(child, path)
    for key in ("items", "additionalProperties"):
        yield from describe_json_schema(schema.get(key), f"{path}[]")


def describe_openapi(document):
    for name, schema in document["components"]["schemas"].items():
        yield from describe_json_schema(schema, name)
    for url_path, operations in document["paths"].items():
        for method, operation in operations.items():
            path = f"{method.upper()} {url_path}"
            parameters = operation.get("parameters", [])
            yield f"{path} is {operation['operationId']}"
            yield f"{path} requires {sorted(p['name'] for p in parameters if p.get('required'))}"
            for parameter in parameters:
                name = f"{path} {parameter['in']} {parameter['name']}"
                yield from describe_json_schema(parameter["schema"], name)
            bodies = {"request": operation.get("requestBody", {}), **operation["responses"]}
            for status, body in bodies.items():
                for media_type, content in body.get("content", {}).items():
                    yield f"{path} {status} {media_type}"
                    yield from describe_json_schema(content.get("schema"), f"{path} {status}")


def describe_metrics(exposition):
    for line in exposition.splitlines():
        if line.startswith("# TYPE mailtable_"):
            yield line.removeprefix("# TYPE ")
        elif line.startswith("mailtable_"):
            labels = sorted(re.findall(r'(\w+)="', line))
            yield f"{re.match(r'[a-z_]+', line)[0]} has labels {labels}"


def parse_reference_rows(text):
    return re.findall(r"^\| `(\w+)` \| (.*?) \| (.*) \|$", text, re.MULTILINE)


def describe_reference_row(path, default, meaning):
    yield f"{path} exists"
    if default != "required":
        yield f"{path} defaults to {default or 'nothing'}"
    for choices in re.findall(r"One of (.*?)\.(?: |$)", meaning):
        yield from (f"{path} accepts {choice}" for choice in re.findall(r"`(.*?)`", choices))


def describe_settings(root):
    """Read the reference, which scripts/test compares with the code."""
    for row in parse_reference_rows((root / "docs/reference/settings.md").read_text()):
        yield from describe_reference_row(*row)


def describe_definition_keys(root):
    """Name each key by its YAML path, because the headings are Python class names."""
    _, *sections = (root / "docs/reference/definitions.md").read_text().split("\n## ")
    rows = {section.split()[0]: parse_reference_rows(section) for section in sections}

    def describe_section(heading, path):
        for key, default, meaning in rows[heading]:
            yield from describe_reference_row(f"{path}.{key}", default, meaning)
            for nested_heading in re.findall(r"See \[(\w+)\]\(#", meaning):
                yield from describe_section(nested_heading, f"{path}.{key}")

    for heading in ("Destination", "Inbox", "Feed"):
        yield from describe_section(heading, heading.lower())


def walk_source(root):
    for directory in ("contracts", "services", "src"):
        for path in (root / directory).rglob("*.py"):
            yield from ast.walk(ast.parse(path.read_text()))


def find_calls(nodes, function_names):
    """Yield the first argument of each call to `function_names`, if it is a literal."""
    for node in nodes:
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if name in function_names:
                yield node.args[0].value


def find_string_literals(nodes):
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def describe_contracts():
    contracts = import_module("mailtable_contracts")
    for name in contracts.__all__:
        yield f"{name} is exported"
        if hasattr(model := getattr(contracts, name), "model_fields"):
            yield from (f"{name}.{field} is an attribute" for field in model.model_fields)
    for topic, event in contracts.EVENTS.items():
        yield f"{topic} is {event.__name__}, {event.type}, {event.source}, by {event.key_field}"
        yield from describe_json_schema(event.model_json_schema(), topic)
    for parts in (["message", "reports", "é"], ["delivery", 1, None], []):
        yield f"stable_id{json.dumps(parts)} is {contracts.stable_id(*parts)}"


def describe_source(root):
    """Return the sections that need no running installation."""
    nodes = list(walk_source(root))
    return {
        "commands": set(describe_commands()),
        "settings": set(describe_settings(root)),
        "definition_keys": set(describe_definition_keys(root)),
        "contracts": set(describe_contracts()),
        "log_events": set(find_calls(nodes, LOG_METHODS)),
        # A code may move into an enum or a table, so any string literal counts.
        "reason_codes": find_string_literals(nodes),
    }


def find_missing_facts(released, current):
    """Return the `released` facts that `current` lacks. A JSON null matches every type."""

    def is_present(fact):
        path, separator, type_name = fact.rpartition(": ")
        if separator and type_name == "null":
            return any(other.startswith(f"{path}: ") for other in current)
        return fact in current or f"{path}: null" in current

    return sorted(fact for fact in released if not is_present(fact))
