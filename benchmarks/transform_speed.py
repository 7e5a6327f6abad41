"""CPU time of each transform, relative to reading the same file without it, and to a script.

The script is Polars alone. It checks nothing, and reads decimals as floats. Both run in a parser
process, and each ratio is the median of interleaved runs.
"""

import asyncio
import os
import time
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.reading_speed import COLUMNS, TYPES, build_clean_csv
from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_core.expressions.parser import parse_expression
from mailtable_tables.pipeline import open_file, process_tables
from mailtable_tables.report import FileReport
from mailtable_tables.sandbox.pool import Sandbox
from mailtable_tables.source_table import SourceFile

ROW_COUNT = 250_000
RUN_COUNT = 7
MONTHS = [f"2027-{month:02}-01" for month in range(1, 13)]


def build_crosstab(row_count):
    rows = (
        [f"S-{n}", f"Product {n % 5000}", *(f"{n * m % 99991 / 100:.2f}" for m in range(7, 19))]
        for n in range(row_count)
    )
    return "".join(",".join(row) + "\n" for row in [["sku", "product", *MONTHS], *rows]).encode()


def build_expression_spec(sql):
    return PipelineSpec(
        options=ReadOptions(),
        columns=[*COLUMNS, Column(name="result", type="decimal", expression=sql)],
        expressions={"result": parse_expression(sql, "decimal", TYPES)},
    )


def measure_pipeline(files, spec):
    """Return the CPU seconds to read `files`."""
    started = time.process_time()
    reports = [FileReport() for _ in files]
    sources = [
        source
        for index, (content, report) in enumerate(zip(files, reports, strict=True))
        for source in open_file(spec, SourceFile(file_id=str(index), report=report), content, "f")
    ]
    row_count = sum(rows.height for rows in process_tables(spec, sources))
    assert row_count and not any(report.error for report in reports)
    return time.process_time() - started


def measure_script(files, transform_frame):
    started = time.process_time()
    assert all(transform_frame(pl.read_csv(file, try_parse_dates=True)).height for file in files)
    return time.process_time() - started


def compare_specs(label, files, plain_spec, transform_spec, transform_frame):
    runs = [
        (
            measure_pipeline(files, plain_spec),
            measure_pipeline(files, transform_spec),
            measure_script(files, transform_frame),
        )
        for _ in range(RUN_COUNT)
    ]
    cost = median(seconds for _, seconds, _ in runs) / sum(map(len, files))
    plain_ratio = median(seconds / plain_seconds for plain_seconds, seconds, _ in runs)
    script_ratio = median(seconds / script_seconds for _, seconds, script_seconds in runs)
    ratios = f"{plain_ratio:5.2f} x plain {script_ratio:5.2f} x script"
    return f"{label:<36}{cost * 1e9:6.1f} ms/MB {ratios}"


def fill_sku(frame):
    return frame.with_columns(pl.col("sku").forward_fill())


def unpivot_months(frame):
    frame = frame.unpivot(index=["sku", "product"], variable_name="month", value_name="price")
    return frame.with_columns(pl.col("month").str.to_date("%Y-%m-%d"))


def build_sql_transform(sql):
    return lambda frame: frame.with_columns(result=pl.sql_expr(sql))


def compare_transforms():
    orders = [build_clean_csv(ROW_COUNT)]
    plain = PipelineSpec(options=ReadOptions(), columns=COLUMNS)
    filled = PipelineSpec(options=ReadOptions(fill_down=("sku",)), columns=COLUMNS)
    yield compare_specs("fill_down", orders, plain, filled, fill_sku)
    small_orders = [build_clean_csv(100, n * 100) for n in range(500)]
    yield compare_specs("the same, 500 x 100 rows", small_orders, plain, filled, fill_sku)
    for sql in ("price * quantity - 1.5", "ROUND(price / NULLIF(quantity, 0), 2)"):
        yield compare_specs(
            sql[:35], orders, plain, build_expression_spec(sql), build_sql_transform(sql)
        )
    keys = [Column(name="sku"), Column(name="product")]
    months = [Column(name=f"m{n}", source=month, type="decimal") for n, month in enumerate(MONTHS)]
    wide = PipelineSpec(options=ReadOptions(), columns=[*keys, *months])
    long = PipelineSpec(
        options=ReadOptions(unpivot={"name_column": "month", "value_column": "price"}),
        columns=[*keys, Column(name="month", type="date"), Column(name="price", type="decimal")],
    )
    yield compare_specs(
        "unpivot of 12 months", [build_crosstab(ROW_COUNT // 2)], wide, long, unpivot_months
    )
    yield compare_specs(
        "the same, 500 x 100 rows", [build_crosstab(100)] * 500, wide, long, unpivot_months
    )


async def main():
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    sandbox = Sandbox("benchmarks.transform_speed", 1, inactivity_timeout_seconds=3600)
    try:
        async for line in sandbox.run("compare_transforms"):
            print(line)
    finally:
        await sandbox.close()


if __name__ == "__main__":
    asyncio.run(main())
