"""A form has a control for every key, and saving it unmodified changes nothing."""

import re

from mailtable_console.auth.users import create_demo_link
from mailtable_console.forms.fields import get_field_specs
from mailtable_core.definitions.catalog import DEFINITION_MODELS, list_definition_models
from mailtable_core.operations.definitions.crud import get_definition, put_definition
from tests.support.factories.state import seed_state
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.replica import run_replica
from tests.support.wait import wait_until_in_thread

INBOX = {
    "oauth": "microsoft",
    "tenant": "lab",
    "client_id": "app",
    "client_secret": "oauth-secret",
    "username": "data@lab.example",
    "enabled": False,
    "idle": False,
    "start_from": "2026-01-01",
    "redact": [r"\d{4,8}", "secret"],
    "trusted_forwarders": ["ops@lab.example", {"domain": "lists.example"}],
}
GRAPH_INBOX = {
    "type": "graph",
    "cloud": "gcc_high",
    "api_url": "https://graph.lab.example/v1.0",
    **{key: INBOX[key] for key in ("tenant", "client_id", "client_secret", "username", "enabled")},
}
SERVICE_ACCOUNT_INBOX = {
    "oauth": "google",
    "service_account_key": "{}",
    "username": "data@lab.example",
    "enabled": False,
}
FULL_FEED_SPEC = build_feed_spec(
    inbox=["reports", "shared"],
    sender=[{"domain": "acme.example"}, {"regex": r".*@(a|b)\.example"}],
    subject={"contains": '<b>"Orders"</b>'},
    filename={"glob": "orders-*"},
    schema="sales",
    mode="upsert",
    key=["sku", "day"],
    columns=[
        {"name": "sku", "source": "SKU, new"},
        {"name": "day", "type": "date", "date_order": "day_first", "date_format": "%d/%m/%Y"},
        {"name": "price", "type": "decimal", "decimal_mark": ","},
        {"name": "note"},
    ],
    ignore_columns=["Notes, internal", "note"],
    metadata={
        "sent_by": "sender",
        "supplier": {"constant": "acme"},
        "report": {"from": "filename", "regex": r"(\d{8})", "type": "date", "format": "%Y%m%d"},
    },
    sheet="2",
    header_row=3,
    delimiter="tab",
    null_words=["N/A", "-"],
    file_password="zip-secret",
    pgp_key="private\nkey-secret",
    pgp_signer="public\nkey-secret",
    on_bad_rows="skip",
    max_bad_share=0.2,
    on_missing_column="null",
    min_rows=0,
    load_repeats=True,
    load_from="2026-01-01",
    schedule={"business_day_of_month": "last", "at": "09:30", "holidays": ["US", "NYSE"]},
    grace="90m",
    reminder_kind="webhook",
    reminder_target="https://hooks.example/hook-secret",
    escalate_after="4h",
    escalation_kind="email",
    escalation_target="ops@lab.example",
    active=False,
    description="Daily orders.\nAsk finance.",
    supplier_contact="ops@acme.example, data@acme.example",
    on_loaded={"webhook": "https://dagster.example/load-secret"},
)
LAYOUT = build_feed_spec(
    table="prices",
    mode="replace_period",
    period=["month", "store"],
    sheet={"exclude": ["Summary, all", "Notes*"]},
    header_row=[5, 6],
    skip_rows=[{"column": "sku", "regex": r"^Total\b"}],
    control_totals={"row": {"regex": "^TRL"}, "row_count": 2},
    fill_down=["sku"],
    group_column="category",
    unpivot={"name_column": "month", "value_column": "price"},
    columns=[
        "category",
        {"name": "sku", "source": ["SKU", "Item no."]},
        {"name": "month", "type": "date"},
        {"name": "price", "type": "decimal", "extract": r"([\d.]+) EUR"},
        {"name": "gross", "type": "decimal", "expression": "price * 1.19"},
    ],
    metadata={
        "store": {"from": "sheet", "regex": "Store (.+)"},
        "path": "member",
        "valid_from": {"from": "cell", "cell": "B2", "type": "date"},
    },
)
LINK_FEED_SPEC = build_feed_spec(
    table="linked",
    payload="link",
    link={
        "hosts": ["reports.example", "*.cdn.example"],
        "text": {"contains": "Download"},
        "headers": {"Authorization": "Bearer link-secret"},
    },
)


async def test_every_key_has_a_control(console):
    await seed_state(console.ctx, ["acme-orders"], 1)
    admin = await console.create_session_client("admin")
    for kind in DEFINITION_MODELS:
        form = (await admin.get(f"/{kind}/-/new")).text
        keys = {key for model in list_definition_models(kind) for key in get_field_specs(model)}
        assert keys <= set(re.findall(r' (?:name|data-picker)="(\w+)', form))


async def test_unmodified_form_changes_nothing_and_stale_form_conflicts(deployment, ctx, page):
    await seed_state(ctx, ["acme-orders"], 1)
    await put_definition(ctx, "inboxes", "shared", INBOX)
    await put_definition(ctx, "inboxes", "graph", GRAPH_INBOX)
    await put_definition(ctx, "inboxes", "gmail", SERVICE_ACCOUNT_INBOX)
    await put_definition(ctx, "feeds", "everything", FULL_FEED_SPEC)
    await put_definition(ctx, "feeds", "layout", LAYOUT)
    await put_definition(ctx, "feeds", "linked", LINK_FEED_SPEC)
    async with run_replica(deployment, "console") as replica:
        await wait_until_in_thread(lambda: replica.get_status_code("/sign-in") == 200)
        await page.goto(await create_demo_link(replica.ctx))
        for kind, name in (
            ("destinations", "warehouse"),
            ("inboxes", "shared"),
            ("inboxes", "graph"),
            ("inboxes", "gmail"),
            ("feeds", "layout"),
            ("feeds", "linked"),
            ("feeds", "everything"),
        ):
            before = await get_definition(ctx, kind, name)
            await page.goto(f"http://{replica.listen}/{kind}/{name}/edit")
            await page.get_by_role("button", name="Save").click()
            await page.get_by_text("Saved").wait_for()
            assert await get_definition(ctx, kind, name) == before

        await page.goto(f"http://{replica.listen}/feeds/everything/edit")
        await put_definition(ctx, "feeds", name, before.spec | {"grace": "1h"}, version=1)
        await page.get_by_label("Grace").fill("5h")
        await page.get_by_role("button", name="Save").click()
        await page.get_by_text("changed by someone else").wait_for()
        assert await page.get_by_label("Grace").input_value() == "5h"
        assert (await get_definition(ctx, "feeds", name)).spec["grace"] == "1h"
