"""Without a feed's columns, rows and headers are compared with the formats of their columns."""

import pytest

from tests.support.factories.files import build_columns, get_read_error, read_file

NAMES = ["Anvil", "Axe", "Brace", "Chisel", "Drill", "File", "Gouge", "Level", "Mallet", "Plane"]
TOOLS = "".join(f"{name},piece,{index * 7 + 3}.50\n" for index, name in enumerate(NAMES))
PAYMENTS = "".join(f"2026-03-{day},{name},{day * 3}.25\n" for day, name in enumerate(NAMES, 10))
STATEMENT = "date,payee,amount\n" + PAYMENTS
CONTACTS = "".join(f"{name},Mill Road,{name.lower()}@shop.example\n" for name in NAMES)


@pytest.mark.parametrize(
    ("content", "groups"),
    [
        pytest.param(
            "tool,unit,price\nWorkshop,,\nMetal,,\n" + TOOLS.replace("Gouge", "Wood,,\nGouge"),
            ["Metal"] * 6 + ["Wood"] * 4,
            id="nested, in a column of names",
        ),
        pytest.param(
            "code,tool,price,unit\n,Metal,,\n7,Axe,5.50,kg\n9,File,2.25,kg\n"
            ",Wood,,\n4,Gouge,8.00,kg\n6,Jig,3.10,kg\n",
            ["Metal", "Metal", "Wood", "Wood"],
            id="in the second column",
        ),
        pytest.param(
            STATEMENT.replace("2026-03-18", "Scheduled,,\n2026-03-18"),
            [None] * 8 + ["Scheduled"] * 2,
            id="one, in a column of dates",
        ),
        pytest.param(
            "date,payee,amount\nNothing is pending.\nPosted\n" + PAYMENTS,
            ["Posted"] * 10,
            id="short lines below the header",
        ),
    ],
)
def test_headings_load_as_a_group_column(content, groups):
    preview = read_file(content)
    assert [row[-1] for row in preview.rows] == groups
    assert read_file(content, preview.columns, **preview.options).rows == preview.rows


@pytest.mark.parametrize(
    ("content", "row_number"),
    [
        pytest.param(STATEMENT.replace("2026-03-14", "Viikko,,99.10\n2026-03-14"), 6, id="sum"),
        pytest.param(STATEMENT.replace("2026-03-14", "and nails\n2026-03-14"), 6, id="line break"),
        pytest.param("tool,street,mail\nOutil,Rue,Courriel\n" + CONTACTS, 2, id="second header"),
        pytest.param(
            "tool,unit,price\n" + TOOLS.replace("Gouge", "Wood,,\nGouge"), 8, id="late heading"
        ),
        pytest.param("tool,price\nWood,\nAxe,3\nFile,7\nSaw,5\nMetal,\nJig,9\n", 2, id="narrow"),
        pytest.param(
            "tool,street,mail\n" + CONTACTS.replace("Gouge", "Closed shops,,\nGouge"),
            8,
            id="heading in a table of text",
        ),
        pytest.param(
            "tool,price\n" + TOOLS.replace(",piece", "").replace("Gouge", "Wood,\nGouge"),
            8,
            id="heading out of order",
        ),
        pytest.param(
            "ticker,low,high\nZED,3,4\nABC,5,9\nOther markets,,\nQRS,2,8\nKLM,6,7\n",
            4,
            id="heading in another style",
        ),
        pytest.param("\n".join(["Adze", *NAMES]), 1, id="sorted list without a header"),
        pytest.param("Saw,wood\nAxe,wood\nFile,metal\nJig,wood\n", 1, id="name that recurs"),
        pytest.param("T12,Saw\nT47,Axe\nT31,File\nT28,Jig\n", 1, id="name that is an id"),
    ],
)
def test_row_unlike_its_columns_holds_file(content, row_number):
    assert get_read_error(content).row == row_number


@pytest.mark.parametrize(
    ("content", "row_count"),
    [
        pytest.param("\n".join(["Tool", *NAMES]), 10, id="sorted list"),
        pytest.param("part,kind\nT12,saw\nT47,kind\nT31,kind\n", 3, id="name above ids"),
        pytest.param("tool,price\nAdze,\nAxe,3\nFile,7\nJig,\nSaw,5\nVice,9\n", 6, id="no price"),
        pytest.param(STATEMENT.replace("2026-03-14", ""), 10, id="no date"),
        pytest.param(
            "tool,unit,price\n" + TOOLS.replace("Gouge", "Froe,,\nGouge"), 11, id="name only"
        ),
        pytest.param("phone number\n555 0123\n555 0188\n555 0171\n", 3, id="spaced digits"),
        pytest.param("Image\nA1.png\nB2.png\n\nSaw.png\nC3.png\n", 4, id="list with a gap"),
        pytest.param(
            "type,action,shop\nshop,add,North\nitem,add,North\n\nshop,add,North\nitem,add,North\n",
            4,
            id="record with a column's name",
        ),
        pytest.param(
            "5011,Axe,AX-1,5.50\n5012,Saw,4410,2.25\n5013,Jig,JG-7,8.00\n5014,Awl,4471,1.10\n",
            4,
            id="no header, and mixed part numbers",
        ),
    ],
)
def test_similar_plain_data_loads(content, row_count):
    assert read_file(content).total == row_count


def test_numbers_between_spaces_propose_the_delimiter():
    error = get_read_error("1 2 5.3\n1 3 4.9\n2 1 6.1\n2 2 5.8\n")
    assert "`delimiter: space`, the file loads 4 rows" in error.message


def test_balances_that_the_transactions_reconcile_are_skipped():
    closing = 100 + sum(day * 3 + 0.25 for day in range(10, 20))
    content = STATEMENT.replace("\n", "\n2026-03-09,Saldo anterior,100.00\n", 1)
    assert read_file(f"{content}2026-03-31,S A L D O,{closing:.2f}\n").total == 10
    assert get_read_error(f"{content}2026-03-31,S A L D O,{closing + 1:.2f}\n").row == 2


def test_note_that_its_commas_split_is_skipped():
    note = "Payments made on a bank holiday, or a Sunday, at 10, 11 or 12, are shown later\n"
    assert read_file(STATEMENT + note).row_counts == {"header": 1, "data": 10, "note": 1}


def test_unnamed_column_of_asterisks_is_a_column():
    content = "tool,,price\nAxe,*,5.50\nSaw,*,2.25\nJig,*,8.00\n"
    assert [row[1] for row in read_file(content).rows] == ["*"] * 3


@pytest.mark.parametrize("columns", [(), build_columns(tool="text", price="text")])
def test_bracketed_remark_below_a_name_belongs_to_the_header(columns):
    content = "tool,price,unit\n,,(without tax)\nAxe,5.50,kg\nSaw,2.25,kg\n"
    assert read_file(content, columns).row_counts == {"header": 2, "data": 2}


def test_delimiter_is_detected_despite_cells_of_many_lines():
    text = "Sharp, heavy\n" * 30
    content = "tool;text;price\n" + "".join(f'"{name}";"{text}";"5"\n' for name in NAMES)
    assert [row[1] for row in read_file(content).rows] == [text] * 10
