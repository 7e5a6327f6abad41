"""Turns a saved message into the file that `payload: body` or `payload: link` would load."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from pydantic import ValidationError

from mailtable.cli.options import with_context
from mailtable.cli.output import sanitize_for_terminal
from mailtable_contracts.read_options import ReadOptions
from mailtable_core.context import Context
from mailtable_core.definitions.errors import convert_validation_error
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.payload_options import PayloadOptions
from mailtable_core.mime.body_table import extract_body_file
from mailtable_core.mime.part import MalformedMessageError
from mailtable_core.net.http_client import HttpClient
from mailtable_core.operations.definitions.effective_feed import get_effective_feed
from mailtable_loader.links.download import download_link
from mailtable_loader.links.selection import select_link
from mailtable_tables.errors import InvalidFileError


@contextmanager
def open_payload(
    message_path: Path, feed_name: str | None, payload_keys: dict[str, Any], options: ReadOptions
) -> Iterator[Path]:
    """Yield a file with the payload that `payload_keys`, or else the feed, selects."""
    if feed_name and not payload_keys:
        feed = with_context(get_effective_feed)(name=feed_name)
    else:
        feed = _build_feed(payload_keys)
    if feed.payload == "attachment":
        yield message_path
        return
    original = message_path.read_bytes()
    with TemporaryDirectory() as directory:
        try:
            if feed.link:
                url = select_link(original, feed.link)
                feed = feed.model_copy(update={"format": options.format})
                path = _download_file(feed, url, Path(directory))
            else:
                content, filename = extract_body_file(original, options)
                path = Path(directory, filename)
                path.write_bytes(content)
        except (InvalidFileError, MalformedMessageError) as error:
            message = sanitize_for_terminal(f"{message_path.name}: {error}")
            raise click.ClickException(message) from None
        yield path


def _build_feed(payload_keys: dict[str, Any]) -> Feed:
    """Return a partial feed, which has only `payload_keys` and the defaults."""
    try:
        return Feed.model_construct(**dict(PayloadOptions(**payload_keys)))
    except ValidationError as error:
        [problem, *_] = convert_validation_error(error, PayloadOptions, ())
        raise click.UsageError(str(problem)) from None


def _download_file(feed: Feed, url: str, output_directory: Path) -> Path:
    path = output_directory / "download"

    @with_context
    async def download_to_path(ctx: Context) -> str:
        async with HttpClient(ctx.address_policy) as client:
            with path.open("wb") as file:
                download = await download_link(
                    ctx, client, feed, url, file, message_age=timedelta.max
                )
        return download.filename

    filename = download_to_path()
    # The server chooses the name, which must not leave the directory.
    name = Path(filename).name.lstrip(".")[-60:]
    return path.rename(path.with_name(name or path.name))
