"""CREATE, DROP and RENAME for indexes, and their copies. Only WAL figures depend on them; nothing is rejected."""

from collections.abc import Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.index import index_names
from pgmulti.catalog.notes import IndexName, IndexOwner, TableIndexes
from pgmulti.catalog.store import Catalog
from pgmulti.catalog.table_indexes import all_indexes, copied, created_indexes, own_indexes
from pgmulti.replay.ddl.generated_names import choose_name
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import TEMPORARY, find_relation, find_schema, search_path
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Name


def bound_index(table: o.Relation, name: str, definition: s.IndexDefinition) -> o.Index:
    ids = {column.name: column.id for column in table.columns}
    keys, included, reads = (
        tuple([ids.get(column, "") for column in names])
        for names in (definition.keys, definition.included, definition.reads)
    )
    fillfactor = dict(definition.options).get("fillfactor") or ""
    return o.Index(
        name,
        definition.method,
        keys,
        included,
        reads,
        definition.descending,
        definition.unique,
        definition.is_partial,
        min(100, max(10, int(fillfactor))) if fillfactor.isdecimal() and len(fillfactor) < 4 else 90,
    )


def create_index(draft: Draft, node: s.CreateIndex) -> None:
    catalog = draft.catalog
    catalog.put_note(IndexName(node.name))
    draft.assumes = True
    if not (table := find_relation(catalog, node.table)):
        return
    if node.if_not_exists and (_owner(catalog, table.owner, node.name) or table.constraint(node.name)):
        return
    name = node.name or _free_name(catalog, table, node.definition.labels)
    add_indexes(catalog, table, [bound_index(table, name, node.definition)])


def add_indexes(catalog: Catalog, table: o.Relation, added: list[o.Index]) -> None:
    """Each replaces one of its name."""
    names = {each.name for each in added}
    _store(catalog, table, [*(each for each in created_indexes(catalog, table) if each.name not in names), *added])
    for name in names:
        catalog.put_note(IndexOwner(f"{table.owner}.{name}", table.id))


def follow_table(catalog: Catalog, table: o.Relation) -> None:
    """Indexes move with their table to another schema."""
    if moved := created_indexes(catalog, table):
        add_indexes(catalog, table, moved)


def copy_indexes(catalog: Catalog, table: o.Relation, source: o.Relation) -> None:
    """For LIKE ... INCLUDING INDEXES. Those of constraints come with the constraints."""
    for index in all_indexes(catalog, source):
        if not source.constraint(index.name):
            _add_copy(catalog, table, copied(index, source, table))


def keep_inherited(catalog: Catalog, partition: o.Relation) -> None:
    """Before DETACH PARTITION, which leaves the partition its copies."""
    own = own_indexes(catalog, partition)
    for index in all_indexes(catalog, partition)[len(own) :]:
        _add_copy(catalog, partition, index)


def take_index(catalog: Catalog, table: o.Relation, name: str) -> o.Index | None:
    """Remove the index from those that belong to no constraint, and give it."""
    indexes = created_indexes(catalog, table)
    taken = next((each for each in indexes if each.name == name), None)
    if taken:
        _store(catalog, table, [each for each in indexes if each is not taken])
    return taken


def drop_or_rename(draft: Draft, node: s.DropOrRenameIndexes) -> None:
    catalog = draft.catalog
    draft.assumes = True
    for name in node.names:
        table = _find_owner(catalog, name)
        index = table and take_index(catalog, table, name[-1])
        if table and index and node.new_name:
            catalog.put_note(IndexName(node.new_name))
            add_indexes(catalog, table, [index._replace(name=node.new_name)])
        elif table and index and table.kind == "partitioned":
            for partition in catalog.family(table)[1:]:
                shape = copied(index, table, partition).shape
                if attached := next((e for e in created_indexes(catalog, partition) if e.shape == shape), None):
                    take_index(catalog, partition, attached.name)
        elif node.new_name:
            _rename_constraint(catalog, name, node.new_name)


def _rename_constraint(catalog: Catalog, name: Name, new_name: str) -> None:
    """A constraint is renamed with its index."""
    holders: list[o.Relation] = catalog.indexed(index_names, name[-1])
    if table := next((each for schema in _schemas(catalog, name) for each in holders if each.owner == schema), None):
        renamed = (each._replace(name=new_name) if each.name == name[-1] else each for each in table.constraints)
        catalog.put(table._replace(constraints=tuple(renamed)))


def _add_copy(catalog: Catalog, table: o.Relation, index: o.Index) -> None:
    names = {column.id: column.name for column in table.columns}
    labels = (names.get(column, "expr") for column in index.keys + index.included)
    add_indexes(catalog, table, [index._replace(name=_free_name(catalog, table, labels))])


def _free_name(catalog: Catalog, table: o.Relation, labels: Iterable[str]) -> str:
    return choose_name(table.name, "_".join(labels), "idx", lambda name: _owner(catalog, table.owner, name))


def _store(catalog: Catalog, table: o.Relation, indexes: list[o.Index]) -> None:
    catalog.put_note(TableIndexes(table.id, tuple(indexes)))


def _schemas(catalog: Catalog, name: Name) -> list[Id]:
    """Where the index may be, in the order of the search."""
    return [
        found for each in name[-2:-1] or (TEMPORARY, *search_path(catalog)) if (found := find_schema(catalog, each))
    ]


def _find_owner(catalog: Catalog, name: Name) -> o.Relation | None:
    return next(filter(None, (_owner(catalog, schema, name[-1]) for schema in _schemas(catalog, name))), None)


def _owner(catalog: Catalog, schema: Id, name: str) -> o.Relation | None:
    """The table that has the schema's index of this name."""
    note = catalog.note(IndexOwner, f"{schema}.{name}")
    table = catalog.get(o.Relation, note.table) if note else None
    has_it = table and table.owner == schema and any(each.name == name for each in created_indexes(catalog, table))
    return table if has_it else None
