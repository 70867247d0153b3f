"""The planner's simplification of an expression (eval_const_expressions), reduced to what decides volatility."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping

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
    Variable,
    parts,
    walk,
)
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import branches, constants
from pgmulti.semantics.binder import ROW_ORDER, WHOLE_IS_NOT_NULL
from pgmulti.semantics.coercion import coerce
from pgmulti.semantics.conversions import ASSUMED_ARRAY_LENGTH, fold_conversion
from pgmulti.semantics.expansions import Expansions, TooManyExpansions
from pgmulti.semantics.folded import (
    NEXTVAL,
    UNKNOWN_RESULT,
    Call,
    Folded,
    Passthrough,
    Shape,
    combined,
    in_doubt,
    one_of,
    perhaps_folded,
    with_fields,
)
from pgmulti.semantics.inlining import Inlinable, can_repeat, inlinable
from pgmulti.semantics.names import find_cast
from pgmulti.semantics.queries import only_value
from pgmulti.semantics.types import anonymous_fields, base_type, category, is_known, is_polymorphic, is_row
from pgmulti.semantics.unseen import unread_function, unseen_function, unseen_relation
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown

# The arguments of the function being inlined, by position, and the value that a simple CASE tests.
Environment = Mapping[int | str, Folded]
_TOP_LEVEL: Environment = {}
_TIMESTAMP_CASTS = ("timestamptz(timestamp)", "timestamp(timestamptz)")
_BOOLEAN_EQUALITY = {"booleq(bool,bool)": True, "boolne(bool,bool)": False}
_CAST_TO_TEXT = {
    "textanycat(text,anynonarray)": "textcat(text,text)",
    "anytextcat(anynonarray,text)": "textcat(text,text)",
    "quote_literal(anyelement)": "quote_literal(text)",
    "quote_nullable(anyelement)": "quote_nullable(text)",
}
_PRICED = ("minmax", "session")
_FOLDED_SINCE = {
    "array": 0,
    "minmax": releases.FOLDS_GREATEST,
    **dict.fromkeys(("subscript", "slice", "row", "field"), releases.FOLDS_ARRAY_OPERATORS),
}


def declared_calls(catalog: Catalog, node: Apply) -> tuple[Call, ...]:
    """The call itself, if its function is labelled volatile or may be."""
    functions = [function for function in map(catalog.function, node.functions) if function]
    volatile = [function for function in functions if function.volatility == "volatile"]
    doubt = next((function.doubt for function in functions if function.doubt), None)
    doubt = doubt or unread_function(catalog, node.name) or next(_rival_doubts(catalog, functions), None)
    if not functions:
        doubt = doubt or unseen_function(catalog, node)
    elif len(functions) > 1 and volatile and (len(volatile) < len(functions) or any(f.definition for f in volatile)):
        message = f"which {node.name}() is meant depends on a type that is not known"
        doubt = Unknown(
            "unknown-function", message, "pass the DDL of its arguments' types with --schema", locate(node.at)
        )
    if not volatile and not doubt:
        return ()
    first = next(iter(volatile or functions), None)
    # What may be another function than nextval() is not let off as that one is.
    function_id = first.id if first and not (doubt and first.id == NEXTVAL) else ""
    return (Call(function_id, catalog.qualified(first) if first else node.name, node.at, doubt=doubt),)


def _rival_doubts(catalog: Catalog, functions: list[o.Function]) -> Iterator[Unknown]:
    """If a function that may not exist is not there, the call means another of its name."""
    for function in functions:
        absent = catalog.get(o.Setting, f"maybe:{function.id}")
        if absent and isinstance(absent.value, Unknown):
            namesakes = (*catalog.anywhere(o.Function, function.name), *catalog.builtins.functions(function.name))
            yield from [absent.value] if len(namesakes) > 1 else []


class Folder:
    """Folds against the catalog as it is now: make a new one after a change.

    The planner runs an immutable function on constants, whatever its body calls. A folder that `runs` follows that:
    to it everything is a constant, though often one that is not known.
    """

    def __init__(self, catalog: Catalog, shape_of: Callable[[Bound], Shape] | None = None, runs: bool = False) -> None:
        self._catalog = catalog
        self._shape_of = shape_of
        self._runs = runs
        self._runner = self if runs else None
        self._expansions = Expansions()
        self._bodies: dict[object, Inlinable | Unknown | None] = {}
        self._views: dict[Id, Folded] = {}

    def fold(self, node: Bound) -> Folded:
        try:
            return self._fold(node, _TOP_LEVEL)
        except (RecursionError, TooManyExpansions):
            at = next((part.at for part in walk(node) if isinstance(part, Apply)), None)
            message = "the functions that are called here call each other too deeply to follow"
            doubt = Unknown("not-analyzed", message, "simplify the functions", locate(at))
            calls = (Call("", "", at, doubt=doubt),)
            return Folded(calls=calls, passthrough=Passthrough("", (), doubt=doubt), perhaps=Value.CONSTANT)

    def query(self, query: BoundQuery) -> Folded:
        """Every call in the query and in the views that it reads."""
        found = [self.query(part) if isinstance(part, BoundQuery) else self.fold(part) for part in parts(query) if part]
        found += map(self._view, query.relations)
        unseen = (Call("", name, at, doubt=unseen_relation(name, locate(at))) for name, at in query.unseen)
        return combined([*found, Folded(calls=tuple(call for call in unseen if not _is_system(call.name)))])

    def _fold(self, node: Bound, environment: Environment) -> Folded:
        match node:
            case Const():
                return Folded(node.value)
            case Argument():
                return environment.get(node.position, Folded())
            case Apply():
                folded = self._apply(_with_text_cast(self._catalog, node), environment)
            case Convert():
                each = self._fold(node.each, {TESTED: Folded()}) if node.each else Folded()
                argument = self._fold(node.argument, environment)
                folded = fold_conversion(self._catalog, node, argument, each, self._runs)
            case Construct():
                folded = self._construct(node, environment)
            case Either():
                folded = one_of([self._fold(argument, environment) for argument in node.arguments], node.doubt)
            case Subquery():
                folded = self._subquery(node, environment)
            case Variable() if node.column == TESTED:
                return environment.get(TESTED, Folded())
            case _:
                folded = Folded(passthrough=Passthrough(node.column, node.modifiers) if node.column else None)
        if self._runs:
            return Folded(folded.value, fields=folded.fields) if folded.is_constant else Folded(Value.CONSTANT)
        is_term = node.type == "bool" and environment is _TOP_LEVEL and not (folded.logic or folded.is_constant)
        if self._shape_of and is_term and not folded.shape:
            return folded._replace(shape=self._shape_of(node))
        return folded

    def _folds_since(self, release: int) -> bool:
        return self._runs or self._catalog.server >= release

    def _subquery(self, node: Subquery, environment: Environment) -> Folded:
        if self._runs:
            value = only_value(node.query)
            is_scalar = value is not None and node.tested is None and value.type == node.type != "bool"
            return self._fold(value, environment) if value and is_scalar else Folded()
        tested = self._fold(node.tested, environment) if node.tested else Folded()
        return combined([tested, self.query(node.query)], cost=math.inf)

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
        arguments = (self._fold(argument, environment) for argument in node.arguments)
        match node.kind:
            case "and" | "or":
                return branches.fold_boolean(arguments, decisive=node.kind == "or")
            case "not":
                return branches.fold_not(next(arguments))
            case "case":
                return branches.fold_case(node.arguments, lambda arm: self._fold(arm, environment))
            case "switch":
                tested = next(arguments)
                inner = {**environment, TESTED: Folded(tested.value, perhaps=tested.perhaps)}
                return branches.fold_case(node.arguments[1:], lambda arm: self._fold(arm, inner), tested)
            case "coalesce":
                return branches.fold_coalesce(arguments)
            case "test" if node.detail != WHOLE_IS_NOT_NULL and is_row(self._catalog, node.arguments[0].type):
                return branches.fold_row_test(node.detail, next(arguments), self._runs)
            case "test":
                return branches.fold_test(node.detail, next(arguments))
            case "collate":
                return next(arguments)
        folded = list(arguments)
        if node.kind == "field" and (field := self._field(node, folded[0])):
            return field
        if node.kind == "field" and folded[0].fields and not folded[0].is_constant and not is_known(node.type):
            return in_doubt(combined(folded), "a row type that is not known")
        result = combined(folded, cost=len(folded) / 2 if node.kind == ROW_ORDER else node.kind in _PRICED)
        if self._runs or self._catalog.server >= _FOLDED_SINCE.get(node.kind, math.inf):
            if all(part.is_constant for part in folded):
                result = combined(folded, constants.constructed(node, [part.value for part in folded]))
            result = perhaps_folded(result, folded)
        return with_fields(result, folded) if node.kind in ("row", "array") else result

    def _field(self, node: Construct, row: Folded) -> Folded | None:
        """The planner takes a field out of a ROW only if it has the collation and modifier that the parser expected."""
        written, fields = node.arguments[0], row.fields or ()
        relation = self._catalog.get(o.Relation, base_type(self._catalog, written.type)[0])
        names = [column.name for column in relation.columns] if relation else anonymous_fields(len(fields))
        if node.detail not in names[: len(fields)]:
            return None
        position = names.index(node.detail)
        field = fields[position]
        source = written.arguments[position] if isinstance(written, Construct) and written.kind == "row" else None
        element = base_type(self._catalog, node.type.removesuffix("[]"))[0]
        has_collation = category(self._catalog, element)[0] == "S"
        is_plain = not (has_collation or find_cast(self._catalog, element, element))
        is_folded_whole = row.is_constant and self._folds_since(releases.FOLDS_ARRAY_OPERATORS)
        if is_plain or is_folded_whole or isinstance(source, Const) or (not relation and isinstance(source, Variable)):
            return field
        if has_collation and not relation and isinstance(source, Apply | Convert):
            # The parser has not given it a collation yet, and so expects none.
            return None
        others = in_doubt(row, "whether the planner takes a field out of its row")
        perhaps = Value.CONSTANT if field.may_be_constant else Value.VARIES
        return combined([field, others])._replace(perhaps=perhaps)

    def _apply(self, node: Apply, environment: Environment) -> Folded:
        function = self._catalog.function(node.functions[0]) if len(node.functions) == 1 else None
        given = [argument or _default(function, position) for position, argument in enumerate(node.arguments)]
        arguments = [
            self._fold(argument, environment) if written else self._fold_default(argument)
            for argument, written in zip(given, node.arguments, strict=True)
        ]
        cost = function.cost if function else 1
        if node.form in ("any", "all"):
            cost *= _length(arguments[1]) / 2
        own = Folded(calls=declared_calls(self._catalog, node), cost=cost)
        unchanged = combined([own, *arguments, *(self._fold(clause, environment) for clause in node.clauses)])
        if node.form == "aggregate":
            return unchanged
        if function is None or any(call.doubt for call in own.calls):
            return self._unresolved(node, own, arguments)
        if node.form not in ("call", "cast"):
            return self._special_operator(node, function, arguments) or _unsure(node, function, arguments, unchanged)
        types = [argument.type for argument in given]
        if evaluated := self._evaluate(node, function, types, arguments):
            return evaluated
        through = arguments[0].passthrough if function.id in _TIMESTAMP_CASTS else None
        if through and self._catalog.server >= releases.UTC_TIMESTAMP_RELABEL:
            return unchanged._replace(passthrough=through._replace(modifiers=(), in_utc=True))
        if function.id in _BOOLEAN_EQUALITY and node.operator:
            for constant, other in (arguments, arguments[::-1]):
                if isinstance(constant.value, bool):
                    return other if constant.value is _BOOLEAN_EQUALITY[function.id] else branches.fold_not(other)
        # The planner's stand-in for a CASE's value or an array's element must not get into another function's body.
        has_stand_in = given and _is_tested(given[0]) and not arguments[0].is_constant
        inlined = None if has_stand_in else self._inline(node, function, types, arguments)
        return _unsure(node, function, arguments, inlined or unchanged)

    def _fold_default(self, default: Bound) -> Folded:
        if isinstance(default, Const):
            return Folded(default.value)
        return self._expansions.once(id(default), (), lambda _: self._fold(default, {})) or Folded()

    def _unresolved(self, node: Apply, own: Folded, arguments: list[Folded]) -> Folded:
        """Without knowing the function, it may be immutable, it may be the identity, and it may drop an argument."""
        doubt = next((call.doubt for call in own.calls if call.doubt), None)
        if doubt:
            arguments = [each._replace(calls=one_of([each, Folded()], doubt).calls) for each in arguments]
        value = Value.CONSTANT if all(argument.is_constant for argument in arguments) else Value.VARIES
        result = combined([own, *arguments], Value.VARIES if any(not call.doubt for call in own.calls) else value)
        candidates = filter(None, map(self._catalog.function, node.functions))
        may_be_strict = doubt or any(function.strict for function in candidates)
        # An unseen function may give NULL. A placeholder, which has no calls, is taken not to stand for it.
        if may_be_strict and not result.is_constant and any(each.may_be_null and each.calls for each in arguments):
            result = in_doubt(result)._replace(perhaps=Value.CONSTANT)
        through = next((argument.passthrough for argument in arguments if argument.passthrough), None)
        return result._replace(passthrough=through._replace(doubt=doubt)) if through and doubt else result

    def _evaluate(self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded]) -> Folded | None:
        values = [argument.value for argument in arguments]
        if function.returns_set or function.result == "record":
            return None
        if function.strict and None in values:
            return Folded(None)
        if (function.volatility != "immutable" and not self._runs) or Value.VARIES in values:
            return None
        if function.definition:
            self._runner = self._runner or Folder(self._catalog, runs=True)
            result = self._runner._run(node, function, types, arguments)
            is_unsure = function.strict and Value.CONSTANT in values and result.value is not None
            return combined(arguments, Value.CONSTANT if is_unsure else result.value)._replace(fields=result.fields)
        if o.is_user_object(function.id):
            return combined(arguments, Value.CONSTANT)
        if node.form == "cast":
            return combined(arguments, constants.converted(self._catalog, values[0], types[0], node.type))
        return combined(arguments, constants.computed(node.name, function, values))

    def _run(self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded]) -> Folded:
        concrete = _concrete(function, types)

        def run(given: tuple[Folded, ...]) -> Folded:
            from pgmulti.semantics.results import returned

            return returned(self._catalog, function, concrete, node.type, given, self._fold)

        given = tuple(Folded(argument.value, fields=argument.fields) for argument in arguments)
        try:
            return self._expansions.once(function.id, given, run, (concrete, node.type), recurs=True) or UNKNOWN_RESULT
        except (RecursionError, TooManyExpansions):
            if self._expansions.is_busy:
                raise
            return UNKNOWN_RESULT

    def _special_operator(self, node: Apply, function: o.Function, arguments: list[Folded]) -> Folded | None:
        """IS DISTINCT FROM, NULLIF, ANY and ALL, whose operator is never inlined."""
        left, right = arguments
        if node.form == "nullif" and self._folds_since(releases.FOLDS_NULLIF) and None in (left.value, right.value):
            return left
        if not (left.is_constant and right.is_constant):
            return None
        if node.form == "distinct" and None in (left.value, right.value):
            unsure = Value.CONSTANT in (left.value, right.value)
            return combined(arguments, Value.NOT_NULL if unsure else left.value is not right.value)

        def compare(value: object) -> Folded:
            return self._evaluate(node, function, [*function.types], [left, Folded(value)]) or Folded(Value.CONSTANT)

        first_version = {"nullif": releases.FOLDS_NULLIF, "distinct": 0}.get(node.form, releases.FOLDS_ARRAY_OPERATORS)
        if not self._runs and (function.volatility != "immutable" or self._catalog.server < first_version):
            return None
        if node.form in ("any", "all"):
            if not isinstance(right.value, tuple):
                return combined(arguments, right.value and Value.CONSTANT)
            return branches.fold_boolean(map(compare, right.value), decisive=node.form == "any")
        equal = compare(right.value).value
        if not isinstance(equal, bool):
            is_not_null = node.form == "distinct" and not o.is_user_object(function.id)
            return combined(arguments, Value.NOT_NULL if is_not_null else Value.CONSTANT)
        return Folded(not equal) if node.form == "distinct" else Folded(None) if equal else left

    def _inline(self, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded]) -> Folded | None:
        if function.definition is None or len(types) != len(function.types):
            return None
        key = (function.id, _concrete(function, types), node.type)
        if key not in self._bodies:
            self._bodies[key] = inlinable(self._catalog, function, key[1], node.type)
        body, name = self._bodies[key], self._catalog.qualified(function)
        if isinstance(body, Unknown):
            own = Folded(calls=(Call(function.id, name, node.at, doubt=body),))
            matters = function.volatility == "volatile" or any(argument.calls for argument in arguments)
            return self._unresolved(node, own, arguments) if matters else None
        if body is None or not can_repeat(body, list(map(_certain_part, arguments))):
            return None
        if not can_repeat(body, arguments):
            own = Folded(calls=(Call(function.id, name, node.at),) if function.volatility == "volatile" else ())
            unsure = in_doubt(combined([own, *arguments], cost=function.cost), "an argument that is not known")
            return unsure._replace(perhaps=Value.CONSTANT)
        # Which function a call came through is only for the message, and would keep equal arguments apart.
        passed = {call._replace(inlined_from=""): call for argument in arguments for call in argument.calls}
        bare = tuple(a._replace(calls=tuple(call._replace(inlined_from="") for call in a.calls)) for a in arguments)
        result = self._expansions.once(
            function.id, bare, lambda given: self._fold(body.expression, dict(enumerate(given))), key
        )
        if result is None:
            return None
        calls = (
            passed.get(call._replace(inlined_from="")) or call._replace(inlined_from=name) for call in result.calls
        )
        return result._replace(calls=tuple(dict.fromkeys(calls)))


def _unsure(node: Apply, function: o.Function, arguments: list[Folded], result: Folded) -> Folded:
    """The call, where an argument that is not known may let the planner work it out after all."""
    if result.is_constant or function.returns_set or not any(argument.is_opaque for argument in arguments):
        return result
    if function.strict and node.form in ("call", "cast") and any(argument.may_be_null for argument in arguments):
        return in_doubt(result)._replace(perhaps=Value.CONSTANT, logic=None)
    if function.volatility != "immutable" or all(argument.is_constant for argument in arguments):
        return result
    values = [argument.perhaps if argument.value is Value.VARIES else argument.value for argument in arguments]
    is_not_null = node.form == "cast" or (node.form == "call" and constants.is_never_null(node.name, function, values))
    return perhaps_folded(result, arguments, Value.NOT_NULL if is_not_null else Value.CONSTANT)


def _certain_part(argument: Folded) -> Folded:
    calls = tuple(call for call in argument.calls if not call.doubt)
    return Folded(calls=calls, cost=0 if argument.may_be_constant else argument.cost)


def _with_text_cast(catalog: Catalog, node: Apply) -> Apply:
    """These built-ins are stable SQL functions, which inline to a cast and an immutable call."""
    if len(node.functions) != 1 or node.functions[0] not in _CAST_TO_TEXT or node.form != "call":
        return node
    arguments = tuple(each and coerce(catalog, each, "text", (), "explicit", node.at) for each in node.arguments)
    return node._replace(functions=(_CAST_TO_TEXT[node.functions[0]],), arguments=arguments)


def _concrete(function: o.Function, types: list[Id]) -> tuple[Id, ...]:
    return tuple(given if is_polymorphic(own) else own for given, own in zip(types, function.types, strict=False))


def _is_tested(node: Bound | None) -> bool:
    while isinstance(node, Convert) or (isinstance(node, Apply) and node.form == "cast"):
        node = node.argument if isinstance(node, Convert) else node.arguments[0]
    return isinstance(node, Variable) and node.column == TESTED


def _length(array: Folded) -> int:
    elements = array.value if isinstance(array.value, tuple) else array.fields
    return len(elements) if elements is not None else 0 if array.value is None else ASSUMED_ARRAY_LENGTH


def _default(function: o.Function | None, position: int) -> Bound:
    default = function.parameters[position].default if function else None
    if default and function and function.definition is None:
        # A built-in's defaults are not recorded. Those of a strict one are not NULL, or it could not use them.
        return Const(default.expression.type, Value.NOT_NULL if function.strict else Value.CONSTANT)
    return default.expression if default else Const("", Value.CONSTANT)


def _is_system(name: str) -> bool:
    return name.startswith(("pg_", "information_schema."))
