"""`lost-multi-insert`: the net effect of a file on which tables batch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.cost import relation_wal
from pgmulti.engine.judge import judge
from pgmulti.engine.results import Diagnostic, Reason, Table
from pgmulti.source.statement import Statement
from pgmulti.writes.statements import audit
from pgmulti.writes.tables import is_loadable, leaves
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile
from pgmulti_rules.registry import Severity
from pgmulti_rules.tuples import NamedTuple

RULE = "lost-multi-insert"
_NAMES_SHOWN = 5
# A change to one of these can reach a table that the statement does not name.
_INDIRECT = (o.Function, o.Type, o.Operator, o.Cast, o.Server, o.Schema)


class _State(NamedTuple):
    """A table's audit, with the verdict of each leaf by its id."""

    table: Table
    leaves: dict[Id, str]

    def blocked(self) -> set[Id]:
        return {leaf for leaf, verdict in self.leaves.items() if verdict == "single"}

    def blockers(self) -> set[tuple[str, Location | None]]:
        return {(reason.rule, reason.origin) for reason in self.table.reasons}


class _Loss(NamedTuple):
    relation: o.Relation
    now: _State
    before: _State | None
    culprit: Statement | None


def contains(outer: Location, inner: Location) -> bool:
    start, end = (outer.line, outer.column), (outer.end_line, outer.end_column)
    return outer.path == inner.path and start <= (inner.line, inner.column) < end


def is_bulk_loaded(name: str, patterns: Iterable[str]) -> bool:
    """A pattern without a dot fits the table's name in any schema."""
    return any(fnmatchcase(name if "." in pattern else name.partition(".")[2], pattern) for pattern in patterns)


