from pathlib import Path

import pytest

from mailtable_tables.errors import NotTabularError
from mailtable_tables.formats.xml import spreadsheet
from tests.support.factories.files import build_columns, get_read_error, read_file

NETSUITE = (Path(__file__).parent / "reports/netsuite.xls").read_bytes()
NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
FORMATS = {"zip": "00000", "pct": "Percent", "day": "Short Date", "hours": "[h]:mm"}


def build_cell(text, data_type="String", attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{data_type}">{text}</Data></Cell>'


def build_sheet(name, *rows, options=""):
    body = "".join(row if row.startswith("<Row") else f"<Row>{row}</Row>" for row in rows)
    return f'<Worksheet ss:Name="{name}"><Table>{body}</Table>{options}</Worksheet>'


def build_document(*sheets):
    styles = "".join(
        f'<Style ss:ID="{name}"><NumberFormat ss:Format="{code}"/></Style>'
        for name, code in FORMATS.items()
    )
    return (
        f'<Workbook xmlns="{NAMESPACE}" xmlns:ss="{NAMESPACE}"><Styles>{styles}'
        f'<Style ss:ID="child" ss:Parent="zip"/></Styles>{"".join(sheets)}</Workbook>'
    )


def build_single_cell_document(cell):
    return build_document(
        build_sheet("s", build_cell("key") + build_cell("value"), build_cell("A") + cell)
    )


def test_netsuite_export():
    columns = build_columns(internal_id="integer", date="date", amount="decimal")
    assert read_file(NETSUITE, columns, name="netsuite.xls").rows == [
        (101, "2027-01-05", "1200.5"),
        (102, "2027-01-06", "0.5"),
    ]


def test_xml_suffix_needs_format():
    columns = build_columns(internal_id="integer")
    assert isinstance(get_read_error(NETSUITE, columns, name="a.xml"), NotTabularError)
    assert read_file(NETSUITE, name="a.xml").options == {"format": "xml"}
    assert read_file(NETSUITE, columns, name="a.xml", format="xml").total == 2


@pytest.mark.parametrize(
    ("text", "data_type", "style", "column_type", "expected"),
    [
        ("1.2100000000000002", "Number", "", "decimal", "1.21"),
        ("1234567890123456789", "Number", "", "text", "1234567890123456789"),
        ("1067", "Number", "child", "text", "01067"),
        ("0.15", "Number", "pct", "text", "15.00%"),
        ("0.15", "Number", "pct", "decimal", "0.15"),
        ("46392", "Number", "day", "date", "2027-01-05"),
        ("1899-12-31T09:30:00.000", "DateTime", "", "time", "09:30:00"),
        ("1900-01-01T02:00:00.000", "DateTime", "hours", "text", "26:00:00"),
        ("1", "Boolean", "", "text", "true"),
        ("a<B>b</B>&#10;c", "String", "", "text", "ab\nc"),
    ],
)
def test_cell_values(monkeypatch, text, data_type, style, column_type, expected):
    # The first rows share a buffer with the header. Later buffers are read by column.
    monkeypatch.setattr(spreadsheet, "_FEED_BYTES", 1000)
    row = build_cell("A") + build_cell(text, data_type, f'ss:StyleID="{style}"')
    content = build_document(build_sheet("s", build_cell("key") + build_cell("value"), *[row] * 20))
    columns = build_columns(key="text", value=column_type)
    assert read_file(content, columns).rows == [("A", expected)] * 20


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('<Cell ss:Formula="=1+1"/>', "formula with no saved result"),
        (build_cell("#DIV/0!", "Error"), "is an error cell"),
        (build_cell("1", "Number", 'ss:Index="1"'), "Index=1 overlaps"),
        (build_cell("1", "Number", 'ss:Index="999999999"'), "which is the limit"),
    ],
)
def test_invalid_cells(cell, expected):
    columns = build_columns(key="text", value="decimal")
    assert expected in get_read_error(build_single_cell_document(cell), columns).message


def test_indexes_merges_comments_and_hidden_sheets():
    header = build_cell("region") + build_cell("sku") + build_cell("note")
    comment = "<Cell><Comment><Data>ask Bo</Data></Comment></Cell>"
    rows = [
        f'<Row ss:Index="3">{header}</Row>',
        build_cell("North", attributes='ss:MergeDown="1"') + build_cell("A1") + comment,
        build_cell("B2", attributes='ss:Index="2"') + build_cell("x"),
        build_cell("South", attributes='ss:MergeAcross="1"') + build_cell("y"),
    ]
    hidden = '<WorksheetOptions xmlns="urn:x"><Visible>SheetHidden</Visible></WorksheetOptions>'
    content = build_document(build_sheet("old", header, options=hidden), build_sheet("new", *rows))
    preview = read_file(content, build_columns(region="text", sku="text", note="text"))
    assert preview.rows == [("North", "A1", None), ("North", "B2", "x"), ("South", None, "y")]
    assert [role.row for role in preview.row_roles] == [3, 4, 5, 6]
