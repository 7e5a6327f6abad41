"""Builders for tar, 7z and TNEF files, and for OpenPGP messages made by GnuPG."""

import struct
import subprocess
import tarfile
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import py7zr

from tests.support.factories.mail import build_multipart, build_part

KEY_PASSPHRASE = "invented passphrase"


def build_tar(files, mode="w"):
    with tarfile.open(fileobj=(file := BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, BytesIO(content))
    return file.getvalue()


def build_7z(files, **options):
    with py7zr.SevenZipFile(file := BytesIO(), "w", **options) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return file.getvalue()


def build_tnef(files):
    """Return a winmail.dat as Outlook writes it: an 8.3 title, and the long name as a property."""

    def build_attribute(level, attribute, value):
        header = struct.pack("<BII", level, attribute, len(value))
        return header + value + struct.pack("<H", sum(value) % 0x10000)

    content = b"\x78\x9f\x3e\x22\x01\x00" + build_attribute(1, 0x69007, struct.pack("<II", 1252, 0))
    for name, data in files.items():
        long_name = f"{name}\0".encode("utf-16-le")
        properties = struct.pack("<IHHI", 2, 0x03, 0x3705, 1)
        properties += struct.pack("<HHII", 0x1F, 0x3707, 1, len(long_name))
        properties += long_name + bytes(-len(long_name) % 4)
        content += build_attribute(2, 0x69002, bytes(14))
        content += build_attribute(2, 0x18010, b"SHORT~1.DAT\0")
        content += build_attribute(2, 0x6800F, data)
        content += build_attribute(2, 0x69005, properties)
    return content


class GnuPG:
    """A keyring with the keys `recipient`, which has a passphrase, `supplier` and `stranger`."""

    def __init__(self, home_directory):
        self.home_directory = home_directory
        for name in ("recipient", "supplier", "stranger"):
            self.run_gpg(
                "--quick-generate-key", name, "future-default", passphrase=_get_passphrase(name)
            )

    def run_gpg(self, *arguments, content=b"", passphrase=""):
        options = ["--homedir", self.home_directory, "--batch", "--trust-model", "always"]
        options += [
            "--pinentry-mode",
            "loopback",
            "--passphrase",
            passphrase,
            "--s2k-count",
            "65536",
        ]
        command = ["gpg", *options, *arguments]
        return subprocess.run(command, input=content, capture_output=True, check=True).stdout

    def export_private_key(self, name):
        arguments = ("--armor", "--export-secret-keys", name)
        return self.run_gpg(*arguments, passphrase=_get_passphrase(name)).decode()

    def export_public_key(self, name):
        return self.run_gpg("--armor", "--export", name).decode()

    def encrypt_content(self, content, *arguments, recipient="recipient", signer=None):
        signing = ["--sign", "--local-user", signer] if signer else []
        return self.run_gpg("--encrypt", "-r", recipient, *signing, *arguments, content=content)

    def build_pgp_mime(self, entity, **options):
        """Return the body of a PGP/MIME message (RFC 3156, 4) whose parts have no names."""
        return build_multipart(
            build_part("application/pgp-encrypted", b"Version: 1"),
            build_part("application/octet-stream", self.encrypt_content(entity, "-a", **options)),
            kind="encrypted",
        )


def _get_passphrase(name):
    return KEY_PASSPHRASE if name == "recipient" else ""


@contextmanager
def open_gnupg():
    # The agent's socket needs a shorter path than pytest's temporary directories have.
    with TemporaryDirectory() as home_directory:
        # The default iteration count takes 100 ms for each use of a key.
        Path(home_directory, "gpg-agent.conf").write_text("s2k-count 65536\n")
        try:
            yield GnuPG(home_directory)
        finally:
            subprocess.run(["gpgconf", "--homedir", home_directory, "--kill", "all"], check=True)
