"""Finds the relations whose verdict a change to the catalog can affect."""

from collections.abc import Container, Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.engine.lints.copy_state import States
from pgmulti.writes.tables import has_default, is_loadable

# A change to one of these can affect a table that the statement does not name.
_INDIRECT = (o.Function, o.Type, o.Operator, o.Cast, o.Server, o.Schema)
# Gates that a plain table fails only through a trigger or a default, if at all. The releases have no others for COPY.
_OF_TRIGGERS_AND_DEFAULTS = {
    "before-row-trigger",
    "foreign-table",
    "instead-of-trigger",
    "partition-transition-table",
    "partitioned-target",
    "volatile-default",
    "volatile-where",
}

Changes = list[tuple[o.Object | None, o.Object | None]]


def tables_at_risk(states: States, changes: Changes) -> list[o.Relation]:
    """The tables that the changes may have taken off the batched path."""
    catalog = states.catalog
    # A new schema is empty, so it changes what no name refers to.
    subjects = [each for old, new in changes for each in (old, new) if each and (old or type(new) is not o.Schema)]
    earlier = {new.id: old for old, new in changes if new}
    indirect = users_of(catalog, subjects, new={key for key, old in earlier.items() if not old})
    with_changed_triggers = {new.owner for _, new in changes if type(new) is o.Trigger}
    reached: dict[Id, list[o.Relation]] = {}
    for key in sorted(changed_relations(subjects) | indirect):
        table = catalog.get(o.Relation, key)
        if table is None:
            continue
        before = earlier.get(key, table)
        if key in indirect or not _gains_no_blocker(states, table, before, key in with_changed_triggers):
            *_, root = catalog.partition_ancestry(table)
            reached.setdefault(root.id, []).append(table)
    roots = {key: catalog.relation(key) for key, members in reached.items() if _may_lose(states, key, members)}
    # A table that is attached gets its parent's triggers, and may still be loaded by its own name.
    for before, after in changes:
        if isinstance(before, o.Relation) and isinstance(after, o.Relation) and before.parents != after.parents:
            roots[after.id] = after
    return [root for root in roots.values() if root.is_partition or is_loadable(catalog, root)]


def _gains_no_blocker(states: States, table: o.Relation, before: o.Object | None, has_changed_trigger: bool) -> bool:
    """Whether a plain table batches but for what it had already. This spares folding its old defaults."""
    if not (isinstance(before, o.Relation) and _is_plain(before) and _is_plain(table)):
        return False
    if (table.owner, table.name) != (before.owner, before.name):
        return False
    unchanged = set(map(id, before.columns))
    columns = tuple([column for column in table.columns if id(column) not in unchanged])
    has_changed_default = any(has_default(states.catalog, column) for column in columns)
    has_other_gates = any(gate.rule.id not in _OF_TRIGGERS_AND_DEFAULTS for gate in states.profile.gates["copy"])
    if not (has_changed_trigger or has_changed_default or has_other_gates):
        return True
    state = states.of(table._replace(columns=columns))
    return not (state.blocked or state.is_in_doubt)


def _is_plain(table: o.Relation) -> bool:
    return table.kind == "table" and not (table.is_partition or table.managed_by or table.gaps or table.doubt)


def _may_lose(states: States, root_id: Id, members: list[o.Relation]) -> bool:
    """Where only leaves have changed, one must be blocked on its own account. This spares looking at the rest."""
    if any(member.id == root_id or member.kind == "partitioned" for member in members):
        return True
    root = states.catalog.relation(root_id)
    state = states.of(root, members)
    return bool(state.blocked or state.is_in_doubt) and not states.of(root, []).blocked


def changed_relations(changed: Iterable[o.Object]) -> set[Id]:
    """The relations among the objects, and those of the triggers."""
    own = (each for each in changed if isinstance(each, (o.Relation, o.Trigger)))
    return {each.owner if isinstance(each, o.Trigger) else each.id for each in own}


def users_of(catalog: Catalog, changed: Iterable[o.Object], new: Container[Id] = ()) -> set[Id]:
    """What a trigger's function does decides nothing, so only defaults, domains and servers lead to a table.

    The users of a `new` object are left out, since they have changed themselves.
    """
    affected: set[Id] = set()
    pending: list[o.Object] = [each for each in changed if isinstance(each, _INDIRECT)]
    seen: set[tuple[Id, str]] = set()
    has_all_functions = False
    while pending:
        subject = pending.pop()
        if (subject.id, subject.name) in seen:
            continue
        seen.add((subject.id, subject.name))
        if isinstance(subject, (o.Operator, o.Cast, o.Schema)) and not has_all_functions:
            # A function body in quotes is bound when it runs, and may use these without naming them.
            pending += catalog.all(o.Function)
            has_all_functions = True
        for user in () if isinstance(subject, o.Schema) or subject.id in new else catalog.users(subject.id):
            if isinstance(user, o.Relation):
                affected.add(user.id)
            elif isinstance(user, _INDIRECT):
                pending.append(user)
        pending += catalog.bodies_naming(subject.name)
    return affected
