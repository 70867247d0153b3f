"""A table's contents or a query's result, in a form that can be compared in any row order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from pgmulti.engine.differences import Row

T = TypeVar("T")
# Beyond this, only checksums are kept.
MOST_ROWS_KEPT = 10_000
# oid, xid, cid, tid, time, timestamp, timestamptz, interval, timetz, uuid, pg_lsn and xid8.
CHANGEABLE_TYPES = frozenset({26, 28, 29, 27, 1083, 1114, 1184, 1186, 1266, 2950, 3220, 5069})


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Rows as text, with a checksum of them all and one of each column. Columns are referred to by position."""

    columns: tuple[str, ...]
    types: tuple[int, ...]
    count: int
    checksum: int
    column_checksums: tuple[int, ...]
    values: tuple[Row, ...] | None
    from_sequences: frozenset[int] = frozenset()

    def without(self, ignored: frozenset[int]) -> Counter[Row]:
        return Counter(leave_out(row, ignored) for row in self.values or ())


def leave_out(row: Sequence[T], ignored: frozenset[int]) -> tuple[T, ...]:
    return tuple(value for position, value in enumerate(row) if position not in ignored)


def rows_of(columns: Sequence[str], types: Sequence[int], values: Sequence[Row]) -> Rows:
    return Rows(
        columns=tuple(columns),
        types=tuple(types),
        count=len(values),
        checksum=sum(map(hash, values)),
        column_checksums=tuple(sum(hash((row[column],)) for row in values) for column in range(len(columns))),
        values=tuple(values) if len(values) <= MOST_ROWS_KEPT else None,
    )


def are_equal(one: Rows | None, other: Rows | None, ignored: frozenset[int] = frozenset()) -> bool:
    """None stands for a table that does not exist."""
    if one is None or other is None:
        return one is other
    if (one.count, len(one.columns)) != (other.count, len(other.columns)):
        return False
    if one.checksum == other.checksum or not ignored:
        return one.checksum == other.checksum
    if leave_out(one.column_checksums, ignored) != leave_out(other.column_checksums, ignored):
        return False
    return one.without(ignored) == other.without(ignored)
