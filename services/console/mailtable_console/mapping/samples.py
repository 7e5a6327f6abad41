"""Finds a sample: an upload in memory, a part of a collected message, or a delivery's file."""

from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256

from mailtable_console.auth.principal import Editor
from mailtable_console.mapping.sample_file import SampleFile
from mailtable_console.web.security import MAX_UPLOAD_BYTES
from mailtable_core.definitions.feed.payload_options import BODY_PART
from mailtable_core.errors import NotFoundError, PermanentError
from mailtable_core.operations.deliveries import get_delivery
from mailtable_core.operations.downloads import find_linked_file
from mailtable_core.operations.mail.messages import MessageDetail, fetch_original, get_message

# Uploads are kept so that a click does not send the file again. After eviction, the browser does.
MAX_CACHED_BYTES = 2 * MAX_UPLOAD_BYTES
MAX_CACHED_UPLOADS = 20
UPLOAD_IDLE_TIMEOUT = timedelta(minutes=30)


class UploadEvictedError(NotFoundError):
    """This replica does not have the upload, so the browser must send it again."""


class UploadCache:
    """The most recently used uploads, by user and sample ID."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], tuple[SampleFile, datetime]] = {}

    def add_upload(self, user: str, content: bytes, filename: str, now: datetime) -> SampleFile:
        sample_id = f"upload:{sha256(content).hexdigest()}"
        sample = SampleFile(sample_id=sample_id, filename=filename, content=content)
        self._entries.pop((user, sample_id), None)
        self._entries[user, sample_id] = (sample, now)
        self.evict_uploads(now)
        return sample

    def get_upload(self, user: str, sample_id: str, now: datetime) -> SampleFile:
        self.evict_uploads(now)
        if (user, sample_id) not in self._entries:
            raise UploadEvictedError("The sample is no longer in memory. Choose the file again.")
        sample, _ = self._entries.pop((user, sample_id))
        self._entries[user, sample_id] = (sample, now)
        return sample

    def evict_uploads(self, now: datetime) -> None:
        byte_count = 0
        for index, (key, (sample, used_at)) in enumerate(reversed(list(self._entries.items()))):
            byte_count += len(sample.content)
            is_over_limit = byte_count > MAX_CACHED_BYTES or index >= MAX_CACHED_UPLOADS
            if is_over_limit or now - used_at > UPLOAD_IDLE_TIMEOUT:
                del self._entries[key]


def get_upload_cache(principal: Editor) -> UploadCache:
    cache: UploadCache = principal.request.app.state.upload_cache
    return cache


async def load_sample(principal: Editor, sample_id: str) -> SampleFile:
    """`sample_id` is `upload:DIGEST`, `part:MESSAGE:INDEX`, `body:MESSAGE` or `delivery:ID`."""
    ctx = principal.ctx
    match sample_id.split(":"):
        case ["upload", _]:
            return get_upload_cache(principal).get_upload(principal.name, sample_id, ctx.now())
        case ["part", message_id, part] if part.isdecimal() and len(part) < 10:
            sample = await load_message_part(principal, message_id, int(part))
        case ["body", message_id]:
            sample = await load_message_part(principal, message_id, BODY_PART)
        case ["delivery", delivery_id]:
            sample = await _load_delivery_file(principal, delivery_id)
        case _:
            raise NotFoundError("The sample does not exist. Choose another.")
    return replace(sample, sample_id=sample_id)


async def load_message_part(principal: Editor, message_id: str, part: int) -> SampleFile:
    message = await get_message(principal.ctx, message_id)
    filenames = {BODY_PART: "body"} | {file.part: file.filename for file in message.attachments}
    if part not in filenames:
        raise NotFoundError(f"Message {message.id[:8]} has no attachment {part}.")
    return SampleFile(
        filename=filenames[part],
        content=await fetch_original(principal.ctx, message.id),
        part=part,
        is_trusted_forward=bool(message.record and message.record.forwarded_by),
        mail_fields=_get_mail_fields(message),
    )


async def _load_delivery_file(principal: Editor, delivery_id: str) -> SampleFile:
    detail = await get_delivery(principal.ctx, delivery_id, limit=0)
    if detail.part >= BODY_PART:
        return await load_message_part(principal, detail.delivery.message_id, detail.part)
    if detail.size > MAX_UPLOAD_BYTES:
        raise PermanentError(
            f"The linked file has {detail.size:,} bytes, and a sample can have "
            f"{MAX_UPLOAD_BYTES:,}. Edit the feed, and upload a shorter file as the sample."
        )
    file = await find_linked_file(principal.ctx, detail.delivery.id)
    message = await get_message(principal.ctx, detail.delivery.message_id, with_record=False)
    content = b"".join([chunk async for chunk in file.chunks])
    return SampleFile(
        filename=file.filename, content=content, mail_fields=_get_mail_fields(message)
    )


def _get_mail_fields(message: MessageDetail) -> dict[str, object]:
    return {
        "sender": message.sender,
        "subject": message.subject,
        "received_at": message.received_at,
    }
