"""Tries a draft on a sample in the sandbox: inference, the grid, and the search for fixes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfo

from mailtable_console.api.previews import run_sandbox_job
from mailtable_console.auth.principal import Editor
from mailtable_console.mapping.draft import Inference, MappingDraft, MappingKeys
from mailtable_console.mapping.sample_file import KnownValue, SampleFile
from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import (
    PLACEHOLDER_ROUTING_KEYS,
    build_preview_spec,
)
from mailtable_core.definitions.feed.policies import LoadPolicies
from mailtable_core.definitions.validation import validate_definition
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.grid_result import GridPreview, PreviewFix

# A boolean, or text with a digit that is not a code such as P-1.
_TYPED_VALUE = re.compile(r"(?is)true|false|(?![a-z]\S*$).*\d.*")
_POLICY_KEYS = LoadPolicies.model_fields.keys() - MappingKeys.model_fields.keys()


@dataclass(frozen=True, kw_only=True)
class TrialResult:
    grid: GridPreview
    # Why the draft is not a valid feed. The grid then has cells, but no roles and no result.
    problems: Sequence[DefinitionProblem] = ()
    # The metadata columns whose values are placeholders, because the sample does not give them.
    unknown_names: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class MappingTrial:
    principal: Editor
    sample: SampleFile
    secrets: FileSecrets
    # The feed's keys besides those of the draft. They may be incomplete or invalid.
    other_keys: Mapping[str, Any]
    is_new_feed: bool
    # If set, the result is partial: its inferred values must not be put in the form.
    max_table_rows: int | None = None

    async def try_draft(
        self, draft: MappingDraft, inference: Inference, table_index: int
    ) -> tuple[MappingDraft, TrialResult]:
        """Return `draft` with inferred values, and its result."""
        if inference is Inference.TYPES and draft.keys.columns:
            # Inference takes several times as long as a preview, and most edits change no type.
            result = await self._preview_draft(draft.keys, table_index)
            if not _can_change_types(draft, result.grid):
                return draft, result
        error = None
        if not draft.keys.columns or (inference is Inference.LAYOUT and self.is_new_feed):
            draft, error = await self._infer_layout(draft)
        elif inference in (Inference.TYPES, Inference.COLUMNS):
            draft = await self._infer_columns(draft, inference)
        result = await self._preview_draft(draft.keys, table_index)
        if error and not draft.keys.columns:
            result = replace(result, grid=replace(result.grid, error=error))
        return draft, result

    async def _preview_draft(self, keys: MappingKeys, table_index: int) -> TrialResult:
        problems: Sequence[DefinitionProblem] = ()
        try:
            spec = self._build_spec(keys)
        except InvalidDefinitionsError as error:
            spec, problems = self._build_spec_without_columns(keys), error.problems
        unknown_names = [
            name
            for name in keys.metadata
            if name not in (*spec.sample_metadata, *spec.table_metadata, *spec.row_number_columns)
        ]
        grid = await self._run_job("preview_sample_grid", spec, table_index)
        return TrialResult(grid=grid, problems=problems, unknown_names=unknown_names)

    async def find_fixes(self, keys: MappingKeys) -> list[PreviewFix]:
        fixes: list[PreviewFix] = await self._run_job("find_sample_fixes", self._build_spec(keys))
        return fixes

    async def _infer_layout(
        self, draft: MappingDraft
    ) -> tuple[MappingDraft, InvalidFileError | None]:
        """Replace all inferred values. After an error, only the entered ones remain."""
        entered = draft.remove_inferred_keys()
        if entered.keys.generated_names and entered.keys.columns:
            # Only the present columns say which headers the entered reshaping applies to.
            return await self._infer_columns(draft, Inference.COLUMNS), None
        if self.sample.filename.lower().endswith(".pdf"):  # A PDF is read only on request.
            entered = entered.add_inferred_keys({"format": "pdf"})
        try:
            spec = self._build_spec_without_columns(entered.keys)
            preview = await self._run_job("infer_sample_feed", spec)
        except InvalidFileError as error:
            return entered.merge_columns([]), error
        return entered.add_inferred_keys(preview.options).merge_columns(preview.columns), None

    async def _infer_columns(self, draft: MappingDraft, inference: Inference) -> MappingDraft:
        try:
            columns = await self._run_job("infer_sample_columns", self._build_spec(draft.keys))
        except (InvalidFileError, InvalidDefinitionsError):
            return draft  # The preview reports the same error.
        if inference is Inference.TYPES:
            return draft.update_types(columns)
        return draft.merge_columns(columns)

    async def _run_job(self, job_name: str, *args: Any) -> Any:
        return await run_sandbox_job(self.principal, job_name, self.sample, *args)

    def _build_spec_without_columns(self, keys: MappingKeys) -> PipelineSpec:
        return PipelineSpec(
            options=keys.read_options, secrets=self.secrets, max_table_rows=self.max_table_rows
        )

    def _build_spec(self, keys: MappingKeys) -> PipelineSpec:
        if not keys.columns:
            return self._build_spec_without_columns(keys)
        included_keys = set(_POLICY_KEYS)
        if self.other_keys.get("key") or self.other_keys.get("period"):
            included_keys |= {"mode", "key", "period"}
        spec = {key: value for key, value in self.other_keys.items() if key in included_keys}
        feed = validate_definition(
            "feeds", "draft", spec | keys.dump_keys() | PLACEHOLDER_ROUTING_KEYS, None
        )
        assert isinstance(feed, Feed)
        preview_spec = build_preview_spec(feed, self.secrets)
        sample_metadata = dict(preview_spec.sample_metadata)
        for name, source in feed.metadata.items():
            if source.source_field in self.sample.mail_fields:
                with suppress(ValueError):  # The subject may be masked or truncated.
                    value = source.compute_value(
                        self.sample.mail_fields, ZoneInfo(feed.file_timezone)
                    )
                    sample_metadata[name] = KnownValue(value)
        return replace(
            preview_spec, sample_metadata=sample_metadata, max_table_rows=self.max_table_rows
        )


def _can_change_types(draft: MappingDraft, grid: GridPreview) -> bool:
    """Return whether an inferred type may be wrong, judging by the error and the shown rows."""
    for index, column in enumerate(grid.result_columns):
        if not draft.has_inferred_type(column):
            continue
        values = [str(row.values[index]) for row in grid.result_rows if row.values[index]]
        typed_count = sum(bool(_TYPED_VALUE.fullmatch(value)) for value in values)
        if grid.error or (column.type == "text" and typed_count * 2 >= len(values)):
            return True
    return False
