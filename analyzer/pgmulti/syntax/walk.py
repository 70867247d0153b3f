"""Finding nodes of one kind inside another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

Found = TypeVar("Found")


def find_all(kind: type[Found], node: object) -> Iterator[Found]:
    """Every `kind` in a tree of named tuples, outermost and leftmost first."""
    pending, found = [node], []
    while pending:
        current = pending.pop()
        if isinstance(current, kind):
            found.append(current)
        if isinstance(current, tuple):
            for part in reversed(current):
                if part and isinstance(part, tuple):
                    pending.append(part)
    return iter(found)
