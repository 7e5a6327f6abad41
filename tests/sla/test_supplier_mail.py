"""Mail to `supplier_contact`: its content, its rate limit, and when none may be sent."""

import pytest
from sqlalchemy import insert, update

from mailtable_core.operations.monitoring.notifications import list_breaches, list_notifications
from mailtable_core.state.tables.loader import deliveries, rejected_rows
from tests.support.factories.mail import build_mail
from tests.support.harnesses.deployment import build_feed_spec
from tests.support.harnesses.sla import DAILY, on_both_state_databases, parse_week_time
from tests.support.servers.receivers import SmtpReceiver, build_server_tls_context

CONTACT = "ops@supplier.example"


@pytest.fixture
def smtp(start_smtp_server, authority):
    return start_smtp_server(build_server_tls_context(authority))


async def insert_held_file(sla_harness, when, message_changes=(), **changes):
    row = await sla_harness.insert_delivery(when, "held", **dict(message_changes))
    invalid_row = {"position": 0, "sheet": "", "row": 3, "column": "price", "value": "twelve"}
    invalid_row |= {"delivery_id": row["id"], "reason": "is not a valid decimal."}
    await sla_harness.ctx.state.execute(insert(rejected_rows).values(invalid_row))
    statement = update(deliveries).where(deliveries.c.id == row["id"])
    await sla_harness.ctx.state.execute(statement.values(rejected=1, **changes))
    return row


def get_subjects(smtp):
    return [message["Subject"] for message in smtp.messages]


def test_mail_names_file_rows_columns_and_rule_and_omits_table_faults(deployment, dovecot):
    deployment.warehouse.query("CREATE TABLE orders (sku varchar(3), price numeric)")
    files = {
        "values.csv": "sku,Unit price\nA1,12\nA2,twelve\nA3,#N/A\nA4,1,2\n",
        "missing.csv": "sku,cost\nA1,12\n",
        "new.csv": "sku,Unit price,Discount\nA1,12,1\n",
        "table.csv": "sku,Unit price\nA1000,12\n",
    }
    deployment.account.deliver(build_mail(files))
    columns = ["sku", {"name": "price", "source": "Unit price", "type": "decimal"}]
    deployment.apply({"orders": build_feed_spec(columns=columns, supplier_contact=CONTACT)})

    with SmtpReceiver(build_server_tls_context(dovecot.ca)) as smtp:
        deployment.env |= smtp.env
        deployment.run("run", "--once", code=1)

    [message], [scorecard] = smtp.messages, deployment.run_json("scorecard")
    assert smtp.recipients == [[CONTACT]]
    assert message["Subject"] == "We could not load your data for orders"
    assert message["Auto-Submitted"] == "auto-generated"
    text = message.get_content()
    assert [line for line in text.splitlines() if line.startswith("- ")] == [
        '- Row 3, column "Unit price": The value is not a valid decimal.',
        '- Row 4, column "Unit price": The value is an error cell.',
        "- Row 5: The row has 3 fields where the table has 2.",
        '- Missing columns: "Unit price".',
        '- Columns that we do not expect: "Discount".',
    ]
    assert [name in text for name in files] == [True, True, True, False]
    assert [word for word in ("twelve", "http", "mailtable") if word in text] == []
    assert scorecard["hold_reasons"] == {"bad_value": 2, "missing_column": 1, "new_column": 1}


@on_both_state_databases
async def test_held_files_are_rate_limited_and_resolutions_follow_reports(sla_harness, smtp):
    await sla_harness.apply_definitions(supplier_contact=CONTACT)
    first = await insert_held_file(sla_harness, "Mon 08:00")
    await sla_harness.advance_time("1m")
    unreported = await insert_held_file(sla_harness, "Mon 08:10", filename="unreported.csv")
    await insert_held_file(sla_harness, "Mon 08:20", filename="second.csv")
    await insert_held_file(sla_harness, "Mon 08:30", filename="third.csv")
    await sla_harness.advance_time("Mon 08:40")
    assert len(smtp.messages) == 1

    await sla_harness.finish_delivery(first, "loaded")
    await sla_harness.finish_delivery(unreported, "withdrawn")
    for _ in range(3):
        await sla_harness.advance_time("1h")

    _, resolved, summary = (message.get_content() for message in smtp.messages)
    assert '"orders.csv" for orders, received Mon 2030-01-07 08:00 UTC, is now loaded.' in resolved
    assert ("second.csv" in summary, "third.csv" in summary) == (True, True)
    assert "unreported.csv" not in resolved + summary


