"""Turns verdicts, and problems in a script, into diagnostics."""

from collections.abc import Iterator

from pgmulti.engine.judge import Finding, Judgement
from pgmulti.engine.results import Diagnostic, Wal
from pgmulti.replay.draft import Problem
from pgmulti.source.secrets import masked
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location, Operation
from pgmulti_rules.gates.statements import OPERATION_NAMES


def describe_write(operation: Operation, target: str) -> str:
    if operation == "rewrite":
        return f"the rewrite of {target}"
    into = "into " if operation in ("copy", "insert", "merge", "table-sync", "apply") else ""
    return f"{OPERATION_NAMES[operation]} {into}{target}"


def of_problem(problem: Problem) -> Diagnostic:
    rule = RULES[problem.rule]
    return Diagnostic(
        location=problem.at,
        rule=rule.id,
        severity=rule.severity,
        title=masked(problem.message),
        advice=problem.advice or rule.advice,
    )


def of_judgement(
    judgement: Judgement, operation: Operation, at: Location, profile: str, wal: Wal | None = None
) -> Iterator[Diagnostic]:
    """One diagnostic for each rule that has something to say."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in judgement.avoidable:
        by_rule.setdefault(finding.reason.rule, []).append(finding)
    table = judgement.table
    subject = describe_write(operation, table.target)
    slow = sum(partition.verdict == "single" for partition in table.partitions)
    extent = f" for {slow} of {len(table.partitions)} partitions" if 0 < slow < len(table.partitions) else ""
    for rule, findings in by_rule.items():
        if findings[0].blocks:
            verb = "would go" if table.verdict == "unknown" and not slow else "goes"
            title = f"{subject} {verb} row by row{extent} on {profile}"
        elif RULES[rule].on_fallback:
            title = f"{subject} fails on {profile}"
        elif RULES[rule].kind in ("hazard", "note"):
            outcome = "which changes what it does" if RULES[rule].kind == "hazard" else "which may be slower"
            title = f"{subject} batches on {profile}, {outcome}"
        elif operation == "rewrite":
            title = f"cannot tell whether {table.target} is rewritten on {profile}"
        else:
            title = f"cannot tell whether {subject} batches on {profile}"
        yield Diagnostic(
            location=at,
            rule=rule,
            severity=RULES[rule].severity,
            title=title,
            label=", ".join(dict.fromkeys(filter(None, (finding.write_label for finding in findings)))),
            advice=judgement.advice if findings[0].blocks else "",
            tables=(table.target,),
            causes=tuple(finding.reason for finding in findings),
            wal=wal if findings[0].blocks else None,
        )
