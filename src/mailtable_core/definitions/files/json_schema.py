"""Builds the JSON Schema of a definitions file, for editors.

It describes what a user may write, which is more than the models' types: shorthands, numbers for
text, and `${NAME}` anywhere. Rules that span several keys are left to `mailtable apply`.
"""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from mailtable_core.definitions.base import NAME_PATTERN
from mailtable_core.definitions.catalog import DEFINITION_MODELS, INBOX_MODELS
from mailtable_core.definitions.files.variables import VARIABLE_NAME_PATTERN, VARIABLES_SECTION
from mailtable_core.secrets import Secret

_VARIABLE_REFERENCE = {"type": "string", "pattern": r"\$\{" + VARIABLE_NAME_PATTERN + r"\}"}
_SCALAR = {"type": ["string", "number", "boolean", "null"]}
_SECRET = {
    "type": ["string", "object"],
    "properties": {
        "env": {"type": "string", "description": "The environment variable that holds it."},
        "file": {"type": "string", "description": "The file that holds it."},
    },
    "additionalProperties": False,
    "minProperties": 1,
    "maxProperties": 1,
}


class _InputSchemaGenerator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        # The patterns use Python's or Rust's syntax, which editors may not parse.
        return {"type": ["string", "number"]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return _allow_numeric_text(super().int_schema(schema))

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return _allow_numeric_text(super().float_schema(schema))

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        words = {"type": "string", "pattern": "^(true|false|yes|no|on|off)$"}
        return {"anyOf": [{"type": "boolean"}, words, _VARIABLE_REFERENCE]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        choices = schema["expected"]
        yaml_null = [None] if "null" in choices else []
        return {"anyOf": [{"enum": [*choices, *yaml_null]}, _VARIABLE_REFERENCE]}

    def date_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}

    # Their JSON Schema formats are stricter than the accepted spellings, such as `2h` or `09:00`.
    datetime_schema = time_schema = timedelta_schema = date_schema

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        """Add the shorthands that a validator may expand: one item for a list, or a scalar."""
        expanded = self.generate_inner(schema["schema"])
        if schema["schema"]["type"] == "model-fields":
            return expanded
        if schema["schema"]["type"] == "literal":
            uppercase = [str(choice).upper() for choice in schema["schema"]["expected"]]
            return {"anyOf": [expanded, {"enum": uppercase}]}
        item = expanded.get("items", {})
        return {"anyOf": [expanded, item if "$ref" in item else _SCALAR, *_list_wrappers(expanded)]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        if schema["cls"] is Secret:
            return dict(_SECRET)
        result = super().model_schema(schema)
        result.pop("description", None)  # The docstring is for developers.
        if schema["cls"] in (*DEFINITION_MODELS.values(), *INBOX_MODELS.values()):
            result.pop("required", None)  # A key may come from `defaults` or a preset.
        elif schema["schema"]["type"] == "function-before":
            result["type"] = ["object", "string"]
        return result


def build_definitions_schema() -> dict[str, Any]:
    models = dict.fromkeys([*DEFINITION_MODELS.values(), *INBOX_MODELS.values()])
    references, shared = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_InputSchemaGenerator
    )
    schemas = {kind: references[model, "validation"] for kind, model in DEFINITION_MODELS.items()}
    for inbox_type, model in INBOX_MODELS.items():
        if model is not DEFINITION_MODELS["inboxes"]:
            schemas["inboxes"] = {
                "if": {"properties": {"type": {"const": inbox_type}}, "required": ["type"]},
                "then": references[model, "validation"],
                "else": schemas["inboxes"],
            }
    sections: dict[str, Any] = {
        kind: _describe_section(f"The {kind}, by name.", NAME_PATTERN, schema)
        for kind, schema in schemas.items()
    }
    sections["defaults"] = {
        "description": "Keys for every feed in this file.",
        "anyOf": [schemas["feeds"], {"type": "null"}],
    }
    sections[VARIABLES_SECTION] = _describe_section(
        "The variables that this file uses as ${NAME}, each with an optional default.",
        f"^{VARIABLE_NAME_PATTERN}$",
        {"type": ["string", "null"]},
    )
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "mailtable definitions file",
        "type": "object",
        "properties": sections,
        "additionalProperties": False,
        **shared,
    }


def format_definitions_schema() -> str:
    return json.dumps(build_definitions_schema(), indent=1, ensure_ascii=False) + "\n"


def _describe_section(
    description: str, name_pattern: str, item: JsonSchemaValue
) -> JsonSchemaValue:
    return {
        "description": description,
        "type": ["object", "null"],
        "propertyNames": {"pattern": name_pattern},
        "additionalProperties": item,
    }


def _allow_numeric_text(schema: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [schema, {"type": "string", "pattern": "^[0-9.]+$"}, _VARIABLE_REFERENCE]}


def _list_wrappers(schema: JsonSchemaValue) -> list[JsonSchemaValue]:
    """Return the schema of a list of scalars, if `schema` is a list whose items are coerced."""
    is_scalar_list = schema.get("type") == "array" and "$ref" not in schema.get("items", {})
    return [{"type": "array", "items": _SCALAR}] if is_scalar_list else []
