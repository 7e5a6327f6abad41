"""Identifies the git repository of a path. It needs no git executable, which images often lack."""

import re
from pathlib import Path
from typing import NamedTuple

# The scheme, credentials and host of a URL, or the `user@host:` of git's scp-like syntax.
_URL_PREFIX = re.compile(r"^(?:[\w+]+://[^/]*|[^/:]+:)")


class GitCheckout(NamedTuple):
    repository: str  # The path in the URL of the remote `origin`, such as `data/feeds`.
    root: Path


def find_git_checkout(path: Path) -> GitCheckout | None:
    """Return the checkout that contains the absolute `path`, if it has a readable `origin`."""
    import configparser  # Every command imports this module for `GitCheckout`.

    config = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    try:
        root = next(
            (parent for parent in (path, *path.parents) if (parent / ".git").exists()), None
        )
        if root is None:
            return None
        config.read_string((_resolve_git_directory(root) / "config").read_text("utf-8"))
        url = config.get('remote "origin"', "url")
    except (OSError, UnicodeDecodeError, configparser.Error):
        return None
    repository = _URL_PREFIX.sub("", url or "").strip("/").removesuffix(".git").lower()
    return GitCheckout(repository, root) if repository else None


def _resolve_git_directory(root: Path) -> Path:
    """Follow the links of a submodule and of a worktree; see gitrepository-layout(5)."""
    directory = root / ".git"
    if directory.is_file():
        directory = root / directory.read_text("utf-8").removeprefix("gitdir:").strip()
    if (link := directory / "commondir").is_file():
        directory /= link.read_text("utf-8").strip()
    return directory
