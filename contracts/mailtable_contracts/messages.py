"""Events about mail."""

from pydantic import AwareDatetime, BaseModel, Field

from mailtable_contracts.event import Event, Id

# The keys that `MessageRecord.headers` can have.
RECORDED_HEADERS = (
    *("from", "to", "cc", "reply-to", "subject", "date", "message-id", "in-reply-to"),
    *("references", "list-id", "content-type", "authentication-results"),
)


class File(BaseModel, frozen=True, extra="ignore", defer_build=True):
    part: int = Field(description="Position among the message's attachments, from 0.")
    filename: str
    size: int
    sha256: str
    recovered: bool = Field(
        False,
        exclude_if=lambda value: not value,
        description="The file had no name, was uuencoded in the body, or is in an attached .eml.",
    )


class MessageRecord(BaseModel, frozen=True, extra="ignore", defer_build=True):
    """The stored record of a message. It can contain the body, so no event includes it."""

    headers: dict[str, str] = Field(
        {},
        description="Those present of from, to, cc, reply-to, subject, date, message-id, "
        "in-reply-to, references, list-id, content-type and authentication-results, decoded.",
    )
    headers_truncated: bool = False
    forwarded_by: str | None = Field(None, description="The trusted forwarder, if there was one.")
    body: str | None = None
    body_truncated: bool = False
    body_omitted_reason: str | None = None


class MessageFetched(Event, frozen=True):
    """A message and its original are stored."""

    topic = "message-fetched"
    type = "mailtable.message.fetched.v1"
    source = "collector"
    key_field = "inbox"

    message_id: Id
    inbox: str
    received_at: AwareDatetime
    fingerprint: str
    original: str | None = Field(description="The message's key in the store of originals.")
    attachments: tuple[File, ...]


class FeedMatched(Event, frozen=True):
    """These files of a message belong to a feed."""

    topic = "feed-matched"
    type = "mailtable.feed.matched.v1"
    source = "router"
    key_field = "feed"

    feed: str
    message_id: Id
    files: tuple[File, ...]


class MessageUnmatched(Event, frozen=True):
    """A message matched no feed. It is retained, and can be replayed."""

    topic = "message-unmatched"
    type = "mailtable.message.unmatched.v1"
    source = "router"
    key_field = "inbox"

    message_id: Id
    inbox: str
