"""Matches one message against the feed definitions."""

from dataclasses import dataclass, field
from functools import lru_cache

from mailtable_contracts import File
from mailtable_core.definitions.catalog import Catalog
from mailtable_core.queries.mail.message_matching import is_imported_file, match_for_routing
from mailtable_core.queries.mail.routing_inputs import StoredMatchInput
from mailtable_router.sender_index import SenderIndex


@dataclass
class RoutingDecision:
    message: StoredMatchInput
    matches: dict[str, tuple[File, ...]] = field(default_factory=dict)
    # The rule that failed, by feed name, for each feed whose sender rule matched.
    near_misses: dict[str, str] = field(default_factory=dict)


@lru_cache(maxsize=1)
def _get_sender_index(catalog: Catalog) -> SenderIndex:
    return SenderIndex(catalog.feeds)


def match_feeds(catalog: Catalog, message: StoredMatchInput) -> RoutingDecision:
    decision = RoutingDecision(message)
    if is_imported_file(message):
        candidates = [name for name, feed in catalog.feeds.items() if feed.active]
    else:
        candidates = _get_sender_index(catalog).find_candidate_feeds(message.sender)
    for name in candidates:
        match = match_for_routing(name, catalog.feeds[name], message)
        if match.failed_rule is None:
            decision.matches[name] = match.files
        elif match.failed_rule in ("subject", "filename"):
            decision.near_misses[name] = match.failed_rule
    return decision
