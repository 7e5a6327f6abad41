"""Errors about a row's role. Each shows the row, both readings, and keys for `advice` to try."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from mailtable_contracts.row_options import RowRule
from mailtable_tables.errors import CandidateFix, InvalidFileError, format_count
from mailtable_tables.layout.body import Body, BodyRow
from mailtable_tables.layout.cell_patterns import NUMBER, TEXT
from mailtable_tables.row_account import format_excerpt

MAX_RULE_TEXT_CHARS = 60
_MAX_PROPOSED_RULES = 10


def describe_row(row_number: int, cells: Sequence[str]) -> str:
    return f"Row {row_number} ({format_excerpt(cells)})"


def build_ambiguity_error(row: BodyRow, code: str, reading: str) -> InvalidFileError:
    """Build the error for a row that may be data, or may be `reading`."""
    message = f"{describe_row(row.number, row.cells)} may be data, or may be {reading}."
    return InvalidFileError(code, message, row.number)


def add_rule_candidates(body: Body, row: BodyRow, error: InvalidFileError) -> InvalidFileError:
    """Return `error` with a fix for each reading of `row`, and of the rows like it.

    This scans `body`, so call it once.
    """
    similar_rows = (
        other for other in body.rows if other.ambiguity and other.ambiguity.code == error.code
    )
    new_rules: list[RowRule] = []
    for each in (row, *islice(similar_rows, _MAX_PROPOSED_RULES)):
        if (rule := _build_rule(body, each)) not in new_rules:
            new_rules.append(rule)

    def add_rule(option: str) -> CandidateFix:
        rules: list[RowRule] = [*getattr(body.options, option), *new_rules]
        return CandidateFix({option: [each.model_dump(exclude_none=True) for each in rules]})

    skip_candidates = error.candidates or (add_rule("skip_rows"),)
    if error.code == "footnote":
        skip_candidates = (*error.candidates, add_rule("skip_rows"))
    if error.code == "second_table":
        skip_candidates = (CandidateFix({"footer": row.first_cell[:MAX_RULE_TEXT_CHARS]}),)
    return replace(error, candidates=(*skip_candidates, add_rule("keep_rows")))


def build_label_rules(body: Body, rows: Sequence[BodyRow]) -> list[dict[str, object]]:
    """Return `skip_rows` rules for the labels of `rows`, whatever their digits.

    Return none if a label is missing, too long or also in another row.
    """
    rules: list[dict[str, object]] = []
    excluded_rows = set(rows)
    for row in rows:
        indexes = [i for i in row.filled_indexes if row.kinds[i] is TEXT and body.get_header(i)]
        letter_counts = {i: sum(map(str.isalpha, row.cells[i])) for i in indexes}
        index = max(indexes, key=letter_counts.__getitem__, default=None)
        if index is None or len(row.cells[index]) > MAX_RULE_TEXT_CHARS:
            return []
        regex = re.sub("[0-9]+", "[0-9]+", _build_regex(row.cells[index]))
        rule: dict[str, object] = {"column": body.get_header(index), "regex": regex}
        if rule in rules:
            continue
        others = (each for each in body.rows if each.cells and each not in excluded_rows)
        is_shared = any(re.match(regex, other.cells[index]) for other in others)
        if is_shared or len(rules) == _MAX_PROPOSED_RULES:
            return []
        rules.append(rule)
    return rules


def build_mismatch_error(
    body: Body, row: BodyRow, expected_values: Mapping[int, float], row_count: int
) -> InvalidFileError:
    """`expected_values` has, by field index, the sums that `row` states differently."""
    index, expected = next(iter(expected_values.items()))
    header = None if row.is_malformed else body.get_header(index)
    subject = f"column {header}" if header else f"field {index + 1}"
    message = (
        f"{describe_row(row.number, row.cells)} reads as a total of "
        f"{format_count(row_count, 'row')}, but has {row.cells[index]} in {subject} where they "
        f"give {format_amount(expected)}. Either rows are missing or wrong, or the row is not "
        "their sum."
    )
    stated = row.get_amounts(body.decimal_mark)[index].value
    if row_count > 3 and stated and math.isclose(expected, 2 * stated):
        # With check_totals: false, the subtotals would load and double every sum.
        message += (
            " The rows give exactly twice the total, so they may include subtotals: "
            "set skip_rows to rules that match those."
        )
        return InvalidFileError("totals_mismatch", message, row.number)
    headers = [name for index in expected_values if (name := body.get_header(index))]
    candidates = [CandidateFix({"check_totals": False})]
    if header and len(headers) < row.kinds.count(NUMBER):
        names = [*body.options.non_additive_columns, *headers]
        candidates.insert(0, CandidateFix({"non_additive_columns": names}))
    return InvalidFileError("totals_mismatch", message, row.number, candidates=tuple(candidates))


def format_amount(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _build_rule(body: Body, row: BodyRow) -> RowRule:
    """Return a rule that matches `row`, and as few data rows as possible."""
    others = [other for other in body.rows if other is not row and other.cells]
    others = [other for other in others if not (other.role or other.ambiguity)]
    for index, kind in enumerate(row.kinds):
        header, cell = body.get_header(index), row.cells[index]
        if not header or (cell and kind is not TEXT):
            continue
        if any(other.cells[index] == cell for other in others if index < len(other.cells)):
            continue
        if cell:
            return RowRule(column=header, regex=_build_regex(cell))
        return RowRule(column=header, empty=True)
    return RowRule(regex=_build_regex(body.table.delimiter.join(row.cells)))


def _build_regex(text: str) -> str:
    escaped = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text[:MAX_RULE_TEXT_CHARS])
    return f"^{escaped}$" if len(text) <= MAX_RULE_TEXT_CHARS else f"^{escaped}"
