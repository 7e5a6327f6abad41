"""Selection among a workbook's sheets, an HTML page's tables or a JSON document's arrays."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from mailtable_contracts.read_options import Column
from mailtable_contracts.transform_options import SheetExclusion, SheetSelector
from mailtable_tables.column_names import normalize_header
from mailtable_tables.errors import CandidateFix, HeaderError, InvalidFileError
from mailtable_tables.formats.base import ReadContext, Sheet
from mailtable_tables.frames.chunks import estimate_cell_count
from mailtable_tables.header_matching import match_header
from mailtable_tables.table import Table

_SUMMARY_SHEET = re.compile(
    r"(?i)\b(?:summary|totals?|overview|all|consolidated|combined|gesamt)\b"
)


def select_tables(sheets: Sequence[Sheet], context: ReadContext) -> list[Table]:
    sheet_names = [sheet.name for sheet in sheets if sheet.name]
    # A feed that sets `sheet` still accepts a CSV file, which has no named sheets.
    selector = context.options.sheet if sheet_names else None
    candidates = _filter_sheets(sheets, selector)
    tables, header_errors = [], []
    for sheet in candidates:
        try:
            table = sheet.load_table()
        except InvalidFileError as error:
            # A header error on a cover sheet must not fail the data sheet next to it.
            if selector is not None or error.code not in ("no_header", "second_header"):
                raise
            header_errors.append((sheet.name, error))
            continue
        if table:
            table.sheet = sheet.name
            table.sheet_names = sheet_names
            tables.append(table)
    if header_errors and not (tables and context.columns):
        _raise_largest_error(header_errors, tables)
    if selector is None and tables and len(tables) + len(header_errors) > 1:
        table = _select_best_table(tables, context.columns)
        skipped_count = len(tables) + len(header_errors) - 1
        table.add_note(f"Read sheet {table.sheet!r} and skipped {skipped_count} more.")
        return [table]
    if tables and isinstance(selector, tuple | SheetExclusion):
        skipped_names = [sheet.name for sheet in sheets if sheet not in candidates]
        if skipped_names:
            tables[0].add_note(f"Skipped these sheets: {', '.join(skipped_names)}.")
        elif isinstance(selector, SheetExclusion):
            tables[0].add_note("sheet.exclude matches no sheet, so every sheet was read.")
    return tables


def _raise_largest_error(
    errors: Sequence[tuple[str, InvalidFileError]], tables: Sequence[Table]
) -> None:
    """Raise the error of the largest sheet in `errors`, unless one of `tables` is far larger."""

    def get_size(error: InvalidFileError) -> float:
        return (error.cell_count if isinstance(error, HeaderError) else None) or math.inf

    name, error = max(errors, key=lambda pair: get_size(pair[1]))
    if any(_rank_by_size(table) > (True, 2 * get_size(error)) for table in tables):
        return
    if len(errors) + len(tables) == 1:
        raise error
    # The keys describe this sheet only.
    candidates = tuple(CandidateFix({"sheet": name, **each.keys}) for each in error.candidates)
    raise replace(error, message=f"Sheet {name!r}: {error.message}", candidates=candidates)


def _filter_sheets(sheets: Sequence[Sheet], selector: SheetSelector | None) -> list[Sheet]:
    """Return the selected sheets in the file's order. Every listed pattern must match one."""
    visible_sheets = [sheet for sheet in sheets if not sheet.is_hidden]
    if selector is None:
        return visible_sheets
    sheet_names = [sheet.name for sheet in sheets]
    if isinstance(selector, SheetExclusion):
        excluded = {s.name for pattern in selector.exclude for s in _match_sheets(sheets, pattern)}
        if remaining := [sheet for sheet in visible_sheets if sheet.name not in excluded]:
            return remaining
        message = f"sheet.exclude matches every sheet: {', '.join(sheet_names)}. Exclude fewer."
        raise InvalidFileError("no_sheet", message)
    selected_names = set()
    for pattern in selector if isinstance(selector, tuple) else [selector]:
        if not (matches := _match_sheets(sheets, pattern)):
            message = (
                f"No sheet matches sheet={pattern!r}. "
                f"Set sheet to one of: {', '.join(sheet_names)}."
            )
            raise InvalidFileError("no_sheet", message)
        selected_names |= {sheet.name for sheet in matches}
    return [sheet for sheet in sheets if sheet.name in selected_names]


def _match_sheets(sheets: Sequence[Sheet], selector: int | str) -> list[Sheet]:
    visible_sheets = [sheet for sheet in sheets if not sheet.is_hidden]
    if selector == "all":
        return visible_sheets
    if isinstance(selector, int):
        # YAML parses a sheet name such as 2026 as an integer.
        by_name = [sheet for sheet in sheets if sheet.name == str(selector)]
        return visible_sheets[selector - 1 : selector] or by_name
    pattern = selector.strip().casefold()
    if exact_matches := [sheet for sheet in sheets if sheet.name.strip().casefold() == pattern]:
        return exact_matches
    return [sheet for sheet in visible_sheets if fnmatchcase(sheet.name.casefold(), pattern)]


def _select_best_table(tables: list[Table], columns: Sequence[Column]) -> Table:
    """Return the table that has the most of `columns`, or the largest if `columns` is empty."""
    if columns:
        scores = [len(match_header(table, columns).header_indexes) for table in tables]
        top_score = max(scores)
        if top_score == 0:
            return tables[0]
        best = [table for table, score in zip(tables, scores, strict=True) if score == top_score]
    else:
        largest = max(tables, key=_rank_by_size)
        headers = set(map(normalize_header, largest.header))
        best = [table for table in tables if set(map(normalize_header, table.header)) == headers]
    if len(best) > 1:
        names = ", ".join(table.sheet for table in best)
        message = (
            f"Several sheets match: {names}. Set sheet to one of them, a list, a glob, "
            "all, or {exclude: [...]}."
        )
        selector = _propose_selector([table.sheet for table in best], best[0].sheet_names)
        raise InvalidFileError(
            "several_sheets", message, candidates=(CandidateFix({"sheet": selector}),)
        )
    return best[0]


def _propose_selector(matching_names: Sequence[str], sheet_names: Sequence[str]) -> object:
    """Return a value of `sheet` for the matching sheets, without those that sum up the others."""
    data_names = [name for name in matching_names if not _SUMMARY_SHEET.search(name)]
    excluded_names = [name for name in sheet_names if name not in (data_names or matching_names)]
    return {"exclude": excluded_names} if excluded_names else "all"


def _rank_by_size(table: Table) -> tuple[bool, int]:
    column_count = len(table.header)
    try:
        cell_count = sum(estimate_cell_count(chunk, column_count) for chunk in table.iter_chunks())
    except InvalidFileError:
        # A totals-row error marks the data sheet. Select it, so that reading reports the error.
        cell_count = 2**62
    return column_count > 1 and cell_count > 0, cell_count
