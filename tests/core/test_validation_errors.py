"""Validation errors name the key, the value and what is allowed, and never a secret."""

import re

import pytest

from mailtable_core.definitions.catalog import DEFINITION_MODELS
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.secret_fields import get_secret_field_names
from mailtable_core.definitions.validation import validate_definition
from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings, get_variable_name
from mailtable_core.validation_rules import get_pattern_description

VALID_SPECS = {
    "destinations": {"url": "postgresql://db.example/warehouse"},
    "inboxes": {"host": "imap.example.com", "username": "data", "password": "hunter2"},
    "feeds": {
        "inbox": "reports",
        "sender": {"domain": "acme.example"},
        "destination": "warehouse",
        "table": "orders",
        "columns": ["sku"],
    },
}
INVALID_VALUES = [
    None,
    True,
    -1,
    1.5,
    10**12,
    "",
    "a b\n",
    "x%",
    "x" * 5000,
    [],
    [[]],
    [-1],
    ["a b"],
    {},
    {"a b": 1},
    {1: 2},
    [{"a": 1}],
]
RAW_TEXT_PATTERN = re.compile(
    r"should (be|have|match)|Value error|valid dictionary|instance of|could not convert"
    r"|invalid literal|constrained-|function-|literal\[|\[key\]|\^\[|\(s\)"
    r"|documented (type|format)"
)


def get_error_text(kind, **changes):
    try:
        validate_definition(kind, "x", VALID_SPECS[kind] | changes, None)
    except InvalidDefinitionsError as error:
        return str(error).replace(f"{kind}.x.", "")
    return ""


def get_settings_error_text(name, value):
    try:
        Settings.from_env({get_variable_name(name): value})
    except PermanentError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("kind", "changes", "expected"),
    [
        ("inboxes", {"port": "imaps"}, "port: 'imaps' is not valid; expected a whole number"),
        (
            "inboxes",
            {"port": 70000},
            "port: 70000 is not valid; expected a number of at most 65535",
        ),
        ("inboxes", {"idle": "maybe"}, "idle: 'maybe' is not valid; expected true or false"),
        ("inboxes", {"host": "my host"}, "host: 'my host' is not valid; expected a host name"),
        (
            "inboxes",
            {"start_from": "soon"},
            "start_from: 'soon' is not valid; expected 'beginning' or a date such as 2030-01-31",
        ),
        (
            "feeds",
            {"table": "my orders"},
            "table: 'my orders' is not valid; expected letters, digits",
        ),
        ("feeds", {"mode": "merge"}, "mode: 'merge' is not valid; expected 'append', 'upsert'"),
        (
            "feeds",
            {"columns": []},
            "columns: a list of length 0 is not valid; expected at least 1 item",
        ),
        ("feeds", {"columns": ["1st"]}, "columns.0.name: '1st' is not valid; expected letters"),
        ("feeds", {"max_drop": "half%"}, "max_drop: 'half%' is not valid; write a share as"),
        (
            "feeds",
            {"metadata": {"a b": "sender"}},
            "metadata.a b: 'a b' is not valid; expected letters",
        ),
        (
            "feeds",
            {"header_row": [0, 1]},
            "header_row.0: 0 is not valid; expected a number of at least 1",
        ),
        (
            "feeds",
            {"sheet": {"exclude": "a", "exlude": "b"}},
            "sheet.exlude: is not a known key; did you mean exclude?",
        ),
        (
            "feeds",
            {"schedule": {"day_of_month": 40, "at": "09:00"}},
            "schedule.day_of_month: 40 is not valid; expected a number of at most 31 or 'last'",
        ),
        (
            "feeds",
            {"schedule": {"cron": "0 9 * * *", "timzone": "UTC"}},
            "schedule.timzone: is not a known key; did you mean timezone?",
        ),
    ],
)
def test_definition_error_names_key_value_and_allowed_values(kind, changes, expected):
    [line] = get_error_text(kind, **changes).splitlines()
    assert line.startswith(expected)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("round_messages", "0", "'0' is not valid; expected a number above 0"),
        (
            "log_level",
            "loud",
            "'loud' is not valid; expected 'debug', 'info', 'warning' or 'error'",
        ),
        (
            "ca_file",
            "/no/such.pem",
            "'/no/such.pem' is not valid; expected the path of an existing file",
        ),
        (
            "allowed_cidrs",
            "lan",
            "'lan' is not valid; expected a network such as 10.0.0.0/8 or fd00::/8",
        ),
    ],
)
def test_settings_error_names_variable_value_and_allowed_values(name, value, expected):
    assert get_settings_error_text(name, value) == f"{get_variable_name(name)}: {expected}"


@pytest.mark.parametrize("kind", DEFINITION_MODELS)
def test_no_definition_error_contains_raw_text(kind):
    keys = [field.alias or name for name, field in DEFINITION_MODELS[kind].model_fields.items()]
    for key in keys:
        texts = [get_error_text(kind, **{key: value}) for value in INVALID_VALUES]
        # `null_words` converts any value to text.
        assert any(text.startswith(key) for text in texts) or key == "null_words", key
        assert [text for text in texts if RAW_TEXT_PATTERN.search(text)] == []


def test_no_settings_error_contains_raw_text():
    texts = [
        get_settings_error_text(name, value)
        for name in Settings.model_fields
        for value in ("-1", "a b?", "1.5", "x" * 300)
    ]
    assert sum(map(bool, texts)) > len(Settings.model_fields)
    assert [text for text in texts if RAW_TEXT_PATTERN.search(text)] == []


@pytest.mark.parametrize("kind", DEFINITION_MODELS)
def test_errors_omit_secrets(kind):
    for key in get_secret_field_names(kind):
        for value in (271828, ["271828"], {"env": 271828}, {"typed": 271828}):
            text = get_error_text(kind, **{key: value})
            assert text.startswith(key) and "271828" not in text


@pytest.mark.parametrize(
    "changes",
    [
        {"pasword": "hunter2"},
        {"host": "imaps://data:hunter2@imap.example.com"},
        {"host": "data:hunter2@imap.example.com"},
        {"token_url": "https://app:hunter2@login.example.com/token"},
    ],
)
def test_errors_omit_secrets_under_other_keys(changes):
    text = get_error_text("inboxes", **changes)
    assert text.startswith(*changes) and "hunter2" not in text


def test_every_pattern_has_description():
    def iter_patterns(node):
        if isinstance(node, dict):
            if isinstance(node.get("pattern"), str):
                yield node["pattern"]
            node = list(node.values())
        for child in node if isinstance(node, list) else ():
            yield from iter_patterns(child)

    schemas = [model.model_json_schema() for model in (Settings, *DEFINITION_MODELS.values())]
    patterns = set(iter_patterns(schemas))
    assert len(patterns) >= 9
    assert [pattern for pattern in patterns if not get_pattern_description(pattern)] == []
