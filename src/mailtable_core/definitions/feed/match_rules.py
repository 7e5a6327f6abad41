"""The feed options that select mail: `inbox`, `sender`, `subject` and `filename`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field

from mailtable_contracts.file_names import is_image_name, matches_unwrapped_name
from mailtable_contracts.messages import File
from mailtable_core.definitions.base import CoerceToList, DefinitionModel, DefinitionName
from mailtable_core.definitions.feed.file_selection import select_attachments
from mailtable_core.definitions.feed.match_suggestions import (
    suggest_filename_pattern,
    suggest_sender_pattern,
    suggest_text_pattern,
)
from mailtable_core.definitions.patterns import AnyPattern, Pattern, SenderPattern, TextPatterns


@dataclass(frozen=True)
class MatchInput:
    """The fields of a message that the match rules evaluate."""

    inbox: str
    sender: str
    subject: str
    # Redacted. Output may quote only these, never `sender` or `subject`.
    shown_sender: str = ""
    shown_subject: str = ""
    attachments: Sequence[File] = ()
    damaged_files: Sequence[str] = ()
    problem: str | None = None
    is_auto_reply: bool = False
    source_type: str | None = None

    @classmethod
    def from_mapping(cls, message: Mapping[Any, Any]) -> Self:
        values = {field.name: message[field.name] for field in fields(cls) if field.name in message}
        values["attachments"] = [File(**file) for file in values.get("attachments", ())]
        return cls(**values)

    @property
    def has_unreadable_files(self) -> bool:
        """Whether files may be unlisted: encrypted with S/MIME, or not fetched."""
        # The other problems are a damaged file, which has its name, and having several senders.
        return bool(self.problem and self.sender) and not self.damaged_files


class MatchResult(NamedTuple):
    failed_rule: Literal["inbox", "sender", "subject", "auto_reply", "filename", "load_from"] | None
    files: tuple[File, ...] = ()


@dataclass(frozen=True)
class RuleResult:
    rule: str
    passed: bool
    expected: str
    seen: str
    # For a failed rule: the feed keys and values that would make it pass.
    fix: dict[str, Any] | None
    # Like `fix`, but the rule keeps its patterns, so the mail that matches now continues to match.
    additive_fix: dict[str, Any] | None = None


_AUTO_REPLY_RESULT = RuleResult(
    rule="auto_reply",
    passed=False,
    expected="a file, or a message that is not an automatic reply",
    seen="an automatic reply without a file",
    fix=None,
)


class MatchRules(DefinitionModel, frozen=True):
    inbox: Annotated[tuple[DefinitionName, ...], CoerceToList] = Field(
        min_length=1, description="The inbox to read, or a list."
    )
    sender: Annotated[tuple[SenderPattern, ...], CoerceToList] = Field(
        min_length=1, description="`exact`, `domain`, `glob` or `regex` on the address, or a list."
    )
    subject: TextPatterns = Field(
        (), description="`exact`, `contains`, `glob` or `regex`, or a list."
    )
    filename: TextPatterns = Field(
        (),
        description="`exact`, `contains`, `glob` or `regex` on each attachment's name, or a list.",
    )

    @property
    def filename_pattern(self) -> AnyPattern | None:
        return AnyPattern(self.filename) if self.filename else None

    @property
    def can_decrypt_openpgp(self) -> bool:
        return False

    @property
    def loads_attachments(self) -> bool:
        return True

    @property
    def reads_pdf(self) -> bool:
        return False

    def match(self, mail: MatchInput) -> MatchResult:
        """Apply the rules to `mail`, stopping at the first that fails.

        If the expected file may be unreadable, the mail matches with no files, so that it is held.
        """
        if mail.inbox not in self.inbox:
            return MatchResult("inbox")
        if not self.matches_sender(mail.sender):
            return MatchResult("sender")
        if self.subject and not AnyPattern(self.subject).matches(mail.subject):
            return MatchResult("subject")
        if self._is_empty_auto_reply(mail):
            return MatchResult("auto_reply")
        files = self._select_files(mail)
        return MatchResult(None if files or self._matches_without_file(mail) else "filename", files)

    def matches_sender(self, sender: str) -> bool:
        return bool(sender) and any(pattern.matches(sender) for pattern in self.sender)

    def _is_empty_auto_reply(self, mail: MatchInput) -> bool:
        """A reply that has a file is a report, which some systems send in answer to a request."""
        if not (mail.is_auto_reply and self.loads_attachments) or mail.problem:
            return False
        return all(is_image_name(file.filename) for file in mail.attachments)

    def _select_files(self, mail: MatchInput) -> tuple[File, ...]:
        return select_attachments(
            mail.attachments,
            self.filename_pattern,
            can_decrypt=self.can_decrypt_openpgp,
            opens_archives=self.loads_attachments,
        )

    def _matches_filename(self, name: str) -> bool:
        return not self.filename or matches_unwrapped_name(AnyPattern(self.filename), name)

    def _matches_without_file(self, mail: MatchInput) -> bool:
        damaged = any(map(self._matches_filename, mail.damaged_files))
        return not self.filename or damaged or mail.has_unreadable_files

    def evaluate_rules(self, mail: MatchInput) -> list[RuleResult]:
        """Evaluate every rule on `mail`, and suggest a fix for each that fails."""
        results = [self._evaluate_inbox(mail), self._evaluate_sender(mail)]
        if self.subject:
            results.append(self._evaluate_subject(mail))
        if self._is_empty_auto_reply(mail):
            results.append(_AUTO_REPLY_RESULT)
        if self.filename:
            results.append(self._evaluate_filename(mail))
        return results

    def _evaluate_inbox(self, mail: MatchInput) -> RuleResult:
        passed = mail.inbox in self.inbox
        fix = None if passed else {"inbox": [*self.inbox, mail.inbox]}
        return RuleResult(
            rule="inbox",
            passed=passed,
            expected=" or ".join(self.inbox),
            seen=mail.inbox,
            fix=fix,
            additive_fix=fix,
        )

    def _evaluate_sender(self, mail: MatchInput) -> RuleResult:
        passed = self.matches_sender(mail.sender)
        can_suggest = (
            not passed and mail.sender == mail.shown_sender
        )  # Never reveal a redacted one.
        return _build_rule_result(
            "sender",
            self.sender,
            passed=passed,
            actual=mail.shown_sender or "no single From address",
            addition=suggest_sender_pattern(self.sender, mail.sender) if can_suggest else None,
        )

    def _evaluate_subject(self, mail: MatchInput) -> RuleResult:
        passed = AnyPattern(self.subject).matches(mail.subject)
        can_suggest = not passed and mail.subject == mail.shown_subject
        return _build_rule_result(
            "subject",
            self.subject,
            passed=passed,
            actual=mail.shown_subject,
            addition=suggest_text_pattern(mail.subject) if can_suggest else None,
        )

    def _evaluate_filename(self, mail: MatchInput) -> RuleResult:
        names = [file.filename for file in mail.attachments]
        passed = bool(self._select_files(mail)) or self._matches_without_file(mail)
        names += [f"{name} (damaged)" for name in mail.damaged_files]
        if mail.has_unreadable_files:
            names.append("content that cannot be read")
        return _build_rule_result(
            "filename",
            self.filename,
            passed=passed,
            actual=", ".join(names) or "no attachment",
            addition=None
            if passed
            else suggest_filename_pattern(mail.attachments, reads_pdf=self.reads_pdf),
        )


def _build_rule_result(
    rule: str,
    patterns: Sequence[Pattern],
    *,
    passed: bool,
    actual: str,
    addition: dict[str, str] | None,
) -> RuleResult:
    result = RuleResult(rule, passed, " or ".join(map(str, patterns)), seen=actual, fix=None)
    if addition is None:
        return result
    additive_fix = {rule: [*(item.model_dump(exclude_none=True) for item in patterns), addition]}
    fix = additive_fix if rule == "sender" else {rule: addition}
    return replace(result, fix=fix, additive_fix=additive_fix)
