"""The loader's concurrency and timeouts."""

from pydantic import Field, PositiveFloat, PositiveInt

from mailtable_core.settings.base import SettingsGroup


class LoaderSettings(SettingsGroup, frozen=True):
    loader_tables: PositiveInt = Field(
        8, description="Tables of one destination that a loader writes at once."
    )
    parsers: PositiveInt | None = Field(
        None,
        description="Parser processes of a loader, plus one for small files while these are busy. "
        "Default: one for each core, up to four.",
    )
    max_spool_bytes: PositiveInt = Field(
        6 * 1024**3,
        description="One batch's rows, encoded for the database. They wait in a temporary file.",
    )
    parse_seconds: PositiveFloat = Field(
        300, description="How long a parser may produce no output before its file is held."
    )
