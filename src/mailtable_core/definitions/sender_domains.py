"""Grouping sender addresses by the organisation that controls their domain."""

from functools import cache

from publicsuffixlist import PublicSuffixList


def get_organizational_domain(address: str) -> str:
    """Return `acme.co.uk` for `reports@mail.acme.co.uk` (RFC 7489, 3.2)."""
    domain = address.rpartition("@")[2].lower()
    return _load_suffix_list().privatesuffix(domain) or domain


@cache
def _load_suffix_list() -> PublicSuffixList:
    return PublicSuffixList()
