"""Decides which stored definitions belong to a set of files, also in another checkout."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mailtable_core.definitions.catalog import Catalog, CatalogEntry, DefinitionKey
from mailtable_core.definitions.files.file_set import DefinitionsFileSet, FileLocation
from mailtable_core.definitions.files.git_checkout import GitCheckout

# A file or directory with its repository, because CI checks out every repository to one path.
_QualifiedPath = tuple[str | None, Path]


def get_stored_location(entry: CatalogEntry) -> FileLocation | None:
    """Return the location that `entry` was last applied from, if it is from a file."""
    if entry.source is None:
        return None
    directory = Path(entry.source_directory) if entry.source_directory else None
    return FileLocation(Path(entry.source), directory, entry.source_checkout)


def get_stored_locations(catalog: Catalog) -> dict[DefinitionKey, FileLocation]:
    return {
        key: location
        for key, entry in catalog.entries.items()
        if (location := get_stored_location(entry))
    }


def find_owned_definitions(
    stored: Mapping[DefinitionKey, FileLocation], files: DefinitionsFileSet
) -> dict[DefinitionKey, FileLocation]:
    """Return the present location of each definition that `files` contain or once contained."""
    locations = files.locations.values()
    checkouts = {location.repository: location.checkout for location in locations}
    stored = {
        key: _rebase_location(old, checkouts.get(old.repository)) for key, old in stored.items()
    }
    # Both map a path that definitions were applied from to its present equivalent.
    present_files: dict[_QualifiedPath, FileLocation] = {}
    present_directories: dict[_QualifiedPath, FileLocation] = {}
    for location in locations:
        # Release 0.1.0 recorded no repository.
        for repository in (location.repository, None):
            present_files[repository, location.path] = location
            if location.directory:
                present_directories[repository, location.directory] = location
    directories = dict(present_directories)
    previous_locations = _find_previous_locations(stored, files)
    for location, previous in previous_locations.items():
        present_files.setdefault((previous.repository, previous.path), location)
    for (_, directory), location in directories.items():
        if previous_directory := _find_previous_directory(directory, previous_locations, stored):
            present_directories.setdefault(previous_directory, location)

    owned = {}
    for key, previous in stored.items():
        if present := present_files.get((previous.repository, previous.path)):
            owned[key] = present
        elif previous.directory and (
            sibling := present_directories.get((previous.repository, previous.directory))
        ):
            assert sibling.directory
            relative_path = previous.path.relative_to(previous.directory)
            owned[key] = replace(sibling, path=sibling.directory / relative_path)
        elif sibling := _find_deleted_file_sibling(previous, directories):
            owned[key] = replace(sibling, path=previous.path)
    owned |= {key: files.get_location(key) for key in files.drafts}
    return {key: _merge_directory(location, stored.get(key)) for key, location in owned.items()}


def _rebase_location(location: FileLocation, checkout: GitCheckout | None) -> FileLocation:
    """Return the equivalent of `location` in `checkout`, which is of the same repository."""
    if not (location.checkout and checkout):
        return location
    old_root = location.checkout.root
    path = checkout.root / location.path.relative_to(old_root)
    directory = location.directory and checkout.root / location.directory.relative_to(old_root)
    return FileLocation(path, directory, checkout)


def _find_previous_locations(
    stored: Mapping[DefinitionKey, FileLocation], files: DefinitionsFileSet
) -> dict[FileLocation, FileLocation]:
    """Infer from its definitions where each of `files` was last applied from."""
    keys_by_location: defaultdict[FileLocation, list[DefinitionKey]] = defaultdict(list)
    for key in files.drafts:
        keys_by_location[files.get_location(key)].append(key)
    feed_files: dict[FileLocation, FileLocation] = {}
    other_files: dict[FileLocation, FileLocation] = {}
    for location, keys in keys_by_location.items():
        feed_keys = [key for key in keys if key[0] == "feeds"]
        if previous := _find_previous_location(location, feed_keys or keys, stored):
            (feed_files if feed_keys else other_files)[location] = previous
    # Unrelated teams repeat a shared inbox or destination, so only feeds identify a checkout.
    root_pairs = {_strip_common_suffix(new.path, old.path) for new, old in feed_files.items()}
    return feed_files | {
        new: old
        for new, old in other_files.items()
        if _strip_common_suffix(new.path, old.path) in root_pairs
    }


def _strip_common_suffix(first: Path, second: Path) -> tuple[Path, Path]:
    while first.name and first.name == second.name:
        first, second = first.parent, second.parent
    return first, second


def _find_previous_location(
    location: FileLocation,
    keys: Sequence[DefinitionKey],
    stored: Mapping[DefinitionKey, FileLocation],
) -> FileLocation | None:
    """Return the one file of the same name that `keys` were last applied from, if there is one."""
    candidates = {
        (previous.repository, previous.path): previous
        for key in keys
        if (previous := stored.get(key)) and previous.path.name == location.path.name
    }
    if len(candidates) != 1:
        return None
    [previous] = candidates.values()
    # If both repositories are known, the paths in them decide, and nothing is inferred.
    return None if previous.checkout and location.checkout else previous


def _find_previous_directory(
    directory: Path,
    previous_locations: Mapping[FileLocation, FileLocation],
    stored: Mapping[DefinitionKey, FileLocation],
) -> _QualifiedPath | None:
    """Return the one directory that the files in `directory` were last applied with, if any."""
    file_counts = Counter(
        (previous.repository, previous.directory)
        for location, previous in previous_locations.items()
        if location.directory == directory
        and previous.directory
        and previous.path.relative_to(previous.directory) == location.path.relative_to(directory)
    )
    if len(file_counts) != 1:
        return None
    [(candidate, shared_count)] = file_counts.items()
    # A file that moved to a new directory must not claim the files that stayed behind.
    total_count = len(
        {old for old in stored.values() if (old.repository, old.directory) == candidate}
    )
    return (
        candidate
        if candidate[1].name == directory.name or 2 * shared_count >= total_count
        else None
    )


def _find_deleted_file_sibling(
    previous: FileLocation, directories: Mapping[_QualifiedPath, FileLocation]
) -> FileLocation | None:
    """Return a file of the directory in `directories` that `previous` was deleted from, if any."""
    for parent in previous.path.parents:
        if sibling := directories.get((previous.repository, parent)):
            return None if os.path.lexists(previous.path) else sibling
    return None


def _merge_directory(present: FileLocation, previous: FileLocation | None) -> FileLocation:
    """Applying one file by name leaves it a member of the directory that it was applied with."""
    if previous and present.directory is None and replace(previous, directory=None) == present:
        return previous
    return present
