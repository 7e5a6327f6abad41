"""The preview of what an edit of a feed would do to its recent mail."""

import json

import pytest
from sqlalchemy import update

from mailtable_core.definitions.errors import InvalidDefinitionsError
from mailtable_core.definitions.field_changes import list_field_changes
from mailtable_core.errors import TransientError
from mailtable_core.operations.definitions import impact as impact_operations
from mailtable_core.operations.definitions.impact import (
    preview_feed_impact,
    select_feeds_with_impact,
)
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.rpc.feed_impact import CellChange, ColumnChange, RowChanges
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from mailtable_loader.destinations.pool import ConnectionPool
from mailtable_loader.trials import recent_messages, stored_mail
from tests.support.factories.bodies import build_body_mail
from tests.support.factories.files import build_workbook
from tests.support.harnesses.console import open_console
from tests.support.harnesses.deployment import COLUMNS, build_feed_spec
from tests.support.harnesses.loader import build_csv
from tests.support.servers.reports import ReportServer


async def preview_edit(loader_harness, *, options=None, **changes):
    spec = build_feed_spec(**changes)
    return await preview_feed_impact(loader_harness.ctx, "orders", spec, **options or {})


def list_file_summaries(impact):
    """Return each file's summary, oldest message first."""
    return [file.summary for message in reversed(impact.messages) for file in message.files]


async def test_reports_mail_that_starts_or_stops_matching(loader_harness):
    await loader_harness.apply_feed(subject={"contains": "Daily"})
    loaded = await loader_harness.load_message(build_csv("A,1"), subject="Daily orders")
    unmatched_id = await loader_harness.store_message(build_csv("B,2"), subject="Weekly orders")
    await loader_harness.store_message(build_csv("C,3"), subject="Invoice")

    impact = await preview_edit(loader_harness, subject={"contains": "Weekly"})

    assert [(m.message_id, m.match, m.failed_rule) for m in impact.messages] == [
        (unmatched_id, "starts", None),
        (loaded.message_id, "stops", "subject"),
    ]
    assert list_file_summaries(impact) == [
        "loads 1 row -> not matched",
        "not matched -> loads 1 row",
    ]
    assert list(map(str, impact.fields)) == ['subject.contains: "Daily" -> "Weekly"']
    assert impact.summary == (
        "Compared on 2 recent messages: 1 message would start to match, "
        "1 message would stop matching."
    )
    assert loader_harness.fetch_skus() == ["A"]
    assert len(await list_deliveries(loader_harness.ctx)) == 1
    assert (await loader_harness.ctx.get_catalog()).get_entry("feeds", "orders").version == 1


