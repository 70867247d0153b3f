"""`tables`: for each table, the verdict on a COPY that omits every column with a default."""

from dataclasses import replace

from pgmulti.catalog import objects as o
from pgmulti.engine import findings
from pgmulti.engine.assumed_blockers import judge_in_doubt
from pgmulti.engine.direct_copy import with_direct_copy
from pgmulti.engine.inputs import Progress
from pgmulti.engine.lints.lost_batching import is_bulk_loaded
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Project
from pgmulti.engine.results import Diagnostic, Table
from pgmulti.engine.run import Observer, Run, notes_on_unread
from pgmulti.engine.table_entries import Listed, TablesReport, in_order, row_count, shared_causes
from pgmulti.replay.draft import Problem
from pgmulti.syntax.stack import with_deep_stack
from pgmulti.writes.statements import audit
from pgmulti.writes.tables import is_loadable


class _Audit(Observer):
    """The observer that collects the scripts' faults and, under --isolate, judges the tables that each leaves."""

    def __init__(self, run: Run, isolate: bool, uses_cache: bool) -> None:
        self.results_kind = "tables" if uses_cache else ""
        self.faults: list[Diagnostic] = []
        self.tables: dict[Listed, list[Diagnostic]] = {}
        self._run = run
        self._isolate = isolate
        self._faults_taken = 0

    def take_results(self) -> list[Diagnostic]:
        new, self._faults_taken = self.faults[self._faults_taken :], len(self.faults)
        return new

    def restore_results(self, results: list[Diagnostic]) -> bool:
        self.faults += results
        self._faults_taken = len(self.faults)
        return True

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        if script.is_starting_state:
            self.faults += notes_on_unread(script, problems)
        else:
            self.faults += (replace(findings.of_problem(each), script=script.source.path) for each in problems)
        if self._isolate and not script.is_schema:
            self.judge_tables()

    def judge_tables(self) -> None:
        catalog = self._run.catalog
        self.tables.update(_listed(self._run, each) for each in catalog.all(o.Relation) if is_loadable(catalog, each))


def audit_table(run: Run, relation: o.Relation) -> tuple[Table, list[Diagnostic]]:
    listed, diagnostics = _listed(run, relation)
    return listed.table, diagnostics


@with_deep_stack
def _listed(run: Run, relation: o.Relation) -> tuple[Listed, list[Diagnostic]]:
    profile, write = run.options.profile, audit(run.catalog, relation)
    judgement, wal = judge_in_doubt(run.catalog, write, profile), run.costs.of_write(write)
    judgement = with_direct_copy(run.catalog, write, judgement, profile)
    at = judgement.table.origin
    diagnostics = list(findings.of_judgement(judgement, "copy", at, profile.name, wal)) if at else []
    table = replace(judgement.table, wal=wal)
    listed = Listed(
        table,
        is_bulk_loaded(table.target, run.options.bulk_loaded),
        row_count(run.catalog, relation),
        # The advice on partitions would be lost among other tables.
        () if judgement.advice else shared_causes(run.catalog, write, table),
        judgement.advice,
    )
    return listed, diagnostics


def audit_project(project: Project, progress: Progress | None = None) -> TablesReport:
    """The report, before the configured severities are applied."""
    run, isolate = Run(project.options), project.configuration.isolate
    found = _Audit(run, isolate, project.uses_cache)
    run.run_all(project.scripts, found, isolate, progress)
    if not isolate or all(script.is_schema for script in project.scripts):
        found.judge_tables()
    diagnostics = (*project.notes, *found.faults, *(each for own in found.tables.values() for each in own))
    listed = in_order(found.tables)
    return TablesReport(
        profile=run.options.profile.name,
        tables=tuple(each.table for each in listed),
        listed=listed,
        diagnostics=tuple(dict.fromkeys(diagnostics)),
        tools=project.tools,
    )
