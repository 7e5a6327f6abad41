"""Validation of a feed's layout keys, and the shorthands."""

import pytest

from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.validation import validate_definition
from tests.support.harnesses.deployment import build_feed_spec


def validate_feed(**changes):
    return validate_definition("feeds", "orders", build_feed_spec(**changes), None)


@pytest.mark.parametrize(
    ("shorthand", "expanded"),
    [
        ({"sender": "a@x.example"}, {"sender": {"exact": "a@x.example"}}),
        (
            {"sender": ["x.example", "@y.example", "*@z.example"]},
            {"sender": [{"domain": "x.example"}, {"domain": "y.example"}, {"glob": "*@z.example"}]},
        ),
        ({"columns": ["a", "b"]}, {"columns": [{"name": "a"}, {"name": "b"}]}),
        (
            {"mode": "replace_period", "period": ["sku"]},
            {"mode": "replace_period", "period": "sku"},
        ),
    ],
)
def test_shorthand_equals_its_expansion(shorthand, expanded):
    assert validate_feed(**shorthand) == validate_feed(**expanded)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sender": "Acme <a@x.example>"}, "KIND"),
        ({"fill_down": ["region"]}, "fill_down names region"),
        ({"unpivot": {"name_column": "month", "value_column": "price"}}, "name_column names month"),
        ({"fill_down": ["sku"], "group_column": "sku"}, "only one of"),
        ({"mode": "replace_period", "period": ["sku", "day"]}, "day is not one of the loaded"),
        ({"mode": "replace_period", "period": ["sku", "sku"]}, "names a column twice"),
        ({"metadata": {"day": "cell"}}, "cell: C3"),
        ({"metadata": {"day": {"from": "cell", "cell": "3C"}}}, "an address such as C3"),
        ({"transform": "unknown"}, "transform=unknown is not installed"),
        ({"columns": ["a", {"name": "b", "expression": "b"}]}, "column b, b is not a loaded"),
        ({"columns": ["a", {"name": "b", "expression": "a", "source": "B"}]}, "remove its source"),
        ({"columns": [{"name": "b", "expression": "'x'"}]}, "every column has an expression"),
        (
            {"columns": ["a", "b", {"name": "c", "expression": "b"}], "ignore_columns": ["b"]},
            "b is not a loaded",
        ),
    ],
)
def test_inconsistent_keys_are_refused(changes, message):
    with pytest.raises(InvalidDefinitionsError, match=message):
        validate_feed(**changes)
