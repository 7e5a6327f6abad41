"""A database connection is encrypted and verified, or the URL says that it is not."""

import pytest

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net.postgres import connect_postgres
from mailtable_core.net.tls import resolve_ssl_mode
from mailtable_core.settings import Settings
from mailtable_loader.destinations.mysql.connect import connect_mysql
from tests.support.servers.tls import TlsMariadb, TlsPostgres


@pytest.fixture(scope="module", params=[TlsPostgres, TlsMariadb])
def server(request):
    with request.param() as server:
        yield server


async def is_connection_encrypted(url, **settings):
    if url.startswith("postgres"):
        db = await connect_postgres(url, Settings(**settings))
        uses_ssl = await db.fetchval("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        await db.close()
        return uses_ssl
    db = await connect_mysql(url, Settings(**settings))
    async with db.cursor() as cursor:
        await cursor.execute("SHOW STATUS LIKE 'Ssl_cipher'")
        [(_, cipher)] = await cursor.fetchall()
    db.close()
    return bool(cipher)


async def test_ssl_modes_verify_certificate_and_hostname(server):
    url = server.create_database().url
    misnamed = url.replace("127.0.0.1", "localhost")

    assert await is_connection_encrypted(f"{url}?sslmode=verify-full", ca_file=server.ca_file)
    assert await is_connection_encrypted(f"{url}?sslrootcert={server.ca_file}")
    assert await is_connection_encrypted(f"{misnamed}?sslmode=verify-ca", ca_file=server.ca_file)
    assert await is_connection_encrypted(f"{url}?sslmode=require")
    assert not await is_connection_encrypted(f"{url}?sslmode=disable")
    for untrusted_url, ca_file in [
        (f"{url}?sslmode=verify-full", None),
        (f"{url}?sslmode=verify-ca", server.other_ca_file),
        (f"{url}?sslmode=require&sslrootcert={server.other_ca_file}", None),
        (f"{misnamed}?sslmode=verify-full", server.ca_file),
    ]:
        with pytest.raises(TransientError, match="certificate is not trusted"):
            await is_connection_encrypted(untrusted_url, ca_file=ca_file)


@pytest.mark.parametrize(
    ("warehouse", "option"),
    [("postgres", "sslmode=require"), ("mariadb", "ssl-mode=REQUIRED")],
    indirect=["warehouse"],
)
async def test_required_tls_does_not_fall_back_to_plain_text(warehouse, option):
    with pytest.raises(TransientError, match="offers no TLS"):
        await is_connection_encrypted(f"{warehouse.url}?{option}")


async def test_pgsslmode_variable_is_applied(warehouse, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "require")
    with pytest.raises(TransientError, match="offers no TLS"):
        await is_connection_encrypted(warehouse.url)


@pytest.mark.parametrize(
    ("warehouse", "option", "expected_message"),
    [
        ("postgres", "sslmode=prefer", "fall back to plain text"),
        ("postgres", "sslrootcert=/no/such.pem", "/no/such.pem: No such file"),
        ("mariadb", "useSSL=true", "takes only the options"),
    ],
    indirect=["warehouse"],
)
async def test_unsupported_tls_options_are_rejected(warehouse, option, expected_message):
    with pytest.raises(PermanentError, match=expected_message):
        await is_connection_encrypted(f"{warehouse.url}?{option}")


@pytest.mark.parametrize(
    ("hosts", "mode"),
    [
        (["db.example"], "verify-full"),
        (["10.0.0.5"], "verify-full"),
        (["localhost", "db.example"], "verify-full"),
        (["localhost.example"], "verify-full"),
        (["127.0.0.1", "::1", "/run/postgresql"], "disable"),
    ],
)
def test_default_ssl_mode_verifies_remote_hosts(hosts, mode):
    assert resolve_ssl_mode(hosts, {}) == mode
