"""Classification of a cell or a row by its text alone."""

import re
from collections.abc import Callable, Sequence
from enum import Enum

from mailtable_tables.layout.amounts import AMOUNT

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_OTHER_VALUE = (
    r"(?i:[-+−(]?[$€£¥]? ?[-.]?\d[-\d \xa0\u202f.,:/'+T]*(?:e[-+]?\d+|[ap]m|[%)$€£Z])?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d+[\d :]*|{_MONTH} \d\d?,? \d{{4}}[\d :]*|true|false"
    r"|\d\d?\.? [^\W\d]{3,12}\.? (?:19|20)\d\d)"
)
_PLACEHOLDER = r"(?i:n[/.]?[ad]\.?|null|none|nan|nil|tb[acd]|unknown|pending|#.*|\W*)"
# The first two groups only spare the most common values the backtracking in AMOUNT.
_match_cell = re.compile(
    r"(?P<PLAIN_NUMBER>-?[0-9]++(?:\.[0-9]++)?)|(?P<ISO_DATE>[0-9]{4}-[0-9]{2}-[0-9 :T]++)"
    rf"|(?P<NUMBER>{AMOUNT})|(?P<VALUE>{_OTHER_VALUE})|(?P<EMPTY>{_PLACEHOLDER})"
).fullmatch
_MAX_VALUE_CHARS = 64
_MAX_CACHED_CELLS = 8192

# Labels only support arithmetic: a totals row with any other label is found too.
_TOTAL_WORDS = (
    r"totals?|sum|totale[ns]?|totaal|totaux|totalt|total g[eé](?:n[eé])?ral|summe|gesamtsumme"
    r"|zwischensumme|endsumme|gesamt|insgesamt|gesamtergebnis|summa|suma|razem|celkem|toplam"
    r"|итого|всего|合计|合計|总计|總計|小计|小計|합계"
)
_TOTAL = rf"(?:grand |sub[- ]?|sous[- ]|overall |report |page )(?:totals?|sum)|{_TOTAL_WORDS}"
# Both Python and Polars read these. A \b would make Polars ten times slower on accented text.
TOTAL_ALONE = rf"(?i)^\W*(?:{_TOTAL})\W*$"
TOTAL_PREFIX = rf"(?i)^[ *]*(?:sub[- ]?total(?:\W|$)|(?:{_TOTAL}) ?:|totals? (?:for |of |[-(]))"
TOTAL_OF = rf"{TOTAL_ALONE}|{TOTAL_PREFIX.removeprefix('(?i)')}| (?:sub)?total:? *$"
# These also match names such as Total Energies, and words that may be a category.
TOTAL_FIRST = rf"(?i)^[ *]*(?:{_TOTAL})(?:[ :*(]|$)"
TOTAL_WITHIN = rf"{TOTAL_FIRST}| (?:{_TOTAL}):? *$|^(?:all|overall):?$"
# Each pattern above needs one of these words. The search is fast only without IGNORECASE, and if
# each alternative starts with a literal.
_find_total_word = re.compile(f"{_TOTAL_WORDS}|all").search
# Such as Net Income. The label alone proves nothing: a list of metrics has such rows as data.
is_result_label = re.compile(
    r"(?i)(?:net|gross|operating)\b|ebit|profit|surplus|deficit|difference|result|résultat|saldo"
    r"|(?:betriebs|jahres)?ergebnis|(?:jahres)?überschuss|gewinn|utilidad|lucro"
).match
# The last row of a top-N list is often as large as the others together.
is_remainder_label = re.compile(
    r"(?i)\b(?:others?|rest|remaining|unknown|not set|sonstige|andere|autres|otros|outros|altri)\b"
).search
is_statistic_label = re.compile(
    r"(?i)(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|durchschnitt|moyenne|promedio)\W*"
).fullmatch
END_MARKER = (
    r"[-*=_#~`]{3}|\W*(?:end of (?:file|report|data|list|statement|export)|eof\W*$)"
    r"|\(?\d+ (?:rows?|records?|lines?|row\(s\))(?: \w+)?[.)]*$"
)
has_note_prefix = re.compile(
    rf"{END_MARKER}|[*#†©]+ [a-z]|\*+[a-z]|©|[(\[]\w[)\]] |end$|trailer$|page \d"
    r"|copyright\b|confidential\b"
    r"|(?:sources?|notes?|quelle|stand|fuente|disclaimer|legend) ?(?:\d ?)?(?::|$)"
    r"|(?:report |file |data )?(?:generated|exported|printed|created|prepared|downloaded|run)"
    r"(?: (?:on|at|by|from|date|time)\b|:|$)|last updated|no (?:data|rows|records|results)\b"
    r"|(?:(?:total|number of) (?:rows|records|lines)|(?:row|record|line) ?count)\b|[\w ]{2,30}:$",
    re.IGNORECASE,
).match
_match_rule_line = re.compile(r"[-=_+|: ]*[-=_]{3}[-=_+|: ]*").fullmatch


