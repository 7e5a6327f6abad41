"""Decodes the text of an Excel 95 workbook that names no code page, as ERP exports often do."""

from typing import Any

from mailtable_tables.errors import InvalidFileError
from mailtable_tables.text.encoding_detection import detect_encoding


def decode_cells(rows: list[list[Any]], code_page: str | None) -> list[list[Any]]:
    """Return `rows` with the text decoded as `code_page`, or else as the detected encoding."""
    texts = (cell for row in rows for cell in row if isinstance(cell, str) and not cell.isascii())
    # calamine has read each byte as one character.
    contents = {text: text.encode("latin-1") for text in texts}
    if not contents:
        return rows
    encoding = detect_encoding(b"\n".join(contents.values()), code_page)
    try:
        decoded = {text: content.decode(encoding) for text, content in contents.items()}
    except UnicodeError:
        message = (
            f"The workbook names no code page, and its text is not valid {encoding}. "
            "Set encoding to the sender's code page."
        )
        raise InvalidFileError("bad_encoding", message) from None
    return [[decoded.get(cell, cell) for cell in row] for row in rows]
