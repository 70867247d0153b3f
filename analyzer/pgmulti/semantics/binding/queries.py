"""Resolves a query: its output columns and their types, and everything that it reads and calls."""

from __future__ import annotations

import functools

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Bound, BoundQuery, Const, Id, Subquery, Variable, modifiers_of, parts, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.expressions import ExpressionBinder, output_type
from pgmulti.semantics.binding.output_names import OF_A_STAR, implied_name
from pgmulti.semantics.binding.scope import NO_SCOPE, Columns, Entry, Scope, aliased, relation_entry
from pgmulti.semantics.names import find_relation, resolve_type
from pgmulti.semantics.types import common_type, is_polymorphic
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax import expressions as e


class _Reads:
    """The expressions, subqueries and relations that one query level uses."""

    def __init__(self) -> None:
        self.others: list[Bound] = []
        self.inner: list[BoundQuery] = []
        self.relations: list[Id] = []
        self.unseen: list[tuple[str, Origin | None]] = []


class Binder:
    """Binds the expressions and queries of one statement against the catalog as it is now."""

    def __init__(self, catalog: Catalog, statement: Statement) -> None:
        self._catalog = catalog
        self._statement = statement

    @property
    def _expressions(self) -> ExpressionBinder:
        """A new binder each time: a stored one would form a reference cycle, which keeps the statement in memory."""
        return ExpressionBinder(self._catalog, self._statement, self.query)

    def expression(self, node: e.Expression, scope: Scope = NO_SCOPE) -> Bound:
        return self._expressions.bind(node, scope)

    def condition(self, node: e.Expression, scope: Scope) -> Bound:
        return self._expressions.condition(node, scope)

    def query(self, node: e.Query | e.Modify, scope: Scope = NO_SCOPE) -> BoundQuery:
        reads = _Reads()
        for table in node.common_tables:
            # Under RECURSIVE, a CTE sees itself and the later ones, with columns that are not known yet.
            scope = _with_common_table(scope, Entry(table.alias.name, None)) if table.recursive else scope
        for table in node.common_tables:
            reads.inner.append(body := self.query(table.body, scope))
            scope = _with_common_table(scope, aliased(Entry("", _as_variables(body.outputs)), table.alias))
        if isinstance(node, e.Modify):
            return self._modify(node, scope, reads)
        level = scope.nested()
        for item in node.sources:
            level = scope.nested(*level.entries, *self._from_item(item, level, reads))
        outputs = (
            self._rows(node, level, reads) if node.rows or node.arms else self._outputs(node.outputs, level, reads)
        )
        where = self.condition(node.where, level) if node.where else None
        reads.others += self._expressions.each(_beyond_outputs(node.clauses, outputs), level)
        keywords = node.keywords | self._output_keywords(outputs) | ({"with"} if node.common_tables else set())
        source = node.sources[0] if len(node.sources) == 1 else None
        plain = isinstance(source, e.TableRef) and not source.sample and keywords <= {"order"}
        base = reads.relations[0] if plain and reads.relations else ""
        found = tuple(reads.others), tuple(reads.inner), tuple(reads.relations), tuple(reads.unseen)
        keywords |= {"from"} if node.sources or node.rows or node.arms else set()
        keywords |= {"values"} if node.rows else set()
        # The planner drops LIMIT ALL, and a FOR UPDATE that has only functions and CTEs to lock.
        keywords |= {"row count"} if isinstance(node.limit, e.Constant) and node.limit.kind != "null" else set()
        has_lockable = reads.relations or len(reads.inner) > len(node.common_tables)
        keywords |= {"lock"} if node.locks_rows and node.sources and has_lockable else set()
        return BoundQuery(outputs, where, *found, base, keywords)

    def _output_keywords(self, outputs: Columns) -> set[str]:
        """The keywords "aggregate" and "set", for outputs that aggregate (or use a window) or return a set."""
        found: set[str] = set()
        pending: list[Bound | BoundQuery | None] = [value for _, value in outputs or ()]
        for node in pending:
            if isinstance(node, Apply):
                if node.form == "aggregate":
                    found.add("aggregate")
                if any(function and function.returns_set for function in map(self._catalog.function, node.functions)):
                    found.add("set")
            if node and not isinstance(node, (Variable, Const, BoundQuery)):
                pending += parts(node)
        return found

    def _modify(self, node: e.Modify, scope: Scope, reads: _Reads) -> BoundQuery:
        reads.inner.append(self.query(node.query, scope))
        target, joined = self._table(node.table, scope._replace(common_tables={}), _Reads()), scope.nested()
        for item in node.query.sources[1:] if node.returning and node.command != "insert" else ():
            joined = scope.nested(*joined.entries, *self._from_item(item, joined, _Reads()))
        entries = (*joined.entries, target) if node.command == "merge" else (target, *joined.entries)
        outputs = self._outputs(node.returning, scope.nested(*entries), reads)
        return BoundQuery(outputs, None, tuple(reads.others), tuple(reads.inner), keywords=frozenset({node.command}))

    def _outputs(self, outputs: tuple[e.Output, ...], scope: Scope, reads: _Reads) -> Columns:
        columns: list[tuple[str, Bound]] = []
        complete = True
        expressions = self._expressions
        for name, node in outputs:
            is_star = e.is_star(node)
            expanded = expressions.expanded(node, scope) if is_star else None
            if expanded is not None:
                columns += expanded
            else:
                value = expressions.bind(node, scope)
                name = name or self._name(node, value)
                complete &= bool(name) and not is_star
                columns.append((name, value))
        if not complete:
            reads.others += (value for _, value in columns)
        return tuple(columns) if complete else None

    def _name(self, node: e.Expression, value: Bound) -> str:
        """The name of an output without AS, or an empty one if it is unknown."""
        if (name := implied_name(node, self._catalog.server)) != OF_A_STAR:
            return name
        outputs = [part.query.outputs for part in walk(value) if isinstance(part, Subquery)]
        return outputs[0][0][0] if len(outputs) == 1 and outputs[0] else ""

    def _rows(self, node: e.Query, scope: Scope, reads: _Reads) -> Columns:
        """The columns of a VALUES list or a set operation."""
        arms = [self.query(arm, scope) for arm in node.arms]
        rows = [self._expressions.each(row, scope) for row in node.rows]
        reads.inner += arms
        reads.others += (value for row in rows for value in row)
        if any(arm.outputs is None for arm in arms):
            return None
        rows += map(_arm_values, arms)
        names = [name for name, _ in arms[0].outputs or ()] if arms else [f"column{i + 1}" for i in range(len(rows[0]))]
        # The rows of VALUES agree on a type all at once, and the arms of a set operation two at a time.
        merged = (
            functools.reduce(self._common, values) if arms else self._common(*values)
            for values in zip(*rows, strict=False)
        )
        columns = tuple(zip(names, merged, strict=False))
        # Only the casts of VALUES are stored; those of a set operation are left to the planner.
        reads.others += (
            coerce(self._catalog, value, column.type)
            for row in (rows if node.rows else ())
            for value, (_, column) in zip(row, columns, strict=False)
            if o.is_user_object(value.type)
        )
        return columns

    def _common(self, *values: Bound) -> Bound:
        shapes = {(value.type, modifiers_of(value)) for value in values}
        common = common_type(self._catalog, [value.type for value in values])
        return Variable(common, modifiers_of(values[0]) if len(shapes) == 1 else ())

    def _from_item(self, item: e.FromItem, scope: Scope, reads: _Reads) -> tuple[Entry, ...]:
        match item:
            case e.TableRef():
                reads.others += self._expressions.each(item.sample, scope)
                return (self._table(item, scope, reads),)
            case e.SubqueryRef():
                reads.inner.append(self.query(item.query, scope))
                return (aliased(Entry("", _as_variables(reads.inner[-1].outputs)), item.alias),)
            case e.FunctionRef():
                return (self._function(item, scope, reads),)
        left = self._from_item(item.left, scope, reads)
        right = self._from_item(item.right, scope.nested(*left), reads)
        if item.condition:
            reads.others.append(self.condition(item.condition, scope.nested(*left, *right)))
        joined = Entry("", self._joined(Scope(left).star(()), Scope(right).star(()), item.using, reads))
        if joined.columns is None and not item.alias.name:
            return (*left, *right)
        return (*(side._replace(hidden=True) for side in (*left, *right)), aliased(joined, item.alias))

    def _joined(self, left: Columns, right: Columns, using: tuple[str, ...] | None, reads: _Reads) -> Columns:
        if left is None or right is None:
            return None
        shared = using if using is not None else tuple(name for name, _ in left if name in dict(right))
        merged = []
        for name in shared:
            sides = [value for label, value in (*left, *right) if label == name] or [Variable("")]
            reads.others.append(self._expressions.operator(("=",), (sides[0], sides[-1]), Origin(self._statement, -1)))
            merged.append((name, self._common(*sides)))
        return (*merged, *(column for column in (*left, *right) if column[0] not in shared))

    def _table(self, item: e.TableRef, scope: Scope, reads: _Reads) -> Entry:
        if len(item.name) == 1 and item.name[0] in scope.common_tables:
            return aliased(scope.common_tables[item.name[0]], item.alias)
        relation = find_relation(self._catalog, item.name)
        if relation is None:
            reads.unseen.append((".".join(item.name), Origin(self._statement, item.at)))
            return aliased(Entry(item.name[-1], None, ""), item.alias)
        reads.relations.append(relation.id)
        return aliased(relation_entry(relation), item.alias)

    def _function(self, item: e.FunctionRef, scope: Scope, reads: _Reads) -> Entry:
        pairs = zip(item.calls, item.declared, strict=True)
        written, declared = zip(*((split, own) for call, own in pairs for split in _unnested(call)), strict=True)
        calls = self._expressions.each(written, scope)
        reads.others += calls
        names = [implied_name(call, self._catalog.server) for call in written]
        is_lone = len(calls) == 1
        names = [item.alias.name] if is_lone and item.alias.name else names
        results = [
            self._declared_columns(own, reads) if own else self._result_columns(call, name)
            for call, name, own in zip(calls, names, declared, strict=True)
        ]
        results.append((("ordinality", Variable("int8")),) if item.ordinality else ())
        columns = None if None in results else tuple(column for result in results for column in result or ())
        row_type = calls[0].type if is_lone and not item.ordinality else "record"
        return aliased(Entry(names[0], columns, row_type), item.alias)

    def _declared_columns(self, declared: tuple[tuple[str, e.TypeName], ...], reads: _Reads) -> Columns:
        columns = tuple((label, Variable(*resolve_type(self._catalog, written))) for label, written in declared)
        # The query depends on their types as it would on a constant's.
        reads.others += (Const(value.type, None) for _, value in columns)
        return columns

    def _result_columns(self, call: Bound, name: str) -> Columns:
        function = self._catalog.function(call.functions[0]) if isinstance(call, Apply) and call.functions else None
        if function and len(function.outputs) > 1:
            return tuple((p.name, Variable("" if is_polymorphic(p.type) else p.type)) for p in function.outputs)
        if row := self._catalog.get(o.Relation, call.type):
            columns = relation_entry(row).columns
            is_recorded = self._catalog.server >= releases.DEPENDS_ON_COLUMNS_OF_FUNCTIONS
            return columns if is_recorded else _as_variables(columns)
        label = function.outputs[0].name if function and function.outputs else ""
        modifiers = modifiers_of(call) if self._catalog.server >= releases.FUNCTION_IN_FROM_KEEPS_MODIFIERS else ()
        return None if call.type in ("", "record") else ((label or name, Variable(call.type, modifiers)),)


