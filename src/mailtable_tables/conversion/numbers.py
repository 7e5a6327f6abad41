"""Vectorized parsing of numbers, both with a decimal point and with a decimal comma."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

import polars as pl

from mailtable_contracts.read_options import Column
from mailtable_tables.conversion.number_notations import (
    PLAIN_NUMBER,
    NormalizedNumbers,
    normalize_numbers,
)
from mailtable_tables.conversion.series import (
    ParseCandidates,
    mask_values,
    replace_literal,
    transform_masked,
)

ZERO_PADDED_NUMBER = r"^\s*[-+]?0[0-9]"
# Needs no normalizing, and is already the value with a decimal point.
_CANONICAL_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?$"
# A canonical number that is invalid with a decimal comma, unlike 12 and 1.234.
_DECIMAL_POINT_PROOF = r"\.(?:[0-9]{1,2}|[0-9]{4,})$"
_SCIENTIFIC_NUMBER = r"^-?[0-9]+(?:[.,][0-9]+)?[eE][-+]?0*[0-9]{1,3}$"
# Ungrouped, in thousands, or in lakhs and crores. G is a placeholder for the group separator.
_INTEGER_PART = r"[0-9]+|[1-9][0-9]{0,2}(?:G[0-9]{3})+|[1-9][0-9]?(?:G[0-9]{2})+G[0-9]{3}"
_DECIMAL_POINT_NUMBER = rf"^-?(?:{_INTEGER_PART.replace('G', ',')})(?:\.[0-9]+)?$"
_DECIMAL_COMMA_NUMBER = rf"^-?(?:{_INTEGER_PART.replace('G', '[.]')})(?:,[0-9]+)?$"


def parse_numbers(
    text: pl.Series,
    typed_mask: pl.Series | None,
    column: Column,
    find_proofs: Callable[[pl.Series, str], pl.Series | None],
) -> ParseCandidates:
    """Decimals stay text, such as -12.50, because Polars' Decimal type would round them.

    `find_proofs` takes the cells and a pattern, and returns `ParseCandidates.proof_indexes`.
    """
    finalize = partial(_cast_numbers, column_type=column.type)
    if column.implied_decimals:
        numbers = _insert_decimal_point(text, column.implied_decimals)
        return ParseCandidates(numbers, numbers, finalize)
    if column.leading_zeros == "reject":
        is_padded = text.str.contains(ZERO_PADDED_NUMBER)
        text = mask_values(text, keep=~is_padded) if is_padded.any() else text
    if column.type == "integer":
        integers = text.cast(pl.Int64, strict=False)
        if integers.null_count() == text.null_count():
            return ParseCandidates(integers, integers)
    is_typed = is_unambiguous = None if typed_mask is None else typed_mask.fill_null(False)
    normalized = NormalizedNumbers(text, is_percentage=None, notations={})
    # The first cell saves most columns with a decimal comma a pass.
    is_canonical = "," not in str(text.first()) and text.str.contains(_CANONICAL_NUMBER).all()
    if is_canonical and not column.percent:
        if is_typed is None:
            if (proof_indexes := find_proofs(text, _DECIMAL_POINT_PROOF)) is not None:
                return ParseCandidates(text, text, finalize, proof_indexes=proof_indexes)
        elif (is_typed | text.is_null()).all():
            return ParseCandidates(text, text, finalize)
    if not is_canonical and (needs_normalizing := ~text.str.contains(PLAIN_NUMBER)).any():
        normalized = normalize_numbers(text, needs_normalizing)
        text = normalized.text
        is_scientific = text.str.contains(_SCIENTIFIC_NUMBER).fill_null(False)
        if is_scientific.any():
            expand = partial(_expand_exponents, column_type=column.type)
            text = transform_masked(text, is_scientific, expand)
            is_unambiguous = is_scientific if is_typed is None else is_typed | is_scientific
    if column.percent or normalized.is_percentage is not None:
        text = _mask_unexpected_scale(text, normalized.is_percentage, is_typed, column.percent)
    with_point = text
    if not is_canonical:
        with_point = mask_values(text, keep=text.str.contains(_DECIMAL_POINT_NUMBER))
        with_point = replace_literal(with_point, ",", "")
    with_comma = mask_values(text, keep=text.str.contains(_DECIMAL_COMMA_NUMBER))
    with_comma = replace_literal(replace_literal(with_comma, ".", ""), ",", ".")
    if is_unambiguous is not None:
        has_exponent = text.str.contains(_SCIENTIFIC_NUMBER).fill_null(False)
        with_point = text.zip_with(is_unambiguous & has_exponent, with_point)
        with_comma = with_point.zip_with(is_unambiguous, with_comma)
    if normalized.is_percentage is not None:
        with_point = _divide_percentages(with_point, normalized.is_percentage, is_typed)
        with_comma = _divide_percentages(with_comma, normalized.is_percentage, is_typed)
    return ParseCandidates(with_point, with_comma, finalize, normalized.notations)


def _insert_decimal_point(text: pl.Series, decimal_count: int) -> pl.Series:
    """Return null for a cell that is not only digits and a sign: its scale is unknown."""
    text = text.str.strip_chars()
    text = mask_values(text, keep=text.str.contains("^[-+]?[0-9]+$|^[0-9]+[-+]$"))
    digits = text.str.strip_chars("+-").str.strip_chars_start("0").str.zfill(decimal_count + 1)
    numbers = digits.str.head(-decimal_count) + "." + digits.str.tail(decimal_count)
    is_negative = text.str.contains("-", literal=True).fill_null(False)
    return ("-" + numbers).zip_with(is_negative, numbers)


def _mask_unexpected_scale(
    text: pl.Series, is_percentage: pl.Series | None, is_typed: pl.Series | None, percent: bool
) -> pl.Series:
    """Text has a percent sign exactly if `percent` is set. Typed cells and zeros are certain."""
    is_valid = pl.repeat(False, len(text), eager=True) if is_percentage is None else is_percentage
    is_valid = is_valid | text.str.contains("^[-0.,]+$") if percent else ~is_valid
    return mask_values(text, keep=is_valid if is_typed is None else is_valid | is_typed)


def _divide_percentages(
    text: pl.Series, is_percentage: pl.Series, is_typed: pl.Series | None
) -> pl.Series:
    """Move the decimal point two places left, which is exact."""

    def move_point(cells: pl.Series) -> pl.Series:
        is_negative = cells.str.starts_with("-").fill_null(False)
        parts = cells.str.strip_prefix("-").str.splitn(".", 2).struct.unnest()
        whole, fraction = parts.to_series(0).str.zfill(3), parts.to_series(1).fill_null("")
        divided = whole.str.head(-2) + "." + whole.str.tail(2) + fraction
        return ("-" + divided).zip_with(is_negative, divided)

    text = transform_masked(text, is_percentage, move_point)
    if is_typed is None:
        return text
    # The trailing zeros of a workbook's percentage come from its format, not from its value.
    return transform_masked(
        text,
        is_percentage & is_typed,
        lambda cells: cells.str.strip_chars_end("0").str.strip_suffix("."),
    )


def _expand_exponents(text: pl.Series, column_type: str) -> pl.Series:
    text = mask_values(text, keep=text.str.contains(_SCIENTIFIC_NUMBER))
    text = replace_literal(text, ",", ".")
    if column_type == "float":
        return text

    def expand_cell(cell: str) -> str | None:
        number = Decimal(cell)
        # A spreadsheet displays a long id as 1.23457E+15 and exports that, losing the other digits.
        has_lost_digits = number.adjusted() >= 11 and int(number.as_tuple().exponent) > 0
        return None if has_lost_digits and column_type == "integer" else f"{number:f}"

    return pl.Series(values=[cell and expand_cell(cell) for cell in text], dtype=pl.String)


def _cast_numbers(text: pl.Series, column_type: str) -> pl.Series:
    if column_type == "integer":
        return text.str.replace(r"\.0+$", "").cast(pl.Int64, strict=False)
    if column_type == "float":
        floats = text.cast(pl.Float64, strict=False)
        is_valid = floats.is_finite()
        zero_indexes = (floats == 0).arg_true()
        has_underflow = text.gather(zero_indexes).str.contains(r"^[-0.]*[1-9]")
        return mask_values(floats, keep=is_valid.scatter(zero_indexes, ~has_underflow))
    return text
