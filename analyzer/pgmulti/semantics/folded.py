"""What is left of an expression after the planner has simplified it."""

from collections.abc import Iterable
from typing import NamedTuple

from pgmulti.catalog.bound import Id, Modifiers, Value
from pgmulti.source.statement import Origin
from pgmulti_rules.facts import Unknown

NEXTVAL = "nextval(regclass)"


class Call(NamedTuple):
    """A volatile call; with a `doubt`, one that may be volatile or may be there."""

    function: Id
    name: str
    at: Origin | None
    inlined_from: str = ""
    doubt: Unknown | None = None


class Passthrough(NamedTuple):
    """The expression is this column's stored bytes; `in_utc` only if the time zone is UTC."""

    column: Id
    modifiers: Modifiers
    in_utc: bool = False
    doubt: Unknown | None = None


class Folded(NamedTuple):
    """A summary in place of the simplified tree, whose size can double with each function that is inlined.

    `cost` is in units of cpu_operator_cost.
    """

    value: object = Value.VARIES
    calls: tuple[Call, ...] = ()
    cost: float = 0
    passthrough: Passthrough | None = None

    @property
    def is_constant(self) -> bool:
        return self.value is not Value.VARIES

    @property
    def is_opaque(self) -> bool:
        return self.value in (Value.CONSTANT, Value.NOT_NULL)


def combined(parts: Iterable[Folded], value: object = Value.VARIES, cost: float = 0) -> Folded:
    calls: dict[Call, None] = {}
    for part in parts:
        calls.update(dict.fromkeys(part.calls))
        cost += part.cost
    return Folded(value, tuple(calls), cost if value is Value.VARIES else 0)


def in_doubt(part: Folded, cause: str = "a constant that only the server can work out") -> Folded:
    """The part, where the planner may have dropped it."""

    def doubt(call: Call) -> Unknown:
        message = f"whether {call.name}() is called depends on {cause}"
        return Unknown("unknown-value", message, at=call.at.location() if call.at else None)

    return part._replace(calls=tuple(call._replace(doubt=call.doubt or doubt(call)) for call in part.calls))


def one_of(alternatives: list[Folded], doubt: Unknown) -> Folded:
    """The calls are certain to block only if each alternative has one that does."""
    merged = combined(alternatives)
    if all(any(not call.doubt and call.function != NEXTVAL for call in part.calls) for part in alternatives):
        return merged
    return merged._replace(calls=tuple(call._replace(doubt=call.doubt or doubt) for call in merged.calls))
