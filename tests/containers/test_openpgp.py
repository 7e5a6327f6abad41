"""OpenPGP files made by GnuPG."""

import sys
from pathlib import Path

import pytest

from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.previews.runner import preview_content
from tests.support.factories.containers import KEY_PASSPHRASE, build_tar
from tests.support.factories.files import build_zip, get_read_error, read_file

CSV, ROWS = b"sku,count\nA,1\n", [("A", 1)]
POSITIONS = Path(__file__).with_name("cases") / "positions.csv.pgp"


@pytest.fixture(scope="module")
def read_encrypted(gnupg):
    """Return the rows of a file, or the reason code for which it is held."""
    defaults = {"pgp_key": gnupg.export_private_key("recipient"), "password": KEY_PASSPHRASE}

    def read_encrypted(content, **secrets):
        spec = PipelineSpec(options=ReadOptions(), secrets=FileSecrets(**defaults | secrets))
        try:
            return preview_content(content, "a.csv.pgp", spec).rows
        except InvalidFileError as error:
            return error.code

    return read_encrypted


def test_passphrase_decrypts_symmetric_file():
    content = POSITIONS.read_bytes()

    assert read_file(content, name=POSITIONS.name, password="invented").total == 3
    assert get_read_error(content, password="other").code == "wrong_password"
    assert get_read_error(content).message == (
        "The file is OpenPGP-encrypted with a passphrase. Set file_password."
    )


@pytest.mark.parametrize(
    "arguments", [(), ("--armor",), ("-z0",), ("--textmode",), ("--throw-keyids",)], ids=str
)
def test_private_key_decrypts_file(gnupg, read_encrypted, arguments):
    assert read_encrypted(gnupg.encrypt_content(CSV, *arguments)) == ROWS


def test_encrypted_archive_is_unpacked(gnupg, read_encrypted):
    assert read_encrypted(gnupg.encrypt_content(build_tar({"a.csv": CSV}, "w:gz"))) == ROWS


def test_key_errors_are_distinguished(gnupg, read_encrypted):
    content, other_key = gnupg.encrypt_content(CSV), gnupg.export_private_key("stranger")

    assert read_encrypted(content, pgp_key=None) == "password_protected"
    assert read_encrypted(content, password=None) == "password_protected"
    assert read_encrypted(content, password="other") == "wrong_password"
    for key in (other_key, gnupg.export_public_key("recipient"), "text"):
        assert read_encrypted(content, pgp_key=key) == "bad_pgp_key"
    assert read_encrypted(content, pgp_signer="text") == "bad_pgp_key"


def test_any_of_several_keys_decrypts_and_verifies(gnupg, read_encrypted):
    content = gnupg.encrypt_content(CSV, signer="supplier")
    private_keys = "".join(map(gnupg.export_private_key, ("stranger", "recipient")))
    public_keys = "".join(map(gnupg.export_public_key, ("stranger", "supplier")))

    assert read_encrypted(content, pgp_key=private_keys, pgp_signer=public_keys) == ROWS


def test_signer_is_required_for_every_file(gnupg, read_encrypted):
    signer = gnupg.export_public_key("supplier")
    signed, clear_signed = (
        gnupg.run_gpg("--local-user", "supplier", "-z0", mode, content=CSV)
        for mode in ("--sign", "--clearsign")
    )
    encrypted = gnupg.encrypt_content(CSV, signer="supplier")

    for content in (signed, clear_signed, encrypted, gnupg.encrypt_content(signed)):
        assert read_encrypted(content, pgp_signer=signer) == ROWS
    for content in (
        CSV,
        gnupg.encrypt_content(CSV),
        gnupg.encrypt_content(CSV, signer="stranger"),
        signed.replace(b"A,1", b"A,2"),
        clear_signed.replace(b"A,1", b"A,2"),
        build_zip({"a.csv.pgp": encrypted, "b.csv": CSV}),
    ):
        assert read_encrypted(content, pgp_signer=signer) == "bad_signature"


def test_damaged_or_insecure_file_is_held(gnupg, read_encrypted):
    content = gnupg.encrypt_content(CSV, "-z0")
    # The last 22 bytes are the integrity check, and the file's content precedes them.
    modified = content[:-24] + bytes([content[-24] ^ 1]) + content[-23:]

    assert read_encrypted(modified) == "unreadable"
    assert read_encrypted(content[:-5]) == "unreadable"
    assert read_encrypted(gnupg.encrypt_content(CSV, "--cipher-algo=CAST5")) == "unsupported_format"


def test_size_limit_applies(gnupg, read_encrypted, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50_000)

    assert read_encrypted(gnupg.encrypt_content(CSV * 10_000)) == "too_large"


def test_encrypted_member_is_listed_if_feed_has_no_key(gnupg):
    preview = read_file(build_zip({"a.csv": CSV, "a.csv.pgp": gnupg.encrypt_content(CSV)}))

    assert preview.rows == ROWS
    assert "'a.csv.pgp': The file is OpenPGP-encrypted" in preview.notes[0]


def test_missing_pgp_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysequoia", None)

    assert "mailtable[pgp]" in get_read_error(POSITIONS.read_bytes()).message
