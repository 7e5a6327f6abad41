import gzip
import random

import pytest

from mailtable_tables.formats.base import READ_BUFFER_BYTES
from tests.support.factories.files import get_read_error, read_file

CSV = b"sku,quantity\nA1,3\n"


def test_backslash_escapes_only_quote_backslash_and_delimiter():
    content = 'a,b\n"5\\" disk","C:\\temp\\\\x"\nc\\,d,\\N\n'
    assert read_file(content).rows == [('5" disk', "C:\\temp\\x"), ("c,d", "\\N")]


def test_escape_after_first_buffer_is_detected():
    filler = f'a,"{"x" * 1000}"\n' * (3 * READ_BUFFER_BYTES // 1000)
    assert read_file(f'n,v\n{filler}b,"say \\"hi\\" now"\n').rows[-1] == ("b", 'say "hi" now')


def test_text_formulas_are_unwrapped_only_as_whole_fields():
    content = 'a,b\n"=""007""",x\n"k,=""v"",z",="08"\nplain,y\n'
    assert read_file(content).rows == [("007", "x"), ('k,="v",z', "08"), ("plain", "y")]


def test_padding_after_closing_quote_is_ignored():
    content = 'a,b,c\n"1,5 l"\t,"x"" ,y" ,"z"\t\n"two\n"" ,lines",p,q\n'
    assert read_file(content).rows == [("1,5 l", 'x" ,y', "z"), ('two\n" ,lines', "p", "q")]


def test_multiline_field_in_tsv_is_not_stray_quote():
    content = 'a\tb\tc\nx\t"one\ttwo\nthree"\ty\n'
    assert read_file(content).rows == [("x", "one\ttwo\nthree", "y")]


@pytest.mark.parametrize("prefix", ["\ufeff\ufeff", "\ufeffï»¿"])
def test_repeated_byte_order_mark_is_removed(prefix):
    assert read_file(prefix + '"sku",quantity\nA1,3\n').columns[0].header == "sku"


@pytest.mark.parametrize("trailer", [b"\r\n", b"\0" * 5000, b"--boundary--\r\n"])
def test_gzip_trailing_bytes_are_ignored(trailer):
    content = gzip.compress(CSV) + gzip.compress(b"B2,4\n") + trailer
    assert read_file(content).rows == [("A1", 3), ("B2", 4)]


def test_gzip_members_larger_than_buffer_are_complete():
    member = gzip.compress((b"x" * 999 + b",1\n") * 1200)
    assert read_file(gzip.compress(CSV) + member + member, as_text=True).total == 2401


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CSV)[:-3],
        gzip.compress(CSV) + b"xx" + gzip.compress(b"B2,4\n")[2:],
        gzip.compress(CSV) + random.Random(0).randbytes(2000),
    ],
    ids=["truncated", "damaged member", "long trailer"],
)
def test_gzip_with_lost_data_is_refused(content):
    assert get_read_error(content).code == "unreadable"
