"""A bounded search for feed keys with which a refused file loads."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_tables.advice.candidates import build_text_candidate, list_candidates
from mailtable_tables.errors import CandidateFix, InvalidFileError

MAX_TRIALS = 12
# A file can have several faults, each of which needs a key.
MAX_CHAINED_FIXES = 3
# No trial starts after this, so the search costs at most this and one more read of the file.
SEARCH_TIMEOUT_SECONDS = 5

# Reads the whole file and returns its row count, or raises InvalidFileError.
Trial = Callable[[PipelineSpec], int]
_VALUE_CODES = ("bad_value", "mixed_formats")


@dataclass(frozen=True)
class VerifiedFix:
    # The first answers the original error; the others answer the errors that followed.
    steps: tuple[CandidateFix, ...]
    spec: PipelineSpec
    row_count: int


@dataclass
class SearchResult:
    fixes: list[VerifiedFix] = field(default_factory=list)
    trial_count: int = 0
    # Whether a limit ended the search before every candidate was tried.
    is_truncated: bool = False


def search_fixes(error: InvalidFileError, spec: PipelineSpec, run_trial: Trial) -> SearchResult:
    """Return the shortest working fix for each candidate, since each is a different reading."""
    search = _Search(run_trial)
    column = find_column(spec, error.column)
    if column and column.expression:  # Its error quotes the expression, not a cell.
        return search.result
    search.try_candidates(error, spec, list_candidates(error, column, spec.options))
    if not search.result.fixes and column and column.type != "text" and error.code in _VALUE_CODES:
        search.try_candidates(error, spec, [build_text_candidate(column)])
    return search.result


def may_have_fixes(error: InvalidFileError) -> bool:
    return bool(error.candidates) or error.code in (*_VALUE_CODES, "bad_row")


def find_column(spec: PipelineSpec, name: str | None) -> Column | None:
    return next((column for column in spec.columns if column.name == name), None)


class _Search:
    def __init__(self, run_trial: Trial) -> None:
        self._run_trial = run_trial
        self._deadline = time.monotonic() + SEARCH_TIMEOUT_SECONDS
        self.result = SearchResult()

    def try_candidates(
        self, error: InvalidFileError, spec: PipelineSpec, candidates: list[CandidateFix]
    ) -> None:
        """Search breadth first, so that every candidate is tried before any chain."""
        queue: deque[tuple[tuple[CandidateFix, ...], PipelineSpec, InvalidFileError]] = deque(
            ((candidate,), spec, error) for candidate in candidates
        )
        while queue:
            steps, base_spec, base_error = queue.popleft()
            if any(fix.steps[0] is steps[0] for fix in self.result.fixes):
                continue
            trial_spec = _apply_fix(base_spec, steps[-1])
            if trial_spec is None or trial_spec == base_spec:
                continue
            if self.result.trial_count >= MAX_TRIALS or time.monotonic() > self._deadline:
                self.result.is_truncated = True
                return
            self.result.trial_count += 1
            try:
                self.result.fixes.append(
                    VerifiedFix(steps, trial_spec, self._run_trial(trial_spec))
                )
            except InvalidFileError as next_error:
                if len(steps) < MAX_CHAINED_FIXES and _is_separate_fault(next_error, base_error):
                    column = find_column(trial_spec, next_error.column)
                    for candidate in list_candidates(next_error, column, trial_spec.options):
                        queue.append(((*steps, candidate), trial_spec, next_error))


def _is_separate_fault(error: InvalidFileError, previous: InvalidFileError) -> bool:
    """An ambiguity is the user's choice, so a chain must not settle it by taking the first fix."""
    is_ambiguous = error.code in ("ambiguous_value", "bad_encoding")
    is_same_cell = (error.row, error.column) == (previous.row, previous.column)
    # A row with a wrong field count is examined only once it has been padded.
    is_padded_row = previous.code == "bad_row" and error.code != "bad_row"
    return not is_ambiguous and (is_padded_row or not is_same_cell)


def _apply_fix(spec: PipelineSpec, fix: CandidateFix) -> PipelineSpec | None:
    """Return `spec` with the keys of `fix`, or None if a feed could not have them."""

    def update_column(column: Column) -> Column:
        if column.name != fix.column:
            return column
        return Column.model_validate(column.model_dump() | dict(fix.keys))

    try:
        if fix.column is None:
            values = {name: getattr(spec.options, name) for name in ReadOptions.model_fields}
            return replace(spec, options=ReadOptions.model_validate(values | dict(fix.keys)))
        return replace(
            spec,
            columns=list(map(update_column, spec.columns)),
            declared_columns=list(map(update_column, spec.declared_columns)),
        )
    except ValidationError:
        return None
