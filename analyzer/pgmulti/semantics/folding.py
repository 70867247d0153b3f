"""The planner's simplification of an expression (eval_const_expressions), reduced to what decides volatility."""

import math
from collections.abc import Mapping, Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import (
    TESTED,
    Apply,
    Argument,
    Bound,
    BoundQuery,
    Const,
    Construct,
    Convert,
    Either,
    Id,
    Subquery,
    Value,
    parts,
)
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import branches, constants
from pgmulti.semantics.conversions import fold_conversion
from pgmulti.semantics.folded import Call, Folded, Passthrough, combined, in_doubt, one_of
from pgmulti.semantics.inlining import can_repeat, inlinable
from pgmulti.semantics.types import is_polymorphic
from pgmulti.semantics.unseen import unseen_function, unseen_relation
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown

# The arguments of the function being inlined, by position, and the value that a simple CASE tests.
Environment = Mapping[int | str, Folded]
_TOP_LEVEL: Environment = {}
_TIMESTAMP_CASTS = ("timestamptz(timestamp)", "timestamp(timestamptz)")


def declared_calls(catalog: Catalog, node: Apply) -> tuple[Call, ...]:
    """The call itself, if its function is labelled volatile or may be."""
    functions = [function for function in map(catalog.function, node.functions) if function]
    volatile = [function for function in functions if function.volatility == "volatile"]
    doubt = next((function.doubt for function in functions if function.doubt), None)
    if not functions:
        doubt = unseen_function(catalog, node)
    elif len(functions) > 1 and volatile and (len(volatile) < len(functions) or any(f.definition for f in volatile)):
        message = f"which {node.name}() is meant depends on a type that is not known"
        doubt = Unknown(
            "unknown-function", message, "pass the DDL of its arguments' types with --schema", locate(node.at)
        )
    if not volatile and not doubt:
        return ()
    first = next(iter(volatile or functions), None)
    return (Call(first.id if first else "", catalog.qualified(first) if first else node.name, node.at, doubt=doubt),)


