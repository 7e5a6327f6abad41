"""Write the AsyncAPI document and JSON Schemas, unless an event breaks its stored schema."""

import argparse
import json
import sys
from pathlib import Path

from mailtable_contracts import EVENTS
from mailtable_contracts.compatibility import find_breaking_changes
from mailtable_contracts.schema_export import build_asyncapi_document, build_json_schema

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "directory", nargs="?", type=Path, default=Path(__file__).parents[1] / "contracts"
)
parser.add_argument("--check", action="store_true", help="write nothing; fail if a file is stale")
arguments = parser.parse_args()

schemas = arguments.directory / "schemas"
documents = {schemas / f"{event.type}.json": build_json_schema(event) for event in EVENTS.values()}
if breaking_changes := [
    f"{path.stem}: {change}"
    for path in sorted(schemas.glob("*.json"))
    for change in (
        find_breaking_changes(json.loads(path.read_text()), documents[path])
        if path in documents
        else ["the event was removed"]
    )
]:
    sys.exit(
        "\n".join([*breaking_changes, "Add an optional field, or a new event type on a new topic."])
    )

documents[arguments.directory / "asyncapi.json"] = build_asyncapi_document()
for path, document in documents.items():
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    if not arguments.check:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    elif not path.exists() or path.read_text() != text:
        sys.exit(f"{path.name} is stale. Run scripts/generate-contracts.py.")
