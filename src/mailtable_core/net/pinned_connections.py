"""Connection pools that connect only to addresses that the address policy allows."""

import ssl
from collections.abc import Iterable
from ipaddress import ip_address

import httpcore

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.address_policy import AddressPolicy

# Short, to leave time for the host's next address.
CONNECT_TIMEOUT_SECONDS = 5
# Below the idle timeout of most load balancers, which may drop a connection without notice.
KEEPALIVE_SECONDS = 30


def create_connection_pool(
    address_policy: AddressPolicy, *, uses_tls: bool
) -> httpcore.AsyncConnectionPool:
    """Return a pool for one URL scheme. It follows no redirect and reads no proxy variable."""
    return httpcore.AsyncConnectionPool(
        # Plain HTTP does not need the trust store, which is slow to load.
        ssl_context=address_policy.tls_context if uses_tls else None,
        keepalive_expiry=KEEPALIVE_SECONDS,
        network_backend=_PinningBackend(address_policy, uses_tls),
    )


async def resolve_http_host(
    address_policy: AddressPolicy, host: str, *, uses_tls: bool
) -> list[str]:
    """Return the addresses of `host`, if all are allowed. No error message contains `host`."""
    try:
        addresses = list(await address_policy.resolve(host))
    except TransientError:
        raise TransientError("The host's name does not resolve. Check its spelling.") from None
    for address in addresses:
        if denial_reason := address_policy.get_denial_reason(address):
            raise PermanentError(f"The host resolves to {denial_reason}.")
        if not uses_tls and not _is_internal(address_policy, address):
            raise PermanentError("Plain HTTP is only for an allowed private address. Use https://.")
    return addresses


def is_certificate_error(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _is_internal(address_policy: AddressPolicy, address_text: str) -> bool:
    address = ip_address(address_text)
    allowed = any(address in network for network in address_policy.settings.allowed_cidrs)
    return address.is_loopback or (allowed and not address.is_global)


class _PinningBackend(httpcore.AsyncNetworkBackend):
    """Resolves once for each connection. The pool then verifies the certificate for the name."""

    def __init__(self, address_policy: AddressPolicy, uses_tls: bool) -> None:
        self._address_policy = address_policy
        self._uses_tls = uses_tls

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        for address in await resolve_http_host(self._address_policy, host, uses_tls=self._uses_tls):
            try:
                return await httpcore.AnyIOBackend().connect_tcp(
                    address, port, timeout=CONNECT_TIMEOUT_SECONDS
                )
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        raise httpcore.ConnectError
