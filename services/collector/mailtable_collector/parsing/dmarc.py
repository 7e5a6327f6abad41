"""Reads the receiving server's DMARC result from Authentication-Results (RFC 8601)."""

import re

from mailtable_core.mime.origin import strip_comments
from mailtable_core.mime.part import MimePart

# These providers add the header to all inbound mail, but not above all their Received headers.
_PROVIDER_HOST = re.compile(r"mx\.google\.com|.+\.outlook\.com")
_LOOPBACK_ADDRESS = re.compile(r"127(\.\d+){3}|(ipv6:)?::1")


def read_dmarc_result(message: MimePart, senders: list[str], server: str | None) -> str | None:
    """Return "pass", "fail" or None from the topmost header. `server` is its expected authserv-id.

    A failure counts whoever wrote it, because a sender gains nothing by claiming one.
    """
    # Microsoft 365 names no server, so the first clause can already be a result.
    clauses = strip_comments(message.get_header("authentication-results")).lower().split(";")
    if server and clauses[0].split()[:1] != [server.lower()]:
        return None
    results = _find_results(clauses, "dmarc")
    has_failure = any(result == "fail" for result, _ in results)
    if has_failure and not (len(results) == 1 and _has_arc_override(clauses)):
        return "fail"
    if len(results) != 1 or len(senders) != 1 or results[0][0] not in ("pass", "fail"):
        return None
    if not (server or _is_added_by_receiver(message)):
        return None
    header_from = re.search(r"\bheader\.from\s*+=\s*+(\S*)", results[0][1])
    domain = "." + senders[0].rpartition("@")[2]
    # For a subdomain, Gmail names the parent whose policy applied.
    is_aligned = not header_from or domain.endswith("." + header_from[1].rpartition("@")[2])
    return "pass" if is_aligned else None


def _find_results(clauses: list[str], method: str) -> list[tuple[str, str]]:
    """Return the result and the properties of each clause for `method`."""
    matches = (re.match(rf"\s*+{method}\s*+=\s*+(\w+)(.*)", clause) for clause in clauses)
    return [(match[1], match[2]) for match in matches if match]


def _has_arc_override(clauses: list[str]) -> bool:
    """Microsoft 365 writes reason 130 when a trusted ARC sealer overrides a DMARC failure."""
    results = _find_results(clauses, "compauth")
    return [(result, properties.split()) for result, properties in results] == [
        ("pass", ["reason=130"])
    ]


def _is_added_by_receiver(message: MimePart) -> bool:
    """Return whether the topmost Authentication-Results cannot be the sender's own.

    Servers prepend headers, so everything that the sender wrote is below the Received header
    of the hop that accepted the mail.
    """
    names = message.headers.field_names
    result_index = names.index("authentication-results")
    received = message.headers.get("received", [])
    hop_index = next((i for i, value in enumerate(received) if not _is_local_hop(value)), None)
    count_above = names[:result_index].count("received")
    if hop_index is None:
        return not count_above and "from" not in names[:result_index]
    hop = re.match(r"from\s+\S+\s+by\s+([\w.-]+)", strip_comments(received[hop_index]).lower())
    return count_above <= hop_index or bool(hop and _PROVIDER_HOST.fullmatch(hop[1]))


def _is_local_hop(received: str) -> bool:
    """Return whether a Received header records a transfer within the receiving system."""
    text = received.lower()
    words = strip_comments(text).split()
    if words[:1] != ["from"] or re.match(r"from \S+ by \S+ with lmtp", " ".join(words)):
        return True
    # The first word after `from` is the client's HELO name, which proves nothing.
    addresses = re.findall(r"\[([^\[\]]*)\]", text)
    has_verified_address = "[" in text.partition("(")[2] and "helo" not in text
    return has_verified_address and all(map(_LOOPBACK_ADDRESS.fullmatch, addresses))
