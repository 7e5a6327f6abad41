"""Zip and gzip files, which are decompressed lazily, and the limits of all containers."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any

from mailtable_tables import limits
from mailtable_tables.errors import build_corrupt_file_error, build_password_error
from mailtable_tables.formats.base import READ_BUFFER_BYTES, InputFile, ReadContext

_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
)
_ENCRYPTED_FLAG = 1
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_PADDING = re.compile(rb"[\0\s]+")
_GZIP_INPUT_BYTES = 32 * 1024
# Enough for a MIME boundary or a signature line, but not for lost data.
_MAX_GZIP_TRAILING_BYTES = 1024
# Small members are decompressed only once, unless the attachment unpacks to more than this.
_MAX_CACHED_BYTES = 64 * READ_BUFFER_BYTES


@contextmanager
def translate_archive_errors(format_name: str, *extra_errors: type[Exception]) -> Iterator[None]:
    error_types: tuple[type[Exception], ...] = (*_CORRUPTION_ERRORS, *extra_errors)
    try:
        yield
    except error_types as error:
        raise build_corrupt_file_error(format_name, error) from None


def open_zip(content: bytes) -> zipfile.ZipFile:
    with translate_archive_errors("zip"):
        return zipfile.ZipFile(BytesIO(content))


def matches_member(member_path: str, pattern: str) -> bool:
    """Match `pattern` against the full path and the base name, with and without `.gz`."""
    pattern = pattern.casefold()
    paths = (member_path.casefold(), member_path.casefold().removesuffix(".gz"))
    names = (*paths, *(PurePosixPath(path).name for path in paths))
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def iter_zip_members(file: InputFile, context: ReadContext) -> Iterator[InputFile]:
    """Yield the members in name order, without directories and operating-system metadata."""
    archive: Any = open_zip(file.content)
    extra_errors: tuple[type[Exception], ...] = ()
    if any(entry.flag_bits & _ENCRYPTED_FLAG for entry in archive.infolist()):
        import pyzipper  # zipfile does not support AES.

        extra_errors = (pyzipper.BadZipFile,)
        with translate_archive_errors("zip", *extra_errors):
            archive = pyzipper.AESZipFile(BytesIO(file.content))
    entries = [entry for entry in archive.infolist() if not is_metadata_entry(entry.filename)]
    count_members(context, len(entries))
    # zipfile stops at the declared size, so a false declaration cannot bypass the limit.
    add_unpacked_bytes(context, sum(entry.file_size for entry in entries))
    validate_unique_names([entry.filename for entry in entries], "zip")

    def iter_entry_bytes(entry: Any) -> Iterator[bytes]:
        with translate_archive_errors("zip", *extra_errors):
            try:
                stream = archive.open(entry, pwd=(context.password or "").encode())
            except NotImplementedError:  # A RuntimeError too, but not about the password.
                raise
            except RuntimeError:
                raise build_password_error(context.password) from None
            yield from iter(partial(stream.read, READ_BUFFER_BYTES), b"")

    can_cache = context.unpacked_bytes <= _MAX_CACHED_BYTES
    for entry in sorted(entries, key=lambda entry: entry.filename):
        iter_bytes: Callable[[], Iterator[bytes]] = partial(iter_entry_bytes, entry)
        if can_cache and entry.file_size <= READ_BUFFER_BYTES:
            iter_bytes = _cache_bytes(iter_bytes)
        yield file.build_member(entry.filename, iter_bytes)


def decompress_gzip(file: InputFile, context: ReadContext) -> InputFile:
    compressed = file.content
    # The stream is read several times, but each byte counts toward the limit once.
    counted_bytes = 0

    def iter_bytes() -> Iterator[bytes]:
        nonlocal counted_bytes
        offset = 0
        with translate_archive_errors("gzip"):
            for buffer in _join_buffers(_inflate_gzip_members(compressed)):
                offset += len(buffer)
                new_bytes = max(0, offset - counted_bytes)
                counted_bytes += new_bytes
                add_unpacked_bytes(context, new_bytes)
                yield buffer

    name = file.name[: -len(".gz")] if file.suffix == ".gz" else file.name
    return InputFile(name, iter_bytes, member_path=file.member_path, depth=file.depth + 1)


def _inflate_gzip_members(compressed: bytes) -> Iterator[bytes]:
    """Like gzip(1), and unlike `gzip.open`, ignore a few bytes after the last member."""
    offset = 0
    while compressed.startswith(_GZIP_MAGIC, offset):
        decompressor = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        while not decompressor.eof:
            pending = decompressor.unconsumed_tail
            if not pending:
                pending = compressed[offset : offset + _GZIP_INPUT_BYTES]
                offset += len(pending)
            buffer = decompressor.decompress(pending, READ_BUFFER_BYTES)
            if not (buffer or pending or decompressor.eof):
                raise EOFError("the compressed data is truncated")
            yield buffer
        offset -= len(decompressor.unused_data)
        if padding := _GZIP_PADDING.match(compressed, offset):
            offset = padding.end()
    # Byte 2 of a member is the compression method, so this detects a damaged magic number.
    if (
        len(compressed) - offset > _MAX_GZIP_TRAILING_BYTES
        or compressed[offset + 2 : offset + 3] == b"\x08"
    ):
        raise ValueError(f"unknown data follows the last member, at byte {offset:,}")


def _join_buffers(buffers: Iterator[bytes]) -> Iterator[bytes]:
    """Yield `buffers` joined to at least READ_BUFFER_BYTES each, except for the last."""
    pending = bytearray()
    for buffer in buffers:
        pending += buffer
        if len(pending) >= READ_BUFFER_BYTES:
            yield bytes(pending)
            pending.clear()
    if pending:
        yield bytes(pending)


def add_unpacked_bytes(context: ReadContext, byte_count: int) -> None:
    context.unpacked_bytes += byte_count
    enforce_unpacked_limit(context.unpacked_bytes)


def enforce_unpacked_limit(byte_count: int) -> None:
    limits.enforce_limit(byte_count, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")


def count_unpacked_bytes(buffers: Iterable[bytes], context: ReadContext) -> Iterator[bytes]:
    for buffer in buffers:
        add_unpacked_bytes(context, len(buffer))
        yield buffer


def count_members(context: ReadContext, member_count: int) -> None:
    context.member_count += member_count
    limits.enforce_limit(context.member_count, limits.MAX_MEMBERS, "archive members")


def validate_unique_names(names: Sequence[str], format_name: str) -> None:
    if len(set(names)) < len(names):
        raise build_corrupt_file_error(format_name, "two members have the same name")


def _cache_bytes(iter_bytes: Callable[[], Iterator[bytes]]) -> Callable[[], Iterator[bytes]]:
    buffers: list[bytes] = []

    def iter_cached_bytes() -> Iterator[bytes]:
        if not buffers:
            buffers[:] = iter_bytes()
        return iter(buffers)

    return iter_cached_bytes


def is_metadata_entry(name: str) -> bool:
    path = PurePosixPath(name)
    return name.endswith("/") or "__MACOSX" in path.parts or path.name.startswith((".", "~$"))
