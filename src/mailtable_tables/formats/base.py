"""The interface between `reader.py` and the format modules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from posixpath import splitext
from typing import NamedTuple
from zipfile import ZipFile

from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import quote_value
from mailtable_tables.table import Table

# Small enough to stay in the CPU cache between consecutive passes.
READ_BUFFER_BYTES = 512 * 1024
HEAD_BYTES = 4096


@lru_cache(maxsize=1)
def _get_suffix(name: str) -> str:
    return splitext(name)[1].lower().rstrip(".")


@dataclass(frozen=True)
class InputFile:
    """An attachment, or a file inside an archive."""

    name: str
    # Each call yields the content from the start, about READ_BUFFER_BYTES at a time.
    iter_bytes: Callable[[], Iterator[bytes]]
    # The path inside the enclosing archives. Empty for the attachment itself.
    member_path: str = ""
    # The number of enclosing containers.
    depth: int = 0
    # The content, if it is already in memory.
    buffer: bytes | None = None
    # The content before it was transcoded to UTF-8, if that is in memory.
    encoded_buffer: bytes | None = None
    # Caches for format detection, which asks several times.
    zip_entry_names: set[str] = field(default_factory=set, init=False, compare=False)
    zip_archives: list[ZipFile] = field(default_factory=list, init=False, compare=False)

    @classmethod
    def from_bytes(
        cls, content: bytes, name: str, member_path: str = "", depth: int = 0
    ) -> "InputFile":
        def iter_bytes() -> Iterator[bytes]:
            for offset in range(0, len(content), READ_BUFFER_BYTES):
                yield content[offset : offset + READ_BUFFER_BYTES]

        return cls(name, iter_bytes, member_path=member_path, depth=depth, buffer=content)

    @classmethod
    def from_path(cls, path: Path, name: str) -> "InputFile":
        def iter_bytes() -> Iterator[bytes]:
            with path.open("rb") as file:
                while buffer := file.read(READ_BUFFER_BYTES):
                    yield buffer

        return cls(name, iter_bytes)

    def build_member(self, name: str, iter_bytes: Callable[[], Iterator[bytes]]) -> "InputFile":
        """Return the file at the path `name` inside this archive."""
        member_path = f"{self.member_path}/{name}" if self.member_path else name
        return InputFile(name, iter_bytes, member_path=member_path, depth=self.depth + 1)

    @property
    def suffix(self) -> str:
        return _get_suffix(self.name)

    @cached_property
    def head(self) -> bytes:
        """The first HEAD_BYTES bytes, for format detection."""
        return next(self.iter_bytes(), b"")[:HEAD_BYTES]

    @cached_property
    def content(self) -> bytes:
        return self.buffer or self._read_all(limits.MAX_IN_MEMORY_BYTES, "bytes to read in memory")

    def read_document(self, format_name: str) -> str:
        """Return the whole text of a UTF-8 file, for a parser that cannot stream."""
        return self._read_all(limits.MAX_DOCUMENT_BYTES, f"bytes of {format_name}").decode()

    def _read_all(self, max_bytes: int, unit: str) -> bytes:
        buffers, byte_count = [], 0
        for buffer in self.iter_bytes():
            byte_count += len(buffer)
            limits.enforce_limit(byte_count, max_bytes, unit)
            buffers.append(buffer)
        return b"".join(buffers)


@dataclass
class ReadContext:
    """Settings and counters that all files in one attachment share."""

    options: ReadOptions
    columns: Sequence[Column]
    secrets: FileSecrets
    # The legacy charset in the attachment's Content-Type.
    declared_encoding: str | None = None
    member_count: int = 0
    unpacked_bytes: int = 0
    # Receives a note for each file in a container that is not read.
    notes: list[str] = field(default_factory=list)

    @property
    def password(self) -> str | None:
        return self.secrets.password

    def record_ignored_file(self, path: str, reason: str) -> None:
        self.notes.append(f"Ignored {quote_value(path)}: {reason}")

    @property
    def is_inferring(self) -> bool:
        """Whether the file is a sample without a feed, so that a reader may propose a layout."""
        return not (self.columns or self.options.transform)


class Sheet(NamedTuple):
    """A part of a file that may contain a table. `name` is empty if the format has one part."""

    name: str
    # Returns None if the sheet is empty.
    load_table: Callable[[], Table | None]
    is_hidden: bool = False


@dataclass(frozen=True, kw_only=True)
class FormatReader:
    """A file format. Its module is imported on first use, to keep start-up fast."""

    # The value of the feed's `format` option, and other values that accept this format.
    name: str
    aliases: tuple[str, ...] = ()
    # Defines `read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]`.
    module_name: str
    matches_content: Callable[[InputFile], bool]

    def read_sheets(self, file: InputFile, context: ReadContext) -> list[Sheet]:
        sheets: list[Sheet] = import_module(self.module_name).read_sheets(file, context)
        return sheets
