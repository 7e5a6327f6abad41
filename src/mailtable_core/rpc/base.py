"""The base class of requests, and their JSON encoding in the `requests` table."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar, get_args

from pydantic import ConfigDict, TypeAdapter

REQUEST_SIGNAL = "request"
REPLY_SIGNAL = "reply"

ResponseT = TypeVar("ResponseT")
RequestT = TypeVar("RequestT", bound="ServiceRequest[Any]")


@dataclass(frozen=True)
class ServiceRequest(Generic[ResponseT]):
    """A request that `service` handles. The type parameter is the type of its response.

    Replicas of different versions exchange requests during an upgrade, so `kind` and the JSON keys
    never change. To rename a field, declare its JSON key as an alias.
    """

    service: ClassVar[str]
    kind: ClassVar[str]
    timeout_seconds: ClassVar[float] = 60
    # An unknown key comes from a newer version. Ignoring it could change the request's meaning.
    __pydantic_config__: ClassVar = ConfigDict(extra="forbid", populate_by_name=True)

    def serialize_arguments(self) -> Any:
        return get_type_adapter(type(self)).dump_python(self, mode="json", by_alias=True)

    @classmethod
    def parse_arguments(cls, arguments: Any) -> Self:
        request: Self = get_type_adapter(cls).validate_python(arguments)
        return request

    def serialize_response(self, response: ResponseT) -> Any:
        return self._get_response_adapter().dump_python(response, mode="json", by_alias=True)

    def parse_response(self, response_json: Any) -> ResponseT:
        return self._get_response_adapter().validate_python(response_json)

    def _get_response_adapter(self) -> TypeAdapter[ResponseT]:
        [generic_base] = vars(type(self))["__orig_bases__"]
        [response_type] = get_args(generic_base)
        return get_type_adapter(response_type)


def bind_handler(
    request_type: type[RequestT], handler: Callable[[RequestT], Awaitable[object]]
) -> dict[type[Any], Callable[[Any], Awaitable[object]]]:
    """Return one entry of `Service.get_request_handlers`, with `handler` checked by mypy."""
    return {request_type: handler}


def _build_adapter(value_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)


get_type_adapter: Callable[[Any], TypeAdapter[Any]] = cache(_build_adapter)
