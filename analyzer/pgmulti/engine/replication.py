"""`replication`: whether a subscriber batches the tables and the changes that a publisher's scripts send."""

from collections.abc import Mapping
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine import findings
from pgmulti.engine.inputs import Inputs, each_input
from pgmulti.engine.judge import Judgement, judge
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Project, open_project
from pgmulti.engine.results import Diagnostic, Reason, Report, Verdict, Write
from pgmulti.engine.run import Observer, Run, notes_on_unread
from pgmulti.engine.wal.estimate import relation_wal
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Step
from pgmulti.source.errors import InputError
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.writes.replication.facts import received
from pgmulti.writes.replication.publications import Sent, adopt_publications, publications_of, published_tables
from pgmulti.writes.replication.runs import runs_of
from pgmulti.writes.replication.stream import Change, Stream
from pgmulti_rules import facts
from pgmulti_rules.facts import Location, Subscriber
from pgmulti_rules.gates.replication import INTERLEAVED, batched_rows, with_rows_alone
from pgmulti_rules.profile import Profile

_RESOLUTIONS = ("error", "apply_remote", "keep_local", "last_update_wins", "first_update_wins")


class JudgedRun(NamedTuple):
    """The verdict on consecutive inserts into one table. `batched` counts the rows that share a batch, if known."""

    run: facts.Run
    verdict: Verdict
    batched: int | None
    reasons: tuple[Reason, ...]


class Replication(NamedTuple):
    """The whole result of `replication`. `early` counts the statements that wrote before there was a publication."""

    report: Report
    runs: tuple[JudgedRun, ...]
    publications: tuple[str, ...]
    early: int


def _subscriber_settings(settings: Mapping[str, str]) -> Subscriber:
    given, default = {name.lower(): value for name, value in settings.items()}, Subscriber()
    text = given.get("pglogical.batch_inserts", str(default.batch_inserts))
    batches = parse_boolean(text)
    if batches is None:
        raise InputError(f'pglogical.batch_inserts: "{text}" is not valid; choose from on, off')
    resolution = given.get("pglogical.conflict_resolution", default.conflict_resolution)
    if resolution.lower() not in _RESOLUTIONS:
        choices = ", ".join(_RESOLUTIONS)
        raise InputError(f'pglogical.conflict_resolution: "{resolution}" is not valid; choose from {choices}')
    return Subscriber(batches, resolution.lower())


class _Replay(Observer):
    """The observer that collects notes on the unread parts of the scripts that are not reported on."""

    def __init__(self) -> None:
        self.notes: list[Diagnostic] = []

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        if not script.is_reported:
            self.notes += notes_on_unread(script, problems)


class _Publisher(_Replay):
    """The observer that keeps what the publisher's scripts send."""

    def __init__(self, catalog: Catalog, subscriber: Catalog, project: Project) -> None:
        super().__init__()
        self.catalog = catalog
        self.stream = Stream(catalog, frozenset(map(subscriber.qualified, subscriber.all(o.Relation))))
        adopt_publications(catalog, subscriber, {source.path for source in project.sources})
        self._subscriber = subscriber
        self._has_published = bool(publications_of(catalog))

    def step(self, step: Step) -> None:
        if isinstance(step, Problem):
            self.stream.problems.append(step)
        elif isinstance(step, Executed):
            self.stream.observe(step)

    def sent(self) -> tuple[list[Change], list[Sent], int]:
        """The changes, the tables, and the number of statements that came too early."""
        changes, publications = self.stream.committed(), publications_of(self.catalog)
        if self._has_published or publications or not all(change.is_early for change in changes):
            tables = list(published_tables(self.catalog, self._subscriber, publications))
            early = {change.at for change in changes if change.is_early}
            return [change for change in changes if not change.is_early], tables, len(early)
        # With no publication at any time, every table counts as published from the start.
        return changes, list(published_tables(self.catalog, self._subscriber, None)), 0


