"""The rows of a query in a routine: over system views, lists and series. Any other source has rows not known."""

from __future__ import annotations

import contextlib
from decimal import Decimal

from pgmulti.replay.routines.expressions import Context, Evaluator, Host
from pgmulti.replay.routines.system_views import MEMBER_COLUMNS, NAME_COLUMNS
from pgmulti.replay.routines.values import Record, Value, array, equal, is_open, truth
from pgmulti.replay.unreadable import is_harmless
from pgmulti.semantics.overloads import aggregates
from pgmulti.syntax import expressions as e
from pgmulti.syntax.walk import find_all

_MOST_ROWS = 20_000
# One choice of a row from each FROM item, and whether it is certainly in the result.
_Combination = tuple[tuple[tuple[str, Record], ...], bool]


def series(bounds: list[Value]) -> list[Value] | None:
    numbers = [int(bound) for bound in bounds if isinstance(bound, Decimal) and abs(bound) < 10**18]
    if len(numbers) != len(bounds) or len(numbers) not in (2, 3) or 0 in numbers[2:]:
        return None
    first, last, step = [*numbers, 1][:3]
    values = range(first, last + (1 if step > 0 else -1), step)
    return [Decimal(value) for value in values] if len(values) <= _MOST_ROWS else None


class Selector:
    def __init__(self, host: Host, evaluator: Evaluator) -> None:
        self._host = host
        self._evaluator = evaluator
        self.data_reads = 0

    def select(self, query: e.Query, context: Context) -> list[Record]:
        """Rows that are not `certain` each stand for any number of rows like them."""
        if query.rows:
            return [
                Record({f"column{i + 1}": v for i, v in enumerate(self._evaluator.each(row, context))})
                for row in query.rows
            ]
        if query.arms or query.common_tables:
            return self.opaque(query, context)
        combinations: list[_Combination] = [((), True)]
        conditions = _conjuncts(query.where)
        for item in query.sources:
            combinations = self._join(combinations, item, conditions, context)
        combinations = self._filter(combinations, query.where, context)
        if query.sources and self._aggregates(query.outputs):
            return self._aggregate(query, combinations, context)
        rows = [row for rows, certain in combinations for row in self._project(query, context, rows, certain)]
        if "distinct" in query.keywords:
            rows = list({repr(row): row for row in rows}.values())
        is_cut = query.keywords & {"offset", "having", "group"} or (
            query.limit and (len(rows) > 1 or getattr(query.limit, "text", "0") == "0")
        )
        return [row._replace(certain=False) for row in rows] if is_cut else rows

    def opaque(self, node: object, context: Context) -> list[Record]:
        """For a statement whose rows cannot be told: each call in it may happen, with arguments not known."""
        self.data_reads += 1
        unknown_row = context._replace(rows=(*context.rows, ("", Record({}, False))))
        for call in find_all(e.Call, node):
            if self._host.acts(call):
                with self._host.maybe(context.statement):
                    self._evaluator.value(call, unknown_row)
        return [Record({}, False)]

    def _project(
        self, query: e.Query, context: Context, rows: tuple[tuple[str, Record], ...], certain: bool
    ) -> list[Record]:
        inner = context._replace(rows=(*context.rows, *rows))
        if len(query.outputs) == 1 and _is_list(value := query.outputs[0].value):
            return [
                row._replace(certain=row.certain and certain)
                for row in self._listed(value, query.outputs[0].name, inner)
            ]
        fields: dict[str, Value] = {}
        with contextlib.nullcontext() if certain else self._host.maybe(context.statement):
            for position, (name, value) in enumerate(query.outputs):
                if isinstance(value, e.ColumnRef) and value.star:
                    fields |= {
                        k: v for alias, row in rows if value.name[-1:] in ((), (alias,)) for k, v in row.fields.items()
                    }
                else:
                    fields[f"{name} {position}" if name in fields else name] = self._evaluator.value(value, inner)
        return [Record(fields, certain)]

    def _aggregates(self, node: object) -> list[e.Call]:
        nested = {call for link in find_all(e.SubLink, node) for call in find_all(e.Call, link)}
        calls = (call for call in find_all(e.Call, node) if not call.window and call not in nested)
        return [call for call in calls if call.aggregate or aggregates(self._host.catalog, call.name)]

    def _aggregate(self, query: e.Query, combinations: list[_Combination], context: Context) -> list[Record]:
        if query.keywords & {"group", "having"}:
            return self.opaque(query.outputs, context)
        fields: dict[str, Value] = {}
        for position, (name, output) in enumerate(query.outputs):
            replaced = {call: self._aggregated(call, combinations, context) for call in self._aggregates(output)}
            fields[f"{name} {position}" if name in fields else name] = self._evaluator.value(
                output, context._replace(results=replaced)
            )
        return [Record(fields)]

    def _aggregated(self, call: e.Call, combinations: list[_Combination], context: Context) -> Value:
        holes, name = self._host.holes, call.name[-1]
        inputs = []
        for rows, certain in combinations:
            with contextlib.nullcontext() if certain else self._host.maybe(context.statement):
                inputs.append(self._evaluator.each(call.arguments, context._replace(rows=(*context.rows, *rows))))
        is_exact = all(certain for _, certain in combinations) and not (call.aggregate and call.arguments)
        if name == "string_agg" and inputs and len(inputs[0]) == 2:
            joined = holes.text(inputs[0][1]).join(holes.text(values[0]) for values in inputs)
            # Text that can only be harmless is so whichever of its rows are there.
            return joined if is_exact or is_harmless(joined) else holes.new()
        if not is_exact or name not in ("count", "array_agg"):
            return holes.new()
        return Decimal(len(inputs)) if name == "count" else [values[0] for values in inputs] or None

    def _filter(
        self, combinations: list[_Combination], condition: e.Expression | None, context: Context
    ) -> list[_Combination]:
        if condition is None:
            return combinations
        kept = []
        for rows, certain in combinations:
            holds = truth(self._evaluator.value(condition, context._replace(rows=(*context.rows, *rows))))
            if holds is not False:
                kept.append((rows, certain and bool(holds)))
        return kept

    def _join(
        self, left: list[_Combination], item: e.FromItem, conditions: list[e.Expression], context: Context
    ) -> list[_Combination]:
        if isinstance(item, e.Join):
            if item.using != () or item.outer:
                return [((*rows, ("", self.opaque(item, context)[0])), False) for rows, _ in left]
            conditions = conditions + _conjuncts(item.condition)
            joined = self._join(self._join(left, item.left, conditions, context), item.right, conditions, context)
            return self._filter(joined, item.condition, context)
        alias = item.alias.name or (item.name[-1] if isinstance(item, e.TableRef) else "")
        view = self._view(item, alias, conditions, context) if isinstance(item, e.TableRef) else []
        if len(view) * len(left) > _MOST_ROWS:
            view = [Record({}, False)]
        combinations = []
        for rows, certain in left:
            found = (
                view
                if isinstance(item, e.TableRef)
                else self._derived(item, context._replace(rows=(*context.rows, *rows)))
            )
            combinations += [((*rows, (alias, _renamed(row, item.alias))), certain and row.certain) for row in found]
        return combinations

    def _view(self, item: e.TableRef, alias: str, conditions: list[e.Expression], context: Context) -> list[Record]:
        wanted = self._equalities(alias, conditions, context)
        names = {column: value for column, value in wanted.items() if isinstance(value, str) and not is_open(value)}
        name = next((names[column] for column in NAME_COLUMNS if column in names), "")
        rows = self._host.views.rows(item.name, name, names.get(MEMBER_COLUMNS.get(item.name[-1], ""), ""))
        if rows is None:
            self.data_reads += 1
            return [Record({}, False)]
        return [
            row
            for row in rows
            if all(equal(row.fields[k], v) is not False for k, v in wanted.items() if row.fields.get(k) is not None)
        ]

    def _equalities(self, alias: str, conditions: list[e.Expression], context: Context) -> dict[str, Value]:
        """`column = constant or variable`, by which a view's rows can be narrowed before any join."""
        wanted = {}
        for condition in conditions:
            match condition:
                case e.Operation(("=",), (e.ColumnRef(name, False), other), form="plain") if name[-2:-1] in (
                    (),
                    (alias,),
                ):
                    mentioned = (column.name[0] for column in find_all(e.ColumnRef, other) if column.name)
                    if all(each in context.variables for each in mentioned) and not any(find_all(e.Call, other)):
                        wanted[name[-1]] = self._evaluator.value(other, context)
        return {column: value for column, value in wanted.items() if value is not None}

    def _derived(self, item: e.SubqueryRef | e.FunctionRef, context: Context) -> list[Record]:
        if isinstance(item, e.SubqueryRef):
            return self.select(item.query, context)
        call = item.calls[0]
        if len(item.calls) == 1 and isinstance(call, e.Call) and _is_list(call):
            return self._listed(call, item.alias.name or call.name[-1], context)
        self._evaluator.each(item.calls, context)
        return [Record({}, False)]

    def _listed(self, call: e.Expression, name: str, context: Context) -> list[Record]:
        assert isinstance(call, e.Call)
        arguments = self._evaluator.each(call.arguments, context)
        values = (
            series(arguments)
            if call.name[-1] == "generate_series"
            else array(arguments[0])
            if len(arguments) == 1
            else None
        )
        return [Record({}, False)] if values is None else [Record({name: value}) for value in values]


def _is_list(node: e.Expression) -> bool:
    return isinstance(node, e.Call) and node.name[-1] in ("unnest", "generate_series")


def _conjuncts(condition: e.Expression | None) -> list[e.Expression]:
    if isinstance(condition, e.Form) and condition.kind == "and":
        return [term for argument in condition.arguments for term in _conjuncts(argument)]
    return [condition] if condition else []


def _renamed(row: Record, alias: e.Alias) -> Record:
    if not alias.columns:
        return row
    names = (*alias.columns, *list(row.fields)[len(alias.columns) :])
    return row._replace(fields=dict(zip(names, row.fields.values(), strict=False)))
