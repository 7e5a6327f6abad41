"""Rules that span several definitions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC

from mailtable_core.definitions.base import Definition
from mailtable_core.definitions.catalog import SINGULAR_KIND_NAMES, DefinitionKind
from mailtable_core.definitions.errors import DefinitionProblem
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.validation_errors import suggest_choice


def find_relation_problems(
    definitions: Mapping[tuple[DefinitionKind, str], Definition],
) -> Iterator[DefinitionProblem]:
    yield from _find_ownership_problems(definitions)
    for (_, name), feed in definitions.items():
        if not isinstance(feed, Feed) or not feed.active:
            continue
        references: list[tuple[DefinitionKind, str]] = [("inboxes", inbox) for inbox in feed.inbox]
        for kind, referenced_name in [*references, ("destinations", feed.destination)]:
            if (kind, referenced_name) not in definitions:
                hint = suggest_choice(
                    referenced_name,
                    [known_name for known_kind, known_name in definitions if known_kind == kind],
                )
                field_path = ("feeds", name, SINGULAR_KIND_NAMES[kind])
                yield DefinitionProblem(
                    field_path,
                    f"there is no {SINGULAR_KIND_NAMES[kind]} named {referenced_name}; {hint}",
                )


def _find_ownership_problems(
    definitions: Mapping[tuple[DefinitionKind, str], Definition],
) -> Iterator[DefinitionProblem]:
    """A replacing feed must not be able to delete the rows of another, even an inactive one."""
    feeds_by_table: defaultdict[tuple[str, str], dict[str, Feed]] = defaultdict(dict)
    for (_, name), feed in definitions.items():
        if isinstance(feed, Feed):
            feeds_by_table[feed.destination, feed.table.lower()][name] = feed
    for feeds in feeds_by_table.values():
        for name, feed in feeds.items():
            conflicting_feeds = (
                other_name
                for other_name, other in feeds.items()
                if other_name != name and can_own_same_rows(feed, other)
            )
            if feed.is_replacing and (conflicting_feed := next(conflicting_feeds, None)):
                yield DefinitionProblem(
                    ("feeds", name, "mode"),
                    f"mode {feed.mode} would delete the rows that feed {conflicting_feed} "
                    f"writes to {feed.table}. Use "
                    "another table, name a different schema on each, or give both a metadata "
                    "column with different constants, such as `supplier: {constant: acme}`",
                )


def can_own_same_rows(first: Feed, second: Feed) -> bool:
    """Return whether two feeds with the same table name can own the same rows."""
    # An unnamed schema may be any.
    if len({feed.table_schema.lower() for feed in (first, second) if feed.table_schema}) == 2:
        return False
    return all(
        first.metadata[name].compute_value({}, UTC) == second.metadata[name].compute_value({}, UTC)
        for name in first.constants.keys() & second.constants.keys()
    )
