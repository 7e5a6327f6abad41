"""Selects the attachments that a feed receives, by their names alone."""

from collections.abc import Sequence

from mailtable_contracts import file_names
from mailtable_contracts.messages import File
from mailtable_contracts.pipeline_spec import TextMatcher


def select_attachments(
    attachments: Sequence[File],
    pattern: TextMatcher | None,
    *,
    can_decrypt: bool,
    opens_archives: bool,
) -> tuple[File, ...]:
    """Return the attachments that match the `filename` rule `pattern`, or may contain a match.

    Senders add encrypted, compressed and nameless copies of a report. Such a file is therefore
    selected only if no plain attachment is, so that the report does not load twice.
    """

    def is_name_match(file: File) -> bool:
        return not file.recovered and (pattern is None or pattern.matches(file.filename))

    def is_candidate(file: File) -> bool:
        if pattern is None or file_names.matches_unwrapped_name(pattern, file.filename):
            return True
        return opens_archives and file_names.is_container_name(file.filename)

    def is_selected(file: File) -> bool:
        if file_names.is_envelope_name(file.filename):
            return True
        if not has_plain_match:
            return is_candidate(file)
        if file_names.is_openpgp_name(file.filename):
            return can_decrypt and is_candidate(file)
        return is_name_match(file)

    has_plain_match = any(
        is_name_match(file) and file_names.is_data_name(file.filename) for file in attachments
    )
    return tuple(filter(is_selected, attachments))
