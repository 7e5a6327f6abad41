"""How one table's rows and headers become other rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from mailtable_contracts.transform_options import Unpivot


@dataclass(frozen=True, kw_only=True)
class Reshaping:
    """Resolved once per table, because a pass over its rows may read only some of the columns."""

    group_column: str | None = None
    # The index in `Table.header` of the column that has the group labels.
    label_index: int = 0
    # None if the table has no header to unpivot.
    unpivot: Unpivot | None = None
    # Indexes into `Table.header`.
    unpivoted_indexes: tuple[int, ...] = ()

    @property
    def generated_columns(self) -> list[str]:
        """The names of the columns that reshaping fills."""
        names = [self.group_column] if self.group_column else []
        if self.unpivot:
            names += [self.unpivot.name_column, self.unpivot.value_column]
        return names

    def reshape_header(self, header: Sequence[str]) -> list[str]:
        """Return the header of the table that results from reshaping one with `header`."""
        unpivoted = set(self.unpivoted_indexes)
        kept_headers = [name for index, name in enumerate(header) if index not in unpivoted]
        return [*kept_headers, *self.generated_columns]
