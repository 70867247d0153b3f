"""Finds undefined names in a query. Migrations often try a query and catch its error to learn what exists."""

from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import UNSEEN, Apply, walk
from pgmulti.catalog.dependencies import uses
from pgmulti.catalog.store import Catalog
from pgmulti.replay.routines.system_catalogs.columns import view_named
from pgmulti.replay.routines.system_catalogs.reg_functions import IF_MISSING, Lookups
from pgmulti.replay.routines.values import Oid
from pgmulti.replay.routines.variables import Variables
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import find_relation
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax import statements as s
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.walk import find_all


def undefined_name_errors(
    node: e.Query | e.Modify, at: Statement, catalog: Catalog, lookups: Lookups, variables: Variables
) -> Iterator[tuple[str, bool]]:
    """The errors that parse analysis may raise for the query, each with whether it is certain."""
    common = {(each.alias.name,) for each in find_all(e.CommonTable, node)}
    references = [each for each in find_all(e.TableRef, node) if each.name not in common]
    tables = []
    for reference in (each for each in references if not view_named(each.name)):
        found = lookups.find("regclass", ".".join(map(quote_identifier, reference.name)))
        if isinstance(found, Oid) and (table := find_relation(catalog, reference.name)):
            tables.append(table)
        else:
            yield "undefined_table", found is None
    for cast in find_all(e.Cast, node):
        if isinstance(cast.argument, e.Constant) and cast.argument.kind == "string" and not cast.type.array:
            kind = cast.type.name[-1]
            if kind in IF_MISSING and not isinstance(found := lookups.find(kind, cast.argument.text), Oid):
                yield IF_MISSING[kind], found is None
    has_no_overload = (isinstance(each, Apply) and not each.functions for each in walk(Binder(catalog, at).query(node)))
    # The expressions of ON CONFLICT are not kept.
    if any(has_no_overload) or any(each.on_conflict for each in find_all(e.Modify, node)):
        yield "undefined_function", False
    if tables:
        yield from _missing_columns(node, catalog, tables, variables)


def may_use_undefined_name(node: s.Node, changes: list[tuple[o.Object | None, o.Object | None]]) -> bool:
    """Whether a replayed statement uses an object that the input lacks, or names that were not looked up."""
    is_unchecked = isinstance(
        node,
        s.Irrelevant
        | s.DropOrRenameIndexes
        | s.DefineCollation
        | s.AlterAccess
        | s.DefineRole
        | s.GrantRole
        | s.ReassignOwned,
    )
    return is_unchecked or any(_unseen_uses(new) - _unseen_uses(old) for old, new in changes)


def _unseen_uses(subject: o.Object | None) -> set[int]:
    """The `id()` of each part of the object that uses something the input does not define."""
    if isinstance(subject, o.Relation):
        columns = (c for c in subject.columns if c.type[:1] == "?" or (c.default and UNSEEN in c.default.uses))
        constraints = (each for each in subject.constraints if UNSEEN in each.uses)
        return {*map(id, columns), *map(id, constraints), *([id(subject.query)] * (UNSEEN in subject.query_uses))}
    has_no_function = isinstance(subject, o.Trigger) and not subject.function
    return {id(subject)} if subject and (has_no_function or UNSEEN in uses(subject)) else set()


def _missing_columns(
    node: e.Query | e.Modify, catalog: Catalog, tables: list[o.Relation], variables: Variables
) -> Iterator[tuple[str, bool]]:
    """The undefined_column errors. With several tables, a column that any of them lacks is a possible error."""
    asked = {each.name[-1] for each in find_all(e.ColumnRef, node) if not each.star and each.name[0] not in variables}
    asked.update(name for each in find_all(e.Modify, node) for name in each.columns or ())
    columns = [[c.name for c in table.columns if not catalog.absence_doubt(c.id)] for table in tables]
    has_unknown_columns = any(table.gap("columns") for table in tables)
    if isinstance(node, e.Modify):
        # The columns that SET names are not kept.
        if (
            has_unknown_columns
            or node.command in ("update", "merge")
            or node.on_conflict
            or not asked <= set(columns[0])
        ):
            yield "undefined_column", False
    elif has_unknown_columns or any(not asked <= set(each) for each in columns):
        aliases = [name for each in find_all(e.Alias, node) for name in (each.name, *each.columns)]
        others = {*o.SYSTEM_COLUMNS, "oid", *aliases, tables[0].name, *(column.name for column in tables[0].columns)}
        is_plain = [*node.sources] == [*find_all(e.TableRef, node)] and len(node.sources) == 1
        is_plain = is_plain and not (
            has_unknown_columns or any(find_all(e.ColumnRef, node.clauses)) or any(find_all(e.SubLink, node))
        )
        yield "undefined_column", is_plain and not asked <= others