class Folder:
    """Folds against the catalog as it is now: make a new one after a change."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._inlining: list[Id] = []
        self._inlined: dict[object, Folded | None] = {}
        self._views: dict[Id, Folded] = {}

    def fold(self, node: Bound, environment: Environment = _TOP_LEVEL) -> Folded:
        match node:
            case Const():
                return Folded(node.value)
            case Argument():
                return environment.get(node.position, Folded())
            case Apply():
                return self._apply(node, environment)
            case Convert():
                each = self.fold(node.each) if node.each else Folded()
                return fold_conversion(self._catalog, node, self.fold(node.argument, environment), each)
            case Construct():
                return self._construct(node, environment)
            case Either():
                return one_of([self.fold(argument) for argument in node.arguments], node.doubt)
            case Subquery():
                tested = self.fold(node.tested, environment) if node.tested else Folded()
                return combined([tested, self.query(node.query, environment)], cost=math.inf)
        if node.column == TESTED:
            return environment[TESTED]
        return Folded(passthrough=Passthrough(node.column, node.modifiers) if node.column else None)

    def query(self, query: BoundQuery, environment: Environment = _TOP_LEVEL) -> Folded:
        """Every call in the query and in the views that it reads."""
        found = [
            self.query(part, environment) if isinstance(part, BoundQuery) else self.fold(part, environment)
            for part in parts(query)
            if part
        ]
        found += map(self._view, query.relations)
        unseen = (Call("", name, at, doubt=unseen_relation(name, locate(at))) for name, at in query.unseen)
        return combined([*found, Folded(calls=tuple(call for call in unseen if not _is_system(call.name)))])

    def _view(self, relation_id: Id) -> Folded:
        if relation_id not in self._views:
            self._views[relation_id] = Folded()
            view = self._catalog.get(o.Relation, relation_id)
            if view and view.doubt and view.kind in ("view", "unseen"):
                self._views[relation_id] = Folded(calls=(Call("", view.name, view.origin, doubt=view.doubt),))
            elif view and view.kind == "view" and view.query:
                self._views[relation_id] = self.query(view.query)
        return self._views[relation_id]

    def _construct(self, node: Construct, environment: Environment) -> Folded:
        arguments = (self.fold(argument, environment) for argument in node.arguments)
        match node.kind:
            case "and" | "or":
                return branches.fold_boolean(arguments, decisive=node.kind == "or")
            case "case":
                return branches.fold_case(node.arguments, lambda arm: self.fold(arm, environment))
            case "switch":
                return self._switch(next(arguments), node.arguments[1:], environment)
            case "coalesce":
                return branches.fold_coalesce(arguments)
            case "test":
                return branches.fold_test(node.detail, next(arguments))
            case "collate":
                return next(arguments)
            case "field" if isinstance(row := node.arguments[0], Construct) and row.kind == "row":
                relation = self._catalog.get(o.Relation, row.type)
                names = [column.name for column in relation.columns] if relation else []
                fields = dict(
                    zip(names or (f"f{i + 1}" for i in range(len(row.arguments))), row.arguments, strict=False)
                )
                return self.fold(fields.get(node.detail, row), environment)
        folded = list(arguments)
        all_constant = all(part.is_constant for part in folded)
        value = self._constructed(node, [part.value for part in folded]) if all_constant else Value.VARIES
        return combined(folded, value, cost=node.kind in ("minmax", "session"))

    def _constructed(self, node: Construct, values: list[object]) -> object:
        match node.kind:
            case "not":
                return not values[0] if isinstance(values[0], bool) else values[0]
            case "array":
                return tuple(values)
            case "minmax" if self._catalog.server >= releases.FOLDS_GREATEST:
                return constants.extreme(node.detail == "IS_GREATEST", values)
            case "subscript" | "slice" | "row" | "field" if self._catalog.server >= releases.FOLDS_ARRAY_OPERATORS:
                return constants.element(*values) if node.kind == "subscript" else Value.CONSTANT
        return Value.VARIES

    def _switch(self, tested: Folded, arms: Sequence[Bound], environment: Environment) -> Folded:
        inner = {**environment, TESTED: Folded(tested.value)}
        result = branches.fold_case(arms, lambda arm: self.fold(arm, inner))
        any_arm_left = any(not self.fold(condition, inner).is_constant for condition in arms[:-1:2])
        return combined([tested, result]) if any_arm_left and tested.calls else result

    def _apply(self, node: Apply, environment: Environment) -> Folded:
        function = self._catalog.function(node.functions[0]) if len(node.functions) == 1 else None
        given = [argument or _default(function, position) for position, argument in enumerate(node.arguments)]
        arguments = [self.fold(argument, environment) for argument in given]
        own = Folded(calls=declared_calls(self._catalog, node), cost=function.cost if function else 1)
        clauses = [self.fold(clause, environment) for clause in node.clauses]
        unchanged = combined([own, *arguments, *clauses])
        if node.form == "aggregate":
            return unchanged
        if function is None or function.doubt:
            return self._unresolved(node, own, arguments)
        if node.form not in ("call", "cast"):
            return self._special_operator(node, function, arguments) or unchanged
        if evaluated := self._evaluate(node, function, arguments):
            return evaluated
        through = arguments[0].passthrough if function.id in _TIMESTAMP_CASTS else None
        if through and self._catalog.server >= releases.UTC_TIMESTAMP_RELABEL:
            return unchanged._replace(passthrough=through._replace(modifiers=(), in_utc=True))
        return self._inline(node, function, [argument.type for argument in given], arguments) or unchanged

    def _unresolved(self, node: Apply, own: Folded, arguments: list[Folded]) -> Folded:
        """Without knowing the function, it may be immutable, and it may be the identity."""
        value = Value.CONSTANT if all(argument.is_constant for argument in arguments) else Value.VARIES
        result = combined([own, *arguments], Value.VARIES if any(not call.doubt for call in own.calls) else value)
        through = next((argument.passthrough for argument in arguments if argument.passthrough), None)
        doubt = next((call.doubt for call in own.calls if call.doubt), None)
        return result._replace(passthrough=through._replace(doubt=doubt)) if through and doubt else result

    def _evaluate(self, node: Apply, function: o.Function, arguments: list[Folded]) -> Folded | None:
        values = [argument.value for argument in arguments]
        if function.returns_set or function.result == "record":
            return None
        if function.strict and None in values:
            return Folded(None)
        if function.id in ("textanycat(text,anynonarray)", "anytextcat(anynonarray,text)"):
            return combined(arguments, Value.NOT_NULL) if Value.VARIES not in values and self._all_plain(node) else None
        if function.volatility != "immutable" or Value.VARIES in values:
            return None
        if o.is_user_object(function.id):
            types = [argument.type if argument else "" for argument in node.arguments]
            inlined = self._inline(node, function, types, arguments)
            return combined(arguments, inlined.value if inlined and inlined.is_constant else Value.CONSTANT)
        if node.form == "cast" and node.arguments[0]:
            return combined(arguments, constants.converted(self._catalog, values[0], node.arguments[0].type, node.type))
        return combined(arguments, constants.computed(node.name, function, values))

    def _all_plain(self, node: Apply) -> bool:
        """`text || anything` inlines to a cast, which is immutable for numbers, booleans and strings."""
        types = (self._catalog.type(argument.type) for argument in node.arguments if argument)
        return all(found and found.category in "NBS" for found in types)

    def _special_operator(self, node: Apply, function: o.Function, arguments: list[Folded]) -> Folded | None:
        """IS DISTINCT FROM, NULLIF, ANY and ALL, whose operator is never inlined."""
        left, right = arguments
        server = self._catalog.server
        if node.form == "nullif" and server >= releases.FOLDS_NULLIF and None in (left.value, right.value):
            return left
        if not (left.is_constant and right.is_constant):
            return None
        if node.form == "distinct" and None in (left.value, right.value):
            unsure = Value.CONSTANT in (left.value, right.value)
            return combined(arguments, Value.NOT_NULL if unsure else left.value is not right.value)

        def compare(value: object) -> Folded:
            return self._evaluate(node, function, [left, Folded(value)]) or Folded(Value.CONSTANT)

        first_version = {"nullif": releases.FOLDS_NULLIF, "distinct": 0}.get(node.form, releases.FOLDS_ARRAY_OPERATORS)
        if function.volatility != "immutable" or server < first_version:
            return None
        if node.form in ("any", "all"):
            if not isinstance(right.value, tuple):
                return combined(arguments, right.value and Value.CONSTANT)
            return branches.fold_boolean(map(compare, right.value), decisive=node.form == "any")
        equal = compare(right.value).value
        if not isinstance(equal, bool):
            return combined(arguments, Value.CONSTANT)
        return Folded(not equal) if node.form == "distinct" else Folded(None) if equal else left

    def _inline(self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded]) -> Folded | None:
        if function.definition is None or function.id in self._inlining:
            return None
        concrete = tuple(a if is_polymorphic(d) else d for a, d in zip(types, function.types, strict=False))
        key = (function.id, concrete, node.type, tuple(arguments), tuple(type(a.value) for a in arguments))
        if key not in self._inlined:
            self._inlining.append(function.id)
            try:
                self._inlined[key] = self._fold_body(node, function, concrete, arguments)
            finally:
                self._inlining.pop()
        return self._inlined[key]

    def _fold_body(
        self, node: Apply, function: o.Function, types: tuple[Id, ...], arguments: list[Folded]
    ) -> Folded | None:
        body = inlinable(self._catalog, function, types, node.type) if len(types) == len(function.types) else None
        name = self._catalog.qualified(function)
        if isinstance(body, Unknown):
            own = Folded(calls=(Call(function.id, name, node.at, doubt=body),))
            return combined([own, *arguments]) if function.volatility == "volatile" else None
        if body is None:
            return None
        if not can_repeat(body, arguments):
            certain = [a._replace(calls=tuple(call for call in a.calls if not call.doubt)) for a in arguments]
            if function.volatility != "volatile" or not can_repeat(body, certain):
                return None
            own = in_doubt(Folded(calls=(Call(function.id, name, node.at),)), "an argument that is not known")
            return combined([own, *arguments])
        result = self.fold(body.expression, dict(enumerate(arguments)))
        passed = {call for argument in arguments for call in argument.calls}
        calls = (call if call in passed else call._replace(inlined_from=name) for call in result.calls)
        return result._replace(calls=tuple(calls))


def _default(function: o.Function | None, position: int) -> Bound:
    default = function.parameters[position].default if function else None
    return default.expression if default else Const("", Value.CONSTANT)


def _is_system(name: str) -> bool:
    return name.startswith(("pg_", "information_schema."))
