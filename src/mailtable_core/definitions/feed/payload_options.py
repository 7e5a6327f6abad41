"""The feed options that select what a message delivers: attachments, its body, or a linked file."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mailtable_core.definitions.base import CoerceToList, DefinitionModel
from mailtable_core.definitions.patterns import TextPattern
from mailtable_core.secrets import Secret
from mailtable_core.validation_rules import define_pattern

# A delivery's `part` is an attachment's index, or one of these. Ledgers store the values.
BODY_PART = -2
# After the download, the delivery gets a lower number that identifies the link.
PENDING_LINK_PART = -3

MAX_LINK_HOSTS = 100
MAX_LINK_HEADERS = 20
_HEADER_NAME_PATTERN = define_pattern(
    r"^[A-Za-z0-9_-]{1,100}$", "up to 100 letters, digits, dashes and underscores"
)


def _normalize_host_pattern(pattern: str) -> str:
    labels = pattern.lower().removesuffix(".").split(".")
    if not all(re.fullmatch(r"[a-z0-9_*-]{1,63}", label) for label in labels):
        raise ValueError(
            "write a host name in ASCII, such as reports.example.com or *.example.com, "
            "without https://, a port or a path"
        )
    if "*" in "".join(labels[-2:]):
        raise ValueError("a glob must end with a domain, as in *.example.com")
    return ".".join(labels)


class LinkRule(DefinitionModel, frozen=True):
    hosts: Annotated[
        tuple[Annotated[str, AfterValidator(_normalize_host_pattern)], ...], CoerceToList
    ] = Field(
        min_length=1,
        max_length=MAX_LINK_HOSTS,
        description="The host names or globs that the link and each redirect may point to.",
    )
    url: TextPattern | None = Field(None, description="A pattern that the link's URL must match.")
    text: TextPattern | None = Field(
        None, description="A pattern that the link's label must match."
    )
    headers: dict[Annotated[str, Field(pattern=_HEADER_NAME_PATTERN)], Secret] = Field(
        {}, max_length=MAX_LINK_HEADERS, description="Request headers for the link's own host."
    )

    @model_validator(mode="after")
    def _validate_header_values(self) -> Self:
        for name, secret in self.headers.items():
            if secret.typed is not None and not secret.typed.get_secret_value():
                raise ValueError(
                    f"headers.{name} is empty; enter its value, also after a change of hosts"
                )
        return self

    def allows_host(self, host: str) -> bool:
        return any(fnmatchcase(host, pattern) for pattern in self.hosts)

    def allows_headers_for(self, host: str) -> bool:
        """A glob beside a name is usually shared storage, where anyone can register a host."""
        names = [pattern for pattern in self.hosts if "*" not in pattern]
        return host in names if names else self.allows_host(host)


class PayloadOptions(DefinitionModel, frozen=True):
    payload: Literal["attachment", "body", "link"] = Field(
        "attachment",
        description="What to load: each `attachment`, the table in the `body`, "
        "or the file behind a `link`.",
    )
    link: LinkRule | None = Field(None, description="With `payload: link`, the link to download.")

    @model_validator(mode="after")
    def _validate_link(self) -> Self:
        if self.payload == "link" and self.link is None:
            raise ValueError("payload: link needs link, such as {hosts: [reports.example.com]}")
        if self.payload != "link" and self.link is not None:
            raise ValueError(f"link has no effect with payload: {self.payload}; set payload: link")
        return self
