"""Looking names up along the search path."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Modifiers
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import current_database, put_setting, setting
from pgmulti.source.lexer import clip_name, fold_case, tokens
from pgmulti.source.placeholders import holes_in, may_be_same
from pgmulti.syntax.expressions import Name, TypeName
from pgmulti.syntax.keywords import quote_identifier
from pgmulti_rules.facts import Unknown

TEMPORARY = "pg_temp"
DEFAULT_SEARCH_PATH = '"$user", public'
Overloaded = TypeVar("Overloaded", o.Function, o.Operator)
Derived = TypeVar("Derived")


@functools.lru_cache(maxsize=64)
def _listed(search_path: str) -> tuple[str, ...]:
    """A name without quotes runs to the next comma, whatever it holds."""
    names, start = [], 0
    for comma in (token for token in tokens(search_path + ",") if token.text == ","):
        name, start = search_path[start : comma.start].strip(), comma.end
        names.append(clip_name(name[1:-1].replace('""', '"') if name.startswith('"') else fold_case(name)))
    return tuple(filter(None, names))


def _by_search_path(derive: Callable[..., Derived]) -> Callable[..., Derived]:
    """Keeps the answers until a schema or the search path changes: nearly every statement asks for them."""

    @functools.wraps(derive)
    def kept(catalog: Catalog, *arguments: object) -> Derived:
        try:
            answer: Derived = catalog.path_memo[derive, arguments]
        except KeyError:
            answer = catalog.path_memo[derive, arguments] = derive(catalog, *arguments)
        return answer

    return kept


def search_path(catalog: Catalog) -> list[str]:
    """The schema names as set, with the role's for `$user` where a SET ROLE has said who that is."""
    value = setting(catalog, "search_path")
    role = setting(catalog, "role") or setting(catalog, "session_authorization")
    names = _listed(value if isinstance(value, str) else DEFAULT_SEARCH_PATH)
    return [role if name == "$user" and isinstance(role, str) else name for name in names]


@_by_search_path
def is_path_open(catalog: Catalog) -> bool:
    """Whether the search path has a part that is not known."""
    value = setting(catalog, "search_path")
    return bool(holes_in(value)) if isinstance(value, str) else value is not None


@_by_search_path
def find_schema(catalog: Catalog, name: str) -> Id | None:
    if name == o.PG_CATALOG:
        return o.PG_CATALOG
    schema = catalog.named(o.Schema, current_database(catalog), name)
    return schema.id if schema else None


@_by_search_path
def creation_schema(catalog: Catalog) -> str | None:
    """The first schema of the search path that exists; where none has been seen, the first is taken to."""
    path = [name for name in search_path(catalog) if name != "$user" or find_schema(catalog, name)]
    existing = (name for name in path if find_schema(catalog, name) or holes_in(name) or name == TEMPORARY)
    return next(existing, path[0] if path else None)


@_by_search_path
def _schemas(catalog: Catalog, qualifier: Name, temporary: bool) -> list[Id]:
    """Where to look. The temporary schema is never searched for a function or operator."""
    names = list(qualifier[-1:])
    if not qualifier:
        listed = search_path(catalog)
        implied = [schema for schema in (TEMPORARY, o.PG_CATALOG) if schema not in listed]
        names = [schema for schema in (*implied, *listed) if temporary or schema != TEMPORARY]
    return [found for schema in names if (found := find_schema(catalog, schema))]


@_by_search_path
def _relation_schemas(catalog: Catalog, qualifier: Name) -> list[Id]:
    is_in_doubt = not qualifier and isinstance(setting(catalog, "search_path"), Unknown)
    return [] if is_in_doubt else _schemas(catalog, qualifier, True)


def find_relation(catalog: Catalog, name: Name) -> o.Relation | None:
    """None too where it is not known which of several is meant."""
    schemas = _relation_schemas(catalog, name[:-1])
    for schema in schemas:
        if relation := catalog.named(o.Relation, schema, name[-1]):
            if len(name) > 1 or not catalog.has_namesakes(name[0]):
                return relation
            may_be_absent = catalog.find(f"maybe:{relation.id}")
            if may_be_absent and any(catalog.named(o.Relation, each, name[-1]) for each in schemas if each != schema):
                return None
            return None if _may_be_hidden(catalog, o.Relation, name) else relation
    return None


def relations_on_path(catalog: Catalog, name: str) -> list[o.Relation]:
    """Those that a name without a schema could mean, the hidden ones too."""
    schemas = _relation_schemas(catalog, ())
    return [relation for relation in catalog.anywhere(o.Relation, name) if relation.owner in schemas]


def note_vague_name(catalog: Catalog) -> None:
    """From here on a name may mean another object than it seems to: one with a hole in its name, or an unseen one."""
    if not has_vague_names(catalog):
        put_setting(catalog, "names", "vague", "")


def has_vague_names(catalog: Catalog) -> bool:
    return catalog.find("names:vague") is not None


@_by_search_path
def _perhaps_on_path(catalog: Catalog) -> list[Id]:
    """The schemas that the search path may name, by a placeholder in it or in the schema's own name."""
    listed = search_path(catalog)
    entries = [entry for entry in listed if entry != "$user" and (holes_in(entry) or not find_schema(catalog, entry))]
    is_in_doubt = isinstance(setting(catalog, "search_path"), Unknown)
    return [
        schema.id
        for schema in (catalog.all(o.Schema, current_database(catalog)) if entries or is_in_doubt else ())
        if schema.name not in (*listed, TEMPORARY)
        if is_in_doubt or any(may_be_same(entry, schema.name) for entry in entries)
    ]


