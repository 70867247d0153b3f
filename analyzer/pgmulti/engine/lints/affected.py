"""Finds the relations whose verdict a change to the catalog can affect."""

from collections.abc import Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog

# A change to one of these can affect a table that the statement does not name.
_INDIRECT = (o.Function, o.Type, o.Operator, o.Cast, o.Server, o.Schema)


def changed_relations(changed: Iterable[o.Object]) -> set[Id]:
    """The relations among the objects, and those of the triggers."""
    own = (each for each in changed if isinstance(each, (o.Relation, o.Trigger)))
    return {each.owner if isinstance(each, o.Trigger) else each.id for each in own}


def users_of(catalog: Catalog, changed: Iterable[o.Object]) -> set[Id]:
    """What a trigger's function does decides nothing, so only defaults, domains and servers lead to a table."""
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
        for user in () if isinstance(subject, o.Schema) else catalog.users(subject.id):
            if isinstance(user, o.Relation):
                affected.add(user.id)
            elif isinstance(user, _INDIRECT):
                pending.append(user)
        pending += catalog.bodies_naming(subject.name)
    return affected
