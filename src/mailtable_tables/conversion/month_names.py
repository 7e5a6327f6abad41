"""Month names in English and in the languages of `DateLanguage`."""

from functools import cache
from typing import get_args

from mailtable_contracts.read_options import DateLanguage

_MONTHS = "january february march april may june july august september october november december"
ENGLISH_ABBREVIATIONS = [name[:3] for name in _MONTHS.split()]
_ENGLISH_MONTH_NUMBERS = {
    **{name: number for number, name in enumerate(_MONTHS.split(), 1)},
    **{name: number for number, name in enumerate(ENGLISH_ABBREVIATIONS, 1)},
    "sept": 9,
}
# Spellings that Windows uses and CLDR lacks.
_EXTRA_MONTH_NUMBERS = {"de": {"mrz": 3, "jänner": 1, "jän": 1}, "fr": {"fév": 2, "aoû": 8}}


def find_month_number(name: str, language: str | None) -> int | None:
    """Return None for a name such as `listopad`, whose month depends on an unknown `language`."""
    name = name.lower()
    if name in _ENGLISH_MONTH_NUMBERS:
        return _ENGLISH_MONTH_NUMBERS[name]
    numbers = set(find_months_by_language(name, language).values())
    return numbers.pop() if len(numbers) == 1 else None


def find_months_by_language(name: str, language: str | None = None) -> dict[str, int]:
    """Return the month number of lower-case `name` in each language that has it."""
    tables = {
        each: _load_month_numbers(each)
        for each in ([language] if language else get_args(DateLanguage))
    }
    return {each: numbers[name] for each, numbers in tables.items() if name in numbers}


@cache
def _load_month_numbers(language: str) -> dict[str, int]:
    from babel import Locale

    months = Locale(language).months
    return _EXTRA_MONTH_NUMBERS.get(language, {}) | {
        name.lower().rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for number, name in months[context][width].items()
    }
