"""The statements in the body of a function written in SQL."""

import functools

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import BoundQuery, Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.binding.scope import Scope
from pgmulti.source.bodies import body_text, statements_in
from pgmulti.source.statement import Origin
from pgmulti.syntax.expressions import Modify, Query
from pgmulti.syntax.parser import Parsed, Unparsed, parse
from pgmulti.syntax.statements import Body


@functools.lru_cache(maxsize=1024)
def parse_sql_body(body: Body, origin: Origin, server: int) -> tuple[Parsed | Unparsed, ...]:
    text = body_text(origin.statement, body.at, body.text)
    return tuple(result for statement in statements_in(text) for result in parse(statement, server))


def parameter_scope(function: o.Function, types: tuple[Id, ...]) -> Scope:
    names = (parameter.name for parameter in function.parameters)
    return Scope(parameters=tuple(zip(names, types, strict=True)), routine=function.name)


def only_query(catalog: Catalog, function: o.Function, types: tuple[Id, ...]) -> BoundQuery | Unparsed | None:
    """The body's only statement, for inlining. A body in quotes is bound now, with today's search path."""
    if function.bound is not None:
        return function.bound[0] if len(function.bound) == 1 else None
    if function.definition is None or function.definition.body.language != "sql" or function.origin is None:
        return None
    match parse_sql_body(function.definition.body, function.origin, catalog.server):
        case (Parsed(_, Query() as node),) if node.sources:
            return BoundQuery(None, keywords=frozenset({"from"}))  # It is never inlined, so it need not be bound.
        case (Parsed(statement, Query() | Modify() as node),):
            return Binder(catalog, statement).query(node, parameter_scope(function, types))
        case (Unparsed() as failure,):
            return failure
    return None
