"""An inbox with `type: imap`."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.definitions.inbox.oauth import OAuthPreset, build_microsoft_preset
from mailtable_core.secrets import Secret
from mailtable_core.validation_rules import define_pattern

_HOST_PATTERN = define_pattern(r"^[\w.:-]+$", "a host name or IP address, such as imap.example.com")

OAUTH_PRESETS = {
    "microsoft": build_microsoft_preset(
        host="outlook.office365.com",
        sign_in_host="login.microsoftonline.com",
        user_scope="https://outlook.office.com/IMAP.AccessAsUser.All",
    ),
    "google": OAuthPreset(
        host="imap.gmail.com",
        token_url="https://oauth2.googleapis.com/token",
        # Without these parameters Google gives no refresh token.
        authorize_url=(
            "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent"
        ),
        user_scope="https://mail.google.com/",
    ),
}


class ImapInbox(Inbox, frozen=True):
    credential_scope_fields: ClassVar = ("host", "port", "username", "folder", "token_endpoint")
    sign_in_fields: ClassVar = (
        *("oauth", "tenant", "client_id", "client_secret", "refresh_token", "grant", "token_url"),
        *("authorize_url", "scope", "host", "port", "username", "password", "folder"),
    )

    host: str = Field(
        pattern=_HOST_PATTERN,
        max_length=253,
        description="The server, reached by implicit TLS. An `oauth` preset supplies its own.",
    )
    port: int = Field(993, ge=1, le=65535, description="The server's port.")
    password: Secret | None = Field(
        None,
        description="The account's password, unless `oauth` is set. Blank keeps the stored one.",
    )
    oauth: Literal["microsoft", "google", "custom"] | None = Field(
        None, description="Sign in with OAuth 2, by a preset or at your own `token_url`."
    )
    service_account_key: Secret | None = Field(
        None,
        description="With `oauth: google` and no `client_id`: the JSON key of a service account.",
    )
    idle: bool = Field(True, description="Also collect as soon as the server announces mail.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset_host(cls, value: Any) -> Any:
        if (
            isinstance(value, dict)
            and not value.get("host")
            and str(value.get("oauth")) in OAUTH_PRESETS
        ):
            return value | {"host": OAUTH_PRESETS[value["oauth"]].host}
        return value

    @model_validator(mode="after")
    def _validate_oauth_options(self) -> Self:
        if self.oauth is None:
            if self.client_id or self.token_url:
                raise ValueError("to use OAuth, set oauth to microsoft, google or custom")
        elif not self.client_id and not self.uses_service_account:
            raise ValueError("oauth needs a client_id")
        elif self.oauth == "microsoft" and not self.tenant:
            raise ValueError("oauth: microsoft needs a tenant, the directory ID")
        elif not self.token_endpoint:
            raise ValueError("oauth: custom needs a token_url")
        return self

    @property
    def server_host(self) -> str:
        return self.host

    @property
    def uses_push(self) -> bool:
        return self.idle

    @property
    def oauth_preset(self) -> OAuthPreset:
        return OAUTH_PRESETS.get(self.oauth or "", OAuthPreset())

    @property
    def uses_service_account(self) -> bool:
        return self.oauth == "google" and not self.client_id

    @property
    def uses_client_credentials(self) -> bool:
        # Google's clients have a secret too, but Google has no client credentials grant.
        return super().uses_client_credentials and (self.oauth != "google" or bool(self.grant))

    @property
    def needs_consent(self) -> bool:
        return bool(self.oauth) and not self.uses_service_account and super().needs_consent

    def dump_sign_in_options(self) -> dict[str, Any]:
        key_options = self.model_dump(mode="json", include={"service_account_key"})
        return super().dump_sign_in_options() | (key_options if self.service_account_key else {})

    def _get_usable_secret_keys(self) -> tuple[str, ...]:
        if self.uses_service_account:
            return ("service_account_key",)
        return super()._get_usable_secret_keys() if self.oauth else ("password",)

    def _describe_unusable_secret(self, key: str) -> str:
        if key == "service_account_key":
            return f"{key} is used only with oauth: google, and without a client_id"
        if self.uses_service_account and key != "password":
            return "oauth needs a client_id"
        return f"{key} is not used {'with' if self.oauth else 'without'} oauth"

    def _require_secrets(self) -> None:
        if not self.oauth and not self.password:
            raise ValueError("give a password, or sign in with oauth")
        if self.uses_service_account and not self.service_account_key:
            raise ValueError("oauth: google needs a client_id or a service_account_key")
        super()._require_secrets()
