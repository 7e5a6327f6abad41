"""Suggests the pattern to add to a match rule, so that a message and its successors match."""

import re
from collections.abc import Sequence
from functools import cache

from mailtable_contracts.file_names import is_data_name, list_unwrapped_names
from mailtable_contracts.messages import File
from mailtable_core.definitions.patterns import MAX_PATTERN_CHARS, SenderPattern
from mailtable_core.definitions.sender_domains import get_organizational_domain

_CALENDAR_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")


def suggest_sender_pattern(patterns: Sequence[SenderPattern], sender: str) -> dict[str, str] | None:
    """Return a pattern only if `sender` is of an organization that `patterns` already names."""
    addresses = (pattern.exact or pattern.domain or pattern.glob for pattern in patterns)
    known_domains = {get_organizational_domain(address) for address in addresses if address}
    return {"exact": sender} if get_organizational_domain(sender) in known_domains else None


def suggest_filename_pattern(
    attachments: Sequence[File], *, reads_pdf: bool
) -> dict[str, str] | None:
    """Return a pattern for the largest attachment that can be the report, unlike a cover letter."""

    def can_be_report(file: File) -> bool:
        name = list_unwrapped_names(file.filename)[-1]
        return name.lower().endswith(".pdf") if reads_pdf else is_data_name(name)

    report = max(filter(can_be_report, attachments), key=lambda file: file.size, default=None)
    return suggest_text_pattern(report.filename) if report else None


def suggest_text_pattern(text: str) -> dict[str, str] | None:
    """Return a pattern for `text`, and for any text that differs only in its numbers and dates."""
    if not text.strip() or len(text) > MAX_PATTERN_CHARS:
        return None
    glob = _compile_variable_parts().sub("*", text)
    # Without a fixed word, the glob would match all of the sender's mail.
    return {"glob": glob} if glob != text and any(map(str.isalpha, glob)) else {"exact": text}


@cache
def _compile_variable_parts() -> re.Pattern[str]:
    from babel.dates import get_day_names, get_month_names

    names = {
        name
        for get_names in (get_day_names, get_month_names)
        for language in _CALENDAR_LANGUAGES
        for name in get_names("wide", locale=language).values()
    }
    names |= {*get_month_names("abbreviated", locale="en").values(), "Sept"}
    alternatives = "|".join(map(re.escape, sorted(names)))
    calendar_name = rf"(?<![^\W\d_])(?:{alternatives})(?![^\W\d_])"
    part = rf"(?:[*?\[]|\d+(?:(?:st|nd|rd|th)\b)?|{calendar_name})"
    return re.compile(rf"{part}(?:[-./_:, ]{{0,2}}{part})*", re.IGNORECASE)
