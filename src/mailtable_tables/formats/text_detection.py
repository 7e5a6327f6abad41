"""Detection of the text formats that a feed must ask for: XML and fixed width.

Other feeds ignore an XML attachment, such as a manifest beside the report.
"""

import re

import webencodings

from mailtable_tables.errors import CandidateFix, InvalidFileError
from mailtable_tables.formats import detection
from mailtable_tables.formats.base import InputFile, ReadContext

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([-\w.]+)""")
_ROOT_NAME = re.compile(
    rb"(?:\s|<\?[^>]*>|<!--.*?-->|<![^>]*>)*+<(?:[-\w.]+:)?([-\w.]*)", re.DOTALL
)
_SPREADSHEET_NAMESPACE = b"urn:schemas-microsoft-com:office:spreadsheet"
# Mail clients attach the text that follows an attachment under names such as ATT00001.txt.
_MAIL_CLIENT_PART = re.compile(
    r"(?i)(?:ATT\d{5}|untitled attachment \d+|disclaimer|signature)\.txt"
)


def get_xml_encoding(file: InputFile) -> str | None:
    """Return the legacy encoding that the XML declaration names."""
    match = _DECLARED_ENCODING.match(file.head)
    encoding = match and webencodings.lookup(match[1].decode())
    if not encoding or encoding.name.startswith(("utf", "x-user", "replacement")):
        return None
    return str(encoding.codec_info.name)


def is_xml_spreadsheet(file: InputFile) -> bool:
    return _get_root_name(file) == b"workbook" and _SPREADSHEET_NAMESPACE in file.head


def is_xml_data(file: InputFile) -> bool:
    """A logo or an HTML signature is not data, and a file named .xml is, even if malformed."""
    if _get_root_name(file) in (b"svg", b"html") or file.suffix in (".htm", ".html"):
        return False
    return file.suffix == ".xml" or file.head.lstrip().startswith(b"<")


def is_fixed_width(file: InputFile, context: ReadContext) -> bool:
    options = context.options
    if options.format == "fixed_width":
        return True
    if not context.is_inferring or options.format or options.delimiter or file.member_path:
        return False
    from mailtable_tables.formats.fixed_width.inference import SAMPLE_LINE_COUNT, has_fixed_layout

    text = next(file.iter_bytes(), b"").decode(errors="replace")
    lines = text.replace("\f", "").splitlines()[:SAMPLE_LINE_COUNT]
    return has_fixed_layout(lines)


def is_mail_client_part(file: InputFile) -> bool:
    return _MAIL_CLIENT_PART.fullmatch(file.name) is not None


def build_xml_error(file: InputFile) -> InvalidFileError:
    error = detection.build_unsupported_error(file, "XML or SVG, not a table")
    if is_xml_data(file):
        error.message = "The file is XML. To read it, set format to xml."
        error.candidates = (CandidateFix({"format": "xml"}),)
    return error


def _get_root_name(file: InputFile) -> bytes:
    match = _ROOT_NAME.match(file.head)
    return match[1].lower() if match else b""
