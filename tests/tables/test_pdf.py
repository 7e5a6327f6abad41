import random
import sys
from decimal import Decimal

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.platypus import PageBreak, Spacer

from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError, NotTabularError
from tests.support.factories.files import build_columns, build_zip, get_read_error, read_file
from tests.support.factories.pdfs import BORDERS, build_pdf, build_table, draw_pdf, draw_text

FEED = build_columns(day="text", item="text", amount="text")
HEADER = ["Day", "Item", "Amount"]
WIDTHS = [80, 130, 80]
WORDS = ["steel", "pans", "with", "lids", "boxed", "for", "the", "north", "depot", "spare"]
ROWS = [("2026-01-05", "Pans", "10.50"), ("2026-01-06", "Lids", "4.25")]
TEXT = """\
Day          Item                   Amount
2026-01-05   Pans                    10.50
2026-01-06   Lids                     4.25
"""


def read_pdf(content, feed=FEED, **options):
    return read_file(content, feed, "report.pdf", format="pdf", **options)


def get_pdf_error(content, feed=FEED, **options):
    return get_read_error(content, feed, "report.pdf", format="pdf", **options)


def generate_rows(generator, row_count, max_word_count=9):
    return [
        (
            f"2026-01-{generator.randint(1, 28):02}",
            " ".join(generator.choices(WORDS, k=generator.randint(1, max_word_count))),
            f"{generator.randint(100, 999_999) / 100:.2f}",
        )
        for _ in range(row_count)
    ]


def draw_picture(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (4, 4))), 0, 0, 595, 842)


@pytest.mark.parametrize(
    ("alignment", "repeats_header"),
    [("TOP", True), ("TOP", False), ("MIDDLE", True), ("BOTTOM", True)],
)
@pytest.mark.parametrize("borders", BORDERS)
def test_wrapped_cells_are_read_across_pages(borders, alignment, repeats_header):
    rows = generate_rows(random.Random(1), 24)
    table = build_table(
        [HEADER, *rows],
        borders=borders,
        widths=WIDTHS,
        repeats_header=repeats_header,
        style=[("VALIGN", (0, 0), (-1, -1), alignment)],
    )

    preview = read_pdf(build_pdf("Sales report", Spacer(1, 20), table, page_height=420))

    assert preview.rows == rows
    assert preview.row_counts == {
        "title": 1,
        "header": 3 if repeats_header else 1,
        "data": 24,
        "note": 3,
    }


