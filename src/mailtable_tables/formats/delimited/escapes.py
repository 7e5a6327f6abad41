"""Quoting conventions that the `csv` module lacks, as filters on its input and output."""

import re
from collections.abc import Iterator

_BACKSLASH_SEQUENCE = re.compile(r"\\(.)", re.DOTALL)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def protect_backslashes(lines: Iterator[str], delimiter: str) -> Iterator[str]:
    r"""Double each backslash that escapes nothing, because `csv` would read `\N` as `N`."""
    escapable = f'"\\\r\n{delimiter}'

    def protect_sequence(match: re.Match[str]) -> str:
        return match[0] if match[1] in escapable else "\\" + match[0]

    return (_BACKSLASH_SEQUENCE.sub(protect_sequence, line) for line in lines)


def quote_text_formulas(line: str, delimiter: str) -> str:
    """Turn each `="0012"` field in the first `line` of a row into the quoted field `"0012"`."""
    separator = re.escape(delimiter)
    quoted = '"(?:[^"]|"")*+"'
    # The second alternative consumes quoted fields, so that their content never matches.
    pattern = rf'(?<![^{separator}])(?:=({quoted})(?=[{separator}\r\n])|"(?:[^"]|"")*+"?)'
    return re.sub(pattern, lambda match: match[1] or match[0], line)


def strip_quote_padding(line: str, delimiter: str) -> str:
    """Remove spaces and tabs after the closing quotes in the first `line` of a row."""
    if '"\t' not in line and '" ' not in line:
        return line
    separator = re.escape(delimiter)
    padding = " \t".replace(delimiter, "")
    field = rf'(?<![^{separator}])("(?:[^"]|"")*+"?)(?:[{padding}]++(?=[{separator}\r\n]))?'
    return re.sub(field, r"\1", line)


def unwrap_text_formulas(cells: list[str]) -> list[str]:
    """Replace each cell such as `="0012"`, which stops Excel dropping zeros, with its text."""
    return [match[1] if (match := _TEXT_FORMULA.fullmatch(cell)) else cell for cell in cells]
