"""The writes that one executed statement makes."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import BoundQuery
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.columns import row_scope
from pgmulti.replay.steps import Executed
from pgmulti.semantics import volatility
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import creation_schema, find_relation
from pgmulti.semantics.ownership import chunks, is_projects, is_projects_name
from pgmulti.semantics.rewrites import RewriteCause
from pgmulti.semantics.settings import setting
from pgmulti.semantics.undefined import unfilled, unseen_relation
from pgmulti.source.placeholders import as_shown, placeholders_in
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import (
    ColumnRef,
    CommonTable,
    Constant,
    Expression,
    Form,
    Modify,
    Operation,
    Query,
    SubLink,
    is_star,
)
from pgmulti.syntax.limits import OVER_LIMIT_ADVICE
from pgmulti.syntax.parser import NEWER_SYNTAX_ADVICE, Unparsed
from pgmulti.syntax.salvage import salvage_write
from pgmulti.writes import copy_text, tables
from pgmulti.writes.routing import Route, destinations, supplied_columns
from pgmulti.writes.row_counts import RowCounter, copied_rows
from pgmulti.writes.safety import PerRow, Safety
from pgmulti_rules import facts
from pgmulti_rules.facts import Unknown, Write


def into(
    catalog: Catalog,
    operation: facts.Operation,
    table: o.Relation,
    supplied: Collection[str] | None = None,
    per_row: Callable[[], Iterable[PerRow]] = tuple,
    partitions: list[o.Relation] | None = None,
) -> Write:
    """`supplied` are the columns given a value, None for all. `per_row` is what the statement itself evaluates.

    With `partitions`, the other leaves are left out.
    """
    leaves, more = tables.leaves(catalog, table) if partitions is None else (partitions, None)
    safety = Safety(catalog, table)
    return Write(
        operation,
        tables.table_facts(catalog, table),
        tuple(tables.leaf_facts(catalog, leaf, table) for leaf in leaves),
        more,
        defaults=tables.default_facts(catalog, table, supplied),
        # COPY refuses a table whose policies apply.
        readers=lambda: safety.readers(supplied, per_row(), with_policies=operation == "insert"),
        necessity=safety.necessity,
        stable_signature=safety.stable_signature,
        target_id=table.id,
        supplied=None if supplied is None else frozenset(supplied),
    )


def _binding(catalog: Catalog, step: Executed, node: Query | Modify) -> Callable[[], BoundQuery]:
    """Binds once, and only if a gate asks about the query."""
    bound: list[BoundQuery] = []

    def bind() -> BoundQuery:
        if not bound:
            bound.append(Binder(catalog, step.definition).query(node))
        return bound[0]

    return bind


def _from_query(catalog: Catalog, write: Write, bind: Callable[[], BoundQuery]) -> Write:
    return write._replace(
        query_calls=lambda: volatility.query_calls(catalog, bind()),
        output_calls=lambda: volatility.output_calls(catalog, bind()),
    )


def audit(catalog: Catalog, table: o.Relation, partitions: list[o.Relation] | None = None) -> Write:
    """A COPY that omits every column with a default."""
    # It gives all the other columns, so none is left NULL.
    return into(catalog, "copy", table, (), partitions=partitions)._replace(
        supplied=None, is_audit=True, copy_with=functools.partial(copy_text.of_table, catalog, table)
    )


def writes_of(catalog: Catalog, step: Executed) -> Iterator[Write]:
    """The statement's writes, but for those into an extension's or a platform's tables."""
    # The parse tree of an EXPLAIN ANALYZE is that of the statement which it runs.
    under_explain = step.statement.sql[:7].lower() == "explain"
    for write in _all_writes(catalog, step):
        table = catalog.get(o.Relation, write.target_id)
        if is_projects(catalog, table) if table else is_projects_name(catalog, write.target.name):
            yield write._replace(under_explain=True) if under_explain else write


def _all_writes(catalog: Catalog, step: Executed) -> Iterator[Write]:
    node = step.node
    match node:
        case s.Copy():
            yield _copy(catalog, step, node)
        case Modify() | Query():
            yield from _changes(catalog, step, node, node)
        case s.CreateAs(query=Query() as query) if step.created and node.with_data:
            yield from _changes(catalog, step, query, query)
            bind = _binding(catalog, step, query)
            if not _gives_no_rows(catalog, query, bind):
                operation: facts.Operation = "create-matview" if node.materialized else "create-table-as"
                write = into(catalog, operation, step.created, per_row=lambda: [("the query", bind())])
                yield _from_query(catalog, write, bind)._replace(
                    from_execute=step.definition is not step.statement, rows=RowCounter(catalog).query(query)
                )
        case s.Refresh() if node.with_data:
            yield _refresh(catalog, step, node)
        case s.AlterTable():
            yield from _rewrites(catalog, step)