class LostBatching:
    def __init__(self, catalog: Catalog, profile: Profile, bulk_loaded: tuple[str, ...]) -> None:
        self._catalog = catalog
        self._profile = profile
        self._bulk_loaded = bulk_loaded

    def since(self, mark: int) -> Iterator[tuple[Diagnostic, Location]]:
        """Each finding, with the place of the file's statement that is behind it."""
        changes = self._catalog.changes_since(mark)
        audited = ((table, self._state(table)) for table in self._affected(changes))
        blocked = {table.id: (table, state) for table, state in audited if state.blocked()}
        new = {after.id for before, after in changes if after and not before}
        holders = {(old.owner, old.name): old.id for old, _ in changes if isinstance(old, o.Relation)}
        replacements = {
            key for key, (table, _) in blocked.items() if holders.get((table.owner, table.name), key) != key
        }
        born = (blocked.keys() & new) - replacements
        groups: dict[tuple[Location, str], list[_Loss]] = {}
        for loss in self._losses(mark, [pair for key, pair in blocked.items() if key not in born], replacements):
            if loss.culprit and (kind := _kind(loss)):
                groups.setdefault((loss.culprit.location(), kind), []).append(loss)
        authors = self._catalog.authors_since(mark) if born else {}
        for table, state in (blocked[key] for key in sorted(born)):
            causes = [reason.origin for reason in state.table.reasons if reason.origin]
            places = [author.location() for each in self._parts(table) for author in authors.get(each, ())]
            at = next((place for place in places for cause in causes if contains(place, cause)), None)
            if at or places:
                kind = "unknown" if table.kind == "unseen" else "born"
                groups.setdefault((at or places[0], kind), []).append(_Loss(table, state, None, None))
        for (at, kind), losses in groups.items():
            for is_bulk in (True, False):
                chosen = [
                    loss for loss in losses if is_bulk_loaded(loss.now.table.target, self._bulk_loaded) == is_bulk
                ]
                if chosen:
                    yield self._diagnostic(at, kind, chosen, is_bulk), at

    def _parts(self, table: o.Relation) -> list[Id]:
        members = [member.id for member in self._catalog.family(table)]
        return members + [trigger.id for member in members for trigger in self._catalog.all(o.Trigger, member)]

    def _affected(self, changes: list[tuple[o.Object | None, o.Object | None]]) -> list[o.Relation]:
        catalog = self._catalog
        subjects = [subject for pair in changes for subject in pair if subject]
        ids = {subject.owner if isinstance(subject, o.Trigger) else subject.id for subject in subjects}
        if any(isinstance(subject, _INDIRECT) for subject in subjects):
            # A body in quotes is bound late, so any function may now call any other.
            shared: list[o.Object] = [*catalog.all(o.Function), *catalog.all(o.Type), *catalog.all(o.Server)]
            ids |= {user.id for subject in shared for user in catalog.users(subject.id)}
        relations = filter(None, (catalog.get(o.Relation, each) for each in sorted(ids)))
        roots = {root.id: root for relation in relations for root in list(catalog.partition_ancestry(relation))[-1:]}
        # A table that is attached gets its parent's triggers, and may still be loaded by its own name.
        for before, after in changes:
            if isinstance(before, o.Relation) and isinstance(after, o.Relation) and before.parents != after.parents:
                roots[after.id] = after
        return [root for root in roots.values() if root.is_partition or is_loadable(catalog, root)]

    def _state(self, table: o.Relation) -> _State:
        judged = judge(audit(self._catalog, table), self._profile).table
        ids = [leaf.id for leaf in leaves(self._catalog, table)[0]] or [table.id]
        return _State(
            judged, {each: part.verdict for each, part in zip(ids, judged.partitions or (judged,), strict=True)}
        )

    def _losses(self, mark: int, blocked: list[tuple[o.Relation, _State]], replacements: set[Id]) -> list[_Loss]:
        """Go back through the file. The culprit is the last statement before which today's blockers held less."""
        if not blocked:
            return []
        catalog = self._catalog
        parts = {table.id: set(self._parts(table)) for table, _ in blocked}
        culprits: dict[Id, Statement | None] = {}

        def earlier(table: o.Relation) -> _State | None:
            """A table that took over another's name is that table, to those who load it."""
            found = catalog.named(o.Relation, table.owner, table.name) or catalog.get(o.Relation, table.id)
            return self._state(found) if found else None

        with catalog.rewinding(mark) as statements:
            for author, touched in statements:
                is_indirect = any(isinstance(subject, _INDIRECT) for subject in touched)
                ids = {each for subject in touched for each in (subject.id, subject.owner)}
                for table, now in blocked:
                    if table.id not in culprits and (is_indirect or ids & parts[table.id]):
                        state = earlier(table)
                        takes_name = table.id in replacements and not catalog.named(o.Relation, table.owner, table.name)
                        is_as_now = state and now.blocked() <= state.blocked() and now.blockers() & state.blockers()
                        if takes_name or not is_as_now:
                            culprits[table.id] = author
            return [_Loss(table, now, earlier(table), culprits.get(table.id)) for table, now in blocked]

    def _diagnostic(self, at: Location, kind: str, losses: list[_Loss], is_bulk: bool) -> Diagnostic:
        names = [loss.now.table.target for loss in losses]
        listed = ", ".join(names[:_NAMES_SHOWN]) + (
            f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        )
        partly = "some partitions of " if all(loss.now.table.verdict == "mixed" for loss in losses) else ""
        title = {
            "lost": f"this takes {partly}{listed} off the batched COPY path",
            "born": f"COPY into {partly}the new table {listed} will go row by row",
            "unknown": f"COPY into {partly}{listed} will go row by row; whether it batched before is not known",
        }[kind]
        severities: tuple[Severity, Severity] = ("warning", "error") if kind == "lost" else ("note", "warning")
        causes = tuple(cause for loss in losses for cause in _causes(loss, name_table=len(losses) > 1))
        inner = next((cause.origin for cause in causes if cause.origin and contains(at, cause.origin)), at)
        costs = [wal for loss in losses if (wal := relation_wal(self._catalog, loss.relation))]
        worst = max(costs, key=lambda wal: wal.single_bytes_per_row / wal.multi_bytes_per_row, default=None)
        if worst:
            cost = f"{worst.single_bytes_per_row:,.0f} bytes of WAL a row in place of {worst.multi_bytes_per_row:,.0f}"
            title += f" ({'up to ' if len(costs) > 1 else ''}{cost})"
        return Diagnostic(
            # In a DO block, the inner statement says more.
            location=inner if at.source_line[at.column - 1 :][:2].lower() == "do" else at,
            rule=RULE,
            severity=severities[is_bulk],
            title=title,
            causes=causes,
            tables=tuple(names),
        )


def _kind(loss: _Loss) -> str:
    """Empty where nothing that batched, or may have, is blocked now."""
    if loss.before is None:
        return "born"
    newly = loss.now.blocked() - loss.before.blocked()
    # A leaf that was not there is measured against the table as it was.
    previous = {
        verdict
        for leaf in newly
        for verdict in ([loss.before.leaves[leaf]] if leaf in loss.before.leaves else loss.before.leaves.values())
    }
    return "lost" if "multi" in previous else "unknown" if "unknown" in previous else ""


def _causes(loss: _Loss, name_table: bool) -> Iterator[Reason]:
    old = loss.before.blockers() if loss.before else set()
    blockers = [
        reason
        for part in loss.now.table.partitions or (loss.now.table,)
        if part.verdict == "single"
        for reason in part.reasons
    ]
    name = loss.now.table.target
    for reason in dict.fromkeys([reason for reason in blockers if (reason.rule, reason.origin) not in old] or blockers):
        yield (
            replace(reason, message=f"in {name}, {reason.message}")
            if name_table and name not in reason.message
            else reason
        )
