"""Number formats, merges and uncalculated formulas in the XML of a zipped workbook."""

import re
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache, partial
from io import BytesIO
from xml.etree import ElementTree

from mailtable_tables import limits
from mailtable_tables.containers.archive import translate_archive_errors
from mailtable_tables.formats.workbook.details import WorkbookDetails
from mailtable_tables.formats.workbook.number_formats import (
    BUILT_IN_FORMAT_CODES,
    FormattedCell,
    NumberFormat,
    parse_format_codes,
)
from mailtable_tables.frames.cells import UNCALCULATED_MARKER

# Starts with "f" instead of "<", because "f" is rare in sheet XML and the search is faster.
_FORMULA_TAG = re.compile(rb"f(?<=[<:]f)[ >]")
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>\w+:|)c(?P<attributes>(?: [^>]*)?)>\s*"
    rb"<(?P=prefix)f\b(?:[^>]*/>|[^>]*>[^<]*</(?P=prefix)f>)\s*"
    rb"(?P<v><(?P=prefix)v\b[^>]*/>|<(?P=prefix)v\b[^>]*>(?P<result>[^<]*)</(?P=prefix)v>)?"
    rb"\s*</(?P=prefix)c>"
)
# A quick test for a formula that no non-empty value follows.
_MISSING_RESULT = re.compile(rb"f(?:(?<=[/:]f)>|(?<=[<:]f) [^>]*/>)\s*+(?!<(?:\w+:)?v>[^<])")
_FULL_CALCULATION = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_VERTICAL_MERGE = re.compile(rb'mergeCell ref="[A-Z]+([0-9]+):[A-Z]+(?!\1")')
_CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]{1,3})([0-9]+)"')
_LOCAL_HEADER_TIME_OFFSET = 10
_MAX_CACHED_STYLES_BYTES = 64 * 1024


def read_xlsx_details(archive: zipfile.ZipFile, content: bytes) -> WorkbookDetails:
    """Also accepts XLSB and ODS, for which it enforces the size limit and repairs the zip."""
    unpacked_bytes = sum(entry.file_size for entry in archive.infolist())
    limits.enforce_limit(
        unpacked_bytes, limits.MAX_IN_MEMORY_BYTES, "bytes in a workbook when unpacked"
    )
    with translate_archive_errors("workbook", ElementTree.ParseError, struct.error):
        read_workbook_xml = cache(partial(_read_part, archive, "workbook.xml"))
        formats = _read_number_formats(archive)
        sheet_filenames = _read_sheet_filenames(archive, read_workbook_xml()) if formats else {}
        marked_sheets, formatted_sheets = {}, {}
        has_vertical_merges = False
        for name in archive.namelist():
            if "sheet" not in name.lower() or not name.endswith(".xml"):
                continue
            xml = archive.read(name)
            if _VERTICAL_MERGE.search(xml, max(0, xml.rfind(b"sheetData>"))):
                has_vertical_merges = True
            if formats:
                formatted_sheets[_get_filename(name)] = xml
            if marked_xml := _mark_uncalculated_formulas(xml, read_workbook_xml):
                marked_sheets[name] = marked_xml
        if marked_sheets or _has_time_mismatch(archive, content):
            content = _repack_archive(archive, marked_sheets)

    def find_formatted_cells(sheet_name: str) -> Iterator[FormattedCell]:
        xml = formatted_sheets.get(sheet_filenames.get(sheet_name, ""), b"")
        return _iter_formatted_cells(xml, formats)

    return WorkbookDetails(
        content=content,
        has_vertical_merges=has_vertical_merges,
        find_formatted_cells=find_formatted_cells,
    )


def _get_filename(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].lower()


def _read_part(archive: zipfile.ZipFile, filename: str) -> bytes:
    """Return the first part named `filename`, or an empty XML element if there is none."""
    name = next((name for name in archive.namelist() if _get_filename(name) == filename), None)
    return (archive.read(name).strip() if name else b"") or b"<missing/>"


def _read_number_formats(archive: zipfile.ZipFile) -> dict[int, NumberFormat]:
    xml = _read_part(archive, "styles.xml")
    parse = _parse_cached_styles if len(xml) <= _MAX_CACHED_STYLES_BYTES else _parse_styles
    return parse(xml)


