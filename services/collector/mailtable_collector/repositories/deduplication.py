"""Recognizes a message that is downloaded again with a different fingerprint.

The second download inherits the fingerprint of the first, so that no row is loaded twice. The
fingerprints differ if `fetch_attachments` has changed, or if a download is from Microsoft Graph,
which rebuilds the MIME of a message: the text parts, the order of parts and the Date's time zone.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields

from sqlalchemy import Connection, select

from mailtable_collector.repositories.filename_variants import normalize_filename
from mailtable_collector.repositories.message_rows import MessageIdentity
from mailtable_core.state.tables.collector import messages

_IDENTITY_QUERY = select(*(messages.c[field.name] for field in fields(MessageIdentity))).order_by(
    messages.c.received_at, messages.c.uid
)


def resolve_duplicate_fingerprints(db: Connection, rows: Sequence[MessageIdentity]) -> None:
    """Set the `fingerprint` of each row to that of the message's first download, in any inbox."""
    rows = [row for row in rows if row.header_hash]  # A failed message has no `header_hash`.
    query = _IDENTITY_QUERY.where(
        messages.c.header_hash.in_({row.header_hash for row in rows})
        | messages.c.origin_hash.in_({row.origin_hash for row in rows if row.origin_hash})
    )
    index = _MessageIndex()
    for stored in db.execute(query):
        index.add_message(MessageIdentity(**stored._asdict()))
    for row in rows:
        candidates = index.list_candidates(row)
        copy = _find_rebuilt_copy(row, candidates)
        if duplicate := copy or _find_duplicate(row, candidates):
            row.fingerprint = duplicate.fingerprint
            # A header or a copy adds nothing. A whole message adds its files to a header.
            if (copy or not row.whole) and duplicate.inbox == row.inbox:
                row.id = duplicate.id
                continue
        if duplicate or row.source_message_id:
            index.add_message(row)


class _MessageIndex:
    def __init__(self) -> None:
        self._by_header_hash: defaultdict[str | None, list[MessageIdentity]] = defaultdict(list)
        self._by_origin_hash: defaultdict[str | None, list[MessageIdentity]] = defaultdict(list)

    def add_message(self, message: MessageIdentity) -> None:
        self._by_header_hash[message.header_hash].append(message)
        self._by_origin_hash[message.origin_hash].append(message)

    def list_candidates(self, row: MessageIdentity) -> list[MessageIdentity]:
        """Return the messages that have the headers of `row`."""
        return self._by_header_hash[row.header_hash] + [
            other
            for other in self._by_origin_hash[row.origin_hash or ""]
            if other.header_hash != row.header_hash and _is_rebuilt_pair(row, other)
        ]


def is_rebuilt_copy(row: MessageIdentity, other: MessageIdentity) -> bool:
    """Return whether both are whole downloads of one message, and one may be rebuilt MIME."""
    return (
        row.whole
        and other.whole
        and _is_rebuilt_pair(row, other)
        and _list_file_identities(row) == _list_file_identities(other)
    )


def _is_rebuilt_pair(row: MessageIdentity, other: MessageIdentity) -> bool:
    return bool(
        (row.source_message_id or other.source_message_id)
        and row.origin_hash
        and (row.origin_hash, row.sender) == (other.origin_hash, other.sender)
    )


def _list_file_identities(message: MessageIdentity) -> list[tuple[str, str]]:
    # Rows from release 0.1.0 list no recovered files.
    files = [file for file in message.attachments if not file.get("recovered")]
    return sorted((normalize_filename(file["filename"]), file["sha256"]) for file in files)


def _find_rebuilt_copy(
    row: MessageIdentity, candidates: Sequence[MessageIdentity]
) -> MessageIdentity | None:
    copies = [other for other in candidates if is_rebuilt_copy(row, other)]
    return max(copies, key=lambda other: other.inbox == row.inbox, default=None)


def _find_duplicate(
    row: MessageIdentity, candidates: Sequence[MessageIdentity]
) -> MessageIdentity | None:
    same_download_type = [other for other in candidates if other.whole == row.whole]
    for other in same_download_type:
        if other.own_fingerprint == row.own_fingerprint or _has_same_location(row, other):
            return other
    if not row.whole:  # The fingerprint of a header includes the size, which rebuilding changes.
        for other in same_download_type:
            if _is_rebuilt_pair(row, other):
                return other
    # Messages can have equal headers and different files, so a fingerprint is inherited once.
    used_fingerprints = {other.fingerprint for other in same_download_type}
    return max(
        (other for other in candidates if other.fingerprint not in used_fingerprints),
        key=lambda other: (_has_same_location(row, other), other.size == row.size),
        default=None,
    )


def _has_same_location(row: MessageIdentity, other: MessageIdentity) -> bool:
    return (
        not row.is_imported
        and row.inbox == other.inbox
        and row.uid_validity == other.uid_validity
        and row.uid == other.uid
        and row.received_at == other.received_at
    )
