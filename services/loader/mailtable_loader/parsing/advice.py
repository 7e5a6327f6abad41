"""Verified fixes for the files of a batch that will be held."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_loader.parsing.job import ParseInput, ParseReport
from mailtable_loader.parsing.message_files import FileExtractor
from mailtable_tables.errors import InvalidFileError

# Held files must not delay the others in their batch for long.
BATCH_ADVICE_TIMEOUT_SECONDS = 5


def add_verified_fixes(
    spec: PipelineSpec, inputs: Iterable[ParseInput], reports: Mapping[str, ParseReport]
) -> None:
    """Add to each report's first error the feed keys with which its file can be read."""
    deadline = time.monotonic() + BATCH_ADVICE_TIMEOUT_SECONDS
    for parse_input in inputs:
        report = reports[parse_input.delivery_id]
        error = report.error or next(iter(report.integrity_errors), None)
        if error is None:
            continue
        from mailtable_tables.advice.search import may_have_fixes

        if not may_have_fixes(error):
            continue
        if time.monotonic() < deadline:
            error = _find_fixes(spec, parse_input, error)
        else:
            hint = "Run mailtable preview --feed on the file to search for a fix."
            error = replace(error, message=f"{error.message} {hint}")
        if report.error:
            report.error = error
        else:
            report.integrity_errors[0] = error


def _find_fixes(
    spec: PipelineSpec, parse_input: ParseInput, error: InvalidFileError
) -> InvalidFileError:
    from mailtable_tables.previews.runner import preview_content

    try:
        extractor = FileExtractor(parse_input.content, spec.options)
        content, filename, encoding = extractor.extract_file(parse_input)
        if isinstance(content, bytes):  # Each trial would read a file on disk completely.
            preview_content(content, filename, spec, limit=0, declared_encoding=encoding)
    except InvalidFileError as advised_error:
        # A preview cannot reproduce an error that the destination's columns caused.
        if advised_error.message.startswith(error.message):
            return advised_error
    return error
