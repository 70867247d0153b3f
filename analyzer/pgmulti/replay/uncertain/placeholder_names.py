"""DDL whose names may mean several objects, because of a placeholder. It is run, as conditional, on each of them."""

import re
from collections.abc import Iterator
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import PlaceholderNames
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.replay.lookup import IN_DATABASE, MEMBERS, find_objects
from pgmulti.replay.uncertain.taint import taint
from pgmulti.semantics.names import (
    TEMPORARY,
    find_relation,
    find_type,
    has_ambiguous_names,
    hides_a_relation,
    is_path_uncertain,
    note_ambiguous_name,
    resolve_type,
    search_path,
    visible_functions,
    visible_operators,
)
from pgmulti.semantics.settings import SESSION_SETTINGS, current_database
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import may_be_same, placeholders_in
from pgmulti.source.statement import Statement
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Name, TypeName
from pgmulti_rules.facts import Location

_IN_SCHEMA: dict[str, Any] = {
    "function": o.Function,
    "type": o.Type,
    "domain constraint": o.Type,
    "operator": o.Operator,
}
_NAME_OBJECTS = frozenset(
    {s.AlterTable, s.CreateTrigger, s.CreateRule, s.DefinePolicy, s.Drop, s.Rename}
    | {s.AlterFunction, s.AlterDomain, s.AlterSequence, s.DefineServer, s.CreateFunction}
)


def may_vary(catalog: Catalog, statement: Statement, node: s.Node) -> bool:
    """True if a name in the statement could match several objects."""
    if "${" in (statement.sql if statement.edits else statement.text):
        note_ambiguous_name(catalog)
        return True
    if type(node) not in _NAME_OBJECTS:
        return False
    if is_path_uncertain(catalog) or catalog.has_note(PlaceholderNames):
        return True
    names = _relation_names(node) if has_ambiguous_names(catalog) else []
    return any(len(name) == 1 and hides_a_relation(catalog, name[0]) for name in names)


def note_names_with_placeholders(catalog: Catalog, mark: int) -> None:
    """Once an object or a member has a placeholder in its name, any later name may mean it."""
    for _, new in () if catalog.has_note(PlaceholderNames) else catalog.changes_since(mark):
        if new:
            named = (new, *getattr(new, "columns", ()), *getattr(new, "constraints", ()))
            if any("${" in each.name for each in named):
                catalog.put_note(PlaceholderNames())


def doubt_merged_columns(catalog: Catalog, mark: int, at: Location) -> bool:
    """Handle a column whose placeholder name may equal another's. True if the statement may have failed for that.

    If the other column is inherited, the server merges the two, and it is not known which default is left.
    """
    may_clash = False
    for old, new in catalog.changes_since(mark) if catalog.has_note(PlaceholderNames) else ():
        if not isinstance(new, o.Relation):
            continue
        names = [column.name for column in new.columns]
        pairs = [{a, b} for a in names if placeholders_in(a) for b in names if a != b and may_be_same(a, b)]
        if isinstance(old, o.Relation):
            may_clash |= any(not all(map(old.column, pair)) for pair in pairs)
        parents = filter(None, (catalog.get(o.Relation, each) for each in new.parents if pairs))
        inherited = [{column.name for column in parent.columns} for parent in parents]
        for pair in pairs:
            if max((len(pair & each) for each in inherited), default=0) == 1:
                taint(
                    catalog, [new], unfilled(placeholders_in("".join(sorted(pair)))[0], at, f"a column of {new.name}")
                )
                break
    return may_clash


def _relation_names(node: s.Node) -> list[Name]:
    if type(node) is s.AlterTable:
        return [node.name, *(change.other for change in node.changes if type(change) is s.Link)]
    if type(node) is s.CreateTrigger:
        return [node.table]
    if type(node) is s.Drop:
        return [each.name for each in node.objects]
    if type(node) is s.Rename:
        return [node.object.name]
    return [node.name] if type(node) is s.AlterSequence else [getattr(node, "table", ())]


def interpretations(draft: Draft, node: s.Node) -> list[s.Node] | None:
    """The statements that the node may stand for; None where its names leave no choice."""
    found = list(_interpretations(draft, node))
    return None if found == [node] else found


