"""A data file that the named feed cannot load is rejected before anything is stored."""

from datetime import UTC, datetime

import pytest

from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.apply import apply_upload
from mailtable_core.operations.importing.file_import import import_data_file

DEFINITIONS_YAML = b"""
destinations: {warehouse: {url: "mysql://db.example/warehouse"}}
inboxes: {reports: {host: imap.example.com, username: data, password: secret}}
defaults: {inbox: reports, destination: warehouse, sender: acme.example, table: a, columns: [a]}
feeds:
  orders: {load_from: 2026-02-01}
  inactive: {active: false}
  body: {payload: body}
"""


async def test_import_error_names_the_cause(ctx, tmp_path):
    await apply_upload(ctx, DEFINITIONS_YAML)
    ctx.settings = ctx.settings.model_copy(update={"max_message_bytes": 1000})
    (tmp_path / "large.csv").write_text("a\n" * 450)

    for feed, name, year, message in [
        ("inactive", "a.csv", None, "Feed inactive is inactive"),
        ("body", "a.csv", None, "has `payload: body`"),
        ("orders", "a.eml", None, "Import it without naming a feed"),
        ("orders", "a.csv", 2999, "is in the future"),
        ("orders", "a.csv", 2026, "load_from=2026-02-01"),
        ("orders", "a.csv", None, "Cannot read the file"),
        ("orders", "large.csv", None, "MAILTABLE_MAX_MESSAGE_BYTES=1,000"),
    ]:
        received_at = year and datetime(year, 1, 1, tzinfo=UTC)
        with pytest.raises(PermanentError, match=message):
            await import_data_file(ctx, feed, tmp_path / name, received_at=received_at)
