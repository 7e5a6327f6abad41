"""Finds the files that are not named MIME parts: nameless, uuencoded, or in an attached .eml.

Ledgers store the numbers of these files too, so their selection and order must never change.
Nothing here depends on a setting, because the collector and the loader must find the same files.
"""

import re
from collections.abc import Iterator
from itertools import islice

from mailtable_contracts.file_names import PGP_MIME_FILENAME, TNEF_FILENAME, is_data_name
from mailtable_core.mime.headers import Headers, strip_unstorable_characters
from mailtable_core.mime.parser import MimeLimits, parse_mime
from mailtable_core.mime.part import MAX_FILENAME_CHARS, MalformedMessageError, MimePart

# For a message inside a file.
RECOVERY_LIMITS = MimeLimits(header_bytes=1024**2, depth=30, parts=1000)
MAX_EML_DEPTH = 3
MAX_RECOVERED_FILES = 1000

_SUFFIX_BY_TYPE = {
    "application/csv": ".csv",
    "application/gzip": ".gz",
    "application/json": ".json",
    "application/octet-stream": "",
    "application/pdf": ".pdf",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/x-7z-compressed": ".7z",
    "application/x-bzip2": ".bz2",
    "application/x-gzip": ".gz",
    "application/x-tar": ".tar",
    "application/x-xz": ".xz",
    "application/x-zip-compressed": ".zip",
    "application/xml": ".xml",
    "application/zip": ".zip",
    "text/comma-separated-values": ".csv",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "text/xml": ".xml",
}
# These types are the message's body, unless their disposition is `attachment`.
_SUFFIX_BY_BODY_TYPE = {"text/plain": ".txt", "text/html": ".html"}
# The begin line, if a line of uuencode's alphabet follows it.
_UUENCODE_BEGIN = re.compile(rb"(?m)^begin [0-7]{3,4} ([^\r\n]++)\r?\n(?=[!-M`][ -`]{0,62}\r?$)")
# Another begin line means that the end line is missing.
_UUENCODE_END = re.compile(rb"(?m)^(?:(end)[ \t\r]*+$|begin )")


def list_recovered_files(root: MimePart) -> list[MimePart]:
    """Return the files in message order. One more than MAX_RECOVERED_FILES reveals an excess."""
    return list(islice(_iter_recovered_files(root, eml_depth=0), MAX_RECOVERED_FILES + 1))


def has_plain_data_file(root: MimePart) -> bool:
    """Return whether a named part takes precedence over the recovered files."""
    return any(part.filename and is_data_name(part.filename) for part in root.iter_leaves())


def parse_attached_message(part: MimePart) -> MimePart | None:
    """Return the message in an .eml file that is not declared as message/rfc822."""
    if not part.filename.lower().endswith(".eml"):
        return None
    try:
        message = parse_mime(part.content, RECOVERY_LIMITS)
    except MalformedMessageError:
        return None
    return message if "from" in message.headers else None


def _iter_recovered_files(root: MimePart, eml_depth: int) -> Iterator[MimePart]:
    nameless_count = 0
    for part in root.iter_leaves():
        if part.filename:
            if eml_depth:
                yield part.copy_as_recovered(part.filename)
            if eml_depth < MAX_EML_DEPTH and (message := parse_attached_message(part)):
                yield from _iter_recovered_files(message, eml_depth + 1)
        elif envelope_name := get_envelope_name(part):
            yield part.copy_as_recovered(envelope_name)
        elif (suffix := _get_suffix(part)) is not None:
            nameless_count += 1
            yield part.copy_as_recovered(f"attachment-{nameless_count}{suffix}")
        elif part.type == "text/plain":
            yield from _iter_uuencoded_files(part)


def get_envelope_name(part: MimePart) -> str | None:
    """Return the conventional name of a part that wraps the attachments, or None for another."""
    if part.type.endswith("ms-tnef"):
        return TNEF_FILENAME
    if part.parent_type == "multipart/encrypted" and part.type == "application/octet-stream":
        return PGP_MIME_FILENAME
    return None


def _get_suffix(part: MimePart) -> str | None:
    """Return the suffix for a nameless part, or None if the part is not a data file."""
    if part.parent_type == "multipart/related":  # A resource of the HTML body.
        return None
    if part.get_header("content-disposition").lower().startswith("attachment"):
        return (_SUFFIX_BY_TYPE | _SUFFIX_BY_BODY_TYPE).get(part.type)
    return _SUFFIX_BY_TYPE.get(part.type)


def _iter_uuencoded_files(part: MimePart) -> Iterator[MimePart]:
    try:
        text = part.content
    except MalformedMessageError:
        return
    offset = 0
    while begin_line := _UUENCODE_BEGIN.search(text, offset):
        end_line = _UUENCODE_END.search(text, begin_line.end())
        offset = end_line.start() if end_line else len(text)
        headers = Headers()
        headers["content-transfer-encoding"] = ["x-uuencode"]
        file = MimePart(headers, text[begin_line.end() : offset])
        file.is_truncated = not (end_line and end_line[1])
        path = strip_unstorable_characters(begin_line[1].decode(errors="replace"))
        filename = path.rpartition("/")[2].strip()[:MAX_FILENAME_CHARS]
        yield file.copy_as_recovered(filename or "attachment")
