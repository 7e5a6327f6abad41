"""Patterns for senders, subjects and file names. All ignore letter case."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self

import re2
from pydantic import BeforeValidator, Field, WrapSerializer, model_validator

from mailtable_core.definitions.base import CoerceToList, DefinitionModel

MAX_PATTERN_CHARS = 1000


def normalize_text(text: str) -> str:
    """Normalize what mail clients vary: case, whitespace and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


@lru_cache(maxsize=32768)
def compile_regex(regex: str) -> Any:
    """Compile with RE2, which runs in linear time whatever the pattern and the text."""
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    try:
        return re2.compile(regex, options)
    except re2.error as error:
        raise ValueError(f"not a valid RE2 expression: {error.args[0].decode()}") from None


def translate_glob(glob: str) -> str:
    """Translate *, ? and [sets]. fnmatch's translation uses syntax that RE2 lacks."""
    regex_parts = []
    for token in compile_regex(r"\[!?[^\]]+\]|(?s:.)").findall(normalize_text(glob)):
        if len(token) > 1:
            members = token[1:-1].replace("\\", "\\\\").replace("[", "\\[").replace("^", "\\^")
            regex_parts.append(f"[^{members[1:]}]" if members[0] == "!" else f"[{members}]")
        else:
            regex_parts.append({"*": ".*", "?": "."}.get(token) or re2.escape(token))
    return "".join(regex_parts)


class Pattern(DefinitionModel, frozen=True, str_min_length=1, str_max_length=MAX_PATTERN_CHARS):
    exact: str | None = Field(None, description="The whole text.")
    glob: str | None = Field(None, description="The whole text, with `*`, `?` and `[a-z]`.")
    regex: str | None = Field(None, description="An RE2 expression.")

    @model_validator(mode="before")
    @classmethod
    def _validate_single_kind(cls, value: Any) -> Any:
        value = cls._expand_shorthand(value)
        if not isinstance(value, dict) or sum(text is not None for text in value.values()) != 1:
            kinds = ", ".join(cls.model_fields)
            raise ValueError(f"write it as {{KIND: text}}, where KIND is one of {kinds}")
        return value

    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        return value

    @model_validator(mode="after")
    def _validate_syntax(self) -> Self:
        self.matches("")
        return self

    def __str__(self) -> str:
        return next(f"{kind} {text!r}" for kind, text in self if text is not None)

    def matches(self, text: str) -> bool:
        if self.exact is not None:
            return normalize_text(text) == normalize_text(self.exact)
        if self.glob is not None:
            return _compile_glob(self.glob).fullmatch(normalize_text(text)) is not None
        return compile_regex(self.regex).search(unicodedata.normalize("NFC", text)) is not None


@lru_cache(maxsize=32768)
def _compile_glob(glob: str) -> Any:
    return compile_regex(translate_glob(glob))


class TextPattern(Pattern, frozen=True):
    contains: str | None = Field(None, description="Any part of the text.")

    def matches(self, text: str) -> bool:
        if self.contains is not None:
            return normalize_text(self.contains) in normalize_text(text)
        return super().matches(text)


# One pattern is stored and exported without a list around it.
TextPatterns = Annotated[
    tuple[TextPattern, ...],
    CoerceToList,
    BeforeValidator(lambda value: () if value is None else value),
    WrapSerializer(lambda value, dump: dump(value)[0] if len(value) == 1 else dump(value)),
]


@dataclass(frozen=True)
class AnyPattern:
    """Matches a text that at least one of `patterns` matches."""

    patterns: tuple[TextPattern, ...]

    def __str__(self) -> str:
        return " or ".join(map(str, self.patterns))

    def matches(self, text: str) -> bool:
        return any(pattern.matches(text) for pattern in self.patterns)


class SenderPattern(Pattern, frozen=True):
    domain: str | None = Field(None, description="All after the @; subdomains do not match.")

    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        """Expand a bare address, domain or glob."""
        if not isinstance(value, str) or not re.fullmatch(r"[^\s<>,;]*[.@][^\s<>,;]+", value):
            return value
        if "*" in value:
            return {"glob": value}
        return {"exact": value} if "@" in value[1:] else {"domain": value.removeprefix("@")}

    def matches(self, text: str) -> bool:
        if self.domain is not None:
            return normalize_text(text).endswith("@" + normalize_text(self.domain).lstrip("@"))
        if self.regex is not None:
            # A search would let acme\.example match acme.example.evil.example.
            return compile_regex(self.regex).fullmatch(text) is not None
        return super().matches(text)
