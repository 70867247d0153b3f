"""DDL that names its object by a placeholder may have meant any object that fits."""

from collections.abc import Iterator
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.replay.lookup import IN_DATABASE, MEMBERS, find_objects
from pgmulti.semantics.names import find_relation, is_path_open, search_path
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import holes_in, name_pattern
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Name

_IN_SCHEMA: dict[str, Any] = {
    "function": o.Function,
    "type": o.Type,
    "domain constraint": o.Type,
    "operator": o.Operator,
}


def readings(draft: Draft, node: s.Node) -> list[s.Node] | None:
    """The statements that the node may stand for; None where its names leave no choice."""
    found = list(_readings(draft, node))
    return None if found == [node] else found


def _readings(draft: Draft, node: s.Node) -> Iterator[s.Node]:
    match node:
        case s.CreateTrigger() | s.CreateRule() | s.DefinePolicy():
            yield from (node._replace(table=name) for name in _names(draft, s.ObjectRef("relation", node.table)))
        case s.AlterTable():
            for name in _names(draft, s.ObjectRef("relation", node.name)):
                table = find_relation(draft.catalog, name)
                options = [list(_changes(draft, table, change)) for change in node.changes]
                if all(len(choices) == 1 for choices in options):
                    yield node._replace(name=name, changes=tuple(choices[0] for choices in options))
                else:
                    yield from (
                        node._replace(name=name, changes=(change,)) for choices in options for change in choices
                    )
        case s.Drop():
            references = [each for reference in node.objects for each in _references(draft, reference)]
            yield from (
                [node] if references == list(node.objects) else (node._replace(objects=(each,)) for each in references)
            )
        case s.Rename():
            yield from (node._replace(object=each) for each in _references(draft, node.object))
        case s.AlterFunction():
            yield from (node._replace(function=each) for each in _references(draft, node.function))
        case s.AlterDomain():
            yield from (node._replace(name=name) for name in _names(draft, s.ObjectRef("type", node.name)))
        case s.CreateFunction(replace=True):
            others = [name for name in _names(draft, s.ObjectRef("function", node.name, types=())) if name != node.name]
            yield from (node._replace(name=name) for name in (node.name, *others))
        case _:
            yield node


def _names(draft: Draft, reference: s.ObjectRef) -> list[Name]:
    """A name with a placeholder that was created under that very name means just that."""
    catalog, name = draft.catalog, reference.name
    in_any_schema = len(name) == 1 and is_path_open(catalog)
    is_open = in_any_schema or any(map(holes_in, name))
    if not is_open or find_objects(draft, reference._replace(kind="relation") if reference.member else reference):
        return [name]
    pattern = name_pattern(name[-1])
    if reference.kind in IN_DATABASE:
        owned = catalog.all(IN_DATABASE[reference.kind], current_database(catalog))
        return [(subject.name,) for subject in owned if pattern.fullmatch(subject.name)]
    kind = _IN_SCHEMA.get(reference.kind, o.Relation)
    matches = (
        (schema.name, subject.name)
        for schema in _schemas(catalog, name, in_any_schema)
        for subject in catalog.all(kind, schema.id)
        if pattern.fullmatch(subject.name) and getattr(subject, "kind", "") not in ("sequence", "composite")
    )
    return list(dict.fromkeys(matches)) or [name]


def _schemas(catalog: Catalog, name: Name, in_any_schema: bool) -> list[o.Schema]:
    schemas = catalog.all(o.Schema, current_database(catalog))
    if len(name) > 1:
        return [schema for schema in schemas if name_pattern(name[-2]).fullmatch(schema.name)]
    # A placeholder at the start of a name may bring its own schema.
    return (
        schemas
        if in_any_schema or name[0].startswith("${")
        else [schema for schema in schemas if schema.name in search_path(catalog)]
    )


def _references(draft: Draft, reference: s.ObjectRef) -> Iterator[s.ObjectRef]:
    for name in _names(draft, reference):
        table = find_relation(draft.catalog, name) if holes_in(reference.member) else None
        members = _members(draft, table, reference.kind, reference.member) if table else [reference.member]
        yield from (reference._replace(name=name, member=member) for member in members)


def _members(draft: Draft, table: o.Relation, kind: str, name: str) -> list[str]:
    if kind in MEMBERS:
        names = [member.name for member in draft.catalog.all(MEMBERS[kind], table.id)]
    else:
        names = [member.name for member in (table.columns if kind == "column" else table.constraints)]
    return [name] if name in names else [each for each in names if name_pattern(name).fullmatch(each)]


def _changes(draft: Draft, table: o.Relation | None, change: s.TableChange) -> Iterator[s.TableChange]:
    if table and isinstance(change, s.AlterColumn | s.DropMember) and holes_in(change.name):
        kind = change.kind if isinstance(change, s.DropMember) else "column"
        yield from (change._replace(name=name) for name in _members(draft, table, kind, change.name))
    elif isinstance(change, s.Link):
        yield from (change._replace(other=name) for name in _names(draft, s.ObjectRef("relation", change.other)))
    else:
        yield change
