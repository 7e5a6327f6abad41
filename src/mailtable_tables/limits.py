"""Resource limits per file. Each is far above what a normal report needs."""

from mailtable_tables.errors import InvalidFileError

# Delimited text is streamed, so this bounds time, not memory.
MAX_UNPACKED_BYTES = 4 * 1024**3
# Workbooks, Parquet and nested archives are read into memory. A workbook counts as unpacked XML.
MAX_IN_MEMORY_BYTES = 1024**3
# JSON and HTML are parsed into objects of ten or more times their size.
MAX_DOCUMENT_BYTES = 128 * 1024**2
# Includes the empty cells in a sheet's used range, because they occupy memory too.
MAX_IN_MEMORY_CELLS = 40_000_000
MAX_PARQUET_CELLS = 1_000_000_000
# A PDF's words are held in memory, and its pages are parsed before the first row is reported.
MAX_PDF_BYTES = 128 * 1024**2
MAX_PDF_PAGES = 1000
MAX_PDF_CHARS = 3_000_000
# Per page: objects and path segments, and horizontal times vertical lines.
MAX_PDF_PAGE_GRAPHICS = 500_000
MAX_PDF_RULING_PAIRS = 4_000_000
MAX_MEMBERS = 1000
MAX_NESTING_DEPTH = 3
MAX_JSON_DEPTH = 32
MAX_XML_DEPTH = 32
# XML is streamed, but each record is parsed into objects of ten or more times its size.
MAX_XML_RECORD_BYTES = 16 * 1024**2
# An ancestor's children of one name that have more elements are another table, not fields.
MAX_XML_CONTEXT_ELEMENTS = 1000
# Postgres's column limit.
MAX_COLUMNS = 1600
# Hex encoding doubles this, which still fits the smallest common max_allowed_packet in MySQL.
MAX_CELL_BYTES = 4 * 1024**2
MAX_LINE_BYTES = 32 * 1024**2
# Per parser process.
MAX_MEMORY_BYTES = 4 * 1024**3
# The number of non-empty rows that header and footer detection examine.
HEADER_SEARCH_ROWS = 200
FOOTER_SEARCH_ROWS = 200
# Every row of a shorter table is compared with sums. A longer one is searched at its edges and
# at its irregular rows first.
MAX_FULLY_EXAMINED_ROWS = 2000
EDGE_ROWS = 300
# The cells of one table that are held as Python objects to assign roles: about 300 MB.
MAX_EXAMINED_CELLS = 2_000_000


def enforce_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        message = (
            f"The file has more than {limit:,} {unit}, which is the limit. Ask for a smaller file."
        )
        raise InvalidFileError("too_large", message)
