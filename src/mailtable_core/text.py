"""Sanitizing and formatting text for messages, terminals and databases."""


def replace_control_characters(text: str, *, keep: str = "") -> str:
    """Replace each non-printable character that is not in `keep` with a space."""
    return "".join(char if char.isprintable() or char in keep else " " for char in text)


def replace_nul(text: str, replacement: str = "\ufffd") -> str:
    """Replace NUL characters, which Postgres rejects in text and JSON values."""
    return text.replace("\0", replacement)


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return "1 file" or "1,200 files". Pass `plural` unless it is `noun` followed by "s"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
