"""Delimited text. Runs of regular rows go to Polars unparsed; other rows go through `csv`.

Polars alone would pad a short row, and would fail on the quote in `5" disk`.
"""

import csv
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from mailtable_tables.column_names import get_normalized_headers
from mailtable_tables.errors import CandidateFix, InvalidFileError, quote_value
from mailtable_tables.formats.base import InputFile, ReadContext, Sheet
from mailtable_tables.formats.delimited.dialect import (
    LINE_PATTERN,
    CsvDialect,
    detect_dialect,
    detect_quoting,
)
from mailtable_tables.formats.delimited.escapes import (
    quote_text_formulas,
    strip_quote_padding,
    unwrap_text_formulas,
)
from mailtable_tables.formats.line_buffers import LineBuffers
from mailtable_tables.frames.chunks import MisquotedRow, Row, TextChunk, ValueChunk
from mailtable_tables.layout.grid import Grid, extract_table
from mailtable_tables.table import Table

_MAX_SLOW_PATH_CELLS = 200_000
# A longer run of regular rows resets the slow path's backoff.
_BACKOFF_RESET_ROWS = 64
# The check for unquoted rows scans the whole rest of a buffer, so it runs only near the start.
_MAX_UNQUOTED_CHECK_OFFSET = 65536
# Ordinary text contains these, so a quoted field that has them is no sign of a stray quote.
_PROSE_DELIMITERS = ",; "
# How ="0012" starts inside a quoted field.
_QUOTED_TEXT_FORMULA = b'"=""'


def read_sheets(file: InputFile, context: ReadContext) -> list[Sheet]:
    return [Sheet("", _DelimitedFile(file, context).load_table)]


class _DelimitedFile:
    def __init__(self, file: InputFile, context: ReadContext) -> None:
        self._buffers = LineBuffers(file)
        self._context = context
        self._table: Table | None = None
        buffers = iter(self._buffers)
        self._first_buffer = next(buffers, b"")
        self._is_single_buffer = next(buffers, None) is None
        expected_headers = get_normalized_headers(context.columns)
        self._dialect = detect_dialect(self._first_buffer, context.options, expected_headers)
        if not context.options.quoting:
            # A compressed file is not unpacked an extra time to look for a late escape.
            encoded = file.encoded_buffer or b""
            has_escape = b"\\" in encoded and b'\\"' in encoded
            sample = iter(self._buffers) if has_escape else [self._first_buffer]
            if (quoting := detect_quoting(sample, self._dialect)) != self._dialect.quoting:
                self._dialect = self._dialect._replace(quoting=quoting)

    def load_table(self) -> Table | None:
        grid = Grid(
            iter_rows=self._iter_rows,
            iter_chunks=self._iter_chunks,
            delimiter=self._dialect.delimiter,
        )
        table = self._table = extract_table(grid, self._context.options, self._context.columns)
        if table:
            table.is_comma_separated = self._dialect.delimiter == "," and len(table.header) > 1
            table.has_final_terminator = self._buffers.has_final_terminator
        return table

    def _iter_rows(self) -> Iterator[Row]:
        return self._open_cursor().iter_rows()

    def _iter_chunks(self, first_row: int, field_count: int) -> Iterator[TextChunk | ValueChunk]:
        yield from self._open_cursor().iter_chunks(first_row, field_count)
        if self._table:
            self._table.has_final_terminator = self._buffers.has_final_terminator

    def _open_cursor(self) -> "_Cursor":
        later_buffers = () if self._is_single_buffer else islice(self._buffers, 1, None)
        return _Cursor(
            chain([self._first_buffer], later_buffers),
            self._dialect,
            is_quoting_configured=self._context.options.quoting is not None,
        )


