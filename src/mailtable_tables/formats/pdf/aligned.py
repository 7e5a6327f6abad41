"""Tables whose columns are separated by white space: where they are, and their columns."""

from collections.abc import Sequence
from itertools import pairwise

from mailtable_tables.formats.pdf.fragments import Fragment
from mailtable_tables.formats.pdf.geometry import Extent, TextLine, find_overlaps, merge_extents
from mailtable_tables.layout.cell_patterns import is_value, is_word
from mailtable_tables.layout.headers.detection import is_header

# Distances between baselines, in multiples of the font size.
_MAX_ROW_DISTANCE = 5.0
_MAX_HEADER_DISTANCE = 4.0
MAX_WRAP_DISTANCE = 1.7
_MAX_HEADER_LINES = 5


def find_aligned_fragments(lines: Sequence[TextLine], page_number: int) -> list[Fragment]:
    """`lines` are adjacent lines of one page. A table needs a column of numbers or dates."""
    fragments = []
    floor = index = 0
    while index < len(lines):
        if not is_record(lines[index]):
            index += 1
            continue
        end, columns = _find_body_end(lines, index)
        header_start, body_start = _find_header(lines[floor : index + 1], columns)
        if end == index + 1 and header_start == body_start and _precedes_record(lines, index):
            index += 1
            continue
        fragments.append(
            Fragment(
                page_number=page_number,
                top=lines[floor + header_start].baseline,
                bottom=lines[end - 1].baseline,
                columns=columns,
                is_ruled=False,
                header_lines=list(lines[floor + header_start : floor + body_start]),
                body_lines=list(lines[floor + body_start : end]),
            )
        )
        floor = index = end
    return fragments


def is_record(line: TextLine) -> bool:
    return len(line.texts) > 1 and not is_header(line.texts)


def get_distance(upper: TextLine, lower: TextLine) -> float:
    """Return the distance between the baselines in multiples of the font size."""
    return (lower.baseline - upper.baseline) / max(min(upper.font_size, lower.font_size), 1)


def fits_columns(line: TextLine, columns: Sequence[Extent]) -> bool:
    """Return whether no phrase spans two columns, and no two distant phrases share one."""
    overlaps = [find_overlaps(phrase.extent, columns) for phrase in line.phrases]
    return all(len(indexes) < 2 for indexes in overlaps) and not any(
        left_indexes
        and left_indexes == right_indexes
        and (right.extent.left - left.extent.right > line.font_size or is_value(right.text))
        for (left, left_indexes), (right, right_indexes) in pairwise(
            zip(line.phrases, overlaps, strict=True)
        )
    )


def _precedes_record(lines: Sequence[TextLine], index: int) -> bool:
    """Return whether the line may be a header with a number in it, or a title with a date."""
    return any(map(is_record, lines[index + 1 : index + 1 + _MAX_HEADER_LINES]))


def _find_body_end(lines: Sequence[TextLine], start: int) -> tuple[int, list[Extent]]:
    """Return the index after the last line of the body, and the columns of its records."""
    columns = [phrase.extent for phrase in lines[start].phrases]
    value_extents = [phrase.extent for phrase in lines[start].phrases if is_value(phrase.text)]
    end = start + 1
    for index in range(start + 1, len(lines)):
        line, distance = lines[index], get_distance(lines[index - 1], lines[index])
        if distance > _MAX_ROW_DISTANCE or _is_next_header(line, value_extents, distance, columns):
            break
        fits = fits_columns(line, columns)
        if len(line.phrases) > 1 and not fits:
            break
        if len(line.phrases) > 1 and any(map(is_value, line.texts)):
            columns = merge_extents([*columns, *(phrase.extent for phrase in line.phrases)])
            end = index + 1
        elif fits and end == index and distance <= MAX_WRAP_DISTANCE:
            end = index + 1
    return end, columns


def _is_next_header(
    line: TextLine, value_extents: Sequence[Extent], distance: float, columns: Sequence[Extent]
) -> bool:
    words = [phrase for phrase in line.phrases if is_word(phrase.text)]
    if len(words) < 2 or not is_header(line.texts):
        return False
    names_values = any(find_overlaps(phrase.extent, value_extents) for phrase in words)
    is_wider = len(words) > len(columns)
    return is_wider or (names_values and distance > MAX_WRAP_DISTANCE)


