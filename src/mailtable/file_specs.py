"""Builds the pipeline specification for the `feed` argument of `read_file`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mailtable_contracts.pipeline_spec import PipelineSpec
from mailtable_contracts.read_options import ReadOptions
from mailtable_core.definitions.errors import InvalidDefinitionsError, convert_validation_error
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import (
    FILE_SECRET_KEYS,
    PLACEHOLDER_ROUTING_KEYS,
    build_preview_spec,
    resolve_file_secrets,
)
from mailtable_core.secrets import SecretCipher
from mailtable_core.settings import Settings


async def build_file_spec(feed: str | Mapping[str, Any], definitions: Path | None) -> PipelineSpec:
    settings = Settings.from_env()
    if isinstance(feed, str):
        definition = await _load_feed(feed, definitions, settings)
    elif "columns" in feed:
        definition = _validate_feed_keys(feed)
    else:
        return _build_inferring_spec(feed, SecretCipher(settings))
    return build_preview_spec(definition, resolve_file_secrets(definition, SecretCipher(settings)))


async def _load_feed(name: str, definitions: Path | None, settings: Settings) -> Feed:
    if definitions:
        from mailtable.feed_tests.suite import get_offline_feed, read_offline_feeds

        return get_offline_feed(read_offline_feeds([definitions]), name).feed
    from mailtable_core.context import open_context  # SQLAlchemy is slow to import.
    from mailtable_core.operations.definitions.effective_feed import get_effective_feed

    async with open_context(settings) as ctx:
        return await get_effective_feed(ctx, name)


def _validate_feed_keys(keys: Mapping[str, Any]) -> Feed:
    try:
        return Feed.model_validate({**PLACEHOLDER_ROUTING_KEYS, **keys})
    except ValidationError as error:
        raise InvalidDefinitionsError(convert_validation_error(error, Feed, ("feed",))) from None


def _build_inferring_spec(keys: Mapping[str, Any], cipher: SecretCipher) -> PipelineSpec:
    """Without `columns`, only the read options and the file's secrets apply."""
    secret_keys = {key: keys[key] for key in FILE_SECRET_KEYS if key in keys}
    secrets = resolve_file_secrets(_validate_feed_keys(secret_keys | {"columns": ["a"]}), cipher)
    try:
        options = ReadOptions.model_validate({k: keys[k] for k in keys if k not in secret_keys})
    except ValidationError as error:
        problems = convert_validation_error(error, ReadOptions, ("feed",))
        raise InvalidDefinitionsError(problems) from None
    return PipelineSpec(options=options, secrets=secrets)
