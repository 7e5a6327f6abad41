"""The mapping of one feed's files to the rows of one destination table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from mailtable_contracts import stable_id
from mailtable_contracts.pipeline_spec import FileSecrets
from mailtable_contracts.read_options import Column
from mailtable_core.definitions.destination import Destination
from mailtable_core.definitions.feed.metadata_columns import MetadataValue
from mailtable_core.definitions.feed.model import Feed
from mailtable_core.definitions.feed.pipeline_spec import build_pipeline_spec
from mailtable_core.definitions.feed.write_options import DELIVERY_ID_COLUMN
from mailtable_core.statuses import ReasonCode
from mailtable_loader.destinations.dialect import CreateTableSpec, TableName
from mailtable_loader.models import Delivery, ParsedDelivery
from mailtable_loader.parsing.job import ParseJob
from mailtable_loader.parsing.row_sketch import ColumnSet, compute_column_id
from mailtable_loader.payloads.registry import get_payload_resolver
from mailtable_loader.planning.table_schema import TableSchema
from mailtable_tables.errors import InvalidFileError


def merge_learned_columns(feed: Feed, learned_columns: Sequence[Column]) -> list[Column]:
    """Return the feed's file columns, and the `learned_columns` that the feed does not name."""
    return [*feed.file_columns, *feed.filter_undeclared_columns(learned_columns)]


def build_table_spec(feed: Feed, table: TableName, columns: Sequence[Column]) -> CreateTableSpec:
    column_types: dict[str, str] = {
        column.name: column.type for column in (*columns, *feed.metadata_columns)
    }
    column_types[DELIVERY_ID_COLUMN] = "id"
    indexes = [list(feed.period_columns)] if feed.period else []
    return CreateTableSpec(table, column_types, primary_key=feed.key, indexes=indexes)


