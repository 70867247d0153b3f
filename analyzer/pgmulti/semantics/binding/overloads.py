"""Chooses among functions and operators of one name, by the steps of the manual's chapter "Type Conversion"."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import functions_by_schema, is_only_built_in, visible, visible_functions, visible_operators
from pgmulti.semantics.types import base_type, category, converts_implicitly, is_known, polymorphic_types
from pgmulti.syntax.expressions import Call, Name

_AGGREGATING = ("aggregate", "window")
_VARIADIC_ELEMENTS = {"anyarray": "anyelement", "anycompatiblearray": "anycompatible"}


class Candidate(NamedTuple):
    """A function that a call may mean. `types` and `positions` follow the call's arguments; `packs` is VARIADIC."""

    function: o.Function
    types: tuple[Id, ...]
    positions: tuple[int, ...]
    packs: bool = False
    operator: Id = ""


def function_candidates(catalog: Catalog, call: Call) -> list[Candidate]:
    """The functions that take the call's number and names of arguments."""
    return callables(catalog, call)[0]


def callables(catalog: Catalog, call: Call) -> tuple[list[Candidate], tuple[Id, ...]]:
    """The call's candidates, and all the aggregates of its name."""
    is_built_in = is_only_built_in(catalog, o.Function, call.name)
    key = (o.Function, call.name[-1], len(call.arguments), call.argument_names, call.variadic)
    if is_built_in and key in catalog.cast_memo:
        return catalog.cast_memo[key]  # type: ignore[no-any-return]
    by_schema = functions_by_schema(catalog, call.name)
    if not by_schema:
        return [], ()
    found = _candidates(by_schema, call), tuple([each.id for each in visible(by_schema) if each.kind in _AGGREGATING])
    if is_built_in:
        catalog.cast_memo[key] = found
    return found


def _candidates(by_schema: list[list[o.Function]], call: Call) -> list[Candidate]:
    found: dict[tuple[Id, ...], list[Candidate]] = {}
    for functions in by_schema:
        here: dict[tuple[Id, ...], list[Candidate]] = {}
        for candidate in filter(None, (_shaped(function, call) for function in functions)):
            here.setdefault(candidate.types, []).append(candidate)
        for types, same in here.items():
            found.setdefault(types, [candidate for candidate in same if not candidate.packs] or same)
    return [candidate for same in found.values() for candidate in same]


def _shaped(function: o.Function, call: Call) -> Candidate | None:
    declared, count = function.types, len(call.arguments)
    if function.variadic and not call.variadic and not call.argument_names and count >= len(declared):
        element = _VARIADIC_ELEMENTS.get(declared[-1], declared[-1].removesuffix("[]"))
        extra = count - len(declared) + 1
        positions = (*range(len(declared) - 1), *[len(declared) - 1] * extra)
        return Candidate(function, declared[:-1] + (element,) * extra, positions, packs=True)
    names = [parameter.name for parameter in function.parameters]
    if count > len(declared) or not set(call.argument_names) <= set(names[count - len(call.argument_names) :]):
        return None
    positions = (*range(count - len(call.argument_names)), *map(names.index, call.argument_names))
    if any(parameter.default is None for i, parameter in enumerate(function.parameters) if i not in positions):
        return None
    return Candidate(function, tuple(declared[position] for position in positions), positions)


def exact(candidates: list[Candidate], actual: tuple[Id, ...]) -> list[Candidate]:
    return [candidate for candidate in candidates if candidate.types == actual]


def choose_operator(catalog: Catalog, name: Name, actual: tuple[Id, ...]) -> list[Candidate]:
    """The operators that fit best. Cached, since `=` has some sixty, so only their ids and signatures are current."""
    operators = visible_operators(catalog, name)
    is_built_in = is_only_built_in(catalog, o.Operator, name)
    key = (actual, name[-1]) if is_built_in else (actual, *(operator.id for operator in operators))
    chosen: list[Candidate] | None = catalog.cast_memo.get(key)
    if chosen is None:
        chosen = _choose_operator(catalog, operators, actual)
        # A row type converts to that of each table that its own inherits from, which any statement may change.
        if not (_has_row_type(catalog, actual) and any(_has_row_type(catalog, each.types) for each in operators)):
            catalog.cast_memo[key] = chosen
    return chosen


