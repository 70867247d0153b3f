"""What is left of an expression after the planner has simplified it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pgmulti.catalog.bound import Bound, Id, Modifiers, Value
from pgmulti.source.statement import Origin
from pgmulti_rules.facts import Unknown

NEXTVAL = "nextval(regclass)"
Shape = tuple[object, ...]
UNKNOWN_CONSTANT = "a constant expression that only the server can evaluate"


class Call(NamedTuple):
    """A volatile call. With a `doubt`, it may not be volatile, or the planner may drop it."""

    function: Id
    name: str
    at: Origin | None
    inlined_from: str = ""
    doubt: Unknown | None = None


class Passthrough(NamedTuple):
    """Says that an expression returns a column's stored bytes unchanged, so ALTER TYPE needs no rewrite.

    With `in_utc`, only in UTC; if `negated`, only under another NOT. Without a `column`, it may be any column.
    """

    column: Id
    modifiers: Modifiers
    in_utc: bool = False
    doubt: Unknown | None = None
    negated: bool = False


class Logic(NamedTuple):
    """The terms of an OR if `decisive` is True, or of an AND if it is False. `size` counts them at every depth."""

    decisive: bool
    terms: tuple[Folded, ...]
    size: int


class Folded(NamedTuple):
    """A summary of a simplified expression. The tree itself can double with each function that is inlined.

    `cost` is in units of cpu_operator_cost. `perhaps` is the constant that it may be, if that depends on an unknown
    one. `fields` are those of a ROW or an ARRAY. `shape` is a key by which conditions are compared.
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
        """Whether it may fold to NULL. An undefined function may be immutable, and return NULL."""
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
    """Mark the `result` as possibly constant if all its arguments may be."""
    is_unsure = not result.is_constant and all(argument.may_be_constant for argument in arguments)
    return result._replace(perhaps=to) if is_unsure else result


def with_fields(whole: Folded, fields: Sequence[Folded], depth: int = 3) -> Folded:
    """Attach the fields of a ROW or an ARRAY, only `depth` levels deep so that the summary stays small."""
    if depth == 0:
        return whole._replace(fields=None)
    return whole._replace(fields=tuple(with_fields(f, f.fields, depth - 1) if f.fields else f for f in fields))


def in_doubt(part: Folded, cause: str = UNKNOWN_CONSTANT) -> Folded:
    """The part with each of its calls in doubt, because the planner may drop it."""

    def doubt(call: Call) -> Unknown:
        message = f"whether {call.name}() is called depends on {cause}"
        return Unknown("unknown-value", message, at=call.at.location() if call.at else None)

    return part._replace(calls=tuple(call._replace(doubt=call.doubt or doubt(call)) for call in part.calls))


def one_of(alternatives: list[Folded], doubt: Unknown) -> Folded:
    """Merge alternatives. Their volatile calls are certain only if every alternative has one besides nextval()."""
    merged = combined(alternatives)
    if all(any(not call.doubt and call.function != NEXTVAL for call in part.calls) for part in alternatives):
        return merged
    return merged._replace(calls=tuple(call._replace(doubt=call.doubt or doubt) for call in merged.calls))


def on_either_server(one: Folded, other: Folded, doubt: Unknown) -> Folded:
    """Merge the results of two minor releases that fold an expression differently."""
    shared = tuple(call for call in one.calls if call in other.calls)
    rest = [Folded(calls=tuple(call for call in each.calls if call not in shared)) for each in (one, other)]
    through = one.passthrough or other.passthrough
    if through and one.passthrough != other.passthrough:
        through = Passthrough("", (), doubt=doubt)
    value = one.value if one.value == other.value else Value.VARIES
    return Folded(value, shared + one_of(rest, doubt).calls, passthrough=through)
