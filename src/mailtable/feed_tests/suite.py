"""Reads the feeds under test from definitions files."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_core.definitions.errors import DefinitionProblem, InvalidDefinitionsError
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import FILE_SECRET_KEYS, resolve_file_secrets
from mailtable_core.definitions.files.file_set import read_file_set
from mailtable_core.definitions.inbox.base import Inbox
from mailtable_core.definitions.validation import validate_definition
from mailtable_core.errors import NotFoundError, PermanentError
from mailtable_core.secrets import SecretCipher
from mailtable_core.settings import Settings
from mailtable_core.validation_errors import suggest_choice

# The inbox keys that affect how a message is parsed. The others may depend on the environment.
_PARSING_KEYS = ("trusted_forwarders", "authentication_server", "fetch_body", "body_max_chars")
_PLACEHOLDER_CONNECTION = {"host": "offline.invalid", "username": "offline", "password": "unused"}


@dataclass(frozen=True)
class OfflineFeed:
    name: str
    feed: Feed
    inbox: Inbox  # The feed's first inbox. Only its _PARSING_KEYS have their real values.
    path: Path  # The definitions file, as the user named it.
    directory: Path  # Sample paths are relative to it.

    def resolve_secrets(self, settings: Settings) -> tuple[FileSecrets, list[str]]:
        """Return the file secrets that are available here, and a note for each of the others."""
        cipher, notes = SecretCipher(settings), []
        unavailable: dict[str, None] = {}
        for key in FILE_SECRET_KEYS:
            if secret := getattr(self.feed, key):
                cause = "Its value is encrypted."
                try:
                    if not secret.sealed:  # Decrypting would read, or create, the key file.
                        cipher.resolve_secret(secret)
                        continue
                except PermanentError as error:
                    cause = str(error)
                unavailable[key] = None
                notes.append(f"The test ran without {key}. {cause}")
        return resolve_file_secrets(self.feed.model_copy(update=unavailable), cipher), notes


def read_offline_feeds(
    paths: Sequence[Path], variables: Mapping[str, str] | None = None
) -> dict[str, OfflineFeed]:
    """Return the feeds in `paths` by name. Raise PermanentError if one is invalid."""
    files = read_file_set(paths, variables=variables, allow_unset_variables=True)
    feeds, problems = {}, list[DefinitionProblem]()
    for key, draft in files.drafts.items():
        kind, name = key
        if kind != "feeds":
            continue
        try:
            feed = validate_definition(kind, name, draft, None)
            assert isinstance(feed, Feed)
            inbox = _build_inbox(feed.inbox[0], files.drafts.get(("inboxes", feed.inbox[0]), {}))
        except InvalidDefinitionsError as error:
            problems += [problem for problem in error.problems if problem not in problems]
            continue
        directory = files.get_location(key).path.parent
        feeds[name] = OfflineFeed(name, feed, inbox, files.files_by_key[key].path, directory)
    if problems:
        raise PermanentError("\n".join(files.format_problems(problems)))
    return feeds


def get_offline_feed(feeds: Mapping[str, OfflineFeed], name: str) -> OfflineFeed:
    with suppress(KeyError):
        return feeds[name]
    raise NotFoundError(f"The files define no feed named {name}; {suggest_choice(name, feeds)}")


def _build_inbox(name: str, draft: Mapping[str, Any]) -> Inbox:
    keys = {key: draft[key] for key in _PARSING_KEYS if key in draft}
    inbox = validate_definition("inboxes", name, _PLACEHOLDER_CONNECTION | keys, None)
    assert isinstance(inbox, Inbox)
    return inbox
