"""The value of an expression in a routine, as far as it can be known."""

import contextlib
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from decimal import ROUND_HALF_UP, Decimal
from typing import Protocol

from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines.errors import DATA_ERROR
from pgmulti.replay.routines.evaluation import arrays, builtins
from pgmulti.replay.routines.system_catalogs.reg_functions import IF_MISSING, Lookups
from pgmulti.replay.routines.system_catalogs.views import SystemViews
from pgmulti.replay.routines.values import (
    AtLeast,
    Numeric,
    Oid,
    Placeholders,
    Record,
    Unordered,
    Value,
    array,
    has_placeholder,
    number,
    truth,
    with_placeholders,
)
from pgmulti.replay.routines.variables import Context
from pgmulti.semantics import constants
from pgmulti.semantics.builtin_values import ARITHMETIC
from pgmulti.semantics.names import find_relation
from pgmulti.source.lexer import clip_name, split_names
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e

_TEXT = ("text", "varchar", "charactervarying", "name")
_INTEGERS = ("int", "int2", "int4", "int8", "integer", "bigint", "smallint")


class Host(Protocol):
    """What an expression needs from the rest of the interpreter."""

    catalog: Catalog
    placeholders: Placeholders
    views: SystemViews
    lookups: Lookups
    ddl_commands: list[Record]

    def select(self, query: e.Query, context: Context) -> list[Record]: ...

    def call(self, node: e.Call, arguments: list[Value], context: Context) -> Value: ...

    def has_effects(self, node: e.Call) -> bool: ...

    def maybe(self, at: Statement) -> AbstractContextManager[None]: ...

    def may_fail(self, error: str, is_sure: bool = False) -> None: ...


def type_text(written: e.TypeName) -> str:
    """The type as a PL/pgSQL declaration writes it."""
    modifiers = f"({','.join(map(str, written.modifiers))})" if written.modifiers else ""
    return written.name[-1] + "%type" * written.of_column + modifiers + "[]" * written.array


