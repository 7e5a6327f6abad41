"""Which IP addresses an inbox, token endpoint, link or notification target may resolve to."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.tls import create_system_context
from mailtable_core.settings import Settings

Resolver = Callable[[str], Awaitable[Sequence[str]]]

_NAT64 = ip_network("64:ff9b::/96")


async def resolve_with_system_dns(host: str) -> list[str]:
    try:
        address_infos = await asyncio.get_running_loop().getaddrinfo(
            host, None, type=socket.SOCK_STREAM
        )
    except (OSError, UnicodeError):
        raise TransientError(f"The name {host} does not resolve. Check its spelling.") from None
    return list(dict.fromkeys(str(info[4][0]) for info in address_infos))


def _unwrap_embedded_ipv4(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address embedded in a NAT64, IPv4-mapped or 6to4 address."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


@dataclass(frozen=True)
class AddressPolicy:
    settings: Settings
    resolve: Resolver = resolve_with_system_dns

    def get_denial_reason(self, address_text: str) -> str | None:
        """Return why connecting to `address_text` is denied, or None if it is allowed."""
        address = _unwrap_embedded_ipv4(ip_address(address_text))
        if address.is_loopback:
            if self.settings.allow_loopback:
                return None
            return "a loopback address. For a test, set MAILTABLE_ALLOW_LOOPBACK=true"
        if address.is_link_local:
            return "a link-local address, which is never allowed"
        if address.is_multicast or address.is_unspecified or address.is_reserved:
            return "no host's address"
        is_site_local = isinstance(address, IPv6Address) and address.is_site_local
        if address.is_global and not is_site_local:
            return None
        if any(address in network for network in self.settings.allowed_cidrs):
            return None
        return "a private address. To allow it, add its range to MAILTABLE_ALLOWED_CIDRS"

    async def resolve_allowed_addresses(self, host: str) -> Sequence[str]:
        """Resolve once and check every address. Connect to these, never to the name."""
        addresses = await self.resolve(host)
        for address in addresses:
            if denial_reason := self.get_denial_reason(address):
                raise PermanentError(f"{host} resolves to {address}, {denial_reason}.")
        return addresses

    @cached_property
    def tls_context(self) -> ssl.SSLContext:
        return create_system_context(self.settings.ca_file)
