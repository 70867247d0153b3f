"""The indexes of a table: those of its constraints, those of CREATE INDEX, and a partition's inherited ones."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import TableIndexes
from pgmulti.catalog.store import Catalog


def created_indexes(catalog: Catalog, table: o.Relation) -> list[o.Index]:
    """Those that belong to no constraint. An index goes when one of its columns is dropped."""
    note = catalog.note(TableIndexes, table.id)
    return _alive(table, list(note.indexes)) if note else []


def own_indexes(catalog: Catalog, table: o.Relation) -> list[o.Index]:
    of_constraints = [each.backing_index._replace(name=each.name) for each in table.constraints if each.backing_index]
    return _alive(table, of_constraints) + created_indexes(catalog, table)


def all_indexes(catalog: Catalog, table: o.Relation) -> list[o.Index]:
    """A partition has a copy of each index above it, unless an equal one of its own was attached instead."""
    found: list[o.Index] = []
    for holder in catalog.partition_ancestry(table):
        unattached = [each.shape for each in found]
        for index in own_indexes(catalog, holder):
            copy = index if holder is table else copied(index, holder, table)
            if copy.shape in unattached:
                unattached.remove(copy.shape)
            else:
                found.append(copy)
    return _alive(table, found)


def copied(index: o.Index, source: o.Relation, target: o.Relation) -> o.Index:
    """The index of `source`, on the same-named columns of `target`."""
    ids = {column.name: column.id for column in target.columns}
    return index.on({column.id: ids.get(column.name, column.id) for column in source.columns})


def _alive(table: o.Relation, indexes: list[o.Index]) -> list[o.Index]:
    ids = {"", *(column.id for column in table.columns)} if indexes else set()
    return [each for each in indexes if ids.issuperset(each.keys + each.included + each.reads)]
