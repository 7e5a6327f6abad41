"""Extracts the files that deliveries refer to from a raw message."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.mime import extract_attachments
from mailtable_core.mime.part import MalformedMessageError, MimePart
from mailtable_core.statuses import ReasonCode
from mailtable_loader.parsing.job import ParseInput
from mailtable_tables.errors import InvalidFileError


class ExtractedFile(NamedTuple):
    content: bytes | Path
    filename: str
    declared_encoding: str | None = None


class FileExtractor:
    """Serves the inputs that share `content`, so that a message is split only once."""

    def __init__(self, content: bytes | Path, options: ReadOptions) -> None:
        self._content = content
        self._options = options

    def extract_file(self, parse_input: ParseInput) -> ExtractedFile:
        if parse_input.attachment_index is None:
            return ExtractedFile(self._content, parse_input.filename)
        assert isinstance(self._content, bytes)
        if parse_input.attachment_index < 0:  # BODY_PART, whose module is slow to import.
            from mailtable_core.mime.body_table import extract_body_file

            try:
                file = extract_body_file(
                    self._content, self._options, is_trusted_forward=parse_input.is_trusted_forward
                )
                return ExtractedFile(*file)
            except MalformedMessageError as error:
                raise InvalidFileError(ReasonCode.NO_FILE, str(error)) from None
        attachment = self._attachments[parse_input.attachment_index]
        return ExtractedFile(attachment.content, attachment.filename, attachment.declared_encoding)

    @cached_property
    def _attachments(self) -> list[MimePart]:
        assert isinstance(self._content, bytes)
        return extract_attachments(self._content)
