"""Judges the writes of one script as it runs."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pgmulti.catalog.store import Catalog
from pgmulti.engine import findings
from pgmulti.engine.assumed_blockers import judge_in_doubt
from pgmulti.engine.direct_copy import with_direct_copy
from pgmulti.engine.judge import Judgement, has_no_local_path
from pgmulti.engine.lints.loads import Loads
from pgmulti.engine.lints.rewrites import Rewrites
from pgmulti.engine.one_row import is_one_row
from pgmulti.engine.repeats import Repeats
from pgmulti.engine.results import Diagnostic, Reason, Write
from pgmulti.engine.wal.estimate import Costs
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Step
from pgmulti.source.directives import Directives
from pgmulti.syntax.expressions import Constant, Modify
from pgmulti.syntax.parser import Unparsed
from pgmulti.syntax.statements import Copy
from pgmulti.writes.row_counts import copied_rows
from pgmulti.writes.statements import salvaged_writes, writes_of
from pgmulti_rules import facts
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile

# Takes a write and its place. Its own `location` may be that of an earlier statement of the same shape.
OnWrite = Callable[[Write, Location], object]
# An outcome holds its statement, so these bound the memory that a dump takes.
_MOST_SHAPES = 1024
_LONGEST_KEPT = 4000


class Sink(NamedTuple):
    """Where judged writes go. Without `with_wal`, only those that a diagnostic is about get their WAL figures."""

    on_write: OnWrite
    with_wal: bool = True
    repeats: Repeats | None = None


class WriteList:
    """A list that keeps each write once, though a loop or a routine may run it many times."""

    def __init__(self) -> None:
        self.writes: dict[Write, None] = {}

    def add(self, write: Write, at: Location) -> None:
        self.writes[write if write.location is at else replace(write, location=at)] = None


class _Outcome(NamedTuple):
    """A judged write. With `cites_itself`, a reason points at the statement, as it does for an undefined table."""

    facts: facts.Write
    judgement: Judgement
    write: Write
    diagnostics: tuple[Diagnostic, ...]
    cites_itself: bool


class ScriptCheck:
    """Judges one migration's writes. `slow_copies` are the targets of the COPYs that do not batch, or may not."""

    def __init__(self, catalog: Catalog, profile: Profile, costs: Costs, sink: Sink, directives: Directives) -> None:
        self._directives = directives
        self.slow_copies: set[str] = set()
        self._catalog = catalog
        self._profile = profile
        self._costs = costs
        self._on_write, self._with_wal, self._repeats = sink
        self._found: dict[tuple[Diagnostic, Location], None] = {}
        self._rewrites = Rewrites(catalog)
        self._loads = Loads(catalog, profile)
        # By the identities of a shape and, where its NULLs count, of the node, which the step keeps alive.
        self._shapes: dict[tuple[int, int | None], tuple[Executed, list[_Outcome]]] = {}
        self._copies: dict[object, _Outcome] = {}
        self._revision = -1

    def diagnostics(self) -> Iterator[tuple[Diagnostic, Location]]:
        """Each finding once, with the place of the script's own statement that led to it."""
        yield from self._found
        yield from self._rewrites.diagnostics()
        yield from self._loads.diagnostics()

    def observe(self, step: Step) -> None:
        catalog = self._catalog
        if isinstance(step, Executed):
            if step.shape:
                self._judge_by_shape(step)
            elif type(step.node) is Copy and not step.node.where:
                self._judge_copy(step, step.node)
            else:
                warned = self._rewrites.see(step) if step.rewrites else set()
                self._judge(step, writes_of(catalog, step), warned)
        elif isinstance(step, Problem):
            self._found[findings.of_problem(step), catalog.author.location() if catalog.author else step.at] = None
        else:
            self._judge(step, salvaged_writes(catalog, step))

    def _judge(
        self,
        step: Executed | Unparsed,
        writes: Iterable[facts.Write],
        warned: Container[str] = (),
        known: Judgement | None = None,
    ) -> list[_Outcome]:
        """Judges a statement's writes. `warned` are the ids of the tables whose rewrite has a warning already."""
        catalog, profile, author, outcomes = self._catalog, self._profile, self._catalog.author, []
        for write in writes:
            at = step.statement.location()
            judgement = known or with_direct_copy(catalog, write, judge_in_doubt(catalog, write, profile), profile)
            if judgement.avoidable and _is_one_unbatched_row(step, write, profile):
                # No answer to the doubt would save anything.
                judgement = judgement._replace(avoidable=tuple(f for f in judgement.avoidable if not f.is_doubt))
            wal = self._costs.of_write(write) if self._needs_wal(judgement) else None
            diagnostics = tuple(findings.of_judgement(judgement, write.operation, at, profile.name, wal))
            if write.target_id in warned:
                diagnostics = tuple(each for each in diagnostics if each.severity != "note")
            cites_itself = any(reason.origin == at for reason in judgement.table.reasons)
            judged = judgement.as_write(write.operation, at, wal)
            if is_one_row(write):
                judged = replace(judged, one_row=True)
            outcome = _Outcome(write, judgement, judged, diagnostics, cites_itself)
            outcomes.append(outcome)
            anchor = author.location() if author and author is not step.statement else at
            self._on_write(outcome.write, at)
            for diagnostic in diagnostics:
                if anchor is not at or not self._is_counted(diagnostic, at):
                    self._found[diagnostic, anchor] = None
            if write.operation == "copy" and outcome.write.verdict != "multi":
                self.slow_copies.add(outcome.write.target)
            if isinstance(step, Executed) and write.operation != "rewrite":
                self._loads.see(step, write, judgement, anchor)
        return outcomes

    def _is_counted(self, diagnostic: Diagnostic, at: Location) -> bool:
        """One that a comment may silence is always kept."""
        return bool(self._repeats and at not in self._directives.covered and self._repeats.takes(diagnostic))

    def _needs_wal(self, judgement: Judgement) -> bool:
        return self._with_wal or any(finding.blocks for finding in judgement.avoidable)

    def _forget_if_stale(self) -> None:
        if self._revision != self._catalog.revision or len(self._shapes) + len(self._copies) > _MOST_SHAPES:
            self._revision, self._shapes, self._copies = self._catalog.revision, {}, {}

    def _judge_copy(self, step: Executed, node: Copy) -> None:
        """`pg_dump --load-via-partition-root` repeats one COPY for each partition, and each COPY may reach them all."""
        self._forget_if_stale()
        rows = copied_rows(step, node)
        key = step.statement.text, step.statement.edits, None if rows is None else min(rows, 2)
        if known := self._copies.get(key):
            self._judge(step, [known.facts._replace(rows=rows)], known=known.judgement)
            return
        for outcome in self._judge(step, writes_of(self._catalog, step)):
            if outcome.facts.leaves and not outcome.cites_itself:
                self._copies[key] = outcome

    def _judge_by_shape(self, step: Executed) -> None:
        """While the catalog stays as it is, statements of one shape differ only in their places."""
        self._forget_if_stale()
        known = self._shapes.get((id(step.shape), None)) or self._shapes.get((id(step.shape), id(step.node)))
        if known is None:
            outcomes = self._judge(step, writes_of(self._catalog, step))
            if len(step.statement.text) < _LONGEST_KEPT:
                do_nulls_count = any(self._needs_wal(outcome.judgement) for outcome in outcomes)
                self._shapes[id(step.shape), id(step.node) if do_nulls_count else None] = step, outcomes
            return
        at = step.statement.location()
        for given, judgement, write, diagnostics, cites_itself in known[1]:
            self._on_write(
                replace(write, reasons=_moved(write.reasons, write.location, at)) if cites_itself else write, at
            )
            for each in diagnostics:
                if each.path != at.path or not self._is_counted(each, at):
                    causes = _moved(each.causes, write.location, at) if cites_itself else each.causes
                    self._found[replace(each, location=at, causes=causes), at] = None
            if not given.single_row:
                self._loads.see(step, given, judgement, at)


def _is_one_unbatched_row(step: Executed | Unparsed, write: facts.Write, profile: Profile) -> bool:
    """Whether this is a one-row INSERT of a kind that the profile never batches."""
    if write.operation != "insert":
        return False
    # Of a write into an undefined table, only the statement is known.
    node = step.node if isinstance(step, Executed) and write.target.kind == "unseen" else None
    if isinstance(node, Modify) and not node.common_tables:
        query = node.query
        constants = query.outputs and not query.sources and all(type(each.value) is Constant for each in query.outputs)
        write = write._replace(rows=len(query.rows) or (1 if constants else None), from_values=bool(query.rows))
    return (write.single_row or write.rows == 1) and has_no_local_path(write, profile)


def _moved(reasons: tuple[Reason, ...], old: Location, new: Location) -> tuple[Reason, ...]:
    return tuple([replace(reason, origin=new) if reason.origin == old else reason for reason in reasons])
