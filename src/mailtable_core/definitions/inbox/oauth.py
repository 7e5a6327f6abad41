"""The inbox options for OAuth 2 authentication."""

from abc import abstractmethod
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from mailtable_core.definitions.base import DefinitionModel
from mailtable_core.secrets import Secret
from mailtable_core.validation_rules import define_pattern

# Credentials are not allowed in the URL, because it is displayed and logged.
_URL_PATTERN = define_pattern(
    r"^https://[\w.:\[\]-]+(/\S*)?$", "an https:// URL without a user name or password"
)
_TENANT_PATTERN = define_pattern(r"^[\w.-]+$", "a directory ID or a domain name")

HttpsUrl = Annotated[str, Field(pattern=_URL_PATTERN, max_length=1000)]


class OAuthPreset(NamedTuple):
    host: str = ""
    token_url: str = ""
    authorize_url: str = ""
    user_scope: str = ""
    application_scope: str = ""


def build_microsoft_preset(*, host: str, sign_in_host: str, user_scope: str) -> OAuthPreset:
    return OAuthPreset(
        host=host,
        token_url=f"https://{sign_in_host}/{{tenant}}/oauth2/v2.0/token",
        authorize_url=f"https://{sign_in_host}/{{tenant}}/oauth2/v2.0/authorize",
        user_scope=f"{user_scope} offline_access",
        application_scope=f"https://{host}/.default",
    )


class OAuthOptions(DefinitionModel, frozen=True):
    tenant: str | None = Field(
        None, pattern=_TENANT_PATTERN, description="Microsoft's directory (tenant) ID."
    )
    client_id: str | None = Field(None, max_length=1000, description="The application's ID.")
    client_secret: Secret | None = Field(
        None, description="The application's secret, if it has one."
    )
    refresh_token: Secret | None = Field(
        None, description="A first refresh token. `mailtable authorize` obtains one instead."
    )
    grant: Literal["client_credentials", "refresh_token"] | None = Field(
        None,
        description="Default: `client_credentials` if there is a `client_secret` and no "
        "`refresh_token`, except with Google.",
    )
    token_url: HttpsUrl | None = Field(None, description="The token endpoint, if not the preset's.")
    authorize_url: HttpsUrl | None = Field(
        None, description="The sign-in page for `mailtable authorize`, if not the preset's."
    )
    scope: str | None = Field(None, max_length=1000, description="The scope, if not the preset's.")

    @property
    @abstractmethod
    def oauth_preset(self) -> OAuthPreset: ...

    @property
    def uses_client_credentials(self) -> bool:
        """Whether the application authenticates as itself, without a user's consent."""
        if self.grant:
            return self.grant == "client_credentials"
        return bool(self.client_secret) and not self.refresh_token

    @property
    def needs_consent(self) -> bool:
        """Whether the inbox signs in with a refresh token that a user has granted."""
        return not self.uses_client_credentials

    @property
    def token_endpoint(self) -> str:
        return self.token_url or self.oauth_preset.token_url.format(tenant=self.tenant)

    @property
    def authorize_endpoint(self) -> str:
        return self.authorize_url or self.oauth_preset.authorize_url.format(tenant=self.tenant)

    @property
    def requested_scope(self) -> str:
        preset = self.oauth_preset
        return self.scope or (
            preset.application_scope if self.uses_client_credentials else preset.user_scope
        )
