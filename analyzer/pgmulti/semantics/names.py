"""Name lookup: finding relations, types, functions and operators along the search path."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Modifiers
from pgmulti.catalog.notes import AmbiguousNames, DroppedCast, IndexName
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import current_database, setting
from pgmulti.source.lexer import clip_name, fold_case, tokens
from pgmulti.source.placeholders import may_be_same, placeholders_in
from pgmulti.syntax.expressions import Name, TypeName
from pgmulti.syntax.keywords import quote_identifier
from pgmulti_rules.facts import Unknown

TEMPORARY = "pg_temp"
# The system views show it with the number of the session, which is not known.
TEMPORARY_AS_LISTED = "pg_temp_0"
DEFAULT_SEARCH_PATH = '"$user", public'
TIME_TYPES = ("time", "timetz", "timestamp", "timestamptz")
_DEFAULT_SRIDS = {"geometry": 0, "geography": 4326}
FULL_PRECISION = 6
Overloaded = TypeVar("Overloaded", o.Function, o.Operator)
Derived = TypeVar("Derived")


@functools.lru_cache(maxsize=64)
def _listed(search_path: str) -> tuple[str, ...]:
    """The schema names in a search_path value. An unquoted name runs to the next comma, whatever it holds."""
    names, start = [], 0
    for comma in (token for token in tokens(search_path + ",") if token.text == ","):
        name, start = search_path[start : comma.start].strip(), comma.end
        names.append(clip_name(name[1:-1].replace('""', '"') if name.startswith('"') else fold_case(name)))
    return tuple(filter(None, names))


def by_search_path(derive: Callable[[Catalog], Derived]) -> Callable[[Catalog], Derived]:
    """A decorator that caches the result until a schema or the search path changes."""

    @functools.wraps(derive)
    def kept(catalog: Catalog) -> Derived:
        if derive not in catalog.path_memo:
            catalog.path_memo[derive] = derive(catalog)
        return catalog.path_memo[derive]  # type: ignore[no-any-return]

    return kept


def search_path(catalog: Catalog) -> list[str]:
    """The schema names on the search path, with `$user` replaced if the script has set a role."""
    value = setting(catalog, "search_path")
    role = setting(catalog, "role") or setting(catalog, "session_authorization")
    names = _listed(value if isinstance(value, str) else DEFAULT_SEARCH_PATH)
    return [role if name == "$user" and isinstance(role, str) else name for name in names]


def path_doubt(catalog: Catalog) -> Unknown | None:
    """Why the search path is not known at all."""
    value = setting(catalog, "search_path")
    return value if isinstance(value, Unknown) else None


@by_search_path
def is_path_uncertain(catalog: Catalog) -> bool:
    """Whether the search path has a part that is not known."""
    value = setting(catalog, "search_path")
    return bool(placeholders_in(value)) if isinstance(value, str) else value is not None


_database = by_search_path(current_database)


def find_schema(catalog: Catalog, name: str) -> Id | None:
    if name == o.PG_CATALOG:
        return o.PG_CATALOG
    owners = catalog.by_name[o.Schema].get(TEMPORARY if name == TEMPORARY_AS_LISTED else name)
    ids = owners and owners.get(_database(catalog))
    return ids[0] if ids else None


@by_search_path
def creation_schema(catalog: Catalog) -> str | None:
    """The first schema of the search path that exists; where none has been seen, the first is taken to."""
    path = [name for name in search_path(catalog) if name != "$user" or find_schema(catalog, name)]
    existing = (name for name in path if find_schema(catalog, name) or placeholders_in(name) or name == TEMPORARY)
    return next(existing, path[0] if path else None)


@by_search_path
def _type_path(catalog: Catalog) -> list[Id]:
    listed = search_path(catalog)
    implied = [schema for schema in (TEMPORARY, o.PG_CATALOG) if schema not in listed]
    return [found for schema in dict.fromkeys((*implied, *listed)) if (found := find_schema(catalog, schema))]


@by_search_path
def _function_path(catalog: Catalog) -> list[Id]:
    """The temporary schema is never searched for a function or operator."""
    temporary = find_schema(catalog, TEMPORARY)
    return [schema for schema in _type_path(catalog) if schema != temporary]


@by_search_path
def _relation_path(catalog: Catalog) -> list[Id]:
    return [] if path_doubt(catalog) else _type_path(catalog)


def _qualifier(catalog: Catalog, name: Name) -> list[Id]:
    schema = find_schema(catalog, name[-2])
    return [schema] if schema else []


def find_relation(catalog: Catalog, name: Name) -> o.Relation | None:
    """The relation that the name means. None if there is none, or if it is not known which of several is meant."""
    owners = catalog.by_name[o.Relation].get(name[-1])
    if owners is None:
        return None
    schemas = _relation_path(catalog) if len(name) == 1 else _qualifier(catalog, name)
    for schema in schemas:
        if schema in owners:
            relation: o.Relation = catalog.find(owners[schema][0])  # type: ignore[assignment]
            if len(owners) == 1 or len(name) > 1:
                return relation
            if catalog.absence_doubt(relation.id) and len(owners.keys() & schemas) > 1:
                return None
            return relation if owners.keys().isdisjoint(_perhaps_on_path(catalog)) else None
    return None


def may_mean_another(catalog: Catalog, kind: type[o.Relation | o.Type | o.Function], name: Name) -> bool:
    """Whether the object that the name means depends on a part of the search path that is not known."""
    kinds = (o.Type, o.Relation) if kind is o.Type else (kind,)
    owners = {owner for each in kinds for owner in catalog.by_name[each].get(name[-1], ())} if len(name) == 1 else set()
    is_in_doubt = path_doubt(catalog) is not None
    return bool(owners) and (is_in_doubt or not owners.isdisjoint(_perhaps_on_path(catalog)))


def hides_a_relation(catalog: Catalog, name: str) -> bool:
    """Whether a name without a schema fits several relations on the search path."""
    owners = catalog.by_name[o.Relation].get(name, {})
    return sum(len(owners.get(schema, ())) for schema in _relation_path(catalog)) > 1


def note_ambiguous_name(catalog: Catalog) -> None:
    """Record that from here on, a name may mean another object than lookup finds."""
    if not has_ambiguous_names(catalog):
        catalog.put_note(AmbiguousNames())


def has_ambiguous_names(catalog: Catalog) -> bool:
    return catalog.has_note(AmbiguousNames)


@by_search_path
def _perhaps_on_path(catalog: Catalog) -> list[Id]:
    """The schemas that may be on the search path, because it or their name has a placeholder."""
    listed = search_path(catalog)
    entries = [
        entry for entry in listed if entry != "$user" and (placeholders_in(entry) or not find_schema(catalog, entry))
    ]
    is_in_doubt = path_doubt(catalog) is not None
    return [
        schema.id
        for schema in (catalog.all(o.Schema, current_database(catalog)) if entries or is_in_doubt else ())
        if schema.name not in (*listed, TEMPORARY)
        if is_in_doubt or any(may_be_same(entry, schema.name) for entry in entries)
    ]


def may_be_schema_alias(catalog: Catalog, name: str) -> bool:
    """Whether a placeholder name may mean another schema. Not once the input creates it, or a table in it."""
    schema = find_schema(catalog, name)
    is_own = schema and (not catalog.absence_doubt(schema) or catalog.all(o.Relation, schema))
    return bool(placeholders_in(name)) and not is_own


def _is_order_uncertain(catalog: Catalog, by_schema: list[list[Overloaded]]) -> bool:
    """Whether the choice of overload depends on a placeholder in the path, which may be pg_catalog or pg_temp."""
    if not any(may_be_schema_alias(catalog, entry) for entry in search_path(catalog)):
        return False
    labels = {(each.types, getattr(each, "volatility", each.id)) for overloads in by_schema for each in overloads}
    return len(labels) > len(dict(labels))


def find_type(catalog: Catalog, name: Name) -> o.Type | None:
    own = name[-1]
    if name[0] == o.PG_CATALOG and len(name) == 2 and (builtin := catalog.builtins.type(own)):
        return builtin  # As the grammar names the standard's types.
    for schema in _type_path(catalog) if len(name) == 1 else _qualifier(catalog, name):
        if schema == o.PG_CATALOG and (builtin := catalog.builtins.type(own)):
            return builtin
        if own not in catalog.by_name[o.Type] and own not in catalog.by_name[o.Relation]:
            continue
        relation = catalog.named(o.Relation, schema, own)
        if found := catalog.named(o.Type, schema, own) or (relation and catalog.type(relation.id)):
            return found
    if own.startswith("_") and (element := find_type(catalog, (*name[:-1], own[1:]))):
        return catalog.type(f"{element.id}[]")
    return None


def resolve_type(catalog: Catalog, written: TypeName) -> tuple[Id, Modifiers]:
    """The type's id and modifiers. An undefined type gets an id that starts with `?`."""
    if written.of_column:
        relation = find_relation(catalog, written.name[:-1])
        column = relation and relation.column(written.name[-1])
        return (column.type if column else "?" + ".".join(written.name)), ()
    found = find_type(catalog, written.name)
    type_id = found.id if found else "?" + ".".join(written.name).removeprefix("public.")
    modifiers = written.modifiers and stored_modifiers(type_id.removesuffix("[]"), written.modifiers)
    if modifiers and found and found.extension and found.name in _DEFAULT_SRIDS:
        modifiers = _shape_and_srid(modifiers, _DEFAULT_SRIDS[found.name])
    return (array_of(type_id) if written.array else type_id), modifiers


