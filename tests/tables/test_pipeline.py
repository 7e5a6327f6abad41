"""`preview --feed` and the console apply the same validation as the loader."""

import pytest

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import build_preview_spec
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content

FEED_KEYS = {
    "inbox": "reports",
    "sender": {"domain": "acme.example"},
    "destination": "warehouse",
    "table": "stock",
    "columns": [{"name": "sku"}, {"name": "quantity", "type": "integer"}],
}
UPSERT = {"mode": "upsert", "key": "sku"}


def preview_with_feed(text, feed_keys):
    feed = Feed.model_validate(FEED_KEYS | feed_keys)
    return preview_content(text.encode(), "stock.csv", build_preview_spec(feed, None))


@pytest.mark.parametrize(
    ("text", "feed_keys", "code"),
    [
        ("sku,quantity\nA,1\nA,2\n", UPSERT, "repeated_key"),
        ("sku,quantity\n,1\nA,2\n", UPSERT, "empty_key"),
        ("sku,quantity\nA,\nB,2\n", {"required_columns": "quantity"}, "required_column"),
        ("sku,quantity\nA\0,1\n", {}, "bad_value"),
        ("sku,quantity\nA,1\n", {"min_rows": 5}, "too_few_rows"),
        ("sku,quantity\nA,1\nB,2\n", {"max_rows": 1}, "too_many_rows"),
        ("sku,quantity\nA,x\nB,2\n", {"on_bad_rows": "skip"}, "too_many_bad_rows"),
        ("sku\nA\n", {}, "missing_column"),
        ("quantity\n1\n", UPSERT | {"on_missing_column": "null"}, "missing_column"),
        ("sku,quantity,city\nA,1,Rome\n", {}, "new_column"),
    ],
)
def test_preview_raises_feed_validation_error(text, feed_keys, code):
    with pytest.raises(InvalidFileError) as raised:
        preview_with_feed(text, feed_keys)
    assert raised.value.code == code


def test_preview_reports_what_feed_policies_allow():
    feed_keys = {
        "mode": "upsert",
        "key": ["sku", "line", "source"],
        "metadata": {"line": "row_number", "source": "sender"},
        "on_new_column": "add",
        "on_bad_rows": "skip",
        "max_bad_share": 0.5,
    }
    result = preview_with_feed("sku,quantity,city\nA,1,Rome\nB,x,Oslo\nA,3,Bern\n", feed_keys)
    assert result.rows == [("A", 1), ("A", 3)]
    assert result.notes == ["New column: city. on_new_column allows this.", "Skipped 1 bad row."]
