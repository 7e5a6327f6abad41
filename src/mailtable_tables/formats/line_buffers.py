"""A text file in buffers of whole lines."""

from collections.abc import Iterator

from mailtable_tables import limits
from mailtable_tables.formats.base import InputFile

_DOS_END_OF_FILE = b"\x1a"


class LineBuffers:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        # None until the end of the file has been read.
        self.has_final_terminator: bool | None = None

    def __iter__(self) -> Iterator[bytes]:
        """Yield the file in buffers that each end with a line feed."""
        pending = b""
        for buffer in filter(None, self._file.iter_bytes()):
            if b"\n" not in buffer and buffer.count(b"\r") > 1:
                buffer = buffer.replace(b"\r", b"\n")
            first_line_end = buffer.find(b"\n") + 1
            if pending and first_line_end:
                split_offset = buffer.rfind(b"\n", 0, len(buffer) - 1) + 1 or first_line_end
                yield pending + memoryview(buffer)[:split_offset]
                pending = buffer[split_offset:]
                continue
            pending += buffer
            if not first_line_end:
                line_length = len(pending) - pending.rfind(b"\n")
                limits.enforce_limit(line_length, limits.MAX_LINE_BYTES, "bytes in a line")
        terminators = (b"\n", b"\r", _DOS_END_OF_FILE)
        self.has_final_terminator = not pending or pending.endswith(terminators)
        if pending := pending.rstrip(_DOS_END_OF_FILE):
            yield pending if pending.endswith(b"\n") else pending + b"\n"
