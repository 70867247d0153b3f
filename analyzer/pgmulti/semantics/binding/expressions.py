"""Resolves the names in an expression, and gives each node its type."""

from collections.abc import Callable, Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import (
    TESTED,
    Apply,
    Argument,
    Bound,
    BoundQuery,
    Const,
    Construct,
    Id,
    Subquery,
    Value,
    Variable,
    modifiers_of,
    walk,
)
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import constants
from pgmulti.semantics.binding.calls import bind_call, bind_operator
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.scope import Columns, Scope
from pgmulti.semantics.names import array_of, resolve_type, stored_modifiers
from pgmulti.semantics.types import anonymous_fields, base_type, common_type, is_known, is_polymorphic, is_row
from pgmulti.source.placeholders import DYNAMIC, placeholders_in
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax import expressions as e

# The kind of Construct for `ROW(a, b) < ROW(c, d)`, which the planner never folds.
ROW_ORDER = "row order"
# The test for IS DISTINCT FROM NULL, which does not look into a row.
WHOLE_IS_NOT_NULL = "WHOLE_IS_NOT_NULL"
_SESSION_TYPES = {
    "current_date": "date",
    "current_time": "timetz",
    "current_timestamp": "timestamptz",
    "localtime": "time",
    "localtimestamp": "timestamp",
}


