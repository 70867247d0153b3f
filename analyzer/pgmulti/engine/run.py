"""One run over scripts: the catalog that they build, and what is found in each."""

import functools
import os
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.engine import findings
from pgmulti.engine.assumed_blockers import judge_in_doubt
from pgmulti.engine.inputs import Files, run_source
from pgmulti.engine.lints.lost_batching import LostBatching
from pgmulti.engine.lints.suppressions import unsuppressed
from pgmulti.engine.results import Diagnostic, Table, Write
from pgmulti.engine.script_check import ScriptCheck, Sink, WriteList
from pgmulti.engine.starting_state import run_schema
from pgmulti.engine.wal.estimate import Costs
from pgmulti.replay.draft import Problem
from pgmulti.replay.session import Cluster
from pgmulti.replay.steps import Observer
from pgmulti.source.directives import Directive, Directives
from pgmulti.source.events import Event
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from pgmulti.syntax.limits import deep_stack
from pgmulti.writes.statements import audit
from pgmulti.writes.tables import is_loadable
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
    """Every `catalog.mark()` taken between scripts stays good for an undo, until the caller forgets it.

    `missed` says what could not be read in the schema.
    """

    def __init__(self, schema: Files, options: Options) -> None:
        self.options = options
        self._cluster = Cluster(options.profile, options.settings)
        self.missed = self.extend_schema(schema.scripts)
        self._cluster.keep_history = True
        self.catalog = self._cluster.catalog
        self.costs = Costs(self.catalog, options.rows, options.row_bytes)

    def extend_schema(self, scripts: list[Source]) -> list[Diagnostic]:
        """Run scripts of the starting state. Returns what could not be read in them."""
        return run_schema(self._cluster, scripts, self.options.variables)

    def replay(self, source: Source) -> list[Diagnostic]:
        """Run a script for what it does to the catalog. Only its faults, and what cannot be followed, are reported."""
        steps: list[Problem] = []
        self._run(source, lambda step: steps.append(step) if isinstance(step, Problem) else None)
        return [replace(findings.of_problem(step), script=source.path) for step in dict.fromkeys(steps)]

    def check(self, source: Source) -> Checked:
        """Run a script, judge its writes and lint it."""
        found = WriteList()
        diagnostics = self.check_each(source, Sink(found.add))
        return Checked(list(found.writes), diagnostics)

    @deep_stack()
    def check_each(self, source: Source, sink: Sink) -> list[Diagnostic]:
        """As `check`, but no write is kept. One in a loop or a routine is handed over each time that it runs."""
        mark, script = self.catalog.mark(), ScriptCheck(self.catalog, self.options.profile, self.costs, sink)
        self._run(source, script.observe, script.directives)
        return self._lint(source, script, mark, script.directives.found)

    @deep_stack()
    def check_included(self, source: Source, included: Container[str], sink: Sink) -> list[Diagnostic]:
        """Run a script, and check only the `included` files, by their real paths, each as a migration of its own."""
        variables, directives = self.options.variables, Directives()
        real_path = functools.cache(os.path.realpath)
        statements = (event for event in read_script(source, variables) if isinstance(event, Statement))
        ends = {real_path(statement.path): count for count, statement in enumerate(statements, 1)}
        found: list[Diagnostic] = []
        script: ScriptCheck | None = None

        def events() -> Iterator[Event]:
            nonlocal script
            count = mark = end = 0
            for event in read_script(source, variables, directives=directives):
                count += isinstance(event, Statement)
                if script is None and isinstance(event, Statement) and real_path(event.path) in included:
                    mark, end = self.catalog.mark(), ends[real_path(event.path)]
                    script = ScriptCheck(self.catalog, self.options.profile, self.costs, sink._replace(repeats=None))
                yield event
                if script and count == end:
                    assert isinstance(event, Statement)
                    own = [directive for directive in directives.found if directive.at.path == event.path]
                    found.extend(self._lint(source, script, mark, own))
                    script = None

        self._cluster.run(events(), lambda step: script.observe(step) if script else None, in_step=True)
        return found

    def _lint(self, source: Source, script: ScriptCheck, mark: int, directives: list[Directive]) -> list[Diagnostic]:
        lost = LostBatching(self.catalog, self.options.profile, self.options.bulk_loaded).since(mark)
        # A COPY's own warning says all that the note on a new table would.
        warned = script.slow_copies
        worth_saying = (pair for pair in lost if pair[0].severity != "note" or not warned.issuperset(pair[0].tables))
        found = [*script.diagnostics(), *worth_saying]
        found.sort(key=lambda pair: pair[1][1:3] if pair[1].path == source.path else (0, 0))
        return [replace(each, script=source.path) for each in dict.fromkeys(unsuppressed(found, directives))]

    def audit(self) -> Iterator[tuple[Table, list[Diagnostic]]]:
        """For each table as it is now, a COPY that omits every column with a default."""
        for relation in self.catalog.all(o.Relation):
            if is_loadable(self.catalog, relation):
                yield self.audit_table(relation)

    @deep_stack()
    def audit_table(self, relation: o.Relation) -> tuple[Table, list[Diagnostic]]:
        profile, write = self.options.profile, audit(self.catalog, relation)
        judgement, wal = judge_in_doubt(self.catalog, write, profile), self.costs.of_write(write)
        at = judgement.table.origin
        diagnostics = list(findings.of_judgement(judgement, "copy", at, profile.name, wal)) if at else []
        return replace(judgement.table, wal=wal), diagnostics

    def _run(self, source: Source, observer: Observer, directives: Directives | None = None) -> None:
        run_source(self._cluster, source, self.options.variables, observer, self.options.single_transaction, directives)
