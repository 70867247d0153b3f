"""Applying a profile's gates to the facts of one write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import get_args

from pgmulti.engine import results
from pgmulti.engine.results import Reason, Verdict
from pgmulti_rules.catalogue import RULES
from pgmulti_rules.facts import HARMLESS, Blocker, Location, Table, Unknown, Write
from pgmulti_rules.profile import Basis, Gate, Profile
from pgmulti_rules.statements import NO_PATH
from pgmulti_rules.tuples import NamedTuple

_BASES: tuple[str, ...] = get_args(Basis)  # The firmest first.


class Finding(NamedTuple):
    """A reason, with what it says of the write itself."""

    reason: Reason
    write_label: str = ""

    @property
    def blocks(self) -> bool:
        return RULES[self.reason.rule].kind == "gate"


class Judgement(NamedTuple):
    """`avoidable` has the findings worth a diagnostic: none for a table that the write could not batch into anyway."""

    table: results.Table
    avoidable: tuple[Finding, ...]
    never_batches: bool
    basis: str
    assumed_gates: tuple[str, ...]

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


def _findings(gate: Gate, write: Write, table: Table) -> Iterator[Finding]:
    assert gate.rule.check
    for evidence in gate.rule.check(write, table, gate.parameters):
        if isinstance(evidence, Blocker):
            advice = evidence.advice or gate.rule.advice
            reason = Reason(
                rule=gate.rule.id,
                message=evidence.message,
                advice=advice,
                basis=gate.basis,
                origin=evidence.at,
                label=evidence.label,
                sql=evidence.sql,
                necessity="cautious"
                if evidence.code == HARMLESS
                else write.necessity(evidence.code)
                if evidence.code
                else None,
            )
            yield Finding(reason, evidence.write_label)
        else:
            yield doubt_finding(evidence)


def _applies(gate: Gate, table: Table) -> bool:
    return gate.tables == "all" or (table.kind != "unseen" and (gate.tables == "foreign") == (table.kind == "foreign"))


def _unique(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(findings))


def _reasons(findings: Iterable[Finding]) -> tuple[Reason, ...]:
    return tuple(dict.fromkeys(finding.reason for finding in findings))


def _combined(verdicts: set[Verdict]) -> Verdict:
    if {"multi", "single"} <= verdicts:
        return "mixed"
    return "unknown" if "unknown" in verdicts else verdicts.pop()


def judge(write: Write, profile: Profile) -> Judgement:
    """A known blocker beats unknown, and unknown beats eligible."""
    gates = profile.gates[write.operation]
    of_target = [list(_findings(gate, write, write.target)) if gate.rule.scope == "target" else None for gate in gates]
    # A partitioned table without partitions is judged as the partition that it would get.
    leaves = write.leaves or (write.target,)
    judged: list[tuple[results.Table, tuple[Finding, ...]]] = []
    for leaf in (*leaves, write.target) if write.leaves and write.more_leaves else leaves:
        found = [
            finding
            for gate, shared in zip(gates, of_target, strict=True)
            if _applies(gate, leaf)
            for finding in (_findings(gate, write, leaf) if shared is None else shared)
        ]
        found += [doubt_finding(write.more_leaves)] if write.more_leaves and leaf is write.target else []
        blockers = [finding for finding in found if finding.blocks]
        verdict: Verdict = "unknown" if write.doubt else "single" if blockers else "unknown" if found else "multi"
        kept = _unique([doubt_finding(write.doubt), *blockers] if write.doubt else blockers or found)
        judged.append((results.Table(target=leaf.name, verdict=verdict, reasons=_reasons(kept), origin=leaf.at), kept))
    hopeless = [any(finding.reason.rule == NO_PATH for finding in kept) for _, kept in judged]
    batched = [leaf for leaf, (result, _) in zip(leaves, judged, strict=False) if result.verdict == "multi"]
    cautions = _unique(_cautions(write, batched, profile))
    hazards = (finding.reason for finding in cautions if RULES[finding.reason.rule].kind == "hazard")
    passed = [gate for gate in gates if any(_applies(gate, leaf) for leaf in batched)]
    table = results.Table(
        hazards=tuple(results.Hazard(rule=r.rule, message=r.message, basis=r.basis, origin=r.origin) for r in hazards),
        target=write.target.name,
        verdict=_combined({leaf.verdict for leaf, _ in judged}),
        reasons=_reasons(finding for _, kept in judged for finding in kept),
        partitions=tuple(leaf for leaf, _ in judged[: len(write.leaves)]),
        origin=write.target.at,
    )
    avoidable = (f for (_, kept), lost in zip(judged, hopeless, strict=True) for f in kept if not (lost and f.blocks))
    if batched:
        basis = max((gate.basis for gate in passed), key=_BASES.index, default="stated")
    else:
        basis = min((reason.basis for reason in table.reasons), key=_BASES.index)
    assumed = tuple(dict.fromkeys(gate.rule.id for gate in passed if gate.basis == "assumed"))
    return Judgement(table, _unique((*avoidable, *cautions)), all(hopeless) and not write.doubt, basis, assumed)


def _cautions(write: Write, batched: list[Table], profile: Profile) -> Iterator[Finding]:
    """A wrapper that batches runs no local constraint and takes no patched path."""
    if any(leaf.kind != "foreign" for leaf in batched):
        for caution in profile.cautions[write.operation]:
            yield from _findings(caution, write, write.target)
