"""What the pages say about seeded state, and how they word the services' messages."""

from datetime import timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from mailtable.runtime.runner import run_missing_services
from mailtable_console.web.message_markup import format_message, list_named_keys
from mailtable_core.operations.definitions.crud import (
    delete_definition,
    patch_definition,
    put_definition,
)
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from tests.support.factories.state import get_seeded_ids
from tests.support.harnesses.sample_console import (
    HELD_FEED,
    NEAR_MISS_ID,
    OVERDUE_FEED,
    seed_sample_state,
)


@pytest.fixture
async def admin(console):
    await seed_sample_state(console.ctx, 3)
    return await console.create_session_client("admin")


async def get_page_text(client, path):
    response = (await client.get(path, follow_redirects=True)).raise_for_status()
    return " ".join(LexborHTMLParser(response.text).body.text().split())


async def test_near_miss_is_listed_and_can_be_loaded_after_the_fix(console, admin):
    assert "“Inventory for January 2027” did not match" in await get_page_text(admin, "/")
    assert "Load it now" not in await get_page_text(admin, f"/feeds/{OVERDUE_FEED}")

    await patch_definition(console.ctx, "feeds", OVERDUE_FEED, {"subject": None})
    assert "matches the feed now" in await get_page_text(admin, "/")
    assert "Load it now" in await get_page_text(admin, f"/feeds/{OVERDUE_FEED}")

    await patch_definition(console.ctx, "feeds", OVERDUE_FEED, {"load_from": console.ctx.now()})
    assert "almost matched" not in await get_page_text(admin, "/")
    assert "Load it now" not in await get_page_text(admin, f"/feeds/{OVERDUE_FEED}")


async def test_causes_link_to_their_mail_and_reasons_to_their_field(console, admin):
    held_id = get_seeded_ids(HELD_FEED)[1]
    reason = {"reason_code": "password_protected", "reason": "Set file_password."}
    await console.ctx.state.execute(deliveries.update().filter_by(id=held_id).values(**reason))

    for path, label in (("/reminders", "View message"), (f"/feeds/{OVERDUE_FEED}", "Details")):
        assert f'<a href="/messages/{NEAR_MISS_ID}">{label}' in (await admin.get(path)).text
    assert "/edit#field-file_password" in (await admin.get(f"/deliveries/{held_id}")).text


async def test_end_snooze_removes_snooze_until(console, admin):
    await patch_definition(console.ctx, "feeds", HELD_FEED, {"snooze_until": "2999-01-01"})
    assert "End the snooze" in await get_page_text(admin, f"/feeds/{HELD_FEED}")

    async with run_missing_services(console.ctx, "sla"):
        await admin.post(f"/feeds/{HELD_FEED}/snooze")

    assert "End the snooze" not in await get_page_text(admin, f"/feeds/{HELD_FEED}")


async def test_pages_explain_undone_early_and_orphaned_files(console, admin):
    ctx, early_message_id = console.ctx, get_seeded_ids(HELD_FEED, 2)[0]
    undone_id, held_id = get_seeded_ids(HELD_FEED, 1)[1], get_seeded_ids(HELD_FEED)[1]
    undo = deliveries.update().filter_by(id=undone_id).values(status="withdrawn", rows=3)
    await ctx.state.execute(undo)
    await ctx.state.execute(deliveries.delete().filter_by(message_id=early_message_id))
    await patch_definition(ctx, "feeds", HELD_FEED, {"load_from": ctx.now() - timedelta(hours=30)})

    assert "None in the table; 3 removed" in await get_page_text(
        admin, f"/deliveries/{undone_id[:8]}"
    )
    assert "before that feed's Load from" in await get_page_text(
        admin, f"/messages/{early_message_id}"
    )

    await delete_definition(ctx, "feeds", HELD_FEED)
    assert "was deleted" in await get_page_text(admin, f"/deliveries/{held_id}")
    assert "was deleted" in await get_page_text(admin, f"/feeds/{HELD_FEED}")
    assert (await admin.get("/feeds/unknown")).status_code == 404


