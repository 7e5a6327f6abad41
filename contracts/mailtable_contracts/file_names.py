"""What a file's name says about its role. The router, which opens no file, and the reader agree."""

import re
from functools import lru_cache

from mailtable_contracts.pipeline_spec import TextMatcher

TNEF_FILENAME = "winmail.dat"
PGP_MIME_FILENAME = "encrypted.asc"

_ENVELOPE_NAME = re.compile(
    r"(?i)win(mail)?\.dat|(encrypted|msg|(openpgp.encrypted.)?message)\.(asc|pgp|gpg)"
)
# A single .asc is also the suffix of plain ASCII exports.
_OPENPGP_SUFFIX = re.compile(r"(?i)\.(pgp|gpg|[a-z]\w{1,6}\.asc)\Z")
_WRAPPER_SUFFIX = re.compile(r"(?i)\.(pgp|gpg|asc|bz2|xz)\Z")
# Zip and gzip files are absent: feeds select those by their own name only.
_ARCHIVE_SUFFIX = re.compile(r"(?i)\.(tar|tar\.gz|tgz|tbz2?|txz|7z)\Z")
_IMAGE_SUFFIX = re.compile(r"(?i)\.(png|jpe?g|gif|bmp|svg|webp|tiff?)\Z")
_NON_DATA_NAME = re.compile(r"(?i)\.(eml|vcf|ics|p7s|sig|pdf|docx?|rtf)\Z|^ATT\d+\.(txt|html?)\Z")


def is_envelope_name(filename: str) -> bool:
    """Return whether mail clients give this name to the part that wraps a message's attachments."""
    return _ENVELOPE_NAME.fullmatch(filename) is not None


def is_openpgp_name(filename: str) -> bool:
    return _OPENPGP_SUFFIX.search(filename) is not None and not is_envelope_name(filename)


def is_container_name(filename: str) -> bool:
    """Return whether a feed's `filename` rule applies to the files inside this file."""
    names = list_unwrapped_names(filename)
    return is_envelope_name(filename) or _ARCHIVE_SUFFIX.search(names[-1]) is not None


def is_image_name(filename: str) -> bool:
    return _IMAGE_SUFFIX.search(filename) is not None


@lru_cache(maxsize=256)  # Each stage asks about the same few names.
def is_data_name(filename: str) -> bool:
    """Return whether the file may be a table that needs no OpenPGP key and no `format`."""
    is_other_file = is_image_name(filename) or _NON_DATA_NAME.search(filename)
    return not (is_other_file or is_openpgp_name(filename) or is_envelope_name(filename))


def strip_wrapper_suffix(filename: str) -> str:
    return _WRAPPER_SUFFIX.sub("", filename)


def list_unwrapped_names(filename: str) -> list[str]:
    """For `a.csv.xz.pgp`, return that name, `a.csv.xz` and `a.csv`."""
    names = [filename]
    while (name := strip_wrapper_suffix(names[-1])) != names[-1]:
        names.append(name)
    return names


def matches_unwrapped_name(pattern: TextMatcher, filename: str) -> bool:
    return any(map(pattern.matches, list_unwrapped_names(filename)))
