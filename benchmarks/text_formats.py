"""CPU time and peak memory to read and type each format but CSV and XLSX, beside a plain script.

The scripts use lxml for XML and Excel 2003 XML (xls), pandas for fixed width and for an HTML table
such as a mail's body, and pdfplumber for PDF. Each reader gets one large file, then small ones.
"""

import gc
import multiprocessing
import resource
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from itertools import product
from operator import truediv
from pathlib import Path
from statistics import median

import click

TYPES = {
    "id": "integer",
    "sku": "text",
    "customer": "text",
    "quantity": "integer",
    "price": "decimal",
    "day": "date",
}
WIDTHS = (10, 8, 20, 10, 12, 12)
SPANS = [(sum(WIDTHS[:index]), sum(WIDTHS[: index + 1])) for index in range(len(WIDTHS))]
NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
CELL_TYPES = ("Number", "String", "String", "Number", "Number", "DateTime")
BLOCK_ROW_COUNT = 10_000
SMALL_ROW_COUNT = 100
SMALL_FILE_COUNT = 50
# pdfplumber needs about 3 ms for a row.
PDF_ROW_COUNT = 1000
SMALL_PDF_COUNT = 5


def format_record(values):
    fields = "".join(f"<{name}>{value}</{name}>" for name, value in zip(TYPES, values, strict=True))
    return f"<order>{fields}</order>\n"


def format_sheet_row(values, cell_types=CELL_TYPES):
    pairs = zip(cell_types, values, strict=True)
    cells = "".join(f'<Cell><Data ss:Type="{kind}">{value}</Data></Cell>' for kind, value in pairs)
    return f"<Row>{cells}</Row>\n"


def format_html_row(values, tag="td"):
    return "<tr>" + "".join(f"<{tag}>{value}</{tag}>" for value in values) + "</tr>\n"


def format_line(values):
    return "".join(f"{value:<{size}}" for value, size in zip(values, WIDTHS, strict=True)) + "\n"


# By format: the text before the rows, the row formatter, and the text after the rows.
TEMPLATES = {
    "xml": ('<orders shop="Leeds">\n', format_record, "</orders>"),
    "xls": (
        f'<Workbook xmlns="{NAMESPACE}" xmlns:ss="{NAMESPACE}"><Worksheet ss:Name="s"><Table>'
        + format_sheet_row(TYPES, ["String"] * len(TYPES)),
        format_sheet_row,
        "</Table></Worksheet></Workbook>",
    ),
    "fixed_width": (format_line(TYPES), format_line, ""),
    "html": ("<html><table>" + format_html_row(TYPES, "th"), format_html_row, "</table></html>"),
}
FORMATS = [*TEMPLATES, "pdf"]


def generate_rows(row_count):
    return [
        (n, f"S-{n % 999}", f"Müller {n % 5000}", n % 50, n / 100, f"2026-03-{1 + n % 28:02}")
        for n in range(1, row_count + 1)
    ]


def write_pdf(path, row_count):
    from reportlab.platypus import SimpleDocTemplate, Table

    ruling = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
    table = Table([list(TYPES), *generate_rows(row_count)], style=ruling, repeatRows=1)
    SimpleDocTemplate(str(path)).build([table])


def write_file(path, format_name, megabytes):
    """Return the row count, which is SMALL_ROW_COUNT if `megabytes` is 0."""
    if format_name == "pdf":
        write_pdf(path, row_count := PDF_ROW_COUNT if megabytes else SMALL_ROW_COUNT)
        return row_count
    start, format_row, end = TEMPLATES[format_name]
    rows = generate_rows(BLOCK_ROW_COUNT if megabytes else SMALL_ROW_COUNT)
    block = "".join(map(format_row, rows)).encode()
    block_count = max(1, round(megabytes * 10**6 / len(block)))
    with path.open("wb") as file:
        file.writelines([start.encode(), *[block] * block_count, end.encode()])
    return block_count * len(rows)


@cache
def prepare_mailtable(format_name):
    from mailtable_contracts.read_options import Column, ReadOptions
    from mailtable_tables.conversion.converter import convert_tables
    from mailtable_tables.reader import read_tables

    columns = [
        Column(name=name, type=kind, position=f"{start + 1}-{end}")
        for (name, kind), (start, end) in zip(TYPES.items(), SPANS, strict=True)
    ]
    options = ReadOptions(format=format_name, records="orders/order")
    gc.freeze()  # These two as in the parser's process.
    gc.set_threshold(100_000)

    def count_rows(paths):
        tables = [table for path in paths for table in read_tables(path, "f.dat", options, columns)]
        return sum(batch.rows.height for batch in convert_tables(tables, columns, options))

    return count_rows


