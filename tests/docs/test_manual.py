"""The manual's examples are valid, and its links and names refer to things that exist."""

import json
import re

import click
import jsonschema
import pytest
from ruamel.yaml import YAML

from mailtable.__main__ import main
from mailtable_core.definitions.catalog import DEFINITION_MODELS
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.files.variables import VariableValues
from mailtable_core.definitions.files.yaml_file import DefinitionsFile
from mailtable_core.definitions.validation import validate_definition
from mailtable_core.settings import Settings, get_variable_name
from mailtable_core.statuses import ReasonCode
from tests.docs.manual import PAGE_PATHS, ROOT, ManualPage, read_page

CHART = ROOT / "deploy/helm/mailtable"
EXTERNAL_PATHS = {"tests/data/original"}  # In the hypoparsr repository.
# An example that shows only some keys or columns is validated as part of these definitions.
BASE_INBOX = {"host": "imap.example.com", "username": "data@example.com", "password": "secret"}
BASE_FEED = {
    "inbox": "reports",
    "sender": {"domain": "acme.example"},
    "destination": "warehouse",
    "table": "orders",
    "columns": [
        {"name": "revenue", "type": "decimal"},
        {"name": "cost", "type": "decimal"},
    ],
    "expected_interval": "1d",
    "reminder_kind": "slack",
    "reminder_target": {"env": "SLACK_URL"},
}


def find_broken_links(page):
    for link in page.list_relative_links():
        relative_path, _, anchor = link.partition("#")
        target = (page.path.parent / relative_path).resolve() if relative_path else page.path
        if not target.exists() or (anchor and anchor not in read_page(target).list_anchors()):
            yield link


def validate_helm_values(values):
    defaults = YAML(typ="safe").load(CHART / "values.yaml")
    schema = json.loads((CHART / "values.schema.json").read_text())
    jsonschema.validate(merge_values(defaults, values), schema)


def merge_values(defaults, overrides):
    if not (isinstance(defaults, dict) and isinstance(overrides, dict)):
        return overrides
    merged = {key: merge_values(defaults.get(key), value) for key, value in overrides.items()}
    return defaults | merged


def validate_example(example, path):
    document = YAML(typ="safe").load(example)
    if isinstance(document, list):
        drafts = {("feeds", "example"): BASE_FEED | {"columns": BASE_FEED["columns"] + document}}
    elif "image" in document:
        validate_helm_values(document)
        return
    elif document.keys() & DEFINITION_MODELS.keys():
        variables = VariableValues(allow_unset=True)
        drafts = DefinitionsFile(path, example.encode(), variables).read_drafts()
    elif document.keys() <= DEFINITION_MODELS["inboxes"].model_fields.keys():
        drafts = {("inboxes", "example"): BASE_INBOX | document}
    else:
        drafts = {("feeds", "example"): BASE_FEED | document}
    for (kind, name), draft in drafts.items():
        validate_definition(kind, name, draft, previous=None)


def find_invalid_examples(page):
    for example in page.list_code_blocks("yaml"):
        try:
            validate_example(example, page.path)
        except InvalidDefinitionsError as error:
            yield from map(str, error.problems)


def iter_command_lines(page):
    """Yield the arguments of each `mailtable` command in a shell block or a code span."""
    blocks = page.list_code_blocks("sh", "console")
    for line in [*"\n".join(blocks).splitlines(), *page.list_code_spans()]:
        for arguments in re.findall(r"(?:^\s*|\$ |\$\(|-- |&& )mailtable ([^#|>)]*)", line):
            yield re.sub(r"[][]", "", arguments).split()


def is_known_command(arguments):
    command, words = main, list(arguments)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), words.pop(0))
    if command is None:
        return False
    parameters = command.get_params(click.Context(command))
    options = {name for parameter in parameters for name in parameter.opts}
    options |= {name for parameter in parameters for name in parameter.secondary_opts}
    return all(word.partition("=")[0] in options for word in words if word.startswith("--"))


def find_unknown_commands(page):
    for arguments in iter_command_lines(page):
        if not is_known_command(arguments):
            yield " ".join(arguments)


def find_unknown_settings(page):
    variables = [
        get_variable_name(field.alias or name) for name, field in Settings.model_fields.items()
    ]
    variables.append("MAILTABLE_FILE_PASSWORD")  # Read by `preview` and `infer` only.
    for name in re.findall(r"MAILTABLE_[A-Z0-9_]*", page.text):
        is_prefix = name.endswith("_") and any(variable.startswith(name) for variable in variables)
        if name not in variables and not is_prefix:
            yield name


def find_missing_paths(page):
    directories = "benchmarks|contracts|deploy|docs|scripts|services|src|tests"
    paths = re.findall(rf"[` ]((?:{directories})/[\w./-]*\w)", page.text)
    modules = re.findall(r"-m benchmarks\.(\w+)", page.text)
    yield from (path for path in set(paths) - EXTERNAL_PATHS if not (ROOT / path).exists())
    yield from (name for name in modules if not any(ROOT.glob(f"benchmarks/{name}*")))


CHECKS_AND_FAULTS = [
    (find_broken_links, "[a](missing.md)"),
    (find_broken_links, "[a](quickstart.md#missing)"),
    (find_invalid_examples, "```yaml\nmode: overwrite\n```"),
    (find_invalid_examples, "```yaml\ninboxes: {reports: {host: imap.example.com}}\n```"),
    (find_unknown_commands, "`mailtable users promote NAME`"),
    (find_unknown_commands, "```sh\nmailtable run --twice\n```"),
    (find_unknown_settings, "`MAILTABLE_HOUSE`"),
    (find_missing_paths, "`src/missing.py`"),
]
CHECKS = list(dict.fromkeys(check for check, _ in CHECKS_AND_FAULTS))


@pytest.mark.parametrize("check", CHECKS)
def test_every_page_passes_check(check):
    errors = [
        f"{path.relative_to(ROOT)}: {error}"
        for path in PAGE_PATHS
        for error in check(read_page(path))
    ]
    assert errors == []


@pytest.mark.parametrize(("check", "text"), CHECKS_AND_FAULTS)
def test_check_reports_faulty_page(check, text):
    assert list(check(ManualPage(ROOT / "docs/example.md", text)))


def test_index_links_to_every_page():
    index = read_page(ROOT / "docs/README.md")
    linked_paths = {(index.path.parent / link).resolve() for link in index.list_relative_links()}
    assert set(PAGE_PATHS) - linked_paths == {ROOT / "README.md", index.path}


def test_reference_lists_every_reason_code():
    documented_codes = read_page(ROOT / "docs/reference/deliveries.md").list_code_spans()
    assert [code for code in ReasonCode if code not in documented_codes] == []
