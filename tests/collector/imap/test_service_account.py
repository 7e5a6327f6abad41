"""Sign-in to Dovecot with the token of a Google service account, from a local token endpoint."""

import json

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from mailtable_core.errors import PermanentError
from mailtable_core.operations.collection.inbox_authorization import start_authorization
from tests.support.factories.mail import build_mail
from tests.support.servers.dovecot import PASSWORD
from tests.support.servers.fakes import FakeTokenEndpoint

CLIENT_EMAIL = "collector@project.iam.gserviceaccount.example"


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture
async def endpoint(dovecot):
    async with FakeTokenEndpoint(dovecot, {"access_token": PASSWORD, "expires_in": 3599}) as server:
        yield server


@pytest.fixture
def build_spec(account, endpoint, private_key):
    pem = private_key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    key_json = json.dumps({"client_email": CLIENT_EMAIL, "private_key": pem.decode()})
    return lambda key=key_json: account.build_inbox_spec(
        password=None, oauth="google", token_url=endpoint.url, service_account_key=key
    )


async def test_signed_assertion_names_the_mailbox(
    collector_harness, account, endpoint, private_key, build_spec
):
    account.deliver(build_mail(subject="hello"))
    await collector_harness.apply_definitions(build_spec())

    assert await collector_harness.run_once() == ""

    assert await collector_harness.list_subjects() == ["hello"]
    [form] = endpoint.forms
    claims = jwt.decode(
        form.pop("assertion"),
        jwt.Key.load(private_key.public_key(), "RS256"),
        audience=endpoint.url,
    )
    assert form == {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"}
    assert (claims["iss"], claims["sub"]) == (CLIENT_EMAIL, account.username)
    assert claims["scope"] == "https://mail.google.com/"
    assert 0 < claims["exp"] - claims["iat"] <= 3600
    with pytest.raises(PermanentError, match="needs no one's consent"):
        await start_authorization(collector_harness.ctx, "reports")


async def test_rejected_assertion_names_delegation(collector_harness, endpoint, build_spec):
    await collector_harness.apply_definitions(build_spec())
    endpoint.status, endpoint.response_body = "400 Bad Request", {"error": "invalid_grant"}

    assert "domain-wide delegation" in await collector_harness.run_once()


@pytest.mark.parametrize(
    "key", ["hunter2", '["hunter2"]', '{"client_email": "a", "private_key": "hunter2"}']
)
async def test_invalid_key_is_reported_without_its_content(
    collector_harness, endpoint, build_spec, key
):
    await collector_harness.apply_definitions(build_spec(key))

    error_text = await collector_harness.run_once()

    assert "service_account_key is not a JSON key" in error_text
    assert "hunter2" not in error_text
    assert endpoint.connection_count == 0
