"""The SMTP server and the timing of notifications."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, SecretStr, model_validator

from mailtable_core.settings.base import SettingsGroup


class SlaSettings(SettingsGroup, frozen=True):
    smtp_host: str | None = Field(None, description="The mail server that sends email reminders.")
    smtp_port: int = Field(587, ge=1, le=65535, description="The SMTP server's port.")
    smtp_security: Literal["starttls", "tls"] | None = Field(
        None, description="`starttls` or `tls`. Default: `tls` on port 465, else `starttls`."
    )
    smtp_username: str | None = Field(None, description="The SMTP user name, if required.")
    smtp_password: SecretStr | None = Field(None, description="The SMTP password.")
    smtp_oauth_token_url: str | None = Field(
        None, description="The OAuth token endpoint. If set, SMTP signs in with XOAUTH2."
    )
    smtp_oauth_client_id: str | None = Field(None, description="The OAuth client for SMTP.")
    smtp_oauth_client_secret: SecretStr | None = Field(None, description="That client's secret.")
    smtp_oauth_scope: str | None = Field(None, description="The scope of the SMTP access token.")
    smtp_oauth_refresh_token: SecretStr | None = Field(
        None, description="A refresh token for SMTP. Default: the client credentials grant."
    )
    smtp_from: str | None = Field(
        None, description="The sender of email reminders. Default: the account."
    )
    send_seconds: PositiveFloat = Field(
        15, description="Timeout of one attempt to send a reminder."
    )
    held_notice_minutes: NonNegativeFloat = Field(
        10, description="Minimum interval between two notices of held files to one target."
    )
    supplier_mail_minutes: NonNegativeFloat = Field(
        60, description="Minimum interval between two mails of one type to a supplier contact."
    )
    inbox_notice_failures: PositiveInt = Field(
        3, description="Failed polls in a row after which an inbox is reported."
    )
    catch_up_seconds: NonNegativeFloat = Field(
        600, description="Maximum time that a reminder waits for mail being collected or loaded."
    )

    @model_validator(mode="after")
    def _validate_smtp_oauth(self) -> Self:
        required = (self.smtp_oauth_token_url, self.smtp_oauth_client_id, self.smtp_username)
        uses_oauth = any(value for name, value in self if name.startswith("smtp_oauth_"))
        if uses_oauth and (self.smtp_password or not all(required)):
            raise ValueError(
                "SMTP with OAuth needs MAILTABLE_SMTP_OAUTH_TOKEN_URL, "
                "MAILTABLE_SMTP_OAUTH_CLIENT_ID and MAILTABLE_SMTP_USERNAME, "
                "and no MAILTABLE_SMTP_PASSWORD"
            )
        return self
