import re

import pytest
from ruamel.yaml import YAML

from mailtable_contracts.read_options import Column
from mailtable_tables.advice import search
from tests.support.factories.files import build_columns, get_read_error, read_file


def build_csv(*cells):
    return "n;v\n" + "".join(f"x;{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("column_type", "cell", "expected_values"),
    [
        ("decimal", "1,234", ["1234", "1.234"]),
        ("date", "03/04/2026", ["2026-04-03", "2026-03-04"]),
        ("date", "03/04/26", ["2026-04-03", "2026-03-04", "2003-04-26"]),
        ("date", "3 listopada 2026", ["2026-10-03", "2026-11-03"]),
        ("date", "2026-04-03 10:00", ["2026-04-03T10:00:00"]),
        ("decimal", "12%", ["0.12"]),
        ("decimal", "1.5 kg", ["1.5"]),
        ("integer", "1.5", ["1.5"]),
        ("integer", "N/A", [None]),
        ("integer", "A12", ["A12"]),
        ("timestamp", "2026-07-01 10:00 PDT", ["2026-07-01T17:00:00+00:00"]),
    ],
)
def test_each_proposed_key_loads_stated_reading(column_type, cell, expected_values):
    message = get_read_error(build_csv(cell), build_columns(v=column_type)).message
    values = []
    for keys, on_column in re.findall(r"With `([^`]+)`( on column v)?,", message):
        keys = YAML(typ="safe").load(keys)
        column = Column(**{"name": "v", "type": column_type} | (keys if on_column else {}))
        values += read_file(build_csv(cell), [column], **({} if on_column else keys)).rows[0]
    assert values == expected_values
    assert all(("null" if value is None else value) in message for value in values)


def test_fixes_for_several_faults_are_combined():
    message = get_read_error(build_csv("N/A", "--", "3"), build_columns(v="integer")).message
    assert '`null_words: ["N/A", "--"]`, the file loads 3 rows' in message


def test_key_that_does_not_load_file_is_not_proposed():
    content = build_csv("N/A", "3") + "x;1;2;3\nx;4\n"
    message = get_read_error(content, build_columns(v="integer")).message
    assert "null_words" not in message and "None of the usual feed keys" in message


@pytest.mark.parametrize(("limit", "value"), [("MAX_TRIALS", 0), ("SEARCH_TIMEOUT_SECONDS", -1)])
def test_search_stops_at_limit(monkeypatch, limit, value):
    monkeypatch.setattr(search, limit, value)
    message = get_read_error(build_csv("N/A"), build_columns(v="integer")).message
    assert "null_words" not in message and "reached its limit" in message
