"""Gives one write its verdict, by applying a profile's gates (its conditions for batching) to the write's facts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from pgmulti.engine import results
from pgmulti.engine.results import Reason, Verdict
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import HARMLESS, Blocker, Evidence, Location, Necessity, Table, Unknown, Write
from pgmulti_rules.gates.statements import NO_PATH
from pgmulti_rules.profile import Basis, Gate, Profile

_BASES: tuple[str, ...] = get_args(Basis)  # The best evidence first.
# What a gate says, or without one, a doubt about the write itself.
Answer = tuple[Gate | None, Evidence]


class Finding(NamedTuple):
    """A reason, with the label to put under the statement that writes."""

    reason: Reason
    write_label: str = ""

    @property
    def blocks(self) -> bool:
        return RULES[self.reason.rule].kind == "gate"

    @property
    def is_doubt(self) -> bool:
        return RULES[self.reason.rule].kind == "unknown"


class Judgement(NamedTuple):
    """The verdict on one write, and its reasons.

    `avoidable` has the findings worth a diagnostic: none for a table that the write could not batch into anyway.
    """

    table: results.Table
    avoidable: tuple[Finding, ...]
    never_batches: bool
    basis: str
    assumed_gates: tuple[str, ...]
    advice: str = ""  # On the write as a whole, beside that of each reason.

    def as_write(self, operation: str, at: Location, wal: results.Wal | None) -> results.Write:
        return results.Write(
            location=at,
            operation=operation,
            target=self.table.target,
            verdict=self.table.verdict,
            reasons=self.table.reasons,
            partitions=self.table.partitions,
            never_batches=self.never_batches,
            hazards=self.table.hazards,
            basis=self.basis,
            assumed_gates=self.assumed_gates,
            wal=wal,
        )


def doubt_finding(unknown: Unknown) -> Finding:
    advice = unknown.advice or RULES[unknown.rule].advice
    return Finding(
        Reason(rule=unknown.rule, message=unknown.message, advice=advice, basis="assumed", origin=unknown.at)
    )


def _finding(write: Write, gate: Gate | None, evidence: Evidence) -> Finding:
    if isinstance(evidence, Unknown):
        return doubt_finding(evidence)
    assert gate
    necessity: Necessity | None = None
    if evidence.code:
        necessity = "cautious" if evidence.code == HARMLESS else write.necessity(evidence.code)
    reason = Reason(
        rule=gate.rule.id,
        message=evidence.message,
        advice=evidence.advice or gate.rule.advice,
        basis=gate.basis,
        origin=evidence.at,
        label=evidence.label,
        sql=evidence.sql,
        change=evidence.change,
        necessity=necessity,
    )
    return Finding(reason, evidence.write_label)


def _ask(gate: Gate, write: Write, table: Table) -> list[Answer]:
    assert gate.rule.check
    return [(gate, evidence) for evidence in gate.rule.check(write, table, gate.parameters)]


def has_no_local_path(write: Write, profile: Profile) -> bool:
    """Whether the profile never batches this kind of write into a local table, whatever the table is like."""
    gates = (gate for gate in profile.gates_of(write) if gate.rule.id == NO_PATH and gate.tables != "foreign")
    return any(_ask(gate, write, write.target) for gate in gates)


def _applies(gate: Gate, table: Table) -> bool:
    return gate.tables == "all" or (table.kind != "unseen" and (gate.tables == "foreign") == (table.kind == "foreign"))


def _unique(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    found = tuple(findings)
    return tuple(dict.fromkeys(found)) if len(found) > 1 else found


def _reasons(findings: Iterable[Finding]) -> tuple[Reason, ...]:
    return tuple(dict.fromkeys(finding.reason for finding in findings))


def _combined(verdicts: set[Verdict]) -> Verdict:
    if {"multi", "single"} <= verdicts:
        return "mixed"
    return "unknown" if "unknown" in verdicts else verdicts.pop()


def leaf_verdicts(write: Write, profile: Profile) -> Iterator[tuple[Table, Verdict, list[Answer]]]:
    """Each leaf table's verdict, with the answers that decide it. A known blocker outweighs an unknown.

    A partitioned table is judged as the partition that it would get if it has none, or may have more.
    One that may not have been handed to an extension has a verdict only if that makes no difference.
    """
    judged = _by_gates(write, profile.gates_of(write))
    if doubt := write.target.manager_doubt:
        plain = write._replace(target=write.target._replace(managed_by=""))
        for (leaf, verdict, answers), other in zip(judged, _by_gates(plain, profile.gates_of(plain)), strict=True):
            yield (leaf, verdict, answers) if verdict in (other[1], "unknown") else (leaf, "unknown", [(None, doubt)])
    else:
        yield from judged


def _by_gates(write: Write, gates: tuple[Gate, ...]) -> Iterator[tuple[Table, Verdict, list[Answer]]]:
    of_target = [_ask(gate, write, write.target) if gate.rule.scope == "target" else None for gate in gates]
    for leaf in write.leaves if write.leaves and not write.more_leaves else (*write.leaves, write.target):
        found: list[Answer] = []
        for gate, shared in zip(gates, of_target, strict=True):
            if _applies(gate, leaf):
                found += _ask(gate, write, leaf) if shared is None else shared
        if write.more_leaves and leaf is write.target:
            found.append((None, write.more_leaves))
        blockers = [answer for answer in found if isinstance(answer[1], Blocker)]
        if write.doubt:
            yield leaf, "unknown", [(None, write.doubt), *blockers]
        else:
            yield leaf, "single" if blockers else "unknown" if found else "multi", blockers or found


def judge(write: Write, profile: Profile) -> Judgement:
    gates, leaves = profile.gates_of(write), write.leaves or (write.target,)
    judged: list[tuple[results.Table, tuple[Finding, ...]]] = []
    for leaf, verdict, answers in leaf_verdicts(write, profile):
        kept = _unique(_finding(write, *answer) for answer in answers)
        judged.append((results.Table(target=leaf.name, verdict=verdict, reasons=_reasons(kept), origin=leaf.at), kept))
    has_no_path = [any(finding.reason.rule == NO_PATH for finding in kept) for _, kept in judged]
    batched = [leaf for leaf, (result, _) in zip(leaves, judged, strict=False) if result.verdict == "multi"]
    cautions = _unique(_cautions(write, batched, profile, (leaf for leaf, _ in judged)))
    hazards = (finding.reason for finding in cautions if RULES[finding.reason.rule].kind == "hazard")
    passed = [gate for gate in gates if any(_applies(gate, leaf) for leaf in batched)]
    verdict = _combined({leaf.verdict for leaf, _ in judged})
    absences = _deciding_absences(write, [leaf.verdict for leaf, _ in judged]) if verdict == "mixed" else ()
    table = results.Table(
        hazards=tuple(results.Hazard(rule=r.rule, message=r.message, basis=r.basis, origin=r.origin) for r in hazards),
        target=write.target.name,
        verdict="unknown" if absences else verdict,
        reasons=_reasons((*(finding for _, kept in judged for finding in kept), *absences)),
        partitions=tuple(leaf for leaf, _ in judged[: len(write.leaves)]),
        origin=write.target.at,
    )
    avoidable = (
        f for (_, kept), lost in zip(judged, has_no_path, strict=True) for f in kept if not (lost and f.blocks)
    )
    if batched:
        basis = max((gate.basis for gate in passed), key=_BASES.index, default="stated")
    else:
        basis = min((reason.basis for reason in table.reasons), key=_BASES.index)
    assumed = tuple(dict.fromkeys(gate.rule.id for gate in passed if gate.basis == "assumed"))
    worth_saying = _unique((*avoidable, *absences, *cautions))
    return Judgement(table, worth_saying, all(has_no_path) and not write.doubt, basis, assumed)


def _deciding_absences(write: Write, verdicts: list[Verdict]) -> tuple[Finding, ...]:
    """A write is mixed for certain only if a partition of each kind is certain to be there."""
    pairs = list(zip(write.leaves, verdicts, strict=False))
    missing = {"multi", "single"} - {verdict for leaf, verdict in pairs if not leaf.absence}
    return _unique(doubt_finding(leaf.absence) for leaf, verdict in pairs if leaf.absence and verdict in missing)


def _cautions(
    write: Write, batched: list[Table], profile: Profile, judged: Iterable[results.Table]
) -> Iterator[Finding]:
    """The hazards of batching, and of falling back.

    Foreign tables have none of the former: they run no local constraint and take no patched path.
    """
    batches = any(leaf.kind != "foreign" for leaf in batched)
    blocked_by = tuple(dict.fromkeys(r.rule for leaf in judged if leaf.verdict == "single" for r in leaf.reasons))
    for caution in profile.cautions[write.operation]:
        if blocked_by if caution.rule.on_fallback else batches:
            asked = write._replace(blocked_by=blocked_by) if caution.rule.on_fallback else write
            yield from (_finding(write, *answer) for answer in _ask(caution, asked, write.target))
