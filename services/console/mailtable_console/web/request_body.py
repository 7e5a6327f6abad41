"""Parses forms and uploaded files in memory."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from mailtable_console.web.security import MAX_UPLOAD_BYTES
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.errors import PermanentError
from mailtable_core.validation_rules import describe_expectation

# A column takes five fields, and Postgres allows 1,600 columns.
MAX_FIELDS = 10_000


class _InMemoryMultiPartParser(MultiPartParser):
    # Starlette moves a file to disk past this size, which no accepted request reaches.
    spool_max_size = MAX_UPLOAD_BYTES + 1


async def read_form(request: Request) -> FormData:
    headers, body = request.headers, request.stream()
    try:
        if headers.get("content-type", "").startswith("multipart/form-data"):
            form = await _InMemoryMultiPartParser(
                headers, body, max_files=1, max_fields=MAX_FIELDS
            ).parse()
        else:
            form = await FormParser(headers, body, max_fields=MAX_FIELDS).parse()
    except (MultiPartException, ValueError) as error:
        raise PermanentError(f"The form cannot be read: {error}") from None
    if any(isinstance(value, str) and "\0" in value for _, value in form.multi_items()):
        raise PermanentError("A field cannot hold a NUL character.")
    return form


def get_text_field(form: FormData, name: str) -> str:
    value = form.get(name)
    return value if isinstance(value, str) else ""


def parse_field(form: FormData, name: str, value_type: Any) -> Any:
    """Return a field as a value of `value_type`. An empty field is None."""
    value = get_text_field(form, name).strip() or None
    try:
        return TypeAdapter(value_type).validate_python(value)
    except ValidationError as error:
        message = describe_invalid_field(error.errors()) if value else "is missing; add it"
        raise InvalidDefinitionsError([DefinitionProblem((name,), message)]) from None


def describe_invalid_field(details: Sequence[ErrorDetails]) -> str:
    """Describe the errors of one field. The value is omitted, because it may be a password."""
    if details[0]["type"] == "missing":
        return "is missing; add it"
    if details[0]["type"] == "extra_forbidden":
        return "is not a known key"
    expectations = dict.fromkeys(map(describe_expectation, details))
    return f"is not valid; expected {' or '.join(expectations)}"


async def read_uploaded_file(form: FormData, name: str) -> tuple[bytes, str] | None:
    """Return the bytes and the name of the file in a field, if one was chosen."""
    file = form.get(name)
    if not isinstance(file, UploadFile) or not file.filename:
        return None
    return await file.read(), file.filename


async def _read_body(request: Request) -> bytes:
    return await request.body()


# Declare these after `principal`, so that the body of an unauthorized request is not read.
Form = Annotated[FormData, Depends(read_form)]
RawUpload = Annotated[bytes, Depends(_read_body)]

# Options for a route whose body is a file.
RAW_BODY: dict[str, Any] = {"requestBody": {"content": {"application/octet-stream": {}}}}
RAW_UPLOAD: dict[str, Any] = {"max_body_size": MAX_UPLOAD_BYTES, "openapi_extra": RAW_BODY}
