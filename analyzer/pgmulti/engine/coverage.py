"""`coverage`: which of a profile's gates (its conditions for batching) some scripts test."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pgmulti.engine import findings
from pgmulti.engine.judge import judge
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
from pgmulti_rules.profile import Gate, Profile, extension_gates

Status = Literal["alone", "beside", "never"]
_REPLICATED = ("table-sync", "apply")
# A subscriber runs these checks of COPY's too, but never has what they look for.
_NEVER_REPLICATED = {"instead-of-trigger": "refuses to write to a view", "volatile-where": "has no WHERE clause"}
# Until a profile declares an access method, all that its gate can do is to make the verdict unknown.
_DOUBTS = {"access-method": "unknown-access-method"}
_UNDECLARED = "its verdict is unknown until the profile lists the access method under `falls-back`"


class Case(NamedTuple):
    """A script that reaches a gate. `note` says why there is none, or why the gate is not alone in it."""

    sql: str
    alone: bool
    note: str = ""


class GateCoverage(NamedTuple):
    """Where a gate blocked a write, alone or beside the rules in `companions`. An untested gate has a `case`."""

    operation: Operation
    gate: Gate
    alone: tuple[Location, ...]
    beside: tuple[Location, ...]
    companions: tuple[str, ...]
    case: Case | None

    @property
    def status(self) -> Status:
        if self.alone:
            return "alone"
        return "beside" if self.beside else "never"


class Coverage(NamedTuple):
    """The whole result of `coverage`."""

    profile: str
    writes: int
    gates: tuple[GateCoverage, ...]
    errors: tuple[Diagnostic, ...]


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


class _Hits(Observer):
    """Runs a project, and collects the gates that its writes hit."""

    def __init__(self, project: Project) -> None:
        self.hits: dict[_Hit, None] = {}
        self.writes: set[tuple[Location, Operation, str]] = set()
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
                self.writes.add((at, write.operation, write.target.name))
                self.hits |= dict.fromkeys(_hits(write, at, self._run.options.profile))

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        if not script.is_reported or isinstance(script.source, Unread):
            self.errors |= dict.fromkeys(notes_on_unread(script, problems))

    def hits_of(self, operation: Operation, position: int) -> list[_Hit]:
        return [hit for hit in self.hits if (hit.operation, hit.position) == (operation, position)]


def _find_case(profile: Profile, operation: Operation, position: int) -> Case:
    """The first candidate that the gate decides alone, or else the one in which it has the fewest companions."""
    gate = profile.gates[operation][position]
    if operation in _REPLICATED:
        if obstacle := _NEVER_REPLICATED.get(gate.rule.id):
            return Case("", False, f"it never decides: a subscriber {obstacle}")
        return Case("", False, "only `pgmulti replication` reaches it")
    reached: list[tuple[tuple[str, ...], str]] = []
    rejections = []
    for sql in candidates(profile, operation, gate):
        run = _Hits(Project(Configuration(), [Script(Source("case.sql", sql))], Options(profile)))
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
    return Case("", False, "no statement of this operation is known to reach it under this profile")


def coverage(project: Project) -> Coverage:
    chosen, run = project.options.profile, _Hits(project)
    covered = []
    for operation, gates in chosen.gates.items():
        for position, gate in enumerate(gates):
            hits = run.hits_of(operation, position)
            alone = tuple(dict.fromkeys(hit.at for hit in hits if not hit.companions))
            beside = tuple(dict.fromkeys(hit.at for hit in hits if hit.companions))
            companions = tuple(sorted({rule for hit in hits for rule in hit.companions}))
            case = None if alone else _find_case(chosen, operation, position)
            covered.append(GateCoverage(operation, gate, alone, beside, companions, case))
    return Coverage(chosen.name, len(run.writes), tuple(covered), (*project.notes, *run.errors))
