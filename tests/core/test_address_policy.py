"""AddressPolicy with an injected resolver. No test opens a connection."""

import pytest

from mailtable_core.errors import PermanentError
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.settings import Settings

ALLOW_ALL_CIDRS = {"allowed_cidrs": "0.0.0.0/0, ::/0"}


async def resolve_addresses(*addresses, **settings):
    async def resolve_host(host):
        return addresses

    return await AddressPolicy(Settings(**settings), resolve_host).resolve_allowed_addresses(
        "mail.example"
    )


@pytest.mark.parametrize(
    ("address", "settings"),
    [
        ("93.184.216.34", {}),
        ("2606:2800:220:1::1", {}),
        ("10.1.2.3", {"allowed_cidrs": "10.0.0.0/8"}),
        ("::ffff:10.1.2.3", {"allowed_cidrs": "10.0.0.0/8"}),
        ("127.0.0.1", {"allow_loopback": True}),
        ("::1", {"allow_loopback": True}),
    ],
)
async def test_public_or_configured_address_is_allowed(address, settings):
    assert await resolve_addresses(address, **settings) == (address,)


@pytest.mark.parametrize(
    ("address", "settings", "expected_reason"),
    [
        ("10.1.2.3", {}, "MAILTABLE_ALLOWED_CIDRS"),
        ("100.64.0.1", {}, "private"),
        ("fd00::1", {}, "private"),
        ("::ffff:192.168.1.1", {"allowed_cidrs": "10.0.0.0/8"}, "private"),
        ("64:ff9b::10.0.0.1", {}, "private"),
        ("2002:a00:1::", {}, "private"),
        ("127.0.0.2", ALLOW_ALL_CIDRS, "loopback"),
        ("::ffff:127.0.0.1", ALLOW_ALL_CIDRS, "loopback"),
        ("169.254.1.1", ALLOW_ALL_CIDRS | {"allow_loopback": True}, "link-local"),
        ("fe80::1%eth0", ALLOW_ALL_CIDRS, "link-local"),
        ("0.0.0.0", ALLOW_ALL_CIDRS, "no host's address"),
        ("224.0.0.1", ALLOW_ALL_CIDRS, "no host's address"),
    ],
)
async def test_host_is_denied_if_any_address_is_denied(address, settings, expected_reason):
    with pytest.raises(PermanentError, match=expected_reason):
        await resolve_addresses("93.184.216.34", address, **settings)
