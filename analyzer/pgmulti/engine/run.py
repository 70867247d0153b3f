"""One run over scripts: the catalog that they build, and what is found in each."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.engine import findings
from pgmulti.engine.cost import Costs
from pgmulti.engine.inputs import Files, run_source, starting_state
from pgmulti.engine.judge import judge
from pgmulti.engine.lints.loads import Loads
from pgmulti.engine.lints.lost_batching import LostBatching
from pgmulti.engine.lints.rewrites import Rewrites
from pgmulti.engine.lints.suppressions import unsuppressed
from pgmulti.engine.results import Diagnostic, Table, Write
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Observer, Step
from pgmulti.source.files import Source
from pgmulti.source.remarks import Remarks
from pgmulti.writes.statements import audit, salvaged_writes, writes_of
from pgmulti.writes.tables import is_loadable
from pgmulti_rules import facts
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile


class Options(NamedTuple):
    profile: Profile
    settings: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    single_transaction: bool = False
    bulk_loaded: tuple[str, ...] = ()
    rows: int | None = None
    row_bytes: int | None = None


class Checked(NamedTuple):
    writes: list[Write]
    diagnostics: list[Diagnostic]


class Run:
    """Every `catalog.mark()` taken between scripts stays good for an undo, until the caller forgets it."""

    def __init__(self, schema: Files, options: Options) -> None:
        self.options = options
        self._cluster = starting_state(schema, options.profile, options.settings, options.variables)
        self._cluster.keep_history = True
        self.catalog = self._cluster.catalog
        self.costs = Costs(self.catalog, options.rows, options.row_bytes)

    def replay(self, source: Source) -> list[Diagnostic]:
        """Run a script for what it does to the catalog. Only its faults, and what cannot be followed, are reported."""
        steps: list[Problem] = []
        self._run(source, lambda step: steps.append(step) if isinstance(step, Problem) else None)
        return [dataclasses.replace(findings.of_problem(step), script=source.path) for step in dict.fromkeys(steps)]

    def check(self, source: Source) -> Checked:
        """Run a script, judge its writes and lint it."""
        mark, script, remarks = self.catalog.mark(), _Script(self), Remarks()
        self._run(source, script.observe, remarks)
        lost = LostBatching(self.catalog, self.options.profile, self.options.bulk_loaded).since(mark)
        # A COPY's own warning says all that the note on a new table would.
        warned = {write.target for write in script.writes if write.operation == "copy" and write.verdict != "multi"}
        worth_saying = (pair for pair in lost if pair[0].severity != "note" or not warned.issuperset(pair[0].tables))
        found = [*script.found, *script.rewrites.diagnostics(), *script.loads.diagnostics(), *worth_saying]
        found.sort(key=lambda pair: (pair[1].line, pair[1].column) if pair[1].path == source.path else (0, 0))
        kept = dict.fromkeys(unsuppressed(found, remarks.found))
        return Checked(list(script.writes), [dataclasses.replace(each, script=source.path) for each in kept])

    def audit(self) -> Iterator[tuple[Table, list[Diagnostic]]]:
        """For each table as it is now, a COPY that omits every column with a default."""
        for relation in self.catalog.all(o.Relation):
            if is_loadable(self.catalog, relation):
                yield self.audit_table(relation)

    def audit_table(self, relation: o.Relation) -> tuple[Table, list[Diagnostic]]:
        profile, write = self.options.profile, audit(self.catalog, relation)
        judgement, wal = judge(write, profile), self.costs.of_write(write)
        at = judgement.table.origin
        diagnostics = list(findings.of_judgement(judgement, "copy", at, profile.name, wal)) if at else []
        return dataclasses.replace(judgement.table, wal=wal), diagnostics

    def _run(self, source: Source, observer: Observer, remarks: Remarks | None = None) -> None:
        run_source(self._cluster, source, self.options.variables, observer, self.options.single_transaction, remarks)


class _Script:
    """Observes one script. A statement in a loop or a routine may run many times, and is reported once per outcome."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.writes: dict[Write, None] = {}
        # Each finding, with the place of the script's own statement that led to it.
        self.found: dict[tuple[Diagnostic, Location], None] = {}
        self.rewrites = Rewrites(run.catalog)
        self.loads = Loads(run.catalog, run.options.profile)

    def observe(self, step: Step) -> None:
        catalog = self._run.catalog
        if isinstance(step, Problem):
            self.found[findings.of_problem(step), catalog.author.location() if catalog.author else step.at] = None
            return
        for write in writes_of(catalog, step) if isinstance(step, Executed) else salvaged_writes(catalog, step):
            at = step.statement.location()
            anchor = catalog.author.location() if catalog.author and catalog.author is not step.statement else at
            self._judge(write, step, at, anchor)

    def _judge(self, write: facts.Write, step: Step, at: Location, anchor: Location) -> None:
        profile = self._run.options.profile
        judgement, wal = judge(write, profile), self._run.costs.of_write(write)
        self.writes[judgement.as_write(write.operation, at, wal)] = None
        for diagnostic in findings.of_judgement(judgement, write.operation, at, profile.name, wal):
            self.found[diagnostic, anchor] = None
        if isinstance(step, Executed) and write.operation == "rewrite":
            self.rewrites.see(step, write, anchor)
        elif isinstance(step, Executed):
            self.loads.see(step, write, judgement, anchor)