def _has_row_type(catalog: Catalog, types: tuple[Id, ...]) -> bool:
    own = filter(o.is_user_object, types)
    return any(catalog.get(o.Relation, base_type(catalog, each)[0].removesuffix("[]")) for each in own)


def _choose_operator(catalog: Catalog, named: list[o.Operator], actual: tuple[Id, ...]) -> list[Candidate]:
    operators = [operator for operator in named if len(operator.types) == len(actual)]
    wanted = [actual]
    if len(actual) == 2 and actual.count(o.UNKNOWN_LITERAL) == 1:
        other = actual[actual[0] == o.UNKNOWN_LITERAL]
        wanted = [(other, other), (base_type(catalog, other)[0],) * 2]
    matching = next((same for types in wanted if (same := [op for op in operators if op.types == types])), None)
    if not matching:
        # Before their functions are looked up, which is most of the work.
        for position, have in enumerate(actual):
            offered = {operator.types[position] for operator in operators}
            fitting = {each for each in offered if converts_implicitly(catalog, have, each)}
            operators = [operator for operator in operators if operator.types[position] in fitting]
    positions = tuple(range(len(actual)))
    candidates = [
        Candidate(function, operator.types, positions, False, operator.id)
        for operator in matching or operators
        if (function := catalog.function(operator.function))
    ]
    return candidates if matching else best(catalog, candidates, actual)


def best(catalog: Catalog, candidates: list[Candidate], actual: tuple[Id, ...]) -> list[Candidate]:
    """The best match: one candidate, none, or all that are left if an argument's type is unknown."""
    candidates = [candidate for candidate in candidates if _accepts(catalog, candidate, actual)]
    if len(candidates) <= 1 or not all(map(is_known, actual)):
        return candidates
    given = tuple(base_type(catalog, type_id)[0] for type_id in actual)

    def preferred(wanted: Id, have: Id) -> bool:
        return wanted == have or category(catalog, wanted) == (category(catalog, have)[0], True)

    candidates = _most(candidates, given, lambda wanted, have: wanted == have)
    candidates = _most(candidates, given, preferred)
    if len(candidates) > 1 and o.UNKNOWN_LITERAL in given:
        candidates = _by_literal_category(catalog, candidates, given) or candidates
        known = set(given) - {o.UNKNOWN_LITERAL}
        if len(candidates) > 1 and len(known) == 1:
            assumed = [candidate for candidate in candidates if _accepts(catalog, candidate, (*known,) * len(given))]
            return assumed if len(assumed) == 1 else candidates
    return candidates


def _accepts(catalog: Catalog, candidate: Candidate, actual: Sequence[Id]) -> bool:
    for have, wanted in zip(actual, candidate.types, strict=True):
        if have and not converts_implicitly(catalog, have, wanted):
            return False
    return not any(actual) or polymorphic_types(catalog, actual, candidate.types) is not None


def _most(candidates: list[Candidate], given: Sequence[Id], matches: Callable[[Id, Id], bool]) -> list[Candidate]:
    scores = [
        sum(have != o.UNKNOWN_LITERAL and matches(wanted, have) for wanted, have in zip(c.types, given, strict=True))
        for c in candidates
    ]
    top = max(scores)
    return [candidate for candidate, score in zip(candidates, scores, strict=True) if score == top]


def _by_literal_category(catalog: Catalog, candidates: list[Candidate], given: Sequence[Id]) -> list[Candidate]:
    """An untyped literal goes to the string category if any candidate has it, and there to the preferred type."""
    kept = candidates
    for position in (i for i, have in enumerate(given) if have == o.UNKNOWN_LITERAL):
        offered = {category(catalog, candidate.types[position]) for candidate in candidates}
        categories = {name for name, _ in offered}
        if "S" not in categories and len(categories) > 1:
            return []
        chosen = max(choice for choice in offered if choice[0] == "S" or "S" not in categories)
        kept = [candidate for candidate in kept if category(catalog, candidate.types[position]) == chosen]
    return kept


def aggregates(catalog: Catalog, name: Name) -> list[o.Function]:
    return [function for function in visible_functions(catalog, name) if function.kind in _AGGREGATING]
