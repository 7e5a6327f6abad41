"""Access tokens for SASL OAUTHBEARER, from an OAuth provider or signed for Amazon MSK."""

import asyncio
import re
import time
from abc import abstractmethod
from dataclasses import dataclass, field
from importlib.util import find_spec

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaError

from mailtable_core.errors import MailtableError, PermanentError
from mailtable_core.net.address_policy import AddressPolicy
from mailtable_core.net.oauth import OAuthClient, send_token_request
from mailtable_core.settings import Settings

# A broker ends a session when its token expires, so a new connection needs one that will last.
REUSED_LIFETIME_FRACTION = 0.5
# Assumed if the provider omits `expires_in`, which is optional (RFC 6749, 5.1).
DEFAULT_LIFETIME_SECONDS = 60
TOKEN_TIMEOUT_SECONDS = 10

_MSK_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com\b")


class KafkaTokenError(KafkaError):  # type: ignore[misc]
    """No token is available. Any other type of error would end aiokafka's background tasks."""


@dataclass(frozen=True)
class BearerToken:
    value: str = field(repr=False)
    lifetime_seconds: float


class CachingTokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Shares one token among all connections, which aiokafka authenticates separately."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._token: BearerToken | None = None
        self._refresh_at = 0.0

    async def token(self) -> str:
        async with self._lock:
            if self._token is None or time.monotonic() >= self._refresh_at:
                self._token = await self.fetch_token()
                reuse_seconds = self._token.lifetime_seconds * REUSED_LIFETIME_FRACTION
                self._refresh_at = time.monotonic() + reuse_seconds
            return self._token.value

    @abstractmethod
    async def fetch_token(self) -> BearerToken:
        """Return a new token, or raise KafkaTokenError."""


class ClientCredentialsTokenProvider(CachingTokenProvider):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        url, secret = settings.kafka_oauth_token_url, settings.kafka_oauth_client_secret
        if not (url and secret and settings.kafka_oauth_client_id):
            raise PermanentError(
                "MAILTABLE_KAFKA_SASL_MECHANISM=OAUTHBEARER needs MAILTABLE_KAFKA_OAUTH_TOKEN_URL, "
                "MAILTABLE_KAFKA_OAUTH_CLIENT_ID and MAILTABLE_KAFKA_OAUTH_CLIENT_SECRET."
            )
        self._settings = settings
        self._address_policy = AddressPolicy(settings)
        self._client = OAuthClient(
            token_url=url,
            client_id=settings.kafka_oauth_client_id,
            client_secret=secret.get_secret_value(),
            uses_basic_auth=True,
        )

    def extensions(self) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self._settings.kafka_oauth_extensions)

    async def fetch_token(self) -> BearerToken:
        grant = {"grant_type": "client_credentials"}
        if self._settings.kafka_oauth_scope:
            grant["scope"] = self._settings.kafka_oauth_scope
        try:
            response = await send_token_request(
                self._address_policy, self._client, grant, timeout_seconds=TOKEN_TIMEOUT_SECONDS
            )
            reply = response.parse_json()
        except MailtableError as error:
            raise KafkaTokenError(
                f"The request to MAILTABLE_KAFKA_OAUTH_TOKEN_URL failed: {error}"
            ) from None
        if not response.ok or not isinstance(reply.get("access_token"), str):
            raise KafkaTokenError(
                f"MAILTABLE_KAFKA_OAUTH_TOKEN_URL returned status {response.status} and no access "
                f"token ({str(reply.get('error', 'no error code'))[:100]}). Check the client id, "
                "the client secret and MAILTABLE_KAFKA_OAUTH_SCOPE."
            )
        expires_in = str(reply.get("expires_in"))  # Some providers send it as a string.
        lifetime_seconds = float(expires_in) if expires_in.isdecimal() else DEFAULT_LIFETIME_SECONDS
        return BearerToken(reply["access_token"], lifetime_seconds)


class MskTokenProvider(CachingTokenProvider):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        if find_spec("aws_msk_iam_sasl_signer") is None:
            raise PermanentError(
                "MAILTABLE_KAFKA_SASL_MECHANISM=AWS_MSK_IAM needs the extra msk. "
                "Run `pip install 'mailtable[msk]'`."
            )
        host_match = _MSK_REGION.search(",".join(settings.kafka_servers))
        self._region = settings.kafka_aws_region or (host_match and host_match[1])
        if not self._region:
            raise PermanentError(
                "MAILTABLE_KAFKA_SERVERS has no Amazon MSK host name that gives the region. "
                "Set MAILTABLE_KAFKA_AWS_REGION."
            )

    async def fetch_token(self) -> BearerToken:
        return await asyncio.to_thread(self._sign_token)  # Loading the credentials blocks.

    def _sign_token(self) -> BearerToken:
        from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            token, expires_at_ms = generate_auth_token(self._region)
        # The signer raises AttributeError if the credential chain returns None.
        except (AttributeError, BotoCoreError, ClientError, ValueError) as error:
            cause = "none were found" if isinstance(error, AttributeError) else type(error).__name__
            raise KafkaTokenError(
                f"Cannot load AWS credentials for AWS_MSK_IAM: {cause}. Give the pod or machine a "
                "role, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            ) from None
        return BearerToken(token, expires_at_ms / 1000 - time.time())


def build_token_provider(settings: Settings) -> CachingTokenProvider | None:
    """Return the provider for `kafka_sasl_mechanism`, or None if that uses a password."""
    if settings.kafka_sasl_mechanism == "OAUTHBEARER":
        return ClientCredentialsTokenProvider(settings)
    if settings.kafka_oauth_token_url:
        raise PermanentError(
            "MAILTABLE_KAFKA_OAUTH_TOKEN_URL needs MAILTABLE_KAFKA_SASL_MECHANISM=OAUTHBEARER."
        )
    return MskTokenProvider(settings) if settings.kafka_sasl_mechanism == "AWS_MSK_IAM" else None
