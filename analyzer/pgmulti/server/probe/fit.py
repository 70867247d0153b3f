"""Chooses the gates under which the analyzer's verdicts on the cases fit a server's best.

Gates block independently of each other. So each candidate is judged alone, once, and a choice of gates is scored by
combining their sets of blocked tables.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from pgmulti.engine.judge import leaf_verdicts
from pgmulti.engine.probe_results import Case, Fit, Misfit, Observations
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.engine.results import Verdict
from pgmulti.engine.run import Observer, Run
from pgmulti.replay.steps import Executed, Step
from pgmulti.source.reading.files import Source
from pgmulti.writes.statements import writes_of
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Operation, Write
from pgmulti_rules.gates.replication import NOT_OF_THE_TABLE
from pgmulti_rules.profile import Gate, Profile, Tables

_START = "CREATE SCHEMA probe; SET search_path = probe;\n"
_LOOPBACK = "CREATE EXTENSION postgres_fdw; CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw;\n"

# One table that a case writes.
Leaf = tuple[Case, str]
# Positions in a list of candidates.
Choice = frozenset[int]


class Effect(NamedTuple):
    """The tables that some gates block, and those that they leave unknown."""

    blocked: set[Leaf]
    doubted: set[Leaf]

    def verdict(self, leaf: Leaf) -> Verdict:
        return "single" if leaf in self.blocked else "unknown" if leaf in self.doubted else "multi"


class _Judging(Observer):
    """The observer that judges a case's statement under each profile, while the catalog is as it left it."""

    def __init__(self, run: Run, case: Case, profiles: Sequence[Profile]) -> None:
        self._run, self._case, self._profiles = run, case, profiles
        self.verdicts: list[dict[str, Verdict]] = []

    def step(self, step: Step) -> None:
        # The last such write is the case's own: an earlier one fills a table for it.
        for write in writes_of(self._run.catalog, step) if isinstance(step, Executed) else ():
            is_nested = write.operation == "insert" and write.single_row
            if write.operation == self._case.operation and not is_nested:
                earlier = self.verdicts or [{} for _ in self._profiles]
                self.verdicts = [
                    known | self._by_table(write, each) for known, each in zip(earlier, self._profiles, strict=True)
                ]

    def _by_table(self, write: Write, profile: Profile) -> dict[str, Verdict]:
        named = ((leaf.name.removeprefix("probe."), verdict) for leaf, verdict, _ in leaf_verdicts(write, profile))
        # A view or a foreign table stands for the table behind it.
        return {name if name in self._case.stores else self._case.stores[0]: verdict for name, verdict in named}


def predict(cases: Iterable[Case], profiles: Sequence[Profile]) -> dict[Case, list[dict[str, Verdict]]]:
    """For each case, its tables' verdicts under each profile. The profiles differ only in their gates."""
    run, verdicts = Run(Options(profiles[0])), {}
    for case in cases:
        judging, mark = _Judging(run, case, profiles), run.catalog.mark()
        run.run_script(Script(Source(case.name, _START + _LOOPBACK * case.is_foreign + case.script)), judging)
        run.catalog.undo(mark)
        verdicts[case] = judging.verdicts or [{} for _ in profiles]
    return verdicts


def fit(base: Profile, observations: Observations) -> Fit:
    """An operation keeps the gates of `base` unless others fit the observations better."""
    start = base._replace(reloptions=observations.reloptions)
    observed = {(case, table): each for case, found in observations.verdicts.items() for table, each in found.items()}
    unseen = [failure.case for failure in observations.failures]
    under_base = predict([*observations.verdicts, *unseen], [start])
    predicted = {(case, table): each for case, [found] in under_base.items() for table, each in found.items()}
    gates = dict(base.gates)
    for operation in dict.fromkeys(case.operation for (case, _), each in observed.items()):
        wanted = {leaf: each for leaf, each in observed.items() if leaf[0].operation == operation}
        if any(predicted.get(leaf) != each for leaf, each in wanted.items()):
            # Foreign tables have gates of their own, which stay as they are if none could be tried.
            foreign = [case for case in unseen if case.is_foreign and case.operation == operation]
            wanted |= {leaf: each for leaf, each in predicted.items() if leaf[0] in foreign and each != "unknown"}
            gates[operation], effect = _search(start, operation, wanted)
            predicted |= {leaf: effect.verdict(leaf) for leaf in wanted if leaf in predicted}
    differing = [
        Misfit(*leaf, each, predicted.get(leaf, "unknown"))
        for leaf, each in observed.items()
        if predicted.get(leaf) != each
    ]
    misfits = tuple(each for each in differing if each.predicted != "unknown")
    return Fit(base, gates, misfits, tuple(each for each in differing if each.predicted == "unknown"))


def _variants() -> Iterator[Gate]:
    """Every gate with every choice of its parameters, the defaults first."""
    for rule in RULES.values():
        if rule.kind == "gate" and rule.check and rule.id not in NOT_OF_THE_TABLE:
            for values in itertools.product(*(valid or ("",) for valid in rule.parameters.values())):
                parameters = dict(zip(rule.parameters, values, strict=True))
                yield from (Gate(rule, "observed", tables, parameters) for tables in get_args(Tables))


def _search(base: Profile, operation: Operation, wanted: Mapping[Leaf, Verdict]) -> tuple[tuple[Gate, ...], Effect]:
    inherited = base.gates[operation]
    candidates = [*inherited, *_variants()]
    alone = [base._replace(gates={**base.gates, operation: (gate,)}) for gate in candidates]
    effects = [Effect(set(), set()) for _ in candidates]
    for case, verdicts in predict(dict.fromkeys(case for case, _ in wanted), alone).items():
        for effect, by_table in zip(effects, verdicts, strict=True):
            effect.blocked.update((case, table) for table, each in by_table.items() if each == "single")
            effect.doubted.update((case, table) for table, each in by_table.items() if each == "unknown")
    batched, single = ({leaf for leaf, each in wanted.items() if each == verdict} for verdict in ("multi", "single"))
    unchanged = frozenset(range(len(inherited)))

    def together(choice: Choice) -> Effect:
        blocked = set[Leaf]().union(*(effects[each].blocked for each in choice))
        return Effect(blocked, set[Leaf]().union(*(effects[each].doubted for each in choice)) - blocked)

    def cost(choice: Choice) -> tuple[int, ...]:
        """Wrong verdicts, then unknown ones, then changes to the base, then how far down the candidates stand."""
        blocked, doubted = together(choice)
        wrong = len(batched & blocked) + len(single - blocked - doubted)
        return wrong, len(doubted), len(choice ^ unchanged), sum(choice)

    def neighbours(choice: Choice) -> Iterator[Choice]:
        for each in range(len(candidates)):
            yield choice ^ {each}
            yield from (choice - {other} | {each} for other in choice)

    def improved(choice: Choice) -> Choice:
        while cost(best := min(neighbours(choice), key=cost)) < cost(choice):
            choice = best
        return choice

    # From the base itself, the first step towards a new batched path may make the fit worse.
    uncontradicted = frozenset(each for each, effect in enumerate(effects) if not effect.blocked & batched)
    chosen = min(map(improved, (unchanged, unchanged & uncontradicted)), key=cost)
    gates = [candidates[each] for each in sorted(chosen)]
    for_all = [(gate.rule, gate.parameters) for gate in gates if gate.tables == "all"]
    needed = (gate for gate in gates if gate.tables == "all" or (gate.rule, gate.parameters) not in for_all)
    return tuple(needed), together(chosen)
