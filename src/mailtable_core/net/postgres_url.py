"""Parses a libpq URL. asyncpg would send each parameter that it does not know to the server."""

import os
import socket
from collections.abc import Mapping
from itertools import cycle
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from mailtable_core.errors import PermanentError
from mailtable_core.net.database import CONNECT_TIMEOUT_SECONDS, TLS_URL_OPTIONS
from mailtable_core.net.tls import resolve_ssl_mode

APPLICATION_NAME = "mailtable"

# Parameters that request nothing which the connection lacks, or that are meant for other drivers.
_IGNORED_PARAMETERS = (
    "client_encoding",
    "connection_limit",
    "fallback_application_name",
    "gssdelegation",
    "load_balance_hosts",
    "pgbouncer",
    "pool_timeout",
    "sslcompression",
    "sslsni",
    "supa",
    "workaround",
)
# Ignoring any other value of these would drop a protection that the URL requests.
_SUPPORTED_VALUES: Mapping[str, tuple[str, ...]] = {
    "channel_binding": ("disable", "prefer", "require"),
    "gssencmode": ("disable", "prefer"),
    "ssl": ("true",),
    "sslcertmode": ("allow",),
    "ssl_min_protocol_version": ("TLSv1", "TLSv1.1", "TLSv1.2"),
    "requiressl": ("0",),
    **dict.fromkeys(("hostaddr", "replication", "require_auth", "requirepeer"), ()),
    **dict.fromkeys(("sslcrl", "sslcrldir"), ()),
}
_TCP_OPTION_NAMES = {
    "keepalives_idle": "TCP_KEEPIDLE",
    "keepalives_interval": "TCP_KEEPINTVL",
    "keepalives_count": "TCP_KEEPCNT",
    "tcp_user_timeout": "TCP_USER_TIMEOUT",
}


class PostgresUrl(NamedTuple):
    driver_urls: list[str]  # One for each host, with only the parameters that asyncpg handles.
    hosts: list[str]
    tls_options: dict[str, str]
    requires_channel_binding: bool
    application_name: str
    connect_timeout_seconds: int  # For each host, as in libpq.
    socket_options: list[tuple[int, int, int]]  # The arguments of setsockopt.


def parse_postgres_url(url: str) -> PostgresUrl:
    """Raise ValueError if `url` is malformed, and PermanentError for an unsupported parameter."""
    parts = urlsplit(url)
    parameters = {
        name: value
        for name in ("host", *TLS_URL_OPTIONS)
        if (value := os.environ.get(f"PG{name.upper()}"))
    }
    parameters |= parse_qsl(parts.query, strict_parsing=True)
    requires_channel_binding = parameters.get("channel_binding") == "require"
    if parameters.get("ssl") == "true":  # JDBC's spelling, which libpq also accepts.
        parameters.setdefault("sslmode", "verify-full")
    _remove_inapplicable_parameters(parameters)
    credentials, separator, address_list = parts.netloc.rpartition("@")
    if "@" in credentials:
        raise ValueError
    addresses = _pop_addresses(address_list, parameters)
    hosts = [unquote(urlsplit(f"//{address}").hostname or address) for address in addresses]
    tls_options = {
        name: parameters.pop(name)
        for name in (*TLS_URL_OPTIONS, "sslpassword")
        if name in parameters
    }
    if requires_channel_binding:
        tls_options["sslmode"] = _select_verifying_mode(tls_options)
    application_name = parameters.pop("application_name", APPLICATION_NAME)
    connect_timeout_seconds = _pop_integer(parameters, "connect_timeout") or CONNECT_TIMEOUT_SECONDS
    socket_options = _pop_socket_options(parameters)
    if len(addresses) > 1 and "PGTARGETSESSIONATTRS" not in os.environ:
        # libpq's default, `any`, would select a demoted first host after each failover.
        parameters.setdefault("target_session_attrs", "read-write")
    return PostgresUrl(
        driver_urls=[
            f"postgresql://{credentials}{separator}{address}{parts.path}?{urlencode(parameters)}"
            for address in addresses
        ],
        hosts=hosts,
        tls_options=tls_options,
        requires_channel_binding=requires_channel_binding,
        application_name=application_name,
        connect_timeout_seconds=connect_timeout_seconds,
        socket_options=socket_options,
    )


def _remove_inapplicable_parameters(parameters: dict[str, str]) -> None:
    for name in _IGNORED_PARAMETERS:
        parameters.pop(name, None)
    for name, supported_values in _SUPPORTED_VALUES.items():
        if (value := parameters.pop(name, None)) and value not in supported_values:
            alternative = f", or set it to {' or '.join(supported_values)}" * bool(supported_values)
            raise PermanentError(
                f"The Postgres URL has {name}={value}, which is not supported. "
                f"Remove the parameter{alternative}."
            )


def _pop_addresses(address_list: str, parameters: dict[str, str]) -> list[str]:
    """Return each percent-encoded `host[:port]` of the authority, or else of `host` and `port`."""
    host_list, port_list = parameters.pop("host", ""), parameters.pop("port", "")
    addresses = (address_list or quote(host_list, safe=",:[]")).split(",")
    if addresses == [""] and port_list:
        parameters["port"] = port_list
        return addresses
    return [
        f"{address}:{port}" if port and urlsplit(f"//{address}").port is None else address
        for address, port in zip(addresses, cycle(port_list.split(",")))
    ]


def _select_verifying_mode(tls_options: Mapping[str, str]) -> str:
    """asyncpg has no channel binding. Verifying the certificate also excludes an interceptor."""
    mode = resolve_ssl_mode([], {"sslmode": "verify-full", **tls_options})
    if mode == "disable":
        raise PermanentError(
            "The Postgres URL has channel_binding=require and sslmode=disable. Remove one of them."
        )
    # With the system's roots, any public certificate would pass verify-ca.
    return "verify-full" if tls_options.get("sslrootcert", "system") == "system" else mode


def _pop_socket_options(parameters: dict[str, str]) -> list[tuple[int, int, int]]:
    is_keepalive_enabled = _pop_integer(parameters, "keepalives", default=1) != 0
    options = [(int(socket.SOL_SOCKET), int(socket.SO_KEEPALIVE), int(is_keepalive_enabled))]
    for name, option_name in _TCP_OPTION_NAMES.items():
        # As in libpq, 0 selects the system's default, and a platform may lack the option.
        if (value := _pop_integer(parameters, name)) and hasattr(socket, option_name):
            options.append((socket.IPPROTO_TCP, getattr(socket, option_name), value))
    return options


def _pop_integer(parameters: dict[str, str], name: str, default: int = 0) -> int:
    value = parameters.pop(name, str(default))
    try:
        return max(int(value), 0)
    except ValueError:
        raise PermanentError(
            f"The Postgres URL has {name}={value}. Set the parameter to an integer."
        ) from None
