"""Outlook's winmail.dat (TNEF, [MS-OXTNEF]). Only the attachments are read.

The only library, tnefparse, is unmaintained, and returns a truncated attachment without an error.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from mailtable_contracts.file_names import TNEF_FILENAME
from mailtable_tables.containers import archive
from mailtable_tables.formats.base import InputFile, ReadContext

_SIGNATURE = b"\x78\x9f\x3e\x22"
# Attribute ids, without their type.
_ATTACHMENT_DATA, _ATTACHMENT_TITLE = 0x800F, 0x8010
_ATTACHMENT_START, _ATTACHMENT_PROPERTIES, _CODE_PAGE = 0x9002, 0x9005, 0x9007
# MAPI property ids and types ([MS-OXPROPS], [MS-OXCDATA] 2.11.1).
_DATA_PROPERTY, _LONG_FILENAME_PROPERTY, _FIRST_NAMED_PROPERTY = 0x3701, 0x3707, 0x8000
_OBJECT, _STRING, _UNICODE, _BINARY, _MULTIPLE_FLAG = 0x0D, 0x1E, 0x1F, 0x102, 0x1000
_GUID_BYTES = 16
_VALUE_BYTES_BY_TYPE = {
    **dict.fromkeys((0x01, 0x02, 0x03, 0x04, 0x0A, 0x0B), 4),
    **dict.fromkeys((0x05, 0x06, 0x07, 0x14, 0x40), 8),
    0x48: _GUID_BYTES,
}
_MAX_FILENAME_CHARS = 1000


@dataclass
class _TnefAttachment:
    filename: str = ""
    content: bytes = b""


@dataclass
class _ByteReader:
    data: memoryview
    offset: int = 0

    def read_bytes(self, byte_count: int) -> memoryview:
        start, self.offset = self.offset, self.offset + byte_count
        if self.offset > len(self.data):
            raise EOFError("the data is truncated")
        return self.data[start : self.offset]

    def read_integers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.read_bytes(struct.calcsize(layout)))

    def read_padded_bytes(self) -> memoryview:
        """Read a length, and a value that is padded to a multiple of four bytes."""
        [byte_count] = self.read_integers("<I")
        return self.read_bytes(byte_count + -byte_count % 4)[:byte_count]


def is_tnef(file: InputFile) -> bool:
    return file.head.startswith(_SIGNATURE) or file.name.lower() == TNEF_FILENAME


def list_tnef_attachments(file: InputFile, context: ReadContext) -> list[InputFile]:
    """Return the attachments in their order. An attached message is itself a TNEF file."""
    attachments: list[_TnefAttachment] = []
    codec = "cp1252"
    with archive.translate_archive_errors(TNEF_FILENAME):
        for attribute_id, value in _iter_attributes(file.content):
            if attribute_id == _CODE_PAGE:
                codec = f"cp{int.from_bytes(value[:4], 'little')}"
            elif attribute_id == _ATTACHMENT_START:
                archive.count_members(context, 1)
                attachments.append(_TnefAttachment(f"attachment-{len(attachments) + 1}"))
            elif attribute_id in (_ATTACHMENT_DATA, _ATTACHMENT_TITLE, _ATTACHMENT_PROPERTIES):
                if not attachments:
                    raise ValueError("an attachment has no start marker")
                _update_attachment(attachments[-1], attribute_id, value, codec)
    return [
        InputFile.from_bytes(attachment.content, attachment.filename, depth=file.depth + 1)
        for attachment in attachments
    ]


def _iter_attributes(content: bytes) -> Iterator[tuple[int, memoryview]]:
    if not content.startswith(_SIGNATURE):
        raise ValueError("the TNEF signature is missing")
    reader = _ByteReader(memoryview(content))
    reader.read_bytes(len(_SIGNATURE) + 2)
    end_offset = len(content.rstrip(b"\0\r\n"))  # Gateways append line breaks.
    while reader.offset < end_offset:
        _level, attribute_id, _type, byte_count = reader.read_integers("<BHHI")
        value = reader.read_bytes(byte_count)
        [checksum] = reader.read_integers("<H")
        # Some writers compute wrong checksums for other attributes.
        if attribute_id == _ATTACHMENT_DATA and sum(value) % 0x10000 != checksum:
            raise ValueError("an attachment's checksum is wrong")
        yield attribute_id, value


def _update_attachment(
    attachment: _TnefAttachment, attribute_id: int, value: memoryview, codec: str
) -> None:
    if attribute_id == _ATTACHMENT_DATA:
        attachment.content = bytes(value)
    elif attribute_id == _ATTACHMENT_TITLE:
        attachment.filename = _decode_filename(value, codec) or attachment.filename
    else:
        for property_id, property_type, data in _iter_properties(value):
            if property_id == _LONG_FILENAME_PROPERTY:
                filename = _decode_filename(
                    data, "utf-16-le" if property_type == _UNICODE else codec
                )
                attachment.filename = filename or attachment.filename
            elif property_id == _DATA_PROPERTY:
                attachment.content = bytes(data[_GUID_BYTES if property_type == _OBJECT else 0 :])


def _iter_properties(data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
    """Yield the id, type and value of each property that has a variable length."""
    reader = _ByteReader(data)
    for _ in range(*reader.read_integers("<I")):
        flagged_type, property_id = reader.read_integers("<HH")
        property_type = flagged_type & ~_MULTIPLE_FLAG
        if property_id >= _FIRST_NAMED_PROPERTY:
            reader.read_bytes(_GUID_BYTES)
            [has_text_name] = reader.read_integers("<I")
            if has_text_name:
                reader.read_padded_bytes()
            else:
                reader.read_bytes(4)
        if property_type in (_OBJECT, _STRING, _UNICODE, _BINARY):
            for _ in range(*reader.read_integers("<I")):
                yield property_id, property_type, reader.read_padded_bytes()
        elif property_type in _VALUE_BYTES_BY_TYPE:
            [value_count] = reader.read_integers("<I") if flagged_type & _MULTIPLE_FLAG else [1]
            reader.read_bytes(value_count * _VALUE_BYTES_BY_TYPE[property_type])
        else:
            raise ValueError(f"property type {property_type:#x} is unknown")


def _decode_filename(value: memoryview, codec: str) -> str:
    try:
        text = str(value, codec, "replace")
    except LookupError:
        text = str(value, "cp1252", "replace")
    return text.partition("\0")[0].strip()[:_MAX_FILENAME_CHARS]
