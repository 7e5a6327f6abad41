"""Prints why a delivery is not loaded, and the command that resolves that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailtable.cli.output import print_text

if TYPE_CHECKING:
    from mailtable_core.operations.deliveries import DeliverySummary


def print_unloaded_delivery(delivery: DeliverySummary) -> None:
    source = delivery.filename or "the message"
    status = "a duplicate" if delivery.status == "duplicate" else delivery.status
    print_text(
        f"Delivery {delivery.id[:8]} ({source}, feed {delivery.feed}) is {status}. "
        f"{delivery.reason or ''}".rstrip()
    )
    print_text(f"  {format_next_step(delivery)}")


def format_next_step(delivery: DeliverySummary) -> str:
    """Return a sentence that names a command which `delivery.actions` allows."""
    from mailtable_core.statuses import DeliveryStatus, ReasonCode

    short_id = delivery.id[:8]
    if "replace_earlier" in delivery.actions:
        return (
            f"To load it too, run `mailtable release {short_id}`. "
            "To load it instead of the earlier file, add --replace-earlier."
        )
    if "release" in delivery.actions:
        return f"To load it anyway, run `mailtable release {short_id}`."
    if delivery.reason_code == ReasonCode.RELOAD_REQUIRED:
        return f"To load it, run `mailtable reload --feed {delivery.feed}`."
    if delivery.status == DeliveryStatus.HELD:
        return (
            f"Fix the cause, then run `mailtable retry {short_id}`. "
            f"To withdraw it, run `mailtable dismiss {short_id}`."
        )
    return f"For details, run `mailtable delivery {short_id}`."
