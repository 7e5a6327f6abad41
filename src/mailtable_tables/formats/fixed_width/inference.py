"""Proposal of column positions from the first lines of a fixed-width file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby, pairwise, product
from operator import or_
from typing import Any

from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables import limits
from mailtable_tables.column_names import deduplicate_headers, derive_sql_names
from mailtable_tables.layout.cell_patterns import is_rule_line, is_value, normalize_title

SAMPLE_LINE_COUNT = 1000
# Characters beyond this are in the last column.
_MAX_EXAMINED_CHARS = 4000
_MAX_TITLE_LINES = 10
_MAX_FOOTER_LINES = 3
_MIN_DIGIT_FIELD_CHARS = 3
_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
_DATE_CHARS = 8
_UNDERLINE = re.compile(r" *[-=_]+(?: +[-=_]+)+ *")
# The zero-based start and end of a field, like a slice.
_Span = tuple[int, int]


@dataclass(frozen=True)
class LayoutProposal:
    columns: list[Column]
    note: str
    # Read options that the feed does not set itself.
    options: dict[str, Any] = field(default_factory=dict)


def infer_layout(lines: Sequence[str], options: ReadOptions) -> LayoutProposal:
    """`lines` must include one that is not blank."""
    lines = [line[:_MAX_EXAMINED_CHARS] for line in lines]
    detail_type = find_detail_type(lines)
    if detail_type is None:
        proposal = _infer_aligned_layout(lines, options)
    else:
        proposal = _infer_record_layout(lines, detail_type)
    keys = {key: value for key, value in proposal.options.items() if not getattr(options, key)}
    return LayoutProposal(proposal.columns, proposal.note, keys)


def has_fixed_layout(lines: Sequence[str]) -> bool:
    """Return whether text without a delimiter has record types, or columns that align."""
    text_lines = [line for line in lines if not is_rule_line([line])]
    if len(text_lines) < 3 or any(re.search("[\t|;]", line) for line in lines):
        return False
    comma_counts = Counter(line.count(",") for line in text_lines)
    if any(map(_UNDERLINE.fullmatch, lines)):
        return True
    if comma_counts[0] * 2 < len(text_lines) and re.search(r"\D,|,\D", text_lines[-1]):
        return False
    # A paged CSV file can have aligned titles, and a page number as its last line.
    if sum("," in line and "  " not in line for line in text_lines) * 2 > len(text_lines):
        return False
    if find_detail_type(lines) is not None:
        return True
    table_lines = _select_table_lines(lines, first_number=None)
    has_values = any(is_value(word) for line in table_lines.values() for word in line.split())
    return len(table_lines) >= 3 and has_values and _count_wide_gaps(table_lines.values()) > 0


def find_detail_type(lines: Sequence[str]) -> str | None:
    """Return the data records' first character, if a header and a trailer record enclose them."""
    # Some formats fill their last block with lines of nines.
    records = [line for line in lines if len(set(line.strip())) > 1]
    type_counts = Counter(line[0] for line in records)
    if len(records) < 3 or not all(map(str.isalnum, type_counts)) or len(type_counts) > 8:
        return None
    first, inner_counts = records[0], Counter(line[0] for line in records[1:-1])
    [(detail_type, _)] = inner_counts.most_common(1)
    details = [line for line in records if line[0] == detail_type]
    has_trailer = records[-1][0] not in inner_counts or len(lines) >= SAMPLE_LINE_COUNT
    if type_counts[first[0]] > 1 or not has_trailer or not re.search(r"\d{6}", first):
        return None
    # A header record differs from the data in where it has digits.
    first_shape, *shapes = (
        [match.span() for match in re.finditer(r"\d+", line[1:])] for line in (first, *details)
    )
    is_packed = all(re.search(r"\d{8}", line) and line[1] != " " for line in details)
    return detail_type if is_packed and first_shape not in shapes else None


def _infer_record_layout(lines: Sequence[str], detail_type: str) -> LayoutProposal:
    details = [line for line in lines if line.startswith(detail_type)]
    other_types = dict.fromkeys(line[0] for line in lines if line and line[0] != detail_type)
    spans = _split_packed_fields(details, boundaries={1})
    names = ["record_type", *(f"column_{position}" for position in range(2, len(spans) + 1))]
    rules = [{"regex": f"^{re.escape(each)}"} for each in other_types if each.strip()]
    return LayoutProposal(
        _build_columns(spans, names, has_header=False),
        "Read the most common record type. Its fields have no separators, so compare each "
        "position with the sender's specification, and set implied_decimals on amounts.",
        {"header_row": "none", "skip_rows": rules},
    )


def _split_packed_fields(lines: Sequence[str], boundaries: set[int]) -> list[_Span]:
    """Split where digits start or end, around dates, and after padding."""
    width = max(map(len, lines))
    padded_lines = [line.ljust(width) for line in lines]
    characters = ["".join(each) for each in zip(*padded_lines, strict=True)]
    offset = 0
    for is_digit, run in groupby(map(str.isdecimal, characters)):
        start, offset = offset, offset + len(list(run))
        if not is_digit or offset - start < _MIN_DIGIT_FIELD_CHARS:
            continue
        boundaries |= {start, offset}
        while start + _DATE_CHARS <= offset:
            if all(_DATE.match(line, start) for line in lines):
                boundaries |= {start, start + _DATE_CHARS}
                start += _DATE_CHARS - 1
            start += 1
    for index in range(2, width):
        if "".join(characters[index - 2 : index]).isspace() and " " not in characters[index]:
            boundaries.add(index)
    spans = pairwise(sorted({0, width} | boundaries))
    return [(start, end) for start, end in spans if "".join(characters[start:end]).strip()]


