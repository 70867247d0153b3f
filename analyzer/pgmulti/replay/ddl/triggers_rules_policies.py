"""Triggers, rules and policies."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import BoundQuery, Id, Stored, references
from pgmulti.catalog.notes import MayNotExist
from pgmulti.replay.ddl.columns import row_scope
from pgmulti.replay.draft import Draft
from pgmulti.replay.uncertain.inheritance import perhaps_below
from pgmulti.semantics.names import find_relation, functions_by_schema
from pgmulti.semantics.settings import current_database
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Modify, Name


def _without_arguments(draft: Draft, name: Name) -> Id:
    for functions in functions_by_schema(draft.catalog, name):
        for function in functions:
            if not function.parameters:
                return function.id
    return ""


def _make_room(draft: Draft, taken: list[o.Trigger] | list[o.RewriteRule], what: str, replace: bool) -> None:
    for other in taken:
        if not replace:
            draft.claim(other, what)
        draft.catalog.remove(other.id)


def create_trigger(draft: Draft, node: s.CreateTrigger) -> None:
    catalog, table = draft.catalog, draft.relation(node.table)
    if table.is_partition:
        catalog.remove_note(catalog.note(MayNotExist, table.id))  # CREATE TRIGGER would fail if it did not exist.
    cloned = table.kind == "partitioned" and node.per_row
    if cloned and node.timing == "BEFORE":
        draft.require(releases.BEFORE_TRIGGERS_ON_PARTITIONED, "a BEFORE ROW trigger on a partitioned table")
    replaced = catalog.named(o.Trigger, table.id, node.name) if node.replace else None
    if replaced and replaced.per_row and table.kind == "partitioned" and not node.per_row:
        # The server replaces the partitions' copies only with another row trigger, so these go on firing.
        for child in catalog.children(table):
            catalog.put(replaced._replace(id=catalog.new_id(), owner=child.id, copy_of=replaced.id))
    for member in catalog.family(table) if cloned else [table]:
        if (taken := catalog.all(o.Trigger, member.id, node.name)) and member.id not in perhaps_below(catalog, table):
            _make_room(draft, taken, "trigger", node.replace)
    uses: frozenset[Id] = frozenset()
    if node.condition:
        uses = references(draft.binder.condition(node.condition, row_scope(table, "new", "old")))
    if node.columns:
        uses |= {column.id for column in table.columns if column.name in node.columns}
    function = _without_arguments(draft, node.function)
    catalog.put(
        o.Trigger(
            replaced.id if replaced else catalog.new_id(),
            table.id,
            node.name,
            node.timing,
            node.events,
            node.per_row,
            node.has_new_table,
            function,
            uses,
            draft.at(),
            node.transition_tables,
            node.arguments,
        )
    )


def create_event_trigger(draft: Draft, node: s.CreateEventTrigger) -> None:
    catalog, function = draft.catalog, _without_arguments(draft, node.function)
    catalog.put(o.EventTrigger(catalog.new_id(), current_database(catalog), node.name, function, node.event, node.tags))


def enable_event_trigger(draft: Draft, node: s.EnableEventTrigger) -> None:
    found = draft.catalog.all(o.EventTrigger, current_database(draft.catalog), node.name)
    draft.assumes = not found
    for trigger in found:
        draft.catalog.put(trigger._replace(enabled=node.when))


def create_rule(draft: Draft, node: s.CreateRule) -> None:
    catalog, table = draft.catalog, draft.relation(node.table)
    if node.event == "select":
        query = draft.binder.query(node.actions[0]) if node.actions else BoundQuery(None)
        catalog.put(table._replace(kind="view", query=query, query_uses=references(query) - {table.id}))
        return
    _make_room(draft, catalog.all(o.RewriteRule, table.id, node.name), "rule", node.replace)
    scope = row_scope(table, "new", "old")
    uses = set(references(draft.binder.condition(node.condition, scope) if node.condition else None))
    actions = []
    for action in node.actions:
        bound = draft.binder.query(action, scope)
        uses |= references(bound)
        if isinstance(action, Modify):
            target = find_relation(catalog, action.table.name)
            actions.append((action, target.id if target else "", bound))
            uses.add(actions[-1][1])
    conditional = node.condition is not None
    catalog.put(
        o.RewriteRule(
            catalog.new_id(),
            table.id,
            node.name,
            node.event,
            node.instead,
            conditional,
            tuple(actions),
            frozenset(uses),
            draft.at(),
        )
    )


def define_policy(draft: Draft, node: s.DefinePolicy) -> None:
    catalog, table = draft.catalog, draft.relation(node.table)
    using, check = (
        Stored.of(draft.binder.condition(condition, row_scope(table))) if condition else None
        for condition in (node.using, node.check)
    )
    existing = catalog.named(o.Policy, table.id, node.name)
    if node.command:
        draft.claim(existing, "policy")
        catalog.put(o.Policy(catalog.new_id(), table.id, node.name, node.command, using, check, draft.at()))
    elif existing:
        catalog.put(existing._replace(using=using or existing.using, check=check or existing.check))
