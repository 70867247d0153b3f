"""Finding the objects that DROP, RENAME and ALTER name."""

from collections.abc import Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import UNSEEN, Id
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.semantics import names
from pgmulti.semantics.settings import current_database
from pgmulti.syntax.statements import ObjectRef

MEMBERS: dict[str, type[o.Trigger | o.RewriteRule | o.Policy]] = {
    "trigger": o.Trigger,
    "rule": o.RewriteRule,
    "policy": o.Policy,
}
IN_DATABASE: dict[str, type[o.Object]] = {
    "schema": o.Schema,
    "extension": o.Extension,
    "server": o.Server,
    "event trigger": o.EventTrigger,
    "wrapper": o.Handler,
    "access method": o.Handler,
}


def find_objects(draft: Draft, reference: ObjectRef, missing_ok: bool = True) -> Sequence[o.Object]:
    """Several only where DDL that may have run left two of one name."""
    catalog, kind, name = draft.catalog, reference.kind, reference.name
    if kind in MEMBERS:
        return _members(draft, reference, missing_ok)
    types = tuple([names.resolve_type(catalog, written)[0] for written in reference.types or ()])
    if kind in IN_DATABASE:
        return catalog.all(IN_DATABASE[kind], current_database(catalog), name[-1])
    found: o.Object | None
    match kind:
        case "function":
            return _functions(draft, reference, types)
        case "operator":
            return [operator for operator in names.visible_operators(catalog, name) if operator.types == types]
        case "database":
            found = catalog.named(o.Database, "", name[-1])
        case "cast":
            found = names.find_cast(catalog, *types)
        case "type" | "domain constraint":
            found = names.find_type(catalog, name)
            found = found and catalog.find(found.id)
        case _:
            found = names.find_relation(catalog, name)
    return [found] if found else []


def support_function(draft: Draft, reference: ObjectRef) -> Id:
    """One that an aggregate or a range is built on. It need not take just the given types."""
    found: Sequence[o.Object] = names.visible_functions(draft.catalog, reference.name)
    found = found if len(found) == 1 else find_objects(draft, reference)
    return found[0].id if found else UNSEEN


def _members(draft: Draft, reference: ObjectRef, missing_ok: bool) -> Sequence[o.Object]:
    table = names.find_relation(draft.catalog, reference.name)
    found = draft.catalog.all(MEMBERS[reference.kind], table.id, reference.member) if table else []
    if table and not (found or missing_ok or table.gaps or table.doubt or table.is_partition):
        raise Rejected(f'{reference.kind} "{reference.member}" on {table.name} does not exist', "undefined_object")
    return found


def _functions(draft: Draft, reference: ObjectRef, types: tuple[Id, ...]) -> list[o.Function]:
    functions = names.visible_functions(draft.catalog, reference.name)
    if reference.types is None:
        if len(functions) > 1 and all(map(draft.is_certain, functions)):
            raise Rejected(f'function name "{reference.name[-1]}" is not unique', "ambiguous_function")
        return functions[:1]
    # A procedure may be named with its OUT parameters too.
    with_outputs = (
        f for f in functions if f.kind == "procedure" and f.types + tuple(p.type for p in f.outputs) == types
    )
    return [function for function in functions if function.types == types] or list(with_outputs)
