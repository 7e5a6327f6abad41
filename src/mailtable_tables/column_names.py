"""Header normalization and deduplication, and SQL column names derived from headers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from mailtable_contracts.read_options import Column

_POSTGRES_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_MAX_IDENTIFIER_LENGTH = 63
# Leaves room for a numeric suffix such as _1600.
_MAX_STEM_LENGTH = 58
_TRANSLITERATIONS = str.maketrans(
    {"ß": "ss", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "ı": "i", "%": " percent "}
)


@lru_cache(maxsize=8192)
def normalize_header(header: str) -> str:
    """Remove what varies between exports of one report: case, spacing and Unicode form."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return re.sub(r"[\s_\ufeff\u200b]+|(?<=\w)-(?=\w)", "", folded) or folded.strip()


def get_normalized_headers(columns: Sequence[Column]) -> frozenset[str]:
    return frozenset([normalize_header(header) for column in columns for header in column.headers])


@lru_cache(maxsize=256)
def deduplicate_headers(cells: tuple[str, ...]) -> tuple[str, ...]:
    """Give blank and repeated headers unique names that a feed can refer to."""
    headers = []
    occurrences: dict[str, int] = {}
    for position, cell in enumerate(cells, 1):
        stem = " ".join(unicodedata.normalize("NFC", cell).split()) or f"column {position}"
        header = stem
        while header in occurrences:
            occurrences[stem] += 1
            header = f"{stem} ({occurrences[stem]})"
        occurrences[header] = 1
        headers.append(header)
    return tuple(headers)


def derive_sql_names(headers: Sequence[str], reserved_names: Iterable[str] = ()) -> list[str]:
    """Return unique identifiers that neither Postgres nor MySQL folds or truncates."""
    names = []
    used_names = {*_POSTGRES_SYSTEM_COLUMNS, *(name.lower() for name in reserved_names)}
    for position, header in enumerate(headers, 1):
        stem = _to_snake_case(header) or f"column_{position}"
        if stem[0].isdigit():
            stem = f"column_{stem}"
        name = stem[:_MAX_IDENTIFIER_LENGTH]
        suffix = 1
        while name in used_names:
            suffix += 1
            name = f"{stem[:_MAX_STEM_LENGTH]}_{suffix}"
        used_names.add(name)
        names.append(name)
    return names


def _to_snake_case(header: str) -> str:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header).lower().translate(_TRANSLITERATIONS)
    decomposed = unicodedata.normalize("NFKD", words)
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    return "_".join(re.findall("[a-z0-9]+", unaccented))
