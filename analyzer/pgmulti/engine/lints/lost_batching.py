"""The lint `lost-multi-insert`: finds the tables that COPY batched into before a migration, and does not after it."""

import bisect
import collections
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import judge
from pgmulti.engine.lints.affected import Changes, changed_relations, tables_at_risk, users_of
from pgmulti.engine.lints.copy_state import Assume, State, States
from pgmulti.engine.results import Diagnostic, Reason, Table
from pgmulti.engine.wal.estimate import relation_wal
from pgmulti.source.statement import Statement, contains
from pgmulti.writes.statements import audit
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile
from pgmulti_rules.registry import Severity

RULE = "lost-multi-insert"
_NAMES_SHOWN = 5


class _Loss(NamedTuple):
    """A table that does not batch now, with its state before the migration."""

    relation: o.Relation
    now: Table
    before: State | None


def is_bulk_loaded(name: str, patterns: Iterable[str]) -> bool:
    """A pattern without a dot fits the table's name in any schema."""
    return any(fnmatchcase(name if "." in pattern else name.partition(".")[2], pattern) for pattern in patterns)


class LostBatching(NamedTuple):
    """The lint, for one catalog. With `bulk_loaded`, a loss is more severe where it fits, and a note elsewhere."""

    catalog: Catalog
    profile: Profile
    bulk_loaded: tuple[str, ...]

    def since(self, mark: int) -> Iterator[tuple[Diagnostic, Location]]:
        """The findings on all that has changed since `mark`, each with the place of the file's statement behind it.

        A table that is in doubt, before or after, is compared again with more assumed.
        """
        changes = self.catalog.changes_since(mark)
        tables = tables_at_risk(States(self.catalog, self.profile), changes)
        for assume in Assume:
            if not tables:
                return
            comparison = _Comparison(States(self.catalog, self.profile, assume), self.bulk_loaded)
            yield from comparison.since(mark, changes, tables)
            tables = comparison.in_doubt


