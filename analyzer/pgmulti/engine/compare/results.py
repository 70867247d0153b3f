"""The results of `compare`: each statement's verdict under each profile, and the totals."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple, get_args

from pgmulti.engine.results import Diagnostic, Hazard, Reason, Write
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location, Operation

VERDICTS = ("multi", "mixed", "single", "unknown", "none")
# `batched` is `multi` without the writes of one row, which `one_row` counts whatever their verdict.
COUNTS = (*VERDICTS, "assumed", "hazards", "one_row", "batched")


class Cell(NamedTuple):
    """A statement under one profile. It has several `writes` if it runs again with another outcome.

    It has none if it is no write under this profile; `errors` then say whether the server rejects it.
    """

    writes: tuple[Write, ...]
    errors: tuple[Diagnostic, ...] = ()

    @property
    def verdict(self) -> str:
        verdicts = {write.verdict for write in self.writes}
        if "mixed" in verdicts or {"multi", "single"} <= verdicts:
            return "mixed"
        if "unknown" in verdicts:
            return "unknown"
        return verdicts.pop() if verdicts else "none"

    @property
    def is_one_row(self) -> bool:
        return bool(self.writes) and all(write.one_row for write in self.writes)

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return tuple(dict.fromkeys(reason for write in self.writes for reason in write.reasons))

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        return tuple(dict.fromkeys(hazard for write in self.writes for hazard in write.hazards))

    @property
    def assumed_gates(self) -> tuple[str, ...]:
        """The gates that its batching rests on, and that are only assumed."""
        return tuple(dict.fromkeys(gate for write in self.writes for gate in write.assumed_gates))

    @property
    def blockers(self) -> set[str]:
        """The gates that are known to keep rows from batching."""
        reasons = (reason for write in self.writes if write.verdict != "unknown" for reason in write.reasons)
        return {reason.rule for reason in reasons if RULES[reason.rule].kind == "gate"}


class Row(NamedTuple):
    """One write under every profile. `cells` are in the order of the comparison's profiles."""

    location: Location
    operation: str
    target: str
    sql: str
    cells: tuple[Cell, ...]

    @property
    def differs(self) -> bool:
        return len({(cell.verdict, frozenset(hazard.rule for hazard in cell.hazards)) for cell in self.cells}) > 1


class Total(NamedTuple):
    """One operation's totals under a profile. `counts` follow COUNTS. The operation `all` sums up the others."""

    operation: str
    profile: str
    counts: tuple[int, ...]


class Cost(NamedTuple):
    """How many statements a rule blocks, and in how many of those it is the only blocker."""

    rule: str
    statements: int
    alone: int


class Comparison(NamedTuple):
    """The whole result of `compare`."""

    profiles: tuple[str, ...]
    rows: tuple[Row, ...]
    errors: Mapping[str, tuple[Diagnostic, ...]]

    def totals(self) -> Iterator[Total]:
        counts: Counter[tuple[str, str, str]] = Counter()
        for row in self.rows:
            for profile, cell in zip(self.profiles, row.cells, strict=True):
                kinds = [cell.verdict] + ["assumed"] * bool(cell.assumed_gates) + ["hazards"] * bool(cell.hazards)
                kinds += ["one_row"] if cell.is_one_row else ["batched"] * (cell.verdict == "multi")
                counts.update((operation, profile, kind) for operation in (row.operation, "all") for kind in kinds)
        present = {operation for operation, _, _ in counts}
        for operation in (*get_args(Operation), "all"):
            if operation not in present:
                continue
            for profile in self.profiles:
                yield Total(operation, profile, tuple(counts[operation, profile, kind] for kind in COUNTS))

    def costs(self, profile: str) -> list[Cost]:
        """The costliest first."""
        column = self.profiles.index(profile)
        blockers = [row.cells[column].blockers for row in self.rows]
        statements = Counter(rule for rules in blockers for rule in rules)
        alone = Counter(rule for rules in blockers if len(rules) == 1 for rule in rules)
        costs = (Cost(rule, count, alone[rule]) for rule, count in statements.items())
        return sorted(costs, key=lambda cost: (-cost.statements, -cost.alone, cost.rule))

    def profiles_by_error(self) -> dict[Diagnostic, list[str]]:
        found: dict[Diagnostic, list[str]] = {}
        for profile, errors in self.errors.items():
            for error in errors:
                found.setdefault(error, []).append(profile)
        return found
