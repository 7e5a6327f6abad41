"""Header aliases, sheet lists, fill_down, group labels, unpivot and Python transforms."""

from datetime import date
from pathlib import Path

import polars as pl
import pytest

from mailtable_contracts.read_options import Column
from mailtable_tables.frames import blocks
from mailtable_tables.frames.chunks import ROW_NUMBER, TABLE_INDEX
from mailtable_tables.transforms import python_transform
from mailtable_tables.validation.cells import Constraint, apply_constraints
from tests.support.factories.files import (
    build_columns,
    build_workbook,
    build_zip,
    get_read_error,
    read_file,
)

LAYOUTS = Path(__file__).parent / "layouts"
UNPIVOT = {"name_column": "month", "value_column": "units"}
UNPIVOTED_COLUMNS = build_columns(sku="text", month="text", units="integer")


@pytest.mark.parametrize("header", ["Impressions", "Impr.", "IMPR."])
def test_any_alias_matches_header(header):
    columns = [Column(name="campaign"), Column(name="views", source=["Impressions", "Impr."])]

    assert read_file(f"Title\nCampaign,{header}\nA,11\n", columns).rows == [("A", "11")]


def test_first_alias_wins_and_other_is_new():
    preview = read_file("b,a\n2,1\n", [Column(name="value", source=["a", "b"])])

    assert (preview.rows, preview.new) == ([("1",)], ["b"])


@pytest.mark.parametrize(
    "selector",
    [["Sheffield", "leeds"], [2, "Sh*", "Sheffield"], {"exclude": ["Summary", "N*"]}],
    ids=str,
)
def test_sheet_list_and_exclusion_select_stores(selector):
    content = (LAYOUTS / "stores_named.xlsx").read_bytes()

    preview = read_file(content, build_columns(sales="decimal"), sheet=selector)

    assert preview.rows == [("100.25",), ("100",), ("50.25",), ("40",)]
    assert "Leeds: Skipped these sheets: Summary, Notes." in preview.notes


@pytest.mark.parametrize(
    ("selector", "message"),
    [(["Leeds", "York"], "No sheet matches sheet='York'"), ({"exclude": "*"}, "every sheet")],
)
def test_selector_that_misses_sheet_is_error(selector, message):
    error = get_read_error((LAYOUTS / "stores_named.xlsx").read_bytes(), sheet=selector)

    assert error.code == "no_sheet" and message in str(error)


def test_fill_down_stops_at_end_of_each_table():
    files = {"a.csv": "region,sku\nNorth,a\n ,b\n", "b.csv": "region,sku\n,c\nSouth,d\n,e\n"}

    preview = read_file(build_zip(files), build_columns(region="text"), fill_down="region")

    assert preview.rows == [("North",), ("North",), (None,), ("South",), ("South",)]


def test_fill_down_continues_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 1000)
    content = "region,sku\nNorth,first\n" + f",{'x' * 60}\n" * 30_000

    preview = read_file(content, build_columns(region="text"), fill_down="region")

    assert len(content) > 3 * 512 * 1024
    assert preview.rows == [("North",)] * 30_001


@pytest.mark.parametrize("options", [{"fill_down": "region"}, {"group_column": "region"}], ids=str)
def test_column_without_a_value_to_fill_from_is_null(options):
    content = "sku,region\na, \nb, \n" if "fill_down" in options else "sku,units\na,1\nb,2\n"

    preview = read_file(content, build_columns(sku="text", region="text"), **options)

    assert preview.rows == [("a", None), ("b", None)]


def test_skipped_subtotal_still_names_its_group():
    content = "region,sku,units\nNorth,All,15\n,a,10\n,b,5\nSouth,All,30\n,c,21\n,d,9\n"
    columns = build_columns(region="text", sku="text", units="integer")
    rule = {"column": "sku", "regex": "^All$"}

    preview = read_file(content, columns, fill_down="region", skip_rows=[rule])

    assert [row[0] for row in preview.rows] == ["North", "North", "South", "South"]


