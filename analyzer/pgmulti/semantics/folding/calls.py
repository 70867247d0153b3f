"""Folds one call of a function or an operator, as simplify_function in clauses.c does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import TESTED, Apply, Bound, Const, Convert, Id, Value, Variable
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import constants
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.folding import branches
from pgmulti.semantics.folding.conversions import ASSUMED_ARRAY_LENGTH
from pgmulti.semantics.folding.summary import (
    NEXTVAL,
    Call,
    Environment,
    Folded,
    combined,
    in_doubt,
    one_of,
    perhaps_folded,
)
from pgmulti.semantics.undefined import is_never_volatile, unread_function, unseen_function
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Unknown

if TYPE_CHECKING:
    from pgmulti.semantics.folding.folder import Folder

_TIMESTAMP_CASTS = ("timestamptz(timestamp)", "timestamp(timestamptz)")
_BOOLEAN_EQUALITY = {"booleq(bool,bool)": True, "boolne(bool,bool)": False}
_CAST_TO_TEXT = {
    "textanycat(text,anynonarray)": "textcat(text,text)",
    "anytextcat(anynonarray,text)": "textcat(text,text)",
    "quote_literal(anyelement)": "quote_literal(text)",
    "quote_nullable(anyelement)": "quote_nullable(text)",
}


def declared_calls(catalog: Catalog, node: Apply) -> tuple[Call, ...]:
    """The call itself, if its function is labelled volatile or may be."""
    functions = [function for function in map(catalog.function, node.functions) if function]
    volatile = [function for function in functions if function.volatility == "volatile"]
    doubt = next((function.doubt for function in functions if function.doubt), None)
    doubt = doubt or unread_function(catalog, node.name) or next(_overload_doubts(catalog, functions), None)
    if not functions and not is_never_volatile(catalog, node.name):
        doubt = doubt or unseen_function(catalog, node)
    elif len(functions) > 1 and volatile and (len(volatile) < len(functions) or any(f.definition for f in volatile)):
        message = f"{node.name}() has several overloads, and the type of an argument is not known"
        doubt = Unknown(
            "unknown-function", message, "pass the DDL of its arguments' types with --schema", locate(node.at)
        )
    if not volatile and not doubt:
        return ()
    first = next(iter(volatile or functions), None)
    # COPY makes an exception for nextval(), which does not hold if the call may mean another function.
    function_id = first.id if first and not (doubt and first.id == NEXTVAL) else ""
    return (Call(function_id, catalog.qualified(first) if first else node.name, node.at, doubt=doubt),)


def _overload_doubts(catalog: Catalog, functions: list[o.Function]) -> Iterator[Unknown]:
    """The doubts about functions that may not exist, where the call would then mean another overload."""
    for function in functions:
        if doubt := catalog.absence_doubt(function.id):
            overloads = (*catalog.anywhere(o.Function, function.name), *catalog.builtins.functions(function.name))
            yield from [doubt] if len(overloads) > 1 else []


def fold_call(folder: Folder, node: Apply, environment: Environment) -> Folded:
    node = _with_text_cast(folder.catalog, node)
    function = folder.catalog.function(node.functions[0]) if len(node.functions) == 1 else None
    given = [argument or _default(function, position) for position, argument in enumerate(node.arguments)]
    mark = folder.expander.mark() if function and function.definition else None
    arguments = [
        folder.part(argument, environment) if written else _fold_default(folder, argument)
        for argument, written in zip(given, node.arguments, strict=True)
    ]
    cost = function.cost if function else 1
    if node.form in ("any", "all"):
        cost *= _length(arguments[1]) / 2
    own = Folded(calls=declared_calls(folder.catalog, node), cost=cost)
    unchanged = combined([own, *arguments, *(folder.part(clause, environment) for clause in node.clauses)])
    if node.form == "aggregate":
        return unchanged
    if function is None or any(call.doubt for call in own.calls):
        return _unresolved(folder, node, own, arguments)
    if node.form not in ("call", "cast"):
        return (
            _special_operator(folder, node, function, arguments)
            or _perhaps_null_operand(folder, node, own, arguments)
            or _unsure(node, function, arguments, unchanged)
        )
    types = [argument.type for argument in given]
    if evaluated := _evaluate(folder, node, function, types, arguments):
        return evaluated
    through = arguments[0].passthrough if function.id in _TIMESTAMP_CASTS else None
    if through and folder.catalog.server >= releases.UTC_TIMESTAMP_RELABEL:
        return unchanged._replace(passthrough=through._replace(modifiers=(), in_utc=True))
    if function.id in _BOOLEAN_EQUALITY and node.operator:
        for constant, other in (arguments, arguments[::-1]):
            if isinstance(constant.value, bool):
                return other if constant.value is _BOOLEAN_EQUALITY[function.id] else branches.fold_not(other)
    # A CaseTestExpr, for a CASE's value or an array's element, must not get into another function's body.
    has_case_test = given and _is_tested(given[0]) and not arguments[0].is_constant
    inlined = None if has_case_test or mark is None else _inline(folder, node, function, types, arguments, mark)
    return _unsure(node, function, arguments, inlined or unchanged)


def _fold_default(folder: Folder, default: Bound) -> Folded:
    if isinstance(default, Const):
        return Folded(default.value)
    return folder.expander.default(default, folder.part)


def _inline(
    folder: Folder, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded], mark: int
) -> Folded | None:
    inlined = folder.expander.inline(node, function, types, arguments, folder.part, mark)
    if not isinstance(inlined, Unknown):
        return inlined
    own = Folded(calls=(Call(function.id, folder.catalog.qualified(function), node.at, doubt=inlined),))
    matters = function.volatility == "volatile" or any(argument.calls for argument in arguments)
    return _unresolved(folder, node, own, arguments) if matters else None


def _unresolved(folder: Folder, node: Apply, own: Folded, arguments: list[Folded]) -> Folded:
    """Fold a call of an unknown function, which may be immutable, return its argument, or drop it."""
    doubt = next((call.doubt for call in own.calls if call.doubt), None)
    if doubt:
        arguments = [each._replace(calls=one_of([each, Folded()], doubt).calls) for each in arguments]
    value = Value.CONSTANT if all(argument.is_constant for argument in arguments) else Value.VARIES
    result = combined([own, *arguments], Value.VARIES if any(not call.doubt for call in own.calls) else value)
    candidates = filter(None, map(folder.catalog.function, node.functions))
    may_be_strict = doubt or any(function.strict for function in candidates)
    # An unseen function may give NULL. A placeholder, which has no calls, is taken not to stand for it.
    if may_be_strict and not result.is_constant and any(each.may_be_null and each.calls for each in arguments):
        result = in_doubt(result)._replace(perhaps=Value.CONSTANT)
    elif doubt and not result.is_constant:
        # Once inlined, it may use none of the arguments that vary.
        result = result._replace(perhaps=Value.CONSTANT if node.functions else Value.NOT_NULL)
    through = next((argument.passthrough for argument in arguments if argument.passthrough), None)
    return result._replace(passthrough=through._replace(doubt=doubt)) if through and doubt else result


def _evaluate(
    folder: Folder, node: Apply, function: o.Function, types: list[Id], arguments: list[Folded]
) -> Folded | None:
    values = [argument.value for argument in arguments]
    if function.returns_set or function.result == "record":
        return None
    if function.strict and None in values:
        return Folded(None)
    if (function.volatility != "immutable" and not folder.runs) or Value.VARIES in values:
        return None
    if function.definition:
        result = folder.runner.expander.run(node, function, types, arguments, folder.runner.part)
        is_unsure = function.strict and Value.CONSTANT in values and result.value is not None
        return combined(arguments, Value.CONSTANT if is_unsure else result.value)._replace(fields=result.fields)
    if o.is_user_object(function.id):
        return combined(arguments, Value.CONSTANT)
    if node.form == "cast":
        return combined(arguments, constants.converted(folder.catalog, values[0], types[0], node.type))
    return combined(arguments, constants.computed(node.name, function, values))


def _special_operator(folder: Folder, node: Apply, function: o.Function, arguments: list[Folded]) -> Folded | None:
    """Fold IS DISTINCT FROM, NULLIF, ANY or ALL, whose operator is never inlined."""
    left, right = arguments
    if node.form == "nullif" and folder.folds_since(releases.FOLDS_NULLIF) and None in (left.value, right.value):
        return left
    if not (left.is_constant and right.is_constant):
        return None
    if node.form == "distinct" and None in (left.value, right.value):
        unsure = Value.CONSTANT in (left.value, right.value)
        return combined(arguments, Value.NOT_NULL if unsure else left.value is not right.value)

    def compare(value: object) -> Folded:
        return _evaluate(folder, node, function, [*function.types], [left, Folded(value)]) or Folded(Value.CONSTANT)

    first_version = {"nullif": releases.FOLDS_NULLIF, "distinct": 0}.get(node.form, releases.FOLDS_ARRAY_OPERATORS)
    if not folder.runs and (function.volatility != "immutable" or folder.catalog.server < first_version):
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


def _perhaps_null_operand(folder: Folder, node: Apply, own: Folded, arguments: list[Folded]) -> Folded | None:
    """Fold IS DISTINCT FROM or NULLIF where an operand may be NULL, which drops even a volatile operator."""
    left, right = arguments
    if not (left.may_be_null or right.may_be_null):
        return None
    if node.form == "distinct" and left.may_be_constant and right.may_be_constant:
        return in_doubt(combined([own, *arguments]))._replace(perhaps=Value.NOT_NULL)
    if node.form == "nullif" and folder.folds_since(releases.FOLDS_NULLIF):
        result = branches.undecided([in_doubt(own), left, in_doubt(right)], [left])
        return perhaps_folded(result, [left])
    return None


def _unsure(node: Apply, function: o.Function, arguments: list[Folded], result: Folded) -> Folded:
    """The call's result, in doubt if an unknown constant may let the planner compute it after all."""
    if result.is_constant or function.returns_set or not any(argument.is_opaque for argument in arguments):
        return result
    if function.strict and node.form in ("call", "cast") and any(argument.may_be_null for argument in arguments):
        return in_doubt(result)._replace(perhaps=Value.CONSTANT, logic=None)
    if function.volatility != "immutable" or all(argument.is_constant for argument in arguments):
        return result
    values = [argument.perhaps if argument.value is Value.VARIES else argument.value for argument in arguments]
    is_not_null = node.form == "cast" or (node.form == "call" and constants.is_never_null(node.name, function, values))
    return perhaps_folded(result, arguments, Value.NOT_NULL if is_not_null else Value.CONSTANT)


def _with_text_cast(catalog: Catalog, node: Apply) -> Apply:
    """Inline the built-in SQL functions that are only a cast to text and an immutable call."""
    if len(node.functions) != 1 or node.functions[0] not in _CAST_TO_TEXT or node.form != "call":
        return node
    arguments = tuple(each and coerce(catalog, each, "text", (), "explicit", node.at) for each in node.arguments)
    return node._replace(functions=(_CAST_TO_TEXT[node.functions[0]],), arguments=arguments)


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
