import gzip
import random
from datetime import UTC, datetime
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import polars as pl
import pytest
import pyzipper
from msoffcrypto.format.ooxml import OOXMLFile

from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError, NotTabularError
from mailtable_tables.formats import parquet
from mailtable_tables.frames.chunks import ROW_NUMBER
from tests.support.factories.files import (
    build_columns,
    build_workbook,
    build_zip,
    get_read_error,
    read_file,
)

FEED = build_columns(sku="text", quantity="integer")
CSV = b"sku,quantity\nA1,3\n"
SHEET = [["sku", "quantity"], ["A1", 3]]
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def write_to_bytes(write):
    write(file := BytesIO())
    return file.getvalue()


FILES = {
    "csv": CSV,
    "xlsx": build_workbook(s=SHEET),
    "json": b'[{"sku": "A1", "quantity": 3}]',
    "wrapped json": b'{"count": 1, "result": {"rows": [{"sku": "A1", "quantity": 3}]}}',
    "json of lists": b'[["sku", "quantity"], ["A1", 3]]',
    "json of columns": b'{"sku": ["A1"], "quantity": [3]}',
    "json lines": b'{"sku": "A1", "quantity": 3}\n',
    "parquet": write_to_bytes(pl.DataFrame({"sku": ["A1"], "quantity": [3]}).write_parquet),
    "html": b"<table><tr><td><table><tr><td colspan=2>Stock"
    b"<tr><th>sku<th>quantity<tr><td> A1<td>3</table></table>",
    "gzip": gzip.compress(CSV),
    "zip": build_zip(
        {"logo.png": PNG, "__MACOSX/._a.csv": b"\0\5", "readme.txt": "Thanks, Bo.", "a": CSV}
    ),
    "nested": build_zip({"a.zip": build_zip({"b.gz": gzip.compress(build_workbook(s=SHEET))})}),
}


@pytest.mark.parametrize("feed", [(), FEED], ids=["inferred", "feed"])
@pytest.mark.parametrize("kind", FILES)
def test_format_is_detected_from_content(kind, feed):
    assert read_file(FILES[kind], feed, name="report.xls").rows == [("A1", 3)]


@pytest.mark.parametrize("kind", FILES)
def test_corrupt_file_raises_only_file_errors(kind):
    rng, whole = random.Random(kind), FILES[kind]
    refused = 0
    for _ in range(25):
        at = rng.randrange(len(whole))
        for data in (whole[:at], whole[:at] + rng.randbytes(2) + whole[at + 2 :]):
            try:
                read_file(data, FEED)
            except InvalidFileError:
                refused += 1
    assert refused


def test_format_option_rejects_other_formats():
    assert get_read_error(CSV, format="xlsx").code == "wrong_format"
    assert read_file(FILES["zip"], format="csv").total == 1


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("logo.png", PNG),
        ("cover", b"%PDF-1.7\n1 0 obj"),
        ("smime.p7s", b"0\x82\x05\x01\x06\t*\x86H\x01\x07\x02\x02\x01\x01"),
        ("signature.asc", b"-----BEGIN PGP SIGNATURE-----\n"),
        ("me.vcf", b"BEGIN:VCARD\nN:A;B\n"),
        ("ATT00001.txt", b"Kind regards,\nSales, Acme Ltd\nThis mail is private, so delete it.\n"),
        ("ATT00002.htm", b"<html><table><tr><td>Phone<td>Fax<tr><td>1<td>2</table>"),
        ("letter.docx", build_zip({"[Content_Types].xml": "", "word/document.xml": ""})),
        ("photos.zip", build_zip({"a.png": PNG})),
    ],
)
def test_non_tabular_attachment_is_skipped(name, data):
    assert isinstance(get_read_error(data, FEED, name=name), NotTabularError)


def test_invalid_data_file_is_not_skipped():
    for data in (b"", PNG, FILES["xlsx"][:300]):
        assert not isinstance(get_read_error(data, FEED), NotTabularError)
    assert read_file("a\tb\n1\t2\n", FEED, name="report.txt").missing


def test_sheet_selection():
    other = [["sku", "quantity"], ["B2", 4]]
    one = build_workbook(cover=[["Read me"]], stock=SHEET, hidden=other)
    assert read_file(one).rows == read_file(one, FEED).rows == [("A1", 3)]
    assert read_file(one, sheet="hidden").rows == [("B2", 4)]
    two = build_workbook(jan=SHEET, feb=other)
    assert get_read_error(two, FEED).code == get_read_error(two).code == "several_sheets"
    assert [read_file(two, FEED, sheet=s).total for s in ("FEB", 2, "j*", "all")] == [1, 1, 1, 2]
    assert "jan, feb" in get_read_error(two, sheet="march").message


