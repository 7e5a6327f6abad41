"""File previews. The file stays in memory, and is parsed in a sandbox."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query
from pydantic import Field, Json, ValidationError

from mailtable_console.auth.principal import AsEditor, Editor
from mailtable_console.mapping.sample_file import SampleFile
from mailtable_console.mapping.samples import load_message_part
from mailtable_console.web.pagination import Limit
from mailtable_console.web.request_body import RAW_UPLOAD, RawUpload
from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_core.definitions.errors import (
    DefinitionProblem,
    InvalidDefinitionsError,
    convert_validation_error,
)
from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_core.definitions.feed.pipeline_spec import build_preview_spec, resolve_file_secrets
from mailtable_core.definitions.feed.transform_rules import parse_expressions
from mailtable_core.operations.definitions.effective_feed import get_effective_feed
from mailtable_tables.errors import NotTabularError
from mailtable_tables.previews.result import Preview

router = APIRouter(tags=["samples"])

_FEED_DESCRIPTION = "Read as this feed does."
_SPEC_DESCRIPTION = (
    "Feed keys to read with, such as `sheet` or `columns`. Without columns, they are inferred."
)


class PreviewOptions(ReadOptions, frozen=True, extra="ignore"):
    columns: tuple[Column, ...] = ()
    file_password: str = Field("", repr=False)
    pgp_key: str = Field("", repr=False)
    pgp_signer: str = Field("", repr=False)


@router.post("/preview", **RAW_UPLOAD)
async def preview_upload(
    principal: AsEditor,
    data: RawUpload,
    filename: str = "sample",
    feed: Annotated[str | None, Query(description=_FEED_DESCRIPTION)] = None,
    spec: Annotated[Json[Any] | None, Header(alias="X-Spec", description=_SPEC_DESCRIPTION)] = None,
    limit: Limit = 20,
) -> Preview:
    """Return the columns and first rows of the file in the body.

    With `payload: body` in the feed or the spec, a file named *.eml is read as a message.
    """
    is_message = filename.lower().endswith(".eml")
    if is_message and not await _has_body_payload(principal, feed, spec):
        raise NotTabularError(
            "not_a_table",
            "The file is an email message. Upload its attachment or the file that it links to, "
            "or set payload to body for a table in the body.",
        )
    sample = SampleFile(filename=filename, content=data, part=BODY_PART if is_message else None)
    return await _run_preview(principal, sample, feed_name=feed, overrides=spec or {}, limit=limit)


@router.post("/messages/{message_id}/parts/{part}/preview")
async def preview_attachment(
    principal: AsEditor,
    message_id: str,
    part: int,
    feed: Annotated[str | None, Body(description=_FEED_DESCRIPTION)] = None,
    spec: Annotated[dict[str, Any] | None, Body(description=_SPEC_DESCRIPTION)] = None,
    limit: Limit = 20,
) -> Preview:
    """Return the columns and first rows of a message's attachment. Part -2 is its body."""
    sample = await load_message_part(principal, message_id, part)
    return await _run_preview(principal, sample, feed_name=feed, overrides=spec or {}, limit=limit)


async def run_sandbox_job(principal: Editor, job_name: str, *args: Any) -> Any:
    """Return the one result of a function in `preview_jobs`."""
    job = principal.request.app.state.sandbox.run(job_name, *args)
    [result] = [result async for result in job]
    return result


async def _has_body_payload(principal: Editor, feed_name: str | None, overrides: Any) -> bool:
    if isinstance(overrides, Mapping) and "payload" in overrides:
        return bool(overrides["payload"] == "body")
    feed = (await principal.ctx.get_catalog()).feeds.get(feed_name or "")
    return feed is not None and feed.payload == "body"


async def _run_preview(
    principal: Editor,
    sample: SampleFile,
    *,
    feed_name: str | None,
    overrides: Any,
    limit: int,
) -> Preview:
    if feed_name:
        spec = await _load_feed_spec(principal, feed_name)
    else:
        spec = PipelineSpec(options=ReadOptions())
    spec = _apply_overrides(spec, overrides)
    preview: Preview = await run_sandbox_job(principal, "preview_sample", sample, spec, limit)
    return preview


async def _load_feed_spec(principal: Editor, feed_name: str) -> PipelineSpec:
    feed = await get_effective_feed(principal.ctx, feed_name)
    return build_preview_spec(feed, resolve_file_secrets(feed, principal.ctx.cipher))


def _apply_overrides(spec: PipelineSpec, overrides: Any) -> PipelineSpec:
    defaults = dict(spec.options) | {
        "file_password": spec.secrets.password or "",
        "pgp_key": spec.secrets.pgp_key or "",
        "pgp_signer": spec.secrets.pgp_signer or "",
    }
    keys = {**defaults, **overrides} if isinstance(overrides, Mapping) else overrides
    try:
        request = PreviewOptions.model_validate(keys)
    except ValidationError as error:
        raise InvalidDefinitionsError(convert_validation_error(error, PreviewOptions, ())) from None
    options = ReadOptions(**request.model_dump(include=set(ReadOptions.model_fields)))
    secrets = FileSecrets(
        password=request.file_password or None,
        pgp_key=request.pgp_key or None,
        pgp_signer=request.pgp_signer or None,
    )
    if "columns" in overrides:  # The feed's rules refer to its own columns, so they do not apply.
        try:
            expressions = parse_expressions(request.columns, metadata_columns=())
        except ValueError as error:
            raise InvalidDefinitionsError([DefinitionProblem(("columns",), str(error))]) from None
        return PipelineSpec(
            options=options, secrets=secrets, columns=request.columns, expressions=expressions
        )
    return replace(spec, options=options, secrets=secrets)