@cache
def prepare_script(format_name):
    import pandas as pd
    import pdfplumber
    from lxml import etree

    def iter_elements(path, tag):
        for _, element in etree.iterparse(path, tag=tag):
            yield element
            element.clear()

    def read_frame(path):
        if format_name == "xml":
            orders = iter_elements(path, "order")
            return pd.DataFrame([{child.tag: child.text for child in each} for each in orders])
        if format_name == "xls":
            rows = iter_elements(path, f"{{{NAMESPACE}}}Row")
            header, *values = ([d.text for d in row.iter(f"{{{NAMESPACE}}}Data")] for row in rows)
            return pd.DataFrame(values, columns=header)
        if format_name == "html":
            return pd.read_html(path, encoding="utf-8")[0]
        if format_name == "pdf":
            with pdfplumber.open(path) as document:
                values = [row for page in document.pages for row in page.extract_table()[1:]]
            return pd.DataFrame(values, columns=list(TYPES))
        return pd.read_fwf(path, colspecs=SPANS)

    def convert_frame(frame):
        frame = frame.astype({"id": "int64", "quantity": "int64", "price": "float64"})
        return frame.assign(day=pd.to_datetime(frame["day"]))

    return lambda paths: sum(len(convert_frame(read_frame(path))) for path in paths)


def measure_reader(prepare_reader, format_name, paths):
    count_rows = prepare_reader(format_name)
    gc.collect()
    started_at = time.process_time()
    row_count = count_rows(paths)
    cpu_seconds = time.process_time() - started_at
    return row_count, cpu_seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def compare_readers(readers, format_name, paths, *, small_path, expected_row_count, run_count):
    """Return a line of medians. Each reader has its own process, and their runs alternate."""
    durations, peak_bytes = {name: [] for name in readers}, {}
    with ExitStack() as stack:
        context = multiprocessing.get_context("spawn")
        pools = {name: stack.enter_context(context.Pool(1)) for name in readers}
        for name, pool in pools.items():  # So that no import is timed.
            pool.apply(measure_reader, (readers[name], format_name, [small_path]))
        for _, name in product(range(run_count), readers):
            arguments = (readers[name], format_name, paths)
            row_count, cpu_seconds, peak_bytes[name] = pools[name].apply(measure_reader, arguments)
            assert row_count == expected_row_count
            durations[name].append(cpu_seconds)
    line = "".join(
        f"   {name} {median(durations[name]):6.3f} s of CPU {peak_bytes[name] / 1e6:4.0f} MB peak"
        for name in readers
    )
    if "script" in readers:
        line += f"   {median(map(truediv, durations['mailtable'], durations['script'])):.2f} x"
    return line


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--megabytes", default=20, help="The size of each large file but the PDF.")
@click.option("--format", "formats", multiple=True, type=click.Choice(FORMATS), default=FORMATS)
@click.option("--script/--no-script", default=True, help="Also run the script.")
@click.option("--runs", "run_count", default=5, help="The median run counts.")
def main(megabytes, formats, script, run_count):
    readers = {"mailtable": prepare_mailtable} | ({"script": prepare_script} if script else {})
    for format_name in formats:
        with tempfile.TemporaryDirectory() as directory:
            large_path, small_path = Path(directory) / "large", Path(directory) / "small"
            small_file_count = SMALL_PDF_COUNT if format_name == "pdf" else SMALL_FILE_COUNT
            workloads = [
                ([large_path], write_file(large_path, format_name, megabytes)),
                ([small_path] * small_file_count, write_file(small_path, format_name, 0)),
            ]
            for paths, rows_per_file in workloads:
                line = compare_readers(
                    readers,
                    format_name,
                    paths,
                    small_path=small_path,
                    expected_row_count=len(paths) * rows_per_file,
                    run_count=run_count,
                )
                print(f"{format_name:<12}{len(paths):>3} x {rows_per_file:>9,} rows{line}")


if __name__ == "__main__":
    main()
