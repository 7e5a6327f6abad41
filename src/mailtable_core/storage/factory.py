"""Selects the store of originals that the settings name."""

from pathlib import Path

from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings
from mailtable_core.storage.base import OriginalStore
from mailtable_core.storage.filesystem import FilesystemStore


def open_original_store(settings: Settings) -> OriginalStore:
    url = settings.originals_url
    if url is None:
        return FilesystemStore(settings.home / "originals")
    if url.startswith("s3://"):
        from mailtable_core.storage.s3 import S3OriginalStore

        return S3OriginalStore(url, settings)
    if "://" in (path := url.removeprefix("file://")):
        raise PermanentError("MAILTABLE_ORIGINALS_URL must be s3://bucket/prefix, or a directory.")
    return FilesystemStore(Path(path))
