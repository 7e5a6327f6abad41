"""The supported file formats.

To add one, write a module with `read_sheets`, add a `FormatReader` here, and add its name to
`Format` in the read options.
"""

from mailtable_tables.formats import detection, text_detection
from mailtable_tables.formats.base import FormatReader, InputFile, ReadContext

BINARY_READERS = (
    FormatReader(
        name="parquet",
        module_name="mailtable_tables.formats.parquet",
        matches_content=detection.is_parquet,
    ),
    FormatReader(
        name="xlsx",
        module_name="mailtable_tables.formats.workbook.reader",
        matches_content=detection.is_xlsx,
    ),
    FormatReader(
        name="xlsb",
        module_name="mailtable_tables.formats.workbook.reader",
        matches_content=detection.is_xlsb,
    ),
    FormatReader(
        name="ods",
        module_name="mailtable_tables.formats.workbook.reader",
        matches_content=detection.is_ods,
    ),
    FormatReader(
        name="xls",
        module_name="mailtable_tables.formats.workbook.reader",
        matches_content=detection.is_xls,
    ),
)
# Used only with `format: pdf`: other feeds ignore PDFs, such as an invoice beside the report.
PDF_READER = FormatReader(
    name="pdf", module_name="mailtable_tables.formats.pdf.sheets", matches_content=detection.is_pdf
)
XML_WORKBOOK_READER = FormatReader(
    name="xls",
    aliases=("xml",),
    module_name="mailtable_tables.formats.xml.spreadsheet",
    matches_content=text_detection.is_xml_spreadsheet,
)
XML_READER = FormatReader(
    name="xml",
    module_name="mailtable_tables.formats.xml.records",
    matches_content=text_detection.is_xml_data,
)
FIXED_WIDTH_READER = FormatReader(
    name="fixed_width",
    module_name="mailtable_tables.formats.fixed_width.reader",
    matches_content=lambda file: not detection.is_xml(file),
)
# These receive the file transcoded to UTF-8. The first match wins, and CSV matches any text.
TEXT_READERS = (
    FormatReader(
        name="json",
        aliases=("jsonl",),
        module_name="mailtable_tables.formats.json",
        matches_content=detection.is_json,
    ),
    FormatReader(
        name="html",
        module_name="mailtable_tables.formats.html",
        matches_content=detection.is_html,
    ),
    FormatReader(
        name="csv",
        module_name="mailtable_tables.formats.delimited.reader",
        matches_content=lambda file: not detection.is_xml(file),
    ),
)


def find_binary_reader(file: InputFile) -> FormatReader | None:
    return next((reader for reader in BINARY_READERS if reader.matches_content(file)), None)


def find_text_reader(utf8_file: InputFile, context: ReadContext) -> FormatReader:
    """Return the reader for `utf8_file`, or raise InvalidFileError for an unsupported format."""
    detection.reject_non_tabular_text(utf8_file)
    readers = list(TEXT_READERS)
    if context.options.format == "xml":
        readers[:0] = [XML_WORKBOOK_READER, XML_READER]
    elif detection.has_data_suffix(utf8_file):
        readers.insert(0, XML_WORKBOOK_READER)
    if text_detection.is_fixed_width(utf8_file, context):
        readers[-1] = FIXED_WIDTH_READER
    for reader in readers:
        if reader.matches_content(utf8_file):
            return reader
    raise text_detection.build_xml_error(utf8_file)
