"""What an analysis returns. These classes are public: fields may be added, never removed or changed."""

from dataclasses import dataclass
from typing import Literal

from pgmulti_rules.facts import Location, Necessity
from pgmulti_rules.registry import Severity

Verdict = Literal["multi", "single", "mixed", "unknown"]
Widths = Literal["types", "statistics", "assumed", "given"]


@dataclass(frozen=True, kw_only=True)
class Reason:
    """A blocker, or the cause of an `unknown`. `origin` is where it was written, and `label` describes that text."""

    rule: str
    message: str
    advice: str
    basis: str
    origin: Location | None
    label: str = ""
    # For a trigger or a volatile call: "needed" if it reads the table, "cautious" if not, "unknown" if that is hidden.
    necessity: Necessity | None = None
    sql: str = ""  # Removes the blocker; `advice` says what else it changes.
    # What `sql` changes, where it is a change to the schema that can run just before the write; else empty.
    change: str = ""


@dataclass(frozen=True, kw_only=True)
class Hazard:
    """A way in which batching changes what the write does."""

    rule: str
    message: str
    basis: str = "observed"
    origin: Location | None = None


@dataclass(frozen=True, kw_only=True)
class Wal:
    """The heap's WAL on each path, whichever the write takes, and the indexes'. Full-page images are left out.

    The figures per row are those of a long load. The totals are for just `rows` rows, and None without them.
    """

    single_bytes_per_row: float
    multi_bytes_per_row: float
    tuple_bytes: int
    widths: Widths
    assumed_columns: tuple[str, ...] = ()
    # The server would compress such a row or move values out of it, which the figures do not follow.
    may_be_toasted: bool = False
    rows: int | None = None
    single_bytes: int | None = None
    multi_bytes: int | None = None
    # The same on both paths. 0 for a table without an index, and None where none of its indexes can be modelled.
    index_bytes_per_row: float | None = None
    saving_share: float = 0.0  # Single less batched, over single plus indexes.
    unmodelled: tuple[str, ...] = ()  # What logs WAL that the figures leave out, such as "the GIN index t_tags_idx".
    elsewhere: str = ""  # Where indexes, foreign keys or AFTER ROW triggers outweigh batching: which, and the way out.


@dataclass(frozen=True, kw_only=True)
class Table:
    """The verdict for one table or partition. `reasons` has its partitions' too."""

    target: str
    verdict: Verdict
    reasons: tuple[Reason, ...]
    partitions: tuple["Table", ...] = ()
    origin: Location | None = None
    hazards: tuple[Hazard, ...] = ()
    wal: Wal | None = None


class _Placed:
    """A result with a place in a file."""

    location: Location

    @property
    def path(self) -> str:
        return self.location.path

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    @property
    def end_line(self) -> int:
        return self.location.end_line


@dataclass(frozen=True, kw_only=True)
class Write(_Placed):
    """The verdict for one statement's write to one table.

    `never_batches` says that the profile has no multi-insert path for this write, whatever the table is like.
    `one_row` says that it writes a single row, which saves nothing even if the verdict is `multi`.
    """

    location: Location
    operation: str
    target: str
    verdict: Verdict
    reasons: tuple[Reason, ...]
    partitions: tuple[Table, ...] = ()
    hazards: tuple[Hazard, ...] = ()
    never_batches: bool = False
    # How well the verdict is known: the basis of its best-known blocker, or else of the least-known gate passed.
    basis: str = "observed"
    assumed_gates: tuple[str, ...] = ()
    wal: Wal | None = None
    one_row: bool = False


@dataclass(frozen=True, kw_only=True)
class Diagnostic(_Placed):
    """A finding. `label` describes the text at `location`; `causes` point to the other places that matter."""

    location: Location
    rule: str
    severity: Severity
    title: str
    label: str = ""
    advice: str = ""
    causes: tuple[Reason, ...] = ()
    sql: str = ""
    tables: tuple[str, ...] = ()
    script: str = ""  # The file that was being run: an included file or a helper function may lie elsewhere.
    # For a blocker: what batching would be worth.
    wal: Wal | None = None

    @property
    def message(self) -> str:
        """The title and the first causes, on one line."""
        shown = [cause.message for cause in self.causes[:3]]
        shown += [f"and {len(self.causes) - 3} more"] if len(self.causes) > 3 else []
        return f"{self.title}: {'; '.join(shown)}" if shown else self.title


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a run: `check` fills `writes`, and `tables` fills `tables`."""

    profile: str
    writes: tuple[Write, ...] = ()
    tables: tuple[Table, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    tools: tuple[str, ...] = ()  # The migration tools that the input was read under; none for plain SQL.
