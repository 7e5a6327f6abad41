import pytest
from ruamel.yaml import YAML
from sqlalchemy import insert

from mailtable_core.errors import PermanentError
from mailtable_core.operations.definitions.apply import apply_file, apply_upload
from mailtable_core.operations.definitions.crud import (
    export_definitions,
    patch_definition,
    put_definition,
)
from mailtable_core.state.tables.loader import learned_columns
from tests.support.harnesses.deployment import build_feed_spec

FEED_NAMES = ["acme-orders", "acme_orders", "Acme.Orders", "stock"]


@pytest.fixture(autouse=True)
async def _create_feeds(ctx):
    await put_definition(ctx, "destinations", "warehouse", {"url": "mysql://db.example/warehouse"})
    inbox = {"host": "imap.example.com", "username": "data", "password": "secret"}
    await put_definition(ctx, "inboxes", "reports", inbox | {"description": "Shared mailbox"})
    for name in FEED_NAMES:
        reminders = {"reminder_kind": "email", "reminder_target": f"{name}@example.com"}
        await put_definition(ctx, "feeds", name, build_feed_spec(**reminders))


async def test_similar_names_get_distinct_variables_that_keep_stored_secrets(ctx, tmp_path):
    exported = await export_definitions(ctx)

    feeds = YAML(typ="safe").load(exported)["feeds"]
    variables = [feeds[name]["reminder_target"]["env"] for name in FEED_NAMES]
    assert len(set(variables)) == len(FEED_NAMES)
    assert variables[-1] == "FEEDS_STOCK_REMINDER_TARGET"
    assert {change.action for change in await apply_upload(ctx, exported.encode())} == {"unchanged"}
    (tmp_path / "export.yaml").write_text(exported)
    assert not any(change.differences for change in await apply_file(ctx, tmp_path / "export.yaml"))


async def test_export_with_a_shared_variable_cannot_redirect_reminders(ctx, tmp_path, monkeypatch):
    document = YAML(typ="safe").load(await export_definitions(ctx))
    for name in FEED_NAMES[:2]:
        document["feeds"][name]["reminder_target"] = {"env": "FEEDS_ACME_ORDERS_REMINDER_TARGET"}
    YAML().dump(document, tmp_path / "export.yaml")
    assert not any(change.differences for change in await apply_file(ctx, tmp_path / "export.yaml"))

    monkeypatch.setenv("FEEDS_ACME_ORDERS_REMINDER_TARGET", "ops@example.com")
    with pytest.raises(
        PermanentError, match=r"also stands for feeds\.acme-orders\.reminder_target"
    ):
        await apply_file(ctx, tmp_path / "export.yaml")


async def test_export_includes_description_and_undeclared_learned_columns(ctx):
    for name, header in [("promo_code", "Promo Code"), ("sku", "SKU")]:
        row = {"feed": "stock", "name": name, "source": header, "learned_at": ctx.now()}
        await ctx.state.execute(insert(learned_columns).values(row))

    document = YAML(typ="safe").load(await export_definitions(ctx))

    assert document["inboxes"]["reports"]["description"] == "Shared mailbox"
    assert document["feeds"]["stock"]["columns"] == [
        *document["feeds"]["acme-orders"]["columns"],
        {"name": "promo_code", "source": "Promo Code", "optional": True},
    ]


async def test_tests_are_rejected_where_they_would_be_lost(ctx):
    with pytest.raises(PermanentError, match=r"feeds\.stock\.tests: is not stored"):
        await patch_definition(ctx, "feeds", "stock", {"tests": [{"sample": "stock.csv"}]})