def is_loose_schema(catalog: Catalog, name: str) -> bool:
    """Whether a placeholder may be another name for a schema: not once the input creates it, or a table in it."""
    schema = find_schema(catalog, name)
    is_own = schema and (not catalog.find(f"maybe:{schema}") or catalog.all(o.Relation, schema))
    return bool(holes_in(name)) and not is_own


def _is_order_open(catalog: Catalog, by_schema: list[list[Overloaded]]) -> bool:
    """Whether it matters that a placeholder on the path may be pg_catalog, which moves it, or pg_temp."""
    if not any(is_loose_schema(catalog, entry) for entry in search_path(catalog)):
        return False
    labels = {(each.types, getattr(each, "volatility", each.id)) for overloads in by_schema for each in overloads}
    return len(labels) > len(dict(labels))


def _may_be_hidden(catalog: Catalog, kind: type[o.Relation | o.Function | o.Operator], name: Name) -> bool:
    others = _perhaps_on_path(catalog) if len(name) == 1 else None
    return any(catalog.named(kind, schema, name[0]) for schema in others) if others else False


def find_type(catalog: Catalog, name: Name) -> o.Type | None:
    for schema in _schemas(catalog, name[:-1], True):
        if schema == o.PG_CATALOG and (builtin := catalog.builtins.type(name[-1])):
            return builtin
        relation = catalog.named(o.Relation, schema, name[-1])
        if found := catalog.named(o.Type, schema, name[-1]) or (relation and catalog.type(relation.id)):
            return found
    if name[-1].startswith("_") and (element := find_type(catalog, (*name[:-1], name[-1][1:]))):
        return catalog.type(f"{element.id}[]")
    return None


def resolve_type(catalog: Catalog, written: TypeName) -> tuple[Id, Modifiers]:
    """An unseen type gets an id that starts with `?`."""
    if written.of_column:
        relation = find_relation(catalog, written.name[:-1])
        column = relation and relation.column(written.name[-1])
        return (column.type if column else "?" + ".".join(written.name)), ()
    found = find_type(catalog, written.name)
    type_id = found.id if found else "?" + ".".join(written.name).removeprefix("public.")
    modifiers = (*written.modifiers, 0) if type_id == "numeric" and len(written.modifiers) == 1 else written.modifiers
    return (array_of(type_id) if written.array else type_id), modifiers


def array_of(type_id: Id) -> Id:
    return type_id if not type_id or type_id.endswith("[]") else f"{type_id}[]"


def _overloads(
    catalog: Catalog, kind: type[Overloaded], name: Name, builtins: Callable[[str], Iterable[Overloaded]]
) -> list[list[Overloaded]]:
    found = []
    for schema in () if _may_be_hidden(catalog, kind, name) else _schemas(catalog, name[:-1], False):
        here: list[Overloaded] = catalog.all(kind, schema, name[-1])
        if schema == o.PG_CATALOG:
            changed = {each.id for each in here}
            here[:0] = [each for each in builtins(name[-1]) if each.id not in changed] if here else builtins(name[-1])
        if here:
            found.append(here)
    return [] if len(found) > 1 and is_path_open(catalog) and _is_order_open(catalog, found) else found


def functions_by_schema(catalog: Catalog, name: Name) -> list[list[o.Function]]:
    return _overloads(catalog, o.Function, name, catalog.builtins.functions)


def _visible(by_schema: list[list[Overloaded]]) -> list[Overloaded]:
    """An earlier schema hides a later one's overload with the same types."""
    if len(by_schema) < 2 and (not by_schema or len(by_schema[0]) == 1):
        return by_schema[0] if by_schema else []
    found: dict[tuple[Id, ...], Overloaded] = {}
    for overloads in by_schema:
        for overload in overloads:
            found.setdefault(overload.types, overload)
    return list(found.values())


def visible_functions(catalog: Catalog, name: Name) -> list[o.Function]:
    return _visible(functions_by_schema(catalog, name))


@_by_search_path
def visible_operators(catalog: Catalog, name: Name) -> list[o.Operator]:
    return _visible(_overloads(catalog, o.Operator, name, catalog.builtins.operators))


def find_cast(catalog: Catalog, source: Id, target: Id) -> o.Cast | None:
    name = o.cast_name(source, target)
    return catalog.builtins.cast(name) or catalog.named(o.Cast, current_database(catalog), name)


def sql_name(catalog: Catalog, subject: o.Object) -> str:
    schema = catalog.get(o.Schema, subject.owner)
    return ".".join(map(quote_identifier, (schema.name, subject.name) if schema else (subject.name,)))


def type_sql_name(catalog: Catalog, type_id: Id) -> str:
    element = catalog.type(type_id.removesuffix("[]"))
    name = '"char"' if type_id.startswith("char") else sql_name(catalog, element) if element else type_id.strip("?[]")
    return name + "[]" * type_id.endswith("[]")


def type_label(catalog: Catalog, type_id: Id, modifiers: Modifiers = ()) -> str:
    found = catalog.type(type_id)
    name = catalog.qualified(found) if found else type_id.removeprefix("?")
    shown = modifiers[1:] if name == "interval" else modifiers
    element, brackets, _ = name.partition("[]")
    return element + (f"({','.join(map(str, shown))})" if shown else "") + brackets
