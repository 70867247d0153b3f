"""What a run on a real server gives: `server` makes these, and `report` shows them."""

from dataclasses import dataclass, field
from typing import Literal

from pgmulti.engine.results import Reason, Verdict
from pgmulti_rules.facts import Location

Outcome = Literal["agree", "disagree", "unknown", "not-observable", "trigger"]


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
    def is_batched(self) -> bool:
        """Whether some rows share a record. A multi-insert record of one tuple saves nothing."""
        return self.most_per_record > 1

    def on_path(self, path: Verdict) -> "Inserts":
        """Only the `multi` records, or only the `single` ones."""
        if path == "multi":
            return Inserts(0, self.multi_records, self.multi_tuples, self.most_per_record if self.multi_records else 0)
        return Inserts(self.single_records, most_per_record=min(self.single_records, 1))

    @property
    def verdict(self) -> Verdict | None:
        if self.multi_records:
            return "mixed" if self.single_records else "multi"
        return "single" if self.single_records else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The verdict beside the WAL, for one statement and leaf table. `predicted` is None if no write was listed.

    What triggers inserted during the statement has a comparison of its own, with the outcome `trigger`.
    """

    location: Location
    operation: str | None
    target: str
    table: str
    outcome: Outcome
    predicted: Verdict | None
    inserts: Inserts = field(default_factory=Inserts)
    reasons: tuple[Reason, ...] = ()
    note: str = ""

    @property
    def is_one_row(self) -> bool:
        return self.inserts.tuples == 1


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
