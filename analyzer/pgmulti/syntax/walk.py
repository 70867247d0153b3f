"""Finds the nodes of one kind inside another node."""

from collections.abc import Iterator
from typing import TypeVar

from pgmulti.source.statement import Statement
from pgmulti.syntax.expressions import ColumnRef, Constant, TableRef, TypeName

Found = TypeVar("Found")
# Nothing that is searched for lies inside these.
_LEAVES = frozenset({Constant, ColumnRef, TableRef, TypeName, Statement})


def find_all(kind: type[Found], node: object) -> Iterator[Found]:
    """Every `kind` in a tree of named tuples, outermost and leftmost first."""
    pending: list[tuple[object, ...]] = [node] if isinstance(node, tuple) else []
    found = []
    while pending:
        current = pending.pop()
        if isinstance(current, kind):
            found.append(current)
        if type(current) not in _LEAVES:
            pending += [part for part in reversed(current) if part and isinstance(part, tuple)]
    return iter(found)
