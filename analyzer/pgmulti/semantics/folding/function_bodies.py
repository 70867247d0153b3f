"""Folds what a call of a user-defined function brings in: its body, inlined or executed, and its defaults."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Bound, Id, Value
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.folding.expansion_cache import Expansions
from pgmulti.semantics.folding.inlining import Inlinable, can_repeat, inlinable
from pgmulti.semantics.folding.summary import UNKNOWN_RESULT, Call, Fold, Folded, Passthrough, combined, in_doubt
from pgmulti.semantics.types import is_polymorphic
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown


class Expander:
    """Expands function bodies for one Folder. That passes `fold` each time, to avoid a reference cycle."""

    def __init__(self, catalog: Catalog, is_late_minor: bool) -> None:
        # Set once it has inlined a function that a later minor of this version would not.
        self.minor_doubt: Unknown | None = None
        self._catalog = catalog
        self._is_late_minor = is_late_minor
        self._expansions = Expansions()
        self._bodies: dict[object, Inlinable | Unknown | None] = catalog.body_memo

    def mark(self) -> int:
        return self._expansions.mark()

    def default(self, default: Bound, fold: Fold) -> Folded:
        return self._expansions.once(id(default), (), lambda _: fold(default, {})) or Folded()

    def run(self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded], fold: Fold) -> Folded:
        from pgmulti.semantics.folding.immutable_calls import returned  # It needs the PL/pgSQL parser.

        concrete = _concrete(function, types)

        def run(given: tuple[Folded, ...]) -> Folded:
            return returned(self._catalog, function, concrete, node.type, given, fold)

        given = tuple(Folded(argument.value, fields=argument.fields) for argument in arguments)
        try:
            return self._expansions.once(function.id, given, run, (concrete, node.type), recurs=True) or UNKNOWN_RESULT
        except RecursionError:
            if self._expansions.is_busy:
                raise
            return UNKNOWN_RESULT

    def inline(
        self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded], fold: Fold, mark: int
    ) -> Folded | Unknown | None:
        """The inlined body. None if the planner keeps the call. `mark` was taken before folding the arguments."""
        if len(types) != len(function.types):
            return None
        key = (function.id, _concrete(function, types), node.type)
        if key not in self._bodies:
            self._bodies[key] = inlinable(self._catalog, function, key[1], node.type)
        body, name = self._bodies[key], self._catalog.qualified(function)
        if isinstance(body, Unknown):
            return body
        if body is None or not can_repeat(body, list(map(_certain_part, arguments))):
            return None
        if body.needs_elements and self._catalog.server >= releases.EMPTY_ARRAYS_MAY_NOT_BE_STRICT:
            if self._is_late_minor:
                return None
            self.minor_doubt = _minor_doubt(name, node)
        if not can_repeat(body, arguments):
            own = Folded(calls=(Call(function.id, name, node.at),) if function.volatility == "volatile" else ())
            unsure = in_doubt(combined([own, *arguments], cost=function.cost), "an argument that is not known")
            return unsure._replace(perhaps=Value.CONSTANT)
        if self._expansions.unfinished_since(mark) - {function.id}:
            arguments = [each if each.is_constant else _simplified_again(each, node) for each in arguments]
        # Which function a call came through is only for the message, and would keep equal arguments apart.
        passed = {call._replace(inlined_from=""): call for argument in arguments for call in argument.calls}
        bare = tuple(a._replace(calls=tuple(call._replace(inlined_from="") for call in a.calls)) for a in arguments)
        result = self._expansions.once(
            function.id, bare, lambda given: fold(body.expression, dict(enumerate(given))), key
        )
        if result is None:
            return None
        calls = (
            passed.get(call._replace(inlined_from="")) or call._replace(inlined_from=name) for call in result.calls
        )
        return result._replace(calls=tuple(dict.fromkeys(calls)))


def _minor_doubt(name: str, node: Apply) -> Unknown:
    message = (
        f"whether {name}() is inlined depends on the server's minor version: since August 2026, "
        "a STRICT function is not inlined if it uses ANY or ALL on an array that may be empty"
    )
    advice = f"declare {name}() without STRICT if that suits its NULL arguments, or try the statement on your server"
    return Unknown("unknown-minor-version", message, advice, locate(node.at))


def _simplified_again(argument: Folded, node: Apply) -> Folded:
    """The argument after the planner has simplified it again inside the body, which unrolls a recursion further."""
    cause = "how far the planner unrolls a recursive function"
    doubt = Unknown("unknown-value", f"whether the value is recomputed depends on {cause}", at=locate(node.at))
    through = Passthrough("", (), doubt=doubt)
    return Folded(
        calls=in_doubt(argument, cause).calls, cost=argument.cost, passthrough=through, perhaps=Value.CONSTANT
    )


def _certain_part(argument: Folded) -> Folded:
    calls = tuple(call for call in argument.calls if not call.doubt)
    return Folded(calls=calls, cost=0 if argument.may_be_constant else argument.cost)


def _concrete(function: o.Function, types: list[Id]) -> tuple[Id, ...]:
    return tuple(given if is_polymorphic(own) else own for given, own in zip(types, function.types, strict=False))
