"""The rows of a query in a routine: its outputs, aggregates and limits."""

import contextlib
from decimal import Decimal

from pgmulti.replay.routines.errors import DATA_ERROR
from pgmulti.replay.routines.evaluation.expressions import Evaluator, Host
from pgmulti.replay.routines.evaluation.from_clause import Combination, FromClause, is_list
from pgmulti.replay.routines.values import AtLeast, Placeholders, Record, Unordered, Value, has_placeholder
from pgmulti.replay.routines.variables import Context, Rows
from pgmulti.replay.uncertain.unparsed_sql import is_harmless
from pgmulti.semantics.binding.output_names import implied_name
from pgmulti.semantics.binding.overloads import aggregates
from pgmulti.semantics.names import visible_functions
from pgmulti.syntax import expressions as e
from pgmulti.syntax.walk import find_all


def first_of(rows: list[Record], placeholders: Placeholders) -> Record:
    """The first of one or more rows. If their order is unknown, each field may be that of any of them."""
    if rows[0].certain and (len(rows) == 1 or all(row.is_ordered for row in rows)):
        return rows[0]
    shared = [name for name in rows[0].fields if all(name in row.fields for row in rows)]
    fields = {name: placeholders.any_of([row.fields[name] for row in rows]) for name in shared}
    return Record(fields, any(row.certain for row in rows), all(row.is_complete for row in rows))


