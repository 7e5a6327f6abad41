"""TLS connections to Dovecot, and authentication with a password or an OAuth token."""

import ssl
from base64 import urlsafe_b64encode
from dataclasses import replace
from hashlib import sha256
from urllib.parse import parse_qsl

import pytest
from sqlalchemy import select

from mailtable_collector.sources.oauth_tokens import OAuthTokenManager
from mailtable_core.errors import PermanentError
from mailtable_core.operations.collection.inbox_authorization import (
    finish_authorization,
    start_authorization,
)
from mailtable_core.operations.collection.inbox_check import run_test_poll
from mailtable_core.state.tables.collector import oauth_tokens
from tests.support.factories.mail import build_mail
from tests.support.servers.dovecot import NON_ASCII_PASSWORD, PASSWORD
from tests.support.servers.fakes import FakeImapServer, FakeTokenEndpoint


@pytest.fixture
async def endpoint(dovecot):
    async with FakeTokenEndpoint(
        dovecot, {"access_token": PASSWORD, "expires_in": 3599}
    ) as endpoint:
        yield endpoint


@pytest.fixture
def build_microsoft_spec(account, endpoint):
    account.deliver(build_mail(subject="hello"))
    preset = {"oauth": "microsoft", "tenant": "t", "client_id": "app", "token_url": endpoint.url}
    return lambda **options: account.build_inbox_spec(password=None, **preset | options)


def replace_resolver(collector_harness, *addresses):
    requested = []

    async def resolve(host):
        requested.append(host)
        return addresses

    collector_harness.ctx.address_policy = replace(
        collector_harness.ctx.address_policy, resolve=resolve
    )
    return requested


async def test_non_ascii_password_and_folder_are_supported(collector_harness, account):
    with account.connect() as imap:
        imap.create("Eing&AOQ-nge")
    account.deliver(build_mail(subject="hello"), folder="Eing&AOQ-nge")
    await collector_harness.apply_definitions(
        account.build_inbox_spec(password=NON_ASCII_PASSWORD, folder="Eingänge")
    )

    assert await collector_harness.run_once() == ""
    assert await collector_harness.list_subjects() == ["hello"]


async def test_missing_folder_error_lists_existing_folders(collector_harness, account):
    with account.connect() as imap:
        imap.create('"Eing&AOQ-nge * (neu"')
    await collector_harness.apply_definitions(account.build_inbox_spec(folder="Reports"))

    assert (
        "no folder Reports. Set folder to one of: Eingänge * (neu, INBOX."
        in await collector_harness.run_once()
    )


async def test_wrong_password_is_reported(collector_harness, account):
    await collector_harness.apply_definitions(account.build_inbox_spec(password="wrong"))

    await collector_harness.run_once()

    inbox_status = await collector_harness.get_inbox_status()
    assert inbox_status.status == "failing"
    assert "Check the username and the password" in inbox_status.failure


async def test_host_is_resolved_once_and_certificate_is_verified_for_it(collector_harness, account):
    requested = replace_resolver(collector_harness, "127.0.0.1")
    await collector_harness.apply_definitions(account.build_inbox_spec(host="mail.example"))

    assert "not valid for 'mail.example'" in await collector_harness.run_once()
    assert requested == ["mail.example"]


async def test_unknown_certificate_authority_is_rejected(collector_harness, account):
    await collector_harness.apply_definitions(account.build_inbox_spec())
    collector_harness.update_settings(ca_file=None)

    assert "set MAILTABLE_CA_FILE" in await collector_harness.run_once()
    assert collector_harness.ctx.address_policy.tls_context.verify_mode == ssl.CERT_REQUIRED


async def test_server_without_tls_receives_no_credentials(collector_harness, dovecot):
    plaintext_server = FakeImapServer(dovecot)
    plaintext_server.tls = None
    async with plaintext_server:
        await collector_harness.apply_definitions(plaintext_server.build_inbox_spec())

        assert "Only implicit TLS" in await collector_harness.run_once()
        assert not plaintext_server.find_commands("LOGIN")