def check_random_layout(seed):
    """Return whether the PDF was read. Fail if it was read wrongly."""
    generator = random.Random(seed)
    rows = generate_rows(generator, generator.randint(1, 25), generator.choice([2, 6, 14]))
    for index in generator.sample(range(len(rows)), len(rows) // 8):
        row = list(rows[index])
        row[generator.randrange(3)] = None
        rows[index] = tuple(row)
    order = generator.sample(range(3), 3)
    padding = generator.choice([0, 1, 3, 8])
    table = build_table(
        [[row[index] or "" for index in order] for row in [HEADER, *rows]],
        borders=generator.choice(list(BORDERS)),
        widths=[WIDTHS[index] for index in order],
        repeats_header=(repeats_header := generator.random() < 0.5),
        # With both options, ReportLab can loop forever.
        splitInRow=not repeats_header and generator.random() < 0.3,
        style=[
            ("VALIGN", (0, 0), (-1, -1), generator.choice(["TOP", "MIDDLE", "BOTTOM"])),
            ("ALIGN", (0, 0), (-1, -1), "LEFT"),
            ("TOPPADDING", (0, 0), (-1, -1), padding),
            ("BOTTOMPADDING", (0, 0), (-1, -1), padding),
        ],
    )
    content = build_pdf("Sales", Spacer(1, 20), table, page_height=generator.randint(320, 800))
    try:
        preview = read_pdf(content)
    except InvalidFileError:
        return False
    assert preview.rows == rows, seed
    return True


def test_random_layouts_are_read_or_held():
    assert sum(map(check_random_layout, range(25))) > 15


@pytest.mark.parametrize("borders", ["grid", "none"])
@pytest.mark.parametrize("is_in_table", [True, False])
def test_total_is_checked(borders, is_in_table):
    def build_report(total):
        rows = [HEADER, *ROWS, ("2026-01-07", "Pots", "1.00")]
        total_row = ["Total", "", total]
        if is_in_table:
            return build_pdf(build_table([*rows, total_row], borders=borders, widths=WIDTHS))
        total_table = build_table([total_row], borders="none", widths=WIDTHS)
        return build_pdf(build_table(rows, borders=borders, widths=WIDTHS), total_table)

    feed = build_columns(day="date", item="text", amount="decimal")
    preview = read_pdf(build_report("15.75"), feed)

    assert sum(Decimal(row[2]) for row in preview.rows) == Decimal("15.75")
    assert preview.reconciled
    assert get_pdf_error(build_report("25.75"), feed).code == "totals_mismatch"


def test_feed_columns_select_table_below_address_block():
    address = build_table([["Account", "12345"], ["Period", "2026-01-31"]], borders="none")
    content = build_pdf(address, Spacer(1, 40), build_table([HEADER, *ROWS], widths=WIDTHS))

    assert read_pdf(content).rows == ROWS


def test_tables_with_different_titles_need_sheet():
    north, south = (build_table([HEADER, row], widths=WIDTHS) for row in ROWS)
    content = build_pdf("North", north, PageBreak(), "South", south)

    assert get_pdf_error(content).code == "several_sheets"
    assert read_pdf(content, sheet="all").rows == ROWS


def test_empty_cells_keep_their_columns():
    text = """\
Day          Item        Debit    Credit    Fee
2026-01-05   Pans        10.50
2026-01-06   Lids                   4.25
"""
    feed = build_columns(day="text", item="text", debit="text", credit="text", fee="text")

    assert read_pdf(draw_pdf(text), feed).rows == [
        ("2026-01-05", "Pans", "10.50", None, None),
        ("2026-01-06", "Lids", None, "4.25", None),
    ]


def test_row_of_dashes_does_not_start_a_table():
    rows = [ROWS[0], ("none", "-", "-"), ROWS[1], ROWS[0]]
    padding = [("TOPPADDING", (0, 0), (-1, -1), 8)]
    content = build_pdf(build_table([HEADER, *rows], borders="none", style=padding))

    assert read_pdf(content).rows == rows


def test_second_line_of_fixed_pitch_row_joins_its_cell():
    text = TEXT.replace("Pans         ", "Pans and woks").replace(
        "50\n", "50\n             Ref A\n"
    )

    assert [row[1] for row in read_pdf(draw_pdf(text)).rows] == ["Pans and woks Ref A", "Lids"]


def test_group_label_needs_group_column():
    header, pans, lids = TEXT.splitlines()
    content = draw_pdf("\n".join([header, "North", pans, "South", lids]))
    feed = build_columns(region="text", day="text", item="text", amount="text")

    assert "set group_column" in get_pdf_error(content).message
    rows = read_pdf(content, feed, group_column="region").rows
    assert rows == [("North", *ROWS[0]), ("South", *ROWS[1])]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotated_page_is_read(angle):
    def draw_page(canvas):
        canvas.translate(300, 420)
        canvas.rotate(angle)
        canvas.translate(-200, -760)
        draw_text(canvas, TEXT)

    assert read_pdf(draw_pdf(draw_page)).rows == ROWS


def test_diagonal_watermark_is_ignored():
    def draw_page(canvas):
        draw_text(canvas, TEXT)
        canvas.translate(150, 740)
        canvas.rotate(45)
        canvas.drawString(0, 0, "COPY")

    assert read_pdf(draw_pdf(draw_page)).rows == ROWS


def test_footnote_mark_is_not_a_digit():
    row = ["2026-01-05", "Pans", "10<super>2</super>" + " " * 10]

    assert read_pdf(build_pdf(build_table([HEADER, row], widths=WIDTHS))).rows[0][2] == "10²"


def test_divided_word_keeps_its_line_break():
    row = ["2026-01-05", "X" * 25, "1.00"]

    item = read_pdf(build_pdf(build_table([HEADER, row], widths=WIDTHS))).rows[0][1]

    assert item.split("\n") == ["X" * 17, "X" * 8]


def draw_overprinted_text(canvas):
    draw_text(canvas, TEXT)
    canvas.drawString(270, 768, "99")


AMBIGUOUS_PDFS = {
    "text reaches the next column": lambda: draw_pdf(
        TEXT + "2026-01-07   Pots and pans of a kind 11.00\n"
    ),
    "text overflows a border": lambda: build_pdf(
        build_table([HEADER, ["2026-01-05", "Saucepans", "1.00"]], widths=[80, 35, 80])
    ),
    "amount is merged down": lambda: build_pdf(
        build_table([HEADER, *ROWS], widths=WIDTHS, style=[("SPAN", (2, 1), (2, 2))])
    ),
    "row breaks across pages": lambda: build_pdf(
        build_table(
            [HEADER, ["2026-01-05", "pans " * 55, "1.00"]],
            widths=WIDTHS,
            repeats_header=False,
            splitInRow=1,
        ),
        page_height=260,
    ),
    "next page has the end of a cell": lambda: draw_pdf(TEXT, "             for the depot"),
    "next page is shifted": lambda: draw_pdf(
        TEXT, "      2026-01-07    Pots     1.00\n      2026-01-08    Woks     2.00"
    ),
    "next page has one shifted row": lambda: draw_pdf(TEXT, "         2026-01-07   Pots   1.00"),
    "label spans all columns": lambda: build_pdf(
        build_table([HEADER, ["North", "", ""], *ROWS], style=[("SPAN", (0, 1), (2, 1))])
    ),
    "header ends with numbers": lambda: build_pdf(
        build_table(
            [HEADER, ["Period", "2025/26", "2025/26"], *ROWS],
            borders="none",
            style=[("LINEBELOW", (0, 1), (-1, 1), 0.5, "black")],
        )
    ),
    "table has no header": lambda: draw_pdf(TEXT.partition("\n")[2]),
    "column has no name": lambda: draw_pdf(TEXT.replace("4.25", "4.25   CR")),
    "text is overprinted": lambda: draw_pdf(draw_overprinted_text),
}


@pytest.mark.parametrize("case", AMBIGUOUS_PDFS)
def test_ambiguous_table_is_held_with_its_page(case):
    error = get_pdf_error(AMBIGUOUS_PDFS[case]())

    assert error.code == "ambiguous_pdf_table"
    assert error.message.startswith("Page ")


@pytest.mark.parametrize("has_ocr", [True, False])
def test_scanned_page_is_held(has_ocr):
    def draw_scan(canvas):
        draw_picture(canvas)
        draw_text(canvas, TEXT if has_ocr else "", render_mode=3)

    error = get_pdf_error(draw_pdf(TEXT, draw_scan))

    assert (error.code, error.message[:16]) == ("scanned_pdf", "Page 2 is a scan")


def test_table_on_letterhead_picture_is_read():
    def draw_page(canvas):
        draw_picture(canvas)
        draw_text(canvas, TEXT)

    assert read_pdf(draw_pdf(draw_page)).rows == ROWS


def test_pdf_without_table_is_held():
    assert get_pdf_error(draw_pdf("Thank you for your order.")).code == "no_pdf_table"


def test_password_opens_pdf():
    content = build_pdf(build_table([HEADER, *ROWS]), password="invented")

    assert get_pdf_error(content).code == "password_protected"
    assert get_pdf_error(content, password="other").code == "wrong_password"
    assert read_pdf(content, password="invented").rows == ROWS


def test_pdf_is_ignored_without_format():
    archive = build_zip({"a.pdf": draw_pdf(TEXT)})

    with pytest.raises(NotTabularError, match="set format to pdf"):
        read_file(draw_pdf(TEXT), FEED, "report.pdf")
    assert read_file(archive, FEED, "report.zip", format="pdf").rows == ROWS


@pytest.mark.parametrize(
    "limit",
    [
        "MAX_PDF_BYTES",
        "MAX_PDF_PAGES",
        "MAX_PDF_CHARS",
        "MAX_PDF_PAGE_GRAPHICS",
        "MAX_PDF_RULING_PAIRS",
    ],
)
def test_limit_is_enforced(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)

    error = get_pdf_error(build_pdf(build_table([HEADER, *ROWS]), PageBreak(), "End"))

    assert error.code == "too_large"


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)

    error = get_pdf_error(draw_pdf(TEXT))

    assert (error.code, "mailtable[pdf]" in error.message) == ("missing_extra", True)


def test_truncated_pdf_is_held():
    content = draw_pdf(TEXT, TEXT)

    assert get_pdf_error(content[: len(content) * 3 // 4]).code == "unreadable"


def read_random_page(seed):
    generator = random.Random(seed)

    def draw_page(canvas):
        for _ in range(generator.randint(0, 40)):
            x, y = 50 + 40 * generator.randrange(5), 700 - 12 * generator.randrange(8)
            canvas.setFont("Helvetica", generator.choice([10, 10, 10, 0.01, 6]))
            canvas.drawString(x, y, generator.choice(["Total", "$", "1.5", "7", "Day", "-", "a b"]))
            if generator.random() < 0.3:
                canvas.rect(x - 2, y - 3, generator.choice([40, 80, 160]), 12)

    try:
        read_pdf(draw_pdf(draw_page, draw_page), ())
    except InvalidFileError as error:
        return error.code
    return None


def test_random_pages_raise_only_invalid_file_error():
    assert "ambiguous_pdf_table" in set(map(read_random_page, range(30)))
