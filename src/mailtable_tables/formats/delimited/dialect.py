"""Detection of a delimited file's delimiter and quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.column_names import normalize_header
from mailtable_tables.formats.delimited.escapes import protect_backslashes, strip_quote_padding
from mailtable_tables.formats.delimited.header_fit import DelimitedSample, select_by_header
from mailtable_tables.frames.chunks import MisquotedRow
from mailtable_tables.layout.cell_patterns import is_value

# Ordered from rarest to most common in ordinary text, because the first wins a tie.
_DELIMITERS = "\t\x1f;|,~^¦"
_SINGLE_COLUMN_DELIMITER = "\x1e"
LINE_PATTERN = re.compile(rb"[^\r\n]*(?:\r*\n|\r)")
_SEP_LINE = re.compile(r'"?sep=([\W_])"?[,;\t]*\r*\n?', re.IGNORECASE)

# Cells above MAX_CELL_BYTES are rejected later, when their row and column are known.
csv.field_size_limit(limits.MAX_LINE_BYTES)


class CsvDialect(NamedTuple):
    delimiter: str
    quoting: str = "double"
    has_space_after_delimiter: bool = False
    # The first line is Excel's delimiter hint, such as `sep=;`.
    has_sep_line: bool = False

    @property
    def supports_fast_path(self) -> bool:
        is_standard = self.quoting == "double" and not self.has_space_after_delimiter
        return is_standard and self.delimiter.isascii()

    def create_reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        if self.quoting == "backslash":
            lines = protect_backslashes(lines, self.delimiter)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            skipinitialspace=self.has_space_after_delimiter,
            strict=True,
        )

    def parse_sample(self, lines: list[str]) -> list[list[str]]:
        """Return the non-blank rows, with an empty MisquotedRow for each parse error."""
        rows: list[list[str]] = []
        reader = self.create_reader(strip_quote_padding(line, self.delimiter) for line in lines)
        while True:
            try:
                rows += (row for row in reader if any(map(str.strip, row)))
                return rows
            except csv.Error:
                rows.append(MisquotedRow())


def detect_dialect(
    head: bytes, options: ReadOptions, expected_headers: frozenset[str]
) -> CsvDialect:
    """Detect the delimiter from the first lines. `expected_headers` must be normalized."""
    sep_line = _SEP_LINE.fullmatch(next(_iter_lines(head), ""))
    hinted_delimiter = sep_line[1] if sep_line and sep_line[1] != '"' else None
    delimiters = options.delimiter or hinted_delimiter or _DELIMITERS
    dialect = None
    if len(expected_headers) > 1:
        lines = _iter_lines(head)
        matches = (_match_header_line(line, delimiters, expected_headers) for line in lines)
        dialect = next(filter(None, matches), None)
    if dialect is None:
        sample = list(_iter_lines(head))
        dialect = _infer_delimiter(
            sample[1:] if sep_line else sample,
            delimiters,
            may_have_header=options.header_row != "none",
        )
    return CsvDialect(
        delimiter=dialect.delimiter,
        quoting=options.quoting or "double",
        has_space_after_delimiter=dialect.has_space_after_delimiter,
        has_sep_line=bool(sep_line),
    )


def _iter_lines(head: bytes) -> Iterator[str]:
    matches = islice(LINE_PATTERN.finditer(head), limits.HEADER_SEARCH_ROWS)
    return (match[0].decode() for match in matches)


def detect_quoting(buffers: Iterable[bytes], dialect: CsvDialect) -> str:
    r"""Return the quoting that best parses the first of `buffers` that contains `\"`."""
    buffer = next((each for each in buffers if b"\\" in each and b'\\"' in each), b"")
    if not buffer:
        return "double"
    lines = [line.decode() for line in LINE_PATTERN.findall(buffer)]
    backslash_errors = _count_misquoted_rows(dialect._replace(quoting="backslash"), lines)
    return "backslash" if backslash_errors < _count_misquoted_rows(dialect, lines) else "double"


def _count_misquoted_rows(dialect: CsvDialect, lines: list[str]) -> int:
    return sum(isinstance(row, MisquotedRow) for row in dialect.parse_sample(lines))


@lru_cache(maxsize=32)
def _match_header_line(
    line: str, delimiters: str, expected_headers: frozenset[str]
) -> CsvDialect | None:
    """Return the dialect in which `line` contains all of `expected_headers`, if there is one."""
    for delimiter in filter(line.__contains__, delimiters):
        dialect = CsvDialect(delimiter, has_space_after_delimiter=_is_spaced(line, delimiter))
        for row in dialect.parse_sample([line]):
            if expected_headers.issubset(map(normalize_header, row)):
                return dialect
    return None


def _is_spaced(line: str, delimiter: str) -> bool:
    """Return whether a space follows each `delimiter` in `line`."""
    # Some writers omit the space before a quote, where a parser would treat it as text.
    unquoted = re.sub(r'"[^"]*"', " x", line).rstrip().rstrip(delimiter)
    space_count = re.sub(r'"[^"]*"', "x", line).count(delimiter + " ")
    return space_count > 0 and unquoted.count(delimiter) == unquoted.count(delimiter + " ")


def _infer_delimiter(lines: list[str], delimiters: str, *, may_have_header: bool) -> CsvDialect:
    """Return the dialect that splits the most `lines` into the same number of fields.

    If that dialect finds no header, one that finds a header for the same rows is preferred.
    """
    lines = [line for line in lines if line.strip()]
    best_dialect = CsvDialect("," if len(delimiters) > 1 else delimiters)
    best_score = (0, 0, 0)
    dialects: dict[str, CsvDialect] = {}
    samples: dict[str, DelimitedSample] = {}
    for delimiter in delimiters:
        delimited_lines = [line for line in lines if delimiter in line]
        if not delimited_lines:
            continue
        spaced_count = sum(_is_spaced(line, delimiter) for line in delimited_lines)
        is_spaced = spaced_count > 0.9 * len(delimited_lines)
        dialect = CsvDialect(delimiter, has_space_after_delimiter=is_spaced)
        rows = dialect.parse_sample(lines)
        rows_by_width = Counter(len(row) for row in rows if len(row) > 1)
        if not rows_by_width:
            continue
        row_count, width = max((count, width) for width, count in rows_by_width.items())
        if len(rows[0]) == 1 and len(delimiters) > 1:
            # Possibly one column, of numbers such as 1,5 or of names such as Smith, Jane.
            if delimiter == "," and all(is_value(line) for line in lines[1:]):
                has_quotes = '"' in "".join(lines[1:])
                return best_dialect if has_quotes else CsvDialect(_SINGLE_COLUMN_DELIMITER)
            is_rare = rows_by_width.total() * 2 < len(rows) and row_count < 3
            if is_rare or (is_spaced and width == 2):
                continue
        dialects[delimiter] = dialect
        samples[delimiter] = DelimitedSample(delimiter, rows, width, row_count)
        # A row whose quoted cells have line breaks accounts for several lines.
        line_count = row_count
        if len(rows) < len(lines):
            texts = ("".join(row) for row in rows if len(row) == width)
            line_count = sum(len(re.findall(r"\S[^\r\n]*", text)) or 1 for text in texts)
        score = (line_count, *_compute_tie_breakers(rows, width))
        if score > best_score:
            best_dialect, best_score = dialect, score
    if may_have_header and len(samples) > 1:
        best_sample = samples.pop(best_dialect.delimiter)
        return dialects[select_by_header(best_sample, samples.values()).delimiter]
    return best_dialect


def _compute_tie_breakers(rows: list[list[str]], width: int) -> tuple[int, int]:
    """Prefer cells without leftover delimiters, then a first row without values."""
    cells = [cell for row in islice(filter(None, rows), 20) for cell in row]
    clean_count = sum(is_value(cell) or not re.search(r'[\t;|,"]', cell) for cell in cells)
    first_row = next(row for row in rows if len(row) == width)
    return round(4 * clean_count / len(cells)), -any(map(is_value, first_row))
