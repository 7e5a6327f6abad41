import pytest

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_core.mime import extract_attachments
from mailtable_core.mime.headers import decode_encoded_words
from mailtable_tables.formats.base import READ_BUFFER_BYTES
from mailtable_tables.previews.runner import preview_content
from tests.support.factories.files import build_zip, get_read_error, read_file


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("12,50 €", "cp1252"),
        ("Crème brûlée, Genève", "cp1252"),
        ("Москва, Иван Петров", "cp1251"),
        ("Şişli Çarşı Mağazası, Şişli Çarşı Mağazası", "cp1254"),
        ("北京市朝阳区", "gb18030"),
        ("臺南市永康區，張美惠，陳俊宇，劉雅婷", "big5"),
        ("東京都渋谷区の山田さん", "cp932"),
        ("東京都渋谷区の山田さん", "iso2022_jp"),
        ("\x1b[0m", "ascii"),
    ],
)
def test_legacy_encodings_are_detected(text, encoding):
    assert read_file(f'a,b\n"{text}",x\n'.encode(encoding), as_text=True).rows == [(text, "x")]


@pytest.mark.parametrize(("text", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251")])
def test_encoding_option_still_accepts_unicode(text, encoding):
    for saved_as in (encoding, "utf-8", "utf-16"):
        content = f"a,b\n{text},x\n".encode(saved_as)
        assert read_file(content, encoding=encoding).rows == [(text, "x")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("£12.50", "cp1252"), ("Wrocław", "cp1250")],
)
def test_ambiguous_encoding_error_shows_reading_and_key(text, encoding):
    error = get_read_error(f"a,b\n{text},x\n".encode(encoding))
    assert error.code == "bad_encoding"
    assert text in error.message and f"`encoding: {encoding}`" in error.message


def test_mixed_utf8_and_code_page_is_rejected():
    content = "a,b\nMüller,".encode() + "Köln".encode("cp1252")
    assert get_read_error(content).code == "bad_encoding"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_non_ascii_character_at_buffer_boundary(encoding):
    start = "city,n\n" + "Rome,1\n" * 1000
    city = "x" * (2 * READ_BUFFER_BYTES - len(start) - 1) + "ön"
    assert read_file(f"{start}{city},2\n".encode(encoding)).rows[-1] == (city, 2)


def test_invalid_utf8_error_has_line_number():
    content = "city,n\nZürich,1\n".encode() + b"Rome,5\n" * 20_000 + b"K\xf6ln,5\n"
    error = get_read_error(content)
    assert (error.code, error.row) == ("bad_encoding", 20_003)


def test_declared_encoding_yields_to_feed_and_to_unicode_and_skips_archives():
    def read_cell(content, **options):
        spec = PipelineSpec(options=ReadOptions(**options))
        return preview_content(content, "a.csv", spec, declared_encoding="cp1251").rows[0][0]

    text = "a,b\nCrème brûlée,x\n"
    western = text.encode("cp1252")
    assert read_cell(western) == "Crиme brыlйe"
    assert read_cell(western, encoding="cp1252") == "Crème brûlée"
    assert read_cell(text.encode()) == read_cell(build_zip({"a.csv": western})) == "Crème brûlée"


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("windows-874", "cp874"),
        ("x-sjis", "cp932"),
        ("ISO-8859-8-I", "iso8859-8"),
        ("windows-1252", "cp1252"),
        *((label, None) for label in ("us-ascii", "UTF-8", "latin1", "binary", "x-user-defined")),
    ],
)
def test_part_declares_only_legacy_charsets(label, expected):
    raw_message = f"Content-Type: text/csv; name=a.csv; charset={label}\r\n\r\na".encode()
    assert extract_attachments(raw_message)[0].declared_encoding == expected


def test_header_label_unknown_to_python_is_decoded():
    assert decode_encoded_words("=?windows-874?Q?=A1=D2?=") == "กา"
