"""The mapping grid's routes: what they show of a file, and what each edit does."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest
from sqlalchemy import update

from mailtable_console.mapping import samples
from mailtable_core.operations.definitions.crud import get_definition, patch_definition
from mailtable_core.state.tables.collector import messages
from mailtable_core.state.tables.loader import deliveries
from mailtable_tables.formats.workbook import reader as workbook
from mailtable_tables.sandbox.pool import Sandbox
from tests.support.factories.containers import build_7z
from tests.support.factories.files import build_workbook
from tests.support.factories.mail import build_mail
from tests.support.factories.pdfs import build_pdf, build_table
from tests.support.factories.state import get_seeded_ids, seed_state
from tests.support.harnesses.mapping import MappingSession, run_job_in_process

LAYOUTS = Path(__file__).parents[1] / "tables" / "layouts"
REPORTS = LAYOUTS.with_name("reports")
MESSAGE_ID, DELIVERY_ID = get_seeded_ids("acme-orders")
STORED_FEED = {"name": "acme-orders", "version": 2}


@pytest.fixture
async def editor(console, monkeypatch):
    monkeypatch.setattr(Sandbox, "run", run_job_in_process)
    await seed_state(console.ctx, ["acme-orders"], 1)
    return await console.create_session_client("editor")


@pytest.fixture
async def grid(editor):
    return await MappingSession.open_page(editor)


async def save_feed(console, grid):
    identity = {"name": "new", "inbox": "reports", "destination": "warehouse"}
    sender = {"sender.row": "", "sender.kind": "domain", "sender.text": "new.example"}
    response = await grid.post_form("/feeds/-/save", **identity, **sender)
    assert "hx-redirect" in response.headers, response.text
    return (await get_definition(console.ctx, "feeds", "new")).spec


async def test_report_shows_roles_reconciled_totals_and_metadata(grid):
    await grid.upload_file(LAYOUTS / "ssrs.xlsx")

    assert grid.get_roles() == {
        **dict.fromkeys((2, 3), "title"),
        **dict.fromkeys((5, 6), "header"),
        **dict.fromkeys((7, 8, 10, 11), "data"),
        **dict.fromkeys((9, 12, 13), "aggregate"),
        15: "note",
    }
    assert "Totals reconcile" in grid.view_text
    assert grid.get_result()[2] == "2027-01-07,North,Lids,5,25.25,6,30"

    await grid.choose_offer("Remove the metadata column report_date", 3, "C")
    assert grid.get_result()[2] == "North,Lids,5,25.25,6,30"
    await grid.choose_offer("Take as metadata", 3, "C")
    assert grid.get_result()[0].startswith("report_date date,region text")

    await grid.choose_offer("Use as the header", 6)
    await grid.choose_offer("Add to the header", 5)
    assert grid.get_rules() == ["Header in rows 5, 6", "report_date from cell C3"]
    assert grid.get_result()[2] == "2027-01-07,North,Lids,5,25.25,6,30"


async def test_crosstab_is_mapped_by_selection_and_saved_with_renamed_columns(console, grid):
    content = "Run: 2027-03-01,,,\nShop,Item,North,South\nA,x,1,2\n,y,3,n/a\nB,x,5,6\nB,y,7,19\n"
    await grid.update_grid(("stock.csv", content))
    await grid.choose_offer("Fill down", letter="A")
    await grid.choose_offer("Unpivot from this column on", letter="C")
    await grid.choose_offer("Take as metadata", 1, "A")
    await grid.fill_field("columns.name", "store", index=0)
    await grid.fill_field("columns.name", "quantity", index=3)
    await grid.click_button("Treat “n/a” as empty")
    await grid.choose_offer("Skip rows where Item is “x”", 3, "B")

    assert grid.get_result() == [
        "run date,store text,item text,name text,quantity integer",
        "2027-03-01,A,y,North,3",
        "2027-03-01,A,y,South,null",
        "2027-03-01,B,y,North,7",
        "2027-03-01,B,y,South,19",
    ]
    spec = await save_feed(console, grid)
    assert spec["unpivot"] == {"name_column": "name", "value_column": "quantity"}
    assert (spec["fill_down"], spec["columns"][0]) == (
        ["store"],
        {"name": "store", "source": "Shop"},
    )

    await grid.choose_offer("Stop skipping rows like this", 3)
    await grid.click_button("Remove the rule: Unpivot into name and quantity")
    assert grid.get_result()[:2] == [
        "run date,store text,item text,north integer,south integer",
        "2027-03-01,A,x,1,2",
    ]


async def test_new_sample_replaces_inferred_values_and_keeps_entered_ones(grid):
    await grid.upload_file(LAYOUTS / "prices.xlsx")
    await grid.update_grid(("a.csv", "id,price,note\n1,2,a\n"))
    assert (grid.get_rules(), grid.get_result()[1:]) == ([], ["1,2,a"])

    await grid.fill_field("columns.name", "order_id", index=0)
    await grid.fill_field("columns.type", "decimal", index=1)
    await grid.click_button("Read the sample again")
    assert grid.get_result()[0] == "order_id integer,price decimal,note text"

    await grid.update_grid(("b.csv", "id,price,size\n1,2,3\n"))
    assert grid.get_result()[0] == "order_id integer,price decimal,size integer"


async def test_whole_amounts_are_decimal_and_other_whole_numbers_are_integer(grid):
    await grid.update_grid(
        ("a.csv", "Price ID,Units,Unit Price,Cost Center,Net (EUR)\n1,2,3,4,5\n")
    )

    types = [title.split()[1] for title in grid.get_result()[0].split(",")]
    assert types == ["integer", "integer", "decimal", "integer", "decimal"]


async def test_unpivot_omits_total_column(grid):
    await grid.update_grid(("a.csv", "shop,Current,Overdue,Total\nA,1,2,3\nB,4,6,10\n"))

    await grid.choose_offer("Unpivot from this column on", letter="B")

    assert grid.get_result()[1:] == ["A,Current,1", "A,Overdue,2", "B,Current,4", "B,Overdue,6"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("As at 31/12/2026", "2026-12-31"),
        ("12/31/2026", "2026-12-31"),
        ("Stand: 1.2.2027", "2027-02-01"),
        ("As at 01/02/2027", "As at 01/02/2027"),
    ],
)
async def test_metadata_cell_is_date_only_if_unambiguous(grid, title, expected):
    await grid.update_grid(("a.csv", f"{title},\n\nsku,qty\nA,1\nB,2\n"))

    await grid.choose_offer("Take as metadata", 1, "A")

    assert grid.get_result()[1] == f"{expected},A,1"


@pytest.mark.parametrize("filename", ["a.csv", "a.xlsx"])
async def test_partial_update_shows_first_rows_and_changes_no_field(grid, filename):
    rows = [["Stock", "Qty"], ["sku", "units"], *[["a\nb", "1"]] * 300, ["c", "007"]]
    text = "".join(f'"{sku}",{units}\n' for sku, units in rows)
    await grid.update_grid((filename, text if filename == "a.csv" else build_workbook(Data=rows)))
    edit = (await grid.list_offers(2))["Use as the header"]
    columns_before = grid.fields["columns"]

    await grid.update_grid(edit=edit, is_partial=1)
    assert grid.get_result()[:2] == ["sku text,units integer", "a b,1"]
    assert "would load" not in grid.view.css_first("[role=status]").text()
    assert grid.fields["columns"] == columns_before
    assert not grid.view.css("[data-edit]")

    await grid.update_grid(edit=edit)
    assert grid.get_result()[0] == "sku text,units text"
    assert "301 rows would load" in grid.view_text


async def test_row_rules_match_only_the_selected_kind_of_row(grid):
    lines = ["sku,qty", "P-1,1", "Batch 1 (a+b),0", "P-2,2", "Batch 22 (a+b),0", "P-3,3"]
    await grid.update_grid(("a.csv", "\n".join(lines)))

    await grid.choose_offer("Skip rows like this", 3)
    await grid.choose_offer("Skip rows like this", 4)

    assert grid.get_rules() == ["Skip rows like “Batch # (a+b)”", "Skip rows like “P-2”"]
    assert grid.get_result()[1:] == ["P-1,1", "P-3,3"]


async def test_long_file_shows_its_ends_and_its_bad_row_with_a_verified_fix(grid):
    rows = [f"S{number},{'N/A' if number == 1500 else number % 7}" for number in range(2, 3000)]
    await grid.update_grid(("a.csv", "\n".join(["sku,qty", *rows])))
    await grid.fill_field("columns.type", "integer", index=1)

    roles = grid.get_roles()
    assert [roles[number] for number in (1, 1499, 1500, 2999)] == [
        "header",
        "data",
        "rejected",
        "data",
    ]
    assert len(roles) < 100
    assert "Would not load" in grid.view_text

    await grid.click_button("Treat “N/A” as empty")
    assert "2,998 rows would load" in grid.view_text


async def test_sample_without_inferred_columns_shows_its_cells_and_the_fixes(grid):
    await grid.upload_file(LAYOUTS / "prices.xlsx")
    await grid.update_grid(("a.csv", "shop,item,qty\nA,x,2\nA,y,3\nB,x,6\n,y,11\n"))
    assert "may be a total" in grid.view_text
    assert len(await grid.list_offers(2)) > 1

    await grid.click_button("Load rows where shop is empty")

    assert grid.get_result()[-1] == "null,y,11"


async def test_sheets_are_selected_without_typing(console, grid):
    rows = [["sku", "qty"], ["a", 1]]
    await grid.update_grid(("a.xlsx", build_workbook(**{"2": rows, "York": rows, "Old": rows})))
    await grid.click_button("Leave out Old")
    assert "2 rows would load" in grid.view_text

    await grid.click_button("Read only 2")
    assert (await save_feed(console, grid))["sheet"] == "2"


@pytest.mark.parametrize(
    ("filename", "file_format", "row_count"),
    [("dmarc.xml.gz", "xml", 2), ("custodian_fixed.txt", "fixed_width", 3), ("a.pdf", "pdf", 2)],
)
async def test_format_that_a_feed_must_name_is_inferred(
    console, grid, filename, file_format, row_count
):
    if file_format == "pdf":
        content = build_pdf(build_table([["Item", "Qty"], ["Pan", "1"], ["Pot", "2"]]))
    else:
        content = (REPORTS / filename).read_bytes()

    await grid.update_grid((filename, content))

    assert list(grid.get_roles().values()).count("data") == len(grid.get_result()) - 1 == row_count
    assert (await save_feed(console, grid))["format"] == file_format


async def test_stored_feed_gains_no_column_until_asked_and_shows_mail_metadata(console, editor):
    ctx, mail = console.ctx, build_mail({"a.csv": "Code,Size,Price\n<b>,L,1\n"})
    await ctx.originals.put({"a.eml": mail})
    await ctx.state.execute(update(messages).values(original="a.eml"))
    keys = {"columns": ["sku", "price"], "metadata": {"sent_by": "sender", "at": "loaded_at"}}
    await patch_definition(ctx, "feeds", "acme-orders", keys)
    grid = await MappingSession.open_page(editor, "/feeds/acme-orders/edit", **STORED_FEED)

    await grid.update_grid(pick=f"part:{MESSAGE_ID}:0")
    assert "Missing column: sku" in grid.view_text
    await grid.choose_offer("Load as the column sku", letter="A")
    await grid.choose_offer("Do not load this column", letter="B")
    assert grid.get_result()[1:] == ["reports@acme.example,set on loading,<b>,1"]
    assert "1 row would load" in grid.view_text

    await grid.choose_offer("Load this column", letter="B")
    assert grid.get_result()[1].endswith("<b>,1,L")


async def test_stored_file_password_opens_the_sample(console, editor):
    await patch_definition(console.ctx, "feeds", "acme-orders", {"file_password": "invented"})
    fields = STORED_FEED | {"file_password": ""}
    grid = await MappingSession.open_page(editor, "/feeds/acme-orders/edit", **fields)

    archive = build_7z({"a.csv": b"sku,price\na,1\n"}, password="invented")
    await grid.update_grid(("a.7z", archive))
    assert "1 row would load" in grid.view_text

    await grid.update_grid(file_password="other")
    assert "does not decrypt" in grid.view_text


async def test_downloaded_file_of_a_link_is_offered_as_a_sample(console, editor, grid):
    await console.ctx.originals.put({"a.download": b"sku\na\n"})
    await console.ctx.state.execute(update(deliveries).values(payload_key="a.download", part=-77))

    matches = await editor.post("/feeds/-/matches", data={"inbox": "reports", "payload": "link"})
    await grid.update_grid(pick=f"delivery:{DELIVERY_ID}")

    assert f'data-picks="delivery:{DELIVERY_ID}"' in matches.text
    assert grid.get_result() == ["sku text", "a"]


async def test_upload_is_private_and_is_requested_again_after_eviction(console, grid):
    await grid.update_grid(("a.csv", "sku\na\n"))
    editor, grid.client = grid.client, await console.create_session_client("admin")
    as_other_user = await grid.post_form("/feeds/-/sample")
    grid.client, now = editor, console.ctx.now()
    console.ctx.now = lambda: now + samples.UPLOAD_IDLE_TIMEOUT + timedelta(seconds=1)
    after_timeout = await grid.post_form("/feeds/-/sample")

    for response in (as_other_user, after_timeout):
        assert (response.status_code, response.headers["hx-trigger"]) == (204, "sampleEvicted")
    assert (await grid.post_form("/feeds/-/sample", is_resent=1)).status_code == 404


def test_upload_cache_evicts_the_least_recently_used_over_its_size_limit(monkeypatch):
    monkeypatch.setattr(samples, "MAX_CACHED_BYTES", 2)
    cache, now = samples.UploadCache(), datetime.now(UTC)
    first, second = (cache.add_upload("ann", content, "a.csv", now) for content in (b"1", b"2"))
    cache.get_upload("ann", first.sample_id, now)

    cache.add_upload("ann", b"3", "a.csv", now)

    assert cache.get_upload("ann", first.sample_id, now) == first
    with pytest.raises(samples.UploadEvictedError):
        cache.get_upload("ann", second.sample_id, now)


async def test_workbook_is_parsed_once_and_read_again_with_other_options(grid, monkeypatch):
    read_rows = Mock(wraps=workbook._read_rows)
    monkeypatch.setattr(workbook, "_read_rows", read_rows)
    await grid.update_grid(("a.xlsx", build_workbook(A=[["sku", "qty"], ["a", 1], ["b", 2]])))
    await grid.choose_offer("Start the data here", 3)
    assert (grid.get_result()[1:], read_rows.call_count) == (["b,2"], 1)

    await grid.update_grid(("a.xlsx", build_workbook(A=[["sku", "qty"], ["c", 3], ["d", 4]])))
    assert grid.get_result()[1:] == ["d,4"]
