"""Extracts the table in a message's body as a file for the pipeline."""

import re
from typing import NamedTuple

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.mime.body import MessageBody, read_body
from mailtable_core.mime.html_text import convert_html_to_text, parse_html, truncate_html
from mailtable_core.mime.part import MalformedMessageError

# In prose, a space or the end of the line follows a comma or a semicolon.
_DELIMITER_PATTERNS = (r"\t", r";\S", r"\|", r",\S")
# A feed that sets one of these locates the table in the whole text by itself.
_LAYOUT_OPTIONS = ("header_row", "first_row", "footer", "footer_rows", "control_totals")


class BodyFile(NamedTuple):
    content: bytes  # UTF-8.
    filename: str


def extract_body_file(
    original: bytes, options: ReadOptions, *, is_trusted_forward: bool = False
) -> BodyFile:
    """Return the body of the raw message `original`, for a feed with `options`.

    Raise MalformedMessageError, with a complete sentence, if it is unreadable or has no table.
    """
    try:
        body = read_body(original, encoding=options.encoding, is_trusted_forward=is_trusted_forward)
    except MalformedMessageError as error:
        raise MalformedMessageError(f"The message's body is unreadable: {error}.") from None
    if file := _select_file(body, options):
        return file
    if body.is_reply:
        raise MalformedMessageError(
            "The message is a reply with no table above the quoted message, which is not read. "
            "Dismiss the delivery if the reply has no new report."
        )
    raise MalformedMessageError(
        "The message's body has no HTML table and no delimited text. For plain text with one "
        "column, or with a space after each comma, set header_row or delimiter."
    )


def _select_file(body: MessageBody, options: ReadOptions) -> BodyFile | None:
    """Return the HTML if it has tables, or else the delimited text. None if there is neither."""
    if options.format in (None, "html") and re.search(r"(?i)<table[\s>]", body.html):
        # Format detection needs a tag at the start. The HTML reader selects among the tables.
        return BodyFile(f"<html>{body.html}".encode(), "body.html")
    if options.format == "html":
        return None
    is_whole_text = options.format not in (None, "csv") or any(
        getattr(options, name) != ReadOptions.model_fields[name].default for name in _LAYOUT_OPTIONS
    )
    text = _get_plain_text(body)
    table_text = text if is_whole_text else _find_delimited_text(text, options.delimiter)
    if not table_text.strip():
        return None
    return BodyFile(table_text.strip("\n").encode() + b"\n", "body.csv")


def has_table(body: MessageBody) -> bool:
    """Return whether `body` seems to have a table of at least two rows and two columns."""
    rows = parse_html(body.html).css("tr + tr > td + td") if body.html else []
    return bool(rows or (body.text and _find_delimited_text(body.text, None)))


def _get_plain_text(body: MessageBody) -> str:
    if body.text.strip() or not body.html:
        return body.text
    if truncate_html(body.html) != body.html:
        return ""  # A part of a table must never load as the whole.
    preformatted_texts = [node.text() for node in parse_html(body.html).css("pre:not(pre pre)")]
    return "\n\n".join(preformatted_texts) or convert_html_to_text(body.html)


def _find_delimited_text(text: str, delimiter: str | None) -> str:
    """Return `text` without the greeting and the signature, or "" if it has no delimited lines.

    Only whole paragraphs without a delimiter, before the first row or after the last, are dropped.
    The pipeline accounts for every line between.
    """
    patterns = [re.escape(delimiter)] if delimiter else _DELIMITER_PATTERNS
    line_counts = {pattern: len(re.findall(f"(?m)^.*?{pattern}", text)) for pattern in patterns}
    pattern = max(line_counts, key=line_counts.__getitem__)
    if line_counts[pattern] < 2:
        return ""
    paragraphs = re.split(r"\n[ \xa0]*\n", text)
    indexes = [index for index, paragraph in enumerate(paragraphs) if re.search(pattern, paragraph)]
    return "\n\n".join(paragraphs[indexes[0] : indexes[-1] + 1]) if indexes else ""
