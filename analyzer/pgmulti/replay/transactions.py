"""Transactions and savepoints, as marks in the catalog's undo log."""

from __future__ import annotations

from pgmulti.catalog import objects as o
from pgmulti.replay.connection import end_transaction
from pgmulti.replay.draft import Draft
from pgmulti.syntax.statements import Transaction


class Transactions:
    def __init__(self) -> None:
        self.failed = False
        self._marks: list[tuple[str | None, int]] = []
        self._prepared: dict[str, list[tuple[o.Object | None, o.Object | None]]] = {}

    @property
    def is_open(self) -> bool:
        return bool(self._marks)

    def run(self, draft: Draft, node: Transaction) -> None:
        """One that makes no sense here, such as COMMIT outside a transaction, changes nothing."""
        catalog = draft.catalog
        if node.action == "commit prepared":
            for old, new in self._prepared.pop(node.name, ()):
                if new:
                    catalog.put(new)
                elif old:
                    catalog.remove(old.id)
        elif not self._marks:
            if node.action == "begin":
                self._marks = [(None, catalog.mark())]
        elif node.action == "savepoint":
            self._marks.append((node.name, catalog.mark()))
        elif node.action in ("release", "rollback to"):
            self._to_savepoint(draft, node)
        elif node.action in ("commit", "rollback", "prepare"):
            start = self._marks[0][1]
            end_transaction(draft)
            if node.action == "prepare":
                self._prepared[node.name] = catalog.changes_since(start)
            if node.action != "commit" or self.failed:
                catalog.undo(start)
            self.failed = False
            self._marks = [(None, catalog.mark())] if node.chain else []

    def _to_savepoint(self, draft: Draft, node: Transaction) -> None:
        for position in reversed(range(len(self._marks))):
            name, mark = self._marks[position]
            if name == node.name:
                if node.action == "rollback to":
                    draft.catalog.undo(mark)
                    self.failed = False
                del self._marks[position + (node.action == "rollback to") :]
                return