def _parse_styles(xml: bytes) -> dict[int, NumberFormat]:
    try:
        styles = ElementTree.fromstring(xml)
    except ElementTree.ParseError:  # calamine tolerates some malformed style sheets.
        return {}
    codes = {str(format_id): code for format_id, code in BUILT_IN_FORMAT_CODES.items()}
    for element in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[element.get("numFmtId", "")] = element.get("formatCode", "")
    format_ids = (element.get("numFmtId", "0") for element in styles.iterfind("{*}cellXfs/{*}xf"))
    return parse_format_codes(
        {
            style: codes[format_id]
            for style, format_id in enumerate(format_ids)
            if format_id in codes
        }
    )


# A sender's workbooks usually have the same style sheet.
_parse_cached_styles = lru_cache(maxsize=8)(_parse_styles)


def _read_sheet_filenames(archive: zipfile.ZipFile, workbook_xml: bytes) -> dict[str, str]:
    """Return the filename of each sheet's part, by sheet name."""
    relationships = ElementTree.fromstring(_read_part(archive, "workbook.xml.rels"))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    return {
        sheet.get("name", ""): _get_filename(targets.get(value, ""))
        for sheet in ElementTree.fromstring(workbook_xml).iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }


def _iter_formatted_cells(
    xml: bytes, formats: Mapping[int, NumberFormat]
) -> Iterator[FormattedCell]:
    # Searching for the style attribute skips all other cells at memory speed.
    formats_by_style = {b"%d" % style: each for style, each in formats.items()}
    for match in re.finditer(rb' s="(%s)"' % b"|".join(formats_by_style), xml):
        if reference := _CELL_REFERENCE.match(xml, xml.rfind(b"<", 0, match.start())):
            letters, row_number = reference.groups()
            yield int(row_number) - 1, _parse_column_letters(letters), formats_by_style[match[1]]


@lru_cache(maxsize=limits.MAX_COLUMNS)
def _parse_column_letters(letters: bytes) -> int:
    position = 0
    for letter in letters:
        position = position * 26 + letter - ord("A") + 1
    return position - 1


def _mark_uncalculated_formulas(xml: bytes, read_workbook_xml: Callable[[], bytes]) -> bytes | None:
    """Return `xml` with UNCALCULATED_MARKER in formulas without a result, if it has any."""
    if not _FORMULA_TAG.search(xml):
        return None
    # XlsxWriter stores 0 for every formula, and asks Excel to calculate on load.
    may_have_placeholders = bool(_FULL_CALCULATION.search(read_workbook_xml()))
    has_only_placeholders = may_have_placeholders and all(
        match["result"] == b"0" or _lacks_result(match) for match in _FORMULA_CELL.finditer(xml)
    )
    if not has_only_placeholders and not _MISSING_RESULT.search(xml):
        return None
    marked_xml = _FORMULA_CELL.sub(partial(_mark_cell, is_placeholder=has_only_placeholders), xml)
    return None if marked_xml == xml else marked_xml


def _lacks_result(cell: re.Match[bytes]) -> bool:
    is_empty_string = cell["v"] and b't="str"' in cell["attributes"]
    return not (cell["result"] or is_empty_string)


def _mark_cell(cell: re.Match[bytes], is_placeholder: bool) -> bytes:
    if not (is_placeholder or _lacks_result(cell)):
        return cell[0]
    attributes = re.sub(rb' t="\w*"', b"", cell["attributes"]).decode()
    prefix = cell["prefix"].decode()
    value = f"<{prefix}v>{UNCALCULATED_MARKER}</{prefix}v>"
    return f'<{prefix}c{attributes} t="str">{value}</{prefix}c>'.encode()


def _has_time_mismatch(archive: zipfile.ZipFile, content: bytes) -> bool:
    """calamine refuses an entry whose two headers differ in time. Excel does not."""
    for entry in archive.infolist():
        year, month, day, hour, minute, second = entry.date_time
        dos_time = (hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day)
        offset = entry.header_offset + _LOCAL_HEADER_TIME_OFFSET
        if struct.unpack_from("<HH", content, offset) != dos_time:
            return True
    return False


def _repack_archive(archive: zipfile.ZipFile, replaced_parts: Mapping[str, bytes]) -> bytes:
    output = BytesIO()
    with zipfile.ZipFile(output, "w") as repacked:
        for name in dict.fromkeys(archive.namelist()):
            repacked.writestr(name, replaced_parts.get(name) or archive.read(name))
    return output.getvalue()
