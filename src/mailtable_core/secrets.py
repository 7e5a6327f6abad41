"""Secrets: references to a variable or file, or literal values that are stored encrypted.

Every command imports this module and few use a key, so slow imports are deferred.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, Field, SecretStr, model_validator

from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet


class Secret(BaseModel, frozen=True, extra="forbid", defer_build=True):
    is_secret: ClassVar[bool] = True  # Validation errors omit the value.

    env: str | None = None
    file: str | None = None
    sealed: str | None = Field(None, repr=False)
    typed: SecretStr | None = Field(None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _validate_single_source(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"typed": value}
        if not isinstance(value, dict) or sum(source is not None for source in value.values()) != 1:
            raise ValueError("write a secret as {env: NAME}, {file: PATH} or text in quotes")
        return value


def generate_key() -> str:
    from cryptography.fernet import Fernet

    return Fernet.generate_key().decode()


class SecretCipher:
    """Encrypts with the first key, and decrypts with any."""

    def __init__(self, settings: Settings) -> None:
        self._configured_keys = [key.get_secret_value() for key in settings.secret_keys]
        self._key_file = settings.home / "secret.key"

    def encrypt(self, text: str) -> str:
        return self._build_fernet().encrypt(text.encode()).decode()

    def decrypt(self, ciphertext: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._build_fernet().decrypt(ciphertext).decode()
        except InvalidToken:
            raise PermanentError(
                "A stored secret was encrypted with a key that is missing. "
                "Add that key to MAILTABLE_SECRET_KEYS, or enter the secret again."
            ) from None

    def reencrypt(self, ciphertext: str) -> str:
        return self.encrypt(self.decrypt(ciphertext))

    def resolve_secret(self, secret: Secret) -> str:
        if secret.env is not None:
            if not (value := os.environ.get(secret.env)):
                raise PermanentError(f"The environment variable {secret.env} is not set.")
            return value
        if secret.file is not None:
            try:
                return Path(secret.file).read_text("utf-8").rstrip("\r\n")
            except OSError as error:
                raise PermanentError(f"Cannot read {secret.file}: {error.strerror}.") from None
            except UnicodeError:
                raise PermanentError(f"Cannot read {secret.file}: it is not UTF-8 text.") from None
        if secret.typed is not None:
            return secret.typed.get_secret_value()
        return self.decrypt(secret.sealed or "")

    def add_key(self) -> None:
        """Prepend a new key to the key file. Do nothing if MAILTABLE_SECRET_KEYS is set."""
        if not self._configured_keys:
            self._write_temporary_key_file([generate_key(), *self._load_keys()]).replace(
                self._key_file
            )

    def _load_keys(self) -> list[str]:
        if self._configured_keys:
            return self._configured_keys
        if not self._key_file.exists():
            temporary_file = self._write_temporary_key_file([generate_key()])
            with suppress(FileExistsError):  # Another process created the file first.
                self._key_file.hardlink_to(temporary_file)
            temporary_file.unlink()
        # Read each time, so that running services see a rotation.
        return self._key_file.read_text().split()

    def _write_temporary_key_file(self, keys: list[str]) -> Path:
        import tempfile

        with tempfile.NamedTemporaryFile(
            "w", dir=self._key_file.parent, delete=False
        ) as temporary_file:
            temporary_file.write("\n".join(keys) + "\n")
            temporary_file.flush()
            os.fsync(temporary_file.fileno())
        return Path(temporary_file.name)

    def _build_fernet(self) -> "MultiFernet":
        from cryptography.fernet import Fernet, MultiFernet

        try:
            return MultiFernet([Fernet(key) for key in self._load_keys()])
        except ValueError:
            raise PermanentError(
                "MAILTABLE_SECRET_KEYS contains an invalid key. "
                "Generate one with `mailtable keys new`."
            ) from None
