"""`coverage`: which of a profile's gates (its conditions for batching) and hazards some scripts test."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pgmulti.engine import findings
from pgmulti.engine.judge import judge
from pgmulti.engine.one_row import is_one_row
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options, Project
from pgmulti.engine.results import Diagnostic
from pgmulti.engine.run import Migration, Observer, Run, notes_on_unread
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Executed, Step
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source
from pgmulti.writes.statements import writes_of
from pgmulti_rules import facts
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.coverage_cases import candidates
from pgmulti_rules.facts import Location, Operation
from pgmulti_rules.gates.replication import NOT_OF_THE_TABLE
from pgmulti_rules.gates.statements import NO_PATH
from pgmulti_rules.profile import Gate, Profile, extension_gates, load_profile

Status = Literal["alone", "beside", "never"]
_REPLICATED = ("table-sync", "apply")
# A subscriber runs these checks of COPY's too, but never has what they look for.
_NEVER_REPLICATED = {"instead-of-trigger": "refuses to write to a view", "volatile-where": "has no WHERE clause"}
# Until a profile declares an access method, all that its gate can do is to make the verdict unknown.
_DOUBTS = {"access-method": "unknown-access-method"}
_NO_CASE = "no statement of this operation is known to reach it under this profile"
_BY_REPLICATION = "only `pgmulti replication` reaches it"
_UNDECLARED = "its verdict is unknown until the profile lists the access method under `falls-back`"


class Case(NamedTuple):
    """A script that reaches a gate. `note` says why there is none, or why the gate is not alone in it."""

    sql: str
    alone: bool
    note: str = ""


class GateCoverage(NamedTuple):
    """Where a gate blocked a write, alone or beside the rules in `companions`. An untested gate has a `case`.

    `is_changed` says that the profile's release does not have the gate in this form, or not the path that it guards.
    """

    operation: Operation
    gate: Gate
    alone: tuple[Location, ...]
    beside: tuple[Location, ...]
    companions: tuple[str, ...]
    case: Case | None
    is_changed: bool

    @property
    def status(self) -> Status:
        if self.alone:
            return "alone"
        return "beside" if self.beside else "never"


class Reach(NamedTuple):
    """The writes that have a hazard, or that batch because a gate is removed. With none, there is a `case`."""

    operation: Operation
    gate: Gate
    places: tuple[Location, ...]
    case: Case | None
    is_changed: bool = True

    @property
    def status(self) -> Literal["reached", "never"]:
        return "reached" if self.places else "never"


class Coverage(NamedTuple):
    """The whole result of `coverage`. `removed` are the gates of `release` that the profile does not have."""

    profile: str
    writes: int
    gates: tuple[GateCoverage, ...]
    errors: tuple[Diagnostic, ...]
    release: str
    hazards: tuple[Reach, ...]
    removed: tuple[Reach, ...]
    one_row_writes: int

    def of_changes(self) -> "Coverage":
        """Only what the profile changes in its release. If that is nothing, as for a release, everything."""
        gates = tuple(each for each in self.gates if each.is_changed)
        hazards = tuple(each for each in self.hazards if each.is_changed)
        return self._replace(gates=gates, hazards=hazards) if gates or hazards or self.removed else self


class _Hit(NamedTuple):
    """A write that the gate at `position` in the profile blocks. The rules in `companions` would block it anyway."""

    operation: Operation
    position: int
    at: Location
    companions: tuple[str, ...]


def _rules_against(write: facts.Write, profile: Profile, gates: tuple[Gate, ...]) -> tuple[str, ...]:
    """The rules of its reasons, if the profile had only these gates."""
    reduced = profile._replace(gates={write.operation: gates}, cautions={write.operation: ()})
    return tuple(dict.fromkeys(reason.rule for reason in judge(write, reduced).table.reasons))


def _hits(write: facts.Write, at: Location, profile: Profile) -> Iterator[_Hit]:
    """A gate decides alone if the write would batch without it: only then does a test notice its loss.

    Judging again, rather than reading the reasons, also tells apart two gates of one rule.
    """
    gates = profile.gates[write.operation]
    if extension_gates(write) or not _rules_against(write, profile, gates):
        return
    for position, gate in enumerate(gates):
        own = _rules_against(write, profile, (gate,))
        if gate.rule.id in own or _DOUBTS.get(gate.rule.id) in own:
            others = gates[:position] + gates[position + 1 :]
            yield _Hit(write.operation, position, at, _rules_against(write, profile, others))


def _release_of(profile: Profile) -> Profile:
    return load_profile(f"pg{profile.server}")


def _is_new(gate: Gate, in_release: tuple[Gate, ...]) -> bool:
    """How a gate is known, its basis, is no change to the server."""
    return all(gate._replace(basis=other.basis) != other for other in in_release)


def _is_changed(gate: Gate, operation: Operation, profile: Profile, release: Profile) -> bool:
    gates, in_release = profile.gates[operation], release.gates[operation]
    has_new_path = any(each.rule.id == NO_PATH and _is_new(each, gates) for each in in_release)
    return _is_new(gate, in_release) or (has_new_path and gate.tables != "foreign")


def _reached(write: facts.Write, profile: Profile) -> Iterator[str]:
    """The rules of the write's hazards, and of the gates that would block it on the release but do not here."""
    table = judge(write, profile).table
    yield from (hazard.rule for hazard in table.hazards)
    if table.verdict in ("multi", "mixed"):
        yield from (reason.rule for reason in judge(write, _release_of(profile)).table.reasons)


