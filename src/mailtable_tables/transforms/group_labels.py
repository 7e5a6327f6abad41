"""Rows that contain only the label of the rows below them."""

from collections.abc import Sequence

import polars as pl

from mailtable_tables.transforms.fill_down import mask_non_blank


def mask_label_rows(fields: Sequence[pl.Series]) -> pl.Series:
    """Return a mask of the rows in which only the first of `fields` is filled."""
    is_label = mask_non_blank(fields[0])
    for field in fields[1:]:
        if not is_label.any():
            break
        is_label &= ~mask_non_blank(field)
    return is_label
