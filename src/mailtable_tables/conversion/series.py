"""Series operations that do work only for the cells that need it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import polars as pl

_FULL_WIDTH_CHARS = {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    "\u3000": " "
}
_DICTIONARY_SAMPLE_CELLS = 4000


class ParseCandidates(NamedTuple):
    """Cells parsed under two conventions, with null where a convention does not apply.

    `primary is alternate` if the cells are known to be unambiguous.
    """

    # Decimal point, or day first.
    primary: pl.Series
    # Decimal comma, or month first.
    alternate: pl.Series
    # Applied after the convention is chosen: that 1.234 is not an integer does not prove
    # that it means 1234.
    finalize: Callable[[pl.Series], pl.Series] = lambda values: values
    # Each cell's notation, such as its currency, by the kind of notation. A column must use one.
    notations: Mapping[str, pl.Series] = {}
    # If set, the indexes of cells that prove the primary convention, at least one in each column
    # of each table. No cell contradicts them, so `alternate` was not parsed, and is `primary`.
    proof_indexes: pl.Series | None = None


def mask_values(values: pl.Series, *, keep: pl.Series) -> pl.Series:
    """Return `values` with null wherever `keep` is false or null."""
    return values.zip_with(keep.fill_null(False), values.clear(1))


def transform_masked(
    text: pl.Series, mask: pl.Series, transform: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Return `text` with `transform` applied to the cells where `mask` is true."""
    if not mask.any():
        return text
    if mask.sum() * 4 > len(mask):
        return transform(text).zip_with(mask.fill_null(False), text)
    return text.clone().scatter(mask.arg_true(), transform(text.filter(mask)))


def replace_literal(text: pl.Series, old: str, new: str) -> pl.Series:
    if not text.str.contains(old, literal=True).any():
        return text
    return text.str.replace_all(old, new, literal=True)


def replace_full_width_chars(text: pl.Series) -> pl.Series:
    """Replace the full-width forms of ASCII characters, which East Asian keyboards produce."""
    if not text.str.contains("[\uff01-\uff5e]").any():
        return text
    return text.str.replace_many(_FULL_WIDTH_CHARS)


def encode_dictionary(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the distinct cells, and each cell's index among them. A null cell has a null index."""
    distinct = text.head(_DICTIONARY_SAMPLE_CELLS).drop_nulls().unique()
    # A cast is twice as fast as `replace_strict`, and as `unique` on all the cells.
    codes = text.cast(pl.Enum(distinct), strict=False)
    if codes.null_count() > text.null_count():
        distinct = distinct.append(text.filter(codes.is_null()).drop_nulls().unique())
        codes = text.cast(pl.Enum(distinct))
    return distinct, codes.to_physical().cast(pl.UInt32)


def map_distinct(
    text: pl.Series, parse: Callable[[str], tuple[Any, ...]], *dtypes: pl.DataType
) -> list[pl.Series]:
    """Call `parse` once per distinct cell, and return one series per element of `dtypes`.

    This is fast for dates and times of day, which have few distinct values.
    """
    distinct, indexes = encode_dictionary(text)
    results = [parse(cell) for cell in distinct]
    return [
        pl.Series(values=[result[position] for result in results], dtype=dtype).gather(indexes)
        for position, dtype in enumerate(dtypes)
    ]
