"""Without a feed's columns, a first or last row that is unlike all others never loads silently."""

import pytest

from tests.support.factories.files import get_read_error, read_file

VALUES = {"Leeds": 121, "York": 233, "Hull": 377, "Bath": 182, "Ely": 419, "Ripon": 296}
CITIES = "city,men,women\n" + "".join(f"{name},{n},{700 - n}\n" for name, n in VALUES.items())
YEARS = "year,men,women\n" + "".join(
    f"{year},{n},{700 - n}\n" for year, n in enumerate(VALUES.values(), 2001)
)
CODES = "code,city,rate\n" + "".join(f"E{n},{name},{n / 10}\n" for name, n in VALUES.items())
STATEMENT_HEADER = "date,payee,debit,credit,balance\n"
PAYMENTS = (
    "2026-03-02,Pans,10.50,,89.50\n2026-03-03,Wages,,25.25,114.75\n"
    "2026-03-04,Pots,70.10,,44.65\n2026-03-05,Jugs,15.35,,29.30\n"
)


@pytest.mark.parametrize(
    ("table", "last_rows"),
    [
        (CITIES, "Provisional,,\n"),
        (CITIES, "Last update,09.06.2026,\n"),
        (CITIES, "Share,35.2%,64.8%\n"),
        (CITIES, "Median,264,436\n"),
        (YEARS, "Change,175,-175\nPer cent,144.6,-30.2\n"),
        (YEARS, "1,Revised in May,\n"),
        (CODES, ",England,27.5\n"),
        (CODES, "Yhteensä,,27.5\n"),
    ],
)
def test_last_rows_with_a_feature_of_their_own_hold_file(table, last_rows):
    error = get_read_error(table + last_rows)
    assert error.row == 8
    assert "With `skip_rows: " in error.message
    assert "the file loads 6 rows" in error.message


def test_first_row_with_a_feature_of_its_own_holds_file():
    assert get_read_error(YEARS.replace("2001,", "Weight,400,350\n2001,")).row == 2


@pytest.mark.parametrize(
    "content",
    [
        YEARS + "2007,,\n",
        CODES + "MISC,Elsewhere,27.5\n",
        CITIES.replace("233,467", ",") + "Rye,,\n",
    ],
)
def test_last_record_with_missing_values_or_another_code_loads(content):
    assert read_file(content).total == 7


@pytest.mark.parametrize(
    "notes",
    [
        "Источник: Росстат,,\n",
        "* 2025 estimate,,\n",
        "p = provisional,,\n",
        "1 Figures were revised in the spring,,\n2 Excludes the islands and overseas staff,,\n",
    ],
)
def test_footnotes_are_skipped(notes):
    counts = read_file(CITIES + notes).row_counts
    assert counts == {"header": 1, "data": 6, "note": notes.count("\n")}


def test_total_of_rates_is_skipped():
    assert read_file(CODES + "Total,,27.5\n").row_counts["aggregate"] == 1


def test_second_table_with_years_for_names_holds_file():
    error = get_read_error(CITIES + "\n,2025,2026\nLeeds,11,25\nYork,41,57\n")
    assert (error.code, error.row) == ("second_table", 9)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("2026-03-01,Brought forward,,,100.00\n", ""),
        ("Alkusaldo,,,,100.00\n", "Loppusaldo,,,,29.30\n"),
        ("", "2026-03-01,Anfangssaldo,,,76.91\n2026-03-05,Endsaldo,,,66.55\n"),
        ("", "Starting Balance,,1.00,,\nCredits,,21.53,,\nEnding Balance,,43.11,,\n"),
    ],
)
def test_balances_are_skipped_and_their_rules_suit_a_feed(opening, closing):
    content = STATEMENT_HEADER + opening + PAYMENTS + closing
    preview = read_file(content)
    assert preview.total == 4
    assert read_file(content, preview.columns, **preview.options).rows == preview.rows


def test_balance_that_nothing_proves_holds_file():
    error = get_read_error(STATEMENT_HEADER + "2026-03-01,Opening balance,,,77.00\n" + PAYMENTS)
    assert (error.code, error.row) == ("totals_row", 2)


def test_first_level_of_a_series_is_no_opening_balance():
    rows = "2026-03-01,Tank,,100.5\n2026-03-02,Tank,2.5,103.0\n2026-03-03,Tank,1.25,104.25\n"
    assert read_file("day,site,change,level\n" + rows).total == 3


def test_advice_to_pad_short_rows_also_skips_short_balances():
    rows = "".join(f"2026-03-0{day},Shop {day},{day}.50,R{day}\n" for day in range(2, 7))
    content = f"date,text,amount,ref\n2026-03-01,Alku,90.00\n{rows}2026-03-07,Loppu,31.75\n"
    error = get_read_error(content)
    assert "`short_rows: pad` and `skip_rows: " in error.message
    assert "the file loads 5 rows" in error.message


def test_group_label_without_numbers_among_subtotals_holds_file():
    lines = ["store,item,unit,stock"]
    for store, stocks in {
        "Leeds": (11, 23, 47),
        "York": (19, 31, 59),
        "Hull": (13, 29, 61),
    }.items():
        lines.append(f"{store},,,{sum(stocks)}")
        lines += [f"{store},Item {stock},kg,{stock}" for stock in stocks]
    lines[5:5] = ["Bath,,,", "Bath,Item 1,kg,"]

    error = get_read_error("\n".join(lines) + "\n")

    assert (error.row, error.code) == (6, "footnote")
