"""Message records: the same whether a message is downloaded whole, or only in part."""

import json
from base64 import encodebytes
from quopri import encodestring

import pytest

from mailtable_collector.sources.imap.protocol import ImapProtocol
from mailtable_core.operations.mail.messages import get_message
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import on_both_sources, parse_original
from tests.support.servers.dovecot import MailAccount

INVALID_ENCODING = "invalid_or_unsupported_body_encoding"
FILE = build_part("text/plain; name=big.txt", b"secret file\r\n" * 20_000)
ROOT, OTHER = (
    build_part("text/plain", b"root", "Content-ID: <r>"),
    build_part("text/plain", b"resource"),
)
LONG_TEXT = ("€" * 5000).encode()


def build_text_part(body, charset="utf-8", encoding="8bit"):
    return build_part(
        f"text/plain; charset={charset}", body, f"Content-Transfer-Encoding: {encoding}"
    )


# Each case: the MIME part, and the expected body, truncation flag and omission reason.
BODY_CASES = [
    (build_text_part("Köln\r\n€".encode()), "Köln\n€", False, None),
    (build_text_part(b"plain", "us-ascii"), "plain", False, None),
    (build_text_part(b"K\xf6ln", "iso-8859-1"), "Köln", False, None),
    (build_text_part(b"=80 5", "windows-1252", "quoted-printable"), "€ 5", False, None),
    (build_text_part(b"x" * 20), "x" * 20, False, None),
    (build_text_part(LONG_TEXT), "€" * 20, True, None),
    (build_text_part(encodebytes(LONG_TEXT), encoding="base64"), "€" * 20, True, None),
    (build_text_part(encodestring(LONG_TEXT), encoding="quoted-printable"), "€" * 20, True, None),
    (build_text_part(b"K\xf6ln"), None, False, INVALID_ENCODING),
    (build_text_part(b"x", "x-unknown"), None, False, INVALID_ENCODING),
    (build_text_part(b"!!", encoding="base64"), None, False, INVALID_ENCODING),
    (build_text_part(b"x", encoding="rot13"), None, False, INVALID_ENCODING),
    (build_part("text/html", b"<style>p{}</style><p>a &amp; b</p>c"), "a & b\nc", False, None),
    (
        build_multipart(build_part("text/html", b"html"), OTHER, kind="alternative"),
        "resource",
        False,
        None,
    ),
    (
        build_multipart(FILE, build_multipart(ROOT, OTHER, kind="related", boundary="c")),
        "root",
        False,
        None,
    ),
    (build_multipart(OTHER, ROOT, kind='related; start="<r>"'), "root", False, None),
    (
        build_multipart(build_part("image/png", b"x"), OTHER, kind="related"),
        None,
        False,
        "no_text_body",
    ),
    (
        build_multipart(OTHER, kind='related; start="<r>"'),
        None,
        False,
        "multipart_related_root_not_found",
    ),
    (build_multipart(FILE, build_part("message/rfc822", OTHER)), None, False, "no_text_body"),
]


@pytest.fixture
def received_bytes(monkeypatch):
    """Every byte that a mail server sends."""
    data, update_buffer = bytearray(), ImapProtocol.buffer_updated

    def record_bytes(self, byte_count):
        data.extend(self.get_buffer(0)[:byte_count])
        update_buffer(self, byte_count)

    monkeypatch.setattr(ImapProtocol, "buffer_updated", record_bytes)
    return data


@pytest.mark.parametrize("fetch_attachments", [True, False])
@on_both_sources
async def test_body_text_is_equal_for_whole_and_partial_download(
    collector_harness, account, received_bytes, fetch_attachments
):
    account.deliver(
        *(b"Subject: %d\r\n" % index + case[0] for index, case in enumerate(BODY_CASES))
    )
    options = {"fetch_body": "true", "body_max_chars": "20"}
    await collector_harness.apply_definitions(
        account.build_inbox_spec(fetch_attachments=fetch_attachments, **options)
    )

    assert await collector_harness.run_once() == ""

    records = [
        (await get_message(collector_harness.ctx, message.id)).record
        for message in await collector_harness.list_messages()
    ]
    actual = [
        (record.body, record.body_truncated, record.body_omitted_reason) for record in records
    ]
    assert actual == [case[1:] for case in BODY_CASES]
    assert [record.headers["subject"] for record in records] == [
        str(index) for index in range(len(BODY_CASES))
    ]
    assert not list(collector_harness.directory.rglob("*.eml")) or fetch_attachments
    if isinstance(account, MailAccount):  # Graph has no partial download.
        is_whole = b"secret file" in received_bytes
        assert is_whole == (LONG_TEXT in received_bytes) == fetch_attachments


async def test_header_only_inbox_fetches_no_body_structure(collector_harness, server):
    server.mails = {uid: build_mail({"o.csv": "x" * uid}, subject="Grüße") for uid in (1, 2)}
    await collector_harness.apply_definitions(server.build_inbox_spec(fetch_attachments=False))

    await collector_harness.run_once()

    assert server.find_commands("BODY") == ["UID FETCH 1,2 (UID BODY.PEEK[HEADER]<0.262145>)"]
    message = await get_message(
        collector_harness.ctx, (await collector_harness.list_messages())[0].id
    )
    assert (message.subject, message.attachments, message.original_stored) == ("Grüße", [], False)
    assert message.record.body_omitted_reason == "not_requested"


def test_record_keeps_selected_headers_and_is_under_5_mib():
    names = "From To Cc Reply-To Subject Date Message-ID In-Reply-To References List-Id X-Other"
    header = "".join(f"{name}: {'😀' * 3000}\r\n" for name in names.split())
    original = header.encode() + build_text_part("😀".encode() * 500_000)

    record = parse_original(original, fetch_body=True, body_max_chars=400_000).record

    assert (record.headers_truncated, record.body_truncated) == (True, True)
    assert "x-other" not in record.headers
    assert len(json.dumps(record.model_dump())) <= 5 * 1024**2
