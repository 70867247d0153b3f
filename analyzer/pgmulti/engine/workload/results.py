"""What `workload` finds. Sizes are in bytes."""

from dataclasses import dataclass
from typing import Literal

from pgmulti.engine.results import Hazard, Reason, Verdict, Wal

# What gives the saving: removing the blockers, sending the same rows as a COPY (with any blockers removed), or
# running the statement unchanged under the profile. Empty where there is nothing to save.
Remedy = Literal["unblock", "copy", "profile", ""]


@dataclass(frozen=True, kw_only=True)
class Load:
    """The calls of one statement into one table, whichever role made them.

    `verdict` and `reasons` are the profile's. With the remedy "copy", `reasons` also has what would block that COPY.
    """

    query: str  # Without comments and literals.
    operation: str
    target: str
    verdict: Verdict
    reasons: tuple[Reason, ...]
    calls: int
    rows: int | None  # None where the server does not count this write's rows.
    wal_bytes: int | None  # As the server counted; None before PostgreSQL 13.
    saving_bytes: int | None  # None where it cannot be estimated, and `notes` says why.
    saving_share: float | None  # Of all of the load's WAL: 0 to 1.
    remedy: Remedy = ""
    advice: str = ""  # What to do with the statement. Each reason has its own advice and SQL.
    wal: Wal | None = None  # The figures for one row.
    # The estimates for all its rows as they were written. The saving is a part of `heap_bytes`.
    heap_bytes: int | None = None
    index_bytes: int | None = None
    hazards: tuple[Hazard, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """Statements that are not ranked. `reason` completes "3 statements ...", as in "ran in other databases"."""

    kind: str
    reason: str
    statements: int
    calls: int
    wal_bytes: int | None = None
    tables: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InsertedTable:
    """A table's inserted rows, and the verdict on a COPY that omits every column with a default."""

    target: str
    rows: int
    verdict: Verdict
    reasons: tuple[Reason, ...]
    wal: Wal | None = None


@dataclass(frozen=True, kw_only=True)
class Workload:
    """`loads` are by `saving_bytes`, largest first. Without statement statistics, `tables` are ranked by rows instead.

    `notes` are whole sentences, such as how to enable pg_stat_statements.
    """

    profile: str
    database: str
    server_version: int  # As server_version_num.
    has_statements: bool
    loads: tuple[Load, ...] = ()
    tables: tuple[InsertedTable, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    bulk_loaded: tuple[str, ...] = ()  # For the key of that name in pgmulti.toml.
