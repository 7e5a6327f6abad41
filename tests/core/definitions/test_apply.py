import json

import pytest

from mailtable_core.context import open_context
from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.definitions.apply import apply_file
from mailtable_core.operations.definitions.crud import (
    delete_definition,
    export_definitions,
    get_definition,
    put_definition,
)
from mailtable_core.operations.keys import rotate_keys
from mailtable_core.secrets import generate_key
from mailtable_core.settings import Settings
from tests.support.harnesses.deployment import build_feed_spec

DEFINITIONS_YAML = """\
destinations:
  warehouse:
    url: postgresql://loader:db-secret@db.example/warehouse
inboxes:
  reports:
    host: imap.example.com
    port: "993"
    username: data@example.com
    password: mail-secret
defaults:
  inbox: reports
  destination: warehouse
feeds:
  orders:
    sender: {domain: acme.example}
    table: orders
    columns:
      - {name: sku}
      - {name: price, type: decimal}
    expected_interval: 1d
"""
INBOX = {"host": "imap.example.com", "username": "data", "password": "mail-secret"}
DESTINATION = {"url": "mysql://u:db-secret@db.example/warehouse"}


@pytest.fixture
def apply(ctx, tmp_path):
    async def apply(text, ctx=ctx, **options):
        (tmp_path / "feeds.yaml").write_text(text)
        changes = await apply_file(ctx, tmp_path / "feeds.yaml", **options)
        return {change.name: change.action for change in changes}

    return apply


async def test_apply_updates_only_changed_definitions(ctx, apply):
    assert set((await apply(DEFINITIONS_YAML, dry_run=True)).values()) == {"create"}
    assert not (await ctx.get_catalog()).entries
    await apply(DEFINITIONS_YAML)

    changes = await apply(DEFINITIONS_YAML.replace("1d", "2d"))

    assert changes == {"warehouse": "unchanged", "reports": "unchanged", "orders": "update"}


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "message"),
    [
        (
            "table:",
            "tabel:",
            "feeds.yaml:16: feeds.orders.tabel: is not a known key; did you mean table?",
        ),
        (
            "decimal",
            "money",
            "feeds.yaml:19: feeds.orders.columns.1.type: 'money' is not valid; expected 'text'",
        ),
        (
            "1d",
            "soon",
            "feeds.yaml:20: feeds.orders.expected_interval: 'soon' is not valid; write a duration",
        ),
        (
            "inbox: reports",
            "inbox: report",
            "there is no inbox named report; did you mean reports?",
        ),
        ("postgresql:", "oracle:", "Postgres (postgresql://…), MySQL (mysql://…)"),
        ('port: "993"', "type: pop3", "'pop3' is not valid; expected"),
        ("{domain: acme.example}", "{regex: '(a)\\1'}", "not a valid RE2 expression"),
        (
            "{domain: acme.example}",
            "{domain: a.example, glob: '*'}",
            "KIND is one of exact, glob, regex, domain",
        ),
        ("table: orders", "table: _mailtable_ledger", "are reserved"),
        ("password: mail-secret", "password: [mail-secret", "not valid YAML"),
        ("username:", "password: mail-secret\n    username:", 'duplicate key "password"'),
        ("feeds:", "feed:", "feeds.yaml:13: feed: is not a known section; did you mean feeds?"),
    ],
)
async def test_invalid_file_reports_line_and_fix_and_applies_nothing(
    ctx, apply, valid_text, invalid_text, message
):
    with pytest.raises(PermanentError) as raised:
        await apply(DEFINITIONS_YAML.replace(valid_text, invalid_text))

    assert message in str(raised.value)
    assert "-secret" not in str(raised.value)
    assert not (await ctx.get_catalog()).entries


