"""Reduction of written numbers, such as `(1 234,50 €)`, to a sign, digits and marks."""

from typing import NamedTuple

import polars as pl

from mailtable_tables.conversion.currencies import split_currency
from mailtable_tables.conversion.series import (
    mask_values,
    replace_full_width_chars,
    replace_literal,
    transform_masked,
)

PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)*$"
_SPACE_SEPARATOR = "[ \u00a0\u202f\u2009'’]"
_SPACE_GROUPED_NUMBER = rf"^-?[1-9][0-9]{{0,2}}(?:{_SPACE_SEPARATOR}[0-9]{{3}})+(?:[.,][0-9]+)?$"
_PERCENTAGE = r"^[-+(]?[0-9.,][0-9.,'’\s]*%[-)]?$"
_CREDIT = r"^[^-+(]*[0-9][^-)]*C[Rr]\.?$"
_DEBIT = r"^[^-+(]*[0-9][^-)]*D[Rr]\.?$"
# Patterns and their replacements, applied in order.
_NORMALIZATIONS = (
    # Negatives written as (1.50) or 1.50-.
    (r"^\(([0-9.][^()]*)\)$|^([0-9.][^-]*)-$", "-${1}${2}"),
    (r"^\+([0-9.])", "${1}"),
    # A missing zero before the decimal mark.
    (r"^(-?)([.,][0-9]+(?:[eE].*)?)$", "${1}0${2}"),
    # Leading zeros.
    (r"^(-?)0+([1-9][0-9]{3,}[.,][0-9]+|[0-9]+|0[.,][0-9]+)$", "${1}${2}"),
    # Grouped numbers are never zero-padded, so the mark in 001.234 is a decimal mark.
    # The appended exponent makes it unambiguous.
    (r"^(-?)0+([1-9][0-9]{0,2}[.,][0-9]+)$", "${1}${2}e0"),
)


class NormalizedNumbers(NamedTuple):
    text: pl.Series
    # None if no cell has a percent sign.
    is_percentage: pl.Series | None
    # For `ParseCandidates.notations`.
    notations: dict[str, pl.Series]


def normalize_numbers(text: pl.Series, needs_normalizing: pl.Series) -> NormalizedNumbers:
    """Normalize the cells where `needs_normalizing` is true. Invalid input stays invalid."""
    # Null cells cost nothing in the steps below.
    cells = mask_values(text, keep=needs_normalizing).str.strip_chars()
    is_percentage, is_credit, is_debit, notations = None, None, None, {}
    if not cells.str.contains(PLAIN_NUMBER).all():
        cells = replace_literal(replace_full_width_chars(cells), "−", "-")
        if cells.str.contains("%", literal=True).any():
            is_percentage = cells.str.contains(_PERCENTAGE).fill_null(False)
            cells = transform_masked(
                cells, is_percentage, lambda each: each.str.replace(r"\s*%", "")
            )
        if cells.str.contains(r"[^A-Z][CD][Rr]\.?$").any():
            cells, is_credit, is_debit = _apply_credit_and_debit(cells)
        if is_percentage is None or not cells.str.contains(PLAIN_NUMBER).all():
            cells, currencies = split_currency(cells)
            if currencies is not None:
                notations["currency"] = currencies
            cells = _normalize_signs_and_digits(cells)
    text = cells.zip_with(needs_normalizing.fill_null(False), text)
    if is_credit is not None and is_debit is not None:
        # Beside unmarked amounts, CR means negative on an invoice and positive at a bank.
        is_nonzero = text.str.contains("[1-9]") & text.str.contains(PLAIN_NUMBER)
        notations["credit"] = mask_values(is_credit.cast(pl.String), keep=is_nonzero & ~is_debit)
    return NormalizedNumbers(text, is_percentage, notations)


def _apply_credit_and_debit(cells: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Return `cells` with DR as a minus sign and without CR, and the masks of CR and of DR."""
    # IDR and SCR are currencies.
    has_marker = cells.str.contains(r"[^A-Z][CD][Rr]\.?$")
    is_credit = (has_marker & cells.str.contains(_CREDIT)).fill_null(False)
    is_debit = (has_marker & cells.str.contains(_DEBIT)).fill_null(False)
    amounts = cells.str.replace(r"\s*[CD][Rr]\.?$", "")
    return (
        ("-" + amounts).zip_with(is_debit, amounts.zip_with(is_credit, cells)),
        is_credit,
        is_debit,
    )


def _normalize_signs_and_digits(text: pl.Series) -> pl.Series:
    for pattern, replacement in _NORMALIZATIONS:
        if text.str.contains(pattern).any():
            text = text.str.replace(pattern, replacement)
    is_grouped = text.str.contains(_SPACE_GROUPED_NUMBER)
    return transform_masked(
        text, is_grouped, lambda cells: cells.str.replace_all(_SPACE_SEPARATOR, "")
    )