@dataclass(frozen=True)
class LoadPlan:
    feed: Feed
    destination: Destination
    engine: str
    table: TableName
    table_schema: TableSchema
    columns: list[Column]
    created_by_mailtable: bool
    is_granted: bool  # Whether the feed may write a table that mailtable did not create.
    # Feeds whose rows this feed would delete if their destination is an alias of its database.
    conflicting_feeds: frozenset[str]

    @cached_property
    def metadata_columns(self) -> list[Column]:
        id_columns = [Column(name=DELIVERY_ID_COLUMN)] if self.has_delivery_id_column else []
        return [*self.feed.metadata_columns, *id_columns]

    @cached_property
    def has_delivery_id_column(self) -> bool:
        return DELIVERY_ID_COLUMN in self.table_schema

    @cached_property
    def column_names(self) -> list[str]:
        """The names of the written columns, in the table's letter case."""
        return [
            self.table_schema[column.name].name
            for column in (*self.columns, *self.metadata_columns)
        ]

    @cached_property
    def scope_values(self) -> dict[str, MetadataValue]:
        """The constant metadata values that identify the feed's rows in a shared table."""
        timezone = ZoneInfo(self.feed.file_timezone)
        return {
            name: self.feed.metadata[name].compute_value({}, timezone)
            for name in self.feed.constants
        }

    @cached_property
    def scope_key(self) -> str:
        return _compute_key("scope", self.scope_values)

    @cached_property
    def file_period_columns(self) -> list[str]:
        """The metadata columns that identify the reporting period of a whole file, if any."""
        feed = self.feed
        if feed.period:
            # If one column of the period can vary within a file, rows are matched on all of them.
            per_file_names = {name for name, source in feed.metadata.items() if source.is_per_file}
            return list(feed.period_columns) if per_file_names >= {*feed.period_columns} else []
        extracted = {name: source for name, source in feed.metadata.items() if source.is_extracted}
        has_date = any(source.type in ("date", "timestamp") for source in extracted.values())
        return list(extracted) if has_date and feed.mode == "append" else []

    @cached_property
    def match_columns(self) -> list[str]:
        """The key columns or the per-row period columns by which new rows replace old ones."""
        has_row_periods = self.feed.period and not self.file_period_columns
        return list(self.feed.period_columns if has_row_periods else self.feed.key)

    @cached_property
    def sketch_columns(self) -> dict[int, Column]:
        """The columns, by column id, on which an appended row can repeat an earlier one."""
        feed = self.feed
        can_repeat_rows = get_payload_resolver(feed).can_repeat_rows
        if feed.mode != "append" or feed.load_repeats or not can_repeat_rows:
            return {}
        # Keyed by header, so that renaming a column does not change the row hashes.
        columns = {column.header: column for column in self.columns}
        for column in feed.metadata_columns:
            source = feed.metadata[column.name]
            if source.source_field == "received_at":  # A daily snapshot repeats rows on purpose.
                columns[f"\0{column.name}"] = Column(name=column.name, type="date")
            elif source.is_extracted or source.source_field in (None, "sender", "sheet", "member"):
                columns[f"\0{column.name}"] = column
        return {compute_column_id(label): column for label, column in columns.items()}

    def get_period_values(self, file: ParsedDelivery) -> dict[str, MetadataValue]:
        return {name: file.metadata_values[name] for name in self.file_period_columns}

    def compute_period_key(self, generation_id: str, file: ParsedDelivery) -> str | None:
        if not self.file_period_columns:
            return None
        values = {
            name: ",".join(sorted(map(str, file.list_metadata_values(name))))
            for name in self.file_period_columns
        }
        if len(self.feed.period_columns) > 1:
            # In the period's order, because store 1 in week 2 is not store 2 in week 1.
            values = {"": stable_id("period", *values.values())}
        return _compute_key(generation_id, self.scope_values | values)

    def compute_content_key(self, generation_id: str, file: ParsedDelivery) -> str:
        # Omit a subject or filename that is only recorded: a "Fwd:" prefix must not change the key.
        identifying_values = {
            name: file.metadata_values[name]
            for name, metadata_column in self.feed.metadata.items()
            if metadata_column.is_per_file
            and (metadata_column.regex or name in (*self.feed.key, *self.feed.period_columns))
        }
        return _compute_key(
            f"{generation_id}/{file.delivery.sha256}", self.scope_values | identifying_values
        )

    def compute_metadata_values(
        self, delivery: Delivery, now: datetime
    ) -> dict[str, MetadataValue]:
        source_fields = vars(delivery) | {"delivery_id": delivery.id, "loaded_at": now}
        values: dict[str, MetadataValue] = {DELIVERY_ID_COLUMN: delivery.id}
        for name, metadata_column in self.feed.metadata.items():
            try:
                if metadata_column.is_per_file:
                    values[name] = metadata_column.compute_value(
                        source_fields, ZoneInfo(self.feed.file_timezone)
                    )
            except ValueError as error:
                message = f"Column {name}: {error}. Edit the feed's metadata, and retry."
                raise InvalidFileError(ReasonCode.BAD_METADATA, message, column=name) from None
        return values

    def build_parse_job(
        self, secrets: FileSecrets, recent_column_sets: list[ColumnSet]
    ) -> ParseJob:
        # A table that mailtable created may already have a text column for a new header, from
        # another feed or an earlier name. That column is reused, so its name is not reserved.
        reserved_names = [
            name
            for name, column_schema in self.table_schema.columns.items()
            if column_schema.column_type != "text" or not self.created_by_mailtable
        ]
        spec = build_pipeline_spec(
            self.feed,
            secrets,
            columns=self.columns,
            metadata_columns=self.metadata_columns,
            reserved_names=[*reserved_names, *self.column_names],
        )
        return ParseJob(
            spec=spec,
            table_schema=self.table_schema,
            engine=self.engine,
            sketch_columns=self.sketch_columns,
            recent_column_sets=recent_column_sets,
        )


def _compute_key(prefix: str, values: Mapping[str, MetadataValue]) -> str:
    # Column names are not hashed, so that renaming a column does not change the key.
    return stable_id(prefix, *sorted(map(str, values.values())))
