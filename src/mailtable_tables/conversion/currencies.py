"""Currency symbols and codes before or after an amount."""

from functools import cache

import polars as pl

# The cent sign is absent: 50¢ is not 50.
_SYMBOL = r"[\p{Sc}&&[^¢￠]]"
_ABBREVIATIONS = r"zł|[Kk]r\.?|Kč|Ft|lei|лв\.?|руб\.?|грн\.?|Fr\.|Rs\.?|Rp|RM|TL|円|元|원"


@cache
def _build_currency_pattern() -> str:
    from babel.core import get_global

    iso_codes = "|".join(sorted(get_global("all_currencies")))
    return f"[A-Z]{{0,3}}{_SYMBOL}|{iso_codes}|{_ABBREVIATIONS}"


def split_currency(text: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Return `text` without its currencies, and the currencies if any cell may have one."""
    if text.str.contains(r"[\p{L}&&[^eE]]").any():
        currency = _build_currency_pattern()
    elif text.str.contains(_SYMBOL).any():
        currency = _SYMBOL
    else:
        return text, None
    prefix, suffix = rf"^([-+(]?)\s*({currency})\s*([-+(.,0-9])", rf"([-)0-9])\s*({currency})(\)?)$"
    # Matching is much cheaper than capturing, and most columns have only one of the two forms.
    currencies = text.clear(len(text))
    for pattern in (prefix, suffix):
        has_currency = (text.str.contains(pattern) & currencies.is_null()).fill_null(False)
        if has_currency.any():
            currencies = text.str.extract(pattern, 2).zip_with(has_currency, currencies)
            text = text.str.replace(pattern, "${1}${3}").zip_with(has_currency, text)
    return text, currencies
