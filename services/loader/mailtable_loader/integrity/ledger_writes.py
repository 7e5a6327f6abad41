"""The ledger's entries in the order of writing, and the row counts that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from mailtable_contracts import stable_id
from mailtable_core.definitions.feed.write_options import REPLACING_MODES
from mailtable_loader.destinations.base import DestinationConnection
from mailtable_loader.destinations.dialect import TableName
from mailtable_loader.writing.ledger import build_in_condition, build_ledger_table_specs

# The `scope_key` of a feed without constants, which replaces the whole table.
WHOLE_TABLE_SCOPE = stable_id("scope")


class LedgerWrite(NamedTuple):
    delivery_id: str
    message_key: str
    scope_key: str
    period_key: str | None
    feed: str
    mode: str
    row_count: int
    loaded_at: Any  # Text on SQLite. Equal for all writes of one transaction.

    @property
    def is_replacing(self) -> bool:
        return self.mode in REPLACING_MODES


async def list_ledger_writes(
    db: DestinationConnection,
    table: TableName,
    generation_id: str,
    *,
    scope_keys: Collection[str] = (),
    limit: int | None = None,
) -> list[LedgerWrite]:
    """Return the loaded entries in the order of writing. `limit` keeps the newest by arrival."""
    sql = (
        f"SELECT {', '.join(LedgerWrite._fields)} "
        f"FROM {db.quote_table(build_ledger_table_specs(table.schema)[1].table)} "
        "WHERE incarnation = ? AND status = 'loaded'"
    )
    if scope_keys:
        sql += f" AND {build_in_condition('scope_key', scope_keys)}"
    if limit:
        sql += f" ORDER BY received_at DESC LIMIT {limit}"
    writes = []
    for row in await db.query(sql, generation_id):
        values: list[Any] = [str(value) if isinstance(value, UUID) else value for value in row]
        writes.append(LedgerWrite(*values))
    return sorted(writes, key=lambda write: write.loaded_at)


def filter_last_transaction(writes: Sequence[LedgerWrite]) -> list[LedgerWrite]:
    return [write for write in writes if write.loaded_at == writes[-1].loaded_at]


def find_row_count_mismatches(
    writes: Sequence[LedgerWrite], actual_counts: Mapping[str, int]
) -> set[str]:
    """Return the deliveries whose `actual_counts` row count no sequence of `writes` can explain."""
    written_counts = _count_rows(writes)
    if all(write.mode == "append" for write in writes):
        return {key for key, count in written_counts.items() if actual_counts.get(key, 0) != count}
    mismatched_ids = {
        key for key, count in written_counts.items() if actual_counts.get(key, 0) > count
    }
    for group in _group_by_replaced_rows(writes):
        # The ledger does not order the writes of one transaction, so any of them may be the last.
        candidates = defaultdict(list)
        for write in filter_last_transaction(group):
            candidates[write.message_key if write.is_replacing else write.delivery_id].append(write)
        differences = [
            {
                key
                for key, count in _count_rows(candidate).items()
                if actual_counts.get(key, 0) != count
            }
            for candidate in candidates.values()
        ]
        if all(differences):
            mismatched_ids |= max(
                differences, key=lambda keys: sum(actual_counts.get(key, 0) for key in keys)
            )
    return mismatched_ids


def _count_rows(writes: Sequence[LedgerWrite]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for write in writes:
        counts[write.delivery_id] += write.row_count
    return counts


def _group_by_replaced_rows(writes: Sequence[LedgerWrite]) -> list[Sequence[LedgerWrite]]:
    """Split `writes` into groups whose last write no other group can have overwritten."""
    modes = {write.mode for write in writes}
    scopes = {write.scope_key for write in writes}
    feed_scopes = {(write.feed, write.scope_key) for write in writes}
    is_uniform = (
        modes in ({"replace"}, {"replace_period"})
        and len({write.period_key is None for write in writes}) == 1
        and len(feed_scopes) == len({write.feed for write in writes})
        and (len(scopes) == 1 or WHOLE_TABLE_SCOPE not in scopes)
    )
    if not is_uniform:
        return [writes]
    groups = defaultdict(list)
    for write in writes:
        groups[write.period_key or write.scope_key].append(write)
    return list(groups.values())