class _Cursor:
    """A read position that the fast path (regex) and the slow path (`csv`) both advance."""

    def __init__(
        self, buffers: Iterator[bytes], dialect: CsvDialect, *, is_quoting_configured: bool
    ) -> None:
        self._buffers = buffers
        self._dialect = dialect
        self._checks_stray_quotes = not (
            is_quoting_configured or dialect.delimiter in _PROSE_DELIMITERS
        )
        self._buffer = b""
        self._offset = 0
        self._next_row_number = 1
        # The physical lines of the row that the slow path is parsing.
        self._row_lines: list[str] = []
        self._buffer_has_equals_sign = False

    def iter_rows(self) -> Iterator[Row]:
        return (Row(number, cells) for number, cells in enumerate(self._parse_rows(), 1))

    def iter_chunks(self, first_row: int, field_count: int) -> Iterator[TextChunk | ValueChunk]:
        rows = self._parse_rows()
        for _ in islice(rows, first_row - 1):
            pass
        supports_fast_path = self._dialect.supports_fast_path
        max_slow_path_rows = _MAX_SLOW_PATH_CELLS // field_count + 1
        slow_path_rows = 1
        while self._fill_buffer():
            if supports_fast_path and (chunk := self._read_regular_rows(field_count)):
                yield chunk
                if chunk.row_count > _BACKOFF_RESET_ROWS:
                    slow_path_rows = 1
                if self._offset == len(self._buffer):
                    continue
            first_row_number = self._next_row_number
            yield ValueChunk(list(islice(rows, slow_path_rows)), first_row_number)
            # Where irregular rows are common, retry the fast path with exponential backoff.
            slow_path_rows = min(slow_path_rows * 4, max_slow_path_rows)

    def _parse_rows(self) -> Iterator[list[str]]:
        reader = self._dialect.create_reader(self._iter_lines())
        while True:
            self._row_lines.clear()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error:
                if len(self._row_lines) > 1:
                    raise self._build_quote_error("has an unterminated quote") from None
                cells = MisquotedRow(self._row_lines)
            else:
                if len(self._row_lines) > 1 and self._checks_stray_quotes:
                    self._reject_merged_rows(len(cells))
                if self._buffer_has_equals_sign:
                    cells = unwrap_text_formulas(cells)
            is_sep_line = self._next_row_number == 1 and self._dialect.has_sep_line
            self._next_row_number += 1
            yield [] if is_sep_line else cells

    def _reject_merged_rows(self, field_count: int) -> None:
        """Raise if each line of a multi-line row is also a complete row when quotes are text."""
        delimiter_counts = {line.count(self._dialect.delimiter) for line in self._row_lines}
        if field_count > 1 and delimiter_counts == {field_count - 1}:
            line_count = len(self._row_lines)
            reason = (
                f"is one row of {line_count} lines if its quotes enclose a field, "
                f"or {line_count} rows if they are plain text"
            )
            raise self._build_quote_error(reason)

    def _build_quote_error(self, reason: str) -> InvalidFileError:
        row_number = self._next_row_number
        line = quote_value(self._row_lines[0].rstrip())
        candidates = tuple(
            CandidateFix({"quoting": name}) for name in ("none", "double", "backslash")
        )
        message = f"Row {row_number}, {line}, {reason}."
        return InvalidFileError("bad_quote", message, row_number, candidates=candidates)

    def _fill_buffer(self) -> bool:
        """Load the next buffer if the current one is consumed. Return False at end of file."""
        if self._offset == len(self._buffer):
            self._buffer = next(self._buffers, b"")
            self._offset = 0
            self._buffer_has_equals_sign = b"=" in self._buffer and self._dialect.quoting != "none"
        return bool(self._buffer)

    def _iter_lines(self) -> Iterator[str]:
        while self._fill_buffer():
            match = LINE_PATTERN.match(self._buffer, self._offset)
            assert match
            self._offset = match.end()
            line = match[0].decode()
            self._row_lines.append(line)
            if self._buffer_has_equals_sign and len(self._row_lines) == 1 and '="' in line:
                line = quote_text_formulas(line, self._dialect.delimiter)
            if len(self._row_lines) == 1 and self._dialect.quoting == "double":
                line = strip_quote_padding(line, self._dialect.delimiter)
            yield line

    def _read_regular_rows(self, field_count: int) -> TextChunk | None:
        """Consume consecutive rows that have `field_count` fields and valid quoting."""
        buffer, offset, delimiter = self._buffer, self._offset, self._dialect.delimiter
        content = buffer[offset:] if offset < _MAX_UNQUOTED_CHECK_OFFSET else b""
        row_count = _count_unquoted_rows(content, delimiter, field_count)
        if not row_count:
            # The slow path unwraps text formulas, so the match must end before the next one.
            limit = (
                buffer.find(_QUOTED_TEXT_FORMULA, offset) if self._buffer_has_equals_sign else -1
            )
            limit = len(buffer) if limit < 0 else limit
            patterns = _compile_row_patterns(delimiter, field_count, self._checks_stray_quotes)
            # Rows of one line are faster to count, so they are matched first.
            line_end = end = patterns.single_line.match(buffer, offset, limit).end()
            if line_end < limit:
                end = patterns.multi_line.match(buffer, line_end, limit).end()
            content = buffer[offset:end]
            row_count = buffer.count(b"\n", offset, line_end)
            row_count += _count_quoted_rows(buffer[line_end:end])
        if not row_count:
            return None
        chunk = TextChunk(content, delimiter, self._next_row_number, row_count)
        self._offset += len(content)
        self._next_row_number += row_count
        return chunk


@lru_cache
def _get_bytes_except(characters: str) -> bytes:
    return bytes(set(range(256)) - set(characters.encode()))


def _count_unquoted_rows(content: bytes, delimiter: str, field_count: int) -> int:
    """Return the row count if all rows have `field_count` fields and no quote, else 0.

    This is the common case, and runs at memory speed.
    """
    if b'"' in content:
        return 0
    separators = content.translate(None, _get_bytes_except(delimiter + "\r\n"))
    terminator = b"\r\n" if separators.endswith(b"\r\n") else b"\n"
    row_separators = delimiter.encode() * (field_count - 1) + terminator
    row_count = len(separators) // len(row_separators)
    has_lone_cr = terminator == b"\r\n" and content.count(b"\r\n") != row_count
    return row_count if separators == row_separators * row_count and not has_lone_cr else 0


def _count_quoted_rows(content: bytes) -> int:
    """Count the line feeds that are outside quoted fields."""
    quotes_and_newlines = content.translate(None, _get_bytes_except('"\n')).replace(b'""', b"")
    return sum(map(len, quotes_and_newlines.split(b'"')[::2]))


class _RowPatterns(NamedTuple):
    """RE2 patterns for a run of regular rows, without and with line breaks in quoted fields."""

    single_line: Any
    multi_line: Any


@lru_cache(maxsize=32)
def _compile_row_patterns(
    delimiter: str, field_count: int, checks_stray_quotes: bool
) -> _RowPatterns:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 64 * 1024**2
    separator = f"\\x{ord(delimiter):02x}"

    def compile_pattern(excluded: str) -> Any:
        field = rf'(?:"(?:[^"{excluded}]|"")*"|[^"\r\n{separator}]*)'
        return re2.compile(rf"(?:{separator.join([field] * field_count)}\r?\n)*".encode(), options)

    # Excluding the delimiter from quoted fields sends such rows to the slow path's check.
    excluded = separator if checks_stray_quotes else ""
    return _RowPatterns(compile_pattern(rf"{excluded}\n"), compile_pattern(excluded))
