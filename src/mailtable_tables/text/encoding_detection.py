"""The choice of an encoding for a text file that is not plain ASCII."""

import re

from mailtable_tables.errors import CandidateFix, InvalidFileError, quote_value

UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WESTERN_CODE_PAGE = "cp1252"
# With its full candidate list, chardet classifies a lone © or ½ as Arabic or Cyrillic.
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "iso8859-2", "cp850", "mac-roman", "iso2022_jp_2"),
)
_MIN_CONFIDENCE = 0.08
_MAX_EXAMINED_BYTES = 65536
# UTF-16 has a zero in its first two bytes even without a byte-order mark. ISO-2022-JP has ESC.
_NON_ASCII = re.compile(rb"[\x1b\x80-\xff]|^.?\0", re.DOTALL)
_NON_ASCII_FIELD = re.compile(rb'[^,;|"\t\r\n]{0,20}[\x80-\xff][^,;|"\t\r\n]{0,20}')
_COMMON_UTF8_SEQUENCE = re.compile(rb"\xc3(?<![\x80-\xff].)[\xa0-\xbf][a-z]|\xe2\x80|\xe2\x82\xac")


def is_plain_ascii(content: bytes) -> bool:
    return content.isascii() and 0 not in content[:2] and b"\x1b" not in content


def detect_encoding(content: bytes, code_page: str | None) -> str:
    """Return the encoding of non-ASCII `content`. `code_page` applies unless it is Unicode."""
    import chardet

    first_match = _NON_ASCII.search(content)
    assert first_match
    offset = max(0, first_match.start() - 100)
    content = content[offset : offset + _MAX_EXAMINED_BYTES]
    result = chardet.detect(
        content, include_encodings=UNICODE_ENCODINGS + _CODE_PAGES, compat_names=False
    )
    encoding = result["encoding"] or "utf-8"
    if encoding in UNICODE_ENCODINGS:
        return encoding
    if code_page:
        return code_page
    if content.decode(encoding, "replace") == content.decode(WESTERN_CODE_PAGE, "replace"):
        # UTF-8 with a stray byte must fail at that byte, not load as mojibake.
        return "utf-8" if _COMMON_UTF8_SEQUENCE.search(content) else WESTERN_CODE_PAGE
    if result["confidence"] < _MIN_CONFIDENCE:
        raise _build_ambiguous_encoding_error(content, encoding)
    return encoding


def _build_ambiguous_encoding_error(content: bytes, encoding: str) -> InvalidFileError:
    names = (WESTERN_CODE_PAGE, encoding)
    fields = _NON_ASCII_FIELD.findall(content)
    readings = ([field.decode(name, "replace") for name in names] for field in fields)
    western, other = next((pair for pair in readings if pair[0] != pair[1]), ("", ""))
    message = (
        f"The file's encoding is ambiguous: the same text is {quote_value(western)} in "
        f"{WESTERN_CODE_PAGE} and {quote_value(other)} in {encoding}. "
        "If neither is right, encoding must name the sender's code page."
    )
    # chardet often names ISO-8859-2 for the more common cp1250, which shares most of its letters.
    similar_names = ("cp1250",) if encoding == "iso8859-2" else ()
    candidates = tuple(CandidateFix({"encoding": name}) for name in (*names, *similar_names))
    return InvalidFileError("bad_encoding", message, candidates=candidates)
