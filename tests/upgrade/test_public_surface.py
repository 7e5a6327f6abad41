"""Everything that release 0.1.0 exposed is still there. Additions pass."""

from pathlib import Path

import pytest

from tests.upgrade.installation import FIXTURE_DIRECTORY
from tests.upgrade.runtime_surface import describe_new_installation, describe_restored_installation
from tests.upgrade.surface import describe_json, describe_source, find_missing_facts

ROOT = Path(__file__).parents[2]
ACCEPTED_CHANGES = Path(__file__).with_name("accepted_changes.txt")


def assert_released_facts_hold(sections):
    accepted = set(ACCEPTED_CHANGES.read_text().splitlines())
    missing = []
    for name, current in sections.items():
        released = (FIXTURE_DIRECTORY / "surface" / f"{name}.txt").read_text().splitlines()
        assert released, f"Snapshot section {name} is empty."
        missing += [f"{name}: {fact}" for fact in find_missing_facts(released, current)]
    if unexpected := [line for line in missing if line not in accepted]:
        pytest.fail(
            "These facts of release 0.1.0 no longer hold. Restore them, or copy the lines to "
            f"{ACCEPTED_CHANGES.name} and give the upgrade step in CHANGELOG.md:\n"
            + "\n".join(unexpected),
            pytrace=False,
        )


def test_commands_settings_keys_contracts_log_events_and_codes_are_preserved():
    assert_released_facts_hold(describe_source(ROOT))


@pytest.mark.parametrize("empty_installation", ["sqlite"], indirect=True)
def test_json_keys_openapi_metrics_and_variables_are_preserved(empty_installation):
    assert_released_facts_hold(describe_restored_installation(empty_installation))


def test_ddl_ids_and_fingerprints_are_preserved(empty_installation):
    facts = describe_new_installation(empty_installation)
    assert_released_facts_hold({f"storage_{empty_installation.backend}": facts})


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"rows": 2, "reason": "text", "added": 1}, []),
        ({"rows": None, "reason": None}, []),
        ({"row_count": 1, "reason": None}, ["$.rows: int"]),
        ({"rows": "1", "reason": None}, ["$.rows: int"]),
        ({"rows": 1}, ["$.reason: null"]),
    ],
)
def test_comparison_reports_only_removals_and_changes(document, expected):
    released = set(describe_json({"rows": 1, "reason": None}, "$"))
    assert find_missing_facts(released, set(describe_json(document, "$"))) == expected
