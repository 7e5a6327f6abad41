"""The feed: which mail matches, how its files are read and written, and when it is due."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, model_validator

from mailtable_contracts.read_options import ReadOptions
from mailtable_core.definitions.base import Definition
from mailtable_core.definitions.feed.match_rules import MatchInput, MatchResult, MatchRules
from mailtable_core.definitions.feed.payload_options import PayloadOptions
from mailtable_core.definitions.feed.sample_tests import SampleTestOptions
from mailtable_core.definitions.feed.sla_options import SlaOptions
from mailtable_core.definitions.feed.transform_rules import TransformRules
from mailtable_core.secrets import Secret


class Feed(
    SampleTestOptions,
    SlaOptions,
    TransformRules,
    PayloadOptions,
    MatchRules,
    Definition,
    frozen=True,
):
    active: bool = Field(True, description="An inactive feed matches no mail and is never due.")
    file_password: Secret | None = Field(
        None,
        description="Opens a protected archive, workbook or OpenPGP file, or unlocks `pgp_key`.",
    )
    pgp_key: Secret | None = Field(
        None, description="The ASCII-armored private keys that decrypt OpenPGP files and PGP/MIME."
    )
    pgp_signer: Secret | None = Field(
        None, description="ASCII-armored public keys. A file that none of them signed is held."
    )

    @model_validator(mode="after")
    def _validate_payload(self) -> Self:
        if self.payload != "attachment" and self.filename:
            raise ValueError(f"filename selects attachments; remove it for payload: {self.payload}")
        if self.payload != "attachment" and self.format == "message":
            raise ValueError(f"format: message cannot be combined with payload: {self.payload}")
        return self

    @property
    def can_decrypt_openpgp(self) -> bool:
        return bool(self.pgp_key or self.pgp_signer or self.file_password)

    @property
    def loads_attachments(self) -> bool:
        return self.payload == "attachment" and self.format != "message"

    @property
    def reads_pdf(self) -> bool:
        return self.format == "pdf"

    def match(self, mail: MatchInput) -> MatchResult:
        result = super().match(mail)
        return result if self.payload == "attachment" else result._replace(files=())

    def get_secrets(self) -> dict[str, Secret]:
        headers = self.link.headers if self.link else {}
        return super().get_secrets() | {f"link.headers.{name}": headers[name] for name in headers}

    def replace_secrets(self, secrets: Mapping[str, Secret]) -> Self:
        remaining_secrets = dict(secrets)
        link = self.link
        if link:
            headers = {
                name: remaining_secrets.pop(f"link.headers.{name}", secret)
                for name, secret in link.headers.items()
            }
            link = link.model_copy(update={"headers": headers})
        return super().replace_secrets(remaining_secrets).model_copy(update={"link": link})

    def merge_with_previous(self, previous: Self | None) -> Self:
        self.validate_transform_is_installed()
        return super().merge_with_previous(previous)

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.model_construct(
            **{name: getattr(self, name) for name in ReadOptions.model_fields}
        )
