"""The HTTP client. Denials use an injected resolver, and open no connection."""

import time

import httpcore
import pytest

from mailtable_core.errors import PermanentError, TransientError
from mailtable_core.net import http_client
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.settings import Settings
from tests.support.servers.receivers import HttpReceiver, build_server_tls_context


def build_address_policy(env, *addresses, **settings):
    async def resolve_host(host):
        return addresses

    return AddressPolicy(Settings.from_env(env | settings), resolve_host)


@pytest.fixture
def requested_hosts(monkeypatch):
    """Record where a request would go, and send nothing."""
    hosts = []

    async def record_connection(backend, host, port, timeout):
        hosts.append(host)
        return httpcore.AsyncMockStream([b"HTTP/1.1 204 No Content\r\n\r\n"])

    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", record_connection)
    return hosts


@pytest.mark.parametrize(
    ("url", "addresses", "expected_message"),
    [
        ("https://hooks.example/secret", ["10.9.0.1"], "private"),
        ("https://hooks.example/secret", ["8.8.8.8", "169.254.0.9"], "link-local"),
        ("https://hooks.example/secret", ["127.0.0.1"], "loopback"),
        ("http://hooks.example/secret", ["8.8.8.8"], "Plain HTTP"),
        ("ftp://hooks.example/secret", ["8.8.8.8"], "not a valid URL"),
        ("https://hooks.example:secret/", ["8.8.8.8"], "not a valid URL"),
    ],
)
async def test_denied_url_is_rejected_without_connecting(
    env, requested_hosts, url, addresses, expected_message
):
    settings = {"MAILTABLE_ALLOW_LOOPBACK": "false", "MAILTABLE_ALLOWED_CIDRS": "8.0.0.0/8"}
    with pytest.raises(PermanentError, match=expected_message) as raised:
        await http_client.send_http_request(
            build_address_policy(env, *addresses, **settings), "POST", url
        )
    assert requested_hosts == []
    assert "secret" not in str(raised.value)
    assert "hooks" not in str(raised.value)


async def test_plain_http_is_allowed_for_configured_private_address(env, requested_hosts):
    allowed = build_address_policy(env, "10.1.2.3", MAILTABLE_ALLOWED_CIDRS="10.1.0.0/16")
    await http_client.send_http_request(allowed, "POST", "http://hooks.example/")
    assert requested_hosts == ["10.1.2.3"]


async def test_request_uses_checked_address_and_verifies_hostname(
    env, authority, receiver, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", receiver.url)
    with HttpReceiver(build_server_tls_context(authority, "hooks.example")) as server:
        server.respond = lambda request: (200, {}, b'{"token": 1}')
        url = f"https://me:pw@hooks.example:{server.port}/path?q=1"
        reply = await http_client.send_http_request(
            build_address_policy(env, "127.0.0.1"), "POST", url, form={"a": "b c"}
        )
        with pytest.raises(TransientError, match="certificate"):
            await http_client.send_http_request(
                build_address_policy(env, "127.0.0.1"), "GET", url.replace("hooks", "other")
            )
    [request] = server.requests
    assert (request.path, request.body, reply.parse_json()) == ("/path?q=1", b"a=b+c", {"token": 1})
    assert request.headers["Host"] == f"hooks.example:{server.port}"
    assert request.headers["Authorization"] == "Basic bWU6cHc="
    assert receiver.requests == []


async def test_response_size_and_duration_are_limited(env, receiver):
    receiver.respond = lambda request: (200, {}, b"x" * (http_client.MAX_RESPONSE_BYTES + 1))
    with pytest.raises(TransientError, match="reply is over"):
        await http_client.send_http_request(
            build_address_policy(env, "127.0.0.1"), "GET", receiver.url
        )
    receiver.respond = lambda request: time.sleep(5)
    with pytest.raises(TransientError, match="did not answer"):
        await http_client.send_http_request(
            build_address_policy(env, "127.0.0.1"), "GET", receiver.url, timeout_seconds=0.1
        )


async def test_client_reuses_its_connection_and_streams_large_bodies(env, monkeypatch):
    body = b"x" * (2 * http_client.MAX_RESPONSE_BYTES)
    head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body)
    connected_hosts = []

    async def open_mock_connection(backend, host, port, timeout):
        connected_hosts.append(host)
        return httpcore.AsyncMockStream([head, body, head, body[:10]])

    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", open_mock_connection)
    async with http_client.HttpClient(build_address_policy(env, "127.0.0.1")) as client:
        async with client.open_stream("GET", "http://files.example/complete") as stream:
            assert stream.headers["content-length"] == str(len(body))
            assert b"".join([chunk async for chunk in stream.iter_chunks()]) == body
        async with client.open_stream("GET", "http://files.example/truncated") as stream:
            with pytest.raises(http_client.HttpAbortedError, match="closed the connection"):
                await stream.read_prefix(len(body))
    assert connected_hosts == ["127.0.0.1"]
