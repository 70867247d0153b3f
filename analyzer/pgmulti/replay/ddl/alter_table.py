"""ALTER TABLE, and the same subcommands on views, foreign tables and composite types."""

import contextlib
from collections.abc import Callable
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import MayNotInherit
from pgmulti.replay.ddl import alter_columns, columns, indexes
from pgmulti.replay.ddl.alter_columns import affected_relations, record_rewrite
from pgmulti.replay.ddl.options import access_method, merged, merged_reloptions
from pgmulti.replay.ddl.roles import set_access
from pgmulti.replay.ddl.tablespaces import move
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.replay.uncertain.conditional import doubt_what_was_passed_down, drop_what_may_depend
from pgmulti.replay.uncertain.inheritance import perhaps_below
from pgmulti.replay.uncertain.taint import taint
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.rewrites import RewriteCause
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s
from pgmulti_rules.facts import Unknown


def _pass(change: s.TableChange) -> int:
    """The server runs drops first, then type changes, then new columns, whatever order they are written in."""
    match change:
        case s.DropMember() | s.AlterColumn("default" | "drop expression" | "drop identity", value=None):
            return 0
        case s.AlterColumn("type"):
            return 1
        case s.AddColumn():
            return 2
    return 3


def alter_table(draft: Draft, node: s.AlterTable) -> None:
    name, changes, only, if_exists = node
    if any(type(change) is s.DropMember and change.cascade for change in changes):
        drop_what_may_depend(draft, node)
    table = find_relation(draft.catalog, name)
    if table is None and if_exists:
        if _may_rewrite(node):
            message = f"table {'.'.join(name)} has not been seen, so IF EXISTS is taken to skip this statement"
            draft.problems.append(Problem("unknown-table", message, draft.statement.location()))
            _record_rewrites_if_it_exists(draft, node)
        return
    table = table or draft.relation(name)
    mark, unsure = draft.catalog.mark(), perhaps_below(draft.catalog, table)
    _apply_all(draft, table, changes, only)
    if unsure:
        doubt_what_was_passed_down(draft, mark, unsure)


def _record_rewrites_if_it_exists(draft: Draft, node: s.AlterTable) -> None:
    mark, assumed_before = draft.catalog.mark(), draft.assumes
    assumed = draft.relation(node.name)
    assert assumed.doubt
    with contextlib.suppress(Rejected):
        _apply_all(draft, assumed, node.changes, node.only)
    draft.rewrites = [each.in_doubt(assumed.doubt)._replace(table="") for each in draft.rewrites]
    draft.assumes = assumed_before
    draft.catalog.undo(mark)


def _apply_all(draft: Draft, table: o.Relation, changes: tuple[s.TableChange, ...], only: bool) -> None:
    steps = list(changes)
    for change in changes:
        if type(change) is s.AddColumn and not (change.if_not_exists and table.column(change.column.name)):
            steps += change.column.constraints
    for step in sorted(steps, key=_pass):
        _APPLY[type(step)](draft, draft.catalog.relation(table.id), step, only)


def _may_rewrite(node: s.AlterTable) -> bool:
    return any(isinstance(change, s.AddColumn | s.SetStorage) or _pass(change) == 1 for change in node.changes)


def _set_enforcement(draft: Draft, table: o.Relation, node: s.AlterConstraint, only: bool) -> None:
    constraints = (c._replace(enforced=node.enforced) if c.name == node.name else c for c in table.constraints)
    draft.catalog.put(table._replace(constraints=tuple(constraints)))


def _set_options(draft: Draft, table: o.Relation, node: s.SetOptions, only: bool) -> None:
    if node.foreign:
        draft.catalog.put(table._replace(foreign_options=merged(table.foreign_options, node.options)))
        return
    changed = table._replace(options=merged_reloptions(draft, table.options, node.options))
    if len({dict(each.options).get("oids") == "true" for each in (table, changed)}) > 1:
        record_rewrite(draft, table, RewriteCause("storage", "the oid column is added or dropped"))
    draft.catalog.put(changed)


def _drop_member(draft: Draft, table: o.Relation, node: s.DropMember, only: bool) -> None:
    (alter_columns.drop_column if node.kind == "column" else _drop_constraint)(draft, table, node, only)


def _add_constraint(draft: Draft, table: o.Relation, node: s.Constraint, only: bool) -> None:
    changed = draft.catalog.put(columns.with_constraint(draft, table, node))
    if node.kind == "check" and node.inheritable:
        for member in affected_relations(draft, changed, only)[1:]:
            draft.catalog.put(columns.with_copied_constraints(member, changed, [changed.constraints[-1]]))


