"""The public entry points."""

import dataclasses
import os
from collections.abc import Iterator, Mapping

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine import findings
from pgmulti.engine.cost import Costs, check_sizes
from pgmulti.engine.inputs import Inputs, choose_profile, list_files, run_source, starting_state
from pgmulti.engine.judge import judge
from pgmulti.engine.results import Diagnostic, Report, Table, Write
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Step
from pgmulti.semantics.unseen import DYNAMIC
from pgmulti.source.placeholders import holes_in
from pgmulti.writes.statements import audit, salvaged_writes, writes_of
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile

_BLOCKED_FIRST = ("single", "mixed", "unknown", "multi")


class _Collector:
    """Observes a run. A statement in a loop or a routine may run many times, and is reported once per outcome."""

    def __init__(self, catalog: Catalog, profile: Profile, costs: Costs, judges_writes: bool) -> None:
        self.writes: dict[Write, None] = {}
        self.tables: dict[Table, None] = {}
        self.diagnostics: dict[Diagnostic, None] = {}
        self._catalog = catalog
        self._profile = profile
        self._costs = costs
        self._judges_writes = judges_writes

    def observe(self, step: Step) -> None:
        if isinstance(step, Problem):
            self.diagnostics[findings.of_problem(step)] = None
        elif self._judges_writes:
            for facts in (
                writes_of(self._catalog, step) if isinstance(step, Executed) else salvaged_writes(self._catalog, step)
            ):
                judgement, at = judge(facts, self._profile), step.statement.location()
                table = judgement.table
                write = Write(
                    location=at,
                    operation=facts.operation,
                    target=table.target,
                    verdict=table.verdict,
                    reasons=table.reasons,
                    partitions=table.partitions,
                    never_batches=judgement.never_batches,
                    hazards=table.hazards,
                    basis=judgement.basis,
                    assumed_gates=judgement.assumed_gates,
                    wal=self._costs.of_write(facts),
                )
                self.writes[write] = None
                self.diagnostics |= dict.fromkeys(
                    findings.of_judgement(judgement, facts.operation, at, self._profile.name, write.wal)
                )

    def audit(self) -> None:
        for relation in _loadable(self._catalog):
            facts = audit(self._catalog, relation)
            judgement, wal = judge(facts, self._profile), self._costs.of_write(facts)
            self.tables[dataclasses.replace(judgement.table, wal=wal)] = None
            if at := judgement.table.origin:
                self.diagnostics |= dict.fromkeys(findings.of_judgement(judgement, "copy", at, self._profile.name, wal))

    def report(self) -> Report:
        tables = sorted(self.tables, key=lambda table: (_BLOCKED_FIRST.index(table.verdict), table.target))
        return Report(
            profile=self._profile.name,
            writes=tuple(self.writes),
            tables=tuple(tables),
            diagnostics=tuple(self.diagnostics),
        )


def _loadable(catalog: Catalog) -> Iterator[o.Relation]:
    """Tables, but not partitions. An unseen one counts once the input has given it a column or a trigger."""
    for relation in catalog.all(o.Relation):
        changed = relation.kind == "unseen" and (relation.columns or catalog.all(o.Trigger, relation.id))
        is_table = changed or relation.kind in ("table", "partitioned", "foreign")
        is_named = relation.owner and not any(hole.startswith(DYNAMIC) for hole in holes_in(relation.name))
        if is_table and is_named and not relation.is_partition:
            yield relation


def _analyze(
    paths: Inputs,
    schema: Inputs,
    profile: str | os.PathLike[str] | None,
    settings: Mapping[str, str] | None,
    variables: Mapping[str, str] | None,
    isolate: bool,
    single_transaction: bool,
    audits: bool,
    rows: int | None = None,
    row_bytes: int | None = None,
) -> Report:
    check_sizes(rows, row_bytes)
    files, schema_files = list_files(paths, holds_pipes=audits), list_files(schema, holds_pipes=True)
    chosen = choose_profile(None if profile is None else os.fspath(profile), schema_files.scripts + files.scripts[:1])
    cluster = starting_state(schema_files, chosen, settings or {}, variables or {})
    cluster.keep_history = isolate
    collector = _Collector(cluster.catalog, chosen, Costs(cluster.catalog, rows, row_bytes), judges_writes=not audits)
    for path in files.unread + schema_files.unread:
        message = "this migration is not SQL and is not read, so the verdicts leave out whatever it changes"
        collector.observe(Problem("not-analyzed", message, Location(path, 1, 1, 1, 1, "")))
    start = cluster.catalog.mark()
    for source in files.scripts:
        run_source(cluster, source, variables or {}, collector.observe, single_transaction)
        if isolate:
            if audits:
                collector.audit()
            cluster.catalog.undo(start)
    if audits and not (isolate and files.scripts):
        collector.audit()
    return collector.report()


def check(
    paths: Inputs,
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
) -> Report:
    """Judge every write in the files, folders or `Source` texts.

    The arguments are the command line's options. Raises InputError where the run cannot go on; a fault in the SQL
    is a diagnostic.
    """
    return _analyze(
        paths,
        schema,
        profile,
        settings,
        variables,
        isolate,
        single_transaction,
        audits=False,
        rows=rows,
        row_bytes=row_bytes,
    )


def tables(
    paths: Inputs = (),
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
) -> Report:
    """Judge, for each table that the input leaves, a COPY that omits every column with a default."""
    return _analyze(
        paths,
        schema,
        profile,
        settings,
        variables,
        isolate,
        single_transaction,
        audits=True,
        rows=rows,
        row_bytes=row_bytes,
    )
