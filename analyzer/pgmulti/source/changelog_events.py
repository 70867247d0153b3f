"""What a changelog adds to the events of a script: conditions on the catalog, and changes that are not SQL."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pgmulti.source.statement import Statement


class Connective(NamedTuple):
    """A condition that holds if all, any or none of its parts do."""

    kind: Literal["all", "any", "none"]
    parts: tuple["Condition", ...]


# A statement is a query for one boolean. None is a condition that cannot be decided.
Condition = Connective | Statement | bool | None


class NamedTables(NamedTuple):
    """The tables that a change which is not SQL alters and creates, by their names in SQL. With neither, it is any."""

    changed: tuple[str, ...] = ()
    created: str = ""
    only_adds_constraint: bool = False


def decide(condition: Condition, ask: Callable[[Statement], bool | None] = lambda query: None) -> bool | None:
    """Whether the condition holds, given the answers to its queries. None if that is not known."""
    if isinstance(condition, Statement):
        return ask(condition)
    if not isinstance(condition, Connective):
        return condition
    answers = [decide(part, ask) for part in condition.parts]
    if (condition.kind != "all") in answers:
        return condition.kind == "any"
    return None if None in answers else condition.kind != "any"
