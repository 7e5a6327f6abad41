"""TLS contexts for outgoing connections. No mode falls back to plain text."""

import ssl
from collections.abc import Mapping, Sequence
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

from mailtable_core.errors import PermanentError

# MySQL's names for libpq's modes.
_MYSQL_MODE_ALIASES = {
    "disabled": "disable",
    "required": "require",
    "verify-identity": "verify-full",
}
_SSL_MODES = ("verify-full", "verify-ca", "require", "disable")


def create_system_context(additional_ca_path: Path | None) -> ssl.SSLContext:
    """Return a new context that trusts the system's roots, and those in `additional_ca_path`."""
    context = ssl.create_default_context()
    if additional_ca_path:
        context.load_verify_locations(additional_ca_path)
    return context


def build_client_context(
    ca_path: Path | str | None,
    cert_path: Path | str | None = None,
    key_path: Path | str | None = None,
    mode: str = "verify-full",
    *,
    additional_ca_path: Path | None = None,
    key_password: str = "",
) -> ssl.SSLContext:
    """Trust only `ca_path`, or if that is None, the system's roots and `additional_ca_path`."""
    paths = [path for path in (ca_path or additional_ca_path, cert_path, key_path) if path]
    try:
        return _build_cached_context(
            ca_path=ca_path,
            additional_ca_path=additional_ca_path,
            cert_path=cert_path,
            key_path=key_path,
            key_password=key_password,
            mode=mode,
            _modification_times=tuple(Path(path).stat().st_mtime_ns for path in paths),
        )
    except OSError as error:
        files = ", ".join(map(str, paths))
        raise PermanentError(f"Cannot use the certificates in {files}: {error.strerror}.") from None


@lru_cache(maxsize=32)  # Reading a trust store takes tens of milliseconds.
def _build_cached_context(
    *,
    ca_path: Path | str | None,
    additional_ca_path: Path | None,
    cert_path: Path | str | None,
    key_path: Path | str | None,
    key_password: str,
    mode: str,
    _modification_times: object,
) -> ssl.SSLContext:
    if ca_path:
        context = ssl.create_default_context(cafile=ca_path)
    else:
        context = create_system_context(additional_ca_path)
    context.check_hostname = mode == "verify-full"
    if mode == "require":
        context.verify_mode = ssl.CERT_NONE
    if cert_path:
        # With no `password` argument, OpenSSL would ask the terminal about an encrypted key.
        context.load_cert_chain(cert_path, key_path, password=key_password)
    return context


def resolve_ssl_mode(hosts: Sequence[str], options: Mapping[str, str]) -> str:
    """Return the URL's `sslmode`. The default is `verify-full`, or `disable` for local hosts."""
    if "sslmode" not in options:
        is_local = all(map(_is_local, hosts)) and not any(
            option.startswith("ssl") for option in options
        )
        return "disable" if is_local else "verify-full"
    mode = options["sslmode"].lower().replace("_", "-")
    mode = _MYSQL_MODE_ALIASES.get(mode, mode)
    if mode not in _SSL_MODES:
        raise PermanentError(
            f"sslmode must be one of {', '.join(_SSL_MODES)}. "
            "Modes such as prefer would silently fall back to plain text."
        )
    # As in libpq, naming a CA makes `require` check against it.
    return "verify-ca" if mode == "require" and "sslrootcert" in options else mode


def build_database_context(
    hosts: Sequence[str], options: Mapping[str, str], ca_file: Path | None
) -> ssl.SSLContext | None:
    if (mode := resolve_ssl_mode(hosts, options)) == "disable":
        return None
    # verify-ca ignores the host name, so with the system's roots any public certificate would pass.
    ca_path = options.get("sslrootcert", ca_file if mode == "verify-ca" else None)
    return build_client_context(
        None if ca_path == "system" else ca_path,
        options.get("sslcert"),
        options.get("sslkey"),
        mode,
        additional_ca_path=None if ca_path else ca_file,
        key_password=options.get("sslpassword", ""),
    )


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host in ("", "localhost") or host.startswith("/")
