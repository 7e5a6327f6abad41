"""A body's quoted history is excluded, and a forwarded message is not."""

from email import message_from_bytes
from email.policy import SMTP

import pytest

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.mime.body_table import extract_body_file
from mailtable_core.mime.part import MalformedMessageError
from tests.support.factories.bodies import build_body_mail, build_html_table
from tests.support.harnesses.loader import get_outcome_codes

NEW_TABLE = build_html_table("SKU,Price", "current,1")
OLD_TABLE = build_html_table("SKU,Price", "outdated,2")
NEW_TEXT = "sku,price\ncurrent,1\n\n"
OLD_TEXT = "sku,price\noutdated,2\n"


def build_text_block(sender="reports@acme.example", subject="Daily orders"):
    return f"From: {sender}\nSent: 2 March 2026 09:00\nTo: Data\nSubject: {subject}\n\n"


def build_html_block(**fields):
    lines = (line.split(":", 1) for line in build_text_block(**fields).strip().splitlines())
    return f"<p>{'<br>'.join(f'<b>{label}:</b>{value}' for label, value in lines)}</p>"


def extract_text(**mail_options):
    return extract_body_file(build_body_mail(**mail_options), ReadOptions()).content.decode()


HISTORIES = {
    "blockquote": ("html", f"<blockquote>{OLD_TABLE}</blockquote>"),
    "gmail": ("html", f'<div class="gmail_quote">On Monday, Acme wrote:{OLD_TABLE}</div>'),
    "outlook": ("html", build_html_block() + OLD_TABLE),
    "outlook text": ("text", "-----Original Message-----\n" + build_text_block() + OLD_TEXT),
    "indented text": ("text", "On Monday Acme wrote:\n> sku,price\n> outdated,2\n"),
}
with_each_history = pytest.mark.parametrize(("part", "history"), HISTORIES.values(), ids=HISTORIES)
NEW_CONTENT = {"html": NEW_TABLE, "text": NEW_TEXT}


@with_each_history
@pytest.mark.parametrize("subject", ["Daily orders", "EXT: RE: Daily orders"])
def test_quoted_table_is_excluded(part, history, subject):
    with pytest.raises(MalformedMessageError, match="is a reply"):
        extract_text(**{part: "Thanks\n\n" + history}, subject=subject)
    text = extract_text(**{part: NEW_CONTENT[part] + history}, subject=subject)
    assert "current" in text
    assert "outdated" not in text


@with_each_history
@pytest.mark.parametrize("subject", ["FW: Daily orders", "Daily orders"])
def test_forward_is_read_without_its_history(part, history, subject):
    block = build_html_block() if part == "html" else build_text_block()
    body = {part: block + NEW_CONTENT[part] + history}
    text = extract_text(**body, subject=subject, sender="ann@lab.example")
    assert "current" in text
    assert "outdated" not in text


@pytest.mark.parametrize(
    "html",
    [
        f'<div class="gmail_quote">---------- Forwarded message ---------{build_html_block()}',
        f'<blockquote type="cite">{build_html_block()}</blockquote><blockquote type="cite">',
        build_html_block(subject="FW: Daily orders") + build_html_table("Bo") + build_html_block(),
    ],
    ids=["gmail", "iOS", "forward of a forward"],
)
def test_forward_inside_quote_markup_is_read(html):
    assert "current" in extract_text(html=html + NEW_TABLE, subject="Fwd: Daily orders")


def test_attached_reply_is_read_without_its_history():
    reply = build_body_mail(html=NEW_TABLE + HISTORIES["gmail"][1], subject="Re: Daily orders")
    forward = message_from_bytes(build_body_mail(subject="Fwd: Daily orders"), policy=SMTP)
    forward.add_attachment(message_from_bytes(reply, policy=SMTP))
    content = extract_body_file(forward.as_bytes(), ReadOptions()).content
    assert b"current" in content
    assert b"outdated" not in content


@pytest.mark.parametrize(
    "body",
    [
        {"html": f"<blockquote>Prices exclude VAT.</blockquote>{NEW_TABLE}"},
        {"html": f'<div style="border-top:solid #E1E1E1"><b>From:</b> 1 March</div>{NEW_TABLE}'},
        {"text": "From: reports@acme.example\n\nband,price\n>100,1\n>200,2\ncurrent,3\n"},
    ],
)
def test_formatting_of_a_report_is_not_a_quote(body):
    assert "current" in extract_text(**body)


async def test_unmarked_forward_loads_only_from_a_trusted_forwarder(loader_harness):
    await loader_harness.apply_feed(payload="body")
    html = build_html_block() + NEW_TABLE + build_html_block() + OLD_TABLE
    mail = build_body_mail(html=html, sender="ann@lab.example", subject="See below")
    await loader_harness.store_message(mail)
    await loader_harness.store_message(mail, record={"forwarded_by": "ann@lab.example"})

    results = await loader_harness.route_messages()

    assert get_outcome_codes(results) == ["no_file", "loaded"]
    assert loader_harness.fetch_skus() == ["current"]
