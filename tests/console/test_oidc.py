"""Single sign-on, against a scripted provider on loopback."""

import json
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from mailtable_console.auth.oidc import resolve_role
from mailtable_console.auth.users import add_user, list_users
from mailtable_core.settings import Settings
from tests.support.servers.receivers import HttpReceiver

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class FakeOidcProvider:
    def __init__(self, server, console):
        self.console = console
        self.userinfo = {"sub": "1"}
        self.issuer = f"http://127.0.0.1:{server.port}"
        server.respond = lambda request: (
            200,
            {},
            json.dumps(self.build_response(request)).encode(),
        )

    def build_response(self, request):
        if request.path == "/.well-known/openid-configuration":
            endpoints = (
                "authorization_endpoint",
                "token_endpoint",
                "jwks_uri",
                "userinfo_endpoint",
            )
            return {"issuer": self.issuer} | {name: f"{self.issuer}/{name}" for name in endpoints}
        if request.path == "/jwks_uri":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
            return {"keys": [key | {"kid": "1"}]}
        if request.path == "/userinfo_endpoint":
            return self.userinfo if request.headers["Authorization"] == "Bearer access" else {}
        form = dict(parse_qsl(request.body.decode()))
        if "client_id" in form:  # As Okta does, if the request also has Basic authentication.
            return {"error": "invalid_request"}
        verifier = form["code_verifier"]
        challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
        basic_auth = f"Basic {b64encode(b'console:oidc-secret').decode()}"
        if (challenge, request.headers["Authorization"]) != (
            self.authorization_params["code_challenge"],
            basic_auth,
        ):
            return {"error": "invalid_grant"}
        return {"id_token": self.token, "access_token": "access"}

    async def sign_in(self, key=KEY, algorithm="RS256", state=None, **changes):
        """Run the flow. Return the callback's response, and the resulting identity."""
        client = self.console.create_anonymous_client()
        start = await client.get("/oidc/start?next=/feeds")
        self.authorization_params = dict(parse_qsl(urlsplit(start.headers["location"]).query))
        claims = {
            "iss": self.issuer,
            "aud": "console",
            "sub": "1",
            "nonce": self.authorization_params["nonce"],
        }
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 300}
        claims |= {"email": "Ops@lab.example", "roles": ["staff", "editor"]}
        key = key and jwt.Key.load(key, algorithm)
        self.token = jwt.encode(claims | changes, key, algorithm, {"kid": "1"})
        callback_params = {"code": "c", "state": state or self.authorization_params["state"]}
        response = await client.get(
            self.authorization_params["redirect_uri"], params=callback_params
        )
        return response, (await client.get("/api/v1/me")).json()


@pytest.fixture
def provider(console):
    with HttpReceiver() as server:
        provider = FakeOidcProvider(server, console)
        client_settings = {"oidc_client_id": "console", "oidc_client_secret": "oidc-secret"}
        base_settings = console.ctx.settings.model_dump(exclude_unset=True)
        console.ctx.settings = Settings(
            **base_settings, **client_settings, oidc_issuer=provider.issuer
        )
        yield provider


async def test_role_is_updated_from_claim_at_each_sign_in(provider):
    response, first = await provider.sign_in()
    _, second = await provider.sign_in(roles="viewer", email="renamed@lab.example")

    assert response.headers["location"] == "/feeds"
    assert first == {"name": "ops@lab.example", "role": "editor"}
    assert second == {"name": "ops@lab.example", "role": "viewer"}
    assert (
        "single sign-on" in (await provider.console.create_anonymous_client().get("/sign-in")).text
    )


@pytest.mark.parametrize(
    ("fault", "expected_error"),
    [
        ({"key": OTHER_KEY}, "Signature verification failed"),
        ({"key": None, "algorithm": "none"}, "not valid"),
        ({"key": "oidc-secret" * 4, "algorithm": "HS256"}, "not valid"),
        ({"aud": "another"}, "Audience"),
        ({"iss": "https://another.example"}, "issuer"),
        ({"exp": 1}, "expired"),
        ({"nonce": "another"}, "another sign-in"),
        ({"state": "another"}, "another sign-in"),
        ({"roles": ["administrator"]}, "no role here"),
        ({"roles": None}, "enable Add to ID token on its mapper"),
        ({"roles": None, "sub": "2"}, "another sub"),
    ],
)
async def test_invalid_callback_creates_no_session(provider, fault, expected_error):
    response, identity = await provider.sign_in(**fault)

    assert (response.status_code, expected_error in response.text, "name" in identity) == (
        401,
        True,
        False,
    )
    assert await list_users(provider.console.ctx) == []


async def test_role_is_read_from_userinfo_only_if_id_token_lacks_claim(provider):
    provider.userinfo |= {"roles": ["admin"], "email": "other@lab.example"}

    _, without_claim = await provider.sign_in(roles=None)
    _, with_claim = await provider.sign_in(roles=["viewer"])

    assert without_claim == {"name": "ops@lab.example", "role": "admin"}
    assert with_claim["role"] == "viewer"


async def test_name_of_local_user_conflicts(provider):
    await add_user(provider.console.ctx, "ops@lab.example", "admin")

    response, identity = await provider.sign_in()

    assert (response.status_code, "name" in identity) == (409, False)


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["viewer", "data-team"]}}),
        ("https://lab.example/roles", {"https://lab.example/roles": "data-team"}),
    ],
)
def test_role_claim_can_be_nested_or_named_by_url(claim, claims):
    assert (
        resolve_role(claims, Settings(oidc_role_claim=claim, oidc_admins="it,data-team")) == "admin"
    )
