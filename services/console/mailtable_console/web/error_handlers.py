"""Converts exceptions to responses: JSON for the API, and HTML for a browser."""

from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from mailtable_console.auth.principal import ForbiddenError
from mailtable_console.auth.rate_limit import RateLimitedError
from mailtable_console.auth.sessions import NotAuthenticatedError
from mailtable_console.web.request_body import describe_invalid_field
from mailtable_console.web.responses import redirect_to, render_template
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.errors import (
    ConflictError,
    MailtableError,
    NotFoundError,
    PermanentError,
    TransientError,
)
from mailtable_tables.errors import InvalidFileError

# The first matching class applies, so subclasses come first.
_STATUS_CODES: dict[type[Exception], int] = {
    NotAuthenticatedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    RateLimitedError: 429,
    InvalidDefinitionsError: 422,
    InvalidFileError: 422,
    PermanentError: 400,
    TransientError: 503,
}


def get_status_code(error: Exception) -> int:
    return next(
        (code for error_class, code in _STATUS_CODES.items() if isinstance(error, error_class)), 500
    )


def register_error_handlers(app: FastAPI) -> None:
    for error_class in (
        MailtableError,
        InvalidFileError,
        RequestValidationError,
        HTTPException,
        Exception,
    ):
        app.add_exception_handler(error_class, _build_error_response)


async def _build_error_response(request: Request, error: Exception) -> Response:
    problems: Sequence[DefinitionProblem] = ()
    status, text = get_status_code(error), str(error)
    if isinstance(error, InvalidDefinitionsError):
        problems = error.problems
    elif isinstance(error, RequestValidationError):
        # FastAPI's own reply repeats the input, which may be a password.
        problems = [
            DefinitionProblem(tuple(item["loc"][1:]), describe_invalid_field([item]))
            for item in error.errors()
        ]
        status, text = 422, "\n".join(map(str, problems))
    elif isinstance(error, HTTPException):
        status, text = error.status_code, error.detail
    elif status == 500:
        text = "Internal server error. The console's log has the details."
    if request.url.path.startswith("/api/"):
        problem_fields = [
            {"place": problem.field_path, "text": problem.message} for problem in problems
        ]
        challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return JSONResponse({"detail": text, "problems": problem_fields}, status, challenge)
    if status == 401:
        current_url = f"{request.url.path}?{request.url.query}".rstrip("?")
        can_return = (
            request.method == "GET" and current_url != "/" and "hx-request" not in request.headers
        )
        return redirect_to(
            request, f"/sign-in?{urlencode({'next': current_url})}" if can_return else "/sign-in"
        )
    template = "parts/problems.html" if "hx-request" in request.headers else "error.html"
    title = HTTPStatus(status).phrase.capitalize()
    return render_template(request, template, status, title=title, text=text, problems=problems)
