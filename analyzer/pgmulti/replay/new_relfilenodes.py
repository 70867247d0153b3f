"""Which tables got new storage in the current transaction. COPY FREEZE needs that, and old versions then sync."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import NewRelfilenode, StorageTransaction
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.rewrites import RewriteCause
from pgmulti.syntax import statements as s

_WITHOUT_STORAGE = ("foreign", "partitioned")


class NewStorage:
    """The tables that may have been created, truncated or rewritten in the current subtransaction.

    A migration tool or `psql -1` may wrap the script in a transaction, so only an explicit end counts.
    """

    def __init__(self) -> None:
        # The transaction's tables, then those of each savepoint.
        self._levels: list[tuple[str | None, set[Id]]] = [(None, set())]
        self._may_be_any = False

    def may_have(self, table: o.Relation) -> bool:
        return self._may_be_any or table.id in self._levels[-1][1]

    def see(self, draft: Draft, node: s.Node) -> None:
        tables = self._levels[-1][1]
        if draft.created:
            tables.add(draft.created.id)
        tables.update(rewrite.table for rewrite in draft.rewrites)
        if type(node) is s.Truncate:
            tables.update(
                t for t in _truncated(draft.catalog, node) if draft.catalog.relation(t).kind not in _WITHOUT_STORAGE
            )
        elif type(node) is s.Irrelevant and node.what == "ClusterStmt":
            self._may_be_any = True

    def see_transaction(self, node: s.Transaction, is_certain: bool) -> None:
        names = [name for name, _ in reversed(self._levels)]
        if not is_certain:
            self._may_be_any = True
        elif node.action in ("commit", "rollback", "prepare"):
            self._levels, self._may_be_any = [(None, set())], False
        elif node.action == "savepoint":
            self._levels.append((node.name, set()))
        elif node.action in ("release", "rollback to") and node.name in names:
            ended = [self._levels.pop()[1] for _ in range(names.index(node.name) + 1)]
            if node.action == "release":
                self._levels[-1][1].update(*ended)
            else:
                self._levels.append((node.name, set()))


def note_new_storage(draft: Draft, node: s.Node) -> None:
    """Record the tables that the statement gave new storage, which old versions sync at commit."""
    catalog = draft.catalog
    ids = [rewrite.table for rewrite in draft.rewrites if isinstance(rewrite.cause, RewriteCause)]
    ids += [draft.created.id] if draft.created else []
    ids += _truncated(catalog, node) if isinstance(node, s.Truncate) else ()
    for table_id in ids:
        current = catalog.note(StorageTransaction) or catalog.put_note(StorageTransaction(catalog.new_id()))
        catalog.put_note(NewRelfilenode(table_id, current.transaction))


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
    """The open transaction, if it gave the table new storage that must be synced: only a logged table's is."""
    found = catalog.note(NewRelfilenode, table.id)
    is_synced = table.kind in ("table", "unseen") and table.persistence == "permanent"
    return found.transaction if found and is_synced else None
