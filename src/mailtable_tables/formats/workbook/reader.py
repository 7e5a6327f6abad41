"""XLSX, XLSB, XLS and ODS, read with calamine."""

from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any

import python_calamine as calamine

from mailtable_tables import limits
from mailtable_tables.containers.archive import open_zip, translate_archive_errors
from mailtable_tables.errors import InvalidFileError, build_corrupt_file_error
from mailtable_tables.formats import detection
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.merged_cells import fill_vertical_merges
from mailtable_tables.formats.workbook.details import WorkbookDetails
from mailtable_tables.formats.workbook.legacy_text import decode_cells
from mailtable_tables.formats.workbook.number_formats import apply_number_formats
from mailtable_tables.formats.workbook.xls_details import read_xls_details
from mailtable_tables.formats.workbook.xlsx_details import read_xlsx_details
from mailtable_tables.frames.cells import UNCALCULATED_MARKER
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.parse_cache import compute_once
from mailtable_tables.table import Table


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    workbook, details = compute_once(("workbook", file.content), partial(_open_workbook, file))
    return [
        Sheet(
            name=metadata.name,
            load_table=partial(_load_table, workbook, details, metadata.name, context),
            is_hidden=metadata.visible != calamine.SheetVisibleEnum.Visible,
        )
        for metadata in workbook.sheets_metadata
        if metadata.typ == calamine.SheetTypeEnum.WorkSheet
    ]


def _open_workbook(file: InputFile) -> tuple[calamine.CalamineWorkbook, WorkbookDetails]:
    content = file.content
    if detection.is_ods(file) and _is_encrypted_ods(content):
        message = "Password-protected ODS is not supported. Ask for XLSX, or for a protected zip."
        raise InvalidFileError("password_protected", message)
    if detection.is_zip(file):
        details = read_xlsx_details(detection.open_input_zip(file), content)
    else:
        details = read_xls_details(content)
    if detection.is_xlsb(file):
        details = replace(details, has_vertical_merges=True)
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(BytesIO(details.content))
    except calamine.CalamineError as error:
        raise build_corrupt_file_error("workbook", error) from None
    return workbook, details


def _load_table(
    workbook: calamine.CalamineWorkbook,
    details: WorkbookDetails,
    sheet_name: str,
    context: ReadContext,
) -> Table | None:
    cache_key = (workbook, sheet_name)
    rows = compute_once(cache_key, partial(_read_rows, workbook, details, sheet_name))
    if details.lacks_code_page:
        grid = Grid.from_rows(decode_cells(rows, context.options.encoding))
    else:
        grid = Grid.from_rows(rows, cache_key)
    return extract_table(grid, context.options, context.columns)


def _read_rows(
    workbook: calamine.CalamineWorkbook, details: WorkbookDetails, sheet_name: str
) -> list[list[Any]]:
    try:
        sheet = workbook.get_sheet_by_name(
            sheet_name, load_merged_cells=details.has_vertical_merges
        )
    except calamine.CalamineError as error:
        raise build_corrupt_file_error("workbook", error) from None
    last_row_index, last_column_index = sheet.end or (0, 0)
    cell_count = (last_row_index + 1) * (last_column_index + 1)
    limits.enforce_limit(cell_count, limits.MAX_IN_MEMORY_CELLS, "cells in a sheet")
    rows: list[list[Any]] = sheet.to_python(
        skip_empty_area=False, preserve_errors=True, empty_as_none=True
    )
    for row_index, column_index in details.find_uncalculated_cells(sheet_name):
        if row_index < len(rows) and column_index < len(rows[row_index]):
            rows[row_index][column_index] = UNCALCULATED_MARKER
    apply_number_formats(rows, details.find_formatted_cells(sheet_name))
    if details.has_vertical_merges:
        fill_vertical_merges(rows, sheet.merged_cell_ranges)
    return rows


def _is_encrypted_ods(content: bytes) -> bool:
    with (
        translate_archive_errors("ODS", KeyError),
        open_zip(content).open("META-INF/manifest.xml") as manifest,
    ):
        return b"encryption-data" in manifest.read(1024**2)
