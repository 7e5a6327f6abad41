"""Validates definition drafts, encrypts their secrets, and serializes them."""

import os
import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from mailtable_core.definitions.base import NAME_PATTERN, NAME_RULE, Definition
from mailtable_core.definitions.catalog import DefinitionKind, select_definition_model
from mailtable_core.definitions.errors import (
    DefinitionProblem,
    InvalidDefinitionsError,
    convert_validation_error,
)
from mailtable_core.definitions.secret_fields import find_secret_values, replace_secret_values
from mailtable_core.definitions.secret_placeholders import is_secret_placeholder
from mailtable_core.errors import PermanentError
from mailtable_core.secrets import Secret, SecretCipher


def validate_definition(
    kind: DefinitionKind, name: str, draft: dict[str, Any], previous: Definition | None
) -> Definition:
    model = select_definition_model(kind, draft)
    try:
        if not re.fullmatch(NAME_PATTERN, name):
            raise ValueError(f"a name is {NAME_RULE}")
        if previous:
            draft = _restore_stored_secrets(kind, name, draft, previous)
        return model.model_validate(draft).merge_with_previous(previous)
    except ValidationError as error:
        raise InvalidDefinitionsError(
            convert_validation_error(error, model, (kind, name))
        ) from None
    except ValueError as error:
        raise InvalidDefinitionsError([DefinitionProblem((kind, name), str(error))]) from None


def _restore_stored_secrets(
    kind: DefinitionKind, name: str, draft: dict[str, Any], previous: Definition
) -> dict[str, Any]:
    """Return `draft` with blank secrets, and placeholders of unset variables, from `previous`."""
    values = find_secret_values(kind, draft)
    for key, stored_secret in previous.get_secrets().items():
        value: Any = values.get(key)
        is_unset_placeholder = (
            is_secret_placeholder(value, (kind, name, key)) and value["env"] not in os.environ
        )
        if is_unset_placeholder and stored_secret.sealed:
            values[key] = ""
        if key.startswith("link.") and _has_new_link_hosts(draft, previous):
            continue  # A new host never gets the stored credential.
        if values.get(key) == "" and _has_new_channel_kind(key, draft, previous):
            message = "the kind of channel changed, so enter its address or URL again"
            raise InvalidDefinitionsError([DefinitionProblem((kind, name, key), message)])
        # For an inbox `merge_with_previous` decides, so a new host never gets the old password.
        if values.get(key) == "" and kind != "inboxes":
            values[key] = stored_secret.model_dump(exclude_none=True)
    return replace_secret_values(draft, values)


def _has_new_channel_kind(secret_key: str, draft: dict[str, Any], previous: Definition) -> bool:
    """A stored target was validated for its own kind only: an address is no Slack webhook."""
    if not secret_key.endswith("_target"):
        return False
    kind_key = secret_key.replace("_target", "_kind")
    return draft.get(kind_key) not in (None, getattr(previous, kind_key))


def _has_new_link_hosts(draft: dict[str, Any], previous: Definition) -> bool:
    link = draft.get("link")
    return not isinstance(link, dict) or link.get("hosts") != dump_spec(previous)["link"]["hosts"]


def encrypt_secrets(
    cipher: SecretCipher, definition: Definition, previous: Definition | None
) -> Definition:
    """Return `definition` with its literal secrets encrypted."""
    stored_secrets = previous.get_secrets() if previous else {}
    encrypted_secrets = {
        key: _encrypt_secret(cipher, secret.typed.get_secret_value(), stored_secrets.get(key))
        for key, secret in definition.get_secrets().items()
        if secret.typed is not None
    }
    return definition.replace_secrets(encrypted_secrets)


def _encrypt_secret(cipher: SecretCipher, plaintext: str, stored_secret: Secret | None) -> Secret:
    # Keep the ciphertext of an unchanged secret, so that no change is reported.
    with suppress(PermanentError):
        if (
            stored_secret
            and stored_secret.sealed
            and cipher.decrypt(stored_secret.sealed) == plaintext
        ):
            return stored_secret
    return Secret(sealed=cipher.encrypt(plaintext))


def dump_spec(definition: Definition) -> dict[str, Any]:
    return definition.model_dump(mode="json", exclude_defaults=True)