class _Comparison:
    """A comparison of tables before and after a migration. `in_doubt` gets those that it cannot decide."""

    def __init__(self, states: States, bulk_loaded: tuple[str, ...]) -> None:
        self._states = states
        self._catalog, self._profile, self._assume = states
        self._bulk_loaded = bulk_loaded
        self.in_doubt: list[o.Relation] = []

    def since(self, mark: int, changes: Changes, tables: list[o.Relation]) -> Iterator[tuple[Diagnostic, Location]]:
        catalog = self._catalog
        audited = [(table, self._states.of(table)) for table in tables]
        blocked = {table.id: (table, state) for table, state in audited if state.blocked}
        new = {after.id for before, after in changes if after and not before}
        old_by_name = {(old.owner, old.name): old.id for old, _ in changes if isinstance(old, o.Relation)}
        replacements = {
            key for key, (table, _) in blocked.items() if old_by_name.get((table.owner, table.name), key) != key
        }
        created = (blocked.keys() & new) - replacements
        earlier_states = self._states_at(mark, [table for key, (table, _) in blocked.items() if key not in created])
        kinds = {key: kind for key, before in earlier_states.items() if (kind := _kind(blocked[key][1], before))}
        if self._assume is Assume.NOTHING:
            # Whether such a table batched before is told by what was seen of it.
            deferred = {key for key, kind in kinds.items() if kind == "unknown"}
            deferred |= {key for key in created if blocked[key][0].kind == "unseen"}
            created, kinds = created - deferred, {key: kind for key, kind in kinds.items() if key not in deferred}
        else:
            deferred = set()
        self.in_doubt = [
            table
            for table, state in audited
            if table.id in deferred or (table.id not in kinds and table.id not in created and state.is_in_doubt)
        ]
        causing = self._causing_statements(mark, [blocked[key] for key in kinds], replacements)
        places = {key: statement.location() for key in kinds if (statement := causing.get(key))}
        parts = {key: self._parts(blocked[key][0]) for key in created}
        authors = catalog.authors_since(mark, [part for each in parts.values() for part in each])
        for key in sorted(created):
            table, state = blocked[key]
            if at := _creating_statement([author for each in parts[key] for author in authors[each]], state):
                places[key], kinds[key] = at, "unknown" if table.kind == "unseen" else "new"
        groups: dict[tuple[Location, str], list[_Loss]] = {}
        for key, at in places.items():
            table = blocked[key][0]
            loss = _Loss(table, judge(self._states.audit(table), self._profile).table, earlier_states.get(key))
            groups.setdefault((at, kinds[key]), []).append(loss)
        for (at, kind), losses in groups.items():
            for is_bulk in (True, False):
                chosen = [loss for loss in losses if is_bulk_loaded(loss.now.target, self._bulk_loaded) == is_bulk]
                if chosen:
                    yield self._diagnostic(mark, at, kind, chosen, is_bulk), at

    def _parts(self, table: o.Relation) -> list[Id]:
        members = [member.id for member in self._catalog.family(table)]
        return members + [trigger.id for member in members for trigger in self._catalog.all(o.Trigger, member)]

    def _earlier(self, table: o.Relation) -> State | None:
        """The state, in the rewound catalog, of the table that had this name: loaders know a table by its name."""
        found = self._catalog.named(o.Relation, table.owner, table.name) or self._catalog.get(o.Relation, table.id)
        return self._states.of(found) if found else None

    def _states_at(self, mark: int, tables: list[o.Relation]) -> dict[Id, State | None]:
        if not tables:
            return {}
        with self._catalog.rewinding(mark) as statements:
            collections.deque(statements, maxlen=0)
            return {table.id: self._earlier(table) for table in tables}

    def _causing_statements(
        self, mark: int, blocked: list[tuple[o.Relation, State]], replacements: set[Id]
    ) -> dict[Id, Statement | None]:
        """For each table, the last statement before which fewer of its present blockers applied."""
        catalog = self._catalog
        by_part: dict[Id, list[int]] = {}
        for position, (table, _) in enumerate(blocked):
            for part in self._parts(table):
                by_part.setdefault(part, []).append(position)
        causing: dict[Id, Statement | None] = {}
        with catalog.rewinding(mark) as statements:
            while len(causing) < len(blocked) and (step := next(statements, None)):
                author, touched = step
                ids = changed_relations(touched) | users_of(catalog, touched) | {subject.owner for subject in touched}
                for table, now in (blocked[position] for each in ids for position in by_part.get(each, ())):
                    if table.id not in causing:
                        state = self._earlier(table)
                        takes_name = table.id in replacements and not catalog.named(o.Relation, table.owner, table.name)
                        if takes_name or not (state and now.blocked <= state.blocked and now.reasons & state.reasons):
                            causing[table.id] = author
        return causing

    def _diagnostic(self, mark: int, at: Location, kind: str, losses: list[_Loss], is_bulk: bool) -> Diagnostic:
        names = [loss.now.target for loss in losses]
        listed = ", ".join(names[:_NAMES_SHOWN]) + (
            f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        )
        partly = "some partitions of " if all(loss.now.verdict == "mixed" for loss in losses) else ""
        title = f"this takes {partly}{listed} off the batched COPY path"
        if kind == "new":
            title = f"COPY into {partly}the new table {listed} will go row by row"
        severities: tuple[Severity, Severity] = ("note", "warning") if kind == "new" else ("warning", "error")
        severity = "note" if self._bulk_loaded and not is_bulk else severities[is_bulk]
        causes = tuple(cause for loss in losses for cause in _causes(loss, name_table=len(losses) > 1))
        inner = next((cause.origin for cause in causes if cause.origin and contains(at, cause.origin)), at)
        costs = [wal for loss in losses if (wal := relation_wal(self._catalog, loss.relation))]
        if self._assume is not Assume.NOTHING:
            title += f", assuming that {self._assumption(mark, losses[0].relation)}"
        return Diagnostic(
            # In a DO block, the inner statement says more.
            location=inner if at.source_line[at.column - 1 :][:2].lower() == "do" else at,
            rule=RULE,
            severity=severity,
            title=title,
            causes=causes,
            tables=tuple(names),
            wal=max(costs, key=lambda wal: wal.saving_share, default=None),
        )

    def _assumption(self, mark: int, table: o.Relation) -> str:
        if self._assume is Assume.GUESSES:
            return "the name that is only known at run time is one of these"
        if doubt := self._first_doubt(table):
            return f"all the SQL that was read runs, and no other, since {doubt}"
        with self._catalog.rewinding(mark) as statements:
            collections.deque(statements, maxlen=0)
            earlier = self._catalog.named(o.Relation, table.owner, table.name) or self._catalog.get(
                o.Relation, table.id
            )
            doubt = self._first_doubt(earlier) if earlier else table.doubt and table.doubt.message
        return f"it batched before, since {doubt}" if doubt else "it batched before"

    def _first_doubt(self, table: o.Relation) -> str | None:
        judgement = judge(audit(self._catalog, table), self._profile)
        return next((each.reason.message for each in judgement.avoidable if each.is_doubt), None)


def _creating_statement(authors: list[Statement], state: State) -> Location | None:
    """Where to report a new table: the first statement with one of the causes in it, or else the first of all."""
    causes = sorted(origin for _, origin in state.reasons if origin)
    for place in (author.location() for author in authors):
        position = bisect.bisect_left(causes, place[:3])
        if position < len(causes) and contains(place, causes[position]):
            return place
    return authors[0].location() if authors else None


def _kind(now: State, before: State | None) -> str:
    """Whether the table is new, has lost batching, or may have. Empty if no leaf that batched is blocked now."""
    if before is None:
        return "new"
    newly = now.blocked - before.blocked
    # A leaf that was not there is measured against the table as it was.
    previous = {before.leaves[leaf] for leaf in newly if leaf in before.leaves}
    if not newly <= before.leaves.keys():
        previous.update(before.leaves.values())
    return "lost" if "multi" in previous else "unknown" if "unknown" in previous else ""


def _causes(loss: _Loss, name_table: bool) -> Iterator[Reason]:
    old = loss.before.reasons if loss.before else set()
    blockers = [
        reason for part in loss.now.partitions or (loss.now,) if part.verdict == "single" for reason in part.reasons
    ]
    name = loss.now.target
    for reason in dict.fromkeys([reason for reason in blockers if (reason.rule, reason.origin) not in old] or blockers):
        yield (
            replace(reason, message=f"in {name}, {reason.message}")
            if name_table and name not in reason.message
            else reason
        )