class _Hits(Observer):
    """Runs a project, and collects the gates and hazards that its writes hit."""

    def __init__(self, project: Project) -> None:
        self.hits: dict[_Hit, None] = {}
        self.reached: defaultdict[tuple[Operation, str], dict[Location, None]] = defaultdict(dict)
        self.writes: set[tuple[Location, Operation, str]] = set()
        self.one_row_writes: set[tuple[Location, Operation, str]] = set()
        self.errors: dict[Diagnostic, None] = {}
        self._is_shown = project.configuration.without_excluded()
        self._run = Run(project.options)
        self._run.run_all(project.scripts, self, project.configuration.isolate)

    def migration_starts(self, migration: Migration) -> None:
        self._script = migration.path

    def step(self, step: Step) -> None:
        """A statement that does not parse never gets as far as a gate."""
        at = step.at if isinstance(step, Problem) else step.statement.location()
        if self._is_shown and not self._is_shown(self._script, at.path):
            return
        if isinstance(step, Problem) and RULES[step.rule].severity == "error":
            self.errors[findings.of_problem(step)] = None
        elif isinstance(step, Executed):
            for write in writes_of(self._run.catalog, step):
                key = at, write.operation, write.target.name
                self.writes.add(key)
                if is_one_row(write):
                    self.one_row_writes.add(key)
                self.hits |= dict.fromkeys(_hits(write, at, self._run.options.profile))
                for rule in _reached(write, self._run.options.profile):
                    self.reached[write.operation, rule][at] = None

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        if not script.is_reported or isinstance(script.source, Unread):
            self.errors |= dict.fromkeys(notes_on_unread(script, problems))

    def hits_of(self, operation: Operation, position: int) -> list[_Hit]:
        return [hit for hit in self.hits if (hit.operation, hit.position) == (operation, position)]


def _tried(sql: str, profile: Profile) -> _Hits:
    return _Hits(Project(Configuration(), [Script(Source("case.sql", sql))], Options(profile)))


def _find_case(profile: Profile, operation: Operation, position: int) -> Case:
    """The first candidate that the gate decides alone, or else the one in which it has the fewest companions."""
    gate = profile.gates[operation][position]
    if operation in _REPLICATED:
        if obstacle := _NEVER_REPLICATED.get(gate.rule.id):
            return Case("", False, f"it never decides: a subscriber {obstacle}")
        return Case("", False, _BY_REPLICATION)
    reached: list[tuple[tuple[str, ...], str]] = []
    rejections = []
    for sql in candidates(profile, operation, gate):
        run = _tried(sql, profile)
        rejections.append(next((error.title for error in run.errors), ""))
        if run.errors:
            continue
        for hit in run.hits_of(operation, position):
            if not hit.companions:
                return Case(sql, True, _UNDECLARED if gate.parameters.get("falls-back") == "" else "")
            reached.append((hit.companions, sql))
    if reached:
        companions, sql = min(reached, key=lambda found: len(found[0]))
        return Case(sql, False, f"it cannot stand alone under this profile: it comes with {', '.join(companions)}")
    if rejections and all(rejections):
        return Case("", False, f"this server rejects the case: {rejections[0]}")
    return Case("", False, _NO_CASE)


def _replicated_case(profile: Profile, operation: Operation, gate: Gate) -> Case:
    """A subscriber's write is no statement, so the script has its schema and the publisher's INSERT."""
    causes = [gate]
    if gate.rule.on_fallback:
        listed = gate.parameters.get("after", "")
        causes = [
            each
            for each in profile.gates[operation]
            if each.rule.id not in (*NOT_OF_THE_TABLE, *_NEVER_REPLICATED)
            and (not listed or each.rule.id in listed.split(","))
        ]
    sql = next((sql for cause in causes for sql in candidates(profile, "insert", cause)), "")
    return Case(sql, True, f"{_BY_REPLICATION}; the DDL is the subscriber's") if sql else Case("", False, _NO_CASE)


def _reach(profile: Profile, run: _Hits, operation: Operation, gate: Gate) -> Reach:
    key = operation, gate.rule.id
    if places := tuple(run.reached[key]):
        return Reach(operation, gate, places, None)
    if operation in _REPLICATED:
        return Reach(operation, gate, (), _replicated_case(profile, operation, gate))
    for sql in candidates(profile, operation, gate):
        tried = _tried(sql, profile)
        if tried.reached[key] and not tried.errors:
            return Reach(operation, gate, (), Case(sql, True))
    return Reach(operation, gate, (), Case("", False, _NO_CASE))


def coverage(project: Project) -> Coverage:
    chosen, run = project.options.profile, _Hits(project)
    release = _release_of(chosen)
    covered, hazards, removed = [], [], []
    for operation, gates in chosen.gates.items():
        for position, gate in enumerate(gates):
            hits = run.hits_of(operation, position)
            alone = tuple(dict.fromkeys(hit.at for hit in hits if not hit.companions))
            beside = tuple(dict.fromkeys(hit.at for hit in hits if hit.companions))
            companions = tuple(sorted({rule for hit in hits for rule in hit.companions}))
            case = None if alone else _find_case(chosen, operation, position)
            is_changed = _is_changed(gate, operation, chosen, release)
            covered.append(GateCoverage(operation, gate, alone, beside, companions, case, is_changed))
        for gate in chosen.cautions[operation]:
            if gate.rule.kind == "hazard":
                is_changed = _is_new(gate, release.cautions[operation])
                hazards.append(_reach(chosen, run, operation, gate)._replace(is_changed=is_changed))
        kept = {gate.rule.id for gate in gates}
        for gate in release.gates[operation]:
            if gate.rule.id not in kept:
                removed.append(_reach(chosen, run, operation, gate))
    errors = (*project.notes, *run.errors)
    return Coverage(
        chosen.name,
        len(run.writes),
        tuple(covered),
        errors,
        release.name,
        tuple(hazards),
        tuple(removed),
        len(run.one_row_writes),
    )
