"""Which tables got new storage in the current transaction, on the versions whose COPY then skips the WAL and syncs."""

from __future__ import annotations

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.settings import put_setting, setting
from pgmulti.syntax import statements as s


def note_new_storage(draft: Draft, node: s.Node) -> None:
    """The marks are local settings, so that a commit or a rollback takes them away."""
    catalog = draft.catalog
    ids = [rewrite.table for rewrite in draft.rewrites if isinstance(rewrite.cause, str)]
    ids += [draft.created.id] if draft.created else []
    ids += _truncated(catalog, node) if isinstance(node, s.Truncate) else ()
    for table_id in ids:
        transaction = setting(catalog, "transaction") or catalog.new_id()
        put_setting(catalog, "local", "transaction", transaction)
        put_setting(catalog, "local", f"new storage {table_id}", transaction)


def _truncated(catalog: Catalog, node: s.Truncate) -> set[Id]:
    ids: set[Id] = set()
    for name in node.tables:
        if table := find_relation(catalog, name):
            ids |= {member.id for member in ([table] if name in node.only else catalog.family(table))}
    pending = list(ids) if node.cascades else []
    while pending:
        emptied = pending.pop()
        for user in catalog.users(emptied):
            if user.id not in ids and any(c.references == emptied for c in getattr(user, "constraints", ())):
                ids.add(user.id)
                pending.append(user.id)
    return ids


def transaction_of_new_storage(catalog: Catalog, table: o.Relation) -> str | None:
    """Only a plain logged table is synced."""
    found = setting(catalog, f"new storage {table.id}")
    return (
        found
        if isinstance(found, str) and table.kind in ("table", "unseen") and table.persistence == "permanent"
        else None
    )
