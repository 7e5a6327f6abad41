"""Events about destination tables."""

from pydantic import Field

from mailtable_contracts.event import Event


class TableChanged(Event, frozen=True):
    """A feed's table was changed outside mailtable, and may lack rows that were loaded."""

    topic = "table-changed"
    type = "mailtable.table.changed.v1"
    source = "loader"
    key_field = "feed"

    feed: str
    destination: str
    table_schema: str | None
    table: str
    code: str = Field(description="The kind of change, such as `table_dropped`.")