class QueryEvaluator:
    """Computes the rows of a SELECT or a VALUES list."""

    def __init__(self, host: Host, evaluator: Evaluator) -> None:
        self._host = host
        self._evaluator = evaluator
        self._sources = FromClause(host, evaluator)
        self.opaque = self._sources.opaque

    def restart(self) -> None:
        self._sources.scanned_rows = 0

    def select(self, query: e.Query, context: Context) -> list[Record]:
        if query.arms or query.common_tables or "having" in query.keywords:
            return self.opaque(query, context)
        if query.rows:
            listed = (self._evaluator.each(row, context.within(())) for row in query.rows)
            rows = [Record({f"column{n}": v for n, v in enumerate(row, 1)}, True, True) for row in listed]
        elif not (query.sources or query.where or query.keywords):
            return self._project(query, context, (), True, self._gives_sets(query))
        else:
            combinations = self._sources.combinations(query, context)
            if self._aggregates(query.outputs):
                rows = self._aggregate(query, combinations, context)
            else:
                gives_sets = self._gives_sets(query)
                rows = [
                    row
                    for each, certain in combinations
                    for row in self._project(query, context.within(each), each, certain, gives_sets)
                ]
        return self._cut(query, rows, context) if query.keywords else rows

    def _cut(self, query: e.Query, rows: list[Record], context: Context) -> list[Record]:
        """Apply DISTINCT, GROUP BY, OFFSET and LIMIT. ORDER BY depends on the collation, so the order is unknown."""
        are_unsure = not query.keywords.isdisjoint({"offset", "group"})
        if "distinct" in query.keywords:
            rows = list({repr(row.fields): row for row in sorted(rows, key=lambda row: row.certain)}.values())
            may_be_equal = any(not row.is_complete or any(map(_is_ambiguous, row.fields.values())) for row in rows)
            are_unsure |= len(rows) > 1 and (may_be_equal or "distinct on" in query.keywords)
        if len(rows) > 1 and not query.keywords.isdisjoint({"order", "distinct", "group"}):
            rows = [row._replace(is_ordered=False) for row in rows]
        limit = query.limit and self._evaluator.value(query.limit, context.within(()))
        if limit is not None and not (isinstance(limit, Decimal) and limit >= 0):
            self._host.may_fail(DATA_ERROR)
        if limit == 0 or not rows:
            return []
        if limit == 1 and not are_unsure:
            return [first_of(rows, self._host.placeholders)]
        are_unsure |= limit is not None and not (
            isinstance(limit, Decimal) and limit >= len(rows) and all(row.certain for row in rows)
        )
        return [row._replace(certain=False) for row in rows] if are_unsure else rows

    def _gives_sets(self, query: e.Query) -> bool:
        """Whether an output may return a set. An undefined function may, if its call is the whole output."""
        catalog, whole = self._host.catalog, [output.value for output in query.outputs]
        found = ((call, visible_functions(catalog, call.name)) for call in _own_calls(query.outputs))
        return any(any(each.returns_set for each in named) if named else call in whole for call, named in found)

    def _project(self, query: e.Query, context: Context, rows: Rows, certain: bool, gives_sets: bool) -> list[Record]:
        is_ordered = len(rows) < 2 and all(row.is_ordered for _, row in rows)
        fields: dict[str, Value] = {}
        is_complete, found = True, None
        only_reads_columns = all(type(output.value) is e.ColumnRef for output in query.outputs)
        with contextlib.nullcontext() if certain or only_reads_columns else self._host.maybe(context.statement):
            for position, (label, value) in enumerate(query.outputs):
                name = label or implied_name(value, self._host.catalog.server)
                if isinstance(value, e.ColumnRef) and value.star:
                    starred = [row for alias, row in rows if value.name[-1:] in ((), (alias,))]
                    is_complete &= len(starred) == 1 and starred[0].is_complete and not fields
                    fields |= {key: each for row in starred for key, each in row.fields.items()}
                elif len(query.outputs) == 1 and isinstance(value, e.Call) and is_list(value):
                    found = self._sources.listed(value, name, context)
                else:
                    fields[f"{name} {position}" if name in fields else name] = self._evaluator.value(value, context)
        if found is None:
            return [Record(fields, certain and not gives_sets, is_complete, is_ordered)]
        return [
            row._replace(certain=row.certain and certain, is_ordered=row.is_ordered and is_ordered) for row in found
        ]

    def _aggregates(self, node: object) -> list[e.Call]:
        calls = (call for call in _own_calls(node) if not call.window)
        return [call for call in calls if call.aggregate or aggregates(self._host.catalog, call.name)]

    def _aggregate(self, query: e.Query, combinations: list[Combination], context: Context) -> list[Record]:
        if "group" in query.keywords:
            return self.opaque(query.outputs, context)
        results = {call: self._aggregated(call, combinations, context) for call in self._aggregates(query.outputs)}
        return self._project(query, context.within(())._replace(results=results), (), True, self._gives_sets(query))

    def _aggregated(self, call: e.Call, combinations: list[Combination], context: Context) -> Value:
        placeholders, name = self._host.placeholders, call.name[-1]
        inputs: list[tuple[list[Value], bool]] = []
        for rows, certain in combinations:
            arguments: list[Value] = [placeholders.new()] * len(call.arguments)
            with contextlib.nullcontext() if certain or not arguments else self._host.maybe(context.statement):
                arguments = self._evaluator.each(call.arguments, context.within(rows))
            # All but array_agg pass over NULL.
            if name == "array_agg" or None not in arguments[:1]:
                is_counted = name == "array_agg" or not any(map(placeholders.may_be_null, arguments[:1]))
                inputs.append((arguments, certain and is_counted))
        # DISTINCT, FILTER and ORDER BY are not followed.
        is_plain = not (call.clauses or (call.aggregate and call.arguments))
        is_exact = not inputs or (is_plain and all(certain for _, certain in inputs))
        is_ordered = len(inputs) < 2 or all(len(rows) == 1 and rows[0][1].is_ordered for rows, _ in combinations)
        if name == "count":
            return Decimal(len(inputs)) if is_exact else AtLeast(sum(certain for _, certain in inputs) * is_plain)
        if name == "array_agg" and is_exact:
            return (list if is_ordered else Unordered)(values[0] for values, _ in inputs) or None
        if name == "string_agg" and len(call.arguments) == 2:
            texts = [["" if each is None else placeholders.text(each) for each in values] for values, _ in inputs]
            joined = "".join([separator * bool(n) + text for n, (text, separator) in enumerate(texts)])
            if is_exact and is_ordered:
                return joined if inputs else None
            # SQL that is harmless with all of the rows is also harmless with only some of them.
            return placeholders.new(not is_exact, [joined] if is_exact or is_harmless(joined) else ())
        return placeholders.new()


def _own_calls(node: object) -> list[e.Call]:
    """The calls that are not inside a subquery."""
    calls = [*find_all(e.Call, node)]
    nested = {id(call) for link in find_all(e.SubLink, node) for call in find_all(e.Call, link.query)} if calls else ()
    return [call for call in calls if id(call) not in nested]


def _is_ambiguous(value: Value) -> bool:
    return has_placeholder(value) or isinstance(value, AtLeast | Record | list)
