"""Lists the links in a message's body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mailtable_core.mime.body import MessageBody
from mailtable_core.mime.html_text import convert_html_to_text, parse_html
from mailtable_core.mime.link_wrappers import unwrap_url

# Servers refuse longer URLs. A signed URL in a wrapper takes about 3,000 characters.
MAX_URL_CHARS = 16_384
MAX_LABEL_CHARS = 500
# A list ends after one more, by which the caller knows that it is incomplete.
MAX_LINKS = 2000

_URL_IN_TEXT = re.compile(r"(?i)https?://[^\s<>\"]+")
_CLOSING_BRACKETS = {")": "(", "]": "["}


@dataclass(frozen=True, repr=False)  # A URL may be a credential.
class Link:
    url: str
    # An anchor's text. For a URL in running text, the text before it.
    label: str


def list_html_links(body: MessageBody) -> list[Link]:
    """Return the anchors, and the URLs in the visible text outside them."""
    return list(islice(_iter_html_links(body.html), MAX_LINKS + 1)) if body.html else []


def list_text_links(body: MessageBody) -> list[Link]:
    return list(islice(_iter_text_links(body.text), MAX_LINKS + 1))


def _iter_html_links(markup: str) -> Iterator[Link]:
    document = parse_html(markup)
    for anchor in document.css("a[href]"):
        image_labels = [image.attributes.get("alt") or "" for image in anchor.css("img")]
        label = anchor.text().strip()[: MAX_LABEL_CHARS * 10] or " ".join(image_labels)
        yield from _build_link((anchor.attributes.get("href") or "").strip(), label)
    document.strip_tags(["a"])
    yield from _iter_text_links(convert_html_to_text(document.html or ""))


def _iter_text_links(text: str) -> Iterator[Link]:
    previous_end = 0
    for match in _URL_IN_TEXT.finditer(text):
        preceding_text = text[previous_end : match.start()].rstrip("<([: \t\n")
        previous_end = match.end()
        url = match[0].rstrip(".,;:!?'")
        if (opening_bracket := _CLOSING_BRACKETS.get(url[-1])) and opening_bracket not in url:
            url = url[:-1]
        yield from _build_link(url, preceding_text.rpartition("\n")[2])


def _build_link(url: str, label: str) -> list[Link]:
    """Return no link for a scheme such as mailto."""
    if len(url) > MAX_URL_CHARS:
        return []
    url = unwrap_url(re.sub(r"[\t\r\n]", "", url))  # Browsers remove these characters too.
    is_http = url.lower().startswith(("https://", "http://"))
    return [Link(url, " ".join(label.split())[:MAX_LABEL_CHARS])] if is_http else []