def _judge_run(run: facts.Run, write: facts.Write, of_table: Judgement, profile: Profile) -> JudgedRun:
    """The table's gates are judged once, and only the gate on runs for each run."""
    verdict, reasons = of_table.table.verdict, of_table.table.reasons
    gates = tuple(gate for gate in profile.gates["apply"] if gate.rule.id == INTERLEAVED)
    if gates and verdict != "single" and not write.doubt:
        alone = profile._replace(gates={"apply": gates}, cautions={"apply": ()})
        own = judge(facts.Write("apply", write.target, runs=(run,)), alone).table
        if own.verdict != "multi":
            verdict, reasons = own.verdict, own.reasons
    if verdict == "single":
        return JudgedRun(run, verdict, 0, reasons)
    is_counted = verdict == "multi" and run.is_exact and gates
    return JudgedRun(run, verdict, batched_rows(run) if is_counted else None, reasons)


def _runs(changes: list[Change], profile: Profile) -> list[facts.Run]:
    runs = list(runs_of(changes))
    for gate in profile.gates["apply"]:
        if gate.rule.id == INTERLEAVED:
            runs = list(with_rows_alone(runs, gate.parameters))
    return runs


def replication(project: Project, subscriber_schema: Inputs) -> Replication:
    """The project is the publisher. The subscriber has its settings and variables, and the profile is for both."""
    configuration = project.configuration
    subscription = open_project(configuration._replace(paths=(), schema=()), schema=each_input(subscriber_schema))
    chosen, options = subscription.options.profile, _subscriber_settings(configuration.settings)
    subscriber_run, publisher_run, replay = (
        Run(subscription.options),
        Run(subscription.options),
        _Replay(),
    )
    subscriber_run.run_all(subscription.scripts, replay)
    subscriber = subscriber_run.catalog
    publisher = _Publisher(publisher_run.catalog, subscriber, project)
    publisher_run.run_all(project.scripts, publisher)
    changes, published, early = publisher.sent()

    runs = _runs(changes, chosen)
    runs_by_table: dict[str, list[facts.Run]] = {}
    for run in runs:
        runs_by_table.setdefault(run.table, []).append(run)
    # A table that was dropped or unpublished later on shows only in its changes.
    tables = {change.sent.table.qualified: change.sent._replace(at=change.sent.at or change.at) for change in changes}
    tables |= {sent.table.qualified: sent for sent in published}

    writes: list[Write] = []
    diagnostics = [*subscription.notes, *replay.notes, *publisher.notes]
    diagnostics += map(findings.of_problem, publisher.stream.problems)
    judged_runs: dict[facts.Run, JudgedRun] = {}
    nowhere = Location(next((each.source.path for each in project.scripts if each.is_reported), ""), 1, 1, 1, 1, "")
    for name, sent in sorted(tables.items()):
        own_runs = tuple(runs_by_table.get(name, ()))
        published_at = sent.at or nowhere
        operations = [(received(subscriber, "table-sync", sent), published_at)]
        if own_runs or "insert" in sent.actions:
            write = received(subscriber, "apply", sent)._replace(subscriber=options)
            of_table = judge(write, chosen)
            judged_runs |= {run: _judge_run(run, write, of_table, chosen) for run in own_runs}
            operations.append((write._replace(runs=own_runs), own_runs[0].at if own_runs else published_at))
        for write, at in operations:
            judgement = judge(write, chosen)
            table = subscriber.get(o.Relation, write.target_id)
            wal = table and relation_wal(subscriber, table, origin=write.operation == "apply")
            writes.append(judgement.as_write(write.operation, at, wal))
            diagnostics += findings.of_judgement(judgement, write.operation, at, chosen.name)
    report = Report(profile=chosen.name, writes=tuple(writes), diagnostics=tuple(dict.fromkeys(diagnostics)))
    names = tuple(publication.name for publication in publications_of(publisher.catalog))
    return Replication(configuration.apply_to(report), tuple(judged_runs[run] for run in runs), names, early)
