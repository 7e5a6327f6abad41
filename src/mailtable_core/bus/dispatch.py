"""Dispatches raw records to a handler, isolating the events that fail."""

import logging
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection

from mailtable_contracts import DeadLetter, Event, stable_id
from mailtable_core.bus.outbox import emit_events
from mailtable_core.context import Context
from mailtable_core.errors import TransientError
from mailtable_core.runtime.log_config import describe_error
from mailtable_core.runtime.service import EventHandler
from mailtable_core.state.sql import build_upsert
from mailtable_core.state.tables.shared import dead_letters
from mailtable_core.text import replace_nul

log = logging.getLogger(__name__)

# The state database stores the whole body. The event is truncated, so that it fits Kafka's 1 MB
# limit after JSON escaping.
MAX_DEAD_LETTER_BODY_CHARS = 64 * 1024
MAX_DEAD_LETTER_KEY_CHARS = 1024


class BusRecord(NamedTuple):
    key: str
    body: bytes


def decode_for_storage(raw: bytes | None) -> str:
    """Decode arbitrary bytes to text that the state database accepts."""
    return replace_nul((raw or b"").decode(errors="replace"))


async def dispatch_records(
    ctx: Context, event_type: type[Event], handler: EventHandler, records: Sequence[BusRecord]
) -> None:
    """Handle or dead-letter each record. Raise TransientError if the batch must be retried."""
    parsed_records = []
    for record in records:
        try:
            parsed_records.append((record, event_type.model_validate_json(record.body)))
        except ValidationError as error:
            field_errors = (
                f"{'.'.join(map(str, detail['loc'])) or 'body'}: {detail['type']}"
                for detail in error.errors()
            )
            await send_to_dead_letter_queue(
                ctx, event_type.topic, record, f"Invalid event ({', '.join(field_errors)[:500]})."
            )
    if parsed_records:
        await _handle_batch(ctx, handler, parsed_records)


async def _handle_batch(
    ctx: Context, handler: EventHandler, batch: list[tuple[BusRecord, Event]]
) -> None:
    """Call `handler`, and bisect a failing batch until the failing event is isolated."""
    try:
        await handler([event for _, event in batch])
    except TransientError:
        raise
    except Exception as error:
        if midpoint := len(batch) // 2:
            await _handle_batch(ctx, handler, batch[:midpoint])
            await _handle_batch(ctx, handler, batch[midpoint:])
        else:
            [(record, event)] = batch
            log.exception("handler_failed", extra={"topic": event.topic})
            await send_to_dead_letter_queue(
                ctx, event.topic, record, f"The handler failed: {describe_error(error)}"
            )


async def send_to_dead_letter_queue(
    ctx: Context, topic: str, record: BusRecord, reason: str
) -> None:
    letter_id = await ctx.state.write(_insert_dead_letter, topic, record, reason, ctx.now())
    log.error("event_parked", extra={"topic": topic, "letter_id": letter_id, "cause": reason})
    ctx.run_stats["parked"] += 1


def _insert_dead_letter(
    db: Connection, topic: str, record: BusRecord, reason: str, now: datetime
) -> str:
    body, key = decode_for_storage(record.body), record.key[:MAX_DEAD_LETTER_KEY_CHARS]
    letter_id = stable_id("dead letter", topic, body)
    letter = {"topic": topic, "key": key, "body": body, "reason": reason, "parked_at": now}
    insert = build_upsert(db, dead_letters).values(id=letter_id, **letter)
    if db.execute(insert.on_conflict_do_nothing()).rowcount:
        event = DeadLetter(
            id=stable_id(letter_id, now),
            time=now,
            letter_id=letter_id,
            original_topic=topic,
            reason=reason,
            body=body[:MAX_DEAD_LETTER_BODY_CHARS],
        )
        emit_events(db, [event])
    return letter_id