class ExpressionBinder:
    """Binds one statement's expressions. It is given `bind_query`, since an expression can contain a query."""

    def __init__(
        self, catalog: Catalog, statement: Statement, bind_query: Callable[[e.Query, Scope], BoundQuery]
    ) -> None:
        self._catalog = catalog
        self._statement = statement
        self._bind_query = bind_query

    def bind(self, node: e.Expression, scope: Scope) -> Bound:
        match node:
            case e.Constant():
                return _constant(node)
            case e.ColumnRef():
                return self._column(node, scope)
            case e.Param(number):
                declared = 0 < number <= len(scope.parameters)
                return Argument(scope.parameters[number - 1][1], number - 1) if declared else Variable("")
            case e.Call():
                bound = bind_call(self._catalog, node, self.each(node.arguments, scope), self._at(node.at))
                if node.clauses and isinstance(bound, Apply):
                    return bound._replace(clauses=self.each(node.clauses, scope))
                return bound
            case e.Operation():
                return self._operation(node, self.each(node.operands, scope))
            case e.Cast():
                return self._cast(node, scope)
            case e.SubLink():
                return self._sublink(node, scope)
            case e.Form("row"):
                return self._row(node, scope)
        return self._form(node, self.each(node.arguments, scope))

    def expanded(self, star: e.Expression, scope: Scope) -> Columns:
        """The columns that `*`, `t.*` or `(value).*` stands for."""
        if isinstance(star, e.ColumnRef):
            return scope.star(star.name)
        assert isinstance(star, e.Form)
        row = self.bind(star.arguments[0], scope)
        relation = self._row_type(row)
        if relation is None or relation.gap("columns"):
            return None
        return tuple((column.name, self._field(row, column.name)) for column in relation.columns)

    def each(self, nodes: Sequence[e.Expression], scope: Scope) -> tuple[Bound, ...]:
        return tuple([self.bind(node, scope) for node in nodes])

    def condition(self, node: e.Expression, scope: Scope) -> Bound:
        return self._boolean(self.bind(node, scope))

    def unify(self, values: Sequence[Bound]) -> tuple[Id, tuple[Bound, ...]]:
        common = common_type(self._catalog, [value.type for value in values])
        return common, tuple(coerce(self._catalog, value, common, at=self._at(-1)) for value in values)

    def _at(self, offset: int) -> Origin:
        return Origin(self._statement, offset)

    def _boolean(self, value: Bound) -> Bound:
        return value if value.type in ("", "bool") else coerce(self._catalog, value, "bool", context="assignment")

    def _column(self, node: e.ColumnRef, scope: Scope) -> Bound:
        if len(node.name) == 1 and (placeholders := placeholders_in(node.name[0])) and not scope.column(node.name):
            # A placeholder stands for a value, but text spliced in at run time may be any expression.
            if placeholders[0].startswith(DYNAMIC):
                return Apply("", node.name[0], (), (), self._at(node.at))
            return Const("", Value.CONSTANT)
        if node.star:
            entry = scope.entry(node.name[-1]) if node.name else None
            return Variable(entry.row_type if entry else "record")
        found = scope.column(node.name)
        if found is None and len(node.name) > 1 and (row := scope.column(node.name[:-1])):
            return self._field(row, node.name[-1], node.at)
        return found or Variable("")

    def _row(self, node: e.Form, scope: Scope) -> Bound:
        fields: list[Bound] = []
        for written in node.arguments:
            columns = self.expanded(written, scope) if e.is_star(written) else None
            fields += (self.bind(written, scope),) if columns is None else (value for _, value in columns)
        return Construct("record", "row", tuple(fields))

    def _row_type(self, row: Bound) -> o.Relation | None:
        return self._catalog.get(o.Relation, base_type(self._catalog, row.type)[0])

    def _field(self, row: Bound, name: str, at: int = -1) -> Bound:
        if row.type == "record" and (fields := _fields_of(row)):
            field = dict(zip(anonymous_fields(len(fields)), fields, strict=True)).get(name)
            return Construct(field.type if field else "", "field", (row,), name, modifiers_of(field) if field else ())
        relation = self._row_type(row)
        if column := relation and relation.column(name):
            return Construct(column.type, "field", (row,), name, column.modifiers, column.id)
        lacks_it = not relation.gap("columns") if relation else self._has_no_fields(row.type)
        if lacks_it and name not in ("*", "oid", *o.SYSTEM_COLUMNS) and not placeholders_in(name):
            # `value.f` is another way to write `f(value)`.
            return bind_call(self._catalog, e.Call((name,), (e.Param(1),)), (row,), self._at(at))
        return Construct("", "field", (row,), name)

    def _has_no_fields(self, type_id: Id) -> bool:
        base = base_type(self._catalog, type_id)[0]
        return is_known(base) and not (is_row(self._catalog, base) or is_polymorphic(base))

    def _operation(self, node: e.Operation, operands: tuple[Bound, ...]) -> Bound:
        if node.form == "distinct" and e.Constant("null", "") in node.operands:
            other = operands[node.operands[0] == e.Constant("null", "")]
            return Construct("bool", "test", (other,), WHOLE_IS_NOT_NULL)
        form = "call" if node.form == "plain" else node.form
        return self.operator(node.name, operands, self._at(node.at), form)

    def operator(self, name: e.Name, operands: tuple[Bound, ...], at: Origin, form: str = "call") -> Bound:
        """Bind an operator. Two ROWs are compared field by field."""
        rows = [_fields_of(operand) if operand.type == "record" else () for operand in operands]
        if form not in ("call", "distinct") or len(rows) != 2 or not rows[0] or len(rows[0]) != len(rows[1]):
            return bind_operator(self._catalog, name, operands, at, form)
        tests = tuple(bind_operator(self._catalog, name, pair, at, form) for pair in zip(*rows, strict=True))
        kind = "or" if form == "distinct" else {"=": "and", "<>": "or"}.get(name[-1])
        if kind or len(tests) == 1:
            return Construct("bool", kind or "and", tests)
        return Construct("bool", ROW_ORDER, tuple(operand for test in tests for operand in test.arguments if operand))

    def _cast(self, node: e.Cast, scope: Scope) -> Bound:
        target, modifiers = resolve_type(self._catalog, node.type)
        base = base_type(self._catalog, target)[0]
        if isinstance(node.argument, e.Form) and node.argument.kind == "array" and base.endswith("[]"):
            elements = tuple(
                coerce(self._catalog, value, base if value.type.endswith("[]") else base[:-2], (), "explicit")
                for value in self.each(node.argument.arguments, scope)
            )
            value: Bound = Construct(base, "array", elements)
        else:
            value = self.bind(node.argument, scope)
        return coerce(self._catalog, value, target, modifiers, "explicit", self._at(node.at))

    def _sublink(self, node: e.SubLink, scope: Scope) -> Bound:
        query = self._bind_query(node.query, scope)
        first = output_type(query.outputs[0][1]) if query.outputs else ""
        type_id = {"scalar": first, "array": array_of(first)}.get(node.kind, "bool")
        if node.tested is None:
            return Subquery(type_id, query)
        tested = self.bind(node.tested, scope)
        outputs = tuple(Variable(output_type(value)) for _, value in query.outputs or ()) or (Variable(""),)
        other = Construct("record", "row", outputs) if len(_fields_of(tested)) == len(outputs) else outputs[0]
        return Subquery(type_id, query, self.operator(node.operator, (tested, other), self._at(node.at)))

    def _form(self, node: e.Form, arguments: tuple[Bound, ...]) -> Bound:
        kind = node.kind
        match kind:
            case "and" | "or" | "not":
                return Construct("bool", kind, tuple(map(self._boolean, arguments)))
            case "case" | "switch":
                return self._case(kind, arguments)
            case "in":
                return self._in(node.detail, arguments[0], arguments[1:])
            case "coalesce" | "minmax" | "array":
                common, unified = self.unify(arguments)
                return Construct(array_of(common) if kind == "array" else common, kind, unified, node.detail)
            case "field":
                return self._field(arguments[0], node.detail)
            case "subscript" | "slice":
                container, modifiers = base_type(self._catalog, arguments[0].type)
                type_id = container if kind == "slice" else container.removesuffix("[]")
                return Construct(type_id if container.endswith(("[]", "jsonb")) else "", kind, arguments, "", modifiers)
            case "collate":
                return Construct(arguments[0].type, kind, arguments)
            case "test":
                return Construct("bool", kind, arguments, node.detail)
            case "session":
                type_id = _SESSION_TYPES.get(node.detail, "name")
                return Construct(type_id, kind, (), node.detail, stored_modifiers(type_id, node.modifiers))
        return Construct("", kind, arguments, node.detail)

    def _case(self, kind: str, arguments: tuple[Bound, ...]) -> Bound:
        tested = self.unify(arguments[:1])[1] if kind == "switch" else ()
        *arms, otherwise = arguments[len(tested) :]
        conditions = arms[::2]
        if tested:
            placeholder = Variable(tested[0].type, column=TESTED)
            conditions = [
                bind_operator(self._catalog, ("=",), (placeholder, value), self._at(-1)) for value in conditions
            ]
        common, (otherwise, *results) = self.unify((otherwise, *arms[1::2]))
        pairs = (part for pair in zip(map(self._boolean, conditions), results, strict=True) for part in pair)
        return Construct(common, kind, (*tested, *pairs, otherwise))

    def _in(self, operator: str, tested: Bound, listed: tuple[Bound, ...]) -> Bound:
        """Bind IN as the server does: two or more values without columns become one array, the rest separate tests."""
        varying = [value for value in listed if any(isinstance(part, Variable) for part in walk(value))]
        fixed = [value for value in listed if all(value is not other for other in varying)]
        common, unified = self.unify((tested, *fixed))
        tests: list[Bound] = []
        if len(fixed) > 1 and common not in ("", "record") and not common.endswith("[]"):
            array, form = Construct(array_of(common), "array", unified[1:]), "any" if operator == "=" else "all"
            tests.append(bind_operator(self._catalog, (operator,), (tested, array), self._at(-1), form))
            listed = tuple(varying)
        tests += (self.operator((operator,), (tested, value), self._at(-1)) for value in listed)
        return tests[0] if len(tests) == 1 else Construct("bool", "or" if operator == "=" else "and", tuple(tests))


def output_type(value: Bound) -> Id:
    """The type of a query's output, where an untyped literal is text."""
    return "text" if value.type == o.UNKNOWN_LITERAL else value.type


def _fields_of(node: Bound) -> tuple[Bound, ...]:
    return node.arguments if isinstance(node, Construct) and node.kind == "row" else ()


def _constant(node: e.Constant) -> Const:
    match node.kind:
        case "number":
            return constants.number(node.text)
        case "boolean":
            return Const("bool", node.text == "true")
        case "bits":
            return Const("bit", Value.NOT_NULL)
    return Const(o.UNKNOWN_LITERAL, None if node.kind == "null" else node.text)
