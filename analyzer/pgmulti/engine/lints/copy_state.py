"""How a COPY into a table fares as the catalog now stands, in no more detail than it takes to see a change."""

import enum
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import leaf_verdicts
from pgmulti.writes.as_seen import as_seen
from pgmulti.writes.statements import audit
from pgmulti.writes.tables import leaves
from pgmulti_rules.facts import Blocker, Location, Write
from pgmulti_rules.profile import Profile


class Assume(enum.Enum):
    """How much is assumed of a table that is in doubt. See `Catalog.as_seen`."""

    NOTHING = enum.auto()
    WHAT_WAS_SEEN = enum.auto()
    GUESSES = enum.auto()


class State(NamedTuple):
    """The verdict of each leaf by its id, and the rule and the place of each reason."""

    leaves: dict[Id, str]
    blocked: set[Id]
    reasons: set[tuple[str, Location | None]]

    @property
    def is_in_doubt(self) -> bool:
        return "unknown" in self.leaves.values()


class States(NamedTuple):
    """Judges a COPY that omits every column with a default. With `partitions`, the other leaves are left out."""

    catalog: Catalog
    profile: Profile
    assume: Assume = Assume.NOTHING

    def audit(self, table: o.Relation, partitions: list[o.Relation] | None = None) -> Write:
        write = audit(self.catalog, table, partitions)
        if self.assume is Assume.NOTHING:
            return write
        return as_seen(self.catalog, write, with_guesses=self.assume is Assume.GUESSES)

    def of(self, table: o.Relation, partitions: list[o.Relation] | None = None) -> State:
        write = self.audit(table, partitions)._replace(wants_advice=False)
        ids = [leaf.id for leaf in (leaves(self.catalog, table)[0] if partitions is None else partitions)]
        judged = list(leaf_verdicts(write, self.profile))
        verdicts: dict[Id, str] = {
            key: verdict for key, (_, verdict, _) in zip(ids or [table.id], judged, strict=False)
        }
        reasons = {
            (gate.rule.id if gate and isinstance(evidence, Blocker) else getattr(evidence, "rule", ""), evidence.at)
            for _, _, answers in judged
            for gate, evidence in answers
        }
        return State(verdicts, {key for key, verdict in verdicts.items() if verdict == "single"}, reasons)
