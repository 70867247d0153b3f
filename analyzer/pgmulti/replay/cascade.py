"""DROP: removes objects, and those that depend on them."""

from collections.abc import Callable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, depended_on
from pgmulti.catalog.dependencies import cannot_outlive, part_of
from pgmulti.catalog.notes import DroppedCast, DroppedFunction
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.lookup import MEMBERS, find_objects
from pgmulti.semantics.names import has_ambiguous_names
from pgmulti.semantics.ownership import chunks, is_internal
from pgmulti.syntax import statements as s


def drop(draft: Draft, node: s.Drop) -> None:
    """Dropping an undefined object is not an error, since it may exist, unless it belongs to a fully known table."""
    doomed = []
    for reference in node.objects:
        found = find_objects(draft, reference, missing_ok=node.if_exists)
        draft.assumes |= not found and not node.if_exists
        for subject in found:
            # Nothing can depend on a rule or a policy, and on a trigger only the copies of one that it replaced.
            if reference.kind in MEMBERS and getattr(subject, "per_row", True):
                draft.catalog.remove(subject.id)
            elif o.is_user_object(subject.id):
                doomed.append(subject.id)
                if isinstance(subject, o.Relation):
                    doomed += (chunk.id for chunk in chunks(draft.catalog, subject))
                if isinstance(subject, o.Function):
                    draft.catalog.put_note(DroppedFunction(subject.name))
                if isinstance(subject, o.Cast) and has_ambiguous_names(draft.catalog):
                    draft.catalog.put_note(DroppedCast(subject.types, subject))
    if doomed:
        drop_objects(draft, doomed, node.cascade or node.objects[0].kind == "database")


def drop_objects(
    draft: Draft, ids: list[Id], cascade: bool, spares: Callable[[o.Object], bool] = lambda user: False
) -> None:
    """`ids` are those of objects or of columns. A table that `spares` picks keeps its columns and defaults."""
    catalog = draft.catalog
    gone = _remove(catalog, ids, cascade, spares)
    users = [] if cascade else [user for each in gone for user in catalog.users(each)]
    for user in users:
        if (
            draft.is_certain(user)
            and not (isinstance(user, o.Relation) and user.gaps)
            and not _is_doubtful_use(user, gone)
            and not is_internal(catalog, user)
        ):
            raise Rejected(
                f"{_label(catalog, user)} depends on what is dropped; CASCADE would drop that too",
                "dependent_objects_still_exist",
            )
    if users:
        _remove(catalog, gone, True, spares)


def _is_doubtful_use(user: o.Object, gone: list[Id]) -> bool:
    """A foreign key that was in doubt does not stand in the way."""
    constraints = user.constraints if isinstance(user, o.Relation) else ()
    return any(constraint.doubt and not constraint.uses.isdisjoint(gone) for constraint in constraints)


def _label(catalog: Catalog, subject: o.Object) -> str:
    table = catalog.get(o.Relation, subject.owner)
    return f'"{subject.name}" on {catalog.qualified(table)}' if table else catalog.qualified(subject)


def _remove(catalog: Catalog, ids: list[Id], cascade: bool, spares: Callable[[o.Object], bool]) -> list[Id]:
    gone: dict[Id, None] = {}
    pending = list(ids)
    while pending:
        current = pending.pop()
        if current in gone:
            continue
        gone[current] = None
        subject = catalog.find(current)
        if subject:
            catalog.remove(current)
            pending += catalog.in_use(column.id for column in getattr(subject, "columns", ()))
        elif table := catalog.get(o.Relation, current.partition(".")[0]):
            kept = tuple(column for column in table.columns if column.id != current)
            constraints = tuple(constraint for constraint in table.constraints if current not in constraint.uses)
            catalog.put(table._replace(columns=kept, constraints=constraints, has_dropped_columns=True))
        for user in catalog.users(current):
            if current in (cannot_outlive(user) if cascade else part_of(user)):
                pending.append(user.id)
            elif isinstance(user, o.Relation | o.Type) and not spares(user):
                pending += _strip(catalog, user, current, cascade)
    return list(gone)


def _strip(catalog: Catalog, user: o.Relation | o.Type, dropped: Id, cascade: bool) -> list[Id]:
    """Take away the defaults and constraints that use `dropped`, and give the columns that must go."""
    columns = user.columns if isinstance(user, o.Relation) else ()
    generated = [c.id for c in columns if c.generated and c.default and dropped in c.default.uses]
    if not cascade:
        # Older versions drop a generated column along with a column that it reads, without asking.
        return generated if dropped.startswith(f"{user.id}.") else []
    user = user._replace(constraints=tuple(c for c in user.constraints if dropped not in c.uses))
    if isinstance(user, o.Relation):
        stripped = (c._replace(default=None) if c.default and dropped in c.default.uses else c for c in columns)
        user = user._replace(columns=tuple(stripped))
    catalog.put(user)
    return generated + [column.id for column in columns if depended_on(column.type) == dropped]
