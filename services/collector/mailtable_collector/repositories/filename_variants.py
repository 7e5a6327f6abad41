"""Distinguishes messages that differ only in the names of their attachments.

A fingerprint excludes file names, and ledgers store it, so its formula cannot change. The first
such message keeps the plain fingerprint. Each other one gets a fingerprint that includes the names.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, select

from mailtable_collector.repositories.message_rows import MessageRow
from mailtable_core.state.tables.collector import messages


def compute_variant_fingerprint(row: MessageRow) -> str:
    """Return `row.own_fingerprint` extended by the file names of `row`."""
    return _hash_file_names(row.own_fingerprint, row.attachments, row.damaged_files)


def assign_variant_fingerprints(db: Connection, rows: Sequence[MessageRow]) -> None:
    """Assign the variant fingerprint to each row whose plain one belongs to other file names."""
    rows = [row for row in rows if row.whole and not row.failed]
    variants = [compute_variant_fingerprint(row) for row in rows]
    fingerprints = {*variants, *(row.own_fingerprint for row in rows)}
    query = select(
        messages.c.own_fingerprint, messages.c.attachments, messages.c.damaged_files
    ).where(messages.c.own_fingerprint.in_(fingerprints))
    # Release 0.1.0 could store several variants under one fingerprint, in different inboxes.
    variants_by_fingerprint: defaultdict[str, set[str]] = defaultdict(set)
    for fingerprint, attachments, damaged_files in db.execute(query):
        variant = _hash_file_names(fingerprint, attachments, damaged_files)
        variants_by_fingerprint[fingerprint].add(variant)
    for row, variant in zip(rows, variants, strict=True):
        plain_variants = variants_by_fingerprint[row.own_fingerprint]
        if variants_by_fingerprint[variant] or (plain_variants and variant not in plain_variants):
            row.set_own_fingerprint(variant)
        else:
            plain_variants.add(variant)


def normalize_filename(name: str) -> str:
    """Mail stores may fold a header again or change its Unicode normalization."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _hash_file_names(
    fingerprint: str, attachments: Sequence[Mapping[str, Any]], damaged_files: Sequence[str]
) -> str:
    # Rows from release 0.1.0 list no recovered files, whose names the fingerprint already covers.
    names = [file["filename"] for file in attachments if not file.get("recovered")]
    names += damaged_files
    normalized_names = [normalize_filename(name) for name in names]
    return sha256(json.dumps([fingerprint, normalized_names]).encode()).hexdigest()
