"""The event that reports a dead letter."""

from pydantic import Field

from mailtable_contracts.event import Event, Id


class DeadLetter(Event, frozen=True):
    """An event could not be parsed, handled or published, and can be redriven."""

    topic = "dead-letter"
    type = "mailtable.event.parked.v1"
    source = "bus"
    key_field = "original_topic"

    letter_id: Id = Field(description="The id to pass to `mailtable events redrive`.")
    original_topic: str = Field(description="The event's topic, without the prefix.")
    reason: str = Field(description="Why the event was dead-lettered.")
    body: str = Field(description="The first 65,536 characters of the event.")
