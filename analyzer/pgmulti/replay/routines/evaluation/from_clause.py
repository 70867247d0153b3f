"""The FROM clause of a routine's query. Only system catalogs, lists and series have known rows."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from pgmulti.replay.routines.errors import DATA_ERROR
from pgmulti.replay.routines.evaluation import arrays
from pgmulti.replay.routines.evaluation.expressions import Evaluator, Host
from pgmulti.replay.routines.system_catalogs.columns import View, view_named
from pgmulti.replay.routines.values import Oid, Record, Unordered, Value, array, equal, has_placeholder, truth
from pgmulti.replay.routines.variables import Context, Rows
from pgmulti.syntax import expressions as e
from pgmulti.syntax.walk import find_all

_MOST_ROWS = 20_000
# A subquery in a loop may read a whole system catalog each time. Past this, for one statement, its rows are unknown.
_MOST_SCANNED_ROWS = 40_000
# One choice of a row from each FROM item, and whether it is certainly in the result.
Combination = tuple[Rows, bool]
_Item = e.TableRef | e.FunctionRef | e.SubqueryRef | e.Join


def unknown_rows() -> list[Record]:
    return [Record({}, False)]


def series(bounds: Sequence[Value]) -> list[Value] | None:
    numbers = [int(bound) for bound in bounds if type(bound) is Decimal and abs(bound) < 10**18]
    if len(numbers) != len(bounds) or len(numbers) not in (2, 3) or 0 in numbers[2:]:
        return None
    first, last, step = [*numbers, 1][:3]
    values = range(first, last + (1 if step > 0 else -1), step)
    return [Decimal(value) for value in values] if len(values) <= _MOST_ROWS else None


def is_list(node: e.Expression) -> bool:
    return isinstance(node, e.Call) and node.name[-1] in ("unnest", "generate_series")


class FromClause:
    """Joins and filters the FROM items of a query."""

    def __init__(self, host: Host, evaluator: Evaluator) -> None:
        self._host = host
        self._evaluator = evaluator
        self.scanned_rows = 0

    def combinations(self, query: e.Query, context: Context) -> list[Combination]:
        """The joined rows that pass the WHERE clause, or may pass it."""
        conditions = _conjuncts(query.where)
        items = [item for source in query.sources for item in _inner_sides(source, conditions)]
        if all(isinstance(item, e.TableRef) for item in items):
            # Its rows narrow those of the other views.
            items.sort(key=lambda item: getattr(item, "name", ("",))[-1] != "pg_class")
        combinations: list[Combination] = [((), True)]
        for item in items:
            combinations = self._joined(combinations, item, conditions, context)
        for condition in conditions:
            combinations = self._filtered(combinations, condition, context)
        return combinations

    def opaque(self, node: object, context: Context) -> list[Record]:
        """The result of a statement whose rows are unknown. Each call in it may happen, with unknown arguments."""
        self._host.may_fail(DATA_ERROR)
        unknown_row = context.within((("", Record({}, False)),))
        for call in find_all(e.Call, node):
            if self._host.has_effects(call):
                with self._host.maybe(context.statement):
                    self._evaluator.value(call, unknown_row)
        return unknown_rows()

    def listed(self, call: e.Call, name: str, context: Context) -> list[Record]:
        """The rows of unnest or generate_series."""
        arguments = self._evaluator.each(call.arguments, context)
        if call.name[-1] == "generate_series":
            values = series(arguments)
        else:
            values = [] if arguments == [None] else array(arguments[0]) if len(arguments) == 1 else None
        if values is None or not arrays.is_flat(values):
            return unknown_rows()
        return [Record({name: value}, True, True, not isinstance(values, Unordered)) for value in values]

    def _filtered(
        self, combinations: list[Combination], condition: e.Expression, context: Context
    ) -> list[Combination]:
        kept = []
        has_effects = any(map(self._host.has_effects, find_all(e.Call, condition)))
        for rows, certain in combinations:
            holds = None
            with self._host.maybe(context.statement) if has_effects and rows else contextlib.nullcontext():
                holds = truth(self._evaluator.value(condition, context.within(rows)))
            if holds is not False:
                kept.append((rows, certain and bool(holds)))
        return kept

    def _joined(
        self, left: list[Combination], item: _Item, conditions: list[e.Expression], context: Context
    ) -> list[Combination]:
        alias = item.alias.name or (item.name[-1] if isinstance(item, e.TableRef) else "")
        view = view_named(item.name) if isinstance(item, e.TableRef) else None
        equalities = [*self._equalities(view, alias, conditions, context)] if view else []
        asked: dict[tuple[str, str], list[Record]] = {}
        combinations: list[Combination] = []
        work = 0
        for rows, certain in left:
            if view:
                unknown_row = Record(dict.fromkeys(view.columns, self._host.placeholders.new()))
                inner = context.within((*rows, (alias, unknown_row)))
                wanted = {column: self._evaluator.value(other, inner) for column, other in equalities}
                key = self._key(view, wanted)
                found = asked[key] = asked[key] if key in asked else self._rows_of(view, key)
                work += len(found)
                found = _narrowed(found, wanted) + (unknown_rows() if any(map(_is_of_system, wanted.values())) else [])
            else:
                found = self._derived(item, context.within(rows))
                work += len(found)
            if work > _MOST_ROWS:
                return [((*rows, (alias, Record({}, False))), False) for rows, _ in left]
            combinations += [((*rows, (alias, _renamed(row, item.alias))), certain and row.certain) for row in found]
        return combinations

    def _rows_of(self, view: View, key: tuple[str, str]) -> list[Record]:
        if any(key):
            return self._host.views.rows(view, *key)
        rows = self._host.views.rows(view, *key) if self.scanned_rows < _MOST_SCANNED_ROWS else unknown_rows()
        self.scanned_rows += len(rows)
        return rows

    def _key(self, view: View, wanted: dict[str, Value]) -> tuple[str, str]:
        """The names of the object and of the trigger or constraint that the query asks for, or empty strings."""
        name, table, member = wanted.get(view.name), wanted.get(view.table), wanted.get(view.member)
        if isinstance(table, Oid) and (found := self._host.catalog.find(table.id)):
            name = found.name
        name, member = (each if isinstance(each, str) and not has_placeholder(each) else "" for each in (name, member))
        return name, member

    def _equalities(
        self, view: View, alias: str, conditions: list[e.Expression], context: Context
    ) -> Iterator[tuple[str, e.Expression]]:
        """Each `column = something`, by which the view's rows can be narrowed before the join."""
        for condition in conditions:
            if isinstance(condition, e.Operation) and (condition.name, condition.form) == (("=",), "plain"):
                if any(find_all(e.SubLink, condition)) or any(map(self._host.has_effects, find_all(e.Call, condition))):
                    continue
                for one, other in (condition.operands, condition.operands[::-1]):
                    if isinstance(one, e.ColumnRef) and not one.star and one.name[-1] in view.columns:
                        variable = context.variables.get(one.name[-1])
                        is_bare = len(one.name) == 1 and (variable is None or variable.prefers_column)
                        if is_bare or one.name[-2:-1] == (alias,):
                            yield one.name[-1], other
                            break

    def _derived(self, item: _Item, context: Context) -> list[Record]:
        if isinstance(item, e.SubqueryRef):
            return self._host.select(item.query, context)
        if not isinstance(item, e.FunctionRef):
            return self.opaque(item, context)
        [call, *others] = item.calls
        if not others and isinstance(call, e.Call) and is_list(call):
            rows = self.listed(call, item.alias.name or call.name[-1], context)
            return [_numbered(row, n, self._host) for n, row in enumerate(rows, 1)] if item.ordinality else rows
        if not others and isinstance(call, e.Call) and call.name[-1] == "pg_event_trigger_ddl_commands":
            return [row._replace(fields=dict(row.fields)) for row in self._host.ddl_commands]
        self._evaluator.each(item.calls, context)
        return unknown_rows()


