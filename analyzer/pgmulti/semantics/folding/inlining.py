"""Decides whether the planner replaces a call of a SQL function by its body, as inline_function in clauses.c does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Argument, Bound, BoundQuery, Const, Construct, Convert, Id, Subquery, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.sql_bodies import only_query
from pgmulti.semantics.folding.conversions import io_functions, no_cast
from pgmulti.semantics.folding.summary import Folded
from pgmulti.semantics.types import is_known, pathway
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import locate
from pgmulti.syntax.parser import Unparsed
from pgmulti_rules.facts import Unknown

EXPENSIVE = 10
_STRICT_CONSTRUCTS = ("not", "collate", "field", "subscript", "slice", "session")


class Inlinable(NamedTuple):
    """A body that is one plain expression, and how often it uses each argument.

    One that `needs_elements` is only as strict as its function if an array under ANY or ALL is not empty.
    """

    expression: Bound
    uses: Counter[int]
    needs_elements: bool


def inlinable(catalog: Catalog, function: o.Function, types: tuple[Id, ...], result: Id) -> Inlinable | Unknown | None:
    if function.kind != "function" or function.security_definer or function.returns_set or function.settings:
        return None
    query = None if function.result == "record" else only_query(catalog, function, types)
    if isinstance(query, Unparsed) and query.is_newer:
        # None of that syntax fits in a SELECT of one plain expression.
        return None
    if isinstance(query, Unparsed):
        message = f"the body of {catalog.qualified(function)}() does not parse: {query.message}"
        return Unknown("unknown-function", message, "correct the function's body", query.at)
    if query and (placeholder := _placeholder_in_signature(function)):
        return unfilled(placeholder, locate(function.origin), f"the function {catalog.qualified(function)}()")
    if query is None or query.keywords or query.where or query.outputs is None or len(query.outputs) != 1:
        return None
    expression = query.outputs[0][1]
    if any(isinstance(node, Subquery) for node in walk(expression)) or not _returns(catalog, expression, result):
        return None
    expression = coerce(catalog, expression, result, context="assignment", at=function.origin)
    if function.volatility != "volatile":
        allowed = {"immutable", function.volatility}
        if not allowed.issuperset(_volatilities(catalog, expression)):
            return None
    uses = Counter(node.position for node in walk(expression) if isinstance(node, Argument))
    if function.strict and (len(uses) < len(types) or not _is_strict(catalog, expression)):
        return None
    if function.volatility == "immutable":
        # A conversion that is only stable would stop the inlining.
        for node in walk(expression):
            if isinstance(node, Convert) and node.how == "unknown":
                return no_cast(catalog, node)
    return Inlinable(expression, uses, function.strict and any(map(_may_range_over_nothing, walk(expression))))


def _placeholder_in_signature(function: o.Function) -> str:
    """The first placeholder in a parameter's name or the result type, which makes the body's meaning unknown."""
    return "".join(placeholders_in("".join((function.result, *(each.name for each in function.parameters))))[:1])


def can_repeat(body: Inlinable, arguments: Sequence[Folded]) -> bool:
    """Whether each argument that the body uses twice is neither volatile nor expensive."""
    repeated = (arguments[position] for position, count in body.uses.items() if count > 1)
    return not any(argument.calls or argument.cost > EXPENSIVE for argument in repeated)


def _returns(catalog: Catalog, expression: Bound, result: Id) -> bool:
    """Whether the output is a value of the result type. The one column of a row is not, nor is anything for void."""
    if not (is_known(expression.type) and is_known(result)) or expression.type == result:
        return True
    if catalog.get(o.Relation, result) or result == "void":
        is_row = isinstance(expression, Construct) and expression.kind == "row"
        converts = is_row or pathway(catalog, expression.type, result, "assignment") is not None
        return result != "void" and converts and catalog.server >= releases.CASTS_SQL_FUNCTION_RESULTS
    return True


def _called(catalog: Catalog, expression: Bound) -> Iterator[o.Function]:
    for node in walk(expression):
        if isinstance(node, Apply):
            yield from filter(None, map(catalog.function, node.functions))


def _volatilities(catalog: Catalog, expression: Bound) -> set[str]:
    found: set[str] = {function.volatility for function in _called(catalog, expression)}
    for node in walk(expression):
        if isinstance(node, Convert) and node.how == "text":
            found.update(function.volatility for function in io_functions(catalog, node))
    reads_session = any(isinstance(node, Construct) and node.kind == "session" for node in walk(expression))
    return found | {"stable"} if reads_session else found


def _is_strict(catalog: Catalog, expression: Bound) -> bool:
    for node in walk(expression):
        if isinstance(node, Construct) and node.kind not in _STRICT_CONSTRUCTS:
            return False
        if isinstance(node, Apply) and node.form in ("distinct", "nullif"):
            return False
    return all(function.strict for function in _called(catalog, expression))


def _may_range_over_nothing(node: Bound | BoundQuery) -> bool:
    if not (isinstance(node, Apply) and node.form in ("any", "all")):
        return False
    array = node.arguments[1]
    return not (isinstance(array, Const) and array.value)