def _shape_and_srid(written: Modifiers, default_srid: int) -> Modifiers:
    """PostGIS's type modifier: the shape's case does not matter, and an SRID below 1 is the default."""
    shape, srid = (*written, 0)[:2]
    shape = shape if placeholders_in(str(shape)) else str(shape).lower()
    return shape, default_srid if isinstance(srid, int) and srid <= 0 else srid


def stored_modifiers(type_id: Id, written: Modifiers) -> Modifiers:
    """The server fills in a scale, and lowers a precision to the most that it keeps."""
    if type_id == "numeric" and len(written) == 1:
        return (*written, 0)
    is_precision = len(written) == 2 if type_id == "interval" else type_id in TIME_TYPES
    if is_precision and written and isinstance(written[-1], int):
        return (*written[:-1], min(written[-1], FULL_PRECISION))
    return written


def array_of(type_id: Id) -> Id:
    return type_id if not type_id or type_id.endswith("[]") else f"{type_id}[]"


def _overloads(
    catalog: Catalog, kind: type[Overloaded], name: Name, builtins: Callable[[str], Sequence[Overloaded]]
) -> list[list[Overloaded]]:
    own = name[-1]
    owners = catalog.by_name[kind].get(own)
    schemas = _function_path(catalog) if len(name) == 1 else _qualifier(catalog, name)
    if owners is None:
        as_given = list(builtins(own)) if o.PG_CATALOG in schemas else []
        return [as_given] if as_given else []
    if len(name) == 1 and not owners.keys().isdisjoint(_perhaps_on_path(catalog)):
        return []
    found = []
    for schema in schemas:
        here: list[Overloaded] = catalog.all(kind, schema, own) if schema in owners else []
        if schema == o.PG_CATALOG and (given := builtins(own)):
            changed = {each.id for each in here}
            here[:0] = [each for each in given if each.id not in changed] if here else given
        if here:
            found.append(here)
    return [] if len(found) > 1 and is_path_uncertain(catalog) and _is_order_uncertain(catalog, found) else found