async def test_reports_files_that_would_be_held_or_would_load(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_batch(
        build_csv("A,1"),
        build_csv("B,2", "C,n.v."),
        {"orders.csv": build_csv("D,4", "E,5"), "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(50)},
    )

    impact = await preview_edit(loader_harness, min_rows=2, null_words=["n.v."])

    assert list_file_summaries(impact) == [
        "loads 1 row -> held (too_few_rows)",
        "held (bad_value) -> loads 2 rows",
        "loads 2 rows",
        "ignored (not_a_table)",
    ]
    assert (impact.newly_held_file_count, impact.newly_loaded_file_count) == (1, 1)
    assert [message.is_changed for message in impact.messages] == [False, True, True]


async def test_reports_changed_values_rows_and_columns(loader_harness):
    columns = [*COLUMNS, {"name": "day", "type": "date"}]
    keys = {"metadata": {"loaded": "loaded_at"}}
    await loader_harness.apply_feed(columns=columns, date_order="day_first", **keys)
    rows = ["A,1,03/04/2026", "TEST,2,01/01/2026", "B,3,05/05/2026", "C,4,06/05/2026"]
    await loader_harness.load_message(build_csv(*rows, header="sku,price,day"))

    impact = await preview_edit(
        loader_harness,
        columns=[*columns, {"name": "doubled", "type": "decimal", "expression": "price * 2"}],
        date_order="month_first",
        skip_rows=[{"column": "sku", "regex": "^TEST"}],
        **keys,
    )

    assert impact.messages[0].files[0].rows == RowChanges(
        removed_count=1,
        changed_count=2,
        changed_columns={"day": 2},
        examples=[
            CellChange("", 2, "day", "2026-04-03", "2026-03-04"),
            CellChange("", 5, "day", "2026-05-06", "2026-06-05"),
        ],
    )
    assert impact.columns == [ColumnChange("doubled", None, "decimal")]
    assert impact.warnings == []


async def test_rows_are_paired_within_each_sheet(loader_harness):
    header = ["sku", "price"]
    sheets = {"Leeds": [header, ["A", 1]], "York": [header, ["B", 2], [" C", 3]]}
    await loader_harness.apply_feed(sheet="York")
    await loader_harness.load_message({"orders.xlsx": build_workbook(**sheets)})

    impact = await preview_edit(loader_harness, sheet="all", trim_text=True)

    assert impact.messages[0].files[0].rows == RowChanges(
        added_count=1,
        changed_count=1,
        changed_columns={"sku": 1},
        examples=[CellChange("York", 3, "sku", " C", "C")],
    )


async def test_stored_download_is_used_and_no_link_is_requested(loader_harness, dovecot):
    def build_link_keys(label):
        return {"payload": "link", "link": {"hosts": "localhost", "text": {"exact": label}}}

    with ReportServer(dovecot.ca) as server:
        html = "".join(f'<a href="{server.build_url(f"/{n}")}">{n}</a>' for n in ("uk", "de"))
        await loader_harness.apply_feed(**build_link_keys("uk"))
        await loader_harness.load_message(build_body_mail(html=html))

        summaries = [
            list_file_summaries(await preview_edit(loader_harness, min_rows=2, **keys))
            for keys in map(build_link_keys, ("uk", "de", "fr"))
        ]

    assert summaries == [
        ["loads 1 row -> held (too_few_rows)"],
        ["loads 1 row -> unread (not_downloaded)"],
        ["loads 1 row -> held (no_link)"],
    ]
    assert len(server.requests) == 1


async def test_files_are_compared_while_the_destination_is_down(loader_harness, monkeypatch):
    def fail_to_connect(*_):
        raise TransientError("Cannot connect to Postgres.")

    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("A,1"))
    monkeypatch.setattr(ConnectionPool, "acquire", fail_to_connect)

    impact = await preview_edit(loader_harness, min_rows=2)

    assert impact.newly_held_file_count == 1
    assert impact.warnings == [
        "Table warehouse/orders was not checked. Cannot connect to Postgres."
    ]


async def test_warns_that_a_type_change_needs_a_reload(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("A,1.50"))
    text_columns = [{"name": "sku"}, {"name": "price"}]

    impact = await preview_edit(loader_harness, columns=text_columns)

    [warning] = impact.warnings
    assert warning.startswith("Every new file would be held (reload_required).")
    assert list(map(str, impact.fields)) == ['columns.price.type: "decimal" -> (unset)']
    await loader_harness.apply_feed(columns=text_columns)
    assert (await loader_harness.load_message(build_csv("B,2"))).reason_code == "reload_required"


async def test_applies_rules_across_files_and_keeps_a_release(loader_harness):
    await loader_harness.apply_feed(mode="upsert", key="sku")
    rows = [f"S{index},1" for index in range(10)]
    _, _, released = await loader_harness.load_batch(
        build_csv(*rows), build_csv(*rows, "X,1"), build_csv(*rows, "Y,1")
    )
    statement = update(deliveries).filter_by(id=released.id).values(waived=["repeated_rows"])
    await loader_harness.ctx.state.execute(statement)

    impact = await preview_edit(loader_harness, mode="append")

    assert list_file_summaries(impact) == [
        "loads 10 rows",
        "loads 11 rows -> held (repeated_rows)",
        "loads 11 rows",
    ]


async def test_selects_latest_messages_and_requested_ones(loader_harness, monkeypatch):
    await loader_harness.apply_feed()
    loaded = await loader_harness.load_batch(*(build_csv(f"S{index},1") for index in range(4)))
    await loader_harness.store_message(build_csv("X,1"), sender="news@other.example")
    monkeypatch.setattr(recent_messages, "MAX_SCANNED_MESSAGES", 1)
    options = {"limit": 2, "message_ids": [loaded[0].message_id[:8]]}

    impact = await preview_edit(loader_harness, options=options)

    expected_ids = [loaded[index].message_id for index in (3, 2, 0)]
    assert [message.message_id for message in impact.messages] == expected_ids
    assert impact.summary == "Compared on 3 recent messages: no change."


async def test_unreadable_files_are_reported_and_not_counted_as_held(loader_harness, monkeypatch):
    await loader_harness.apply_feed()
    _, deleted, _ = await loader_harness.load_batch(
        build_csv("A,1", "B,1"), build_csv("C,2"), build_csv("D,3")
    )
    statement = update(messages).filter_by(id=deleted.message_id).values(original=None)
    await loader_harness.ctx.state.execute(statement)
    monkeypatch.setattr(stored_mail, "MAX_TRIAL_BYTES", 30)

    impact = await preview_edit(loader_harness, min_rows=1)

    assert list_file_summaries(impact) == [
        "unread (too_large)",
        "unread (original_missing)",
        "loads 1 row",
    ]
    assert impact.warnings[0].startswith("Could not read 2 files.")


async def test_new_feed_is_compared_without_its_destination(loader_harness):
    await loader_harness.apply_feed("other", table="other")
    await loader_harness.store_message(build_csv("A,1"))

    impact = await preview_edit(loader_harness, destination="unsaved")

    assert list_file_summaries(impact) == ["not matched -> loads 1 row"]
    assert impact.warnings == [
        "Table unsaved/orders was not checked. Destination unsaved is not saved."
    ]


async def test_secrets_stay_out_of_the_request_and_the_result(loader_harness, monkeypatch):
    await loader_harness.apply_feed(file_password="old-password")
    requests, send_request = [], impact_operations.send_request

    async def record_request(ctx, request, **options):
        requests.append(request.serialize_arguments())
        return await send_request(ctx, request, **options)

    monkeypatch.setattr(impact_operations, "send_request", record_request)

    changed = await preview_edit(loader_harness, file_password="new-password")
    kept = await preview_edit(loader_harness, file_password="")

    assert list(map(str, changed.fields)) == ["file_password: (secret) -> (secret)"]
    assert kept.fields == []
    assert len(requests) == 2
    assert "-password" not in json.dumps(requests)
    with pytest.raises(InvalidDefinitionsError, match="type the secret itself"):
        await preview_edit(loader_harness, file_password={"env": "HOME"})


async def test_only_edits_of_matching_or_loading_are_selected(loader_harness):
    await loader_harness.apply_feed()
    edited = {("feeds", "orders"): build_feed_spec(min_rows=2)}
    rescheduled = {("feeds", "orders"): build_feed_spec(expected_interval="1d")}
    assert await select_feeds_with_impact(loader_harness.ctx, edited) == {}

    await loader_harness.store_message(build_csv("A,1"))

    assert list(await select_feeds_with_impact(loader_harness.ctx, edited)) == ["orders"]
    assert await select_feeds_with_impact(loader_harness.ctx, rescheduled) == {}


async def test_api_returns_the_impact(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("A,1"))

    async with open_console(loader_harness.ctx) as clients:
        client = await clients.create_token_client("editor")
        body = {"spec": build_feed_spec(min_rows=2)}
        response = await client.post("/api/v1/feeds/orders/impact", json=body)

    assert response.json()["fields"] == [{"path": "min_rows", "before": None, "after": 2}]
    assert response.json()["messages"][0]["files"][0]["after"]["reason_code"] == "too_few_rows"


def test_field_changes_name_the_column_and_key():
    before = [{"name": "sku"}, {"name": "price", "type": "integer"}, {"name": "note"}]
    after = [{"name": "price", "type": "decimal"}, {"name": "sku"}, {"name": "größe"}]

    changes = list_field_changes({"columns": (before, after), "pgp_key": ("(secret)", "(secret)")})

    assert list(map(str, changes)) == [
        'columns.price.type: "integer" -> "decimal"',
        'columns.note: {"name": "note"} -> (unset)',
        'columns.größe: (unset) -> {"name": "größe"}',
        'columns (order): ["sku", "price"] -> ["price", "sku"]',
        "pgp_key: (secret) -> (secret)",
    ]
