"""Tablespaces. A move copies a table's files block by block under ACCESS EXCLUSIVE, and inserts no rows."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft, Rewrite
from pgmulti.semantics.settings import current_database, setting
from pgmulti.syntax import statements as s

# The database's own tablespace is taken to be this one.
_DEFAULT = "pg_default"


def _stored(name: str) -> str:
    return "" if name == _DEFAULT else name


def initial_tablespace(catalog: Catalog, named: str) -> str:
    chosen = named or setting(catalog, "default_tablespace")
    return _stored(chosen) if isinstance(chosen, str) else ""


def move(draft: Draft, table: o.Relation, tablespace: str) -> None:
    """SET TABLESPACE. On a partitioned table it only says where new partitions go."""
    is_elsewhere = table.tablespace != _stored(tablespace)
    is_assumed = table.kind == "unseen" and not table.tablespace
    if is_assumed or (is_elsewhere and table.kind in ("table", "matview", "unseen")):
        draft.rewrites.append(Rewrite(table.id, None, moved_to=tablespace))
    draft.catalog.put(table._replace(tablespace=_stored(tablespace)))


def move_all(draft: Draft, node: s.MoveAll) -> None:
    """ALL IN TABLESPACE. Owners are not replayed, so OWNED BY is taken to fit every table."""
    if node.source == node.target:
        return
    catalog = draft.catalog
    kinds = ("matview",) if node.materialized else ("table", "partitioned")
    moved = [
        relation
        for schema in catalog.all(o.Schema, current_database(catalog))
        for relation in catalog.all(o.Relation, schema.id)
        if relation.kind in kinds and relation.persistence != "temporary"
        if relation.tablespace == _stored(node.source)
    ]
    for relation in moved:
        move(draft, relation, node.target)
    if not moved:
        # Nobody empties a tablespace that holds nothing, so it has tables that were not seen.
        draft.rewrites.append(Rewrite("", None, moved_to=node.target))