def _find_header(lines: Sequence[TextLine], columns: Sequence[Extent]) -> tuple[int, int]:
    """The last of `lines` is the first record. Return the header's start and end index."""
    record_index = end = len(lines) - 1

    def is_adjacent(index: int, max_distance: float) -> bool:
        return index > 0 and get_distance(lines[index - 1], lines[index]) <= max_distance

    def is_body_line(line: TextLine) -> bool:
        """A group label, or the upper line of wrapped cells, has no name above a value."""
        values = [phrase.extent for phrase in lines[-1].phrases[1:] if is_value(phrase.text)]
        names_values = any(find_overlaps(phrase.extent, values) for phrase in line.phrases)
        return not names_values and len(line.phrases) * 2 <= len(columns)

    while is_adjacent(end, _MAX_HEADER_DISTANCE) and is_body_line(lines[end - 1]):
        end -= 1
    start = end - 1 if is_adjacent(end, _MAX_HEADER_DISTANCE) else end
    while end - _MAX_HEADER_LINES < start < end and is_adjacent(start, MAX_WRAP_DISTANCE):
        line = lines[start - 1]
        is_name = len(line.phrases) > 1 or (
            len(find_overlaps(line.phrases[0].extent, columns)) < 2
            and len(find_overlaps(line.phrases[0].extent, _list_extents(lines[start:end]))) < 2
            and abs(line.font_size - lines[end - 1].font_size) < 0.1
            and get_distance(line, lines[start]) < 1.35
        )
        if not is_name or is_record(line):
            break
        start -= 1
    name_count = len(_list_extents(lines[start:end]))
    is_data = any(
        is_record(line) and sum(map(is_value, line.texts)) * 2 >= len(line.texts)
        for line in lines[start:end]
    )
    word_count = sum(is_word(text) for line in lines[start:end] for text in line.texts)
    is_data |= word_count < 2 < name_count and not any(map(is_value, lines[end - 1].texts))
    if name_count < 2 or name_count * 2 < len(columns) or is_data:
        return record_index, record_index
    return start, end


def _list_extents(lines: Sequence[TextLine]) -> list[Extent]:
    return merge_extents(phrase.extent for line in lines for phrase in line.phrases)


def name_columns(fragment: Fragment, body_columns: Sequence[Extent]) -> list[tuple[Extent, str]]:
    """Return the columns with their names. A name with no cells below it is an empty column."""
    columns = list(body_columns)
    names: dict[Extent, list[str]] = {column: [] for column in columns}
    # The lowest name of a column stands for it, because it may be wider than the cells.
    reaches = {column: column for column in columns}
    for line in reversed(fragment.header_lines):
        named_columns: set[Extent] = set()
        for phrase in line.phrases:
            matches = [column for column in names if phrase.extent.overlaps(column)] or [
                column for column in names if phrase.extent.overlaps(reaches[column])
            ]
            if len(matches) > 1 and not all(names[column] for column in matches):
                fragment.record_ambiguity(phrase.text, "is the name of several columns of text")
            if named_columns.intersection(matches):
                fragment.record_ambiguity(phrase.text, "shares a column with another name")
            for column in matches or [phrase.extent]:
                if not names.setdefault(column, []):
                    reaches[column] = phrase.extent
                names[column].insert(0, phrase.text)
            named_columns.update(matches)
    named = [(column, " ".join(names[column])) for column in sorted(names)]
    return _pair_offset_names(fragment, named, set(body_columns)) if any(names.values()) else named


def _pair_offset_names(
    fragment: Fragment, columns: list[tuple[Extent, str]], body_columns: set[Extent]
) -> list[tuple[Extent, str]]:
    """Give a column without a name the one beside it, as a centred name above short cells."""
    empty_columns = [(column, name) for column, name in columns if column not in body_columns]
    unnamed_columns = [column for column, name in columns if not name]
    if not unnamed_columns or (not empty_columns and unnamed_columns == [columns[0][0]]):
        return columns
    indexes = {column: index for index, (column, _) in enumerate(columns)}
    pairs = list(zip(unnamed_columns, empty_columns, strict=False))
    if len(unnamed_columns) != len(empty_columns) or any(
        abs(indexes[column] - indexes[name_extent]) > 1 for column, (name_extent, _) in pairs
    ):
        cause = "has no name for one of the columns below it"
        fragment.record_ambiguity(fragment.header_lines[-1].text, cause)
        return columns
    offset_names = {column: name for column, (_, name) in pairs}
    return [
        (column, name or offset_names[column]) for column, name in columns if column in body_columns
    ]
