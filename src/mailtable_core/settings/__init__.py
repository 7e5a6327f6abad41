"""Settings, read from MAILTABLE_* environment variables."""

import os
from collections.abc import Mapping
from typing import Self

from pydantic import ValidationError

from mailtable_core.errors import PermanentError
from mailtable_core.settings.collector import CollectorSettings
from mailtable_core.settings.console import ConsoleSettings
from mailtable_core.settings.deployment import DeploymentSettings
from mailtable_core.settings.loader import LoaderSettings
from mailtable_core.settings.retention import RetentionSettings
from mailtable_core.settings.sla import SlaSettings
from mailtable_core.validation_errors import describe_validation_error


def get_variable_name(field: object) -> str:
    return f"MAILTABLE_{field}".upper()


class Settings(
    ConsoleSettings,
    RetentionSettings,
    SlaSettings,
    LoaderSettings,
    CollectorSettings,
    DeploymentSettings,
    frozen=True,
):
    @classmethod
    def from_env(cls, env: Mapping[str, str] = os.environ) -> Self:
        values = {
            name: value for name in cls.model_fields if (value := env.get(get_variable_name(name)))
        }
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            lines = [
                f"{get_variable_name(field_path[0])}: {message}" if field_path else message
                for field_path, message in describe_validation_error(error, cls)
            ]
            raise PermanentError("\n".join(lines)) from None
