"""Files in which several delimiters split every data row."""

import pytest

from tests.support.factories.files import get_read_error, read_file

PREAMBLE = "Wallet statement\n" + "".join(f"Term {n} applies to this export\n" for n in range(22))
HEADER = "booked,shop,amount,reference\n"
DATA = (
    "2026-03-02\t,Bakery,4.20,R17\t,\n"
    "2026-03-03\t,Garage,61.35,R18\t,\n"
    "2026-03-05\t,Florist,18.90,R19\t,\n"
)


@pytest.mark.parametrize("preamble", [PREAMBLE, PREAMBLE + "Holder\tAnn\tLeeds\n\n"])
@pytest.mark.parametrize("data", [DATA, DATA.replace("2026-", "day ")], ids=["dates", "text"])
def test_delimiter_with_a_header_is_preferred_to_stray_tabs(preamble, data):
    result = read_file(preamble + HEADER + data)
    assert [row[1] for row in result.rows] == ["Bakery", "Garage", "Florist"]


def test_header_that_may_be_a_title_holds_the_file():
    text = PREAMBLE + "shop,city,region\n" + DATA.replace("\t,\n", "\t,x,y\n")
    error = get_read_error(text)
    assert "Set delimiter" in error.message
    assert "`delimiter: tab`" in error.message
    assert read_file(text, delimiter="tab").total == 3


def test_file_without_a_header_keeps_its_delimiter():
    result = read_file(
        "Sales, March\n2026-03-02;1,5;2,25\n2026-03-03;7,5;1,75\n2026-03-04;3,5;9,5\n"
    )
    assert (result.total, len(result.rows[0])) == (3, 3)
