"""Selects the payload resolver for a feed or a delivery."""

from collections.abc import Mapping

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import BODY_PART, PENDING_LINK_PART
from mailtable_loader.models import Delivery
from mailtable_loader.payloads.attachment import AttachmentResolver
from mailtable_loader.payloads.base import PayloadResolver
from mailtable_loader.payloads.body import BodyResolver
from mailtable_loader.payloads.link import LinkResolver
from mailtable_loader.payloads.message_row import MessageRowResolver

_RESOLVERS: Mapping[str, PayloadResolver] = {
    "attachment": AttachmentResolver(),
    "body": BodyResolver(),
    "link": LinkResolver(),
    "message": MessageRowResolver(),
}


def get_payload_resolver(feed: Feed) -> PayloadResolver:
    """Return the resolver for the new deliveries of `feed`."""
    return _RESOLVERS["message" if feed.format == "message" else feed.payload]


def get_delivery_resolver(feed: Feed, delivery: Delivery) -> PayloadResolver:
    """A delivery keeps its kind of payload, so it can be reloaded after the feed's has changed."""
    if delivery.part <= PENDING_LINK_PART:
        return _RESOLVERS["link"]
    if delivery.part == BODY_PART:
        return _RESOLVERS["body"]
    return _RESOLVERS["message" if feed.format == "message" else "attachment"]
