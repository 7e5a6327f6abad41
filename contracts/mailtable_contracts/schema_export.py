"""The events as JSON Schemas and as an AsyncAPI document."""

from typing import Any

from mailtable_contracts import EVENTS, Event

JsonDocument = dict[str, Any]


def build_json_schema(event: type[Event]) -> JsonDocument:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "x-topic": event.topic,
        "x-key": event.key_field,
        **event.model_json_schema(),
    }


def build_asyncapi_document() -> JsonDocument:
    """Return a self-contained AsyncAPI document."""
    channels, operations, messages = {}, {}, {}
    schemas: JsonDocument = {}
    for topic, event in EVENTS.items():
        name = event.__name__
        schema = event.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas |= schema.pop("$defs", {}) | {name: schema}
        channels[topic] = {
            "address": topic,
            "messages": {name: {"$ref": f"#/components/messages/{name}"}},
        }
        operations[f"send{name}"] = {"action": "send", "channel": {"$ref": f"#/channels/{topic}"}}
        key = {"type": "string", "description": f"The payload's `{event.key_field}`."}
        messages[name] = {
            "name": event.type,
            "summary": schema["description"],
            "headers": _build_headers_schema(event),
            "payload": {"$ref": f"#/components/schemas/{name}"},
            "bindings": {"kafka": {"key": key}},
        }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "mailtable",
            "version": "1",
            "description": "Events arrive at least once; a repeat has the same `id`. Ignore "
            "unknown fields. An installation may put a prefix before each address.",
        },
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"messages": messages, "schemas": schemas},
    }


def _build_headers_schema(event: type[Event]) -> JsonDocument:
    properties = {
        "ce_specversion": {"const": "1.0"},
        "ce_id": {"type": "string", "format": "uuid"},
        "ce_type": {"const": event.type},
        "ce_source": {"const": f"/mailtable/{event.source}"},
        "ce_time": {"type": "string", "format": "date-time"},
    }
    return {"type": "object", "properties": properties, "required": list(properties)}