def salvaged_writes(catalog: Catalog, failure: Unparsed) -> Iterator[Write]:
    """What a statement that does not parse seems to write, so that the table's blockers can still be shown."""
    statement = failure.statement
    if node := salvage_write(statement.sql):
        doubt = Unknown(
            "not-analyzed", f"the statement cannot be read: {failure.message}", "correct the statement", failure.at
        )
        if failure.is_over_limit:
            doubt = doubt._replace(message=failure.message, advice=OVER_LIMIT_ADVICE)
        elif failure.is_newer:
            doubt = doubt._replace(message=failure.message, advice=NEWER_SYNTAX_ADVICE)
        elif statement.placeholders:
            doubt = unfilled(statement.placeholders[0], statement.location())
        yield from (write._replace(doubt=doubt) for write in writes_of(catalog, Executed(statement, node, statement)))


def _unseen(catalog: Catalog, operation: facts.Operation, name: str, step: Executed) -> Write:
    path = setting(catalog, "search_path")
    doubt = path if isinstance(path, Unknown) and "." not in name else unseen_relation(name, step.statement.location())
    if isinstance(path, str) and placeholders_in(path) and "." not in name and not placeholders_in(name):
        doubt = unfilled(placeholders_in(path)[0], step.statement.location(), f"which table {name} is")
    name = as_shown(name)
    qualified = name if "." in name else f"{creation_schema(catalog) or 'public'}.{name}"
    return Write(operation, facts.Table(qualified, qualified, "unseen"), doubt=doubt)


def _copy(catalog: Catalog, step: Executed, node: s.Copy) -> Write:
    table = find_relation(catalog, node.table.name)
    if table is None:
        return _unseen(catalog, "copy", ".".join(node.table.name), step)
    where = [Binder(catalog, step.definition).condition(node.where, row_scope(table))] if node.where else []
    write = into(catalog, "copy", table, node.columns, lambda: (("the WHERE clause", each) for each in where))
    return write._replace(
        default_option=node.default_option,
        copy_with=functools.partial(copy_text.with_columns, step.statement),
        rows=copied_rows(step, node),
        where_calls=functools.partial(volatility.condition_calls, catalog, *where) if where else facts.no_calls,
    )


def _refresh(catalog: Catalog, step: Executed, node: s.Refresh) -> Write:
    view = find_relation(catalog, node.view.name)
    if view is None or view.query is None:
        return _unseen(catalog, "refresh-matview", ".".join(node.view.name), step)
    query = view.query
    return _from_query(catalog, into(catalog, "refresh-matview", view), lambda: query)


def _changes(catalog: Catalog, step: Executed, node: Query | Modify, whole: Query | Modify) -> Iterator[Write]:
    """The writes of the statement's data-modifying CTEs, then its own."""
    for common in node.common_tables + (node.query.common_tables if isinstance(node, Modify) else ()):
        yield from _changes(catalog, step, common.body, whole)
    if isinstance(node, Query):
        return
    table = find_relation(catalog, node.table.name)
    if not (node.inserts or (table and (table.kind == "view" or catalog.all(o.RewriteRule, table.id)))):
        return
    visible = node if node is whole else node._replace(common_tables=_before(whole, node) + node.common_tables)
    bind = _binding(catalog, step, visible._replace(returning=()))
    if node.command == "insert" and _gives_no_rows(catalog, node.query, lambda: bind().inner[-1]):
        return
    route = Route(node, table, ".".join(node.table.name), supplied_columns(node, table, _width(node.query)))
    for destination in destinations(catalog, route):
        write = _insert(catalog, step, destination, bind, returning=bool(node.returning))
        yield _with_rows(catalog, write, route, destination)


def _with_rows(catalog: Catalog, write: Write, start: Route, end: Route) -> Write:
    """How many rows an INSERT writes and which columns it sets to NULL, unless a rule or a conflict decides."""
    node, table = start.node, start.table
    if table is None or node.command != "insert" or end.node is not node:
        return write
    is_counted = not node.on_conflict and not catalog.all(o.RewriteRule, table.id)
    names = (node.columns or [column.name for column in table.columns]) if end.table is table else ()
    columns = zip(names, zip(*node.query.rows, strict=False), strict=False)
    kinds = {name: {getattr(value, "kind", "") for value in values} for name, values in columns}
    given = frozenset(name for name in kinds if kinds[name] != {"default"})
    return write._replace(
        rows=RowCounter(catalog).query(node.query) if is_counted else None,
        supplied=given if kinds else write.supplied,
        nulls=frozenset(name for name in kinds if kinds[name] == {"null"}),
    )


