"""What a real subscriber gives: `server` makes these, and `report` shows them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pgmulti.engine.results import Verdict
from pgmulti.engine.verify_results import Inserts, NotRun

Phase = Literal["table-sync", "apply"]
Outcome = Literal["agree", "disagree", "unknown", "not-observable"]
# False turns a rule off. A mapping, even an empty one, turns it on with those parameters.
Gates = dict[str, Literal[False] | Mapping[str, str | list[str]]]


class Stop(NamedTuple):
    """A worker that ended before its work was done. `error` is from the server's log, if that can be read."""

    error: str | None
    is_crash: bool = False

    @property
    def message(self) -> str:
        if self.is_crash:
            return "the server crashed, or ended every connection"
        return f"the worker stopped: {self.error}" if self.error else "the worker stopped; see the server's log"


class Observation(NamedTuple):
    """The insert records that one built-in case wrote on the subscriber."""

    case: str
    operation: Phase
    inserts: Inserts
    stop: Stop | None = None


class Fault(NamedTuple):
    """A built-in case that the subscriber handles unlike a release. `script` reproduces it."""

    case: str
    operation: Phase
    kind: Literal["worker-stops", "crash", "rows"]
    message: str
    script: str


@dataclass
class SubscriberProbe:
    """What the built-in cases show. `gates` has only the rules that they decided; `skipped` says why none ran."""

    observations: list[Observation] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    gates: dict[Phase, Gates] = field(default_factory=dict)
    unexpressed: list[str] = field(default_factory=list)
    skipped: str = ""


class RowCounts(NamedTuple):
    """One table's published rows and columns on both sides. `missing` and `extra` are the subscriber's."""

    publisher: int
    subscriber: int
    missing: int
    extra: int

    @property
    def are_equal(self) -> bool:
        return not (self.missing or self.extra)


@dataclass(frozen=True, kw_only=True)
class TableCheck:
    """The verdict on one table's initial sync or apply, beside what the subscriber did."""

    target: str
    operation: str
    outcome: Outcome
    predicted: Verdict
    observed: Verdict | None = None
    inserts: Inserts = field(default_factory=Inserts)
    rows: RowCounts | None = None
    stop: Stop | None = None
    note: str = ""


@dataclass
class SubscriberCheck:
    """The whole result of `replication --dsn`. `stop` is the apply worker's."""

    server_version: str
    tables: list[TableCheck] = field(default_factory=list)
    stop: Stop | None = None
    not_run: list[NotRun] = field(default_factory=list)

    def count(self, outcome: Outcome) -> int:
        return sum(table.outcome == outcome for table in self.tables)

    @property
    def has_failed(self) -> bool:
        """Whether there is a disagreement, or a worker stopped, even one that the profile says would."""
        return bool(self.stop or self.count("disagree") or any(table.stop for table in self.tables))
