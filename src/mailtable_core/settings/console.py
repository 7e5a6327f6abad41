"""The console's address and authentication."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, SecretStr, model_validator

from mailtable_core.settings.base import CommaSeparated, SettingsGroup
from mailtable_core.validation_rules import define_pattern

_ISSUER_PATTERN = define_pattern(
    r"^https?://[^\s?#@]+$", "an https:// URL without credentials, query or fragment"
)
_ORIGIN_PATTERN = define_pattern(
    r"^https?://[^\s?#@/]+/?$", "a URL without a path, such as https://mailtable.example.com"
)


class ConsoleSettings(SettingsGroup, frozen=True):
    listen: str = Field("127.0.0.1:8080", description="Address of the console, API and probes.")
    public_url: str | None = Field(
        None,
        pattern=_ORIGIN_PATTERN,
        description="The console's address as browsers see it. Default: the listening address.",
    )
    session_hours: PositiveFloat = Field(12, description="How long a sign-in lasts.")
    oidc_issuer: str | None = Field(
        None, pattern=_ISSUER_PATTERN, description="An OpenID Connect provider to offer at sign-in."
    )
    oidc_client_id: str | None = Field(None, description="The console's client id at the provider.")
    oidc_client_secret: SecretStr | None = Field(
        None, description="The client secret. Unset: a public client."
    )
    oidc_scopes: str = Field("openid email profile", description="The scopes to ask for.")
    oidc_role_claim: str = Field(
        "roles", description="The role's claim in the ID token or userinfo; `a.b` for a nested one."
    )
    oidc_admins: Annotated[tuple[str, ...], CommaSeparated] = Field(
        ("admin",), description="Claim values that grant the admin role."
    )
    oidc_editors: Annotated[tuple[str, ...], CommaSeparated] = Field(
        ("editor",), description="Claim values that grant the editor role."
    )
    oidc_viewers: Annotated[tuple[str, ...], CommaSeparated] = Field(
        ("viewer",), description="Claim values that grant the viewer role. Other users are denied."
    )

    @model_validator(mode="after")
    def _validate_oidc_settings(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("Set MAILTABLE_OIDC_ISSUER and MAILTABLE_OIDC_CLIENT_ID together.")
        return self

    @property
    def console_url(self) -> str:
        host, _, port = self.listen.rpartition(":")
        host = "localhost" if host in ("", "0.0.0.0", "[::]") else host
        return (self.public_url or f"http://{host}:{port}").rstrip("/")
