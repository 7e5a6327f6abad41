"""Translation of a feed into the specification that the file pipeline executes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mailtable_contracts.pipeline_spec import FileSecrets, PipelineSpec, RowLimits, ValidationRules
from mailtable_contracts.read_options import Column
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.transform_rules import parse_expressions
from mailtable_core.secrets import SecretCipher

# The attribute of FileSecrets by the feed's key.
FILE_SECRET_KEYS = {"file_password": "password", "pgp_key": "pgp_key", "pgp_signer": "pgp_signer"}
# A feed requires these keys, which do not affect how a file is read.
PLACEHOLDER_ROUTING_KEYS = {
    "inbox": "local",
    "sender": {"glob": "*"},
    "destination": "local",
    "table": "local",
}


def resolve_file_secrets(feed: Feed, cipher: SecretCipher) -> FileSecrets:
    values = {
        attribute: cipher.resolve_secret(secret)
        for key, attribute in FILE_SECRET_KEYS.items()
        if (secret := getattr(feed, key))
    }
    return FileSecrets(**values)


def build_pipeline_spec(
    feed: Feed,
    secrets: FileSecrets,
    *,
    columns: Sequence[Column],
    metadata_columns: Sequence[Column],
    reserved_names: Iterable[str] = (),
) -> PipelineSpec:
    """`columns` are the feed's file columns, and any that `on_new_column: add` has added."""
    declared_names = {column.name for column in feed.columns}
    non_null_columns = [*feed.key, *feed.period_columns]
    optional_columns = {
        column.name
        for column in columns
        if column.optional or column.name not in declared_names or feed.on_missing_column == "null"
    }
    deselected_headers = [
        header for column in feed.columns if column not in columns for header in column.headers
    ]
    rules = ValidationRules(
        optional_columns=frozenset(optional_columns - {*non_null_columns, *feed.required_columns}),
        ignored_headers=[*feed.ignore_columns, *deselected_headers],
        allows_new_columns=feed.on_new_column == "ignore",
        reserved_names=frozenset(name.lower() for name in (*reserved_names, *declared_names)),
        key_columns=feed.key,
        non_null_columns=non_null_columns,
        required_columns=feed.required_columns,
        skip_bad_rows=feed.on_bad_rows == "skip",
        row_limits=get_row_limits(feed),
    )
    options = feed.read_options
    if feed.format == "message":  # The loader serializes each message as a JSON record.
        options = options.model_copy(update={"format": "json"})
    return PipelineSpec(
        options=options,
        secrets=secrets,
        filename_pattern=feed.filename_pattern,
        columns=columns,
        declared_columns=feed.columns,
        metadata_columns=metadata_columns,
        row_number_columns=[
            name for name, source in feed.metadata.items() if source.source_field == "row_number"
        ],
        table_metadata={
            name: source for name, source in feed.metadata.items() if source.is_per_table
        },
        expressions=parse_expressions(columns, feed.metadata_columns),
        rules=rules,
    )


def build_preview_spec(feed: Feed, secrets: FileSecrets | None) -> PipelineSpec:
    """Return the specification for reading a file as `feed` would, without a destination."""
    spec = build_pipeline_spec(
        feed,
        secrets or FileSecrets(),
        columns=feed.file_columns,
        metadata_columns=feed.metadata_columns,
    )
    assert spec.rules
    # With `add`, the loader adds each new column as text, which accepts any value.
    rules = spec.rules._replace(allows_new_columns=feed.on_new_column != "hold")
    sample_metadata = {
        name: source
        for name, source in feed.metadata.items()
        if source.source_field in (None, "filename")
    }
    return replace(
        spec,
        options=feed.read_options,
        rules=rules,
        sample_metadata=sample_metadata,
    )


def get_row_limits(feed: Feed) -> RowLimits:
    return RowLimits(
        max_bad_share=feed.max_bad_share, min_rows=feed.min_rows, max_rows=feed.max_rows
    )
