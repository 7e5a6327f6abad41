"""A forward is ordered by when the forwarded mail was sent."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from textwrap import indent

import pytest

from mailtable.runtime.runner import run_missing_services
from mailtable_collector.parsing.forward_dates import UNKNOWN_SEND_TIME, SendTime
from mailtable_core.operations.deliveries import list_deliveries
from mailtable_core.operations.repair.delivery_actions import release_delivery
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import parse_original
from tests.support.harnesses.deployment import build_feed_spec

FORWARDER = "ann@lab.example"
FROM_LINE = "From: Acme <reports@acme.example>"
SENT_AT = datetime(2026, 3, 2, 5, tzinfo=UTC)
FORWARD_DATE = "Fri, 08 Jan 2027 15:00:00 +0100"


def build_forward(*parts, subject="Fwd: Daily orders", date=FORWARD_DATE):
    header = f"From: {FORWARDER}\r\nSubject: {subject}\r\nDate: {date}\r\n"
    return header.encode() + build_multipart(*parts, boundary=f"b{sum(map(len, parts))}")


def build_inline_forward(text, sku="A", **options):
    attachment = build_part("text/csv; name=orders.csv", f"sku,price\n{sku},1\n".encode())
    return build_forward(
        build_part("text/plain; charset=utf-8", text.encode()), attachment, **options
    )


def read_send_time(original):
    return parse_original(original, trusted_forwarders=[FORWARDER]).send_time


@pytest.mark.parametrize(
    "text",
    [
        f"{FROM_LINE}\nDate: Mon, Mar 2, 2026 at 6:00\u202fAM\nSubject: Daily orders",
        f"{FROM_LINE}\nSent: Monday, March 2, 2026 6:00 AM",
        f"> {FROM_LINE}\n> Subject: Daily orders\n> Date: March 2, 2026 at 12:00:00 AM EST",
        f"Subject: \tDaily orders\nDate: \tMon, 2 Mar 2026 05:00:00 +0000\n{FROM_LINE}",
        "Von: reports@acme.example\nGesendet: Montag, 2. März 2026 06:00",
        "De : reports@acme.example\nEnvoyé : lundi 2 mars 2026 06:00",
        "De: reports@acme.example\nEnviado el: lunes, 2 de marzo de 2026 6:00 a. m.",
        "Van: reports@acme.example\nDate: ma 2 mrt 2026 om 06:00",
        f"{FROM_LINE}\nSent: 2026-03-02 06:00",
        f"From: bob@lab.example\nDate: 1 May 2026 09:00\nSubject: Fwd: Daily orders\n\n--\n"
        f"{FROM_LINE}\nDate: 2 March 2026 06:00\nSubject: Daily orders",
        f"{FROM_LINE}\nDate: 2 March 2026 06:00\nSubject: RE: Daily orders\n\n--\n"
        "From: bob@lab.example\nDate: 1 March 2026 09:00\nSubject: Daily orders",
    ],
)
def test_quoted_date_is_read_in_zone_of_forward(text):
    assert read_send_time(build_inline_forward(text)) == SendTime(SENT_AT)


@pytest.mark.parametrize(
    ("date_line", "expected"),
    [
        ("Sent: some time ago", UNKNOWN_SEND_TIME),
        ("To: data@lab.example", UNKNOWN_SEND_TIME),
        ("Date: 3/2/26 6:00 AM", SendTime(earliest=SENT_AT.replace(month=2, day=3))),
        ("Date: 1/8/27 6:00 AM", SendTime(datetime(2027, 1, 8, 5, tzinfo=UTC))),
    ],
)
def test_unclear_quoted_date_is_not_guessed(date_line, expected):
    assert read_send_time(build_inline_forward(f"{FROM_LINE}\n{date_line}")) == expected


def test_attached_and_redirected_mail_use_original_date():
    original = build_mail({"orders.csv": "x"}, headers={"Date": format_datetime(SENT_AT)})
    attached = build_forward(build_part("message/rfc822", original))
    attached_twice = build_forward(build_part("message/rfc822", attached))
    redirected = f"Resent-Date: {FORWARD_DATE}\r\n".encode() + original

    assert read_send_time(original) == SendTime()
    for forward in (attached, attached_twice, redirected):
        assert read_send_time(forward) == SendTime(SENT_AT)


def test_reply_with_new_file_is_not_dated_by_its_quote():
    text = f"Corrected.\n{FROM_LINE}\nSent: 2 March 2026 06:00"
    reply = build_inline_forward(text, subject="RE: Daily orders")

    assert parse_original(reply).send_time == SendTime()
    assert read_send_time(reply) == SendTime(earliest=SENT_AT)


def build_quote(sender="reports@acme.example", subject="Daily orders"):
    return f"From: {sender}\nSent: 2 March 2026 06:00\nTo: x@lab.example\nSubject: {subject}\n\nHi"


GMAIL_SEPARATOR = "---------- Forwarded message ---------\n"
FORWARDED, NOT_FORWARDED, UNCERTAIN = SendTime(SENT_AT), SendTime(), SendTime(earliest=SENT_AT)


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("[EXTERNAL] FW: Daily orders", build_quote(), FORWARDED),
        ("EXT: FW: Daily orders", build_quote(), FORWARDED),
        ("EXTERNAL Fwd: Orders", build_quote(), FORWARDED),
        ("*** Extern *** WG: Orders", build_quote(), FORWARDED),
        ("FW: RE: Daily orders", build_quote(subject="RE: Daily orders"), FORWARDED),
        ("RE: Fwd: Daily orders", build_quote(), FORWARDED),
        ("RE: Daily orders", GMAIL_SEPARATOR + build_quote(), FORWARDED),
        ("Orders", GMAIL_SEPARATOR + build_quote(FORWARDER), FORWARDED),
        ("Orders", f"Anfang der weitergeleiteten Nachricht:\n\n{build_quote()}", FORWARDED),
        ("[EXTERNAL] Daily orders", build_quote(), FORWARDED),
        (
            "FW: Daily orders",
            "From: bob@lab.example\nSent: 1 May 2026 09:00\nSubject: [EXT] FW: Daily orders\n\n--\n"
            + build_quote(),
            FORWARDED,
        ),
        ("RE: Daily orders", build_quote(), NOT_FORWARDED),
        ("[EXTERNAL] RE: Daily orders", build_quote(), NOT_FORWARDED),
        ("AW: Daily orders", f"-----Original Message-----\n{build_quote()}", NOT_FORWARDED),
        ("RE: Daily orders", f"I forwarded it again.\n{build_quote()}", NOT_FORWARDED),
        (
            "RE: Daily orders",
            f"I forwarded your request, new file:\n{build_quote()}",
            NOT_FORWARDED,
        ),
        ("RE: FW: Daily orders", build_quote(subject="FW: Daily orders"), NOT_FORWARDED),
        (
            "Re: Fwd: Daily orders",
            f"On Monday, Bob wrote:\n{GMAIL_SEPARATOR}{build_quote()}",
            NOT_FORWARDED,
        ),
        ("Re: Fwd: Daily orders", indent(GMAIL_SEPARATOR + build_quote(), "> "), NOT_FORWARDED),
        ("Phase I: Tuesday", build_quote(FORWARDER, "Phase I: Monday"), NOT_FORWARDED),
        ("Daily orders", "From: 1 March 2026\nDate: 2 March 2026 06:00", NOT_FORWARDED),
        ("Daily orders", build_quote(FORWARDER), UNCERTAIN),
        ("Orders for Tuesday", build_quote(), UNCERTAIN),
    ],
)
def test_quoted_block_dates_forwards_but_not_replies(subject, text, expected):
    assert parse_original(build_inline_forward(text, subject=subject)).send_time == expected


def test_unmarked_reply_to_quoted_sender_is_not_forward():
    reply = build_inline_forward(build_quote(), subject="Daily orders")

    assert parse_original(reply).send_time == FORWARDED
    assert parse_original(b"To: reports@acme.example\r\n" + reply).send_time == NOT_FORWARDED


async def test_tagged_forward_is_superseded_and_reply_is_loaded(collector_harness, account):
    feed = build_feed_spec(mode="replace", sender={"exact": FORWARDER}, subject={"glob": "*"})
    await collector_harness.apply_definitions(account.build_inbox_spec(), {"orders": feed})
    now = datetime.now(UTC)
    quote = f"{FROM_LINE}\nDate: {format_datetime(now - timedelta(hours=100))}\nSubject: Orders"
    steps = [
        ("Orders", "Attached.", "current", "current"),
        ("[EXTERNAL] FW: Orders", quote, "old", "current"),
        ("[EXTERNAL] RE: Orders", quote, "corrected", "corrected"),
    ]

    for subject, text, sku, expected_sku in steps:
        account.deliver(build_inline_forward(text, sku, subject=subject, date=format_datetime(now)))
        await collector_harness.run_once("router", "loader")
        assert collector_harness.list_loaded_skus() == [expected_sku]

    deliveries = await list_deliveries(collector_harness.ctx)
    assert [delivery.status for delivery in deliveries].count("superseded") == 1


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
async def test_forwards_never_replace_newer_data(collector_harness, account):
    inbox = account.build_inbox_spec(trusted_forwarders=[FORWARDER])
    await collector_harness.apply_definitions(inbox, {"orders": build_feed_spec(mode="replace")})
    now = datetime.now(UTC)

    async def load_mail(original, at=None):
        account.deliver(original, at=at)
        await collector_harness.run_once("router", "loader")
        delivery = (await list_deliveries(collector_harness.ctx))[0]
        return delivery.reason_code or delivery.status, *collector_harness.list_loaded_skus()

    def build_quoted_forward(sku, hours_ago):
        text = f"{FROM_LINE}\nSent: {now - timedelta(hours=hours_ago):%d %B %Y %H:%M}"
        return build_inline_forward(text, sku, date=format_datetime(now))

    direct = build_mail({"orders.csv": "sku,price\nyesterday,1\n"})
    assert await load_mail(direct, now - timedelta(hours=30)) == ("loaded", "yesterday")
    assert await load_mail(build_quoted_forward("old", 24 * 90)) == ("superseded", "yesterday")
    # Without a zone, five hours after the direct mail may be before it.
    assert await load_mail(build_quoted_forward("close", 25)) == ("uncertain_order", "yesterday")
    assert await load_mail(build_quoted_forward("today", 6)) == ("loaded", "today")
    assert await load_mail(build_quoted_forward("corrected", 4)) == ("loaded", "corrected")
    undated = build_inline_forward(FROM_LINE, "undated")
    assert await load_mail(undated) == ("uncertain_order", "corrected")

    async with run_missing_services(collector_harness.ctx, "loader"):
        await release_delivery(
            collector_harness.ctx, (await list_deliveries(collector_harness.ctx))[0].id
        )
    assert collector_harness.list_loaded_skus() == ["undated"]
