"""The file that a mapping is tried on. The sandbox imports this module."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any


@dataclass(frozen=True, kw_only=True)
class SampleFile:
    # Identifies the sample in later requests. See `samples.load_sample`.
    sample_id: str = ""
    filename: str
    # The file, or the raw message if `part` is set.
    content: bytes = field(repr=False)
    # An attachment's index, or BODY_PART.
    part: int | None = None
    is_trusted_forward: bool = False
    # The known sources of metadata columns, such as `sender`. Empty for an upload.
    mail_fields: Mapping[str, object] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class KnownValue:
    """A `MetadataSource` whose value was computed from the sample's mail."""

    value: object
    cell: None = None

    def compute_value(self, fields: Mapping[str, Any], zone: tzinfo, /) -> object:
        return self.value
