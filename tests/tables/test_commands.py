import json

import pytest
from click.testing import CliRunner

from mailtable.cli.commands import definitions, files

ROUTE = """
destinations:
  dwh: {url: "postgresql://loader@db.example/dwh"}
inboxes:
  post: {host: imap.example.com, username: data, password: {env: PASSWORD}}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("MAILTABLE_HOME", str(tmp_path / "home"))

    def run_command(command, text, *arguments):
        (path := tmp_path / "orders-0403.csv").write_text(text)
        return CliRunner().invoke(command, [str(path), *arguments], catch_exceptions=False)

    return run_command


def test_preview_prints_json_without_state(run, tmp_path):
    result = run(files.preview_command, "Title\nUnit Price,At\n1.50,2026-04-03 10:00\n", "--json")
    assert json.loads(result.stdout) == {
        "columns": [
            {"name": "unit_price", "source": "Unit Price", "type": "decimal"},
            {"name": "at", "source": "At", "type": "datetime"},
        ],
        "rows": [["1.50", "2026-04-03T10:00:00"]],
    }
    assert "Skipped row 1 as title." in result.stderr and not (tmp_path / "home").exists()


def test_preview_error_names_cause(run):
    result = run(files.preview_command, "a,b\n1,2\n3,4,5\n", "--text")
    assert result.exit_code == 1 and "Row 3" in result.stderr
    assert (
        run(
            files.preview_command, "a,b\nx,1\nTotal,9\n", "--footer-rows", "0", "--header-row", "1"
        ).exit_code
        == 0
    )
    assert "--date-order" in run(files.preview_command, "a\n", "--date-order", "any").stderr


def test_inferred_feed_applies_and_keeps_detected_formats(run):
    assert run(definitions.apply_definitions, ROUTE).exit_code == 0
    sample = "Sold;Price;No: #1\n25/04/2026;0,5;x\n"
    feed = run(files.infer_command, sample, "--sender", "acme.example").stdout
    assert "feed orders" in run(definitions.apply_definitions, feed).stdout
    later = run(
        files.preview_command,
        "price;No: #1;SOLD\n1.234;y;03/04/2026\n",
        "--feed",
        "orders",
        "--json",
    )
    assert json.loads(later.stdout)["rows"] == [["2026-04-03", "1234", "y"]]
    assert (
        "Missing column: Price"
        in run(files.preview_command, "Sold;No: #1\n", "--feed", "orders").stderr
    )


def test_infer_output_applies_to_empty_installation(run, monkeypatch):
    monkeypatch.setenv("REPORTS_PASSWORD", "secret")
    monkeypatch.setenv("WAREHOUSE_URL", "postgresql://loader@db.example/dwh")
    applied = run(
        definitions.apply_definitions, run(files.infer_command, "sku,price\nA1,1.50\n").stdout
    )
    assert (applied.exit_code, "feed orders" in applied.stdout) == (0, True)


def test_preview_explains_each_row(run):
    text = "Sales\nitem,amount\nPans,10.50\nLids,5.25\nGift,1.00\nTotal,16.75\n"
    rule = '{"column": "item", "regex": "^Gift"}'

    result = run(files.preview_command, text, "--explain", "--json", "--skip-rows", rule)

    roles = [row["role"] for row in json.loads(result.stdout)["row_roles"]]
    assert roles == ["title", "header", "data", "data", "skipped by rule 1", "aggregate"]
    summary = "6 source rows: 1 title, 1 header, 2 data, 1 aggregate, 1 skipped by rule 1."
    assert f"{summary} The data reconciles" in result.stderr
