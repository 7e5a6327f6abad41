from starlette.datastructures import FormData

from mailtable_console.forms.feed import build_feed_form, parse_feed_form
from mailtable_contracts.read_options import ReadOptions


def test_saving_form_keeps_row_and_layout_keys():
    spec = {
        "sheet": {"exclude": ["Summary, all"]},
        "header_row": [5, 6],
        "skip_rows": [{"column": "day", "empty": True}],
        "keep_rows": [{"column": "customer", "regex": r"^Total\b, Inc$"}],
        "control_totals": {"row": {"regex": "^TRL"}, "row_count": 2, "sum": {"amount": 3}},
        "check_totals": False,
        "non_additive_columns": ["reach", "Cost, average"],
        "fill_down": ["region"],
        "group_column": "category",
        "unpivot": {"name_column": "month", "value_column": "price", "keep_totals": True},
        "transform": "split-sizes",
    }
    variables = build_feed_form(spec)
    controls = variables["options"].get_remaining_controls()
    fields = [(control.name, control.text) for control in controls if control.name in spec]

    saved = parse_feed_form(FormData(fields), spec)

    assert ReadOptions(**{key: saved[key] for key in spec}) == ReadOptions(**spec)
