"""bzip2 and xz files."""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator

from mailtable_contracts.file_names import strip_wrapper_suffix
from mailtable_tables.containers.archive import count_unpacked_bytes, translate_archive_errors
from mailtable_tables.containers.spooling import ContentSpool
from mailtable_tables.formats.base import READ_BUFFER_BYTES, InputFile, ReadContext

# The stream header, and then the magic number of a block or of the end of the stream.
_BZIP2_MAGIC = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_XZ_MAGIC = b"\xfd7zXZ\0"
_PADDING = re.compile(rb"[\0\s]*")
_INPUT_BYTES = 32 * 1024


def is_bzip2_or_xz(file: InputFile) -> bool:
    return file.head.startswith(_XZ_MAGIC) or _BZIP2_MAGIC.match(file.head) is not None


def decompress_file(file: InputFile, context: ReadContext) -> InputFile:
    is_xz = file.head.startswith(_XZ_MAGIC)
    buffers = _decompress_streams(
        file.content, lzma.LZMADecompressor if is_xz else bz2.BZ2Decompressor
    )
    with translate_archive_errors("xz" if is_xz else "bzip2"):
        spool = ContentSpool(count_unpacked_bytes(buffers, context))
    name = strip_wrapper_suffix(file.name)
    return InputFile(name, spool.iter_bytes, member_path=file.member_path, depth=file.depth + 1)


def _decompress_streams(
    compressed: bytes,
    create_decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor],
) -> Iterator[bytes]:
    """Unlike `bz2.open` and `lzma.open`, raise an error for a damaged stream after the first."""
    offset = 0
    while offset < len(compressed):
        decompressor = create_decompressor()
        while not decompressor.eof:
            pending = b""
            if decompressor.needs_input:
                pending = compressed[offset : offset + _INPUT_BYTES]
                offset += len(pending)
                if not pending:
                    raise EOFError("the compressed data is truncated")
            yield decompressor.decompress(pending, READ_BUFFER_BYTES)
        offset -= len(decompressor.unused_data)
        if padding := _PADDING.match(compressed, offset):
            offset = padding.end()
