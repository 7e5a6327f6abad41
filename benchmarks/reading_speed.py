"""CPU time to read and type files of several shapes, with every check on."""

import gc
import resource
import time
import zipfile
from datetime import date, datetime, timedelta
from io import BytesIO

import click
import xlsxwriter

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.conversion.converter import convert_tables
from mailtable_tables.reader import read_tables

TYPES = {
    "id": "integer",
    "sku": "text",
    "customer": "text",
    "quantity": "integer",
    "price": "decimal",
    "day": "date",
    "at": "timestamp",
    "paid": "boolean",
}
COLUMNS = [Column(name=name, type=kind) for name, kind in TYPES.items()]


def generate_rows(count, start=0):
    for n in range(start, start + count):
        at = datetime(2026, 1, 1) + timedelta(seconds=n * 31)
        day = date(2026, 3, 1 + n % 28)
        yield n, f"S-{n % 999}", f"Müller {n % 5000}", n % 50, n % 99991 / 100, day, at, n % 2 == 0


def build_clean_csv(count, start=0, repeat=1):
    names = [f"{name}{i or ''}" for i in range(repeat) for name in TYPES]
    lines = (",".join([",".join(map(str, row))] * repeat) for row in generate_rows(count, start))
    return "\n".join([",".join(names), *lines, ""]).encode()


def build_csv_with_total(count, start=0):
    rows = list(generate_rows(count, start))
    quantity, price = (sum(row[index] for row in rows) for index in (3, 4))
    return build_clean_csv(count, start) + f"Total,,,{quantity},{price:.2f},,,\n".encode()


def build_quoted_csv(count):
    return (
        b'"'
        + build_clean_csv(count)[:-1].replace(b",", b'","').replace(b"\n", b'"\r\n"')
        + b'"\r\n'
    )


def build_messy_csv(count, start=0):
    body = build_clean_csv(count, start).decode().replace(",", ";").replace(".", ",")
    return f"Orders for März\n\n{body}\n*** END ***\n".replace("\n", "\r\n").encode("cp1252")


def build_workbook(count, price_format=None):
    with xlsxwriter.Workbook(file := BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        if price_format:
            sheet.set_column(4, 4, None, book.add_format({"num_format": price_format}))
        for number, row in enumerate([tuple(TYPES), *generate_rows(count)]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def build_zip(megabytes):
    header, _, body = build_clean_csv(14_000).partition(b"\n")
    archive = zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("orders.csv", "w", force_zip64=True) as member:
        member.write(header + b"\n")
        for _ in range(repeats := megabytes * 10**6 // len(body)):
            member.write(body)
    return file.getvalue(), repeats * 14_000


def measure_cpu_time(label, files, expected, columns=COLUMNS, runs=3):
    options, best = ReadOptions(), float("inf")
    for _ in range(runs):
        started = time.process_time()
        tables = [table for file in files for table in read_tables(file, "f", options, columns)]
        assert (
            sum(batch.rows.height for batch in convert_tables(tables, columns, options)) == expected
        )
        best = min(best, time.process_time() - started)
    size = sum(map(len, files)) / 1e6
    print(f"{label:<36}{size:6.1f} MB {best:6.2f} s of CPU {best / size * 1000:6.1f} ms/MB")


@click.command()
@click.option("--zip-megabytes", type=int, help="Only stream a zipped CSV file of this size.")
def main(zip_megabytes):
    gc.set_threshold(100_000)  # As in the parser's process.
    if zip_megabytes:
        file, count = build_zip(zip_megabytes)
        measure_cpu_time(f"{zip_megabytes} MB of CSV in a zip", [file], count, runs=1)
        print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
        return
    wide = [Column(name=f"{c.name}{i or ''}", type=c.type) for i in range(63) for c in COLUMNS]
    measure_cpu_time("4 x 250,000 rows", [build_clean_csv(250_000)] * 4, 1_000_000)
    measure_cpu_time("the same, with a total", [build_csv_with_total(250_000)] * 4, 1_000_000)
    measure_cpu_time("the same, every field quoted", [build_quoted_csv(250_000)] * 4, 1_000_000)
    measure_cpu_time("the same, messy", [build_messy_csv(250_000)] * 4, 1_000_000)
    measure_cpu_time(
        "4 x 4,000 rows of 504 columns", [build_clean_csv(4000, repeat=63)] * 4, 16_000, wide
    )
    measure_cpu_time(
        "1,000 x 100 rows", [build_clean_csv(100, n * 100) for n in range(1000)], 100_000
    )
    measure_cpu_time(
        "the same, messy", [build_messy_csv(100, n * 100) for n in range(1000)], 100_000
    )
    measure_cpu_time(
        "the same, with a total", [build_csv_with_total(100, n * 100) for n in range(1000)], 100_000
    )
    measure_cpu_time("8 x 25,000 rows of XLSX", [build_workbook(25_000)] * 8, 200_000)
    measure_cpu_time(
        "the same, with a percent column", [build_workbook(25_000, "0.0%")] * 8, 200_000
    )
    # Imported here, because that module uses this one's file builders.
    from benchmarks import transform_speed

    transform_speed.main()


if __name__ == "__main__":
    main()