def only_value(query: BoundQuery) -> Bound | None:
    """The output of a query that is certain to give one row of one column."""
    gives_one_row = not query.where and query.keywords <= {"order", "distinct", "distinct on", "with"}
    return query.outputs[0][1] if gives_one_row and query.outputs and len(query.outputs) == 1 else None


def _beyond_outputs(clauses: tuple[e.Expression, ...], outputs: Columns) -> list[e.Expression]:
    """The clauses' expressions, without the sort keys that only name an output."""
    found: list[e.Expression] = []
    for clause in clauses:
        match clause:
            case e.Form("sort key", (e.ColumnRef((name,)) as key,)):
                found += () if name in dict(outputs or ()) else (key,)
            case _:
                found.append(clause)
    return found


def _arm_values(arm: BoundQuery) -> tuple[Bound, ...]:
    """The outputs of one side of a set operation. An untyped literal stays so, unless it was sorted or grouped."""
    values = tuple(value for _, value in arm.outputs or ())
    if arm.keywords.isdisjoint({"distinct", "order", "group"}):
        return values
    settled = Variable("text" if "distinct" in arm.keywords and "distinct on" not in arm.keywords else "")
    return tuple(settled if value.type == o.UNKNOWN_LITERAL else value for value in values)


def _as_variables(columns: Columns) -> Columns:
    return columns and tuple((name, Variable(output_type(value), modifiers_of(value))) for name, value in columns)


def _with_common_table(scope: Scope, entry: Entry) -> Scope:
    return scope._replace(common_tables={**scope.common_tables, entry.name: entry})


def _unnested(call: e.Expression) -> list[e.Expression]:
    """In FROM, `unnest(a, b)` is short for two calls."""
    if isinstance(call, e.Call) and call.name == ("unnest",) and call.arguments:
        return [call._replace(arguments=(argument,)) for argument in call.arguments]
    return [call]
