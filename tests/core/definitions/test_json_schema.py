"""The schema accepts every valid example in the repository, and rejects common mistakes."""

import json

import pytest
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from ruamel.yaml import YAML

from mailtable_core.definitions.catalog import DEFINITION_MODELS
from mailtable_core.definitions.files.json_schema import build_definitions_schema
from tests.docs.manual import PAGE_PATHS, ROOT, read_page


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(build_definitions_schema())


def parse_yaml(text):
    """Parse as an editor does: a date is a string."""
    return json.loads(json.dumps(YAML(typ="safe").load(text), default=str))


def iter_examples():
    yield from (parse_yaml(path.read_text()) for path in ROOT.glob("examples/**/*.yaml"))
    for path in PAGE_PATHS:
        for example in map(parse_yaml, read_page(path).list_code_blocks("yaml")):
            if isinstance(example, list):
                yield {"defaults": {"columns": example}}
            elif example.keys() & DEFINITION_MODELS.keys():
                yield example
            elif example.keys() <= DEFINITION_MODELS["inboxes"].model_fields.keys():
                yield {"inboxes": {"example": example}}
            elif "image" not in example:  # Helm values.
                yield {"defaults": example}


def test_schema_accepts_every_example(validator):
    examples = list(iter_examples())
    errors = filter(None, (best_match(validator.iter_errors(example)) for example in examples))

    assert len(examples) > 20
    assert [f"{error.json_path}: {error.message}" for error in errors] == []


@pytest.mark.parametrize(
    "text",
    [
        "inboxes: {a: {port: '${PORT}', idle: '${IDLE}', type: IMAP}}",
        "inboxes: {a: {type: graph, tenant: example, client_secret: {env: SECRET}}}",
        "defaults: {mode: '${MODE}', on_missing_column: null, max_bad_share: 10%, grace: 0}",
        "defaults: {sender: [a.example, {glob: '*'}], key: id, columns: [sku, {name: 2026}]}",
        "defaults: {schedule: '0 9 * * *', metadata: {file: filename}, null_words: [-1, n/a]}",
    ],
)
def test_schema_accepts_shorthands_and_variables(validator, text):
    validator.validate(parse_yaml(text))


@pytest.mark.parametrize(
    "text",
    [
        "feed: {}",
        "feeds: {a: {tabel: orders}}",
        "feeds: {a: {mode: overwrite}}",
        "feeds: {a: {columns: [{name: price, type: money}]}}",
        "feeds: {a: {columns: [{type: text}]}}",
        "feeds: {a: {sender: {domian: acme.example}}}",
        "feeds: {a: {min_rows: many}}",
        "inboxes: {a: {type: graph, idle: true}}",
        "inboxes: {a: {password: {variable: PASSWORD}}}",
        "variables: {PORT: 993}",
    ],
)
def test_schema_rejects_mistake(validator, text):
    assert not validator.is_valid(parse_yaml(text))


def test_schema_is_a_valid_json_schema(validator):
    validator.check_schema(validator.schema)
