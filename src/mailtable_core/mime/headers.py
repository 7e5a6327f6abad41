"""Lenient parsing of header fields, encoded words and parameters."""

import binascii
import codecs
import re
from functools import lru_cache
from itertools import groupby
from urllib.parse import unquote_to_bytes

import webencodings

_FOLDING_PATTERN = re.compile(rb"\n(?=[ \t])")
_FIELD_PATTERN = re.compile(rb"^([!-9;-~]+)[ \t]*:(.*)", re.MULTILINE)
_ENCODED_WORD_PATTERN = re.compile(r"=\?([^?\s*]+)(?:\*[\w-]*)?\?([bBqQ])\?([^?]*)\?=")
_PARAMETER_PATTERN = re.compile(
    r"""[;\s]([\w.-]++)(?:\*(\d{1,4}))?(\*)?\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^;]*))"""
)
_QUOTED_PAIR_PATTERN = re.compile(r'\\(["\\])')
_UNSTORABLE_PATTERN = re.compile("[\0\ud800-\udfff]")
# Mail programs use these labels for the larger sets.
_CHARSET_SUPERSETS = {
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
}
# Python codecs that are not charsets. Some take quadratic time.
_NON_CHARSET_CODECS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}


class Headers(dict[str, list[str]]):
    """By lower-case name: every value, topmost first, unfolded, with its encoded words intact."""

    def __init__(self) -> None:
        super().__init__()
        self.field_names: list[str] = []  # One entry for each field, topmost first.


def parse_headers(block: bytes) -> Headers:
    """Parse all header fields, skipping lines that are not fields."""
    headers = Headers()
    decode_value = bytes.decode if block.isascii() and b"\0" not in block else _decode_header_bytes
    unfolded_block = _FOLDING_PATTERN.sub(b"", block.replace(b"\r\n", b"\n"))
    for raw_name, value in _FIELD_PATTERN.findall(unfolded_block):
        name = raw_name.decode().lower()
        headers.setdefault(name, []).append(decode_value(value.strip()))
        headers.field_names.append(name)
    return headers


def parse_leading_headers(start: bytes) -> Headers:
    """Read the header fields from the first bytes of a message."""
    return parse_headers(start.replace(b"\r\n", b"\n").partition(b"\n\n")[0])


@lru_cache(maxsize=32)
def lookup_codec(charset: str, *, web_labels: bool = True) -> str:
    """Return Python's name for a charset, or raise LookupError.

    With `web_labels`, also accept the labels that only the WHATWG Encoding Standard defines.
    """
    label = strip_unstorable_characters(charset)[:40]
    try:
        name = codecs.lookup(label).name
    except LookupError:
        encoding = webencodings.lookup(label) if web_labels else None
        if encoding is None:
            raise
        name = codecs.lookup(encoding.codec_info.name).name
    if name in _NON_CHARSET_CODECS:
        raise LookupError(name)
    b" ".decode(name, "ignore")  # Refuses codecs such as zlib.
    return _CHARSET_SUPERSETS.get(name, name)


def strip_unstorable_characters(text: str) -> str:
    """Remove NUL and surrogates, which Postgres and JSON reject."""
    return _UNSTORABLE_PATTERN.sub("", text)


def decode_encoded_words(value: str, *, web_labels: bool = True) -> str:
    """Decode RFC 2047 words. Neighbours are joined first: senders split characters across them."""
    if "=?" not in value:
        return value
    chunks: list[tuple[str | None, bytes]] = []
    position = 0
    for word in _ENCODED_WORD_PATTERN.finditer(value):
        between = value[position : word.start()]
        if between.strip() or not position:
            chunks.append((None, between.encode()))
        try:
            chunks.append((word[1].lower(), _decode_word(word[2], word[3].encode())))
        except binascii.Error:
            chunks.append((None, word[0].encode()))
        position = word.end()
    chunks.append((None, value[position:].encode()))
    return "".join(
        _decode_header_bytes(b"".join(data for _, data in run), charset, web_labels=web_labels)
        for charset, run in groupby(chunks, lambda chunk: chunk[0])
    )


def parse_parameters(value: str) -> dict[str, str]:
    """Read `; name=value` pairs, also unquoted ones with spaces, and RFC 2231's sections."""
    if "=" not in value:
        return {}
    simple_parameters: dict[str, str] = {}
    sections: dict[str, dict[int, tuple[bool, str]]] = {}
    for name, number, is_encoded, quoted, unquoted in _PARAMETER_PATTERN.findall(
        value.replace("\t", " ")
    ):
        text = (
            _QUOTED_PAIR_PATTERN.sub(r"\1", quoted)
            if "\\" in quoted
            else quoted or unquoted.strip()
        )
        if number or is_encoded:
            sections.setdefault(name.lower(), {})[int(number or 0)] = (bool(is_encoded), text)
        else:
            simple_parameters.setdefault(name.lower(), text)
    return simple_parameters | {
        name: _join_sections(numbered_sections) for name, numbered_sections in sections.items()
    }


def _join_sections(sections: dict[int, tuple[bool, str]]) -> str:
    charset, data = "", []
    for number, (is_encoded, text) in sorted(sections.items()):
        if is_encoded and number == 0 and text.count("'") >= 2:
            charset, _, text = text.split("'", 2)
        data.append(unquote_to_bytes(text) if is_encoded else text.encode())
    return _decode_header_bytes(b"".join(data), charset)


def _decode_word(encoding: str, data: bytes) -> bytes:
    if encoding in "qQ":
        return binascii.a2b_qp(data, header=True)
    return binascii.a2b_base64(data + b"==")


def _decode_header_bytes(
    data: bytes, charset: str | None = None, *, web_labels: bool = True
) -> str:
    """Decode with `charset`. If it is missing or unknown, use UTF-8, then Windows-1252."""
    try:
        return strip_unstorable_characters(
            data.decode(lookup_codec(charset, web_labels=web_labels), "replace")
            if charset
            else data.decode()
        )
    except (LookupError, UnicodeError):
        return (
            _decode_header_bytes(data)
            if charset
            else strip_unstorable_characters(data.decode("cp1252", "replace"))
        )
