"""What is left of an expression after the planner has simplified it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pgmulti.catalog.bound import Bound, Id, Modifiers, Value
from pgmulti.source.statement import Origin
from pgmulti_rules.facts import Unknown

NEXTVAL = "nextval(regclass)"
Shape = tuple[object, ...]
UNKNOWN_CONSTANT = "a constant that only the server can work out"


class Call(NamedTuple):
    """A volatile call; with a `doubt`, one that may be volatile or may be there."""

    function: Id
    name: str
    at: Origin | None
    inlined_from: str = ""
    doubt: Unknown | None = None


class Passthrough(NamedTuple):
    """The expression is this column's stored bytes; `in_utc` only if the time zone is UTC.

    Without a `column`, it may be any column's. A `negated` one needs another NOT to be so.
    """

    column: Id
    modifiers: Modifiers
    in_utc: bool = False
    doubt: Unknown | None = None
    negated: bool = False


class Logic(NamedTuple):
    """An OR for a `decisive` of True, an AND for False. `size` counts the terms at every depth."""

    decisive: bool
    terms: tuple[Folded, ...]
    size: int


class Folded(NamedTuple):
    """A summary in place of the simplified tree, whose size can double with each function that is inlined.

    `cost` is in units of cpu_operator_cost. What varies may `perhaps` be a constant all the same, where that depends
    on one that is not known. `fields` are those of a ROW or an ARRAY. Only conditions have a `shape`, to compare by.
    """

    value: object = Value.VARIES
    calls: tuple[Call, ...] = ()
    cost: float = 0
    passthrough: Passthrough | None = None
    perhaps: Value = Value.VARIES
    fields: tuple[Folded, ...] | None = None
    logic: Logic | None = None
    shape: Shape = ()

    @property
    def is_constant(self) -> bool:
        return self.value is not Value.VARIES

    @property
    def may_be_constant(self) -> bool:
        return self.is_constant or self.perhaps is not Value.VARIES

    @property
    def may_be_null(self) -> bool:
        """As a constant. A function that has not been seen may be immutable, and give NULL."""
        return self.value is None or self.value is Value.CONSTANT or self.perhaps is Value.CONSTANT

    @property
    def is_opaque(self) -> bool:
        return self.value in (Value.CONSTANT, Value.NOT_NULL) or self.perhaps is not Value.VARIES


UNKNOWN_RESULT = Folded(Value.CONSTANT)
# The arguments of the function being inlined, by position, and the value that a simple CASE tests.
Environment = Mapping[int | str, Folded]
Fold = Callable[["Bound", Environment], Folded]


def combined(parts: Iterable[Folded], value: object = Value.VARIES, cost: float = 0) -> Folded:
    calls: dict[Call, None] = {}
    for part in parts:
        calls.update(dict.fromkeys(part.calls))
        cost += part.cost
    return Folded(value, tuple(calls), cost if value is Value.VARIES else 0)


def perhaps_folded(result: Folded, arguments: Sequence[Folded], to: Value = Value.CONSTANT) -> Folded:
    """For a `result` that is a constant if all its arguments are."""
    is_unsure = not result.is_constant and all(argument.may_be_constant for argument in arguments)
    return result._replace(perhaps=to) if is_unsure else result


def with_fields(whole: Folded, fields: Sequence[Folded], depth: int = 3) -> Folded:
    """Only so deep, or the summary would grow as the tree does."""
    if depth == 0:
        return whole._replace(fields=None)
    return whole._replace(fields=tuple(with_fields(f, f.fields, depth - 1) if f.fields else f for f in fields))


def in_doubt(part: Folded, cause: str = UNKNOWN_CONSTANT) -> Folded:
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


def on_either_server(one: Folded, other: Folded, doubt: Unknown) -> Folded:
    """What holds of a whole expression that two servers fold differently."""
    shared = tuple(call for call in one.calls if call in other.calls)
    rest = [Folded(calls=tuple(call for call in each.calls if call not in shared)) for each in (one, other)]
    through = one.passthrough or other.passthrough
    if through and one.passthrough != other.passthrough:
        through = Passthrough("", (), doubt=doubt)
    value = one.value if one.value == other.value else Value.VARIES
    return Folded(value, shared + one_of(rest, doubt).calls, passthrough=through)
