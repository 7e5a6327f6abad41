"""The feed options for due times and notifications."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from mailtable_core.definitions.base import Definition, DefinitionModel, Duration
from mailtable_core.definitions.feed.calendars import load_holiday_calendar
from mailtable_core.definitions.feed.notification_targets import (
    ChannelKind,
    decode_signing_key,
    validate_target,
)
from mailtable_core.definitions.feed.schedule import Schedule
from mailtable_core.secrets import Secret

TargetRole = Literal["reminder", "escalation", "on_loaded", "supplier"]
# The feed key that has each role's address.
TARGET_KEYS: dict[TargetRole, str] = {
    "reminder": "reminder_target",
    "escalation": "escalation_target",
    "on_loaded": "on_loaded.webhook",
    "supplier": "supplier_contact",
}
TARGET_ROLES = tuple(TARGET_KEYS)


class LoadWebhook(DefinitionModel, frozen=True):
    webhook: Secret = Field(description="The URL that receives the events.")
    secret: Secret | None = Field(
        None, description="Signs the requests, as `whsec_…`. Default: the installation's secret."
    )


class SlaOptions(Definition, frozen=True):
    expected_interval: Duration | None = Field(None, description="Longest time between files.")
    schedule: Schedule | None = Field(None, description="Fixed due times, instead of an interval.")
    grace: Duration = Field(timedelta(0), description="How late a file may be.")
    reminder_kind: ChannelKind | None = Field(None, description="How reminders are sent.")
    reminder_target: Secret | None = Field(
        None, description="The reminders' target: a URL, or email addresses separated by commas."
    )
    reminder_secret: Secret | None = Field(
        None, description="Signs webhooks, as `whsec_…`. Default: the installation's own secret."
    )
    repeat_every: Duration | None = Field(
        None, description="Remind again this often while the feed is overdue. Default: once."
    )
    escalate_after: Duration | None = Field(
        None, description="Notify the escalation target once the feed has been overdue this long."
    )
    escalation_kind: ChannelKind | None = Field(None, description="How an escalation is sent.")
    escalation_target: Secret | None = Field(None, description="The escalation's target.")
    snooze_until: AwareDatetime | date | None = Field(
        None, description="Suppress this feed's reminders until this date or time."
    )
    on_loaded: LoadWebhook | None = Field(
        None, description="A signed webhook after each load, reload and undo."
    )
    supplier_contact: str | None = Field(
        None, description="Email addresses that are told about the supplier's held or late files."
    )

    @model_validator(mode="after")
    def _validate_sla_options(self) -> Self:
        if self.schedule and self.expected_interval is not None:
            raise ValueError("give expected_interval or schedule, not both")
        for name in ("expected_interval", "repeat_every"):
            if getattr(self, name) == timedelta(0):
                raise ValueError(f"{name} must be longer than zero; leave it out to have none")
        if (self.reminder_kind is None) != (self.reminder_target is None):
            raise ValueError(
                "reminder_kind and reminder_target must be set together, or both left out"
            )
        if self.snooze_until and not 2000 <= self.snooze_until.year < 3000:
            raise ValueError(
                f"snooze_until must be a date such as 2030-01-31, not {self.snooze_until}"
            )
        escalation = (self.escalate_after, self.escalation_kind, self.escalation_target)
        if escalation.count(None) not in (0, 3):
            raise ValueError(
                "escalate_after, escalation_kind and escalation_target must be set together, "
                "or all left out"
            )
        if self.reminder_kind is None and (self.repeat_every or self.escalation_kind):
            raise ValueError("to repeat or escalate, set reminder_kind and reminder_target too")
        for role in TARGET_ROLES:
            if (target := self.get_notification_target(role)) and (typed := target[1].typed):
                try:
                    validate_target(target[0], typed.get_secret_value())
                except ValueError as error:
                    raise ValueError(f"{TARGET_KEYS[role]} {error}") from None
        for key, secret in (
            ("reminder_secret", self.get_signing_secret("reminder")),
            ("on_loaded.secret", self.get_signing_secret("on_loaded")),
        ):
            if secret and secret.typed:
                decode_signing_key(secret.typed.get_secret_value(), key)
        return self

    def get_secrets(self) -> dict[str, Secret]:
        nested = {f"on_loaded.{key}": secret for key, secret in self.on_loaded or () if secret}
        return super().get_secrets() | nested

    def replace_secrets(self, secrets: Mapping[str, Secret]) -> Self:
        remaining_secrets, on_loaded = dict(secrets), self.on_loaded
        if on_loaded:
            nested = {key: remaining_secrets.pop(f"on_loaded.{key}", old) for key, old in on_loaded}
            on_loaded = on_loaded.model_copy(update=nested)
        replaced = super().replace_secrets(remaining_secrets)
        return replaced.model_copy(update={"on_loaded": on_loaded})

    def merge_with_previous(self, previous: Self | None) -> Self:
        # Checked on saving only, so that reading definitions imports no calendar.
        if self.schedule:
            for code in self.schedule.holidays:
                load_holiday_calendar(code, date.today().year)
            if self.schedule.get_next_due_time(datetime.now(UTC)) is None:
                raise ValueError("this schedule is never due")
        return super().merge_with_previous(previous)

    def get_notification_target(self, role: TargetRole) -> tuple[ChannelKind, Secret] | None:
        if role == "on_loaded":
            return ("webhook", self.on_loaded.webhook) if self.on_loaded else None
        if role == "supplier":
            contact = self.supplier_contact
            return ("email", Secret.model_validate(contact)) if contact else None
        kind, secret = getattr(self, f"{role}_kind"), getattr(self, f"{role}_target")
        return (kind, secret) if kind else None

    def get_signing_secret(self, role: TargetRole) -> Secret | None:
        """Return None if the installation's secret signs the webhooks of `role`."""
        if role == "on_loaded":
            return self.on_loaded.secret if self.on_loaded else None
        return self.reminder_secret

    def to_utc_datetime(self, value: date) -> datetime:
        """Convert `value` to UTC. A date means its start, in the schedule's time zone or in UTC."""
        if not isinstance(value, datetime):
            value = datetime.combine(value, time(), self.schedule.zone if self.schedule else UTC)
        return value.astimezone(UTC)

    def get_snooze_end(self, requested_end: datetime | None, now: datetime) -> datetime | None:
        """Return the later of `snooze_until` and `requested_end`, or None if both have passed."""
        end = max(
            self.to_utc_datetime(value)
            for value in (self.snooze_until, requested_end, now)
            if value
        )
        return end if end > now else None

    def compute_next_due_time(
        self, created_at: datetime, last_received_at: datetime | None
    ) -> datetime | None:
        """Return the due time of the next file. Due times before `created_at` do not count."""
        if self.schedule:
            satisfied_due_time = last_received_at and self.schedule.match_due_time(
                last_received_at, self.grace
            )
            return self.schedule.get_next_due_time(
                max(satisfied_due_time or created_at, created_at)
            )
        if self.expected_interval is None:
            return None
        due_time = (last_received_at or created_at) + self.expected_interval
        return (
            due_time if due_time + self.grace > created_at else created_at + self.expected_interval
        )

    def compute_deadline(
        self, created_at: datetime, last_received_at: datetime | None
    ) -> datetime | None:
        due_time = self.compute_next_due_time(created_at, last_received_at)
        return due_time and due_time + self.grace
