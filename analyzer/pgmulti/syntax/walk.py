"""Finding nodes of one kind inside another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

Found = TypeVar("Found")


def find_all(kind: type[Found], node: object) -> Iterator[Found]:
    """Every `kind` in a tree of named tuples, outermost and leftmost first."""
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, kind):
            yield current
        if isinstance(current, tuple):
            pending += [part for part in reversed(current) if isinstance(part, tuple)]
