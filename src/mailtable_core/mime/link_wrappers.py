"""Recovers the URL that Microsoft Safe Links or Proofpoint has rewritten. Sends no request."""

import re
import string
from base64 import urlsafe_b64decode
from urllib.parse import SplitResult, unquote, urlsplit

# Each organization that a message passes through may wrap its links again.
MAX_WRAPPER_DEPTH = 5

_SAFE_LINKS_HOST = re.compile(
    r"(?:[a-z0-9-]+\.)?safelinks\.protection\.(?:outlook\.com|office365\.us|partner\.outlook\.cn)"
)
_PROOFPOINT_HOSTS = ("urldefense.com", "urldefense.us", "urldefense.proofpoint.com")
_PROOFPOINT_V3 = re.compile(r"/v3/__(.+)__;([\w-]*)!")
# In version 3, `*` stands for one byte, and `**` with one of these for a run of 2 to 65 bytes.
_RUN_LENGTH_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


def unwrap_url(url: str) -> str:
    """Return the URL inside the wrappers of `url`. A malformed wrapper is returned unchanged."""
    for _ in range(MAX_WRAPPER_DEPTH):
        try:
            inner_url = _unwrap_once(url)
        except ValueError:
            break
        if not inner_url:
            break
        url = inner_url
    return url


def _unwrap_once(url: str) -> str:
    parts = urlsplit(url)
    if _SAFE_LINKS_HOST.fullmatch(parts.hostname or ""):
        return unquote(_get_raw_parameter(parts, "url"))
    if parts.hostname not in _PROOFPOINT_HOSTS:
        return ""
    if parts.path.startswith("/v1/"):
        return unquote(_get_raw_parameter(parts, "u"))
    if parts.path.startswith("/v2/"):
        return unquote(_get_raw_parameter(parts, "u").translate(str.maketrans("-_", "%/")))
    match = _PROOFPOINT_V3.match(url, len(f"{parts.scheme}://{parts.netloc}"))
    return _decode_proofpoint_v3(match[1], match[2]) if match else ""


def _get_raw_parameter(parts: SplitResult, name: str) -> str:
    """`parse_qs` would turn a plus sign, which a signed URL may contain, into a space."""
    match = re.search(f"(?:^|&){name}=([^&]*)", parts.query)
    return match[1] if match else ""


def _decode_proofpoint_v3(masked_url: str, encoded_characters: str) -> str:
    replacements = bytearray(urlsafe_b64decode(encoded_characters + "=="))

    def take_replacement(token: re.Match[bytes]) -> bytes:
        byte_count = _RUN_LENGTH_DIGITS.index(token[1].decode()) + 2 if token[1] else 1
        if byte_count > len(replacements):
            raise ValueError("The URL has more masks than replacement bytes.")
        replacement = bytes(replacements[:byte_count])
        del replacements[:byte_count]
        return replacement

    url = re.sub(rb"\*(?:\*([\w-]))?", take_replacement, masked_url.encode()).decode()
    return re.sub(r"^(https?:/)(?!/)", r"\1/", url)  # Some relays collapse the double slash.
