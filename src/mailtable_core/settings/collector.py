"""The collector's limits and timeouts."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from mailtable_core.settings.base import SettingsGroup

MIB = 1024**2


class CollectorSettings(SettingsGroup, frozen=True):
    email_enabled: bool = Field(
        True, description="False collects no mail, and takes the feature out of pages and API."
    )
    round_messages: PositiveInt = Field(200, description="Messages fetched in one round.")
    round_uids: PositiveInt = Field(10_000, description="UIDs searched in one round.")
    round_bytes: int = Field(
        8 * MIB,
        ge=1024,
        description="Bytes fetched in one round. A larger message has a round to itself.",
    )
    range_bytes: int = Field(
        MIB, ge=1024, description="Bytes of a download that must arrive within each deadline."
    )
    imap_deadline_seconds: PositiveFloat = Field(
        45, description="Timeout for connecting, a token request, and each command."
    )
    round_seconds: PositiveFloat = Field(
        55, description="Timeout of a round. Each `RANGE_BYTES` received restart it."
    )
    concurrent_rounds: PositiveInt = Field(
        8, description="Inboxes that download concurrently. A slow download releases its slot."
    )
    max_message_bytes: PositiveInt = Field(64 * MIB, description="The largest message collected.")
    max_header_bytes: PositiveInt = Field(256 * 1024, description="The size of a message's header.")
    max_mime_depth: int = Field(30, ge=1, le=200, description="How deeply MIME parts may nest.")
    max_mime_parts: PositiveInt = Field(1000, description="MIME parts in one message.")
    unwanted_quota_bytes: NonNegativeInt = Field(
        1024 * MIB, description="Originals of unmatched and forged mail kept for each inbox."
    )
    test_poll_seconds: NonNegativeFloat = Field(
        10, description="The minimum interval between test polls of one inbox."
    )
