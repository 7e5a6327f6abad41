"""Without a feed's columns, a doubtful header or an unusual row holds the file."""

import pytest

from tests.support.factories.files import build_columns, get_read_error, read_file

COUNTS = "Leeds,12,15,31,47\nYork,23,11,52,19\nHull,37,29,14,63\nBath,18,41,27,22\n"
HEADER = "city,men,women,boys,girls\n"


@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (",7,9,8,5\n" + COUNTS, "`header_row: 1`"),
        ("2026,3,14,1,2\n" + HEADER + COUNTS, "`header_row: 2`"),
    ],
)
def test_doubtful_header_holds_file(content, fix):
    error = get_read_error(content)
    assert error.code == "no_header"
    assert f"{fix}, the file loads 4 rows" in error.message


def test_title_above_a_header_without_data_holds_file():
    assert "`header_row: 2`" in get_read_error("EXPORT,,,,\n" + HEADER).message


def test_line_that_tells_repeated_names_apart_joins_the_header():
    preview = read_file(",North,,,,South,,,\n,Adults,,Children,,Adults,,Children,\n"
        "city,m,f,m,f,m,f,m,f\nLeeds,1,5,3,7,2,9,4,4\nYork,8,2,6,1,5,3,9,7\n"
    )  # fmt: skip
    assert preview.columns[-1].source == "South Children f"


def test_phrase_below_a_name_joins_the_header():
    preview = read_file(",Mayor\n,Ann B. Stone\nLeeds,12\nYork,23\nHull,7\n")
    assert preview.columns[-1].source == "Mayor Ann B. Stone"


def test_title_outside_the_first_column_is_no_header_line():
    preview = read_file(",,Census,,\n\ncity,count,unit,count,unit\n" + COUNTS)
    assert preview.row_counts == {"title": 1, "header": 1, "data": 4}


@pytest.mark.parametrize(
    ("content", "row_number", "fix"),
    [
        (HEADER + "England,,,,\n" + COUNTS, 2, "group_column"),
        (HEADER + COUNTS.replace("York", ",,,,revised\nYork"), 3, "skip_rows"),
    ],
)
def test_row_unlike_the_data_holds_file(content, row_number, fix):
    error = get_read_error(content)
    assert error.row == row_number
    assert f"With `{fix}: " in error.message
    assert "the file loads 4 rows" in error.message


def test_record_without_values_loads():
    assert read_file(HEADER + COUNTS.replace("York", "Ely,,,,\nYork")).total == 5


def test_feed_with_columns_loads_a_sparse_first_row():
    columns = build_columns(city="text", men="integer")
    assert read_file(HEADER + "Ely,,,,\n" + COUNTS, columns).total == 5
