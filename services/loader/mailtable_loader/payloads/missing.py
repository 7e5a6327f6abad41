"""Decides the outcome of a matched message that has no table for its feed."""

from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import (
    NO_ATTACHMENT,
    NOT_A_TABLE,
    DeliveryOutcome,
    ParsedDelivery,
    build_unloaded_outcome,
)
from mailtable_tables.errors import UnmatchedContainerError

_NO_PAYLOAD_CODES = (ReasonCode.NO_FILE, ReasonCode.NO_LINK)


def lacks_body_or_link(file: ParsedDelivery, outcome: DeliveryOutcome) -> bool:
    """Return whether the feed loads a table in the body or a link, and the message has none."""
    delivery = file.delivery
    if delivery.part > BODY_PART or delivery.payload_key or delivery.message_problem:
        return False
    reason_code = outcome.reason.code if outcome.reason else None
    return outcome.status == NOT_A_TABLE or reason_code in _NO_PAYLOAD_CODES


def is_unmatched_container(file: ParsedDelivery) -> bool:
    is_unmatched = isinstance(file.report.error, UnmatchedContainerError)
    return is_unmatched and not file.delivery.message_problem


def build_no_file_outcome(file: ParsedDelivery) -> DeliveryOutcome:
    if file.delivery.message_problem:
        message = f"The message has no readable file. {file.delivery.message_problem}"
    elif file.delivery.part == NO_ATTACHMENT:
        message = "The message has no attachment."
    elif file.delivery.part == BODY_PART:
        message = (
            "The message's body has no table with the feed's columns. Correct the columns, "
            "or set format: csv to read the plain text, and retry."
        )
    else:
        message = f"The message has no readable file. {file.report.error}"
    message = f"{message} {file.payload_hint}".rstrip()
    return build_unloaded_outcome(DeliveryStatus.HELD, ReasonCode.NO_FILE, message)
