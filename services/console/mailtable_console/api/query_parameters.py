"""Rejects unknown query parameters, which FastAPI ignores: a misspelled filter would select all."""

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params

from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError


async def reject_unknown_query_parameters(request: Request) -> None:
    if not request.query_params:
        return
    known_names = [
        field.alias
        for field in get_flat_params(request.scope["route"].dependant)
        if isinstance(field.field_info, params.Query)
    ]
    if unknown_name := next((key for key in request.query_params if key not in known_names), None):
        fix = f"use {', '.join(known_names)}" if known_names else "this endpoint has none"
        problem = DefinitionProblem((unknown_name[:100],), f"is not a query parameter; {fix}")
        raise InvalidDefinitionsError([problem])
