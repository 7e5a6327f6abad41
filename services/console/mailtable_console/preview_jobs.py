"""The functions that the console's sandbox runs on a sample."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mailtable_console.mapping.sample_file import SampleFile
from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column
from mailtable_core.mime import extract_attachments
from mailtable_core.mime.body_table import extract_body_file
from mailtable_core.mime.part import MalformedMessageError
from mailtable_core.statuses import ReasonCode
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.parse_cache import ParseCache, compute_once
from mailtable_tables.previews.feed_inference import infer_feed
from mailtable_tables.previews.grid import infer_mapped_columns, preview_grid
from mailtable_tables.previews.grid_result import GridPreview, PreviewFix
from mailtable_tables.previews.result import Preview
from mailtable_tables.previews.runner import list_verified_fixes, preview_content

# A worker runs one job at a time, and consecutive jobs usually read the same sample.
_parse_cache = ParseCache()


class _SampleContent(NamedTuple):
    content: bytes
    filename: str
    declared_encoding: str | None = None


def preview_sample(sample: SampleFile, spec: PipelineSpec, limit: int) -> Iterator[Preview]:
    with _open_sample(sample, spec) as (content, filename, encoding):
        yield preview_content(content, filename, spec, limit, declared_encoding=encoding)


def preview_sample_grid(
    sample: SampleFile, spec: PipelineSpec, table_index: int
) -> Iterator[GridPreview]:
    try:
        with _open_sample(sample, spec) as (content, filename, encoding):
            yield preview_grid(
                content, filename, spec, table_index=table_index, declared_encoding=encoding
            )
    except InvalidFileError as error:
        yield GridPreview(error=error)


def infer_sample_feed(sample: SampleFile, spec: PipelineSpec) -> Iterator[Preview]:
    with _open_sample(sample, spec) as (content, filename, encoding):
        if spec.options.encoding or not encoding:
            yield infer_feed(content, filename, spec)
            return
        # The charset of this MIME part is needed to read it, but must not become the feed's.
        options = spec.options.model_copy(update={"encoding": encoding})
        preview = infer_feed(content, filename, replace(spec, options=options))
        yield replace(preview, options=preview.options | {"encoding": None})


def infer_sample_columns(sample: SampleFile, spec: PipelineSpec) -> Iterator[list[Column]]:
    with _open_sample(sample, spec) as (content, filename, encoding):
        yield infer_mapped_columns(content, filename, spec, declared_encoding=encoding)


def find_sample_fixes(sample: SampleFile, spec: PipelineSpec) -> Iterator[list[PreviewFix]]:
    with _open_sample(sample, spec) as (content, filename, encoding):
        yield list_verified_fixes(content, filename, spec, declared_encoding=encoding)


@contextmanager
def _open_sample(sample: SampleFile, spec: PipelineSpec) -> Iterator[_SampleContent]:
    with _parse_cache.activate(sample.content, is_partial=bool(spec.max_table_rows)):
        yield _extract_content(sample, spec)


def _extract_content(sample: SampleFile, spec: PipelineSpec) -> _SampleContent:
    if sample.part is None:
        return _SampleContent(sample.content, sample.filename)
    if sample.part >= 0:
        attachments = compute_once("attachments", partial(extract_attachments, sample.content))
        attachment = attachments[sample.part]
        return _SampleContent(attachment.content, attachment.filename, attachment.declared_encoding)
    try:
        body = extract_body_file(
            sample.content, spec.options, is_trusted_forward=sample.is_trusted_forward
        )
    except MalformedMessageError as error:
        raise InvalidFileError(ReasonCode.NO_FILE, str(error)) from None
    return _SampleContent(body.content, body.filename)
