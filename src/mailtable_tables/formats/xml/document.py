"""Incremental parsing of XML, without a DTD."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError, build_corrupt_file_error
from mailtable_tables.formats.base import InputFile

# Large enough to amortize the Polars calls for each snapshot.
_FEED_BYTES = 256 * 1024


class Snapshot(NamedTuple):
    # Its only child is the root element.
    document: Element
    # The chain of last children, which may be incomplete. Empty at the end of the file.
    open_elements: list[Element]
    byte_count: int


class _EndOfPrologError(Exception):
    """Stops expat at the end of the prolog."""


def iter_snapshots(file: InputFile, feed_bytes: int | None = None) -> Iterator[Snapshot]:
    """Yield the same tree as it grows. The caller removes complete elements to bound memory.

    This runs no Python code per element, unlike `iterparse`.
    """
    feed_bytes = feed_bytes or _FEED_BYTES
    builder = TreeBuilder()
    document = builder.start("document", {})
    parser = XMLParser(target=builder, encoding="utf-8")
    byte_count = last_element_offset = 0
    last_element = None
    try:
        for buffer in _skip_prolog(file.iter_bytes()):
            for offset in range(0, len(buffer), feed_bytes):
                parser.feed(chunk := buffer[offset : offset + feed_bytes])
                byte_count += len(chunk)
                open_elements = _list_open_elements(document)
                if open_elements[-1] is not last_element:
                    last_element, last_element_offset = open_elements[-1], byte_count
                enforce_element_size(byte_count - last_element_offset)
                yield Snapshot(document, open_elements, byte_count)
        parser.close()
    except ParseError as error:
        raise build_corrupt_file_error("XML", error) from None
    yield Snapshot(document, [], byte_count)


@lru_cache(maxsize=4096)
def get_local_name(name: str) -> str:
    return name.rpartition("}")[2]


def enforce_element_size(byte_count: int) -> None:
    limits.enforce_limit(byte_count, limits.MAX_XML_RECORD_BYTES, "bytes in one XML element")


def enforce_depth(depth: int) -> None:
    limits.enforce_limit(depth, limits.MAX_XML_DEPTH, "levels of nested XML elements")


def _list_open_elements(document: Element) -> list[Element]:
    elements = [document]
    while len(elements[-1]):
        enforce_depth(len(elements))
        elements.append(elements[-1][-1])
    return elements


def _skip_prolog(buffers: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the bytes from the root element on, after blank lines that preserve line numbers.

    A parser that sees no DOCTYPE can neither load nor expand an entity. With an external DTD,
    expat would also drop an undefined entity from an attribute without an error.
    """

    def stop_at_root(*arguments: object) -> None:
        root_offsets.append(parser.CurrentByteIndex)
        raise _EndOfPrologError

    def check_attribute_default(
        element: str, name: str, data_type: str, default: str | None, is_required: bool
    ) -> None:
        if default is not None:
            _reject_declaration()

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = stop_at_root
    parser.EntityDeclHandler = _reject_declaration
    parser.AttlistDeclHandler = check_attribute_default
    root_offsets: list[int] = []
    prolog = b""
    try:
        with suppress(_EndOfPrologError):
            for buffer in buffers:
                # Some generators write a blank line before the XML declaration.
                content = buffer if prolog else buffer.lstrip()
                prolog += content
                enforce_element_size(len(prolog))
                parser.Parse(content)
            parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise build_corrupt_file_error("XML", error) from None
    [offset] = root_offsets
    return chain([b"\n" * prolog.count(b"\n", 0, offset) + prolog[offset:]], buffers)


def _reject_declaration(*arguments: object) -> None:
    message = (
        "The XML's DOCTYPE declares an entity or an attribute default, which mailtable never "
        "expands. Ask for a file without these declarations."
    )
    raise InvalidFileError("unsupported_format", message)
