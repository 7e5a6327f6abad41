"""Groups deliveries into batches, which are parsed and written together in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TypeVar

from mailtable_loader.models import Delivery

T = TypeVar("T")

MAX_BATCH_DELIVERIES = 250
MAX_BATCH_BYTES = 6 * 1024**2
# Up to this size, a batch or a file may use the capacity that is reserved for small feeds.
MAX_SMALL_BYTES = 1024**2


def count_input_bytes(deliveries: Iterable[Delivery]) -> int:
    """Return the bytes that parsing reads, including the attachments that no feed loads."""
    byte_count = 0
    for _, group in groupby(deliveries, lambda delivery: delivery.message_id):
        files = list(group)
        byte_count += max(files[0].message_size, sum(delivery.size for delivery in files))
    return byte_count


def is_full_batch(delivery_count: int, byte_count: int) -> bool:
    return delivery_count >= MAX_BATCH_DELIVERIES or byte_count >= MAX_BATCH_BYTES


def split_batches(items: Iterable[T], get_delivery: Callable[[T], Delivery]) -> Iterator[list[T]]:
    """Yield consecutive batches of whole messages. Each ends once it reaches a limit."""
    batch, byte_count = list[T](), 0
    for _, group in groupby(items, lambda item: get_delivery(item).message_id):
        message_items = list(group)
        batch += message_items
        byte_count += count_input_bytes(map(get_delivery, message_items))
        if is_full_batch(len(batch), byte_count):
            yield batch
            batch, byte_count = [], 0
    if batch:
        yield batch


def split_deliveries(deliveries: Iterable[Delivery]) -> Iterator[list[Delivery]]:
    return split_batches(deliveries, lambda delivery: delivery)
