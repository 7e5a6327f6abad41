"""The result of deciding that files are to be written."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from mailtable_core.statuses import DeliveryStatus, ReasonCode
from mailtable_loader.models import ParsedDelivery, build_unloaded_outcome
from mailtable_loader.writing.ledger import LedgerEntry

SUPERSEDED_OUTCOME = build_unloaded_outcome(
    DeliveryStatus.SUPERSEDED,
    ReasonCode.SUPERSEDED,
    "The table has newer data. To load this file over it, release the delivery.",
)


class PlannedWrite(NamedTuple):
    files: list[ParsedDelivery]
    # The deliveries whose rows this write must not overwrite.
    newer_delivery_ids: Collection[str] = ()
    # The entries whose rows are deleted first, because a user chose `replace_earlier`.
    replaced_entries: Sequence[LedgerEntry] = ()
