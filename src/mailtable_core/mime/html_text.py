"""Parses the HTML of a message in bounded time and memory, and converts it to plain text."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

# HTML5 tree construction takes time that is quadratic in the nesting depth.
MAX_HTML_TAGS = 20_000

# The parser takes quadratic time in a tag's attributes, and quadratic memory in unclosed formatting
# elements whose attributes differ. So each start and end tag is rewritten with at most one.
_QUOTED_VALUE = r"""(?:"[^"]*+"|'[^']*+')"""
_TAG = re.compile(rf"<(/?[A-Za-z][^\s/<>]*+)((?:=\s*+{_QUOTED_VALUE}|[^<>])*+)>?")
_ATTRIBUTE = re.compile(rf"([^\s=/]++)(?:\s*+=\s*+({_QUOTED_VALUE}|\S*+))?")
_KEPT_ATTRIBUTES = {"a": "href", "img": "alt"}
_VALUE_ESCAPES = str.maketrans({'"': "&quot;", "<": "&lt;", ">": "&gt;"})
_BLOCK_SELECTOR = "br, p, div, tr, li, pre, h1, h2, h3, h4, h5, h6"
# Marks line breaks, so that they survive whitespace collapsing.
_LINE_BREAK_MARKER = "\u2028"


def truncate_html(markup: str) -> str:
    """Return `markup` up to its first MAX_HTML_TAGS tags."""
    first_excess_tag = next(islice(re.finditer("<", markup), MAX_HTML_TAGS, None), None)
    return markup[: first_excess_tag.start()] if first_excess_tag else markup


def parse_html(markup: str) -> LexborHTMLParser:
    """Parse the first MAX_HTML_TAGS tags, without scripts, styles and most attributes."""
    from selectolax.lexbor import LexborHTMLParser

    document = LexborHTMLParser(_TAG.sub(_simplify_tag, truncate_html(markup)))
    document.strip_tags(["script", "style", "title"])
    return document


def convert_html_to_text(markup: str) -> str:
    """Return the text of `markup`, with one line for each paragraph or table row."""
    document = parse_html(markup)
    for node in document.css(_BLOCK_SELECTOR):
        node.insert_after(_LINE_BREAK_MARKER)
    for node in document.css("td, th"):
        node.insert_after(" ")
    text = re.sub(r"[ \t\r\n\f]+", " ", document.body.text() if document.body else "")
    return re.sub(f" ?{_LINE_BREAK_MARKER} ?", "\n", text).strip()


def _simplify_tag(tag: re.Match[str]) -> str:
    kept_name = _KEPT_ATTRIBUTES.get(tag[1].lower())
    for attribute in _ATTRIBUTE.finditer(tag[2]) if kept_name else ():
        if attribute[1].lower() == kept_name and (value := attribute[2]):
            value = value[1:-1] if value[0] in "\"'" else value
            return f'<{tag[1]} {kept_name}="{value.translate(_VALUE_ESCAPES)}">'
    return f"<{tag[1]}>"
