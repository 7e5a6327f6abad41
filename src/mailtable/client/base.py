"""The settings of a client, and the conversion of its arguments."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TypeVar

from mailtable.client.executor import Operation, run_operation
from mailtable_core.errors import PermanentError
from mailtable_core.settings import Settings, get_variable_name
from mailtable_core.validation_errors import suggest_choice

T = TypeVar("T")
PathArgument = str | os.PathLike[str]


class BaseClient:
    def __init__(
        self, home: PathArgument | None = None, *, settings: Mapping[str, str] | None = None
    ) -> None:
        """Read the settings. No connection is opened before the first call.

        `settings` override the environment's MAILTABLE_* variables, and have the same names.
        `home` overrides MAILTABLE_HOME.
        """
        overrides = dict(settings or {})
        known_names = [get_variable_name(name) for name in Settings.model_fields]
        if unknown_names := sorted(overrides.keys() - known_names):
            hint = suggest_choice(unknown_names[0].upper(), known_names)
            raise PermanentError(f"settings has the unknown key {unknown_names[0]}; {hint}")
        if home is not None:
            overrides[get_variable_name("home")] = str(Path(home).expanduser())
        loaded = Settings.from_env({**os.environ, **overrides})
        # The working directory can change between calls.
        self._settings = loaded.model_copy(update={"home": loaded.home.absolute()})

    def _run(self, operation: Operation[T], services: Sequence[str] = ()) -> T:
        return run_operation(self._settings, operation, services)


def convert_to_datetime(value: date | None) -> datetime | None:
    """Return an aware time. A date means its start, and a time without a zone is in UTC."""
    if value is None:
        return None
    timestamp = value if isinstance(value, datetime) else datetime.combine(value, time())
    return timestamp.replace(tzinfo=timestamp.tzinfo or UTC)
