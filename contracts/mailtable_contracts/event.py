"""The base event, its CloudEvents headers (Kafka binding, binary mode), and deterministic ids."""

from hashlib import sha1
from typing import Annotated, ClassVar

from pydantic import AwareDatetime, BaseModel, Field

Id = Annotated[str, Field(json_schema_extra={"format": "uuid"})]

# Every id in a ledger derives from this namespace, so it must never change.
_NAMESPACE = bytes.fromhex("6d61696c 7461 426c a500 000000000001")


def stable_id(*parts: object) -> str:
    """Return a deterministic UUID for `parts`, so that a repeat has the same id."""
    # Version 5 (RFC 9562, 5.5). Each mail needs eight, and `uuid.uuid5` is three times slower.
    name = "\0".join(map(str, parts)).encode()
    digits = sha1(_NAMESPACE + name, usedforsecurity=False).hexdigest()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:32]}"


class Event(BaseModel, frozen=True, extra="ignore", defer_build=True):
    topic: ClassVar[str]
    type: ClassVar[str]
    source: ClassVar[str]
    key_field: ClassVar[str]

    id: Id = Field(description="The same whenever this event is repeated.")
    time: AwareDatetime = Field(description="When mailtable recorded it.")

    @property
    def key(self) -> str:
        return str(getattr(self, self.key_field))

    def headers(self) -> dict[str, str]:
        return {
            "content-type": "application/json",
            "ce_specversion": "1.0",
            "ce_id": self.id,
            "ce_type": self.type,
            "ce_source": f"/mailtable/{self.source}",
            "ce_time": self.time.isoformat(),
        }
