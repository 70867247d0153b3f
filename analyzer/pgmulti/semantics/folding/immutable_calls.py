"""What a function returns for constant arguments, where its body is simple enough to tell."""

from __future__ import annotations

from collections.abc import Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Bound, Id, Value
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.queries import Binder, only_value
from pgmulti.semantics.binding.scope import Scope
from pgmulti.semantics.binding.sql_bodies import parameter_scope, parse_sql_body
from pgmulti.semantics.folding.summary import UNKNOWN_RESULT, Fold, Folded
from pgmulti.semantics.names import DEFAULT_SEARCH_PATH
from pgmulti.semantics.settings import setting
from pgmulti.source.statement import Statement
from pgmulti.syntax.expressions import Query
from pgmulti.syntax.parser import Parsed, parse
from pgmulti.syntax.plpgsql import nodes
from pgmulti.syntax.plpgsql.parser import parse_block


def returned(
    catalog: Catalog, function: o.Function, types: tuple[Id, ...], result: Id, arguments: Sequence[Folded], fold: Fold
) -> Folded:
    definition, origin = function.definition, function.origin
    if definition is None or origin is None or len(types) != len(function.types):
        return UNKNOWN_RESULT
    frame = _Frame(catalog, parameter_scope(function, types), arguments, result, fold)
    if function.bound is not None:
        return frame.value(only_value(function.bound[-1]) if function.bound else None, result)
    # Names in a quoted body are looked up along the function's own path.
    path = setting(catalog, "search_path") or DEFAULT_SEARCH_PATH
    if dict(function.settings).get("search_path", path) != path:
        return UNKNOWN_RESULT
    if definition.body.language == "sql":
        return frame.value(frame.bind(parse_sql_body(definition.body, origin, catalog.server)), result)
    block = parse_block(definition.body, origin.statement)
    return (block and not block.handlers and frame.run((*block.declarations, *block.body))) or UNKNOWN_RESULT


class _Frame:
    """One call of a function on constants. Its variables are kept as further parameters."""

    def __init__(self, catalog: Catalog, scope: Scope, arguments: Sequence[Folded], result: Id, fold: Fold) -> None:
        self._catalog = catalog
        self._scope = scope
        self._values: dict[int | str, Folded] = dict(enumerate(arguments))
        self._result = result
        self._fold = fold

    def bind(self, statements: Sequence[object]) -> Bound | None:
        match statements:
            case (*_, Parsed(statement, Query() as query)):
                return only_value(Binder(self._catalog, statement).query(query, self._scope))
        return None

    def value(self, expression: Bound | None, type_id: Id) -> Folded:
        if expression is None:
            return UNKNOWN_RESULT
        return self._fold(coerce(self._catalog, expression, type_id, context="assignment"), self._values)

    def run(self, commands: Sequence[nodes.Command]) -> Folded | None:
        """Follows declarations, IF and RETURN. None if the commands end without a RETURN."""
        for command in commands:
            match command:
                case nodes.Jump("return", value=Statement() as text):
                    return self._evaluate(text, self._result)
                case nodes.Assign((name,), Statement() as text, declared) if declared not in ("", "cursor"):
                    self._declare(name, declared, text)
                case nodes.If(branches):
                    if result := self._choose(branches):
                        return result
                case _:
                    return UNKNOWN_RESULT
        return None

    def _evaluate(self, text: Statement, type_id: Id) -> Folded:
        return self.value(self.bind(tuple(parse(text, self._catalog.server))), type_id)

    def _choose(self, branches: Sequence[tuple[Statement | None, Sequence[nodes.Command]]]) -> Folded | None:
        for condition, commands in branches:
            holds = self._evaluate(condition, "bool") if condition else Folded(True)
            if holds.is_opaque:
                return UNKNOWN_RESULT
            if holds.value:
                return self.run(commands)
        return None

    def _declare(self, name: str, declared: str, text: Statement) -> None:
        """Declare a variable. Unless its type is a built-in's own name, only whether it is NULL is kept."""
        found = self._catalog.builtins.type(
            {"int": "int4", "integer": "int4", "boolean": "bool"}.get(declared, declared)
        )
        value = self._evaluate(text, found.id if found else "")
        if not (found or value.value is None or value.is_opaque):
            value = Folded(Value.NOT_NULL)
        others = tuple(("" if label == name else label, type_id) for label, type_id in self._scope.parameters)
        self._values[len(others)] = value
        self._scope = self._scope._replace(parameters=(*others, (name, found.id if found else "")))
