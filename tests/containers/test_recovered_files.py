"""Nameless parts, uuencoded files, attached .eml files and forwards of forwards."""

import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mailtable_core.mime import recovery
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import parse_original

CASES = Path(__file__).with_name("cases")
UUENCODED = (CASES / "uuencode-body.eml").read_bytes()
REPORT = build_mail({"o.csv": "a\n1\n"}, headers={"Date": "Mon, 04 Jan 2027 06:00:00 +0000"})


def list_files(original):
    return [(file.part, file.filename) for file in parse_original(original).attachments]


def build_forward(sender, original, content_type):
    header = f"From: {sender}\r\nSubject: Fwd: x\r\nDate: Fri, 08 Jan 2027 10:00:00 +0000\r\n"
    part = build_part(content_type, original)
    return header.encode() + build_multipart(part, boundary=sender.partition("@")[0])


def test_recovered_files_are_numbered_after_named_parts():
    names = ["old.eml", "a.csv", "b.csv", "attachment-1.csv", "d.csv"]

    assert list_files((CASES / "named_part_last.eml").read_bytes()) == list(enumerate(names))


def test_bodies_images_and_signatures_are_not_files():
    parts = [
        build_part("text/plain", b"We\r\nbegin 644 days from now\r\nand end later."),
        build_part("text/html", b"<p>x</p>"),
        build_part("image/png", b"x", "Content-Disposition: attachment"),
        build_part("application/pgp-signature", b"x"),
    ]
    message = parse_original(build_multipart(*parts))

    assert (message.attachments, message.problem) == ((), None)


def test_uuencoded_file_without_end_line_is_reported():
    truncated = UUENCODED[: UUENCODED.rindex(b"end")]
    message = parse_original(truncated + UUENCODED[UUENCODED.index(b"begin") :])

    assert [file.part for file in message.attachments] == [1]
    assert message.problem.startswith("Attachment 1 cannot be read")


def test_too_many_recovered_files_are_reported():
    block = UUENCODED[UUENCODED.index(b"begin") :]

    assert "over 1,000" in parse_original(UUENCODED + block * recovery.MAX_RECOVERED_FILES).problem


def test_mutated_uuencoded_body_raises_no_error():
    generator, file_counts = random.Random(1), set()
    for _ in range(300):
        original = bytearray(UUENCODED)
        original[-generator.randrange(1, 70)] = generator.randrange(256)
        file_counts.add(len(parse_original(bytes(original)).attachments))

    assert file_counts == {0, 1}


@pytest.mark.parametrize("content_type", ["message/rfc822", "application/octet-stream; name=a.eml"])
def test_attached_forward_of_forward_has_first_sender_and_date(content_type):
    first_forward = build_forward("ann@lab.example", REPORT, content_type)
    original = build_forward("bo@lab.example", first_forward, content_type)

    message = parse_original(original, trusted_forwarders=[{"domain": "lab.example"}])

    assert (message.senders, message.subject) == (("reports@acme.example",), "Daily orders")
    assert message.send_time.estimate == datetime(2027, 1, 4, 6, tzinfo=UTC)
    assert message.attachments[-1].filename == "o.csv"
    partly_trusted = parse_original(original, trusted_forwarders=["bo@lab.example"])
    assert partly_trusted.senders == ("ann@lab.example",)
    assert parse_original(original).senders == ("bo@lab.example",)


def test_inline_forward_of_forward_has_first_sender_and_date():
    original = (CASES / "forwarded_twice.eml").read_bytes().replace(b"Jan 2", b"Jan 5", 1)

    message = parse_original(original, trusted_forwarders=[{"domain": "lab.example"}])

    assert (message.senders, message.subject) == (("reports@acme.example",), "Daily orders")
    assert message.send_time.estimate == datetime(2027, 1, 2, 6, tzinfo=UTC)
    partly_trusted = parse_original(original, trusted_forwarders=["bo@lab.example"])
    assert partly_trusted.senders == ("ann@lab.example",)


def test_reply_history_below_a_forward_is_not_followed():
    original = (CASES / "forwarded_twice.eml").read_bytes()
    reply = original.replace(b"Subject: Fwd: Daily", b"Subject: Re: Daily")

    assert parse_original(reply, trusted_forwarders=[{"domain": "lab.example"}]).senders == (
        "ann@lab.example",
    )
