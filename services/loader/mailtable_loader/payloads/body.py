"""The payload of a feed with `payload: body`: the table in a stored message's body."""

from collections.abc import Sequence

from mailtable_contracts import File
from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_loader.payloads.attachment import AttachmentResolver


class BodyResolver(AttachmentResolver):
    """The parser receives the raw message, as for an attachment, and extracts BODY_PART."""

    def select_files(self, attachments: Sequence[File], whole_message: File) -> Sequence[File]:
        return [whole_message.model_copy(update={"part": BODY_PART})]
