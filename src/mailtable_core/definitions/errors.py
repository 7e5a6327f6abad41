"""Validation problems of definitions, each with the path of its key."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ValidationError

from mailtable_core.errors import PermanentError
from mailtable_core.validation_errors import FieldPath, describe_validation_error


@dataclass(frozen=True)
class DefinitionProblem:
    field_path: FieldPath
    message: str

    def __str__(self) -> str:
        if not self.field_path:
            return self.message
        return f"{'.'.join(map(str, self.field_path))}: {self.message}"


class InvalidDefinitionsError(PermanentError):
    def __init__(self, problems: Sequence[DefinitionProblem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def convert_validation_error(
    error: ValidationError, model: type[BaseModel], path_prefix: FieldPath
) -> list[DefinitionProblem]:
    return [
        DefinitionProblem((*path_prefix, *field_path), message)
        for field_path, message in describe_validation_error(error, model)
    ]
