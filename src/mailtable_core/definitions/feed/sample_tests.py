"""The feed key `tests`, which `mailtable test` reads from definitions files."""

from datetime import UTC, datetime
from pathlib import PurePath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from mailtable_core.definitions.base import CoerceToList, DefinitionModel
from mailtable_core.validation_rules import define_pattern

MAX_TESTS_PER_FEED = 1000
# The `expected_reason` of a sample that the feed must not match.
UNMATCHED_REASON = "unmatched"

_PATH_PATTERN = define_pattern(r"^[^\x00-\x1f]{1,1000}$", "a path of up to 1,000 characters")
_REASON_PATTERN = define_pattern(r"^[a-z_]{1,100}$", "a reason code, such as bad_value")
_MAIL_KEYS = ("sender", "subject", "filename", "received_at")

_RelativePath = Annotated[str, Field(pattern=_PATH_PATTERN)]
_Timestamp = Annotated[
    datetime, AfterValidator(lambda timestamp: timestamp.replace(tzinfo=timestamp.tzinfo or UTC))
]


class SampleTest(DefinitionModel, frozen=True):
    sample: _RelativePath = Field(
        description="A data file, or a message named `*.eml`, relative to the definitions file."
    )
    expected: _RelativePath | None = Field(
        None, description="A CSV file with the rows that the sample must load."
    )
    expected_reason: Annotated[str, Field(pattern=_REASON_PATTERN)] | None = Field(
        None, description="The reason code that must hold the sample, or `unmatched`."
    )
    name: str | None = Field(None, description="The name in reports. Default: `sample`.")
    sender: str | None = Field(None, description="For a data file: its mail's From address.")
    subject: str | None = Field(None, description="For a data file: its mail's subject.")
    filename: str | None = Field(None, description="For a data file: its name in the mail.")
    received_at: _Timestamp | None = Field(
        None, description="For a data file: when its mail arrived, in UTC unless it has an offset."
    )
    download: _RelativePath | None = Field(
        None, description="For a message and `payload: link`: the file that its link returns."
    )

    @property
    def is_message(self) -> bool:
        return self.sample.lower().endswith(".eml")

    @model_validator(mode="after")
    def _validate_expectation(self) -> Self:
        if self.expected and self.expected_reason:
            raise ValueError("give either expected or expected_reason")
        if self.expected and not self.expected.lower().endswith(".csv"):
            raise ValueError(f"expected must name a .csv file, not {self.expected}")
        return self

    @model_validator(mode="after")
    def _validate_sample_keys(self) -> Self:
        mail_keys = [key for key in _MAIL_KEYS if getattr(self, key) is not None]
        if self.is_message and mail_keys:
            name = PurePath(self.sample).name
            raise ValueError(f"{mail_keys[0]} comes from the message {name}; remove the key")
        if self.download and not self.is_message:
            raise ValueError("download needs a sample that is a message, named *.eml")
        return self


class SampleTestOptions(DefinitionModel, frozen=True):
    # Excluded from the stored definition: the paths are valid only beside the definitions file.
    tests: Annotated[tuple[SampleTest, ...], CoerceToList] = Field(
        (),
        max_length=MAX_TESTS_PER_FEED,
        exclude=True,
        description="Samples for `mailtable test`. They stay in the file: `apply` does not store "
        "them.",
    )