def _infer_aligned_layout(lines: Sequence[str], options: ReadOptions) -> LayoutProposal:
    given_number = options.header_row if isinstance(options.header_row, int) else options.first_row
    table_lines = _select_table_lines(lines, given_number) or {1: lines[0] or " "}
    first_number, first_line = next(iter(table_lines.items()))
    has_header = options.header_row != "none" and not any(map(is_value, first_line.split()))
    has_header |= isinstance(options.header_row, int)
    data_lines = list(table_lines.values())[has_header:]
    next_line = lines[first_number] if first_number < len(lines) else ""
    if _UNDERLINE.fullmatch(next_line):
        has_header = options.header_row != "none"
        spans = _expand_spans(_find_spans([next_line]), data_lines)
    else:
        spans = _merge_spans(_find_spans(table_lines.values()), first_line * has_header, data_lines)
        if len(spans) < 2 and not has_header:
            spans = _split_packed_fields(data_lines, set())
        else:
            spans = _expand_spans(spans, data_lines)
    spans = spans or [(0, 1)]
    names = [first_line[start:end].strip() * has_header for start, end in spans[:-1]]
    names.append(first_line[spans[-1][0] :].strip() * has_header)
    keys: dict[str, Any] = {"header_row": first_number if has_header else "none"}
    if first_number > 1 and not has_header:
        keys["first_row"] = first_number
    note = "The positions follow the alignment of the first rows. Check them before you apply."
    return LayoutProposal(_build_columns(spans, names, has_header=has_header), note, keys)


def _select_table_lines(lines: Sequence[str], first_number: int | None) -> dict[int, str]:
    """Return, by number, the lines between the titles and notes that cross the columns."""
    numbered = [pair for pair in enumerate(lines, 1) if not is_rule_line([pair[1]])]
    underlined_numbers = (n for n, line in enumerate(lines) if n and _UNDERLINE.fullmatch(line))
    first_number = first_number or next(underlined_numbers, None)
    if first_number:
        starts = [sum(number < first_number for number, _ in numbered)]
    else:
        # A line with one phrase is a title, even if it fits in the first column.
        starts = [
            index
            for index, (_, line) in enumerate(numbered[:_MAX_TITLE_LINES])
            if "  " in line.strip() and index <= len(numbered) // 2
        ]

    def select_lines(bounds: tuple[int, int]) -> dict[int, str]:
        start, footer_count = bounds
        titles = {normalize_title([line]) for _, line in numbered[:start]}
        pairs = numbered[start : max(start + 3, len(numbered) - footer_count)]
        return {n: line for n, line in pairs if not titles or normalize_title([line]) not in titles}

    choices = map(select_lines, product(starts or [0], range(_MAX_FOOTER_LINES + 1)))
    return max(choices, key=lambda choice: _count_wide_gaps(choice.values()))


def _find_spans(lines: Iterable[str]) -> list[_Span]:
    """Return the ranges of positions in which any of `lines` has text."""
    masks = (int(re.sub("[^ ]", "1", line).replace(" ", "0")[::-1] or "0", 2) for line in lines)
    return [match.span() for match in re.finditer("1+", f"{reduce(or_, masks, 0):b}"[::-1])]


def _count_wide_gaps(lines: Iterable[str]) -> int:
    return sum(right[0] - left[1] > 1 for left, right in pairwise(_find_spans(lines)))


def _merge_spans(spans: list[_Span], header: str, data_lines: Sequence[str]) -> list[_Span]:
    """Join the words of one field that happen to align."""
    merged = spans[:1]
    for start, end in spans[1:]:
        previous_start, previous_end = merged[-1]
        is_filled = [bool(line[start:end].strip()) for line in data_lines]
        is_adjacent = start - previous_end == 1
        if header:
            is_named = header[start:end].strip() and header[previous_start:previous_end].strip()
            is_continuation = is_adjacent and not (is_named and any(is_filled))
        else:
            is_continuation = is_adjacent and not all(is_filled)
        if is_continuation:
            merged[-1] = previous_start, end
        else:
            merged.append((start, end))
    return merged


def _expand_spans(spans: list[_Span], data_lines: Sequence[str]) -> list[_Span]:
    """Give each gap, except one separator, to the columns whose values would grow into it."""

    def is_right_aligned(span: _Span) -> bool:
        cells = [line.ljust(span[1])[span[0] : span[1]] for line in data_lines]
        cells = [cell for cell in cells if cell.strip()]
        return all(cell[-1] != " " for cell in cells) and any(cell[0] == " " for cell in cells)

    widened = [(0, end) for _, end in spans[:1]]
    for left, right in pairwise(spans):
        separator_index = right[0] - 1
        if is_right_aligned(right):
            is_shared = not is_right_aligned(left)
            separator_index = (left[1] + right[0]) // 2 if is_shared else left[1]
        widened[-1] = widened[-1][0], separator_index
        widened.append((separator_index + 1, right[1]))
    return widened


def _build_columns(spans: list[_Span], names: list[str], *, has_header: bool) -> list[Column]:
    limits.enforce_limit(len(spans), limits.MAX_COLUMNS, "columns")
    positions = [f"{start + 1}-{end}" for start, end in spans[:-1]] + [f"{spans[-1][0] + 1}-"]
    headers = deduplicate_headers(tuple(names))
    return [
        Column(name=name, source=header if has_header and header == text else None, position=span)
        for name, header, text, span in zip(
            derive_sql_names(headers), headers, names, positions, strict=True
        )
    ]
