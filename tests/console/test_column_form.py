from starlette.datastructures import FormData

from mailtable_console.forms.feed import build_feed_form, parse_feed_form


def test_saving_form_keeps_every_column_key():
    columns = [
        {"name": "ctr", "source": ["CTR", "Rate"], "type": "decimal", "percent": True},
        {"name": "zip", "type": "integer", "leading_zeros": "reject", "extract": "([0-9]+)"},
        {"name": "created", "type": "datetime", "date_language": "pl", "optional": True},
        {"name": "amount", "type": "decimal", "position": "20-32", "implied_decimals": 2},
        {"name": "doubled", "type": "decimal", "expression": "ctr * 2"},
    ]
    fields = [
        (f"columns.{key}", getattr(row, key, ""))
        for row in build_feed_form({"columns": columns})["columns"]
        for key in (
            "row",
            "source",
            "name",
            "type",
            "value_format",
            "aliases",
            "extract",
            "expression",
        )
    ]

    assert parse_feed_form(FormData(fields), {"columns": columns})["columns"] == columns
