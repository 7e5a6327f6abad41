import csv
import json
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.factories.files import build_columns, build_workbook, get_read_error, read_file

CASES = Path(__file__).parent / "cases"
FEED = build_columns(sku="text", city="text", quantity="integer")
TABLE = "sku,city,quantity\nA1,Köln,3\nB2,Genève,4\n"
ROWS = [("A1", "Köln", 3), ("B2", "Genève", 4)]
with_and_without_feed = pytest.mark.parametrize("feed", [(), FEED], ids=["inferred", "feed"])


@pytest.mark.parametrize(
    ("name", "rows"), json.loads((CASES / "expected.json").read_bytes()).items()
)
def test_case_files_give_expected_rows(name, rows):
    if rows == "refuse":
        assert "Row 3" in get_read_error((CASES / name).read_bytes(), name=name).message
    else:
        assert list(map(list, read_file((CASES / name).read_bytes(), name=name).rows)) == rows


@with_and_without_feed
@pytest.mark.parametrize(
    "file",
    [
        *(TABLE.encode(name) for name in ("cp1252", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(TABLE.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ", "¦")),
        *(TABLE.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\r\r\n", ",\n", ",,,\n")),
        TABLE.replace("3\n", "3,\n").replace("4\n", "4,\n"),
        TABLE.replace("quantity", "quantity,"),
        TABLE.replace("3\n", "3\n,,\n  \n"),
        TABLE.replace("3\n", "3\nsku,city,quantity\n"),
        TABLE.rstrip(),
        TABLE + "\x1a",
        "sep=;\n" + TABLE.replace(",", ";"),
        "Stock report\n" + TABLE,
        "Stock report, March 2026\n\n" + TABLE,
        "Stock report,,\n,,\nAccount:,1234,\n" + TABLE,
        "Account,1234\nCreated,2026-03-04\n\n" + TABLE,
        '"Stock" report\n' + TABLE,
        "Product,,Stock\n" + TABLE,
        "# exported, by, a, script\n" + TABLE,
        TABLE + "Total,,7\n",
        TABLE + ",Total stock in March,7\n",
        TABLE.replace("3\n", "3\nSKU,City,Quantity\n"),
        TABLE.replace("A1", "Total,,7\nA1"),
        TABLE + "\nGrand total,,7\n\nPrices exclude VAT\n",
        TABLE + "Source: stock system, March 2026\n",
        TABLE + ",,\nAll figures are provisional until audited,,\n",
        TABLE + "(2 rows affected)\n",
        TABLE + "TRAILER,2\n",
    ],
)
def test_export_variants_give_same_rows(file, feed):
    result = read_file(file, feed)
    assert ([c.name for c in result.columns], result.rows) == (["sku", "city", "quantity"], ROWS)
    assert not result.new and not result.missing


def test_delimiter_detection_handles_misquoted_candidates():
    text = '"sku"\t"note"\n' + '"A1"\t"one"\n' * 30 + '"B2"\t"two\nlines, here"\n' * 3
    assert read_file(text).rows[-1] == ("B2", "two\nlines, here")


def test_end_banner_is_skipped_among_sparse_rows():
    text = "name,city\nAnn,\nBob,Leeds\n*** END OF REPORT ***,\n"
    assert read_file(text).rows == [("Ann", None), ("Bob", "Leeds")]


def test_notes_report_skipped_rows_without_cell_values():
    notes = read_file("Secret title\n" + TABLE + "Total,,7\n").notes
    assert notes == ["Skipped row 1 as title.", "Skipped row 5 as aggregate."]


@with_and_without_feed
@pytest.mark.parametrize(
    "last",
    ["C3", "C3,Par", "\nC3,Paris", "C3,Paris,5,6", "C3,Paris, France,", 'C3,"Par', "Total Oil,Par"],
)
def test_malformed_last_row_is_not_skipped_as_footer(last, feed):
    assert get_read_error(TABLE + last, feed).row == 4 + last.count("\n")


@with_and_without_feed
@pytest.mark.parametrize(
    ("line", "row"),
    [
        ("Total Energies,Paris,5", ("Total Energies", "Paris", 5)),
        ("Total,Paris,7", ("Total", "Paris", 7)),
        ("Created,,", ("Created", None, None)),
        ("C3,,", ("C3", None, None)),
        (",,5", (None, None, 5)),
        ("Notes,Paris,5", ("Notes", "Paris", 5)),
        ('5" disk,Paris,5', ('5" disk', "Paris", 5)),
    ],
)
def test_data_resembling_footer_is_loaded(line, row, feed):
    assert read_file(TABLE + line, feed).rows == [*ROWS, row]


def test_mismatched_total_is_held_until_declared():
    file = "name,amount\nA,1\nB,2\nTotal,9\n"
    assert get_read_error(file).code == "totals_mismatch"
    assert (read_file(file, footer_rows=0).total, read_file(file, check_totals=False).total) == (
        3,
        2,
    )


@with_and_without_feed
@pytest.mark.parametrize(
    ("last", "code"),
    [
        (",,7", "totals_row"),
        ("Total Energies,,7", "totals_row"),
        ("All,,7", "totals_row"),
        ("\nExcludes VAT,,", "footnote"),
        ("Prices exclude VAT,,", "footnote"),
        ("\nAsk,Ann,", "footnote"),
        ("The Lord of the Rings,,", "footnote"),
        ("*NSYNC,,5", "footnote"),
        ("---,Paris,5", "footnote"),
    ],
)
def test_ambiguous_last_row_requires_footer_rows(last, code, feed):
    assert get_read_error(TABLE + last, feed).code == code
    assert [read_file(TABLE + last, feed, footer_rows=count).total for count in (0, 1)] == [3, 2]


def test_ambiguous_leading_total_requires_first_row():
    rows = "Kent,1,9%\nFife,2,8%\nAvon,3,7%\nDown,4,6%\n"
    for first, code in (("Britain,10,7%", "totals_row"), ("Total,11,7%", "totals_mismatch")):
        file = f"area,n,share\n{first}\n{rows}"
        assert (get_read_error(file).code, get_read_error(file).row) == (code, 2)
        assert [read_file(file, first_row=row).total for row in (2, 3)] == [5, 4]
    assert read_file(f"area,n,share\nLondon,11,7%\n{rows}").total == 5


def test_multiline_header_requires_first_row():
    file = "name,Staff,.,Cost\n.,Clerks,Managers,Pay\n.,heads,heads,GBP\nLand,1,2,3\n"
    assert get_read_error(file).code == "second_header"
    assert read_file(file, header_row=[1, 2, 3]).rows == [("Land", 1, 2, 3)]
    assert read_file(file, first_row=4).rows == [("Land", 1, 2, 3)]


@pytest.mark.parametrize(
    "file",
    [
        "Name,,,,,Pay\n,Clerks,Cooks,Hosts,Maids,\nLand,1,2,3,4,5\n",
        "Payment report,\nOrganisation,Acme\nMonth:,March\nInvoices,12\n",
    ],
)
def test_ambiguous_header_requires_header_row(file):
    assert (get_read_error(file).code, get_read_error(file).row) == ("no_header", 2)
    assert read_file(file, header_row=2).total


def test_second_table_with_similar_header_or_numbers_is_rejected():
    first = "name,city,role\nAnn,Rome,Cook\nBo,Oslo,Host\n"
    for feed in ((), build_columns(name="text", city="text", role="text")):
        assert get_read_error(first + "Name,Team,Kit\nAnn,A,Red\n", feed).row == 4
    assert read_file(first + "Name,Bern,7\nCy,Riga,Cook\n").total == 4
    assert (
        get_read_error("k,a,b,c,d\nx,1,2,3,4\n\n,2008,Q1,Q2,Q3\ny,1,2,3,4\n").code == "second_table"
    )


def test_second_text_table_is_distinguished_from_data_after_blank_row():
    first = "name,city,role\nAnn,Rome,Cook\nBo,Oslo,Host\n\n"
    for second in ("Name,Team,Kit\nAnn,A,Red", "team,kit,pet\nA,Red,Cat", "Team,Kit,Size\nA,B,11"):
        assert get_read_error(first + second).code == "second_table"
    for more in (
        "Cy,Bern,Host\nDi,Riga,Cook",
        "C3,Bern,Cook\nDi,Riga,Host",
        "Cy,Bern,Cook\n\nDi,,Host",
    ):
        result = read_file(first + more)
        assert (result.total, "blank row" in result.notes[0]) == (4, True)


def test_ambiguous_header_after_blank_row_requires_footer_option():
    file = "name,city\nAnn,Rome\nBo,Oslo\n\nTeam,Kit\nLions,Red\n"
    assert get_read_error(file).row == 5
    assert (read_file(file, footer="team").total, read_file(file, footer_rows=0).total) == (2, 4)


@with_and_without_feed
def test_second_tables_are_rejected(feed):
    for second in ("\nname,town,returns\nC3,Rome,1\n", "\nReturns,,\n" + TABLE):
        assert get_read_error(TABLE + second, feed).code == "second_table"
    assert read_file(TABLE + "\nReturns\nsku,why\nA1,torn\n", feed, footer="returns").rows == ROWS


def test_data_rows_above_wider_row_are_not_skipped_as_title():
    assert get_read_error("name\nBo\nAl\nx,y\n").row == 4
    assert get_read_error("a,b\n1,2\n\nc,d,e\n3,4,5\n6,7,8\n").row == 4


def test_header_matching_ignores_case_spacing_and_order():
    feed = build_columns(order_id="integer", unit_price="decimal")
    assert read_file(" UNIT  price ,Order-ID\n1.50,7\n", feed).rows == [(7, "1.50")]


def test_irregular_headers_get_valid_sql_names():
    result = read_file(f",Größe,ID,id,ID,2nd %,xmin,名前,{'x' * 70}\n" + "a,b,c,d,e,f,g,h,1\n")
    names = [
        "column_1",
        "grosse",
        "id",
        "id_2",
        "id_2_2",
        "column_2nd_percent",
        "xmin_2",
        "column_8",
    ]
    assert [column.name for column in result.columns] == [*names, "x" * 63]
    again = read_file(
        f",Größe,ID,id,ID,2nd %,xmin,名前,{'x' * 70}\n" + "a,b,c,d,e,f,g,h,1\n", result.columns
    )
    assert again.rows == result.rows == [(*"abcdefgh", 1)]


def test_headerless_file_keeps_first_row():
    body = TABLE.partition("\n")[2]
    assert (read_file(body).rows, read_file(body).options) == (ROWS, {"header_row": "none"})
    assert read_file(body, FEED, header_row="none").rows == ROWS
    assert read_file(body, FEED).missing == ["sku", "city", "quantity"]


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("Country,2024,2025\nPeru,1,2\n", [("Peru", 1, 2)]),
        ("amount\n1,5\n2,25\n", [("1.5",), ("2.25",)]),
        ("name,city\nAnn,Rome\nBo,\n", [("Ann", "Rome"), ("Bo", None)]),
        (
            "name,note,city\nAnn,,\nBo,hi,Rome\nCy,,1\n",
            [("Ann", None, None), ("Bo", "hi", "Rome"), ("Cy", None, "1")],
        ),
        ('a,b\n"say \\"hi\\" now",1\n', [('say "hi" now', 1)]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [(1, "a;b;c"), (2, "d;e;f")]),
        ("name;price, net\nAnn;1,5\nBo;2,5\n", [("Ann", "1.5"), ("Bo", "2.5")]),
        ("sku,quantity\n", []),
        ("n\tsum\n1\t1,018.95\n", [(1, "1018.95")]),
        (
            "a,b,n\nAnn,x,1\nTotal Care,,2\nBo,y,5\n",
            [("Ann", "x", 1), ("Total Care", None, 2), ("Bo", "y", 5)],
        ),
    ],
)
def test_irregular_valid_files_are_loaded(file, rows):
    assert read_file(file).rows == rows


def test_options_override_detection():
    file = "sku,quantity\n,pcs\nA1,3\nB2,4\nC3\n"
    assert get_read_error(file).code == "bad_row"
    assert read_file(file, first_row=3, short_rows="pad").rows == [
        ("A1", 3),
        ("B2", 4),
        ("C3", None),
    ]
    assert read_file('a\tb\n"Best" buy\t1\n', quoting="none").rows == [('"Best" buy', 1)]
    assert read_file("a b\n x 1\n".replace("\n ", "\n"), delimiter="space").rows == [("x", 1)]


def test_workbook_uses_same_layout_detection():
    rows = [["Stock"], [], [None, "sku", "city", None, "quantity"]]
    rows += [[None, sku, city, None, count] for sku, city, count in ROWS]
    assert read_file(build_workbook(s=[*rows, [None, "Total", None, None, 7]])).rows == ROWS


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(*[st.text('ab ,;"\r\n\\é\ufeff', max_size=5)] * 2), max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_quoted_text_round_trips(cells, delimiter, quoting):
    rows = [(number, a or None, b or None) for number, (a, b) in enumerate(cells)]
    csv.writer(file := StringIO(), delimiter=delimiter, quoting=quoting).writerows(
        [("n", "a", "b"), *rows]
    )
    assert read_file(file.getvalue(), build_columns(n="integer", a="text", b="text")).rows == rows
