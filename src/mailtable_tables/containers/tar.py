"""Tar archives. No member is written to the path that it names."""

from collections.abc import Iterator
from functools import partial

from mailtable_tables.containers import archive
from mailtable_tables.containers.spooling import ContentSpool
from mailtable_tables.formats.base import READ_BUFFER_BYTES, InputFile, ReadContext


def list_tar_members(file: InputFile, context: ReadContext) -> list[InputFile]:
    """Return the regular files in name order, without operating-system metadata."""
    import tarfile

    spool = ContentSpool(file.iter_bytes())
    spool.stream.seek(0)
    entries = []
    with archive.translate_archive_errors("tar", tarfile.TarError):
        tar = tarfile.TarFile(fileobj=spool.stream, encoding="utf-8", errors="replace")
        for entry in tar:
            archive.count_members(context, 1)
            if entry.issparse():  # Other members are no larger than the archive.
                archive.add_unpacked_bytes(context, entry.size)
            entry.name = entry.name.removeprefix("./")
            if entry.isdir() or archive.is_metadata_entry(entry.name):
                continue
            if entry.isfile():
                entries.append(entry)
            else:
                context.record_ignored_file(entry.name, "The member is a link or a device.")
        # tarfile takes a truncated or damaged header for the end of the archive.
        has_trailing_data = any(buffer.strip(b"\0\r\n") for buffer in spool.iter_bytes(tar.offset))
        if has_trailing_data or spool.byte_count < tar.offset + tarfile.BLOCKSIZE:
            raise EOFError(f"the archive is truncated or damaged at byte {tar.offset:,}")
    archive.validate_unique_names([entry.name for entry in entries], "tar")

    # The `spool` argument keeps the temporary file open for as long as a member exists.
    def iter_entry_bytes(entry: tarfile.TarInfo, spool: ContentSpool) -> Iterator[bytes]:
        with archive.translate_archive_errors("tar", tarfile.TarError):
            stream = tar.extractfile(entry)
            assert stream
            yield from iter(partial(stream.read, READ_BUFFER_BYTES), b"")

    return [
        file.build_member(entry.name, partial(iter_entry_bytes, entry, spool))
        for entry in sorted(entries, key=lambda entry: entry.name)
    ]
