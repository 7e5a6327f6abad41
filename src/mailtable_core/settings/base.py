"""The base class of the settings groups."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator

CommaSeparated = BeforeValidator(
    lambda value: value.replace(",", " ").split() if isinstance(value, str) else value
)


def _require_file(path: Path) -> Path:
    # Unlike pydantic's FilePath, `isfile` raises no OSError for an inaccessible directory.
    if not os.path.isfile(path):  # noqa: PTH113
        raise ValueError("expected the path of an existing file")
    return path


ExistingFile = Annotated[Path, AfterValidator(_require_file)]


class SettingsGroup(BaseModel, frozen=True, extra="forbid", defer_build=True):
    pass
