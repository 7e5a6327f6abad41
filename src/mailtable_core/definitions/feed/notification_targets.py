"""Notification channel kinds, and the validation of their targets."""

import re
from base64 import b64decode
from contextlib import suppress
from typing import Literal

ChannelKind = Literal["email", "slack", "teams", "webhook"]

MAX_RECIPIENTS = 50
_EMAIL_ADDRESS_PATTERN = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[A-Za-z0-9.-]{1,253}", re.ASCII)


def parse_recipients(target: str) -> list[str]:
    addresses = target.replace(",", " ").replace(";", " ").split()
    if not 0 < len(addresses) <= MAX_RECIPIENTS or not all(
        map(_EMAIL_ADDRESS_PATTERN.fullmatch, addresses)
    ):
        raise ValueError(f"must be up to {MAX_RECIPIENTS} email addresses, separated by commas")
    return addresses


def validate_target(kind: ChannelKind, target: str) -> None:
    """Raise ValueError if `target` is invalid. The message omits `target`, which is a secret."""
    if kind == "email":
        parse_recipients(target)
    elif not re.fullmatch(r"https?://\S{1,4000}", target.strip()):
        raise ValueError("must be a URL that starts with https://")


def decode_signing_key(secret: str, key_name: str = "secret") -> bytes:
    with suppress(ValueError):
        if len(key := b64decode(secret.strip().removeprefix("whsec_"), validate=True)) >= 24:
            return key
    raise ValueError(f"{key_name} must be whsec_ and then 24 or more bytes in base64")