def test_filled_workbook_number_is_not_read_with_decimal_mark():
    content = build_workbook(data=[["rate", "sku"], [1.234, "a"], [None, "b"]])

    preview = read_file(content, build_columns(rate="decimal"), fill_down="rate", decimal_mark=",")

    assert preview.rows == [("1.234",), ("1.234",)]


def test_group_labels_are_detected_without_feed():
    preview = read_file((LAYOUTS / "prices_groups.xlsx").read_bytes())

    assert preview.rows == [
        ("P-1", "Pan", "10.5", "COOKWARE"),
        ("P-2", "Pot", "20", "COOKWARE"),
        ("T-1", "Whisk", "3.25", "TOOLS"),
        ("T-2", "Spatula", "2.1", "TOOLS"),
    ]
    assert preview.options["group_column"] == "group_name"


def test_rows_that_lack_their_values_are_not_labels():
    preview = read_file("sku,name,price\nP-1,,\nP-2,Pot,20\nP-3,,\nP-4,Pan,7\n")

    assert [row[0] for row in preview.rows] == ["P-1", "P-2", "P-3", "P-4"]


def test_group_label_may_omit_its_trailing_delimiters():
    content = "sku,name,price\nPots\nP-1,Pot,20\nP-2,Pan,5\nTools\nT-1,Whisk,3\nT-2,Peeler,4\n"

    preview = read_file(content, build_columns(kind="text", sku="text"), group_column="kind")

    assert preview.rows == [("Pots", "P-1"), ("Pots", "P-2"), ("Tools", "T-1"), ("Tools", "T-2")]


def test_unpivot_keeps_file_order_and_empty_cells():
    files = {"a.csv": "sku,Jan,Feb\na,1,\nb,3,4\n", "b.csv": "Mar,sku\n5,c\n"}

    preview = read_file(build_zip(files), UNPIVOTED_COLUMNS, unpivot=UNPIVOT)

    assert preview.rows == [
        ("a", "Jan", 1),
        ("a", "Feb", None),
        ("b", "Jan", 3),
        ("b", "Feb", 4),
        ("c", "Mar", 5),
    ]
    assert (preview.missing, preview.new) == ([], [])


def test_unpivot_reports_malformed_row():
    error = get_read_error(
        "sku,Jan,Feb\na,1,2\nb,3,4,5\nc,6,7\n", UNPIVOTED_COLUMNS, unpivot=UNPIVOT
    )

    assert error.row == 3 and "has 4 fields" in str(error)


def test_invalid_unpivoted_header_is_a_bad_value():
    columns = build_columns(sku="text", month="date", units="integer")

    error = get_read_error("sku,2027-01-01,Later\na,1,2\nb,3,4\n", columns, unpivot=UNPIVOT)

    assert (error.code, error.row, error.column, error.value) == ("bad_value", 2, "month", "Later")


def test_unpivot_repeats_names_for_tables_with_one_header():
    files = {"a.csv": "sku,Jan,Feb\na,1,2\nb,3,4\n", "b.csv": "sku,Jan,Feb\nc,5,6\n"}

    preview = read_file(build_zip(files), UNPIVOTED_COLUMNS, unpivot=UNPIVOT)

    assert preview.rows[3:] == [("b", "Feb", 4), ("c", "Jan", 5), ("c", "Feb", 6)]


def test_unpivot_resolves_date_order_of_each_table():
    files = {
        "a.csv": "sku,13/01/2027,01/02/2027\na,1,2\n",
        "b.csv": "sku,01/13/2027,01/02/2027\nb,3,4\n",
    }
    columns = build_columns(sku="text", month="date", units="integer")

    preview = read_file(build_zip(files), columns, unpivot=UNPIVOT)

    assert [row[1] for row in preview.rows] == [
        "2027-01-13",
        "2027-02-01",
        "2027-01-13",
        "2027-01-02",
    ]