def _drop_constraint(draft: Draft, table: o.Relation, node: s.DropMember, only: bool) -> None:
    """A name that is not found is no error: the names that the server makes up are only mostly predictable."""
    dropped = table.constraint(node.name)
    if dropped is None:
        draft.assumes |= not node.if_exists
        return
    for member in (table,) if only or dropped.kind != "check" else affected_relations(draft, table, only):
        draft.catalog.put(member._replace(constraints=columns.without_constraint(member, node.name)))
    if node.cascade and dropped.kind in ("primary key", "unique"):
        for user in draft.catalog.users(table.id):
            if isinstance(user, o.Relation):
                kept = (c for c in user.constraints if c.references != table.id or not dropped.uses <= c.uses)
                draft.catalog.put(user._replace(constraints=tuple(kept)))


def _link(draft: Draft, table: o.Relation, node: s.Link, only: bool) -> None:
    catalog = draft.catalog
    if node.action in ("of", "not of"):
        catalog.put(table._replace(of_type=draft.relation(node.other).id if node.other else ""))
        return
    other = draft.relation(node.other)
    parent, child = (table, other) if node.action in ("attach", "detach") else (other, table)
    if node.action == "attach" or not set(child.parents) - {parent.id}:
        catalog.remove_note(catalog.note(MayNotInherit, child.id))
    if node.action in ("detach", "no inherit"):
        if parent.id not in child.parents:
            return
        indexes.keep_inherited(catalog, child)
        for trigger in catalog.all(o.Trigger, child.id):
            if trigger.copy_of:
                catalog.remove(trigger.id)
        parents = tuple(each for each in child.parents if each != parent.id)
        still_inherited = {column.name for each in parents for column in catalog.relation(each).columns}
        own = tuple(c._replace(is_local=c.is_local or c.name not in still_inherited) for c in child.columns)
        child = child._replace(parents=parents, is_partition=False, columns=own)
        keys = [c for c in parent.constraints if c.kind == "foreign key" and node.action == "detach"]
        catalog.put(columns.with_copied_constraints(child, parent, keys))
    elif any(member.id == parent.id for member in catalog.family(child)):
        if doubt := perhaps_below(catalog, child).get(parent.id):
            taint(catalog, [child], doubt)
            return
        raise Rejected("circular inheritance is not allowed", "duplicate_table")
    elif node.action == "inherit":
        catalog.put(child._replace(parents=tuple(dict.fromkeys((*child.parents, parent.id)))))
    else:
        inherited = tuple(column._replace(is_local=False) for column in child.columns)
        catalog.put(child._replace(parents=(parent.id,), is_partition=True, columns=inherited))


def _enable(draft: Draft, table: o.Relation, node: s.Enable, only: bool) -> None:
    members: list[o.Trigger] | list[o.RewriteRule] = (
        draft.catalog.all(o.Trigger, table.id) if node.kind == "trigger" else draft.catalog.all(o.RewriteRule, table.id)
    )
    for member in members:
        if node.name in ("", member.name):
            draft.catalog.put(member._replace(enabled=node.when))


def _set_storage(draft: Draft, table: o.Relation, node: s.SetStorage, only: bool) -> None:
    if node.aspect == "row security":
        draft.catalog.put(table._replace(row_security=bool(node.value)))
        return
    if node.aspect == "tablespace":
        move(draft, table, node.value)
        return
    if node.aspect == "persistence":
        changed = table._replace(persistence=node.value)
        cause = f"it is set {'LOGGED' if node.value == 'permanent' else 'UNLOGGED'}"
    else:
        to_default = table.kind == "partitioned" and not node.value
        changed = table._replace(access_method="" if to_default else access_method(draft, node.value))
        cause = "its access method changes"
    is_change = (changed.persistence, changed.access_method) != (table.persistence, table.access_method)
    if table.kind != "partitioned":
        doubt = table.gap("storage") or (
            _access_method_doubt(draft, table, changed) if node.aspect == "access method" else None
        )
        as_seen = RewriteCause("storage", cause) if is_change else None
        record_rewrite(draft, table, doubt or as_seen, as_seen)
    draft.catalog.put(changed)


def _access_method_doubt(draft: Draft, old: o.Relation, new: o.Relation) -> Unknown | None:
    """Why one of the two access methods is not known. A partition starts with its parent's."""
    methods = filter(None, (draft.catalog.get(o.Handler, each.access_method) for each in (old, new)))
    if placeholders := placeholders_in("".join(method.name for method in methods)):
        return unfilled(placeholders[0], draft.statement.location(), "the access method")
    return next((above.doubt for above in draft.catalog.partition_ancestry(old) if above.doubt), None)


_APPLY: dict[type, Callable[[Draft, o.Relation, Any, bool], None]] = {
    s.AddColumn: alter_columns.add_column,
    s.AlterColumn: alter_columns.alter_column,
    s.DropMember: _drop_member,
    s.Constraint: _add_constraint,
    s.AlterConstraint: _set_enforcement,
    s.Link: _link,
    s.Enable: _enable,
    s.SetStorage: _set_storage,
    s.SetOptions: _set_options,
    s.SetAccess: set_access,
}
