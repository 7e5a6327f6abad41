"""Number formats and uncalculated formulas in the BIFF records of an XLS file ([MS-XLS] 2.4)."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from io import BytesIO

import olefile

from mailtable_tables.containers.archive import translate_archive_errors
from mailtable_tables.formats.workbook.details import WorkbookDetails
from mailtable_tables.formats.workbook.number_formats import (
    BUILT_IN_FORMAT_CODES,
    FormattedCell,
    parse_format_codes,
)


class _Record(IntEnum):
    FORMULA = 0x0006
    EOF = 0x000A
    CODE_PAGE = 0x0042
    BOUND_SHEET = 0x0085
    MUL_RK = 0x00BD
    XF = 0x00E0
    RECALC_ID = 0x01C1
    NUMBER = 0x0203
    RK = 0x027E
    FORMAT = 0x041E


# In the first record. Later versions store text as Unicode.
_BIFF5_VERSION = b"\x00\x05"
_RECORD_HEADER = struct.Struct("<HH")
# Row, column and style.
_CELL_HEADER = struct.Struct("<HHH")
_SINGLE_CELL_RECORDS = (_Record.NUMBER, _Record.RK, _Record.FORMULA)
_MUL_RK_CELL = struct.Struct("<H4x")
# What libraries store in place of a formula's result: zero, or an empty string.
_PLACEHOLDER_RESULTS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")


@dataclass
class _Globals:
    codes_by_style: dict[int, str] = field(default_factory=dict)
    sheet_offsets: dict[str, int] = field(default_factory=dict)
    # Excel records the version of the engine that calculated the formulas.
    is_calculated: bool = False


def read_xls_details(content: bytes) -> WorkbookDetails:
    with translate_archive_errors("XLS", struct.error), olefile.OleFileIO(BytesIO(content)) as ole:
        # Excel 95 and earlier have a stream named Book, with different records.
        stream = ole.openstream("Workbook").read() if ole.exists("Workbook") else b""
        workbook = _read_globals(stream)
        lacks_code_page = not stream and _is_code_page_missing(ole.openstream("Book").read())
    formats = parse_format_codes(workbook.codes_by_style)

    def iter_sheet_records(sheet_name: str) -> Iterator[tuple[int, bytes]]:
        return _iter_records(stream, workbook.sheet_offsets.get(sheet_name, len(stream)))

    def find_formatted_cells(sheet_name: str) -> Iterator[FormattedCell]:
        records = iter_sheet_records(sheet_name) if formats else iter(())
        with translate_archive_errors("XLS", struct.error):
            for row_index, column_index, style in _iter_number_styles(records):
                if style in formats:
                    yield row_index, column_index, formats[style]

    def find_uncalculated_cells(sheet_name: str) -> list[tuple[int, int]]:
        records = () if workbook.is_calculated else iter_sheet_records(sheet_name)
        formulas = [body for record_type, body in records if record_type == _Record.FORMULA]
        if any(body[6:14] not in _PLACEHOLDER_RESULTS for body in formulas):
            return []
        return [_CELL_HEADER.unpack_from(body)[:2] for body in formulas]

    return WorkbookDetails(
        content=content,
        has_vertical_merges=True,
        lacks_code_page=lacks_code_page,
        find_formatted_cells=find_formatted_cells,
        find_uncalculated_cells=find_uncalculated_cells,
    )


def _iter_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and body of each record from `offset` to the end of its substream."""
    while offset + _RECORD_HEADER.size <= len(stream):
        record_type, size = _RECORD_HEADER.unpack_from(stream, offset)
        if record_type == _Record.EOF:
            return
        offset += _RECORD_HEADER.size + size
        yield record_type, stream[offset - size : offset]


def _is_code_page_missing(stream: bytes) -> bool:
    record_types = (record_type for record_type, _ in _iter_records(stream, 0))
    return stream[4:6] == _BIFF5_VERSION and _Record.CODE_PAGE not in record_types


def _read_globals(stream: bytes) -> _Globals:
    workbook = _Globals()
    codes = dict(BUILT_IN_FORMAT_CODES)
    format_ids = []
    for record_type, body in _iter_records(stream, 0):
        if record_type == _Record.FORMAT:
            format_id, char_count = struct.unpack_from("<HH", body)
            codes[format_id] = _decode_string(body[4:], char_count)
        elif record_type == _Record.XF:
            format_ids.append(struct.unpack_from("<H", body, 2)[0])
        elif record_type == _Record.BOUND_SHEET:
            offset, char_count = struct.unpack_from("<I2xB", body)
            workbook.sheet_offsets[_decode_string(body[7:], char_count)] = offset
        elif record_type == _Record.RECALC_ID:
            workbook.is_calculated = True
    workbook.codes_by_style = {
        style: codes[format_id] for style, format_id in enumerate(format_ids) if format_id in codes
    }
    return workbook


def _decode_string(body: bytes, char_count: int) -> str:
    """Decode an XLUnicodeStringNoCch, whose first bit selects UTF-16 over Latin-1."""
    if body and body[0] & 1:
        return body[1 : 1 + 2 * char_count].decode("utf-16-le", "replace")
    return body[1 : 1 + char_count].decode("latin-1")


def _iter_number_styles(records: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, ...]]:
    """Yield the row index, column index and style of each number and formula."""
    for record_type, body in records:
        if record_type in _SINGLE_CELL_RECORDS:
            yield _CELL_HEADER.unpack_from(body)
        elif record_type == _Record.MUL_RK:
            row_index, first_column, _ = _CELL_HEADER.unpack_from(body)
            styles = _MUL_RK_CELL.iter_unpack(body[4:-2])
            for column_index, (style,) in enumerate(styles, first_column):
                yield row_index, column_index, style
