"""What a run on a real server gives: `server` makes these, and `report` shows them."""

from dataclasses import dataclass, field
from typing import Literal

from pgmulti.engine.results import Reason, Verdict
from pgmulti_rules.facts import Location

Outcome = Literal["agree", "disagree", "unknown", "not-observable"]


@dataclass
class Inserts:
    """One table's insert records. A single-insert record holds one tuple."""

    single_records: int = 0
    multi_records: int = 0
    multi_tuples: int = 0
    most_per_record: int = 0

    @property
    def tuples(self) -> int:
        return self.single_records + self.multi_tuples

    @property
    def records(self) -> int:
        return self.single_records + self.multi_records

    @property
    def verdict(self) -> Verdict | None:
        if self.multi_records:
            return "mixed" if self.single_records else "multi"
        return "single" if self.single_records else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The verdict beside the WAL, for one statement and leaf table. `predicted` is None if no write was listed."""

    location: Location
    operation: str | None
    target: str
    table: str
    outcome: Outcome
    predicted: Verdict | None
    inserts: Inserts = field(default_factory=Inserts)
    reasons: tuple[Reason, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class NotRun:
    """Input that the server rejected, or that could not be sent to it."""

    location: Location
    kind: Literal["rejected", "skipped"]
    message: str
    sqlstate: str | None = None


@dataclass
class Verification:
    """The whole result of `verify`."""

    profile: str
    server_version: str
    version_note: str = ""  # Set if no profile is for the server's version.
    comparisons: list[Comparison] = field(default_factory=list)
    not_run: list[NotRun] = field(default_factory=list)

    @property
    def has_compared(self) -> bool:
        """Whether the server and the profile both gave a verdict for some write."""
        return any(comparison.outcome in ("agree", "disagree") for comparison in self.comparisons)

    def count(self, outcome: Outcome) -> int:
        return sum(comparison.outcome == outcome for comparison in self.comparisons)
