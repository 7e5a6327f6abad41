"""How long mail and the audit log are kept."""

from typing import Annotated

from pydantic import Field

from mailtable_core.settings.base import SettingsGroup

Days = Annotated[float, Field(ge=0, le=36500)]


class RetentionSettings(SettingsGroup, frozen=True):
    keep_unmatched_days: Days = Field(45, description="Days to keep mail that matched no feed.")
    keep_near_miss_days: Days = Field(
        90, description="Days to keep unmatched mail whose sender matched a feed."
    )
    keep_loaded_days: Days = Field(
        90, description="Days to keep the original, and rejected rows, of mail that was loaded."
    )
    keep_failed_days: Days | None = Field(
        None, description="Days to keep a failed message that is not being retried. Unset: forever."
    )
    keep_audit_log_days: Days | None = Field(
        None, description="Days to keep audit log entries, except edits of feeds. Unset: forever."
    )
