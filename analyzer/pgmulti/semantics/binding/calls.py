"""Resolves one call of a function or an operator, once its arguments are resolved."""

from __future__ import annotations

from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Bound, Const, Construct, Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding import overloads
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.overloads import Candidate
from pgmulti.semantics.names import array_of, find_type
from pgmulti.semantics.types import base_type, is_polymorphic, is_row, pathway, polymorphic_types
from pgmulti.source.statement import Origin
from pgmulti.syntax.expressions import Call, Name


def bind_call(catalog: Catalog, call: Call, arguments: tuple[Bound, ...], at: Origin) -> Bound:
    if call.name == (o.PG_CATALOG, "extract") and catalog.server < releases.EXTRACT_FUNCTION:
        call = call._replace(name=(o.PG_CATALOG, "date_part"))
    actual = tuple(argument.type for argument in arguments)
    candidates, aggregates = overloads.callables(catalog, call)
    chosen = overloads.exact(candidates, actual)
    if not chosen and len(arguments) == 1 and (cast := _as_cast(catalog, call.name, arguments[0], at)):
        return cast
    applied = _apply(catalog, call.name, chosen or overloads.best(catalog, candidates, actual), arguments, at)
    if call.aggregate or call.window or (aggregates and not set(aggregates).isdisjoint(applied.functions)):
        # An ordered-set aggregate also takes its ORDER BY as arguments, so it is found by its name alone.
        return applied._replace(form="aggregate", functions=applied.functions or aggregates)
    return applied


def _as_cast(catalog: Catalog, name: Name, argument: Bound, at: Origin) -> Bound | None:
    """The cast that a call such as `text(1)` means, if the name is a type's and the cast needs no function."""
    target = find_type(catalog, name)
    if target is None or target.kind == "composite":
        return None
    is_literal = isinstance(argument, Const) and argument.type == o.UNKNOWN_LITERAL
    path = pathway(catalog, argument.type, target.id, "explicit")
    if is_literal or path == "relabel" or (path == "text" and not is_row(catalog, argument.type)):
        return coerce(catalog, argument, target.id, (), "explicit", at)
    return None


def bind_operator(catalog: Catalog, name: Name, operands: tuple[Bound, ...], at: Origin, form: Any = "call") -> Apply:
    actual = tuple(operand.type for operand in operands)
    if form in ("any", "all") and actual[1] != o.UNKNOWN_LITERAL:
        actual = (actual[0], base_type(catalog, actual[1])[0].removesuffix("[]"))
    chosen = overloads.choose_operator(catalog, name, actual)
    if form in ("any", "all"):
        chosen = [
            c._replace(types=(c.types[0], "" if is_polymorphic(c.types[1]) else array_of(c.types[1]))) for c in chosen
        ]
    applied = _apply(catalog, name, chosen, operands, at)
    if form == "call":
        return applied
    applied = applied._replace(form=form)
    first = applied.arguments[0]
    return applied._replace(type=first.type) if form == "nullif" and first else applied


def _apply(catalog: Catalog, name: Name, chosen: list[Candidate], arguments: tuple[Bound, ...], at: Origin) -> Apply:
    if len(chosen) != 1:
        results = {each.function.result for each in chosen}
        result = results.pop() if len(results) == 1 else ""
        functions = tuple(each.function.id for each in chosen)
        return Apply("" if is_polymorphic(result) else result, ".".join(name), functions, arguments, at)
    [candidate] = chosen
    function = candidate.function
    actual = tuple([argument.type for argument in arguments])
    resolved = polymorphic_types(catalog, actual, candidate.types) or {}

    def concrete(type_id: Id) -> Id:
        return resolved.get(type_id, "") if is_polymorphic(type_id) else type_id

    coerced = arguments
    if actual != candidate.types or resolved:
        pairs = zip(arguments, candidate.types, strict=True)
        coerced = tuple([coerce(catalog, argument, concrete(wanted), at=at) for argument, wanted in pairs])
    placed: tuple[Bound | None, ...]
    if candidate.positions == tuple(range(len(function.parameters))) and not candidate.packs:
        placed = coerced
    elif not candidate.packs:
        by_position = dict(zip(candidate.positions, coerced, strict=True))
        placed = tuple(by_position.get(position) for position in range(len(function.parameters)))
    elif function.types[-1] == "any":
        placed = coerced
    else:
        fixed = len(function.parameters) - 1
        placed = (*coerced[:fixed], Construct(concrete(function.types[-1]), "array", coerced[fixed:]))
    return Apply(concrete(function.result), name[-1], (function.id,), placed, at, operator=candidate.operator)
