"""How the file pipeline reads and validates one feed's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple, Protocol

from mailtable_contracts.expression_tree import Expression
from mailtable_contracts.read_options import Column, ReadOptions


class TextMatcher(Protocol):
    def matches(self, text: str) -> bool: ...


class MetadataSource(Protocol):
    """The definition of a metadata column."""

    @property
    def cell(self) -> str | None:
        """The cell's address, such as C3."""

    def compute_value(self, fields: Mapping[str, Any], zone: tzinfo, /) -> object:
        """Return the value for `fields` such as `sheet` and `cell`, or raise ValueError."""


@dataclass(frozen=True, kw_only=True, repr=False)
class FileSecrets:
    """The values of a feed's `file_password`, `pgp_key` and `pgp_signer`."""

    password: str | None = None
    pgp_key: str | None = None
    pgp_signer: str | None = None


class RowLimits(NamedTuple):
    max_bad_share: float
    min_rows: int | None
    max_rows: int | None


class ValidationRules(NamedTuple):
    # Names of the columns that a file may lack.
    optional_columns: frozenset[str]
    # Headers that are not loaded, and are not new columns.
    ignored_headers: Sequence[str]
    allows_new_columns: bool
    # Lower-case names that a new column cannot take.
    reserved_names: frozenset[str]
    key_columns: Sequence[str]
    # The key or the period. Unlike with `required_columns`, a release cannot waive a null here.
    non_null_columns: Sequence[str]
    required_columns: Sequence[str]
    skip_bad_rows: bool
    row_limits: RowLimits


@dataclass(frozen=True, kw_only=True)
class PipelineSpec:
    options: ReadOptions
    secrets: FileSecrets = field(default_factory=FileSecrets)
    # The columns to read from each file.
    columns: Sequence[Column] = ()
    # Includes ignored columns, which still occupy a position in a file without a header.
    declared_columns: Sequence[Column] = ()
    metadata_columns: Sequence[Column] = ()
    # The names of the metadata columns that receive the row number.
    row_number_columns: Sequence[str] = ()
    # The metadata columns that come from a sheet, a cell or an archive member, by name.
    table_metadata: Mapping[str, MetadataSource] = field(default_factory=dict)
    # For a preview: the constants and the columns from the file's name.
    sample_metadata: Mapping[str, MetadataSource] = field(default_factory=dict)
    # The `filename` rule, which the pipeline applies to the files inside a container.
    filename_pattern: TextMatcher | None = None
    # The parsed `expression` of each of `columns` that has one, by name.
    expressions: Mapping[str, Expression] = field(default_factory=dict)
    # None without a feed: then only malformed rows and invalid values are errors.
    rules: ValidationRules | None = None
    # For a partial preview: the number of rows to read from the start of each table.
    max_table_rows: int | None = None
