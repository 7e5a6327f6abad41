"""Whether a feed takes a message: its match rules, files imported by feed name, and `load_from`."""

import hashlib
import re
from datetime import datetime
from typing import Any

from mailtable_core.definitions.feed.match_rules import MatchInput, MatchResult, RuleResult
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.state.tables.collector import IMPORT_SOURCE_TYPE

# No mail can come from a name below `invalid` (RFC 2606).
_IMPORT_DOMAIN = "import.mailtable.invalid"


def build_import_sender(feed_name: str) -> str:
    """Return the sender of the message that carries a data file imported into `feed_name`."""
    # Addresses ignore letter case and feed names do not, so a digest keeps them distinct.
    digest = hashlib.sha256(feed_name.encode()).hexdigest()[:8]
    return f"{re.sub(r'[^a-z0-9_-]', '-', feed_name.lower())[:50]}+{digest}@{_IMPORT_DOMAIN}"


def is_imported_file(mail: MatchInput) -> bool:
    # Anyone can write the address in a header, so it has no effect on mail from a server.
    return mail.source_type == IMPORT_SOURCE_TYPE and mail.sender.endswith(f"@{_IMPORT_DOMAIN}")


def match_for_routing(feed_name: str, feed: Feed, mail: MatchInput) -> MatchResult:
    """Apply the feed's match rules. An imported file matches only the feed that was named."""
    if not is_imported_file(mail):
        return feed.match(mail)
    if mail.sender != build_import_sender(feed_name):
        return MatchResult("sender")
    return MatchResult(None, tuple(mail.attachments))


def match_for_loading(
    feed_name: str, feed: Feed, mail: MatchInput, received_at: datetime
) -> MatchResult:
    """Like `match_for_routing`, but mail from before `load_from` fails: it is never loaded."""
    result = match_for_routing(feed_name, feed, mail)
    if result.failed_rule is None and not feed.accepts_received_at(received_at):
        return MatchResult("load_from")
    return result


def evaluate_feed_rules(
    feed_name: str, feed: Feed, mail: MatchInput, received_at: datetime
) -> list[RuleResult]:
    """Return the result of each rule of `match_for_loading`, and of `active` if it fails."""
    if is_imported_file(mail):
        expected = build_import_sender(feed_name)
        results = [RuleResult("sender", mail.sender == expected, expected, mail.sender, None)]
    else:
        results = feed.evaluate_rules(mail)
    if not feed.accepts_received_at(received_at):
        actual = received_at.isoformat(timespec="seconds")
        expected = f"mail received since {feed.load_from:%F %T %Z}"
        fix: dict[str, Any] = {"load_from": actual}
        results.append(RuleResult("load_from", False, expected, actual, fix, fix))
    if not feed.active:
        fix = {"active": True}
        results.append(RuleResult("active", False, "an active feed", "inactive", fix, fix))
    return results