def test_archive_member_selection():
    archive = build_zip({"in/a.csv": CSV, "in/b.csv": CSV, "codes.csv": "code,name\n1,x\n"})
    assert get_read_error(archive).code == "several_tables"
    assert read_file(archive, member="?.CSV").members == ["in/a.csv", "in/b.csv"]
    assert get_read_error(archive, member="*.json").code == "no_member"


def write_aes_zip(file):
    with pyzipper.AESZipFile(file, "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword("sésame".encode())
        archive.writestr("a.csv", CSV)


def write_encrypted_xlsx(file):
    OOXMLFile(BytesIO(FILES["xlsx"])).encrypt("sésame", file)


def write_encrypted_xls(file):
    """Saved by LibreOffice, which uses RC4."""
    file.write((Path(__file__).parent / "cases" / "protected.xls").read_bytes())


def write_zipcrypto_zip(file):
    """No library here writes one. Made by `zip -P sésame zipcrypto.zip a.csv`."""
    file.write((Path(__file__).parent / "cases" / "zipcrypto.zip").read_bytes())


@pytest.mark.parametrize(
    "write", [write_aes_zip, write_zipcrypto_zip, write_encrypted_xlsx, write_encrypted_xls]
)
def test_password_protected_file_requires_correct_password(write):
    data = write_to_bytes(write)
    assert get_read_error(data).code == "password_protected"
    assert get_read_error(data, password="wrong").code == "wrong_password"
    assert read_file(data, password="sésame").rows[0][:2] == ("A1", 3)


@pytest.mark.parametrize(
    ("cell", "cause"), [("#DIV/0!", "error cell"), ("=1+2", "no saved result")]
)
def test_error_cell_and_uncalculated_formula_are_rejected(cell, cause):
    book = openpyxl.Workbook()
    for row in [*SHEET, ["B2", cell]]:
        book.active.append(row)
    assert cause in get_read_error(write_to_bytes(book.save), FEED).message


def test_json_preserves_digits_nesting_and_empty_strings():
    data = (
        '{"n": 0.10000000000000000001, "a": {"b": ""}, "l": [1.10, "é"]}\n{"n": 1.234, "a": null}'
    )
    result = read_file(data, decimal_mark=",")
    assert [column.source for column in result.columns] == ["n", "a.b", "l"]
    assert result.rows == [("0.10000000000000000001", "", '[1.10,"é"]'), ("1.234", None, None)]
    assert "same key twice" in get_read_error('[{"a": 1, "a": 2}]').message
    assert get_read_error('[{"a": "\\ud800"}]').code == "unreadable"
    assert not read_file("[]", FEED).missing and get_read_error("[]").code == "empty"
    assert read_file('{"a": 1, "tags": []}').rows == [(1, "[]")]
    assert read_file('{"errors": [], "rows": [{"sku": "A1"}]}', FEED).total == 1


def test_parquet_preserves_values():
    at = pl.Series([datetime(2026, 4, 3, 1, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo")
    frame = pl.DataFrame({"d": [Decimal("1.230")], "at": at, "l": [[1, 2]]})
    assert read_file(write_to_bytes(frame.write_parquet)).rows == [
        ("1.230", "2026-04-03T01:00:00+00:00", "[1,2]")
    ]


def test_parquet_chunks_are_limited_by_expanded_size(monkeypatch):
    monkeypatch.setattr(parquet, "_MAX_CHUNK_BYTES", 10_000)
    frame = pl.DataFrame({"id": range(100), "text": ["x"] * 70 + ["x" * 3000] * 30})
    file = SimpleNamespace(content=write_to_bytes(frame.write_parquet))

    [sheet] = parquet.read_sheets(file, context=None)
    chunks = list(sheet.load_table().iter_chunks())

    assert max(chunk["1"].str.len_bytes().sum() for chunk in chunks) <= 10_000
    assert pl.concat(chunks)[ROW_NUMBER].to_list() == list(range(1, 101))


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("MAX_UNPACKED_BYTES", FILES["zip"]),
        ("MAX_UNPACKED_BYTES", FILES["gzip"]),
        ("MAX_IN_MEMORY_BYTES", FILES["xlsx"]),
        ("MAX_IN_MEMORY_CELLS", FILES["xlsx"]),
        ("MAX_DOCUMENT_BYTES", FILES["json"]),
        ("MAX_MEMBERS", FILES["zip"]),
        ("MAX_NESTING_DEPTH", FILES["nested"]),
        ("MAX_COLUMNS", CSV),
        ("MAX_LINE_BYTES", b"sku,quantity"),
        ("MAX_PARQUET_CELLS", FILES["parquet"]),
        ("MAX_JSON_DEPTH", b'[{"a": {"b": {"c": 1}}}]'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limit_error_states_limit(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 1)
    assert "more than 1 " in get_read_error(data).message


def test_oversized_cell_error_has_row_and_column():
    error = get_read_error(CSV + b"x" * (limits.MAX_CELL_BYTES + 1) + b",4\n", FEED)
    assert (error.row, error.column) == (3, "sku") and len(error.message) < 300
