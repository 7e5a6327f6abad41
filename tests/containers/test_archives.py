"""tar, bzip2, xz, 7z and winmail.dat."""

import bz2
import lzma
import random
import sys
from contextlib import suppress

import pytest

from mailtable_contracts.read_options import ReadOptions
from mailtable_tables import limits
from mailtable_tables.errors import InvalidFileError
from mailtable_tables.reader import read_tables
from tests.support.factories.containers import build_7z, build_tar, build_tnef
from tests.support.factories.files import build_zip, get_read_error, read_file

FIRST_CSV, SECOND_CSV = b"sku,count\nA,1\n", b"sku,count\nB,2\n"
LOGO = b"\x89PNG\r\n\x1a\n"
ARCHIVE_BUILDERS = {
    "a.tar": build_tar,
    "a.tgz": lambda files: build_tar(files, "w:gz"),
    "a.tar.bz2": lambda files: build_tar(files, "w:bz2"),
    "a.tar.xz": lambda files: build_tar(files, "w:xz"),
    "a.7z": build_7z,
    "winmail.dat": build_tnef,
}
for_each_archive = pytest.mark.parametrize("name", ARCHIVE_BUILDERS)
for_each_compression = pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])


@for_each_archive
def test_archive_loads_its_tables_and_lists_other_files(name):
    files = {"März.csv": FIRST_CSV, "logo.png": LOGO, "z.csv": SECOND_CSV}

    preview = read_file(ARCHIVE_BUILDERS[name](files), name=name)

    assert preview.rows == [("A", 1), ("B", 2)]
    assert preview.members == ["März.csv", "z.csv"]
    assert preview.notes[0].startswith("Ignored 'logo.png': The file is in an unsupported binary")


@pytest.mark.parametrize("build_archive", [build_zip, build_tar, build_7z])
def test_member_selects_files_and_lists_the_others(build_archive):
    content = build_archive({"old/a.csv": FIRST_CSV, "new/a.csv": SECOND_CSV})

    preview = read_file(content, member="new/*")

    assert preview.rows == [("B", 2)]
    assert preview.notes == ["Ignored 'old/a.csv': The name does not match member='new/*'."]


def test_member_applies_to_archive_inside_winmail():
    zip_content = build_zip({"old/a.csv": FIRST_CSV, "new/a.csv": SECOND_CSV})

    preview = read_file(build_tnef({"a.zip": zip_content}), name="winmail.dat", member="new/*")

    assert (preview.rows, preview.members) == ([("B", 2)], ["a.zip/new/a.csv"])


@for_each_archive
def test_truncated_archive_is_held(name):
    content = ARCHIVE_BUILDERS[name]({"a.csv": FIRST_CSV, "b.csv": SECOND_CSV})
    # The first member of a plain tar ends at byte 1024, where tarfile reports no error.
    end_offset = 1024 if name == "a.tar" else -10

    assert get_read_error(content[:end_offset], name=name).code == "unreadable"


@pytest.mark.parametrize(("name", "original"), [("a.tar", b"b.csv"), ("winmail.dat", b"B,2")])
def test_damaged_second_member_is_held(name, original):
    content = ARCHIVE_BUILDERS[name]({"a.csv": FIRST_CSV, "b.csv": SECOND_CSV})

    assert (
        get_read_error(content.replace(original, original.swapcase()), name=name).code
        == "unreadable"
    )


@for_each_compression
def test_concatenated_streams_load_whole_or_are_held(compress):
    first_stream, second_stream = compress(FIRST_CSV), compress(b"B,2\n")

    assert read_file(first_stream + second_stream + b"\r\n").rows == [("A", 1), ("B", 2)]
    assert get_read_error(first_stream + b"x" + second_stream[1:]).code == "unreadable"


@for_each_archive
def test_member_limit_applies(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS", 1)
    content = ARCHIVE_BUILDERS[name]({"a.csv": FIRST_CSV, "b.csv": SECOND_CSV})

    assert "archive members" in get_read_error(content, name=name).message


@pytest.mark.parametrize("name", ["a.tgz", "a.tar.bz2", "a.tar.xz", "a.7z"])
def test_size_limit_applies(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 50_000)
    content = ARCHIVE_BUILDERS[name]({"a.csv": FIRST_CSV * 10_000})

    assert "bytes when unpacked" in get_read_error(content, name=name).message


@pytest.mark.parametrize("name", ["a.tar", "a.7z", "winmail.dat"])
def test_nesting_limit_applies(name):
    content = FIRST_CSV
    for _ in range(limits.MAX_NESTING_DEPTH + 1):
        content = ARCHIVE_BUILDERS[name]({"inner.dat": content})

    assert "levels of nested archives" in get_read_error(content, name=name).message


@pytest.mark.parametrize("header_encryption", [False, True])
def test_encrypted_7z_needs_its_password(header_encryption):
    content = build_7z({"a.csv": FIRST_CSV}, password="right", header_encryption=header_encryption)

    assert read_file(content, password="right").rows == [("A", 1)]
    assert get_read_error(content).code == "password_protected"
    assert get_read_error(content, password="wrong").code == "wrong_password"


def test_missing_7z_extra_is_named(monkeypatch):
    content = build_7z({"a.csv": FIRST_CSV})
    monkeypatch.setitem(sys.modules, "py7zr", None)

    assert "mailtable[7z]" in get_read_error(content).message


def test_mutated_winmail_raises_only_invalid_file_error():
    original, generator = build_tnef({"a.csv": FIRST_CSV, "b.png": LOGO}), random.Random(1)
    read_count = 0
    for _ in range(200):
        content = bytearray(original)
        for _ in range(generator.randint(1, 3)):
            content[generator.randrange(len(content))] = generator.randrange(256)
        with suppress(InvalidFileError):
            read_tables(bytes(content), "winmail.dat", ReadOptions())
            read_count += 1

    assert 0 < read_count < 200