async def test_secrets_are_encrypted_and_readable_after_key_rotation(ctx, apply):
    await apply(DEFINITIONS_YAML)
    key_file = ctx.settings.home / "secret.key"
    assert key_file.stat().st_mode & 0o777 == 0o600
    assert not any(b"-secret" in file.read_bytes() for file in ctx.settings.home.glob("state.db*"))

    assert await rotate_keys(ctx) == 2
    key_file.write_text(key_file.read_text().split()[0])

    password = (await ctx.get_catalog()).inboxes["reports"].password
    assert ctx.cipher.resolve_secret(password) == "mail-secret"
    key_file.write_text(generate_key())
    with pytest.raises(PermanentError, match="key that is missing"):
        ctx.cipher.resolve_secret(password)


async def test_export_omits_secrets_and_round_trips(ctx, apply, tmp_path):
    await apply(DEFINITIONS_YAML)
    exported = await export_definitions(ctx)

    assert "-secret" not in exported and "sealed" not in exported
    assert set((await apply(exported)).values()) == {"unchanged"}
    async with open_context(Settings(home=tmp_path / "elsewhere")) as other_ctx:
        await apply(exported, other_ctx)
        assert (await other_ctx.get_catalog()).feeds == (await ctx.get_catalog()).feeds


async def test_prune_deletes_only_definitions_removed_from_file(ctx, apply):
    await apply(DEFINITIONS_YAML)
    await put_definition(ctx, "feeds", "typed", build_feed_spec(table="typed"))
    without_feeds = DEFINITIONS_YAML.partition("feeds:")[0]

    assert "orders" not in await apply(without_feeds)
    assert (await apply(without_feeds, prune=True))["orders"] == "delete"
    assert list((await ctx.get_catalog()).feeds) == ["typed"]


async def test_file_definitions_are_read_only_for_other_operations(ctx, apply):
    await apply(DEFINITIONS_YAML)
    with pytest.raises(PermanentError, match="comes from"):
        await put_definition(ctx, "feeds", "orders", build_feed_spec(), version=1)
    with pytest.raises(PermanentError, match="comes from"):
        await delete_definition(ctx, "feeds", "orders")


@pytest.mark.parametrize("url", [{"env": "HOME"}, {"file": "notes.txt"}, "sqlite:///x.db"])
async def test_put_definition_rejects_local_references(ctx, url):
    with pytest.raises(InvalidDefinitionsError, match="a file"):
        await put_definition(ctx, "destinations", "warehouse", {"url": url})


async def test_put_definition_rejects_stale_version_and_keeps_blank_secret(ctx):
    await put_definition(ctx, "destinations", "warehouse", DESTINATION)
    view = await get_definition(ctx, "destinations", "warehouse")
    assert "db-secret" not in json.dumps(view.spec)

    edit = view.spec | {"tables": ["orders"]}
    await put_definition(ctx, "destinations", "warehouse", edit, version=view.version)
    with pytest.raises(ConflictError, match="changed by someone else"):
        await put_definition(ctx, "destinations", "warehouse", view.spec, version=view.version)

    stored = (await ctx.get_catalog()).destinations["warehouse"]
    assert (ctx.cipher.resolve_secret(stored.url), stored.tables) == (
        DESTINATION["url"],
        ("orders",),
    )


async def test_inbox_deletion_requires_inactive_feeds(ctx):
    await put_definition(ctx, "destinations", "warehouse", DESTINATION)
    await put_definition(ctx, "inboxes", "reports", INBOX)
    await put_definition(ctx, "feeds", "orders", build_feed_spec())
    with pytest.raises(ConflictError) as raised:
        await delete_definition(ctx, "inboxes", "reports")
    assert str(raised.value) == (
        "inbox has 1 active feed; deactivate them or repoint them before deleting"
    )

    await put_definition(ctx, "feeds", "orders", build_feed_spec(active=False), version=1)
    await delete_definition(ctx, "inboxes", "reports")

    with pytest.raises(InvalidDefinitionsError, match="no inbox named reports"):
        await put_definition(ctx, "feeds", "orders", build_feed_spec(), version=2)


async def test_metadata_column_named_file_is_not_resolved_as_path(ctx, apply):
    await apply(DEFINITIONS_YAML + "    metadata: {file: filename}\n")
    assert (await ctx.get_catalog()).feeds["orders"].metadata["file"].source_field == "filename"
