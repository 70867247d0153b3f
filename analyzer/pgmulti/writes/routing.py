"""Where a statement's rows end up: the rewriter's work on rules and updatable views."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Bound, BoundQuery, Variable
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import setting
from pgmulti.semantics.undefined import unfilled_option
from pgmulti.source.statement import locate
from pgmulti.syntax.expressions import Modify
from pgmulti.writes.tables import possible_foreign_partition
from pgmulti_rules.facts import Unknown


class Route(NamedTuple):
    """An insert or another change, on its way to a table.

    `supplied` are the columns given a value, None for all. `added` is what rules and views add to the query.
    """

    node: Modify
    table: o.Relation | None
    name: str
    supplied: frozenset[str] | None
    added: tuple[BoundQuery | Bound, ...] = ()
    checked_view: str = ""
    cascades_check: bool = False
    doubt: Unknown | None = None


def supplied_columns(node: Modify, table: o.Relation | None, width: int | None = None) -> frozenset[str] | None:
    """Without a column list, an INSERT fills the first `width` columns. DEFAULT in a row supplies nothing."""
    rows = node.query.rows
    if table is None or (node.columns is None and not rows and width is None):
        return None if node.columns is None else frozenset(node.columns)
    names = node.columns or [column.name for column in table.columns][: len(rows[0]) if rows else width]
    defaulted = {i for row in rows for i, value in enumerate(row) if getattr(value, "kind", "") == "default"}
    return frozenset(name for position, name in enumerate(names) if position not in defaulted)


def destinations(catalog: Catalog, route: Route, seen: frozenset[str] = frozenset()) -> Iterator[Route]:
    """The inserts that the route turns into."""
    table, node = route.table, route.node
    if table is None or table.id in seen:
        if node.inserts and table is None:
            yield route
        return
    seen |= {table.id} if node.command == "insert" or table.kind == "view" else {f"{table.id} {node.command}"}
    for rule in _active_rules(catalog, table, node):
        for action, target_id, query in rule.actions:
            target = catalog.get(o.Relation, target_id)
            if f"{target_id} {action.command}" not in seen:
                name = ".".join(action.table.name)
                taken = Route(
                    action,
                    target,
                    name,
                    supplied_columns(action, target),
                    (*route.added, query),
                    doubt=route.doubt or rule.doubt,
                )
                yield from destinations(catalog, taken, seen)
    instead = [rule for rule in _active_rules(catalog, table, node) if rule.instead and not rule.conditional]
    if any(not rule.doubt for rule in instead):
        return
    route = route._replace(doubt=route.doubt or next((rule.doubt for rule in instead), None))
    triggers = catalog.all(o.Trigger, table.id)
    event = "insert" if node.command == "merge" else node.command
    if table.kind == "view" and not any(t.timing == "INSTEAD OF" and event in t.events for t in triggers):
        yield from _through_view(catalog, route, table, seen)
    elif node.inserts:
        doubt = possible_foreign_partition(catalog, table)
        yield route._replace(doubt=route.doubt or doubt) if doubt else route


def _active_rules(catalog: Catalog, table: o.Relation, node: Modify) -> list[o.RewriteRule]:
    role = "replica" if setting(catalog, "session_replication_role") == "replica" else "origin"
    rules = catalog.all(o.RewriteRule, table.id)
    return [rule for rule in rules if rule.event == node.command and rule.enabled in (role, "always")]


def _through_view(catalog: Catalog, route: Route, view: o.Relation, seen: frozenset[str]) -> Iterator[Route]:
    query = view.query or BoundQuery(None)
    base = catalog.get(o.Relation, query.base)
    if base is None:
        if route.node.inserts and (query.unseen or view.doubt):
            yield route._replace(table=None, name=query.unseen[0][0] if query.unseen else route.name)
        return
    names = {column.id: column.name for column in base.columns}
    supplied, added = set(), list(route.added)
    for column, (_, value) in zip(view.columns, query.outputs or (), strict=False):
        given = route.supplied is None or column.name in route.supplied
        if isinstance(value, Variable) and value.column in names and (given or column.default):
            supplied.add(names[value.column])
            added += [column.default.expression] if column.default and not given else []
    option = dict(view.options).get("check_option", "").lower()
    checks = (option or route.cascades_check) and query.where is not None
    yield from destinations(
        catalog,
        route._replace(
            table=base,
            supplied=frozenset(supplied),
            added=tuple(added),
            checked_view=route.checked_view or (catalog.qualified(view) if checks else ""),
            cascades_check=route.cascades_check or option == "cascaded",
            doubt=route.doubt or view.doubt or unfilled_option(view.options, "check_option", locate(view.origin)),
        ),
        seen,
    )
