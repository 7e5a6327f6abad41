"""Checks that a feed's reshaping keys and expressions agree with its columns."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from mailtable_contracts.expression_tree import Expression
from mailtable_contracts.read_options import Column, ReadOptions
from mailtable_contracts.transform_options import TRANSFORM_ENTRY_POINT_GROUP
from mailtable_core.definitions.feed.write_options import WriteOptions

_COMPUTED_COLUMN_KEYS = {"name", "type", "expression"}


def parse_expressions(
    columns: Sequence[Column], metadata_columns: Sequence[Column]
) -> dict[str, Expression]:
    """Return the parsed `expression` of each of `columns` that has one, or raise ValueError."""
    computed_columns = [column for column in columns if column.expression]
    if not computed_columns:
        return {}
    # sqlglot is slow to import.
    from mailtable_core.expressions.parser import parse_expression

    inputs = [*columns, *metadata_columns]
    column_types = {column.name: str(column.type) for column in inputs if not column.expression}
    trees = {}
    for column in computed_columns:
        try:
            trees[column.name] = parse_expression(str(column.expression), column.type, column_types)
        except ValueError as error:
            raise ValueError(f"in the expression of column {column.name}, {error}") from None
        column_types[column.name] = column.type
    return trees


class TransformRules(ReadOptions, WriteOptions, frozen=True):
    def validate_transform_is_installed(self) -> None:
        """Call this only on saving: a service that reads no files need not have the package."""
        if self.transform is None:
            return
        from importlib.metadata import entry_points

        installed_names = entry_points(group=TRANSFORM_ENTRY_POINT_GROUP).names
        if self.transform not in installed_names:
            choices = f", or choose from {', '.join(sorted(installed_names))}" * bool(
                installed_names
            )
            raise ValueError(
                f"transform={self.transform} is not installed; install a package that has this "
                f"{TRANSFORM_ENTRY_POINT_GROUP} entry point{choices}"
            )

    @model_validator(mode="after")
    def _validate_computed_columns(self) -> Self:
        for column in self.columns:
            keys = column.model_dump(exclude_defaults=True) if column.expression else {}
            if other_keys := sorted(keys.keys() - _COMPUTED_COLUMN_KEYS):
                raise ValueError(
                    f"column {column.name} has an expression; remove its {other_keys[0]}"
                )
        if len(parse_expressions(self.file_columns, self.metadata_columns)) == len(
            self.file_columns
        ):
            raise ValueError("every column has an expression; add one that is read from the file")
        return self

    @model_validator(mode="after")
    def _validate_format_keys(self) -> Self:
        if self.records and self.format != "xml":
            raise ValueError("records applies to XML; set `format: xml`, or remove records")
        control = self.control_totals
        control_fields = [control.row_count, *control.sum.values()] if control else []
        if self.format != "fixed_width":
            for column in self.columns:
                if column.position:
                    raise ValueError(
                        f"column {column.name} has a position; set `format: fixed_width`"
                    )
            for value in control_fields:
                if isinstance(value, str):
                    raise ValueError(
                        f"control_totals has the character range {value}; "
                        "set `format: fixed_width`, or give the field's number"
                    )
            return self
        for key in ("transform", "unpivot"):
            if getattr(self, key):
                raise ValueError(f"format: fixed_width cannot be combined with {key}")
        for column in self.columns:
            if not (column.position or column.expression or column.name == self.group_column):
                raise ValueError(
                    f"column {column.name} needs a position, such as 2-11, for format: fixed_width"
                )
        return self

    @model_validator(mode="after")
    def _validate_reshaping(self) -> Self:
        generated_names = {"group_column": self.group_column} if self.group_column else {}
        if self.unpivot:
            generated_names["unpivot.name_column"] = self.unpivot.name_column
            generated_names["unpivot.value_column"] = self.unpivot.value_column
            if self.header_row == "none":
                raise ValueError("unpivot needs a header; remove `header_row: none`")
        read_names = [column.name for column in self.file_columns if not column.expression]
        for key, name in [*generated_names.items(), *(("fill_down", n) for n in self.fill_down)]:
            if name not in read_names:
                raise ValueError(
                    f"{key} names {name}; add it to `columns` without an expression, "
                    f"or choose from {', '.join(read_names)}"
                )
        names = [*generated_names.values(), *dict.fromkeys(self.fill_down)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(
                f"column {repeated[0]} can be in only one of fill_down, group_column and unpivot"
            )
        return self
