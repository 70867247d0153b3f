"""Tells which calls of functions that the input does not define may run DDL.

Most such calls only compute a value. A helper, such as `create_audit_trigger('t')`, is recognized because its result is
thrown away, or because it is passed a table.
"""

import functools
import re
from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.builtins import extensions_with, has_own_releases
from pgmulti.catalog.store import Catalog
from pgmulti.replay.routines.effects import is_unseen
from pgmulti.replay.routines.values import Oid, Placeholders, Value, has_placeholder
from pgmulti.replay.routines.variables import Context
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.undefined import unread_function
from pgmulti.source.lexer import split_names
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.walk import find_all

# A column such as table_name, tbl or relid.
_HOLDS_A_TABLE_NAME = r"(?:^|_)(?:table|tbl|rel|relation)_?(?:name|id|oid)?$"
_TYPES_OF_NAMES = ("regclass", "name")


def helper_calls(catalog: Catalog, node: s.Node, calls: list[e.Call], is_discarded: bool) -> list[e.Call]:
    """Those of the node's unseen `calls` that are assumed to run DDL, whatever their arguments turn out to be."""
    if isinstance(node, s.CallProcedure):
        return [node.call] if is_unseen(catalog, node.call.name) else []
    if not calls:
        return []
    alone = _called_alone(node)
    for_effect = list(_in_results(node)) if is_discarded and isinstance(node, e.Query) else []
    outputs = [output.value for output in node.outputs] if isinstance(node, e.Query) else []
    return [
        call
        for call in calls
        if (call in alone and not _is_in_contrib(call.name[-1], catalog.server))
        or (call in outputs and (placeholders_in(call.name[-1]) or unread_function(catalog, call.name[-1])))
        or (may_be_a_helper(catalog, call) and (call in for_effect or _takes_tables(catalog, call, node)))
    ]


def unseen_calls(catalog: Catalog, node: s.Node) -> list[e.Call]:
    if not isinstance(node, e.Query | e.Modify | s.CreateAs) or (isinstance(node, s.CreateAs) and not node.with_data):
        return []
    return [call for call in find_all(e.Call, node) if is_unseen(catalog, call.name)]


def may_be_a_helper(catalog: Catalog, call: e.Call) -> bool:
    """Aggregates and contrib's functions only compute values."""
    name = call.name[-1]
    return not (call.aggregate or call.window or _is_in_contrib(name, catalog.server))


@functools.lru_cache(maxsize=512)
def _is_in_contrib(name: str, server: int) -> bool:
    return not all(map(has_own_releases, extensions_with(name, server)))


def tables_given(
    call: e.Call, node: s.Node, context: Context, placeholders: Placeholders, catalog: Catalog
) -> list[o.Relation]:
    """The tables that a call's arguments name: as constants, in variables, or through a list in the statement."""
    values: list[Value] = [constant.text for constant in find_all(e.Constant, call.arguments)]
    for reference in find_all(e.ColumnRef, call.arguments):
        values.append(context.look_up(reference.name, placeholders) if reference.name else None)
        if has_placeholder(values[-1]):
            lists: list[object] = [query.rows or query.outputs for query in _row_sources(node)]
            lists += [source.calls for source in find_all(e.FunctionRef, node)]
            for constant in find_all(e.Constant, tuple(lists)):
                values += constant.text.strip("{}").split(",") if constant.text[:1] == "{" else [constant.text]
    texts = [value.text if isinstance(value, Oid) else value for value in values]
    names = (text for text in texts if isinstance(text, str) and not has_placeholder(text))
    named = taint.named_objects(catalog, [part for name in names for part in _as_table_name(name)])
    return [each for each in named if isinstance(each, o.Relation) and each.kind != "sequence"]


def _as_table_name(text: str) -> list[str]:
    """The table names that a string could be. A sentence that merely contains one does not count."""
    is_qualified_name = re.fullmatch(r'\s*(?:(?:\w+|"[^"]+")\.)?(?:\w+|"[^"]+")\s*', text)
    return [text, *split_names(text)[-1:]] if is_qualified_name else [text]


def _row_sources(node: s.Node) -> Iterator[e.Query]:
    """The subqueries and CTEs that list their rows."""
    inner = (*(each.query for each in find_all(e.SubqueryRef, node)), *(c.body for c in find_all(e.CommonTable, node)))
    return (query for query in find_all(e.Query, inner) if not query.sources)


def _called_alone(node: s.Node) -> list[e.Expression]:
    """The calls of a query that does nothing but call."""
    if not isinstance(node, e.Query) or not all(isinstance(item, e.FunctionRef) for item in node.sources):
        return []
    in_from = [call for item in find_all(e.FunctionRef, node.sources) for call in item.calls]
    return [output.value for output in node.outputs] + in_from


def _in_results(query: e.Query) -> Iterator[e.Call]:
    """The calls that compute a query's rows, at any depth. Calls in conditions are left out."""
    changes = {id(inner) for change in find_all(e.Modify, query) for inner in find_all(e.Query, change)}
    for inner in find_all(e.Query, query):
        if id(inner) not in changes:
            functions = tuple(item.calls for item in find_all(e.FunctionRef, inner.sources))
            yield from find_all(e.Call, (inner.outputs, inner.rows, functions))


def _takes_tables(catalog: Catalog, call: e.Call, node: s.Node) -> bool:
    """Whether an argument is read from the system catalogs, or from a column of tables' names."""
    if any(cast.type.name[-1] == "regclass" for cast in find_all(e.Cast, call.arguments)):
        return True
    columns = [reference.name[-1] for reference in find_all(e.ColumnRef, call.arguments) if reference.name]
    if not columns:
        return False
    if any(re.search(_HOLDS_A_TABLE_NAME, name) for name in columns):
        return True
    for source in find_all(e.TableRef, node):
        table = find_relation(catalog, source.name)
        if table is None and (source.name[-1].startswith("pg_") or "information_schema" in source.name):
            return True
        if table and any(each.name in columns and each.type in _TYPES_OF_NAMES for each in table.columns):
            return True
    return False