class CellKind(Enum):
    # Blank, or a placeholder such as `--` or `N/A`.
    EMPTY = "empty"
    NUMBER = "number"
    # A date, time or boolean.
    VALUE = "value"
    TEXT = "text"


EMPTY, NUMBER, VALUE, TEXT = CellKind
_KINDS_BY_GROUP = {kind.name: kind for kind in CellKind} | {
    "PLAIN_NUMBER": NUMBER,
    "ISO_DATE": VALUE,
}


class _CellKindCache(dict[str, CellKind]):
    """A hit runs no Python code, and unlike with `lru_cache`, no long cell is retained."""

    def __missing__(self, cell: str) -> CellKind:
        if len(cell) >= _MAX_VALUE_CHARS:
            return TEXT
        if len(self) >= _MAX_CACHED_CELLS:
            self.clear()
        match = _match_cell(cell)
        kind = self[cell] = _KINDS_BY_GROUP[match.lastgroup or ""] if match else TEXT
        return kind


# The cell must have no surrounding whitespace.
classify_cell: Callable[[str], CellKind] = _CellKindCache().__getitem__


def may_have_total_label(text: str) -> bool:
    """If false, no TOTAL_ pattern matches `text` or a part of it."""
    return _find_total_word(text.lower()) is not None


def is_summary_label(cell: str) -> bool:
    """Return whether `cell` has a word for a total or a balance."""
    if re.search("balance|saldo|solde", cell.lower()):
        return True
    return may_have_total_label(cell) and re.search(TOTAL_WITHIN, cell) is not None


def is_value(cell: str) -> bool:
    """Return whether `cell` resembles a number, date, time or boolean."""
    kind = classify_cell(cell.strip())
    return kind is NUMBER or kind is VALUE


def is_word(cell: str) -> bool:
    """Return whether `cell` is neither a value nor a placeholder."""
    return classify_cell(cell.strip()) is TEXT


def get_non_empty_indexes(cells: Sequence[str]) -> list[int]:
    return [column_index for column_index, cell in enumerate(cells) if cell and not cell.isspace()]


def is_rule_line(cells: Sequence[str]) -> bool:
    """Return whether the row is blank, or a horizontal line such as `-----+-----`."""
    return all(map(_match_rule_line, filter(str.strip, cells)))


def find_heading_indexes(upper: Sequence[str], lower: Sequence[str]) -> list[int]:
    """Return the column indexes where `upper` reads as a heading for `lower`."""
    pairs = enumerate(zip(upper, lower, strict=False))
    return [
        column_index for column_index, (top, below) in pairs if is_value(below) and is_word(top)
    ]


def normalize_title(cells: Sequence[str]) -> str:
    """Remove what varies between the pages of a report: digits and spacing."""
    return re.sub(r"[\d\s]+", "", "".join(cells))