class Evaluator:
    """Computes expressions. Whatever it cannot compute becomes a placeholder."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._placeholders = host.placeholders

    def value(self, node: e.Expression, context: Context) -> Value:
        match node:
            case e.ColumnRef():
                return context.look_up(node.name, self._placeholders)
            case e.Operation():
                return self._operation(node, self.each(node.operands, context), context)
            case e.Constant():
                return self._constant(node)
            case e.Call():
                if context.results and node in context.results:
                    return context.results[node]
                return self._host.call(node, self.each(node.arguments, context), context)
            case e.Param(position):
                return context.look_up((f"${position}",), self._placeholders)
            case e.Cast():
                return self.cast(self.value(node.argument, context), type_text(node.type), context.is_sure)
            case e.SubLink():
                return self._sublink(node, context)
        return self._form(node, context)

    def _constant(self, node: e.Constant) -> Value:
        if node.kind == "number":
            found = constants.number(node.text)
            if not isinstance(found.value, Decimal):
                return self._placeholders.new()
            return Numeric(found.value) if found.type == "numeric" else found.value
        if node.kind == "string":
            return with_placeholders(node.text)
        if node.kind == "boolean":
            return node.text == "true"
        return None if node.kind == "null" else self._placeholders.new()

    def each(self, nodes: Sequence[e.Expression], context: Context) -> list[Value]:
        """Evaluate arguments. No error in them is certain, since the planner drops one if another is NULL."""
        inner = context._replace(is_sure=False) if context.is_sure else context
        return [self.value(node, inner) for node in nodes]

    def apply(self, name: str, values: list[Value], context: Context) -> Value:
        try:
            return builtins.apply(name, values, self._placeholders)
        except Rejected as error:
            self._host.may_fail(error.condition, context.is_sure)
            return self._placeholders.new()

    def cast(self, value: Value, type_name: str, is_sure: bool = True) -> Value:
        kind, _, modifiers = type_name.partition("(")
        if value is None or kind in ("", "record", "cursor") or isinstance(value, Record):
            return value
        if kind in IF_MISSING and isinstance(value, str):
            return self._named(kind, value, is_sure)
        if has_placeholder(value):
            if modifiers or kind.removesuffix("[]") not in _TEXT:
                self._host.may_fail(DATA_ERROR)
            return value
        if type_name.endswith("[]") and (elements := array(value)) is not None:
            cast = [self.cast(each, type_name if isinstance(each, list) else type_name[:-2]) for each in elements]
            return arrays.like(value, cast)
        converted = None if type_name.endswith("[]") else self._converted(value, kind, modifiers.rstrip(")"))
        if converted is None:
            self._host.may_fail(DATA_ERROR)
        return self._placeholders.new(may_be_null=False) if converted is None else converted

    def _converted(self, value: Value, kind: str, modifiers: str) -> Value:
        """The value cast to a scalar type, or None if the result is unknown."""
        if kind in _TEXT:
            text = self._placeholders.text(value)
            fits = not modifiers or (modifiers.isdecimal() and len(text) <= int(modifiers))
            return clip_name(text) if kind == "name" else text if fits else None
        if kind in _INTEGERS:
            if isinstance(value, str):
                return Decimal(value) if re.fullmatch(r"\s*-?[0-9]{1,9}\s*", value) else None
            if isinstance(value, Decimal):
                return value.to_integral_value(ROUND_HALF_UP)
            return value if isinstance(value, AtLeast) else None
        if kind in ("numeric", "decimal") and not modifiers:
            return None if (found := number(value)) is None else Numeric(found)
        if kind in ("bool", "boolean"):
            return truth(value)
        return self._host.views.printed_as(kind, value) if isinstance(value, Oid) else None

    def _named(self, kind: str, text: str, is_sure: bool) -> Value:
        """Cast a name to regclass or a similar type. Without a handler, the object is assumed to exist."""
        found = self._host.lookups.find(kind, text)
        if isinstance(found, Oid):
            return found
        self._host.may_fail(IF_MISSING[kind], is_sure and found is None)
        if kind != "regclass" or has_placeholder(text):
            return text if has_placeholder(text) else self._placeholders.new()
        table = find_relation(self._host.catalog, split_names(text) or ("",))
        return self._host.views.oid(table) if table else found or Oid(f"?{text}", text)

    def _operation(self, node: e.Operation, operands: list[Value], context: Context) -> Value:
        name, placeholders = node.name[-1], self._placeholders
        if node.form in ("any", "all"):
            listed = array(operands[1])
            if listed is None:
                return placeholders.new()
            return self._connect([self.apply(name, [operands[0], x], context) for x in listed], node.form == "any")
        if node.form == "distinct" and None in operands:
            return placeholders.new() if any(map(placeholders.may_be_null, operands)) else operands != [None, None]
        if name == "||" and len(operands) == 2:
            return builtins.bounded(arrays.concatenated(node, operands, context, placeholders), placeholders)
        result = self.apply("<>" if node.form == "distinct" else name, operands, context)
        if node.form == "nullif":
            return placeholders.new() if truth(result) is None else None if result else operands[0]
        if name in ARITHMETIC and (has_placeholder(result) or (type(result) is Decimal and abs(result) >= 2**31)):
            self._host.may_fail(DATA_ERROR)
        return result

    def _connect(self, values: list[Value], decisive: bool) -> Value:
        """The OR of the values if `decisive` is True, and their AND if it is False."""
        truths = [truth(value) for value in values if value is not None]
        if decisive in truths:
            return decisive
        return self._placeholders.new() if None in truths else None if None in values else not decisive

    def _sublink(self, node: e.SubLink, context: Context) -> Value:
        rows = self._host.select(node.query, context._replace(is_sure=False))
        if node.kind == "exists":
            return self._placeholders.any_row(rows)
        are_certain = all(row.certain for row in rows)
        if node.kind == "scalar" and (len(rows) > 1 or not are_certain):
            self._host.may_fail("cardinality_violation")
            return self._placeholders.new()
        if node.kind == "compare" or not are_certain or not all(row.is_complete and row.fields for row in rows):
            return self._placeholders.new()
        firsts = [next(iter(row.fields.values())) for row in rows]
        if node.kind == "array":
            return firsts if all(row.is_ordered for row in rows) else Unordered(firsts)
        return next(iter(firsts), None)

    def _perhaps(self, node: e.Expression, context: Context, is_reached: bool) -> Value:
        """Evaluate a subexpression that the server may skip."""
        with contextlib.nullcontext() if is_reached else self._host.maybe(context.statement):
            return self.value(node, context)
        return self._placeholders.new()  # It failed, if it was reached.

    def _form(self, node: e.Form, context: Context) -> Value:
        if node.kind in ("case", "switch"):
            return self._case(node, context)
        if node.kind == "coalesce":
            return self._coalesce(node, context)
        if node.kind in ("and", "or"):
            values: list[Value] = []
            for argument in node.arguments:
                values.append(self._perhaps(argument, context, None not in map(truth, values)))
                if values[-1] is (node.kind == "or"):
                    break
            return self._connect(values, node.kind == "or")
        values = self.each(node.arguments, context)
        match node.kind, values:
            case "not", [value]:
                return (
                    value if value is None else self._placeholders.new() if truth(value) is None else not truth(value)
                )
            case "in", [tested, *listed]:
                tests = [self.apply(node.detail, [tested, each], context) for each in listed]
                return self._connect(tests, node.detail == "=")
            case "test", [value] if not (self._placeholders.may_be_null(value) or isinstance(value, Record)):
                wanted = {"TRUE": True, "FALSE": False}.get(node.detail.rpartition("_")[2])
                if wanted is None or truth(value) is not None:
                    holds = value is None if wanted is None else value is not None and truth(value) is wanted
                    return holds != ("_NOT_" in node.detail)
            case "array", _:
                return values
            case "collate", [value]:
                return value
            case "subscript", [list() as listed, *indexes]:
                return arrays.element(listed, indexes, self._placeholders)
            case "session", _ if node.detail == "current_schema":
                return self._host.lookups.session_value(node.detail, [])
        return self._placeholders.new()

    def _coalesce(self, node: e.Form, context: Context) -> Value:
        possible: list[Value] = []
        for argument in node.arguments:
            if (value := self._perhaps(argument, context, not possible)) is not None:
                possible.append(value)
                if not self._placeholders.may_be_null(value):
                    return self._placeholders.any_of(possible)
        return self._placeholders.any_of(possible) if possible else None

    def _case(self, node: e.Form, context: Context) -> Value:
        tested = self.each(node.arguments[: node.kind == "switch"], context)
        *arms, otherwise = node.arguments[len(tested) :]
        possible: list[Value] = []
        for condition, result in (*zip(arms[::2], arms[1::2], strict=True), (None, otherwise)):
            value = self._perhaps(condition, context, not possible) if condition else True
            holds = truth(self.apply("=", [*tested, value], context) if tested and condition else value)
            if holds is not False:
                possible.append(self._perhaps(result, context, bool(holds) and not possible))
            if holds:
                break
        return self._placeholders.any_of(possible)
