"""Layout keys through `infer`, `apply` and `preview --feed`."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

from mailtable.cli.commands import definitions, files

LAYOUTS = Path(__file__).parent / "layouts"
HOW_TO = Path(__file__).parents[2] / "docs" / "how-to" / "describe-a-layout.md"
ROUTE = """
destinations:
  warehouse: {url: "postgresql://loader@db.example/dwh"}
inboxes:
  reports: {host: imap.example.com, username: data, password: {env: PASSWORD}}
"""


def run_command(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def apply_feeds(tmp_path, monkeypatch):
    monkeypatch.setenv("MAILTABLE_HOME", str(tmp_path / "home"))

    def apply_yaml(feeds_yaml):
        (path := tmp_path / "feeds.yaml").write_text(ROUTE + feeds_yaml)
        result = run_command(definitions.apply_definitions, path)
        assert result.exit_code == 0, result.output

    return apply_yaml


def test_how_to_example_gives_its_table(apply_feeds, tmp_path):
    page = HOW_TO.read_text()
    (sample := tmp_path / "prices.csv").write_text(re.search(r"(?s)```csv\n(.*?)```", page)[1])
    table_lines = re.search(r"(?s)These rows load:\n\n(.*?)\n\n", page)[1].splitlines()
    header, _, *rows = (
        [cell.strip() or None for cell in line[1:-1].split("|")] for line in table_lines
    )
    apply_feeds(re.search(r"(?s)```yaml\n(.*?)```", page)[1])

    result = run_command(files.preview_command, sample, "--feed", "globex-prices", "--json")

    preview = json.loads(result.stdout)
    assert [column["name"] for column in preview["columns"]] == header
    assert preview["rows"] == rows


@pytest.mark.parametrize(
    ("filename", "expected_keys", "row_count", "last_row"),
    [
        (
            "prices.xlsx",
            {
                "fill_down": ["category"],
                "unpivot": {"name_column": "period", "value_column": "value"},
                "metadata": {"valid_from": {"from": "cell", "cell": "B2", "type": "date"}},
            },
            12,
            ["Tools", "T-2", "Spatula", "2027-03-01", "2.2", "2027-01-01"],
        ),
        (
            "prices_groups.xlsx",
            {"group_column": "group_name"},
            4,
            ["T-2", "Spatula", "2.1", "TOOLS"],
        ),
        (
            "stores_named.xlsx",
            {"sheet": {"exclude": ["Summary", "Notes"]}},
            4,
            ["P-2", 2, "40", "2027-01-03"],
        ),
        ("ssrs.xlsx", {}, 4, ["South", "Lids", 3, "15.25", 2, "10", "2027-01-07"]),
    ],
    ids=["prices", "groups", "stores", "ssrs"],
)
def test_unedited_inferred_feed_reads_its_sample(
    apply_feeds, filename, expected_keys, row_count, last_row
):
    route = ["--inbox", "reports", "--destination", "warehouse", "--name", "sample"]
    feeds_yaml = run_command(files.infer_command, LAYOUTS / filename, *route).stdout
    apply_feeds(feeds_yaml)

    result = run_command(files.preview_command, LAYOUTS / filename, "--feed", "sample", "--json")

    assert expected_keys.items() <= YAML(typ="safe").load(feeds_yaml)["feeds"]["sample"].items()
    rows = json.loads(result.stdout)["rows"]
    assert (len(rows), rows[-1]) == (row_count, last_row)


def test_inferred_unpivot_ignores_total_column(tmp_path):
    (sample := tmp_path / "sales.csv").write_text("sku,Jan,Feb,Total\na,1,2,3\nb,4,5,9\n")

    result = run_command(files.infer_command, sample, "--inbox", "a", "--destination", "b")

    feed = YAML(typ="safe").load(result.stdout)["feeds"]["sales"]
    assert feed["ignore_columns"] == ["Total"]
    assert [column["name"] for column in feed["columns"]] == ["sku", "period", "value"]


def test_preview_with_feed_fails_validation_and_reports_filename(apply_feeds, tmp_path):
    apply_feeds(r"""
feeds:
  orders:
    {inbox: reports, sender: acme.example, destination: warehouse, table: orders,
     mode: upsert, key: id, required_columns: [amount], filename: {glob: 'orders-*'},
     columns: [{name: id, type: integer}, {name: amount, type: decimal}],
     metadata: {day: {from: filename, regex: '(\d{8})', type: date}}}
""")
    (valid_sample := tmp_path / "sample.csv").write_text("id,amount\n1,1.50\n")

    invalid = run_command(files.preview_command, LAYOUTS / "ci_wrongname.csv", "--feed", "orders")
    valid = run_command(files.preview_command, valid_sample, "--feed", "orders")

    assert invalid.exit_code == 1 and "repeats the key" in invalid.stderr
    assert valid.exit_code == 0
    assert "would ignore 'sample.csv'" in valid.stderr and "Column day" in valid.stderr
