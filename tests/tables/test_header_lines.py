"""Without a feed's columns, a header may have values, several lines and rows that describe it."""

import pytest

from tests.support.factories.files import build_columns, build_workbook, get_read_error, read_file

COUNTS = "Leeds,120,150,310\nYork,230,110,520\nHull,370,290,140\nBath,180,410,270\n"
HEADER = "city,men,women,boys\n"
SERIES = "".join(f"2026-0{month}-15,6{month}.8,7{month}.1\n" for month in range(1, 5))


@pytest.mark.parametrize(
    ("content", "last_header"),
    [
        ("state,2021\nOhio,1.5\nUtah,-2.5\nIowa,3.25\nMaine,0.5\n", "2021"),
        ("city,2021,2019,2020\n" + COUNTS, "2020"),
        ("city,0-14,15-64,65+\n" + COUNTS, "65+"),
        ("city,10%,50%,90%\n" + COUNTS, "90%"),
        ("Report,March\n\ncity,31/01/2026,28/02/2026,31/03/2026\n" + COUNTS, "31/03/2026"),
        ("Sum of x,Column Labels,,\nRow Labels,2020,2021,Other\n" + COUNTS, "Other"),
        ("city,Actual,Plan,Budget\n,2020,2021,2022\n" + COUNTS, "Budget 2022"),
        (",2020,2021,2022\ncity,Actual,Actual,Budget\n" + COUNTS, "2022 Budget"),
        (HEADER + "1,2,3,4\n" + COUNTS, "boys"),
        (HEADER + "A,(1),(2),(3)\n" + COUNTS, "boys"),
        (HEADER + ",£000,£000,£000\n" + COUNTS, "boys £000"),
        (HEADER + "ville,hommes,femmes,enfants\n" + COUNTS, "boys enfants"),
        ("Account,12345,Date,31/03/2026\n" + HEADER + COUNTS, "boys"),
        (",Adults,,Children\n\ncity,m,f,m\n" + COUNTS, "Children m"),
        ("day,high,low\nUnit,$,$\nType,Trend,Trend\nCount,4,4\nId,A1K,A2K\n" + SERIES, "low"),
        ("latitude,longitude,zone,height\n42.4,-71.3,GMT,47\n\nday,high,low\n" + SERIES, "low"),
    ],
)
def test_header_is_detected_and_its_options_suit_a_feed(content, last_header):
    preview = read_file(content)
    assert (preview.columns[-1].source or preview.columns[-1].name) == last_header
    assert preview.total == 4
    assert read_file(content, preview.columns, **preview.options).rows == preview.rows


@pytest.mark.parametrize(
    "first_row",
    ["Ely,2000,2010,2020", "Ely,1,2,3", "Ely,5%,7%,9%", ",7,9,8", "Ely,closed,7,withheld"],
)
def test_first_record_that_resembles_labels_is_not_a_header_line(first_row):
    rules = [{"regex": "^Ely"}]
    assert read_file(f"{HEADER}{first_row}\n{COUNTS}", keep_rows=rules).total == 5


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "Ely,withheld,withheld,withheld\n" + COUNTS,
        "Unit,Percent\ncity,rate\nLeeds,1.5\nYork,2.5\nHull,0.5\n",
    ],
)
def test_words_that_may_be_a_record_hold_file(content):
    assert get_read_error(content).code == "second_header"


def test_side_table_holds_file():
    rows = (COUNTS * 2).replace("\n", ",,,\n").replace(",,,\n", ",,Tax,5\n", 2)
    content = "city,men,women,boys,,item,value\n" + rows
    error = get_read_error(content)
    assert "the fields from 6 on may be another" in error.message
    assert "`header_row: 1`, the file loads 8 rows" in error.message
    assert read_file(content, build_columns(city="text", men="integer")).total == 8


def test_tables_side_by_side_with_the_same_first_name_hold_file():
    error = get_read_error("city,men,,city,men\nLeeds,12,,Hull,37\nYork,23,,Bath,18\n")
    assert "repeat the first name" in error.message


def test_doubtful_header_holds_workbook_only_if_its_sheet_is_among_the_largest():
    doubtful_rows = [["Index", None, None], ["a", "b", "c"]]
    rows = [line.split(",") for line in (HEADER + COUNTS).splitlines()]
    assert read_file(build_workbook(Index=doubtful_rows, Data=rows), name="a.xlsx").total == 4
    error = get_read_error(build_workbook(Index=doubtful_rows, Data=rows[:2]), name="a.xlsx")
    assert error.message.startswith("Sheet 'Index': Row 1")
