"""7z archives. This module needs the extra `7z`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from io import BytesIO
from pathlib import PurePosixPath

import py7zr
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError
from py7zr.io import NullIO, WriterFactory

from mailtable_tables.containers import archive
from mailtable_tables.containers.spooling import ContentSpool
from mailtable_tables.errors import (
    InvalidFileError,
    build_corrupt_file_error,
    build_password_error,
)
from mailtable_tables.formats.base import InputFile, ReadContext


class _MemberWriter(NullIO):
    """Appends one member to the spool that all members share."""

    def __init__(self, spool: ContentSpool) -> None:
        self.spool = spool
        self.start_offset = self.end_offset = spool.byte_count

    def write(self, data: bytes | bytearray) -> int:
        self.spool.append_bytes(data)
        self.end_offset = self.spool.byte_count
        return len(data)


class _MemberWriterFactory(WriterFactory):
    def __init__(self) -> None:
        self.spool = ContentSpool()
        self.writers: dict[PurePosixPath, _MemberWriter] = {}

    def create(self, filename: str) -> _MemberWriter:
        writer = self.writers[PurePosixPath(filename)] = _MemberWriter(self.spool)
        return writer


def list_7z_members(file: InputFile, context: ReadContext) -> list[InputFile]:
    """Return the regular files in name order. All are decompressed when the first is read."""
    content = file.content
    with _translate_errors(context.password):
        seven_zip = py7zr.SevenZipFile(BytesIO(content), password=context.password)
        entries = [entry for entry in seven_zip.files if not entry.is_directory]
        is_encrypted = seven_zip.needs_password()
    archive.count_members(context, len(entries))
    # py7zr stops at the declared size, so a false declaration cannot bypass the limit.
    archive.add_unpacked_bytes(context, sum(entry.uncompressed or 0 for entry in entries))
    archive.validate_unique_names([str(PurePosixPath(entry.filename)) for entry in entries], "7z")

    @cache
    def extract_members() -> dict[PurePosixPath, _MemberWriter]:
        factory = _MemberWriterFactory()
        with _translate_errors(context.password if is_encrypted else None):
            seven_zip.extractall(factory=factory)
        return factory.writers

    def iter_member_bytes(name: str) -> Iterator[bytes]:
        writer = extract_members().get(PurePosixPath(name))
        if writer is None:
            raise build_corrupt_file_error("7z", "a member's path is not relative")
        return writer.spool.iter_bytes(writer.start_offset, writer.end_offset)

    members = []
    for entry in sorted(entries, key=lambda entry: entry.filename):
        name = entry.filename
        if entry.is_symlink:
            context.record_ignored_file(name, "The member is a link.")
        elif not archive.is_metadata_entry(name):
            members.append(file.build_member(name, partial(iter_member_bytes, name)))
    return members


@contextmanager
def _translate_errors(password: str | None) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except PasswordRequired:
        raise build_password_error(None) from None
    except UnsupportedCompressionMethodError:
        message = "The 7z archive's compression method is not supported. Ask for LZMA2 or a zip."
        raise InvalidFileError("unsupported_format", message) from None
    except Exception as error:  # py7zr raises arbitrary exception types on malformed input.
        if password:  # 7z has no password check: a wrong password yields damaged data.
            message = (
                "The password does not decrypt the 7z archive, or the archive is damaged. "
                "Correct file_password, or ask for a new copy."
            )
            raise InvalidFileError("wrong_password", message) from None
        raise build_corrupt_file_error("7z", type(error).__name__) from None
