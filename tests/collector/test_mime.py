"""MIME parsing of well-formed, unusual and malformed messages."""

import json
from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs7
from hypothesis import given, settings
from hypothesis import strategies as st

from mailtable_core.mime import extract_attachments
from tests.support.factories.mail import build_mail, build_multipart, build_part
from tests.support.harnesses.collector import parse_original

CSV = b"a,b\r\n1,2\r\n"
FILE = build_part("text/csv; name=o.csv", CSV)
TEXT = build_part("text/plain", b"Attached.")
CASES = Path(__file__).with_name("cases")


def extract_files(original):
    """Return each attachment's content by filename, located by its number as the loader does."""
    actual = {
        file.filename: (file, extract_attachments(original)[file.part])
        for file in parse_original(original).attachments
    }
    assert all(file.sha256 == sha256(part.content).hexdigest() for file, part in actual.values())
    return {name: part.content for name, (_, part) in actual.items()}


def summarize_message(original):
    message = parse_original(original)
    attachments = [(file.filename, file.sha256) for file in message.attachments]
    return "".join(message.senders[:1]), message.subject, attachments


@pytest.mark.parametrize("path", sorted(CASES.glob("*.eml")), ids=lambda path: path.name)
def test_edge_case_messages_are_parsed(path):
    name = "März orders.csv" if path.stem == "encoded-name" else "o.csv"
    digest = "5a70b21663cdf73384eae496661f85e59f3b67edf5f3f649166b317308e70807"
    assert summarize_message(path.read_bytes()) == (
        "reports@acme.example",
        "Daily orders",
        [(name, digest)],
    )


def test_imap_tools_samples_match_expected_results(samples):
    directory = samples / "imap_tools"
    expected = json.loads((directory / "expected.json").read_text())
    # The expected values omit these two headers, which imap_tools cannot parse.
    for name, sender, subject in [
        ("plain_emails/raw_email_incorrect_header.eml", "xxx@xxx.xxx", "Stop adware/spyware once"),
        ("rfc2822/example13.eml", "jdoe@machine.example", "Saying Hello"),
    ]:
        del expected[name]
        actual = summarize_message((directory / name).read_bytes())
        assert (actual[0], actual[1][:24]) == (sender, subject)
    for name, expected_values in expected.items():
        attachments = [
            (file["filename"], file["sha256"]) for file in expected_values["attachments"]
        ]
        expected_summary = (
            expected_values["from"].lower(),
            expected_values["subject"],
            attachments,
        )
        assert summarize_message((directory / name).read_bytes()) == expected_summary, name
    for name, expected_values in json.loads((directory / "disagreements.json").read_text()).items():
        if "attachments" in expected_values:
            upstream = [
                (file["filename"], file["sha256"])
                for file in expected_values["attachments"]["upstream"]
            ]
            assert summarize_message((directory / "disputed" / name).read_bytes())[2] == upstream


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("filename=a b.csv", "a b.csv"),
        ('filename="a;b \\"c\\".csv"; size=3', 'a;b "c".csv'),
        ("filename==?utf-8?B?TcOkcnouY3N2?=", "März.csv"),
        ('filename="=?utf-8?q?M=C3?=\r\n =?utf-8?q?=A4rz.csv?="', "März.csv"),
        ("filename*1*=%A4rz.csv;\r\n\tfilename*0*=utf-8'de'M%C3", "März.csv"),
        ("filename=Marz.csv; filename*=iso-8859-1''M%E4rz.csv", "März.csv"),
        ('FILENAME = "März.csv"', "März.csv"),
        ('filename="=?x-unknown?q?a=00.csv?="', "a.csv"),
        ('filename="=?zlib?q?a.csv?="', "a.csv"),
    ],
)
def test_filename_parameter_is_decoded(written, name):
    disposition = f"Content-Disposition: inline; {written}"
    assert extract_files(
        build_multipart(build_part("application/octet-stream", CSV, disposition))
    ) == {name: CSV}


@pytest.mark.parametrize(
    ("encoding", "body", "content"),
    [
        ("BASE64 ", b"YW\r\nJj ZA==\r\n", b"abcd"),
        ("base64", b"YWJjZA", b"abcd"),
        ("quoted-printable", b"K\xc3\xb6ln=3D=\r\n1", "Köln=1".encode()),
        ("x-uuencode", b"begin 644 o.csv\r\n#86)C\r\n`\r\nend", b"abc"),
        ("8bit", b"1\r\n--b=1x\r\nx--b=1\r\n2", b"1\r\n--b=1x\r\nx--b=1\r\n2"),
        ("7bit", b"", b""),
    ],
)
def test_transfer_encoding_is_decoded_exactly(encoding, body, content):
    file = build_part("text/csv; name=o.csv", body, f"Content-Transfer-Encoding: {encoding}")
    assert extract_files(build_multipart(TEXT, file, boundary="b=1")) == {"o.csv": content}


@pytest.mark.parametrize("size", range(65536 - 70, 65536 - 30))
def test_boundary_is_detected_at_any_buffer_offset(size):
    original = build_multipart(build_part("a/b; name=big", b"x" * size), FILE)
    assert extract_files(original) == {"big": b"x" * size, "o.csv": CSV}


