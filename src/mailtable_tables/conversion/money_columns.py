"""Types for a feed's money columns, which must also fit the files after the sample."""

import re
from collections.abc import Iterable

from mailtable_contracts.read_options import Column

# Matches a column name that ends in a money term or a currency code, so not `cost_center`.
_MONEY_NAME = re.compile(
    r"(?:^|_)(?:amount|amt|balance|charge|commission|cost|credit|debit|discount|expense|fee|income"
    r"|margin|payment|price|profit|refund|revenue|salary|sales|spend|tax|turnover|value|vat"
    r"|betrag|preis|saldo|umsatz|montant|prix|importe|precio"
    r"|aud|cad|chf|eur|gbp|usd)s?(?:_(?:gross|net|total|due|paid|\d+))?$"
)


def convert_money_to_decimal(columns: Iterable[Column]) -> list[Column]:
    """Change `integer` to `decimal` for money: whole amounts in a sample do not exclude cents."""
    return [
        column.model_copy(update={"type": "decimal"})
        if column.type == "integer" and _MONEY_NAME.search(column.name)
        else column
        for column in columns
    ]
