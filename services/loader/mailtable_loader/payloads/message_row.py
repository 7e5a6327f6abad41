"""The payload of a feed with `format: message`: the message itself, as one JSON record."""

import json
from collections.abc import Sequence

from mailtable_contracts import File
from mailtable_contracts.messages import RECORDED_HEADERS
from mailtable_contracts.read_options import Column
from mailtable_core.context import Context
from mailtable_core.queries.mail.message_view import MessageContent, read_message_contents
from mailtable_core.statuses import ReasonCode
from mailtable_loader.models import NO_ATTACHMENT, Delivery
from mailtable_loader.payloads.base import Payload, PayloadResolver
from mailtable_tables.errors import InvalidFileError, NotTabularError


class MessageRowResolver(PayloadResolver):
    can_repeat_rows = False  # Two messages with equal fields are still separate records.

    def select_files(self, attachments: Sequence[File], whole_message: File) -> Sequence[File]:
        return [whole_message]

    async def resolve_payloads(
        self, ctx: Context, batch: Sequence[Delivery], columns: Sequence[Column]
    ) -> list[Payload | InvalidFileError]:
        message_ids = [delivery.message_id for delivery in batch]
        contents = await ctx.state.read(read_message_contents, message_ids)
        return [
            resolve_message(delivery, contents.get(delivery.message_id), columns)
            for delivery in batch
        ]


def resolve_message(
    delivery: Delivery, message: MessageContent | None, columns: Sequence[Column]
) -> Payload | InvalidFileError:
    if delivery.part != NO_ATTACHMENT:
        return NotTabularError(
            ReasonCode.NO_FILE, "A feed with `format: message` loads no attachments."
        )
    if message is None:
        return InvalidFileError(ReasonCode.ORIGINAL_MISSING, "The message is no longer stored.")
    content = json.dumps([_build_message_row(message, columns)]).encode()
    return Payload(content, filename="message.json")


def _build_message_row(message: MessageContent, columns: Sequence[Column]) -> dict[str, object]:
    """Return the fields of `message` that `columns` read, keyed by the columns' headers."""
    record = message.record
    fields: dict[str, object] = {
        name.replace("-", "_"): record.headers.get(name) for name in RECORDED_HEADERS
    }
    fields |= record.model_dump(exclude={"headers"})
    fields |= {
        "sender": message.sender,
        "subject": message.subject,
        "size": message.size,
        "received_at": message.received_at.isoformat(),
    }
    field_names = {column.header: column.header.lower().replace("-", "_") for column in columns}
    row = {header: fields[name] for header, name in field_names.items() if name in fields}
    # If no column matches, list every field, so that the error shows the available ones.
    return row or dict.fromkeys(fields)
