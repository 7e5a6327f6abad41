"""Events about files reaching a table."""

from pydantic import AwareDatetime, Field, NonNegativeInt

from mailtable_contracts.event import Event, Id


class DeliveryEvent(Event, frozen=True):
    source = "loader"
    key_field = "feed"

    delivery_id: Id
    message_id: Id
    feed: str


class DeliveryLoaded(DeliveryEvent, frozen=True):
    """A file's rows are committed and visible. `id_column` finds them."""

    topic = "delivery-loaded"
    type = "mailtable.delivery.loaded.v1"

    destination: str
    table_schema: str | None
    table: str
    mode: str
    rows: NonNegativeInt
    sha256: str
    id_column: str | None = Field(
        "_delivery_id",
        description="The column that holds `delivery_id` in its rows, if the table has one.",
    )
    key_columns: tuple[str, ...] = Field((), description="The key columns of an upsert.")
    period_column: str | None = Field(None, description="The column whose values it replaced.")
    period_columns: tuple[str, ...] = Field(
        (),
        description="Present instead of `period_column` if the period has several columns.",
        exclude_if=lambda names: not names,
    )
    rejected_rows: NonNegativeInt = Field(
        0, description="The number of invalid rows that were skipped."
    )
    received_at: AwareDatetime = Field(description="When the mail server received the message.")


class DeliveryHeld(DeliveryEvent, frozen=True):
    """A file was not loaded, and needs an operator's action."""

    topic = "delivery-held"
    type = "mailtable.delivery.held.v1"

    code: str
    row: int | None = None
    column: str | None = None


class DeliverySkipped(DeliveryEvent, frozen=True):
    """A file was not loaded because the table already has its data, or newer data."""

    topic = "delivery-skipped"
    type = "mailtable.delivery.skipped.v1"

    status: str = Field(description="`duplicate` or `superseded`.")
    code: str


class DeliveryWithdrawn(DeliveryEvent, frozen=True):
    """An operator dismissed a delivery, or undid its load."""

    topic = "delivery-withdrawn"
    type = "mailtable.delivery.withdrawn.v1"

    rows_removed: NonNegativeInt
