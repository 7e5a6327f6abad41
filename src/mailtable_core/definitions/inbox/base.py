"""The keys that all types of inbox share: one mail folder, and how to poll it."""

from abc import abstractmethod
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, field_validator

from mailtable_core.definitions.base import CoerceToList, Definition
from mailtable_core.definitions.inbox.oauth import OAuthOptions
from mailtable_core.definitions.patterns import MAX_PATTERN_CHARS, SenderPattern, compile_regex
from mailtable_core.secrets import Secret
from mailtable_core.validation_rules import define_pattern

_SINGLE_LINE_PATTERN = define_pattern(r"^[^\x00-\x1f\x7f]+$", "one non-empty line of text")
_BLANKABLE_FIELDS = (
    "password",
    "client_secret",
    "refresh_token",
    "service_account_key",
    "start_from",
)


def _validate_regex(text: str) -> str:
    compile_regex(text)
    return text


SingleLineText = Annotated[str, Field(pattern=_SINGLE_LINE_PATTERN, max_length=1000)]
Regex = Annotated[
    str, Field(min_length=1, max_length=MAX_PATTERN_CHARS), AfterValidator(_validate_regex)
]


class Inbox(OAuthOptions, Definition, frozen=True):
    # The fields that a stored secret was entered for. Reusing it after they change could leak it.
    # The values and their order are part of each saved OAuth token's `issued_for` digest.
    credential_scope_fields: ClassVar[tuple[str, ...]]
    # Editing one of these ends a backoff. Their order is part of the digest `failed_sign_in`.
    sign_in_fields: ClassVar[tuple[str, ...]]

    type: Literal["imap", "graph"] = Field(
        "imap", description="The protocol, which determines the inbox's other keys."
    )
    enabled: bool = Field(True, description="A disabled inbox is not polled.")
    username: SingleLineText = Field(description="The account, or a shared mailbox's address.")
    folder: SingleLineText = Field("INBOX", description="The folder to read.")
    poll_interval_minutes: float = Field(1, gt=0, le=44640, description="Time between polls.")
    start_from: Literal["beginning"] | date | None = Field(
        None, description="The oldest mail to collect. Default: when the inbox was first saved."
    )
    fetch_attachments: bool = Field(
        True, description="If false, only headers, and the text if `fetch_body`, are downloaded."
    )
    fetch_body: bool = Field(False, description="Keep the text body in each message's record.")
    body_max_chars: int = Field(
        20_000, ge=1, le=400_000, description="How much of the text body to keep."
    )
    redact: Annotated[tuple[Regex, ...], CoerceToList] = Field(
        (), max_length=50, description="RE2 expressions to mask in shown senders and subjects."
    )
    trusted_forwarders: Annotated[tuple[SenderPattern, ...], CoerceToList] = Field(
        (),
        max_length=1000,
        description="Addresses or sender patterns whose mail is matched by its original sender "
        "and subject.",
    )
    authentication_server: SingleLineText | None = Field(
        None,
        description="If set, Authentication-Results counts only when it names this server, "
        "such as `mx.google.com`.",
    )

    @field_validator("type", mode="before")
    @classmethod
    def _convert_type_to_lowercase(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator(*_BLANKABLE_FIELDS, mode="before", check_fields=False)
    @classmethod
    def _convert_blank_to_none(cls, value: Any) -> Any:
        return None if value == "" else value

    @property
    @abstractmethod
    def server_host(self) -> str: ...

    @property
    def uses_push(self) -> bool:
        """Whether to wait for the server's notifications between polls."""
        return False

    def dump_sign_in_options(self) -> dict[str, Any]:
        """Return the values of `sign_in_fields`. Secrets are references or ciphertext."""
        values = self.model_dump(mode="json", include=set(self.sign_in_fields))
        return {key: values[key] for key in self.sign_in_fields}

    def merge_with_previous(self, previous: Self | None) -> Self:
        usable_keys = self._get_usable_secret_keys()
        if unusable_keys := [key for key in self.get_secrets() if key not in usable_keys]:
            raise ValueError(self._describe_unusable_secret(unusable_keys[0]))
        stored_secrets = previous.get_secrets() if previous else {}
        kept_secrets: dict[str, Secret | None] = {
            key: secret
            for key, secret in stored_secrets.items()
            if key in usable_keys
            and (getattr(self, key) is None or (secret.sealed and getattr(self, key) == secret))
        }
        if changed_fields := [
            key
            for key in ("type", *self.credential_scope_fields)
            if kept_secrets and getattr(self, key) != getattr(previous, key, None)
        ]:
            # With an explicit grant, `mailtable authorize` can obtain a new refresh token.
            if keys_to_reenter := [
                key for key in kept_secrets if key != "refresh_token" or not self.grant
            ]:
                label = changed_fields[0].replace("_", " ")
                raise ValueError(f"the {label} changed, so enter the {keys_to_reenter[0]} again")
            kept_secrets = dict.fromkeys(kept_secrets)
        inbox = self.model_copy(update=kept_secrets)
        inbox._require_secrets()
        return inbox

    def _get_usable_secret_keys(self) -> tuple[str, ...]:
        return ("client_secret", "refresh_token")

    def _describe_unusable_secret(self, key: str) -> str:
        return f"{key} is not used with type: {self.type}"

    def _require_secrets(self) -> None:
        if self.grant == "client_credentials" and not self.client_secret:
            raise ValueError("the client_credentials grant needs a client_secret")

    def get_start_time(self, created_at: datetime) -> datetime:
        """Return the time before which mail is not collected."""
        if self.start_from is None:
            return created_at.replace(microsecond=0)  # Servers keep whole seconds.
        return to_start_time(self.start_from)

    def redact_text(self, text: str) -> str:
        """Redact a sender or subject, then truncate it. Truncating first could split a match."""
        for regex in self.redact:
            text = compile_regex(regex).sub("***", text)
        return text[:128]


EARLIEST_START_TIME = datetime(1900, 1, 1, tzinfo=UTC)


def to_start_time(day: date | Literal["beginning"]) -> datetime:
    return (
        EARLIEST_START_TIME
        if day == "beginning"
        else max(EARLIEST_START_TIME, datetime.combine(day, time(), UTC))
    )
