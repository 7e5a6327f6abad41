"""Maps Python class names to the schema names that the v1 OpenAPI document publishes.

Generated clients use the schema names as type names, so those must not follow a class rename.
"""

from typing import Any

_REF_PREFIX = "#/components/schemas/"

PUBLISHED_SCHEMA_NAMES = {
    "ApiToken": "Token",
    "AuditFinding": "mailtable_core__operations__destinations__Finding",
    "AuditReport": "Audit",
    "AuthorizationRequest": "Consent",
    "BreachSummary": "Breach",
    "CountResponse": "Count",
    "DeadLetterSummary": "DeadLetter",
    "DefinitionChange": "Change",
    "DeliveryContents": "Contents",
    "DoctorFinding": "mailtable_core__operations__doctor__Finding",
    "FeedMatchResult": "mailtable_core__operations__routing__Trial",
    "ImportCounts": "Imported",
    "IngestionStatus": "Ingestion",
    "NotificationSummary": "Notification",
    "NotificationTestResult": "SentTest",
    "PasswordLink": "Link",
    "PollRequestResult": "Queued",
    "PollSummary": "Poll",
    "PollTestMessage": "TriedMessage",
    "PollTestResult": "mailtable_core__operations__trial__Trial",
    "ReplayMatch": "Replayed",
    "RescanResult": "Rescan",
    "RoutingExplanation": "Explanation",
    "SnoozeResult": "Snooze",
    "TableOutage": "Outage",
}


def apply_published_schema_names(document: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the OpenAPI `document` with its schemas and references renamed."""
    renamed: dict[str, Any] = _rename_references(document)
    schemas = renamed["components"]["schemas"]
    for class_name, published_name in PUBLISHED_SCHEMA_NAMES.items():
        title = published_name.rpartition("__")[2]
        schemas[published_name] = schemas.pop(class_name) | {"title": title}
    return renamed


def _rename_references(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _rename_references(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_rename_references(item) for item in node]
    if isinstance(node, str) and node.startswith(_REF_PREFIX):
        class_name = node.removeprefix(_REF_PREFIX)
        return _REF_PREFIX + PUBLISHED_SCHEMA_NAMES.get(class_name, class_name)
    return node