@pytest.mark.parametrize("body", [b"YWJj!A==", b"YQ==YQ==", b"YWJjZ"])
def test_damaged_attachment_is_reported_and_others_are_kept(body):
    damaged = build_part("text/csv; name=bad.csv", body, "Content-Transfer-Encoding: base64")
    original = build_multipart(damaged, FILE)

    assert extract_files(original) == {"o.csv": CSV}
    assert (
        parse_original(original).problem
        == "Attachment 1 cannot be read: its transfer encoding is damaged."
    )


def test_truncated_attachment_is_omitted():
    truncated = build_multipart(TEXT, FILE)[:-12]

    assert extract_files(truncated) == {}
    assert "ends in the middle" in parse_original(truncated).problem


def test_attachments_are_extracted_from_forwarded_and_signed_messages():
    forwarded = build_part(
        "message/rfc822; name=fwd.eml", build_multipart(TEXT, FILE, boundary="in")
    )
    signature = build_part("application/pkcs7-signature; name=smime.p7s", b"x")
    original = build_multipart(forwarded, signature, kind="signed")

    assert extract_files(original) == {"o.csv": CSV, "smime.p7s": b"x"}
    assert parse_original(original).problem is None


def test_smime_signature_is_unpacked_and_encryption_is_reported():
    key, name = rsa.generate_private_key(65537, 2048), x509.Name.from_rfc4514_string("CN=acme")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *[datetime(2020, 1, 1)] * 2)
    certificate, der = builder.sign(key, hashes.SHA256()), serialization.Encoding.DER
    inner, binary = build_multipart(FILE), [pkcs7.PKCS7Options.Binary]
    signer = pkcs7.PKCS7SignatureBuilder(inner).add_signer(certificate, key, hashes.SHA256())
    encryptor = pkcs7.PKCS7EnvelopeBuilder().set_data(inner).add_recipient(certificate)
    kind, base64 = "application/pkcs7-mime; name=smime.p7m", "Content-Transfer-Encoding: base64"

    assert extract_files(build_part(kind, b64encode(signer.sign(der, binary)), base64)) == {
        "o.csv": CSV
    }
    assert (
        "encrypted"
        in parse_original(
            build_part(kind, b64encode(encryptor.encrypt(der, binary)), base64)
        ).problem
    )


def test_envelope_with_unconventional_name_is_reported():
    part = build_part("application/ms-tnef; name=other.bin", b"x")
    assert "winmail.dat" in parse_original(build_multipart(TEXT, part)).problem


def build_nested_multipart(depth):
    return (
        build_multipart(build_nested_multipart(depth - 1), boundary=f"b{depth}") if depth else FILE
    )


@pytest.mark.parametrize(
    ("original", "cause"),
    [
        (build_nested_multipart(31), "MAX_MIME_DEPTH"),
        (b"Content-Type: message/rfc822\r\n\r\n" * 5000, "MAX_MIME_DEPTH"),
        (build_multipart(*[FILE] * 1000), "MAX_MIME_PARTS"),
        (b"X: y\r\n" * 50_000 + FILE, "MAX_HEADER_BYTES"),
        (build_multipart(build_part("a/b", b"--bx" * 100_001)), "boundary"),
    ],
    ids=range(5),
)
def test_exceeded_limit_is_reported_and_header_is_kept(original, cause):
    message = parse_original(b"Subject: deep\r\n" + original)

    assert (message.failed, message.subject) == (True, "deep")
    assert cause in message.problem


def test_fingerprint_is_stable_across_transport_and_releases():
    original = b"From: a@acme.example\r\nSubject: one\r\n two\r\n" + build_multipart(TEXT, FILE)
    moved = b"Received: by x\nX-Spam: no\n" + original.replace(b"\r\n", b"\n") + b"\n"
    released = "d84a1deda0f603014bdec90540c7b1f815f3395651583a1c6d9b77bd6ae011f6"

    assert parse_original(original).fingerprint == parse_original(moved).fingerprint == released


@pytest.mark.parametrize("message_id", [b"", b"Message-ID: <same@x>\r\n", b"Message-ID: <[@\r\n"])
def test_fingerprint_depends_on_content_for_any_message_id(message_id):
    first, second = (
        message_id + build_part("text/csv; name=o.csv", content) for content in (b"1", b"2")
    )
    assert parse_original(first).fingerprint != parse_original(second).fingerprint


_SEED = b"Authentication-Results: x; dmarc=pass\r\n" + build_mail({"ä.csv": "1"}, subject="Grüße")
_SPLICES = st.tuples(st.integers(0, len(_SEED)), st.integers(0, 20), st.binary(max_size=6))


@given(st.lists(_SPLICES, max_size=6))
@settings(max_examples=300, deadline=None)
def test_mutated_message_yields_storable_record(splices):
    original = _SEED
    for start, length, data in splices:
        original = original[:start] + data + original[start + length :]

    message = parse_original(original, fetch_body=True, trusted_forwarders=[{"glob": "*"}])

    assert "\\u0000" not in message.record.model_dump_json()
    assert message.failed or extract_files(original) is not None