async def test_address_policy_prevents_imap_connection(collector_harness, server):
    collector_harness.update_settings(allow_loopback=False)

    assert "loopback" in await collector_harness.run_once()
    assert server.connection_count == 0


async def test_address_policy_prevents_token_request(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec(client_secret="shh"))
    collector_harness.update_settings(allow_loopback=False)

    with pytest.raises(PermanentError, match="loopback"):
        await OAuthTokenManager(collector_harness.ctx).get_access_token(
            "reports", (await collector_harness.ctx.get_catalog()).inboxes["reports"]
        )
    assert endpoint.connection_count == 0


async def test_client_credentials_token_is_cached_until_expiry(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec(client_secret="shh"))
    collector_harness.update_settings(test_poll_seconds=0)

    async with collector_harness.handle_requests():
        await run_test_poll(collector_harness.ctx, "reports")
        await run_test_poll(collector_harness.ctx, "reports")
        assert len(endpoint.forms) == 1
        collector_harness.advance_time(hours=1)
        await run_test_poll(collector_harness.ctx, "reports")

    assert await collector_harness.list_subjects() == ["hello"]
    grant = {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"}
    assert endpoint.forms == [{"client_id": "app", "client_secret": "shh", **grant}] * 2


async def test_rotated_refresh_token_is_stored_encrypted_until_replaced(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec(refresh_token="first"))
    endpoint.response_body["refresh_token"] = "second"

    assert await collector_harness.run_once() == ""
    await collector_harness.run_once()
    await collector_harness.apply_definitions(build_microsoft_spec(refresh_token="entered"))
    await collector_harness.run_once()

    assert [form["refresh_token"] for form in endpoint.forms] == ["first", "second", "entered"]
    assert endpoint.forms[0]["scope"].endswith("IMAP.AccessAsUser.All offline_access")
    assert "second" not in str(await collector_harness.ctx.state.fetch_rows(select(oauth_tokens)))


async def test_rejected_access_token_is_authentication_error(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec(client_secret="shh"))
    endpoint.response_body["access_token"] = "stale"

    assert "refused to sign in" in await collector_harness.run_once()


async def test_token_error_includes_codes_and_no_secret(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec(refresh_token="first"))
    endpoint.status = "400 Bad Request"
    endpoint.response_body = {"error": "invalid_grant", "error_description": "AADSTS700082: first"}

    error_text = await collector_harness.run_once()

    assert "(invalid_grant, AADSTS700082)" in error_text
    assert "mailtable authorize reports" in error_text
    assert "first" not in error_text


async def test_authorization_stores_refresh_token_for_one_endpoint(
    collector_harness, endpoint, build_microsoft_spec
):
    await collector_harness.apply_definitions(build_microsoft_spec())
    assert "Run `mailtable authorize reports`" in await collector_harness.run_once()
    endpoint.response_body["refresh_token"] = "granted"

    authorization = await start_authorization(collector_harness.ctx, "reports")
    requested = dict(parse_qsl(authorization.url.partition("?")[2]))
    async with collector_harness.handle_requests():
        with pytest.raises(PermanentError, match="not from this sign-in"):
            await finish_authorization(
                collector_harness.ctx, "reports", authorization.ticket, "/?code=c&state=other"
            )
        address = f"http://localhost/?code=c0de&state={requested['state']}"
        await finish_authorization(collector_harness.ctx, "reports", authorization.ticket, address)

    assert (
        await collector_harness.get_inbox_status()
    ).next_attempt_at <= collector_harness.ctx.now()
    assert await collector_harness.run_once() == ""
    code_request, refresh_request = endpoint.forms
    challenge = urlsafe_b64encode(sha256(code_request["code_verifier"].encode()).digest()).rstrip(
        b"="
    )
    assert (code_request["code"], challenge.decode()) == ("c0de", requested["code_challenge"])
    assert refresh_request["refresh_token"] == "granted"

    await collector_harness.apply_definitions(
        build_microsoft_spec(token_url=endpoint.url + "/other")
    )
    assert "no refresh token yet" in await collector_harness.run_once()