def is_only_built_in(catalog: Catalog, kind: type[o.Function | o.Operator], name: Name) -> bool:
    """Whether the name can only mean built-in objects that the input has not changed."""
    return name[-1] not in catalog.by_name[kind] and (len(name) == 1 or name[-2] == o.PG_CATALOG)


def functions_by_schema(catalog: Catalog, name: Name) -> list[list[o.Function]]:
    return _overloads(catalog, o.Function, name, catalog.builtins.functions)


def visible(by_schema: list[list[Overloaded]]) -> list[Overloaded]:
    """An earlier schema hides a later one's overload with the same types."""
    found: dict[tuple[Id, ...], Overloaded] = {}
    for overloads in by_schema:
        for overload in overloads:
            found.setdefault(overload.types, overload)
    return list(found.values())


def visible_functions(catalog: Catalog, name: Name) -> list[o.Function]:
    return visible(functions_by_schema(catalog, name))


def visible_operators(catalog: Catalog, name: Name) -> list[o.Operator]:
    key = (visible_operators, name)
    if key not in catalog.path_memo:
        catalog.path_memo[key] = visible(_overloads(catalog, o.Operator, name, catalog.builtins.operators))
    return catalog.path_memo[key]  # type: ignore[no-any-return]


def find_cast(catalog: Catalog, source: Id, target: Id) -> o.Cast | None:
    name = o.cast_name(source, target)
    return catalog.builtins.cast(name) or catalog.named(o.Cast, _database(catalog), name)


def dropped_casts(catalog: Catalog) -> list[o.Cast]:
    """The dropped casts that a stored expression may still use."""
    return [each.cast for each in catalog.notes(DroppedCast)]


def is_index_name(catalog: Catalog, name: str) -> bool:
    """Whether a CREATE INDEX has used this name."""
    return catalog.has_note(IndexName, name)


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
