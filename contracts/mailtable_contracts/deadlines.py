"""Events about missed deadlines."""

from pydantic import AwareDatetime, Field

from mailtable_contracts.event import Event, Id


class BreachEvent(Event, frozen=True):
    source = "sla"
    key_field = "feed"

    breach_id: Id
    feed: str
    deadline: AwareDatetime = Field(description="The first deadline that was missed.")
    last_received_at: AwareDatetime | None


class FeedOverdue(BreachEvent, frozen=True):
    """A feed missed its deadline. Published once per breach."""

    topic = "feed-overdue"
    type = "mailtable.feed.overdue.v1"

    cause: str = Field(
        "nothing_sent",
        description="`nothing_sent`, `unmatched`, `not_replayed`, `held`, `duplicate`, "
        "`superseded`, `withdrawn`, `unreadable`, `waiting`, `destination_down`, `inbox_failing` "
        "or `inbox_paused`.",
    )
    detail: str = Field("", description="The cause as text, without cell values or mail bodies.")


class FeedRecovered(BreachEvent, frozen=True):
    """A good delivery ended a breach."""

    topic = "feed-recovered"
    type = "mailtable.feed.recovered.v1"
