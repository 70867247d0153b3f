"""Transactions and savepoints, as marks in the catalog's undo log."""

from pgmulti.catalog.store import Diff
from pgmulti.replay.draft import Draft
from pgmulti.replay.session_settings import end_transaction
from pgmulti.syntax.statements import Transaction


class Transactions:
    def __init__(self) -> None:
        self.failed = False
        # Of the open transaction, if there is one, and of its savepoints.
        self.marks: list[tuple[str | None, int]] = []
        self._prepared: dict[str, Diff] = {}

    def run(self, draft: Draft, node: Transaction) -> None:
        """One that makes no sense here, such as COMMIT outside a transaction, changes nothing."""
        catalog = draft.catalog
        if node.action == "commit prepared":
            catalog.apply(self._prepared.pop(node.name, {}))
        elif not self.marks:
            if node.action == "begin":
                self.marks = [(None, catalog.mark())]
        elif node.action == "savepoint":
            self.marks.append((node.name, catalog.mark()))
        elif node.action in ("release", "rollback to"):
            self._to_savepoint(draft, node)
        elif node.action in ("commit", "rollback", "prepare"):
            start = self.marks[0][1]
            end_transaction(draft)
            if node.action == "prepare":
                self._prepared[node.name] = catalog.diff_since(start)
            if node.action != "commit" or self.failed:
                catalog.undo(start)
            self.failed = False
            self.marks = [(None, catalog.mark())] if node.chain else []

    def _to_savepoint(self, draft: Draft, node: Transaction) -> None:
        for position in reversed(range(len(self.marks))):
            name, mark = self.marks[position]
            if name == node.name:
                if node.action == "rollback to":
                    draft.catalog.undo(mark)
                    self.failed = False
                del self.marks[position + (node.action == "rollback to") :]
                return
