"""Format detection by content. A filename only indicates whether the file was meant as data."""

import re
from zipfile import ZipFile

from mailtable_tables.containers.archive import open_zip, translate_archive_errors
from mailtable_tables.errors import InvalidFileError, NotTabularError
from mailtable_tables.formats.base import InputFile

_DATA_SUFFIX = re.compile(
    r"\.(csv|tsv|tab|psv|dat|xls[xmb]?|ods|json|jsonl|ndjson|parquet|zip|gz|tgz|tar|7z|rar|bz2|xz)"
)
_UNSUPPORTED_MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"{\\rtf")
_NON_TABULAR_TEXT = re.compile(rb"\s*(BEGIN:V(CARD|CALENDAR)|-----BEGIN )", re.IGNORECASE)
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 26)])
_JSON = re.compile(rb'\s*(//.*\s+|```\w*\s+)?(\{\s*["}]|\[\s*([{\["]|\]\s*$|[-0-9.]+\s*,))')
_HTML = re.compile(rb"<(!doctype html|html|table|head|body|meta|div|style)[\s>]", re.IGNORECASE)
_XML = re.compile(rb"\s*<(\?xml|svg|\w+[^,;>\n]*>\s*<)")
_XLS_STREAM_NAMES = [f"{name}\0".encode("utf-16-le") for name in ("Workbook", "Book", "BOOK")]
_OOXML_ENTRY = "[content_types].xml"
_OPENDOCUMENT_ENTRIES = {"mimetype", "content.xml"}
_XLSB_ENTRY = "xl/workbook.bin"


def is_gzip(file: InputFile) -> bool:
    return file.head.startswith(b"\x1f\x8b")


def is_zip(file: InputFile) -> bool:
    return file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_ole(file: InputFile) -> bool:
    return file.head.startswith(b"\xd0\xcf\x11\xe0")


def is_pdf(file: InputFile) -> bool:
    return file.head.lstrip().startswith(b"%PDF-")


def is_parquet(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1\x15")


def is_xls(file: InputFile) -> bool:
    return is_ole(file) and any(name in file.content for name in _XLS_STREAM_NAMES)


def is_xlsb(file: InputFile) -> bool:
    return _XLSB_ENTRY in _list_zip_entries(file)


def is_xlsx(file: InputFile) -> bool:
    entries = _list_zip_entries(file)
    if not entries or _XLSB_ENTRY in entries:
        return False
    if "xl/workbook.xml" in entries:
        return True
    return _OOXML_ENTRY in entries and any(
        name.startswith("xl/") or name.endswith("workbook.xml") for name in entries
    )


def is_ods(file: InputFile) -> bool:
    if not _OPENDOCUMENT_ENTRIES.issubset(_list_zip_entries(file)):
        return False
    with translate_archive_errors("zip"):
        return b"spreadsheet" in open_input_zip(file).open("mimetype").read(99)


def is_office_file(file: InputFile) -> bool:
    entries = _list_zip_entries(file)
    return is_ole(file) or _OOXML_ENTRY in entries or _OPENDOCUMENT_ENTRIES.issubset(entries)


def open_input_zip(file: InputFile) -> ZipFile:
    """Parse the zip directory of `file` once, for both detection and reading."""
    if not file.zip_archives:
        file.zip_archives.append(open_zip(file.content))
    return file.zip_archives[0]


def _list_zip_entries(file: InputFile) -> set[str]:
    """Return the normalized entry names, or an empty set if `file` is not a zip file."""
    if is_zip(file) and not file.zip_entry_names:
        names = open_input_zip(file).namelist()
        file.zip_entry_names.update(name.lower().replace("\\", "/") for name in names)
    return file.zip_entry_names


def is_json(file: InputFile) -> bool:
    return _JSON.match(file.head) is not None


def is_html(file: InputFile) -> bool:
    if not file.head.lstrip().startswith(b"<") or b"<Workbook" in file.head:
        return False
    return _HTML.search(file.head) is not None


def is_xml(file: InputFile) -> bool:
    return _XML.match(file.head) is not None


def reject_binary_file(file: InputFile) -> None:
    head = file.head
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\n\0" in head[:1024]
    control_count = len(head) - len(head.translate(None, _CONTROL_BYTES))
    is_binary = not is_utf16 and control_count > max(1, len(head) // 100)
    if is_pdf(file):
        error_type = InvalidFileError if has_data_suffix(file) else NotTabularError
        code = "unsupported_format" if has_data_suffix(file) else "not_a_table"
        raise error_type(code, "The file is a PDF. To read its tables, set format to pdf.")
    if is_binary or head.startswith(_UNSUPPORTED_MAGIC):
        raise build_unsupported_error(file, "in an unsupported binary format")


def reject_non_tabular_text(file: InputFile) -> None:
    if _NON_TABULAR_TEXT.match(file.head):
        raise build_unsupported_error(file, "a signature, contact card or calendar invitation")


def has_data_suffix(file: InputFile) -> bool:
    return _DATA_SUFFIX.fullmatch(file.suffix) is not None


def can_be_data(file: InputFile) -> bool:
    return file.suffix in ("", ".txt") or has_data_suffix(file)


def build_unsupported_error(file: InputFile, description: str) -> InvalidFileError:
    """Return an error that holds a file with a data suffix, and skips any other, such as a logo."""
    message = (
        f"The file is {description}. Ask for CSV, a workbook, JSON or Parquet, plain or in a zip."
    )
    if has_data_suffix(file):
        return InvalidFileError("unsupported_format", message)
    return NotTabularError("not_a_table", message)
