"""Generation of a feed's YAML definition from the preview of a sample file."""

import re
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from mailtable_contracts.read_options import Column
from mailtable_tables.column_names import derive_sql_names
from mailtable_tables.previews.result import Preview


def render_feed_yaml(
    sample: Preview,
    filename: str,
    *,
    feed_name: str | None,
    table_name: str | None,
    feed_keys: dict[str, Any],
) -> str:
    table_name = table_name or derive_sql_names([feed_name or _derive_name(filename)])[0]
    feed = {key: _to_flow_style(value) for key, value in feed_keys.items()}
    feed["table"] = table_name
    feed |= {key: _to_flow_style(value) for key, value in sample.options.items()}
    if metadata := sample.options.get("metadata"):
        feed["metadata"] = {name: _to_flow_style(source) for name, source in metadata.items()}
    feed["columns"] = [_to_flow_style(_dump_column(column)) for column in sample.columns]
    yaml, output = YAML(), StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 4096
    yaml.dump({"feeds": {feed_name or table_name.replace("_", "-"): feed}}, output)
    return output.getvalue()


def _derive_name(filename: str) -> str:
    # Digits in a report's filename are usually its date or sequence number.
    stem = re.sub(r"\d", " ", filename.partition(".")[0])
    return stem if re.search("[A-Za-z]", stem) else "report"


def _dump_column(column: Column) -> dict[str, Any]:
    redundant_keys = {"source"} if column.headers == (column.name,) else set()
    keys = {"name", "type", *column.model_dump(exclude_defaults=True)} - redundant_keys
    return column.model_dump(mode="json", include=keys)


def _to_flow_style(value: Any) -> Any:
    if isinstance(value, dict):
        value = CommentedMap(value)
        value.fa.set_flow_style()
    elif isinstance(value, list):
        value = CommentedSeq(value)
        value.fa.set_flow_style()
    return value