@on_both_state_databases
async def test_overdue_file_is_reported_once_and_then_resolved(sla_harness, smtp):
    await sla_harness.apply_definitions(**DAILY, supplier_contact=CONTACT)
    await sla_harness.advance_time("Mon 10:01")
    await sla_harness.advance_time("Tue 10:01")
    await sla_harness.insert_delivery("Tue 11:00")
    await sla_harness.advance_time("1m")

    assert get_subjects(smtp) == [
        "We are waiting for your data for orders",
        "Resolved: your data for orders",
    ]
    assert "by Mon 2030-01-07 10:00 UTC" in smtp.messages[0].get_content()


async def test_file_is_not_reported_unless_supplier_is_at_fault(sla_harness, smtp):
    feeds = {"orders": sla_harness.build_feed_spec(supplier_contact=CONTACT)}
    await sla_harness.apply_definitions(feeds | {"stock": sla_harness.build_feed_spec()})
    await insert_held_file(sla_harness, "Mon 08:00", filename="old.csv")
    sla_harness.now = sla_harness.now.replace(day=15)
    recent = {"received_at": sla_harness.now}
    for message_changes in ({"authentication": "fail"}, {"source_type": "import"}):
        await insert_held_file(sla_harness, "Mon 08:00", message_changes, **recent)
    for changes in (
        {"feed": "stock"},
        {"waived": ["authentication_missing"]},
        {"reload_count": 1},
        {"reason_code": "authentication_missing"},
        {"reason_code": "table_mismatch"},
        {"reason_code": "parser_crashed"},
        {"reason_code": "no_file"},
    ):
        await insert_held_file(sla_harness, "Mon 08:00", **recent, **changes)
    await insert_held_file(sla_harness, "Mon 08:00", filename="reported.csv", **recent)
    await sla_harness.advance_time("1m")

    [message] = smtp.messages
    assert message.get_content().count("The file") == 1
    assert "reported.csv" in message.get_content()


@pytest.mark.parametrize(
    "cause", ["inbox_failing", "destination_down", "unmatched", "nothing_sent"]
)
async def test_overdue_feed_is_not_reported_if_mail_may_have_been_sent(sla_harness, smtp, cause):
    await sla_harness.apply_definitions(**DAILY, supplier_contact=CONTACT)
    if cause == "inbox_failing":
        await sla_harness.fail_inbox()
    elif cause == "destination_down":
        await sla_harness.insert_delivery("Mon 08:00", "waiting")
        await sla_harness.record_outage()
    elif cause == "unmatched":
        await sla_harness.insert_near_miss("Mon 08:00", "subject", "Orders")
    else:  # The inbox is polled, but has never been read to its end.
        sla_harness.polling, sla_harness.now = False, sla_harness.now.replace(hour=10)
        await sla_harness.update_checkpoint(last_success_at=sla_harness.now)
    await sla_harness.advance_time("Mon 10:01")

    assert [event["cause"] for event in await sla_harness.read_events("feed-overdue")] == [cause]
    assert smtp.messages == []


async def test_snooze_delays_report(sla_harness, smtp):
    await sla_harness.apply_definitions(supplier_contact=CONTACT, snooze_until="2030-01-08")
    await insert_held_file(sla_harness, "Mon 08:00")
    await sla_harness.advance_time("1m")
    assert smtp.messages == []
    await sla_harness.advance_time("1d")
    assert len(smtp.messages) == 1


async def test_delayed_report_is_dropped_if_mail_awaits_the_router(sla_harness, smtp):
    await sla_harness.apply_definitions(
        **DAILY, supplier_contact=CONTACT, reminder_kind=None, reminder_target=None
    )
    await sla_harness.snooze_feed("orders", parse_week_time("Mon 10:05"))
    await sla_harness.advance_time("Mon 10:01")
    await sla_harness.insert_message("Mon 10:01")
    await sla_harness.advance_time("Mon 10:06")

    [breach] = await list_breaches(sla_harness.ctx)
    assert (breach.cause, smtp.messages) == ("waiting", [])


async def test_new_contact_gets_neither_queued_mail_nor_its_resolution(sla_harness, smtp):
    await sla_harness.apply_definitions(supplier_contact="nobody@supplier.example")
    row = await insert_held_file(sla_harness, "Mon 08:00")
    await sla_harness.advance_time("1m")
    await sla_harness.apply_definitions(supplier_contact=CONTACT)
    await sla_harness.finish_delivery(row, "loaded")
    await sla_harness.advance_time("2h")

    [abandoned] = await list_notifications(sla_harness.ctx, status="abandoned")
    assert abandoned.failure == "Feed orders has another supplier_contact now."
    assert smtp.messages == []
