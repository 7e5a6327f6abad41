"""The sentences that propose verified fixes."""

import json
from dataclasses import replace

import polars as pl

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_tables.advice.search import Trial, VerifiedFix, find_column, search_fixes
from mailtable_tables.conversion.ambiguity import get_configured_convention
from mailtable_tables.conversion.column_group import ColumnGroup
from mailtable_tables.errors import CandidateFix, InvalidFileError, format_count, quote_value


def add_advice(error: InvalidFileError, spec: PipelineSpec, run_trial: Trial) -> InvalidFileError:
    """Return `error` with a sentence for each fix with which `run_trial` loads the file."""
    result = search_fixes(error, spec, run_trial)
    sentences = [_describe_fix(fix, error) for fix in result.fixes]
    if result.is_truncated:
        sentences.append(
            "The search for fixes reached its limit; try others with mailtable preview."
        )
    elif result.trial_count and not sentences:
        sentences.append("None of the usual feed keys loads the file.")
    return replace(
        error,
        message=" ".join([error.message, *sentences]),
        candidates=(),
        verified_fixes=tuple(fix.steps for fix in result.fixes),
    )


def _describe_fix(fix: VerifiedFix, error: InvalidFileError) -> str:
    keys_by_column: dict[str | None, dict[str, object]] = {}
    for step in fix.steps:
        keys_by_column.setdefault(step.column, {}).update(step.keys)
    settings = " and ".join(
        _describe_keys(CandidateFix(keys, name)) for name, keys in keys_by_column.items()
    )
    sentence = f"With {settings}, the file loads {format_count(fix.row_count, 'row')}"
    if error.code == "bad_value" and (reading := _read_value(error, fix.spec)):
        sentence += f" and this value is {reading}"
    return f"{sentence}."


def _describe_keys(fix: CandidateFix) -> str:
    keys = " and ".join(f"`{key}: {_format_yaml(value)}`" for key, value in fix.keys.items())
    return f"{keys} on column {fix.column}" if fix.column else keys


def _format_yaml(value: object) -> str:
    """JSON is YAML, but a plain word reads better without quotes."""
    is_word = isinstance(value, str) and value.isidentifier() and value.islower()
    if is_word and value not in ("true", "false", "null"):
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def _read_value(error: InvalidFileError, spec: PipelineSpec) -> str | None:
    """Return what `error.value` loads as under `spec`, unless that depends on other cells."""
    column = find_column(spec, error.column)
    if column is None or error.value is None:
        return None
    group = ColumnGroup(pl.DataFrame({column.name: [error.value]}), [column], spec.options)
    if group.text[0] is None:
        return "null"
    candidates = group.parse_cells(timestamps_as_text=True)
    readings = [
        candidates.finalize(values)[0] for values in (candidates.primary, candidates.alternate)
    ]
    convention = get_configured_convention(column, spec.options)
    values = set(readings if convention is None else [readings[convention]]) - {None}
    if len(values) != 1:
        return None
    return quote_value(values.pop()) if column.type == "text" else str(values.pop())
