"""`mailtable test`."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mailtable_core.definitions.validation import dump_spec, validate_definition
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDERS = "sku,price\nA,1.50\nB,2\n"
ROWS_TEST = {"sample": "orders.csv", "expected": "rows.csv"}


def write_project(tests, files, *, inboxes=None, **feed_keys):
    document = {"feeds": {"orders": build_feed_spec(tests=tests, **feed_keys)}, "inboxes": inboxes}
    for name, content in {"feeds.yaml": json.dumps(document), **files}.items():
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("parser", ["child"], indirect=True)
def test_examples_pass_without_state_or_secrets(run_cli, tmp_path):
    assert run_cli("test", EXAMPLES).endswith("15 tests: 15 passed.\n")
    assert list(tmp_path.iterdir()) == []


def test_diff_names_the_rows_and_columns(run_cli):
    write_project([ROWS_TEST], {"orders.csv": ORDERS, "rows.csv": "sku,price\nA,1.50\nB,2.01\n"})

    assert run_cli("test", "feeds.yaml", code=1).splitlines() == [
        "FAIL  orders orders.csv: Expected 2 rows and loaded 2: 1 missing (-), 1 unexpected (+).",
        "        sku,price",
        "      - B,2.01  (rows.csv line 3)",
        "      + B,2  (orders.csv row 3; differs in price)",
        "1 test: 1 failed.",
    ]


@pytest.mark.parametrize(
    ("expected", "code", "text"),
    [
        ("\ufeffPrice,SKU\r\n2.00,B\r\n1.5,A\r\n\r\n", 0, "PASS"),
        ("sku,price,,\r\nA,1.5,,\r\nB,2,,\r\n", 0, "PASS"),
        ("sku,price,\nA,1.5,x\nB,2,\n", 1, "cannot compare ''"),
        ('sku,price\nA,"1,5"\nB,2\n', 1, "line 2, column price: '1,5' is not a valid decimal"),
        ("sku,price\nA,1.50\nB,2\nB,2\n", 1, "1 missing (-), 0 unexpected (+)"),
        ("sku,price\na,1.50\nB,2\n", 1, "differs in sku"),
        ("sku,price\nA,1.50\nB,\n", 1, "differs in price"),
        ("sku\nA\nB\n", 1, "The header of rows.csv lacks 'price'"),
        ("sku,price,tax\nA,1.50,1\n", 1, "cannot compare 'tax'"),
        ("sku,price\nA,1,50\n", 1, "rows.csv line 2 has 3 cells, and the header has 2"),
        (ORDERS.encode("utf-16"), 1, "rows.csv is not UTF-8 text"),
        ("", 1, "rows.csv is empty"),
    ],
)
def test_expected_rows_are_compared_by_value_in_any_order(run_cli, expected, code, text):
    write_project([ROWS_TEST], {"orders.csv": ORDERS, "rows.csv": expected})

    assert text in run_cli("test", "feeds.yaml", code=code)


def test_diff_explains_rows_that_look_equal(run_cli):
    files = {"orders.csv": "sku,price\nO\u0308,1\n", "rows.csv": "sku,price\n\u00d6,1\n"}
    write_project([ROWS_TEST], files)

    assert "only in its Unicode normalization" in run_cli("test", "feeds.yaml", code=1)


def test_recorded_rows_pass_and_omit_volatile_metadata(run_cli):
    types = {"at": "timestamp", "local": "datetime", "time": "time", "ratio": "float"}
    write_project(
        [ROWS_TEST | {"subject": "Week 7"}],
        {
            "orders.csv": 'sku,at,local,time,ratio\n"A ""1""\nx",2026-03-01 09:00+01:00,'
            "2026-03-01 09:00,09:30,0.25\nB,,,,\n"
        },
        columns=["sku", *({"name": name, "type": kind} for name, kind in types.items())],
        metadata={
            "week": {"from": "subject", "regex": r"(\d+)", "type": "integer"},
            "loaded": "loaded_at",
            "arrived": "received_at",
        },
    )
    assert "rows.csv does not exist" in run_cli("test", "feeds.yaml", code=1)

    assert "1 recorded" in run_cli("test", "feeds.yaml", "--record")

    assert Path("rows.csv").read_text() == (
        'sku,at,local,time,ratio,week\n"A ""1""\nx",2026-03-01T08:00:00+00:00,'
        "2026-03-01T09:00:00,09:30:00,0.25,7\nB,,,,,7\n"
    )
    assert "1 passed" in run_cli("test", "feeds.yaml", "--record")


def test_record_keeps_samples_and_the_rows_of_a_held_sample(run_cli):
    sample = "Title\n\n" + ORDERS
    tests = [
        {"sample": "orders.csv", "expected": "./orders.csv"},
        {"sample": "bad.csv", "expected": "rows.csv"},
    ]
    write_project(tests, {"orders.csv": sample, "bad.csv": "sku,price\nA,x\n", "rows.csv": ORDERS})

    output = run_cli("test", "feeds.yaml", "--record", code=1)

    assert "./orders.csv is a sample" in output
    assert (Path("orders.csv").read_text(), Path("rows.csv").read_text()) == (sample, ORDERS)


def test_junit_xml_reports_each_kind_of_result(run_cli):
    tests = [
        {"sample": "bad.csv", "expected_reason": "bad_value"},
        {"sample": "bad.csv", "expected_reason": "new_column", "name": "<other> reason"},
        {"sample": "orders.csv", "expected_reason": "bad_value"},
        {"sample": "missing.csv"},
    ]
    write_project(tests, {"orders.csv": ORDERS, "bad.csv": "sku,price\nA,\x1b[0m\n"})

    output = run_cli("test", "feeds.yaml", "--junit-xml", "reports/junit.xml", code=1)

    assert output.endswith("4 tests: 1 passed, 2 failed, 1 could not run.\n")
    [suite] = ElementTree.parse("reports/junit.xml").getroot()
    assert [suite.get(key) for key in ("name", "tests", "failures", "errors")] == [
        *["orders"],
        *"421",
    ]
    assert [[child.tag for child in case] for case in suite] == [
        [],
        ["failure"],
        ["failure"],
        ["error"],
    ]
    assert suite[1].get("name") == "<other> reason"
    assert [case[0].get("message") for case in suite[1:3]] == [
        "The sample should be held (new_column), but is held (bad_value).",
        "The sample should be held (bad_value), but is loaded (2 rows).",
    ]


def test_message_is_matched_with_the_inbox_options(run_cli):
    forward = build_mail(
        {"orders.csv": ORDERS}, sender="me@lab.example", subject="Fwd: Daily orders"
    ).replace(
        b"Attached.",
        b"---------- Forwarded message ---------\r\nFrom: reports@acme.example\r\n"
        b"Subject: Daily orders\r\n\r\nAttached.",
    )
    tests, files = [{"sample": "mail.eml"}], {"mail.eml": forward}
    write_project(tests, files)
    assert "the sample has 'me@lab.example'" in run_cli("test", "feeds.yaml", code=1)

    write_project(tests, files, inboxes={"reports": {"trusted_forwarders": "me@lab.example"}})

    assert "mail.eml: 2 rows" in run_cli("test", "feeds.yaml")


def test_data_file_is_matched_only_on_the_keys_that_its_test_gives(run_cli):
    tests = [
        {"sample": "orders.csv"},
        {"sample": "orders.csv", "filename": "daily.csv", "sender": "Reports@acme.example"},
        {"sample": "orders.csv", "filename": "weekly.csv", "expected_reason": "unmatched"},
        {"sample": "orders.csv", "subject": "Invoice", "expected_reason": "unmatched"},
    ]
    write_project(
        tests,
        {"orders.csv": ORDERS},
        filename={"exact": "daily.csv"},
        subject={"contains": "Orders"},
    )

    assert "4 passed" in run_cli("test", "feeds.yaml")


@pytest.mark.parametrize(
    ("files", "feed_keys", "reason"),
    [
        ({}, {}, "no_file"),
        ({"a.csv": ORDERS, "b.csv": "sku,price\nC,x\n"}, {}, "bad_value"),
        ({"a.csv": ORDERS}, {"require_authentication": True}, "authentication_missing"),
        ({}, {"payload": "link", "link": {"hosts": "acme.example"}}, "no_link"),
        ({}, {"format": "message", "columns": ["subject"], "min_rows": 2}, "too_few_rows"),
    ],
)
def test_message_is_held_as_by_the_loader(run_cli, files, feed_keys, reason):
    write_project([{"sample": "mail.eml"}], {"mail.eml": build_mail(files)}, **feed_keys)

    assert f"should be loaded, but is held ({reason})" in run_cli("test", "feeds.yaml", code=1)


def test_unavailable_secret_is_omitted_and_named_on_failure(run_cli):
    tests = [{"sample": "orders.csv"}, {"sample": "bad.csv"}]
    files = {"orders.csv": ORDERS, "bad.csv": "sku\nA\n"}
    write_project(tests, files, file_password={"env": "UNSET_PASSWORD"})

    output = run_cli("test", "feeds.yaml", code=1)

    assert "ran without file_password. The environment variable UNSET_PASSWORD" in output
    assert "1 passed, 1 failed" in output


def test_single_sample_is_relative_to_the_working_directory(run_cli, monkeypatch):
    write_project([], {})
    Path("other").mkdir()
    monkeypatch.chdir("other")
    Path("good.csv").write_text(ORDERS)
    Path("bad.csv").write_text("sku,price\nA,x\n")
    arguments = ("test", "../feeds.yaml", "--feed", "orders", "--sample")

    assert "good.csv: 2 rows" in run_cli(*arguments, "good.csv")
    assert "Row 2, column price: 'x'" in run_cli(*arguments, "bad.csv", code=1)


@pytest.mark.parametrize(
    ("tests", "options", "text"),
    [
        ([], (), "No selected feed has tests"),
        ([ROWS_TEST], ("--feed", "order"), "no feed named order; did you mean orders?"),
        ([ROWS_TEST | {"expected_reason": "bad_value"}], (), "feeds.yaml:1: feeds.orders.tests"),
        ([{"sample": "a.eml", "subject": "A"}], (), "subject comes from the message a.eml"),
        ([{"sample": "."}], (), "is not a regular file"),
    ],
)
def test_invalid_input_fails_with_its_cause(run_cli, tests, options, text):
    write_project(tests, {})

    assert text in run_cli("test", "feeds.yaml", *options, code=1)


def test_tests_are_not_part_of_the_stored_definition():
    spec = build_feed_spec(tests=[ROWS_TEST])

    feed = validate_definition("feeds", "orders", spec, None)

    assert feed.tests[0].sample == "orders.csv"
    assert "tests" not in dump_spec(feed)


def test_recorded_empty_cell_of_the_only_column_is_a_row(run_cli):
    write_project(
        [ROWS_TEST],
        {"orders.csv": 'sku,note\nA,"x,y"\nB,\nC,z\n'},
        columns=["note"],
        ignore_columns=["sku"],
    )

    run_cli("test", "feeds.yaml", "--record")

    assert Path("rows.csv").read_text() == 'note\n"x,y"\n""\nz\n'
    Path("rows.csv").write_text('note\n"x,y"\nz\n')
    assert '+ ""  (orders.csv row 3)' in run_cli("test", "feeds.yaml", code=1)
