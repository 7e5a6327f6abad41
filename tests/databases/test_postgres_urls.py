"""libpq's URL parameters are applied, ignored or rejected by name."""

import socket

import pytest

from mailtable_core.errors import MailtableError
from mailtable_core.net.postgres_url import parse_postgres_url


async def test_libpq_parameters_are_applied(warehouse, connect_destination):
    db = await connect_destination(
        f"{warehouse.url}?connect_timeout=5&keepalives=1&keepalives_idle=17&keepalives_interval=3"
        "&keepalives_count=4&tcp_user_timeout=0&channel_binding=prefer&gssencmode=disable"
        "&client_encoding=auto&fallback_application_name=other&sslcompression=0&pgbouncer=true"
        "&connection_limit=1&pool_timeout=15&workaround=supabase-pooler.vercel"
        "&target_session_attrs=read-write&application_name=etl&options=-c%20search_path%3Dreports"
    )

    [row] = await db.query(
        "SELECT current_setting('application_name'), current_setting('search_path')"
    )
    assert tuple(row) == ("etl", "reports")
    connection_socket = db._connection._transport.get_extra_info("socket")
    assert connection_socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE) == 1
    assert connection_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 17


@pytest.mark.parametrize(
    ("query", "expected_message"),
    [
        ("connect_timeout=soon", "connect_timeout=soon. Set the parameter to an integer"),
        ("gssencmode=require", "gssencmode=require, .* set it to disable or prefer"),
        ("sslcrl=revoked.pem", r"sslcrl=revoked.pem, which is not supported"),
        ("channel_binding=require", "offers no TLS"),
        ("ssl=true", "offers no TLS"),
        ("channel_binding=require&sslmode=disable", "Remove one of them"),
        ("keepalive=1", '"keepalive". Remove the parameter'),
    ],
)
async def test_unusable_parameter_is_named(warehouse, connect_destination, query, expected_message):
    with pytest.raises(MailtableError, match=expected_message):
        await connect_destination(f"{warehouse.url}?{query}")


@pytest.mark.parametrize(
    ("query", "expected_mode"),
    [
        ("sslmode=require", "verify-full"),
        ("sslmode=require&sslrootcert=system", "verify-full"),
        ("sslmode=require&sslrootcert=ca.pem", "verify-ca"),
    ],
)
def test_required_channel_binding_verifies_certificate(query, expected_mode):
    url = parse_postgres_url(f"postgresql://db.example/d?channel_binding=require&{query}")
    assert url.tls_options["sslmode"] == expected_mode


@pytest.mark.parametrize(
    ("url", "expected_authorities", "expected_hosts"),
    [
        ("postgres://u:p%40@[::1]:5/d", ["u:p%40@[::1]:5"], ["::1"]),
        ("postgresql+psycopg://u@a:1,b/d?port=2", ["u@a:1", "u@b:2"], ["a", "b"]),
        ("postgresql:///d?host=a,b&port=1,2", ["a:1", "b:2"], ["a", "b"]),
        ("postgresql://u@/d?host=/run/pg&port=7", ["u@%2Frun%2Fpg:7"], ["/run/pg"]),
        ("postgresql:///d", [""], [""]),
    ],
)
def test_each_host_gets_own_url(url, expected_authorities, expected_hosts, monkeypatch):
    monkeypatch.delenv("PGHOST", raising=False)
    parsed_url = parse_postgres_url(url)
    assert [url.split("/")[2] for url in parsed_url.driver_urls] == expected_authorities
    assert parsed_url.hosts == expected_hosts


async def test_connect_timeout_applies_to_each_host(warehouse, proxy, connect_destination):
    proxy.pause()
    url = warehouse.url.replace("@", f"@127.0.0.1:{proxy.port},")

    db = await connect_destination(f"{url}?connect_timeout=1")

    assert await db.query("SELECT 1")
    assert proxy.get_connection_count() == 1
