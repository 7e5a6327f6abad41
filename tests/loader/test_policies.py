"""Metadata columns, feed policies, file checks, and messages with unusual attachments."""

import json
from datetime import timedelta
from io import BytesIO

import pytest
from sqlalchemy import update

from mailtable_core.errors import ConflictError, PermanentError
from mailtable_core.operations.deliveries import get_delivery, list_learned_columns
from mailtable_core.operations.repair.delivery_actions import release_delivery, retry_deliveries
from mailtable_core.state.tables.collector import messages
from tests.support.factories.files import build_workbook, build_zip
from tests.support.harnesses.deployment import COLUMNS
from tests.support.harnesses.loader import START_TIME, build_csv, get_outcome_codes, on_each_dialect

HEADER = ("sku", "price")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.7\n" + bytes(range(256))


async def test_metadata_is_written_to_every_row(loader_harness, deployment):
    field_names = [
        "sender",
        "subject",
        "filename",
        "sheet",
        "row_number",
        "message_id",
        "delivery_id",
    ]
    metadata = {field_name: field_name for field_name in (*field_names, "received_at", "loaded_at")}
    week = {"from": "subject", "regex": r"(?P<a>\w+) (?P<w>\d+)", "group": "w", "type": "integer"}
    await loader_harness.apply_feed(metadata=metadata | {"week": week})
    loader_harness.ctx.now = lambda: START_TIME + timedelta(days=30)

    results = await loader_harness.load_message(
        {"o.xlsx": build_workbook(Jan=[HEADER, ("a", 1), ("b", 2)])}, subject="Week 07"
    )
    unmatched = await loader_harness.load_message(build_csv("c,1"), subject="Hello")

    expected_values = (
        results.message_id,
        results.id,
        results.received_at,
        loader_harness.ctx.now(),
        7,
    )
    assert loader_harness.fetch_rows(", ".join([*metadata, "week"])) == [
        ("reports@acme.example", "Week 07", "o.xlsx", "Jan", row, *expected_values)
        for row in (2, 3)
    ]
    assert (unmatched.reason_code, unmatched.reason_column) == ("bad_metadata", "week")
    [event] = deployment.read_events("delivery-loaded")
    filtered_table = (
        f"{event['table_schema']}.{event['table']} WHERE {event['id_column']} = '{results.id}'"
    )
    assert len(loader_harness.fetch_rows(table=filtered_table)) == event["rows"] == 2


async def test_repeated_file_is_duplicate_unless_empty_released_or_allowed(
    loader_harness, deployment
):
    await loader_harness.apply_feed(metadata={"subject": "subject"})
    results = await loader_harness.load_batch(build_csv("a,1"), build_csv(), build_csv())
    repeat = await loader_harness.load_message(build_csv("a,1"), subject="Fwd: Daily orders")
    assert get_outcome_codes([*results, repeat]) == ["loaded", "loaded", "loaded", "repeated_file"]
    assert len(deployment.read_events("delivery-loaded")) == 3

    await release_delivery(loader_harness.ctx, repeat.id)
    await loader_harness.apply_feed(load_repeats=True)
    await loader_harness.load_message(build_csv("a,1"))

    assert loader_harness.fetch_skus() == ["a"] * 3


@on_each_dialect
async def test_columns_can_be_added_learned_and_deselected(loader_harness):
    await loader_harness.apply_feed()
    await loader_harness.load_message(build_csv("a,1"))
    held = await loader_harness.load_message(
        build_csv("b,2,red,x", header="sku,price,Colour Name,junk")
    )
    new_columns = (await get_delivery(loader_harness.ctx, held.id)).contents.new_columns
    assert [(column.name, column.source) for column in new_columns] == [
        ("colour_name", "Colour Name"),
        ("junk", "junk"),
    ]

    await loader_harness.apply_feed(on_new_column="add", ignore_columns=["junk"])
    await retry_deliveries(loader_harness.ctx, feed="orders")
    await loader_harness.load_message(build_csv("c,3"))
    extended_columns = [*COLUMNS, {"name": "n", "type": "integer"}]
    await loader_harness.apply_feed(columns=extended_columns, ignore_columns="price")
    await loader_harness.load_message(build_csv("d,bad,5", header="sku,price,n"))

    assert loader_harness.fetch_rows("sku, price, colour_name, n") == [
        *[("a", 1, None, None), ("b", 2, "red", None), ("c", 3, None, None), ("d", None, None, 5)]
    ]
    assert await list_learned_columns(loader_harness.ctx, "orders") == new_columns[:1]


