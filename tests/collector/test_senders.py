"""Parsing of senders, forwarded senders and DMARC results."""

import pytest

from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import parse_original

ACME = "reports@acme.example"
TRUSTED = {"trusted_forwarders": ["ann@lab.example", {"domain": "lists.example"}]}


def build_raw_message(*lines, rest=b"\r\n"):
    return "".join(f"{line}\r\n" for line in lines).encode() + rest


@pytest.mark.parametrize(
    ("from_header", "senders"),
    [
        ("Acme, Inc. <Reports@Acme.example>", [ACME]),
        (f"{ACME} (Acme (Reports), x@y.example)", [ACME]),
        (f'"<{ACME}>" <e@evil.example>', ["e@evil.example"]),
        (f"{ACME} <e@evil.example>", ["e@evil.example"]),
        ("=?utf-8?q?=3Creports=40acme.example=3E_=28?= <e@evil.example>", ["e@evil.example"]),
        (f'"{ACME}"@evil.example', ["_@evil.example"]),
        (f"{ACME}, e@evil.example", [ACME, "e@evil.example"]),
        (f"<{ACME}> <e@evil.example>", [ACME, "e@evil.example"]),
        (f"{ACME}\r\nFrom: e@evil.example", [ACME, "e@evil.example"]),
        ("e@evil.example@acme.example", []),
        ("Acme", []),
    ],
)
def test_display_name_is_not_parsed_as_address(from_header, senders):
    assert list(parse_original(build_raw_message(f"From: {from_header}")).senders) == senders


async def test_multiple_from_addresses_match_no_feed(collector_harness, server):
    server.mails[1] = b"From: e@acme.example\r\n" + build_mail({"o.csv": "x"})

    await collector_harness.run_once("router")

    [message] = await collector_harness.list_messages()
    assert message.feeds == []
    assert "more than one From" in message.problem


@pytest.mark.parametrize(
    ("results", "expected_result"),
    [
        ([], None),
        (["mx.google.com; spf=pass; dmarc=pass (p=NONE) header.from=acme.example"], "pass"),
        (["spf=pass (ip is 1.2.3.4); dmarc=pass action=none header.from=acme.example;"], "pass"),
        (["mx; DMARC=FAIL header.from=acme.example", "mx; dmarc=pass"], "fail"),
        (["mx; spf=pass", "mx; dmarc=pass header.from=acme.example"], None),
        (["mx; dmarc=pass header.from=evil.example"], None),
        (["mx; dmarc=pass header.from=cme.example"], None),
        (["mx; dmarc=bestguesspass header.from=acme.example"], None),
        (['mx; spf=pass smtp.mailfrom="x; dmarc=pass "@evil.example'], None),
        (["mx; arc=pass (i=1; dmarc=pass header.from=acme.example)"], None),
        (["mx; spf=none smtp.helo=x; dmarc=pass; dmarc=none"], None),
    ],
)
def test_only_topmost_dmarc_result_is_used(results, expected_result):
    lines = [f"Authentication-Results: {result}" for result in results]
    assert (
        parse_original(build_raw_message(*lines, f"From: {ACME}")).authentication == expected_result
    )


def test_authentication_server_restricts_dmarc_result():
    original = build_raw_message(
        "Authentication-Results: mx.lab.example 1; dmarc=pass", f"From: {ACME}"
    )

    assert parse_original(original, authentication_server="MX.lab.example").authentication == "pass"
    assert parse_original(original, authentication_server="mx.google.com").authentication is None


def build_text_part(text):
    return build_part("text/plain; charset=utf-8", text.encode())


@pytest.mark.parametrize(
    ("forwarder", "subject", "rest"),
    [
        (
            "ann@lab.example",
            "see this",
            build_multipart(build_part("message/rfc822", build_mail())),
        ),
        (
            "ann@lab.example",
            "Fwd: Daily orders",
            build_text_part(
                f"FYI\n--- Forwarded message ---\nFrom: Acme <{ACME}>\nSubject: Daily\norders"
            ),
        ),
        (
            "ann@lab.example",
            "changed",
            build_text_part(f"Von: Acme [mailto:{ACME}]\r\nAn: Ann\r\nBetreff: Daily orders\r\n"),
        ),
        (
            "ann@lab.example",
            "FW: Daily orders",
            build_part(
                "text/html", f"<p>Hi</p><b>From:</b> Acme &lt;{ACME}&gt;<br>Sent: now".encode()
            ),
        ),
        (
            "data@lists.example",
            "[data] Daily orders",
            build_raw_message(f"X-Original-From: A <{ACME}>", ""),
        ),
        ("data@lists.example", "Daily orders", build_raw_message(f"X-Original-Sender: {ACME}", "")),
    ],
    ids=["attached", "gmail", "outlook", "html", "list", "group"],
)
def test_original_sender_is_used_only_for_trusted_forwarder(forwarder, subject, rest):
    original = build_raw_message(f"From: {forwarder}", f"Subject: {subject}", rest=rest)

    trusted, untrusted = parse_original(original, **TRUSTED), parse_original(original)

    assert (trusted.senders, trusted.subject) == ((ACME,), "Daily orders")
    assert trusted.record.forwarded_by == forwarder
    assert (untrusted.senders, untrusted.subject) == ((forwarder,), subject)
    assert trusted.fingerprint == untrusted.fingerprint


def test_forwarder_message_without_quote_keeps_its_sender():
    assert parse_original(build_mail(sender="ann@lab.example"), **TRUSTED).senders == (
        "ann@lab.example",
    )


def test_forward_of_two_senders_is_reported_as_problem():
    enclosed_messages = [
        build_part("message/rfc822", build_mail(sender=sender))
        for sender in (ACME, "e@evil.example")
    ]
    message = parse_original(
        build_raw_message("From: ann@lab.example", rest=build_multipart(*enclosed_messages)),
        **TRUSTED,
    )
    assert "more than one From" in message.problem


@pytest.mark.parametrize(
    ("forwarder", "expected_sender"),
    [("lab.example", ACME), ("*@lab.example", ACME), ("other.example", "ann@lab.example")],
)
def test_trusted_forwarders_accepts_the_sender_shorthand(forwarder, expected_sender):
    body = f"\r\n---------- Forwarded message ---------\r\nFrom: {ACME}\r\nSubject: Orders\r\n"
    original = build_raw_message(
        "From: ann@lab.example", "Subject: Fwd: Orders", rest=body.encode()
    )

    assert parse_original(original, trusted_forwarders=forwarder).senders == (expected_sender,)
