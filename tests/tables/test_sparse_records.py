"""A record with many empty cells is never skipped as a note or a page footer."""

import pytest

from tests.support.factories.files import get_read_error, read_file

HEADER = "ticket,link,summary,owner,opened,hours,fee,tax\n"
DATA = (
    "401-55012-77,https://desk.example/a,Printer jam,Ann,2026-03-02,1.5,40.25,8.05\n"
    "402-61873-12,https://desk.example/b,New laptop,Bo,2026-03-03,4.0,95.10,19.02\n"
    "407-10944-35,https://desk.example/c,Lost badge,Cy,2026-03-05,0.5,12.70,2.54\n"
)
RECORDS = (
    "W01-20417-58,https://desk.example/d,,,pending,,,\n",
    "W01-83306-41,https://desk.example/d,,,pending,,,\n",
    "409-77120-void,https://desk.example/e,,,2026-03-09,,,\n",
)


@pytest.mark.parametrize("ending", ["", HEADER], ids=["end of file", "repeated header"])
@pytest.mark.parametrize("record_count", [1, 2, 3])
def test_trailing_sparse_records_load(record_count, ending):
    result = read_file(HEADER + DATA + "".join(RECORDS[:record_count]) + ending)
    assert result.total == 3 + record_count


def test_sparse_records_at_the_end_of_each_page_load():
    assert read_file(HEADER + DATA + RECORDS[0] + HEADER + DATA + RECORDS[1]).total == 8


@pytest.mark.parametrize(
    "ending",
    [
        "unassigned,https://desk.example/d,,Ann,,,,\n",
        "unassigned,,Broken chair,Di,,,,\n",
        "unassigned,,Broken chair,Di,,,,\n" + HEADER,
        "Total,,,,,6.0,148.05,29.61\n\nW01-20417-58,https://desk.example/d,,,,,,\n",
    ],
)
def test_doubtful_record_is_not_skipped(ending):
    assert get_read_error(HEADER + DATA + ending).code in ("footnote", "second_table")


@pytest.mark.parametrize("note", ["Source:,Help desk,Leeds,,,,,\n", "Contact,Help desk,,,,,,\n"])
def test_note_with_several_cells_is_skipped(note):
    assert read_file(HEADER + DATA + note).row_counts == {"header": 1, "data": 3, "note": 1}
