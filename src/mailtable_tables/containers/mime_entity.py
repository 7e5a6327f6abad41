"""The MIME entity that a PGP/MIME message decrypts to (RFC 3156, 4)."""

import re

from mailtable_core.mime import list_attachments
from mailtable_core.mime.parser import parse_mime
from mailtable_core.mime.recovery import RECOVERY_LIMITS
from mailtable_tables.containers import archive
from mailtable_tables.formats.base import InputFile, ReadContext

_CONTENT_TYPE_HEADER = re.compile(rb"(?i)(?:(?:[\w-]++:|[ \t]).*+\n)*?content-type:\s*\w+/")


def is_mime_entity(file: InputFile) -> bool:
    return _CONTENT_TYPE_HEADER.match(file.head) is not None


def list_mime_attachments(file: InputFile, context: ReadContext) -> list[InputFile]:
    with archive.translate_archive_errors("PGP/MIME"):
        parts = list_attachments(parse_mime(file.content, RECOVERY_LIMITS))
        archive.count_members(context, len(parts))
        return [
            InputFile.from_bytes(part.content, part.filename, depth=file.depth) for part in parts
        ]
