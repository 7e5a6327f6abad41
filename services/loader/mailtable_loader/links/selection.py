"""Selects the one link in a message that a feed's rule matches. No error contains a URL."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from mailtable_core.definitions.feed.payload_options import PENDING_LINK_PART, LinkRule
from mailtable_core.mime.body import read_body
from mailtable_core.mime.html_text import MAX_HTML_TAGS, truncate_html
from mailtable_core.mime.links import MAX_LINKS, Link, list_html_links, list_text_links
from mailtable_core.mime.part import MalformedMessageError
from mailtable_core.statuses import ReasonCode
from mailtable_tables.errors import InvalidFileError, format_count, quote_value

MAX_LISTED_ITEMS = 5
# The body is searched in the loader's own process, not in the parser's sandbox.
MAX_BODY_CHARS = 4_000_000


def select_link(original: bytes, rule: LinkRule, *, is_trusted_forward: bool = False) -> str:
    """Return the URL that `rule` matches, or raise InvalidFileError unless there is exactly one."""
    try:
        body = read_body(original, errors="replace", is_trusted_forward=is_trusted_forward)
    except MalformedMessageError as error:
        message = f"The message's body is unreadable: {error}."
        raise InvalidFileError(ReasonCode.UNREADABLE, message) from None
    if len(body.html) + len(body.text) > MAX_BODY_CHARS:
        raise _build_limit_error(MAX_BODY_CHARS, "characters")
    if truncate_html(body.html) != body.html:
        raise _build_limit_error(MAX_HTML_TAGS, "tags")
    html_links, text_links = list_html_links(body), list_text_links(body)
    if max(len(html_links), len(text_links)) > MAX_LINKS:
        raise _build_limit_error(MAX_LINKS, "links")
    # The two alternatives often have different tracking URLs for the same file.
    matches = _match_links(html_links, rule) or _match_links(text_links, rule)
    if not matches:
        raise _build_no_link_error([*html_links, *text_links], rule)
    if len(matches) > 1:
        raise InvalidFileError(
            ReasonCode.SEVERAL_LINKS,
            f"{len(matches):,} different links match{_describe_labels(matches.values())}. "
            "Set link.text or link.url to select one, and retry.",
        )
    return next(iter(matches))


def compute_link_part(url: str) -> int:
    """Return the `part` of a downloaded link. Ledgers store it, so it must never change.

    It differs between the links of one message, so that several feeds can load them into one table.
    """
    return PENDING_LINK_PART - 1 - int.from_bytes(sha256(url.encode()).digest()[:4]) // 4


def parse_host(url: str) -> str:
    """Return the host that the HTTP client would connect to, or "" if `url` is invalid."""
    import httpx  # Slow to import.

    try:
        return httpx.URL(url).raw_host.decode().removesuffix(".")
    except (httpx.InvalidURL, ValueError):
        return ""


def describe_hosts(links: Iterable[Link]) -> str:
    hosts = filter(None, dict.fromkeys(parse_host(link.url)[:100] for link in links))
    return ", ".join(list(hosts)[:MAX_LISTED_ITEMS])


def _match_links(links: Sequence[Link], rule: LinkRule) -> dict[str, Link]:
    """Return the matching links by URL, without the fragment, which is not sent."""
    return {
        link.url.partition("#")[0]: link
        for link in links
        if (rule.url is None or rule.url.matches(link.url))
        and (rule.text is None or rule.text.matches(link.label))
        and rule.allows_host(parse_host(link.url))
    }


def _build_limit_error(limit: int, unit: str) -> InvalidFileError:
    message = f"The message's body has more than {limit:,} {unit}. Ask for a shorter message."
    return InvalidFileError(ReasonCode.TOO_LARGE, message)


def _build_no_link_error(links: Sequence[Link], rule: LinkRule) -> InvalidFileError:
    allowed_links = {link.url: link for link in links if rule.allows_host(parse_host(link.url))}
    if allowed_links:
        keys = " and ".join(f"link.{key}" for key in ("url", "text") if getattr(rule, key))
        message = (
            f"The message has {format_count(len(allowed_links), 'link')} to link.hosts"
            f"{_describe_labels(allowed_links.values())}, but no match for {keys}. "
            "Correct the pattern, and retry."
        )
    elif hosts := describe_hosts(links):
        message = (
            f"The message links to {hosts}, but not to link.hosts. "
            "If you trust the report's host, add it there and retry."
        )
    else:
        message = "The message has no link. Dismiss the delivery if the message has no report."
    return InvalidFileError(ReasonCode.NO_LINK, message)


def _describe_labels(links: Iterable[Link]) -> str:
    # A label can repeat its URL, with or without the scheme.
    labels = [link.label for link in links if link.label and not {"/", "?"} & set(link.label)]
    quoted_labels = [quote_value(label) for label in dict.fromkeys(labels)][:MAX_LISTED_ITEMS]
    return f" (labelled {', '.join(quoted_labels)})" if quoted_labels else ""