def _numbered(row: Record, position: int, host: Host) -> Record:
    ordinality = Decimal(position) if row.certain and row.is_ordered else host.placeholders.new()
    return row._replace(fields={**row.fields, "ordinality": ordinality})


def _narrowed(rows: list[Record], wanted: dict[str, Value]) -> list[Record]:
    if None in wanted.values():
        return []
    for column, value in wanted.items():
        rows = [row for row in rows if row.fields.get(column) is None or equal(row.fields[column], value) is not False]
    return rows


def _is_of_system(value: Value) -> bool:
    """Whether it names one of the server's own tables or schemas, whose rows are not modelled."""
    return isinstance(value, str) and re.match(r"pg_(?!temp)|information_schema$", value) is not None


def _inner_sides(item: e.FromItem, conditions: list[e.Expression]) -> Iterator[_Item]:
    """The items of nested inner joins. Their join conditions are added to `conditions`."""
    if isinstance(item, e.Join) and item.using == () and not (item.outer or item.alias.name):
        conditions += _conjuncts(item.condition)
        yield from _inner_sides(item.left, conditions)
        yield from _inner_sides(item.right, conditions)
    else:
        yield item


def _conjuncts(condition: e.Expression | None) -> list[e.Expression]:
    if isinstance(condition, e.Form) and condition.kind == "and":
        return [term for argument in condition.arguments for term in _conjuncts(argument)]
    return [condition] if condition else []


def _renamed(row: Record, alias: e.Alias) -> Record:
    if not alias.columns:
        return row
    if not row.is_complete:
        return row._replace(fields={})
    names = (*alias.columns, *list(row.fields)[len(alias.columns) :])
    return row._replace(fields=dict(zip(names, row.fields.values(), strict=False)))
