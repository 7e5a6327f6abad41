import gzip
import json
from pathlib import Path

import pytest

from mailtable_contracts.read_options import Column
from mailtable_tables import limits
from mailtable_tables.errors import NotTabularError
from mailtable_tables.formats.xml import document
from tests.support.factories.files import build_columns, build_zip, get_read_error, read_file

DMARC = (Path(__file__).parent / "reports/dmarc.xml.gz").read_bytes()
DMARC_COLUMNS = build_columns(source_ip="text", count="integer")
ORDERS = """<orders xmlns="urn:a" xmlns:b="urn:b" shop="Leeds">
<order id="1"><line sku="A"><b:price currency="EUR">1.250</b:price></line><line sku="B"/>
  <status>paid</status></order>
<order id="2"><status>empty</status></order>
<order id="3"><status>open</status><line sku="C"><b:price>2</b:price><gift>yes</gift></line></order>
<exported>2027-01-07</exported></orders>"""


def read_records(content, columns=(), **options):
    preview = read_file(content, columns, name="report.xml", format="xml", **options)
    return [dict(zip([c.name for c in preview.columns], row, strict=True)) for row in preview.rows]


def get_xml_error(content, columns=(), **options):
    return get_read_error(content, columns, name="report.xml", format="xml", **options)


@pytest.mark.parametrize("records", ["feedback/record", "/feedback/record", "record"])
def test_dmarc_report_loads_by_field_name(records):
    preview = read_file(DMARC, DMARC_COLUMNS, name="dmarc.xml.gz", format="xml", records=records)
    assert preview.rows == [("192.0.2.1", 2), ("192.0.2.2", 5)]
    assert preview.new == []
    assert "row/policy_evaluated" in preview.notes[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("dmarc.xml.gz", DMARC), ("dmarc.zip", build_zip({"a.xml": gzip.decompress(DMARC)}))],
)
def test_preview_proposes_format_and_records(name, content):
    preview = read_file(content, name=name)
    assert preview.options == {"format": "xml", "records": "feedback/record"}
    sources = {column.name: column.source for column in preview.columns}
    assert sources["source_ip"] == "row/source_ip"
    assert sources["org_name"] == "/feedback/report_metadata/org_name"
    assert read_file(content, preview.columns, name=name, **preview.options).rows == preview.rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<a><b><c>1</c><d>2</d></b></a>", "a/b"),
        ("<a><c>1</c><d>2</d></a>", "a"),
        ("<a><record><k><x>1</x></k><k><x>2</x></k></record><n>1</n></a>", "a/record"),
        ("<a><b><c>1</c><t>x</t><t>y</t></b><b><c>2</c></b></a>", "a/b"),
        (ORDERS, "orders/order/line"),
    ],
)
def test_record_path_proposal(content, expected):
    assert read_file(content, name="a.xml").options["records"] == expected


@pytest.mark.parametrize("feed_bytes", [1, 7, 60, 100_000])
def test_ancestor_fields_before_and_after_records(monkeypatch, feed_bytes):
    monkeypatch.setattr(document, "_FEED_BYTES", feed_bytes)
    names = ["sku", "currency", "gift", "id", "status", "shop", "exported"]
    columns = [Column(name="price", type="decimal"), *(Column(name=name) for name in names)]
    preview = read_file(ORDERS, columns, name="a.xml", format="xml", records="orders/order/line")
    assert preview.rows == [
        ("1.250", "A", "EUR", None, "1", "paid", "Leeds", "2027-01-07"),
        (None, "B", None, None, "1", "paid", "Leeds", "2027-01-07"),
        ("2", "C", None, "yes", "3", "open", "Leeds", "2027-01-07"),
    ]
    assert preview.notes == ["Skipped 1 element at /orders/order without a record."]


def test_repeated_children_become_aligned_arrays():
    content = """<a><r><k><d>x</d><s>1</s></k><k><d>é</d></k></r><r><k><d>z</d></k></r>
    <r><k/></r></a>"""
    first, second, third = read_records(content, records="a/r")
    assert (json.loads(first["d"]), json.loads(first["s"])) == (["x", "é"], ["1", None])
    assert (second, third) == ({"d": "z", "s": None}, {"d": None, "s": None})
    assert get_xml_error(content, build_columns(s="integer"), records="a/r").code == "bad_value"


def test_mixed_content_keeps_all_text():
    content = "<a><r><n>one <b>two</b> &amp; <![CDATA[<3>]]></n></r><r><n>x</n></r></a>"
    assert [row["n"] for row in read_records(content)] == ["one two & <3>", "x"]


