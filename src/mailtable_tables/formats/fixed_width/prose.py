"""Distinguishes a cover note or a signature from fixed-width records."""

import re
from collections.abc import Sequence

from mailtable_contracts.read_options import Column
from mailtable_tables.formats.fixed_width.lines import get_slices
from mailtable_tables.layout.cell_patterns import is_value

# Prose may have two spaces after a sentence.
_PADDING = re.compile(r"[^\s.!?:] {2,}\S")
_SENTENCE_END = re.compile(r"[^\W\d][.!?](?:\s|$)")
_PUNCTUATION = ".,;:!?()'\""


def is_prose(lines: Sequence[str], columns: Sequence[Column]) -> bool:
    """Return False in case of doubt, so that a report with a changed layout is held."""
    lines = [line for line in lines if line.strip()]
    tokens = [token.strip(_PUNCTUATION) for line in lines for token in line.split()]
    words = [token for token in tokens if token.isalpha()]
    if 4 * len(words) < 3 * len(tokens) or any(map(_PADDING.search, lines)):
        return False
    slices = get_slices(columns)
    typed_slices = [
        each for each, column in zip(slices, columns, strict=True) if column.type != "text"
    ]
    if typed_slices:
        return not any(_is_value_like(line[each]) for line in lines for each in typed_slices)
    has_sentences = 2 * sum(map(str.islower, words)) > len(tokens) and any(
        map(_SENTENCE_END.search, lines)
    )
    return has_sentences and not any(
        all(_has_field_boundary(line, each.start) for line in lines)
        for each in slices
        if each.start and len(lines) > 1
    )


def _is_value_like(field: str) -> bool:
    """A bad value, such as one with an overpunched sign, is mostly digits too."""
    return is_value(field) or 2 * sum(map(str.isdigit, field)) > len(field.strip())


def _has_field_boundary(line: str, index: int) -> bool:
    """Return whether `line` has anything but the inside of a word at `index`."""
    return not re.fullmatch(r"[^\W\d][a-z]", line[index - 1 : index + 1])
