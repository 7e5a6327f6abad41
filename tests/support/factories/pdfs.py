"""PDFs for tests, laid out by ReportLab or placed line by line."""

from io import BytesIO

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

BORDERS = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "columns": [
        ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black"),
        ("BOX", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black"),
    ],
    "none": [],
}
TEXT_STYLE = ParagraphStyle("text", fontSize=10, leading=12)


def build_table(rows, *, borders="grid", widths=None, repeats_header=True, style=(), **options):
    """Cells with over 20 characters wrap. The last column is aligned to the right."""
    cells = [[Paragraph(c, TEXT_STYLE) if len(c) > 20 else c for c in row] for row in rows]
    commands = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("ALIGN", (-1, 0), (-1, -1), "RIGHT")]
    return Table(
        cells,
        colWidths=widths,
        repeatRows=int(repeats_header),
        style=[*commands, *BORDERS[borders], *style],
        **options,
    )


def build_pdf(*flowables, page_height=A4[1], password=None):
    """Text becomes a paragraph. Each page has a footer with its number."""

    def draw_footer(canvas, document):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 30, "Acme Ltd")
        canvas.drawRightString(520, 30, f"Page {document.page}")

    file = BytesIO()
    SimpleDocTemplate(file, pagesize=(A4[0], page_height), encrypt=password).build(
        [Paragraph(each, TEXT_STYLE) if isinstance(each, str) else each for each in flowables],
        onFirstPage=draw_footer,
        onLaterPages=draw_footer,
    )
    return file.getvalue()


def draw_pdf(*pages):
    """A page is fixed-pitch text, or a function that draws on the canvas."""
    file = BytesIO()
    canvas = Canvas(file)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            draw_text(canvas, page)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def draw_text(canvas, text, render_mode=0):
    text_object = canvas.beginText(50, 780)
    text_object.setFont("Courier", 10, leading=12)
    text_object.setTextRenderMode(render_mode)
    text_object.textLines(text.splitlines())
    canvas.drawText(text_object)