async def test_missing_column_policy_still_holds_file_without_matching_columns(loader_harness):
    await loader_harness.apply_feed()
    held = await loader_harness.load_message(build_csv("a,x", header="sku,note"))
    assert (await get_delivery(loader_harness.ctx, held.id)).missing_columns == ["price"]

    await loader_harness.apply_feed(on_missing_column=None, on_new_column="ignore")
    await retry_deliveries(loader_harness.ctx, [held.id])
    unrelated = await loader_harness.load_message(build_csv("1,2", header="x,y"))

    assert loader_harness.fetch_rows() == [("a", None)]
    assert unrelated.reason_code == "missing_column"


async def test_bad_rows_are_skipped_and_recorded_up_to_max_bad_share(loader_harness, deployment):
    await loader_harness.apply_feed(on_bad_rows="skip", max_bad_share="25%")
    under_limit, over_limit = await loader_harness.load_batch(
        build_csv("a,1", "b,oops", "c,3", "d,4"), build_csv("e,1", "f,oops")
    )

    assert (under_limit.status, under_limit.rows, under_limit.rejected) == ("loaded", 3, 1)
    [row] = (await get_delivery(loader_harness.ctx, under_limit.id)).contents.rejected_rows
    assert (row.row, row.column, row.value) == (3, "price", "oops")
    assert over_limit.reason_code == "too_many_bad_rows"
    assert loader_harness.fetch_skus() == ["a", "c", "d"]
    assert "oops" not in json.dumps(
        deployment.read_events("delivery-held") + deployment.read_events("delivery-loaded")
    )


async def test_release_overrides_one_check_and_never_bad_value(loader_harness):
    await loader_harness.apply_feed(min_rows=2, max_rows=5, max_drop=0.4, required_columns="price")
    files = [build_csv(*(f"s{number}-{row},1" for row in range(number))) for number in (5, 6, 3, 2)]
    results = await loader_harness.load_batch(*files, build_csv("x,"), build_csv("y,oops"))
    assert get_outcome_codes(results) == [
        *("loaded", "too_many_rows", "loaded", "row_drop", "required_column", "bad_value")
    ]

    release_results = [await release_delivery(loader_harness.ctx, results[4].id) for _ in range(3)]

    assert get_outcome_codes(release_results) == ["too_few_rows", "row_drop", "loaded"]
    with pytest.raises(ConflictError, match="fix the feed"):
        await release_delivery(loader_harness.ctx, results[5].id)


async def test_forged_message_is_held_and_adds_no_learned_column(loader_harness):
    await loader_harness.apply_feed(on_new_column="add")
    results = [
        await loader_harness.load_message(build_csv(f"s{number},1"), authentication=dmarc_result)
        for number, dmarc_result in enumerate([None, "pass", None])
    ]
    forged = await loader_harness.load_message(
        build_csv("f,1,x", header="sku,price,spam"), authentication="fail"
    )
    other_domain = await loader_harness.load_message(build_csv("t,1"), sender="new@bolt.example")
    forwarded = await loader_harness.load_message(
        build_csv("u,1"), record={"forwarded_by": "forwarder@lab.example"}
    )
    await loader_harness.apply_feed(require_authentication=True)
    unauthenticated = await loader_harness.load_message(build_csv("v,1"), sender="new@acme.example")

    assert get_outcome_codes(results) == ["loaded", "loaded", "authentication_missing"]
    assert get_outcome_codes([forged, unauthenticated]) == [
        "authentication_failed",
        "authentication_missing",
    ]
    assert get_outcome_codes([other_domain, forwarded]) == ["loaded", "loaded"]
    assert await list_learned_columns(loader_harness.ctx, "orders") == []
    assert (await release_delivery(loader_harness.ctx, results[2].id)).status == "loaded"


