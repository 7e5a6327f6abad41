import gzip
import random
from pathlib import Path

import pytest
from pydantic import ValidationError

from mailtable_contracts.read_options import Column
from mailtable_core.definitions.feed.model import Feed
from mailtable_tables.errors import InvalidFileError, NotTabularError
from tests.support.factories.files import get_read_error, read_file

REPORTS = Path(__file__).parent / "reports"
BANK = (REPORTS / "bank_fixed.txt").read_text()
CUSTODIAN = (REPORTS / "custodian_fixed.txt").read_text()
BANK_COLUMNS = [
    Column(name="account", position="2-11"),
    Column(name="day", position="12-19", type="date", date_format="%Y%m%d"),
    Column(name="amount", position="20-32", type="decimal", implied_decimals=2),
    Column(name="direction", position=33),
    Column(name="memo", position="34-"),
]
BANK_OPTIONS = {"name": "bank.txt", "format": "fixed_width", "skip_rows": [{"regex": "^[HT]"}]}
BANK_ROWS = [
    ("0001234567", "2027-01-07", "12345.00", "C", "WIRE IN GLOBEX"),
    ("0001234567", "2027-01-07", "250.00", "D", "FEE"),
    ("0001234568", "2027-01-07", "99000.00", "D", "PAYROLL"),
]
CUSTODIAN_COLUMNS = [
    Column(name="account", position="1-10"),
    Column(name="description", position="23-46"),
    Column(name="quantity", position="48-58", type="decimal"),
    Column(name="market_value", position="60-74", type="decimal"),
]
CUSTODIAN_OPTIONS = {"name": "positions.txt", "format": "fixed_width"}
CUSTODIAN_ROWS = [
    ("0001234567", "ACME INC COM", "1200.00", "234000.00"),
    ("0001234567", "GLOBEX CORP", "500.00", "210500.00"),
    ("0001234568", "TREASURY NOTE 1.375%", "100000.00", "98750.00"),
]


@pytest.mark.parametrize(
    "rule", [{"regex": "^[HT]"}, {"regex": "^[^D]"}, {"column": "direction", "empty": True}]
)
@pytest.mark.parametrize("terminator", ["\n", "\r\n", "\r"])
def test_record_types_and_implied_decimals(rule, terminator):
    options = BANK_OPTIONS | {"skip_rows": [rule]}
    preview = read_file(BANK.replace("\n", terminator), BANK_COLUMNS, **options)
    assert preview.rows == BANK_ROWS
    assert preview.row_counts["data"] == 3
    assert sum(preview.row_counts.values()) == 5


def test_other_record_types_are_held_without_a_rule():
    assert get_read_error(BANK, BANK_COLUMNS, **BANK_OPTIONS | {"skip_rows": []}).row == 1


def test_control_totals_by_character_range():
    content = BANK.replace("T0000003000001115950", "T00000030000011159500")
    control = {"row": {"regex": "^T"}, "row_count": "2-8", "sum": {"amount": "9-21"}}
    options = BANK_OPTIONS | {"skip_rows": [{"regex": "^H"}], "control_totals": control}
    preview = read_file(content, BANK_COLUMNS, **options)
    assert (preview.rows, preview.reconciled) == (BANK_ROWS, True)
    lines = content.splitlines(keepends=True)
    for changed, code in [
        ("".join(lines[:2] + lines[3:]), "totals_mismatch"),
        (content.replace("25000D", "25001D"), "totals_mismatch"),
        ("".join(lines[:-1]), "missing_totals"),
    ]:
        assert get_read_error(changed, BANK_COLUMNS, **options).code == code


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("5", "0.05"), ("-0001250", "-12.50"), ("1250-", "-12.50"), ("+000", "0.00"), ("", None)],
)
def test_implied_decimals_in_delimited_text(cell, expected):
    columns = [Column(name="a"), Column(name="b", type="decimal", implied_decimals=2)]
    assert read_file(f"a,b\nx,{cell}\n", columns).rows == [("x", expected)]
    assert "implied_decimals" in get_read_error(f"a,b\nx,{cell}.5\n", columns).message


@pytest.mark.parametrize("renamed", [False, True])
def test_underlined_header_is_not_data(renamed):
    columns = [c.model_copy(update={"name": c.name + "_2" * renamed}) for c in CUSTODIAN_COLUMNS]
    assert read_file(CUSTODIAN, columns, **CUSTODIAN_OPTIONS).rows == CUSTODIAN_ROWS