def _before(whole: Query | Modify, node: Modify) -> tuple[CommonTable, ...]:
    """The CTEs that the one with this body can read."""
    return tuple(itertools.takewhile(lambda common: common.body is not node, whole.common_tables))


def _width(query: Query) -> int | None:
    if query.arms:
        return _width(query.arms[0])
    has_star = any(is_star(output.value) for output in query.outputs)
    return None if has_star or not query.outputs else len(query.outputs)


def _insert(catalog: Catalog, step: Executed, route: Route, bind: Callable[[], BoundQuery], returning: bool) -> Write:
    node, table = route.node, route.table
    operation: facts.Operation = "merge" if node.command == "merge" else "insert"
    if table is None:
        return _unseen(catalog, operation, route.name, step)

    def whole_query() -> BoundQuery:
        queries = (part for part in route.added if isinstance(part, BoundQuery))
        values = (part for part in route.added if not isinstance(part, BoundQuery))
        return BoundQuery((), others=tuple(values), inner=(bind(), *queries))

    return into(catalog, operation, table, route.supplied, lambda: [("the query", whole_query())])._replace(
        doubt=route.doubt or (table.doubt if table.kind == "unseen" else None),
        query_calls=lambda: volatility.query_calls(catalog, whole_query()),
        output_calls=lambda: volatility.output_calls(catalog, bind().inner[-1]),
        from_values=bool(node.query.rows),
        returning=returning and bool(node.returning),
        on_conflict=node.on_conflict,
        checked_view=route.checked_view,
        single_row=len(node.query.rows) == 1 and not route.added,
    )


def _gives_no_rows(catalog: Catalog, query: Query, bind: Callable[[], BoundQuery]) -> bool:
    """`LIMIT 0` and `WHERE false`, the usual ways to copy only a table's shape."""
    if isinstance(query.limit, Constant) and query.limit.text == "0":
        return True
    if query.where is None or query.keywords & {"having", "group"} or _varies(query.where):
        return False
    bound = bind()
    is_false = bound.where is not None and volatility.fold_condition(catalog, bound.where).value is False
    return is_false and "aggregate" not in bound.keywords


def _varies(node: Expression) -> bool:
    """Whether the condition plainly depends on the row, so that it need not be bound and folded."""
    match node:
        case ColumnRef(name):
            return not placeholders_in("".join(name))
        case Form("and" | "or" | "not" | "test", arguments):
            return all(map(_varies, arguments))
        case Form("in", (first, *others)) | Operation(operands=(first, *others), form="plain"):
            return _varies(first) and all(_is_literal(each) or _varies(each) for each in others)
    return isinstance(node, SubLink)


def _is_literal(node: Expression) -> bool:
    return isinstance(node, Constant) and node.kind != "null"


def _only_doubt(causes: list[RewriteCause | Unknown]) -> Unknown | None:
    doubts = [cause for cause in causes if isinstance(cause, Unknown)]
    return doubts[0] if len(doubts) == len(causes) else None


def _rewrites(catalog: Catalog, step: Executed) -> Iterator[Write]:
    """One write for each table that is rewritten, but one for a partitioned table and its partitions."""
    causes: dict[str, list[RewriteCause | Unknown]] = {}
    for rewrite in step.rewrites:
        if rewrite.table and rewrite.cause:
            causes.setdefault(rewrite.table, []).append(rewrite.cause)
    for table_id, found in causes.items():
        table = catalog.relation(table_id)
        if table.is_partition and table.parents[0] in causes:
            continue
        rewritten = [leaf for leaf in tables.leaves(catalog, table)[0] if leaf.id in causes]
        if table.kind == "partitioned" and not rewritten:
            continue
        certain = tuple(dict.fromkeys(cause.text for cause in found if isinstance(cause, RewriteCause)))
        counts = [each.rows for each in rewritten or chunks(catalog, table) or [table]]
        doubt = table.doubt if table.kind == "unseen" else _only_doubt(found)
        # It is not known which partitions are rewritten if all the causes for one of them are doubts.
        doubt = doubt or next(filter(None, (_only_doubt(causes[leaf.id]) for leaf in rewritten)), None)
        # A partitioned table has no rows of its own, so one of its partitions must be certain to be there.
        absences = [catalog.absence_doubt(leaf.id) for leaf in rewritten]
        yield Write(
            "rewrite",
            tables.table_facts(catalog, table),
            tuple(tables.table_facts(catalog, leaf) for leaf in rewritten),
            doubt=step.doubt or doubt or (absences[0] if absences and all(absences) else None),
            rewrite_causes=certain,
            target_id=table.id,
            rows=None if None in counts else round(sum(filter(None, counts))),
        )