async def test_non_tabular_attachments_yield_at_most_one_held_delivery(loader_harness):
    await loader_harness.apply_feed(metadata={"n": {"from": "filename", "regex": r"(\d+)"}})
    await loader_harness.store_message(
        {"logo.png": PNG, "o1.csv": build_csv("a,1"), "cover.pdf": PDF}
    )
    await loader_harness.store_message({"logo.png": PNG, "cover.pdf": PDF})
    await loader_harness.store_message({})
    await loader_harness.store_message({}, problem="It is encrypted.")
    await loader_harness.store_message(
        {"o2.csv": build_csv("b,1")}, problem="winmail.dat is damaged."
    )

    first, redelivered = (
        await loader_harness.route_messages(),
        await loader_harness.route_messages(),
    )
    await loader_harness.ctx.state.execute(update(messages).values(original=None))

    assert first == redelivered == await loader_harness.route_messages()
    assert get_outcome_codes(first) == [
        "loaded",
        "no_file",
        "no_file",
        "no_file",
        "message_problem",
    ]
    assert "no readable file" in first[1].reason
    assert "encrypted" in first[3].reason


async def test_each_sheet_and_archive_member_has_its_own_ledger_entry(loader_harness):
    archive = build_zip({"1.csv": build_csv("c,1"), "2.csv": build_csv("d,1")})
    for name, sheet in [("jan", "Jan"), ("feb", "Feb"), ("orders", "all")]:
        await loader_harness.apply_feed(name, sheet=sheet)
    message_id = await loader_harness.store_message(
        {"o.xlsx": build_workbook(Jan=[HEADER, ("a", 1)], Feb=[HEADER, ("b", 1)])}
    )

    results = [
        (await loader_harness.route_messages(message_id, to=name))[0]
        for name in ("jan", "orders", "feb")
    ]
    members = await loader_harness.load_message({"o.zip": archive})

    assert get_outcome_codes([*results, members]) == ["loaded", "partly_loaded", "loaded", "loaded"]
    assert get_outcome_codes(await retry_deliveries(loader_harness.ctx, [results[1].id])) == [
        "same_mail"
    ]
    assert loader_harness.fetch_skus() == ["a", "b", "c", "d"]


async def test_file_password_decrypts_protected_archive(loader_harness):
    import pyzipper

    with pyzipper.AESZipFile(archive := BytesIO(), "w", encryption=pyzipper.WZ_AES) as members:
        members.setpassword(b"open sesame")
        members.writestr("o.csv", build_csv("a,1"))
    await loader_harness.apply_feed()
    held = await loader_harness.load_message({"o.zip": archive.getvalue()})
    assert "password" in held.reason

    await loader_harness.apply_feed(file_password="open sesame")
    await retry_deliveries(loader_harness.ctx, [held.id])

    assert loader_harness.fetch_skus() == ["a"]


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"mode": "upsert"}, "needs `key`"),
        ({"key": "sku"}, "only for `mode: upsert`"),
        ({"mode": "upsert", "key": "sku", "ignore_columns": "sku"}, "not one of the loaded"),
        ({"metadata": {"SKU": "sender"}}, "is taken"),
        ({"metadata": {"d": {"from": "subject", "regex": "x"}}}, "exactly one group"),
        ({"metadata": {"d": {"constant": "x", "type": "date"}}}, "not a valid date"),
        (
            {"name": "other", "mode": "replace", "table": "ORDERS", "schema": "public"},
            "would delete",
        ),
        ({"table": "_mailtable_ledger"}, "reserved"),
        (
            {"columns": [{"name": f"c{number}"} for number in range(1001)]},
            "1,000 columns, not 1,001",
        ),
    ],
)
async def test_invalid_feed_is_rejected_with_cause(loader_harness, changes, expected_message):
    await loader_harness.apply_feed()
    with pytest.raises(PermanentError, match=expected_message):
        await loader_harness.apply_feed(**changes)


async def test_invalid_file_in_batch_of_large_messages_is_held_alone(loader_harness):
    await loader_harness.apply_feed()
    files = {name: [f"{name}{row:0100},1" for row in range(3000)] for name in "abcde"}
    files["d"][-1] = "d,free"

    results = await loader_harness.load_batch(*(build_csv(*rows) for rows in files.values()))

    assert get_outcome_codes(results) == ["loaded", "loaded", "loaded", "bad_value", "loaded"]
    assert results[3].reason_row == 3001
    assert loader_harness.fetch_rows() == [(row[:-2], 1) for name in "abce" for row in files[name]]
