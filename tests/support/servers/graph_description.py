"""Compares the requests to the Graph fake, and its replies, with Microsoft's OpenAPI description.

The description is `openApiDocs/v1.0/Mail.yml` in the repository
microsoftgraph/msgraph-sdk-powershell. Set GRAPH_OPENAPI_FILE to a copy to enable the comparison.
"""

import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator
from ruamel.yaml import YAML

# Graph puts these in its own links, so the description does not list them.
LINK_PARAMETERS = {"$skiptoken", "$deltatoken"}


@cache
def load_description(path):
    # Each `allOf` member limits additional properties to objects, which would reject even an `id`.
    text = re.sub(r" +additionalProperties:\n +type: object\n", "", Path(path).read_text())
    return YAML(typ="safe").load(text)


def resolve_reference(description, node):
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = description["components"][section][name]
    return node


def find_operation(description, request):
    # The description has the qualified name of the function, and the API reference the short one.
    path = re.sub(r"/delta$", "/microsoft.graph.delta()", request.path.removeprefix("/v1.0"))
    templates = [
        template
        for template in description["paths"]
        if re.fullmatch(re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(template)), path)
    ]
    assert templates, f"{path} is not in the description"
    most_specific = min(templates, key=lambda template: template.count("{"))
    return description["paths"][most_specific][request.method.lower()]


def collect_properties(description, schema):
    schema = resolve_reference(description, schema)
    properties = dict(schema.get("properties", {}))
    for member in (*schema.get("allOf", ()), *schema.get("anyOf", ())):
        properties |= collect_properties(description, member)
    return properties


def assert_properties_are_declared(description, schema, value):
    """Validation alone accepts a misspelled property."""
    if isinstance(value, list):
        for item in value:
            assert_properties_are_declared(description, schema["items"], item)
    elif isinstance(value, dict):
        properties = collect_properties(description, schema)
        for name in value.keys() - {"@odata.etag", "@removed"}:
            assert name in properties, f"{name} is not in the description"
            assert_properties_are_declared(description, properties[name], value[name])


def assert_exchange_conforms(description, request, reply):
    operation = find_operation(description, request)
    parameters = {resolve_reference(description, node)["name"] for node in operation["parameters"]}
    assert request.query.keys() <= parameters | LINK_PARAMETERS
    response = operation["responses"]["2XX" if reply.status == 200 else "default"]
    content = resolve_reference(description, response)["content"]
    if isinstance(reply.body, bytes):
        assert "application/octet-stream" in content
        return
    schema = content["application/json"]["schema"]
    Draft4Validator(schema | {"components": description["components"]}).validate(reply.body)
    assert_properties_are_declared(description, schema, reply.body)
