"""MIME parsing. The collector lists a message's attachments, and the loader extracts them.

Ledgers identify an attachment by its number, so the selection and order of parts must never change.

Two libraries were tried. Python's `email` is slow and loses attachments with unquoted names or
boundaries. fast-mail-parser 0.10 silently ends a file at a line that only starts like the
boundary, drops 8-bit bytes from quoted-printable, and decodes From before it can be split.
"""

from mailtable_core.mime.parser import parse_mime
from mailtable_core.mime.part import MimePart
from mailtable_core.mime.recovery import list_recovered_files


def extract_attachments(original: bytes) -> list[MimePart]:
    return list_attachments(parse_mime(original))


def list_attachments(root: MimePart) -> list[MimePart]:
    """Return the attachments in the order that numbers them. Each is decoded when first read.

    The named parts come first, so their numbers do not depend on the recovered files.
    """
    return [*(part for part in root.iter_leaves() if part.filename), *list_recovered_files(root)]
