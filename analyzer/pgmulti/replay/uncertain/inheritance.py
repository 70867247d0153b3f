"""A partition or an inheritance child that may or may not be attached: it is kept attached, and what it inherits is doubted."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import put_setting
from pgmulti_rules.facts import Unknown

_SCOPE = "link"


def link_doubt(catalog: Catalog, child: Id) -> Unknown | None:
    """Why it may not be below its parents after all."""
    found = catalog.get(o.Setting, f"{_SCOPE}:{child}")
    return found.value if found and isinstance(found.value, Unknown) else None


def doubt_link(catalog: Catalog, child: Id, doubt: Unknown) -> None:
    put_setting(catalog, _SCOPE, child, doubt)


def settle_link(catalog: Catalog, child: Id) -> None:
    catalog.remove(f"{_SCOPE}:{child}")


def perhaps_below(catalog: Catalog, table: o.Relation) -> dict[Id, Unknown]:
    """The members of the table's family that may not belong to it."""
    found: dict[Id, Unknown] = {}
    for member in catalog.family(table)[1:]:
        above = (found[parent] for parent in member.parents if parent in found)
        if doubt := link_doubt(catalog, member.id) or next(above, None):
            found[member.id] = doubt
    return found
