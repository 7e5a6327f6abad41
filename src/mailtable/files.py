"""Reading a local file in a sandbox, with the same pipeline as the loader."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from mailtable.runtime.blocking import run_in_thread
from mailtable.runtime.parser_modules import DATA_FRAME_MODULE, INFERENCE_MODULE, PREVIEW_MODULE
from mailtable_tables.errors import build_rejected_row_error, format_count
from mailtable_tables.sandbox.pool import Sandbox

if TYPE_CHECKING:
    import polars as pl

    from mailtable_contracts.pipeline_spec import PipelineSpec
    from mailtable_tables.previews.result import Preview
    from mailtable_tables.report import FileReport

_INACTIVITY_TIMEOUT_SECONDS = 900


def read_file(
    path: str | os.PathLike[str],
    feed: str | Mapping[str, Any] | None = None,
    *,
    definitions: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Return the typed rows that mailtable would load from the file at `path`.

    The file is parsed in a child process. The call blocks, also under a running event loop.

    Args:
        path: A data file or an archive, in any format that a feed reads.
        feed: A feed's name, or a mapping of feed keys such as `sheet` and `columns`. Without
            `columns`, the names and types are inferred.
        definitions: The definitions file or directory that has the feed named `feed`.
            By default, the feed is read from the installation that MAILTABLE_* configure.

    Raises:
        InvalidFileError: The loader would hold the file. `code`, `row` and `column` give the cause.
        MailtableError: `feed` is unknown or invalid.
        OSError: `path` cannot be read.

    Warns:
        UserWarning: The feed has `on_bad_rows: skip`, and rows were rejected.
    """
    if not isinstance(feed, str | Mapping | None):
        raise TypeError(f"feed must be a name or a mapping of keys, not {type(feed).__name__}.")
    if definitions is not None and not isinstance(feed, str):
        raise TypeError("definitions needs feed to be the name of a feed.")
    file_path = Path(path).expanduser()
    definitions_path = None if definitions is None else Path(definitions).expanduser()

    async def read_rows() -> tuple[pl.DataFrame, FileReport]:
        from mailtable.file_specs import build_file_spec

        spec = await build_file_spec({} if feed is None else feed, definitions_path)
        result = await _run_job(DATA_FRAME_MODULE, "run_data_frame_job", file_path, spec)
        return cast("tuple[pl.DataFrame, FileReport]", result)

    rows, report = run_in_thread(read_rows)
    if report.rejected_rows:
        first = report.rejected_rows[0]
        example = build_rejected_row_error(
            first.row_number, first.column, first.value, first.reason
        )
        count = format_count(report.rejected_row_count, "bad row")
        warnings.warn(f"Skipped {count} of {file_path.name}. {example}", stacklevel=2)
    return rows


async def preview_file(
    path: Path, spec: PipelineSpec, *, limit: int | None = None, as_text: bool = False
) -> Preview:
    """Return the first `limit` rows of `path`.

    Raise InvalidFileError if it is invalid for `spec`.
    """
    return cast(
        "Preview", await _run_job(PREVIEW_MODULE, "run_preview_job", path, spec, limit, as_text)
    )


async def infer_file(path: Path, spec: PipelineSpec, *, as_text: bool = False) -> Preview:
    """Return the columns and `options` of a feed for files like `path`."""
    return cast(
        "Preview", await _run_job(INFERENCE_MODULE, "run_inference_job", path, spec, as_text)
    )


async def _run_job(module_name: str, job_name: str, path: Path, *arguments: object) -> object:
    sandbox = Sandbox(module_name, 1, _INACTIVITY_TIMEOUT_SECONDS)
    try:
        await sandbox.start_worker()
        job = sandbox.run(job_name, path.read_bytes(), path.name, *arguments)
        results = [result async for result in job]
        return results[0]
    finally:
        await sandbox.close()