def test_titles_page_breaks_totals_and_notes():
    header, rule, *rows = CUSTODIAN.splitlines()
    total = "TOTAL".ljust(48) + "101,700.00      543,250.00"
    title = "Positions of all accounts at the close of business      Page {}"
    lines = [title.format(1), "", header, rule, *rows[:2], "\f" + title.format(2), "", header, rule]
    content = "\n".join([*lines, rows[2], "=" * 74, total, "", "*** End of the report ***", ""])
    preview = read_file(content, CUSTODIAN_COLUMNS, **CUSTODIAN_OPTIONS)
    assert (preview.rows, preview.reconciled) == (CUSTODIAN_ROWS, True)
    assert read_file(content, name="positions.txt").total == 3


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("     500.00  ", "1,000,000,500.00"[-13:], "Row 4"),
        ("GLOBEX CORP" + " " * 15, "GLOBEX CORPORATION PREFERD", "beyond position=23-46"),
        ("98,750.00\n", "98,7", "ends inside position=60-74"),
        ("98,750.00\n", " 98,750.00\n", "beyond position=60-74"),
        ("   QUANTITY    MARKET VALUE", "MARKETVALUE        QUANTITY", "Correct its position"),
    ],
)
def test_misaligned_rows_are_held(old, new, expected):
    assert old in CUSTODIAN
    error = get_read_error(CUSTODIAN.replace(old, new), CUSTODIAN_COLUMNS, **CUSTODIAN_OPTIONS)
    assert expected in error.message


def test_padded_record_of_another_length_is_held():
    content = BANK.replace("D0001234568", "D00001234568")
    error = get_read_error(content, BANK_COLUMNS, **BANK_OPTIONS)
    assert error.message.startswith("Row 4 does not have 63 characters")


def test_file_without_line_breaks_is_held():
    content = "".join(BANK.splitlines()[1:4])
    assert "one line" in get_read_error(content, BANK_COLUMNS[:3], **BANK_OPTIONS).message


TEXT_COLUMNS = [Column(name="code", position="1-2"), Column(name="label", position="3-")]
NOTICE = "Dear customer,\n\nPlease find your statement attached.  It covers the last 30 days.\n"


@pytest.mark.parametrize(
    ("content", "columns"),
    [(NOTICE, TEXT_COLUMNS), (NOTICE, BANK_COLUMNS), ("Ann Lee\nAcme Bank Ltd\n", BANK_COLUMNS)],
)
def test_prose_is_ignored(content, columns):
    error = get_read_error(content, columns, format="fixed_width", name="readme.txt")
    assert isinstance(error, NotTabularError)


@pytest.mark.parametrize(
    "content",
    [
        "UKUnited Kingdom\nKRKorea, Republic of\n",
        "ab the part is out of stock.\ncd the part is on order.\n",
        "A1the part is out of stock.\nB2the part is on order.\n",
    ],
)
def test_unpadded_text_records_are_not_prose(content):
    assert read_file(content, TEXT_COLUMNS, format="fixed_width", name="codes.txt").total == 2


def test_mail_client_part_is_ignored():
    options = BANK_OPTIONS | {"name": "ATT00001.txt"}
    assert isinstance(get_read_error("Regards,\nBo\n", BANK_COLUMNS, **options), NotTabularError)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (CUSTODIAN, ["1-10", "12-21", "23-46", "48-58", "60-"]),
        (BANK, ["1-1", "2-11", "12-19", "20-32", "33-"]),
        (
            "Stock list\n\nSKU   ITEM NAME     QTY\nA1    Red mug         3\n"
            "B22   Big cup        12\nC3    Tea pot       100\n",
            ["1-5", "7-17", "19-"],
        ),
    ],
    ids=["underlined", "packed", "aligned"],
)
def test_proposed_positions_load_the_sample(content, expected):
    sample = read_file(content, name="report.txt")
    assert [column.position for column in sample.columns] == expected
    assert sample.total == 3
    assert (
        read_file(content, sample.columns, name="report.txt", **sample.options).rows == sample.rows
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"columns": [{"name": "a", "position": "1-2"}]}, "set `format: fixed_width`"),
        ({"columns": ["a"], "format": "fixed_width"}, "column a needs a position"),
        ({"columns": [{"name": "a", "position": "5-2"}]}, "first and last character"),
        ({"columns": [{"name": "a", "implied_decimals": 2}]}, "needs type decimal"),
        ({"columns": ["a"], "records": "a/b"}, "set `format: xml`"),
    ],
)
def test_inconsistent_feed_keys(keys, expected):
    route = {"inbox": "i", "sender": "a@acme.example", "destination": "d", "table": "t"}
    with pytest.raises(ValidationError, match=expected):
        Feed.model_validate(route | keys)


@pytest.mark.parametrize(
    ("content", "columns", "options"),
    [
        (BANK.encode(), BANK_COLUMNS, BANK_OPTIONS),
        (BANK.encode(), (), CUSTODIAN_OPTIONS),
        (CUSTODIAN.encode(), (), CUSTODIAN_OPTIONS),
        (gzip.decompress((REPORTS / "dmarc.xml.gz").read_bytes()), (), {"name": "a.xml"}),
        ((REPORTS / "netsuite.xls").read_bytes(), (), {}),
    ],
    ids=["packed feed", "packed", "aligned", "xml", "spreadsheet"],
)
def test_mutated_file_raises_only_file_errors(content, columns, options):
    generator = random.Random(15)
    error_count = 0
    for _ in range(20):
        start = generator.randrange(len(content))
        end = start + generator.choice([0, 1, 10, len(content)])
        insertion = generator.choice([b"", b"\n", b"  ", b"9", b"<a>", "é".encode(), b"\xff"])
        try:
            read_file(content[:start] + insertion + content[end:], columns, as_text=True, **options)
        except InvalidFileError:
            error_count += 1
    assert error_count < 20
