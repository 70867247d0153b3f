"""How rules are declared and found."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from pgmulti_rules.facts import Evidence, Table, Write

Severity = Literal["error", "warning", "note"]
Parameters = Mapping[str, str]
Check = Callable[[Write, Table, Parameters], Iterator[Evidence]]
# "target" is asked once, about the table that the statement names; "leaf" about each table that receives rows.
Scope = Literal["target", "leaf"]


class Rule(NamedTuple):
    """A rule, with its documentation.

    `parameters` lists the values that a profile may choose, the default first; none stands for a list of names.
    Those named in `numbers` take any whole number. A gate's `check` says why a write does not batch. A hazard's or
    note's speaks of one that does, or with `on_fallback`, of one that a gate turned away.
    """

    id: str
    kind: Literal["gate", "hazard", "note", "lint", "unknown", "diagnostic"]
    severity: Severity
    summary: str
    explanation: str
    advice: str
    example: str = ""
    scope: Scope = "target"
    parameters: Mapping[str, tuple[str, ...]] = {}
    check: Check | None = None
    numbers: tuple[str, ...] = ()
    on_fallback: bool = False


RULES: dict[str, Rule] = {}


def _prose(text: str) -> tuple[str, str]:
    summary, *paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    return summary, "\n\n".join(paragraphs)


def gate(
    rule_id: str,
    *,
    scope: Scope,
    text: str,
    advice: str,
    example: str,
    parameters: Mapping[str, tuple[str, ...]] | None = None,
    kind: Literal["gate", "hazard", "note"] = "gate",
    numbers: tuple[str, ...] = (),
    on_fallback: bool = False,
) -> Callable[[Check], Check]:
    """Declare a condition for batching. Yielding nothing passes; an Unknown is passed on, never dropped."""

    def register(check: Check) -> Check:
        summary, explanation = _prose(text)
        RULES[rule_id] = Rule(
            rule_id,
            kind,
            "note" if kind == "note" else "warning",
            summary,
            explanation,
            advice,
            example,
            scope,
            parameters or {},
            check,
            numbers,
            on_fallback,
        )
        return check

    return register


def describe(
    rule_id: str, kind: Literal["lint", "unknown", "diagnostic"], severity: Severity, text: str, advice: str
) -> None:
    """Declare a rule that the analyzer raises itself."""
    RULES[rule_id] = Rule(rule_id, kind, severity, *_prose(text), advice)
