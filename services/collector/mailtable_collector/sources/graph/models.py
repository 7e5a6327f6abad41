"""The parts of Microsoft Graph's resources that the collector reads."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field
from pydantic.alias_generators import to_camel

# The `$select` value for a `GraphMessage` in a listing.
LISTED_PROPERTIES = "receivedDateTime,createdDateTime"

# Ids take up to about 150 characters. Postgres can index about 2,700 bytes.
ResourceId = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=1000)]
Item = TypeVar("Item")


class GraphResource(BaseModel, frozen=True, alias_generator=to_camel):
    pass


class GraphPage(GraphResource, Generic[Item], frozen=True):
    value: list[Item]
    next_link: str | None = Field(None, alias="@odata.nextLink")
    delta_link: str | None = Field(None, alias="@odata.deltaLink")


class GraphFolder(GraphResource, frozen=True):
    id: ResourceId
    display_name: str | None = None


class GraphEmailAddress(GraphResource, frozen=True):
    address: str | None = None


class GraphRecipient(GraphResource, frozen=True):
    email_address: GraphEmailAddress | None = None


class GraphMessage(GraphResource, frozen=True):
    """A delta entry may have only an `id`, whatever the request selected."""

    id: ResourceId
    removed: Any = Field(None, alias="@removed")
    received_date_time: AwareDatetime | None = None
    created_date_time: AwareDatetime | None = None
    subject: str | None = None
    author: GraphRecipient | None = Field(None, alias="from")