async def test_inbox_that_is_not_polled_is_not_called_healthy(console, admin):
    later = console.ctx.now() + timedelta(hours=3)
    console.ctx.now = lambda: later

    for path in ("/", "/inboxes", "/inboxes/reports"):
        assert "not polled" in (await get_page_text(admin, path)).lower(), path


async def test_destinations_show_address_without_credentials(console, admin):
    url = "mysql://loader:unescaped/secret@other.example/sales"
    await put_definition(console.ctx, "destinations", "other", {"url": url})

    text = await get_page_text(admin, "/destinations")

    assert "PostgreSQL database dwdb.example" in text
    assert ("MySQL" in text, "secret" in text, "unescaped" in text) == (True, False, False)


async def test_audit_log_shows_whole_values_of_one_actor(console, admin):
    words = [f"word{number}" for number in range(60)]
    for null_words in (words, ["N/A"]):
        body = {"spec": {"null_words": null_words}}
        await admin.patch(f"/api/v1/definitions/feeds/{HELD_FEED}", json=body)

    text = await get_page_text(admin, "/audit-log?actor=admin")

    assert f"Null words {', '.join(words)} becomes N/A" in text
    assert "Create inbox" not in text


async def test_file_that_needs_a_table_reload_has_the_button(console, admin):
    path, button_values = (
        f"/deliveries/{get_seeded_ids(HELD_FEED)[1]}",
        f'{{"feed": "{HELD_FEED}"}}',
    )
    assert button_values not in (await admin.get(path)).text
    statement = deliveries.update().filter_by(status="held")
    await console.ctx.state.execute(statement.values(reason_code="reload_required"))

    assert button_values in (await admin.get(path)).text


async def test_viewer_cannot_confirm_a_masked_sender(console, admin):
    statement = messages.update().filter_by(id=NEAR_MISS_ID)
    await console.ctx.state.execute(statement.values(sender="jo@x.example", shown_sender="***"))
    viewer = await console.create_token_client("viewer")

    async def count_messages(client, sender):
        return len((await client.get("/api/v1/messages", params={"sender": sender})).json())

    assert [await count_messages(client, "jo@x.example") for client in (admin, viewer)] == [1, 0]
    assert await count_messages(viewer, "reports@acme.example") == 3


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fewer than min_rows=5.", "fewer than <b>Minimum rows</b> (5)."),
        ("is held (bad_value).", "is held (bad value)."),
        ("pass --allow-data-loss.", "use <b>Allow data loss</b>."),
        (
            "set its source to ['[a]', '<'].",
            "give its column the headers &#39;[a]&#39;, &#39;&lt;&#39;.",
        ),
        ("Set file_password.", "Set <b>File password</b>."),
        ("With `check_totals: false`,", "With <b>Check totals</b>: <code>No</code>,"),
        ("column min_rows: 'a `key` b'", "column min_rows: &#39;a `key` b&#39;"),
        ("order_id in min_rows.csv", "order_id in min_rows.csv"),
        ("Run `mailtable reload --feed a` now", 'Use <a href="/feeds/a">Reload the table</a> now'),
        ("run `mailtable undo DELIVERY`", "use <b>Undo</b>"),
        ("Start it: `mailtable run`", "Start it: <code>mailtable run</code>"),
        ("as delivery 3f2a91c0.", 'as delivery <a href="/deliveries/3f2a91c0">3f2a91c0</a>.'),
        (
            "<i> `<i>` `sheet: <i>`",
            "&lt;i&gt; <code>&lt;i&gt;</code> <b>Sheet</b>: <code>&lt;i&gt;</code>",
        ),
    ],
)
def test_messages_use_labels_and_links_and_keep_other_text(message, expected):
    assert format_message(message) == expected


def test_quoted_cell_names_no_key():
    assert list_named_keys("'max_rows' is bad. Set payload: body or `encoding`.") == [
        "payload",
        "encoding",
    ]
