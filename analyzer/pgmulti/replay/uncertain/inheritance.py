"""Partitions and inheritance children that may not be attached. The catalog keeps them attached, with a note."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import MayNotInherit
from pgmulti.catalog.store import Catalog
from pgmulti_rules.facts import Unknown


def inheritance_doubt(catalog: Catalog, child: Id) -> Unknown | None:
    """Why the table may not be a partition or a child of its parents after all."""
    found = catalog.note(MayNotInherit, child)
    return found.doubt if found else None


def perhaps_below(catalog: Catalog, table: o.Relation) -> dict[Id, Unknown]:
    """The table's partitions and children, at any depth, that may not be attached to it."""
    found: dict[Id, Unknown] = {}
    for member in catalog.family(table)[1:]:
        above = (found[parent] for parent in member.parents if parent in found)
        if doubt := inheritance_doubt(catalog, member.id) or next(above, None):
            found[member.id] = doubt
    return found
