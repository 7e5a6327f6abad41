"""Loads a file that has new or missing columns: by changing its feed, or as an exception."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mailtable_contracts.read_options import Column, ColumnType
from mailtable_core.context import Context
from mailtable_core.definitions.feed.policies import COLUMN_WAIVER_POLICIES
from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.crud import get_definition
from mailtable_core.operations.deliveries import DeliveryDetail, DeliverySummary, get_delivery
from mailtable_core.operations.repair.delivery_actions import waive_checks
from mailtable_core.operations.repair.feed_fixes import (
    FeedFix,
    FixPreview,
    apply_feed_fix,
    check_feed_fix,
    preview_feed_fix,
)
from mailtable_core.statuses import ReasonCode

ColumnFix = Literal["add", "deselect", "this_file"]


@dataclass(frozen=True)
class ColumnChoices:
    """By column name. By default, a new column is added as text, and a missing one is required."""

    types: Mapping[str, ColumnType] = field(default_factory=dict)
    # For a new column, the missing column that now has its header.
    renames: Mapping[str, str] = field(default_factory=dict)
    ignored: Collection[str] = ()  # New or missing columns that no later file loads.
    optional: Collection[str] = ()  # Added or missing columns that any file may lack.


async def plan_column_fix(ctx: Context, delivery_id: str, choices: ColumnChoices) -> FeedFix:
    """Return the change of the delivery's feed, without saving it."""
    detail = await _get_column_differences(ctx, delivery_id)
    feed = await get_definition(ctx, "feeds", detail.delivery.feed)
    keys = build_column_keys(feed.spec, _get_new_headers(detail), detail.missing_columns, choices)
    fix = FeedFix(feed.name, keys, delivery_id, feed.version)
    if feed.spec.get("on_bad_rows") == "skip" and {*choices.types.values()} - {"text"}:
        await _require_fitting_types(ctx, fix, delivery_id, choices)
    return fix


async def apply_column_fix(
    ctx: Context,
    delivery_id: str,
    fix: ColumnFix,
    types: Mapping[str, ColumnType],
    renames: Mapping[str, str],
) -> list[DeliverySummary]:
    """Apply `renames`, and `fix` to the other columns. Check, save, and retry the delivery."""
    if fix == "this_file":
        return [await load_without_column_checks(ctx, delivery_id)]
    detail = await _get_column_differences(ctx, delivery_id)
    ignored = [*_get_new_headers(detail), *detail.missing_columns] if fix == "deselect" else []
    choices = ColumnChoices(types=types, renames=renames, ignored=ignored)
    return await apply_feed_fix(ctx, await plan_column_fix(ctx, delivery_id, choices))


async def preview_without_column_checks(ctx: Context, delivery_id: str) -> FixPreview:
    """Only the result for the delivery's own file applies, because the feed does not change."""
    detail = await _get_column_differences(ctx, delivery_id)
    return await preview_feed_fix(ctx, _build_waiver_fix(detail), limit=1)


async def load_without_column_checks(ctx: Context, delivery_id: str) -> DeliverySummary:
    """Load this one file without its new columns, and with its missing columns empty."""
    detail = await _get_column_differences(ctx, delivery_id)
    await check_feed_fix(ctx, _build_waiver_fix(detail))
    return await waive_checks(ctx, delivery_id, _list_failed_checks(detail))


def build_column_keys(
    spec: Mapping[str, Any],
    new_headers: Mapping[str, str],
    missing_names: Collection[str],
    choices: ColumnChoices,
) -> dict[str, Any]:
    """Return the keys of `spec` that change. `new_headers` is by proposed column name."""
    columns = {column["name"]: dict(column) for column in spec["columns"]}
    headers = {name: Column.model_validate(column).headers for name, column in columns.items()}
    ignored = list(spec.get("ignore_columns", []))
    _validate_renames(choices.renames, new_headers, columns.keys() & missing_names)
    for name, header in new_headers.items():
        if any(header in known_headers for known_headers in headers.values()):
            continue  # The feed has gained the column since the file was held.
        if target := choices.renames.get(name):
            columns[target]["source"] = [*headers[target], header]
        elif name in choices.ignored:
            ignored.append(header)
        elif name in columns:
            raise PermanentError(f"The feed has gained a column {name}. Retry the delivery first.")
        else:
            columns[name] = {
                "name": name,
                "source": header,
                "type": choices.types.get(name, "text"),
            }
            if name in choices.optional:
                columns[name]["optional"] = True
    for name in missing_names:
        if name in choices.renames.values() or name not in columns:
            continue
        if name in choices.ignored:
            ignored.append(name)
        elif name in choices.optional:
            columns[name]["optional"] = True
    keys = {"columns": list(columns.values()), "ignore_columns": list(dict.fromkeys(ignored))}
    return {key: value for key, value in keys.items() if value != spec.get(key, [])}


def _validate_renames(
    renames: Mapping[str, str], new_names: Collection[str], missing_names: Collection[str]
) -> None:
    targets = list(renames.values())
    for name, target in renames.items():
        if name not in new_names or target not in missing_names:
            raise PermanentError(
                f"Cannot load {name} into column {target}. Name a new column of the file, and a "
                "column that the file lacks."
            )
        if targets.count(target) > 1:
            raise PermanentError(f"Only one of the file's headers can be column {target}.")


async def _require_fitting_types(
    ctx: Context, fix: FeedFix, delivery_id: str, choices: ColumnChoices
) -> None:
    """With `on_bad_rows: skip`, a type that does not fit rejects rows, and the file still loads."""
    text_fix = await plan_column_fix(ctx, delivery_id, replace(choices, types={}))
    typed = (await preview_feed_fix(ctx, fix, limit=1)).outcome
    as_text = (await preview_feed_fix(ctx, text_fix, limit=1)).outcome
    if typed and as_text and typed.rejected_row_count > as_text.rejected_row_count:
        types = ", ".join(f"{name} ({type_name})" for name, type_name in choices.types.items())
        raise PermanentError(
            f"Nothing was changed. Some of the file's values do not fit these types: {types}. "
            "Choose another type, or text."
        )


async def _get_column_differences(ctx: Context, delivery_id: str) -> DeliveryDetail:
    detail = await get_delivery(ctx, delivery_id, limit=0)
    if "retry" not in detail.actions or not _list_failed_checks(detail):
        raise PermanentError(f"Delivery {delivery_id[:8]} is not held for a new or missing column.")
    return detail


def _get_new_headers(detail: DeliveryDetail) -> dict[str, str]:
    new_columns = detail.contents.new_columns if detail.contents else []
    return {column.name: column.source for column in new_columns}


def _list_failed_checks(detail: DeliveryDetail) -> list[ReasonCode]:
    has_failed = {
        ReasonCode.NEW_COLUMN: bool(_get_new_headers(detail)),
        ReasonCode.MISSING_COLUMN: bool(detail.missing_columns),
    }
    return [code for code in has_failed if has_failed[code]]


def _build_waiver_fix(detail: DeliveryDetail) -> FeedFix:
    keys = dict(COLUMN_WAIVER_POLICIES[code] for code in _list_failed_checks(detail))
    return FeedFix(detail.delivery.feed, keys, detail.delivery.id)