def test_unread_sibling_of_a_column_is_a_new_column():
    content = "<a><r><sku>A</sku></r><r><sku>B</sku><colour>red</colour><more> </more></r></a>"
    preview = read_file(content, build_columns(sku="text"), format="xml", records="a/r")
    assert preview.new == ["colour"]


def test_ambiguous_field_name_lists_the_paths():
    content = "<a><r><buyer><id>1</id></buyer><seller><id>2</id></seller></r></a>"
    error = get_xml_error(content, build_columns(id="text"), records="a/r")
    assert "buyer/id, seller/id" in error.message
    assert read_records(content, [Column(name="id", source="seller.id")], records="a/r") == [
        {"id": "2"}
    ]


@pytest.mark.parametrize("feed_bytes", [500, 100_000])
def test_large_sibling_table_is_skipped_with_a_note(monkeypatch, feed_bytes):
    monkeypatch.setattr(document, "_FEED_BYTES", feed_bytes)
    content = f"<a><shop>S</shop><users>{'<user>u</user>' * 2000}</users><r><n>1</n></r></a>"
    preview = read_file(content, name="a.xml", records="a/r")
    assert preview.rows == [(1, "S")]
    assert "/a/users" in preview.notes[0]


@pytest.mark.parametrize("records", [None, "feedback/records", "report/record"])
def test_wrong_records_is_held_with_a_verified_fix(records):
    error = get_xml_error(DMARC, DMARC_COLUMNS, records=records)
    assert error.code == "no_records"
    assert 'With `records: "feedback/record"`, the file loads 2 rows.' in error.message


def test_report_without_records_is_empty_unless_they_moved():
    options = {"columns": DMARC_COLUMNS, "records": "feedback/record"}
    assert read_records("<feedback><org>A</org></feedback>", **options) == []
    moved = "<feedback><r><source_ip>1</source_ip><count>1</count></r></feedback>"
    assert get_xml_error(moved, **options).code == "no_records"


def test_feed_without_format_ignores_xml():
    error = get_read_error(DMARC, DMARC_COLUMNS, name="dmarc.xml.gz")
    assert isinstance(error, NotTabularError)
    assert "set format to xml" in error.message


@pytest.mark.parametrize("name", ["logo.svg", "ATT00001.htm"])
def test_xml_feed_ignores_logo_and_signature(name):
    content = "<svg><g/><g/></svg>" if name == "logo.svg" else "<div><p>Regards<br></div>"
    error = get_read_error(content, DMARC_COLUMNS, name=name, format="xml", records="a/r")
    assert isinstance(error, NotTabularError)


def test_declared_encoding_applies():
    template = '\n<?xml version="1.0" encoding="{}"?><a><r><n>Łódź</n></r></a>'
    for encoding in ("iso-8859-2", "windows-1250", "utf-16", "utf-8"):
        assert read_records(template.format(encoding).encode(encoding)) == [{"n": "Łódź"}]


def test_entities_are_never_expanded(tmp_path):
    (included := tmp_path / "included.txt").write_text("included text")
    for declaration in ('"included text"', f'SYSTEM "{included.as_uri()}"'):
        error = get_xml_error(f"<!DOCTYPE a [<!ENTITY e {declaration}>]><a><r>&e;</r></a>")
        assert error.code == "unsupported_format"
    (dtd := tmp_path / "a.dtd").write_text('<!ENTITY e "included text">')
    doctype = f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}">\n'
    assert read_records(f'{doctype}<a><r n="x"/></a>') == [{"n": "x"}]
    assert "undefined entity: line 2" in get_xml_error(f'{doctype}<a><r n="&e;"/></a>').message


@pytest.mark.parametrize("content", ["", "Not found", ORDERS[:-5], ORDERS + ORDERS])
def test_malformed_file_is_held(content):
    assert get_xml_error(content, DMARC_COLUMNS, records="orders/order").code == "unreadable"


@pytest.mark.parametrize(
    "record",
    [
        "<x>" * 5000 + "</x>" * 5000,
        "x" * 700_000,
        "<x/>" * 200_000,
        "".join(f"<x{number}/>" for number in range(1601)),
    ],
    ids=["depth", "text", "children", "columns"],
)
def test_limits(monkeypatch, record):
    monkeypatch.setattr(limits, "MAX_XML_RECORD_BYTES", 200_000)
    assert get_xml_error(f"<a><r>{record}</r></a>", records="a/r").code == "too_large"
