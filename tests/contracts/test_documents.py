"""The published contracts are current, and cannot be broken unnoticed."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from pydantic import Field, create_model

from mailtable_contracts import EVENTS
from mailtable_contracts.compatibility import find_breaking_changes

ROOT = Path(__file__).parents[2]
CONTRACTS = ROOT / "contracts"


def run_generator(*arguments):
    command = [sys.executable, ROOT / "scripts/generate-contracts.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_generated_contracts_are_current_and_compatible():
    result = run_generator("--check")
    assert result.returncode == 0, result.stderr


def test_generator_rejects_breaking_change(tmp_path):
    shutil.copytree(CONTRACTS / "schemas", tmp_path / "schemas")
    stored = tmp_path / "schemas/mailtable.delivery.loaded.v1.json"
    stored.write_text(released := stored.read_text().replace('"rows"', '"row_count"'))
    (tmp_path / "schemas/mailtable.gone.v1.json").write_text("{}")

    result = run_generator(tmp_path)

    assert result.returncode == 1
    assert "mailtable.delivery.loaded.v1: row_count was removed" in result.stderr
    assert "mailtable.gone.v1: the event was removed" in result.stderr
    assert stored.read_text() == released


@pytest.mark.parametrize("event", EVENTS.values(), ids=EVENTS)
def test_examples_match_schema_and_round_trip(event):
    schema = json.loads((CONTRACTS / f"schemas/{event.type}.json").read_text())
    paths = list((CONTRACTS / "examples" / event.topic).glob("*.json"))
    assert paths
    for example in (json.loads(path.read_text()) for path in paths):
        jsonschema.validate(example, schema)
        parsed_event = event.model_validate(example | {"from_the_future": 1})
        assert parsed_event.model_dump(mode="json", exclude_unset=True) == example


def build_schema(inner=int, **changes):
    part = create_model("Part", size=(inner, ...))
    fields = {"title": (str, ...), "row": (int | None, None), "parts": (list[part], ...)} | changes
    return create_model(
        "E", **{name: definition for name, definition in fields.items() if definition}
    ).model_json_schema()


@pytest.mark.parametrize(
    ("changes", "expected_changes"),
    [
        ({"extra": (int, 0)}, []),
        ({"extra": (create_model("New", a=(int, ...)) | None, None)}, []),
        ({"title": (str, Field(description="Prose."))}, []),
        ({"title": None}, ["title was removed"]),
        ({"extra": (int, ...)}, ["extra is required, and old events lack it"]),
        ({"title": (int, ...)}, ["title.type changed from string to integer"]),
        ({"row": (str | None, None)}, ["row.anyOf.type changed from integer to string"]),
        ({"title": (str, Field(max_length=3))}, ["title.maxLength changed from nothing to 3"]),
        ({"inner": str}, ["Part.size.type changed from integer to string"]),
        (
            {"title": (str, Field(default_factory=str))},
            ["title became optional, and old readers need it"],
        ),
    ],
)
def test_find_breaking_changes_allows_only_annotations_and_optional_fields(
    changes, expected_changes
):
    assert list(find_breaking_changes(build_schema(), build_schema(**changes))) == expected_changes
