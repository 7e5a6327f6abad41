"""A change to the columns or the primary key of an existing table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Alteration:
    """Columns are renamed first, so every other field uses the new names."""

    renamed: Mapping[str, str] = field(default_factory=dict)  # New names, by old name.
    added: Mapping[str, str] = field(default_factory=dict)  # Column types, by name.
    retyped: Mapping[str, str] = field(default_factory=dict)  # Like `added`. Discards the values.
    dropped: Sequence[str] = ()
    primary_key: Sequence[str] | None = None  # None keeps the present key; () drops it.

    @property
    def changes_existing_columns(self) -> bool:
        return bool(self.renamed or self.retyped or self.dropped) or self.primary_key is not None

    def list_changes(self) -> list[str]:
        changes = [
            f"rename column {old_name} to {new_name}" for old_name, new_name in self.renamed.items()
        ]
        changes += [
            f"add column {name} ({column_type})" for name, column_type in self.added.items()
        ]
        changes += [
            f"change column {name} to {column_type}" for name, column_type in self.retyped.items()
        ]
        changes += [f"drop column {name}" for name in self.dropped]
        if self.primary_key:
            changes.append(f"set the primary key to ({', '.join(self.primary_key)})")
        elif self.primary_key is not None:
            changes.append("drop the primary key")
        return changes