def _interpretations(draft: Draft, node: s.Node) -> Iterator[s.Node]:
    match node:
        case s.CreateTrigger() | s.CreateRule() | s.DefinePolicy():
            for name in _names(draft, s.ObjectRef("relation", node.table)):
                table = find_relation(draft.catalog, name) if getattr(node, "replace", False) else None
                kind = "trigger" if isinstance(node, s.CreateTrigger) else "rule"
                for member in dict.fromkeys((node.name, *(_members(draft, table, kind, node.name) if table else ()))):
                    yield node._replace(table=name, name=member)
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
            references = [each for named in node.objects for each in _references(draft, named, node.cascade)]
            yield from (
                [node] if references == list(node.objects) else (node._replace(objects=(each,)) for each in references)
            )
        case s.Rename(s.ObjectRef("constraint", member=member)) if placeholders_in(member + node.new_name):
            # Which constraint is meant does not matter, and a table is put in doubt only once: see `rename`.
            for name in _names(draft, node.object):
                table = find_relation(draft.catalog, name)
                if name == node.object.name or not (table and table.gap("constraints")):
                    yield node._replace(object=node.object._replace(name=name))
        case s.Rename():
            yield from (node._replace(object=each) for each in _references(draft, node.object))
        case s.AlterFunction():
            functions = (*_references(draft, node.function), *_relabelled_built_ins(draft, node))
            yield from (node._replace(function=each) for each in functions)
        case s.AlterDomain(action=action, constraint=s.Constraint(name=member) as constraint) if action != "add":
            for each in _references(draft, s.ObjectRef("domain constraint", node.name, member)):
                yield node._replace(name=each.name, constraint=constraint._replace(name=each.member))
        case s.AlterDomain():
            yield from (node._replace(name=name) for name in _names(draft, s.ObjectRef("type", node.name)))
        case s.AlterSequence():
            sequences = _names(draft, s.ObjectRef("relation", node.name), any_kind=True)
            yield from (node._replace(name=name) for name in sequences)
        case s.DefineServer(wrapper=""):
            yield from (node._replace(name=name) for (name,) in _names(draft, s.ObjectRef("server", (node.name,))))
        case s.Set(name) if placeholders_in(name):
            yield from (node._replace(name=each) for each in SESSION_SETTINGS if may_be_same(name, each))
        case s.CreateFunction(replace=True) if _is_name_uncertain(draft.catalog, node.name):
            others = [name for name in _names(draft, s.ObjectRef("function", node.name, types=())) if name != node.name]
            yield from (node._replace(name=name) for name in (node.name, *others))
        case _:
            yield node


def _is_name_uncertain(catalog: Catalog, name: Name) -> bool:
    return any(map(placeholders_in, name)) or (len(name) == 1 and is_path_uncertain(catalog))


def _names(draft: Draft, reference: s.ObjectRef, any_kind: bool = False) -> list[Name]:
    """The names that the reference may mean: its own if lookup finds that, or else that of each matching object."""
    catalog, name = draft.catalog, reference.name
    owner = reference._replace(kind="relation") if reference.member and reference.kind not in _IN_SCHEMA else reference
    found = find_objects(draft, owner)
    if not name or any(getattr(subject, "kind", "") != "unseen" or placeholders_in(subject.name) for subject in found):
        return [name]
    fitting: list[Name]
    if reference.kind in IN_DATABASE:
        owned = catalog.all(IN_DATABASE[reference.kind], current_database(catalog))
        fitting = [(subject.name,) for subject in owned if may_be_same(name[-1], subject.name)]
    else:
        kind = _IN_SCHEMA.get(reference.kind, o.Relation)
        fitting = [
            (schema.name, subject.name)
            for schema in _schemas(catalog, name)
            for subject in _fitting(catalog, kind, schema, name[-1])
            if subject not in found and (any_kind or getattr(subject, "kind", "") not in ("sequence", "composite"))
            if placeholders_in(schema.name + subject.name) or kind is o.Relation or _is_name_uncertain(catalog, name)
        ]
    # A name without a placeholder may just as well mean an object that has not been seen.
    may_be_unseen = not _is_name_uncertain(catalog, name) and all(placeholders_in("".join(each)) for each in fitting)
    return list(dict.fromkeys([name, *fitting] if may_be_unseen or not fitting else fitting))


def _fitting(catalog: Catalog, kind: type[o.Object], schema: o.Schema, name: str) -> list[o.Object]:
    if placeholders_in(name):
        candidates = catalog.all(kind, schema.id)
    else:
        candidates = catalog.all(kind, schema.id, name) + catalog.named_with_placeholders(kind)
    return [subject for subject in candidates if subject.owner == schema.id and may_be_same(name, subject.name)]


