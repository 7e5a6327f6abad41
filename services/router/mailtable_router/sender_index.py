"""An index from a sender address to the feeds whose sender rule may match it."""

import re
from collections import defaultdict
from collections.abc import Mapping

import re2

from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.patterns import SenderPattern, normalize_text, translate_glob

# RE2 limits the memory of a set, so the patterns are split across several sets.
_MAX_PATTERNS_PER_SET = 2500


def _extract_address_or_domain(pattern: SenderPattern) -> str | None:
    """Return the literal address or domain that `pattern` requires, for a dictionary lookup."""
    if pattern.glob is not None:
        match = re.search(r"@([\w.-]+)$", pattern.glob, re.ASCII)
    elif pattern.regex is not None and "|" not in pattern.regex:
        match = re.search(r"@((?:[\w-]|\\\.)+)\$?$", pattern.regex, re.ASCII)
    else:
        return pattern.exact or (pattern.domain or "").lstrip("@")
    return match[1].replace("\\", "") if match else None


class SenderIndex:
    def __init__(self, feeds: Mapping[str, Feed]) -> None:
        self._feeds_by_address: defaultdict[str, set[str]] = defaultdict(set)
        feeds_by_regex: defaultdict[str, set[str]] = defaultdict(set)
        for name, feed in feeds.items():
            for pattern in feed.sender if feed.active else ():
                if text := _extract_address_or_domain(pattern):
                    self._feeds_by_address[normalize_text(text)].add(name)
                else:
                    feeds_by_regex[pattern.regex or translate_glob(pattern.glob or "")].add(name)
        options = re2.Options()
        options.case_sensitive = False
        options.max_mem = 256 * 1024**2
        self._regex_sets = []
        regexes = list(feeds_by_regex)
        for offset in range(0, len(regexes), _MAX_PATTERNS_PER_SET):
            set_regexes = regexes[offset : offset + _MAX_PATTERNS_PER_SET]
            regex_set = re2.Set.FullMatchSet(options)
            for regex in set_regexes:
                regex_set.Add(regex)
            regex_set.Compile()
            self._regex_sets.append((regex_set, [feeds_by_regex[regex] for regex in set_regexes]))

    def find_candidate_feeds(self, sender: str) -> list[str]:
        """Return every feed whose sender rule may match; the caller verifies with `Feed.match`."""
        address = normalize_text(sender)
        feed_names = {
            *self._feeds_by_address.get(address, ()),
            *self._feeds_by_address.get(address.rpartition("@")[2], ()),
        }
        for regex_set, feeds in self._regex_sets:
            for text in {address, sender}:
                feed_names.update(*(feeds[index] for index in regex_set.Match(text) or ()))
        return sorted(feed_names)