def test_unpivoted_date_header_ignores_date_format():
    content = build_workbook(data=[["sku", date(2027, 1, 2), "03/02/2027"], ["a", 1, 2]])
    columns = build_columns(sku="text", month="date", units="integer")

    preview = read_file(content, columns, unpivot=UNPIVOT, date_format="%d/%m/%Y")

    assert preview.rows == [("a", "2027-01-02", 1), ("a", "2027-02-03", 2)]


@pytest.mark.parametrize(
    "content",
    [
        "sku,Jan,Feb,Total\na,1,2,3\n",
        'sku,Jan,Feb,Q1\na,1.5,2,3.5\nb,"1,000.25",7,"1,007.25"\nc,-4,9,5\n',
        "sku;Jahr;Jan;Feb\na;3,50;1,50;2,00\nb;1.007,25;1.000,25;7,00\nc;5,00;4,00;1,00\n",
    ],
)
def test_unpivot_refuses_total_column(content):
    columns = build_columns(sku="text", month="text", units="text")

    error = get_read_error(content, columns, unpivot=UNPIVOT)
    preview = read_file(content, columns, unpivot=UNPIVOT | {"keep_totals": True})

    assert error.code == "total_column"
    assert preview.total == 3 * (content.count("\n") - 1)


def test_coincidental_sum_is_unpivoted():
    assert read_file("sku,Jan,Feb,Mar\na,1,2,3\n", UNPIVOTED_COLUMNS, unpivot=UNPIVOT).total == 3


def split_sizes(frame):
    sizes = pl.col("Sizes").str.split("/").alias("size")
    return frame.select(sizes, price="Price").explode("size")


def keep_columns(frame):
    return frame


@pytest.fixture
def install_transforms(tmp_path, monkeypatch):
    """Put a distribution with entry points on the path, as pip would."""
    (directory := tmp_path / "acme-1.0.dist-info").mkdir()
    (directory / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (directory / "entry_points.txt").write_text(
        f"[mailtable.transforms]\nsplit = {__name__}:split_sizes\nkeep = {__name__}:keep_columns\n"
        "length = builtins:len\nbroken = acme_not_installed:run\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield
    python_transform._load_transform.cache_clear()


def test_python_transform_output_is_converted(install_transforms):
    content = build_workbook(data=[["Sizes", "Price"], ["S/M", 1.234], ["L", 2]])
    columns = build_columns(size="text", price="decimal")

    preview = read_file(content, columns, transform="split", decimal_mark=",")

    assert preview.rows == [("S", "1.234"), ("M", "1.234"), ("L", "2")]
    assert "transform=split turned 2 rows into 3." in preview.notes


def test_error_after_python_transform_names_source_row(install_transforms):
    content = "Stock\nsku,units\na,1\nb,many\nc,7\n"

    error = get_read_error(content, build_columns(units="integer"), transform="keep")

    assert (error.code, error.row) == ("bad_value", 4)


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("split", "transform_failed", "ColumnNotFoundError"),
        ("length", "transform_failed", "expected a polars DataFrame, got int"),
        ("broken", "transform_missing", "cannot be imported"),
        ("unknown", "transform_missing", "is not installed"),
    ],
)
def test_python_transform_failure_names_cause(install_transforms, name, code, message):
    error = get_read_error("sku,units\na,1\n", transform=name)

    assert error.code == code and message in str(error)


def test_constraint_violation_drops_only_its_source_row():
    rows = pl.DataFrame(
        {TABLE_INDEX: [0, 0, 0, 0, 1], ROW_NUMBER: [2, 2, 3, 3, 2], "units": [1, -1, 3, 4, 5]}
    )

    valid_rows, [violations] = apply_constraints(
        rows, [Constraint("units", pl.col("units") < 0, "is negative.")]
    )

    assert valid_rows["units"].to_list() == [3, 4, 5]
    assert violations["value"].to_list() == ["-1"]