def _schemas(catalog: Catalog, name: Name) -> list[o.Schema]:
    schemas = catalog.all(o.Schema, current_database(catalog))
    if len(name) > 1:
        return [schema for schema in schemas if may_be_same(name[-2], schema.name)]
    # A placeholder at the start of a name may bring its own schema.
    if is_path_uncertain(catalog) or name[0].startswith("${"):
        return schemas
    path = (TEMPORARY, *search_path(catalog))
    return [schema for schema in schemas if any(may_be_same(entry, schema.name) for entry in path)]


def _references(draft: Draft, reference: s.ObjectRef, any_kind: bool = False) -> Iterator[s.ObjectRef]:
    find = find_type if reference.kind in _IN_SCHEMA else find_relation
    for name in _names(draft, reference, any_kind):
        owner = find(draft.catalog, name) if reference.member else None
        members = _members(draft, owner, reference.kind, reference.member) if owner else [reference.member]
        for types in _signatures(draft, reference._replace(name=name)):
            yield from (reference._replace(name=name, member=member, types=types) for member in members)


def _signatures(draft: Draft, reference: s.ObjectRef) -> list[tuple[TypeName, ...] | None]:
    """The argument types that a cast, function or operator may be meant with, if a type's name has a placeholder."""
    catalog, written = draft.catalog, reference.types
    if not written or find_objects(draft, reference):
        return [written]
    candidates: list[o.Cast | o.Operator | o.Function] = (
        [*catalog.all(o.Cast, current_database(catalog))]
        if reference.kind == "cast"
        else [*visible_operators(catalog, reference.name), *visible_functions(catalog, reference.name)]
    )
    wanted = [resolve_type(catalog, each)[0] for each in written]
    fitting: list[tuple[TypeName, ...] | None] = [
        tuple(_type_name(catalog, each) for each in candidate.types)
        for candidate in candidates
        if o.is_user_object(candidate.id) and len(candidate.types) == len(wanted)
        if all(_may_be_same_type(catalog, *pair) for pair in zip(wanted, candidate.types, strict=True))
    ]
    return fitting or [written]


def _may_be_same_type(catalog: Catalog, one: str, other: str) -> bool:
    names = (_type_name(catalog, each).name[-1] for each in (one, other))
    return one == other or (bool(placeholders_in(one + other)) and may_be_same(*names))


def _type_name(catalog: Catalog, type_id: str) -> TypeName:
    element = type_id.removesuffix("[]")
    found = catalog.type(element)
    name = catalog.qualified(found) if found else element.removeprefix("?")
    # A placeholder's own name may have dots.
    return TypeName(tuple(re.split(r"\.(?![^{}]*\})", name)), array=element != type_id)


def _relabelled_built_ins(draft: Draft, node: s.AlterFunction) -> Iterator[s.ObjectRef]:
    """The volatile built-ins that a placeholder may name in an ALTER FUNCTION ... STABLE or IMMUTABLE."""
    builtins, (*schema, name) = draft.catalog.builtins, node.function.name
    is_relabelled = node.traits.volatility in ("stable", "immutable") and placeholders_in(name)
    if is_relabelled and schema in ([], [o.PG_CATALOG]) and not find_objects(draft, node.function):
        for each in builtins.names("functions"):
            if may_be_same(name, each) and any(f.volatility == "volatile" for f in builtins.functions(each)):
                yield node.function._replace(name=(o.PG_CATALOG, each))


def _members(draft: Draft, owner: o.Relation | o.Type, kind: str, name: str) -> list[str]:
    """The table's or domain's members that the name may mean. Either side may have the placeholder."""
    if kind in MEMBERS:
        names = [member.name for member in draft.catalog.all(MEMBERS[kind], owner.id)]
    else:
        names = [member.name for member in getattr(owner, "columns" if kind == "column" else "constraints")]
    fitting = [name] if name in names else [each for each in names if may_be_same(name, each)]
    return fitting if fitting or placeholders_in(name) else [name]


def _changes(draft: Draft, table: o.Relation | None, change: s.TableChange) -> Iterator[s.TableChange]:
    if table and isinstance(change, s.AlterColumn | s.DropMember | s.Enable) and change.name:
        kind = "column" if isinstance(change, s.AlterColumn) else change.kind
        yield from (change._replace(name=name) for name in _members(draft, table, kind, change.name))
    elif isinstance(change, s.Link):
        yield from (change._replace(other=name) for name in _names(draft, s.ObjectRef("relation", change.other)))
    else:
        yield change
