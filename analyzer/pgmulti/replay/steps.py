"""The events that a session reports to its observer. The observer sees the catalog as the statement left it."""

from collections.abc import Callable
from typing import NamedTuple

from pgmulti.catalog.objects import Relation
from pgmulti.replay.draft import Problem, Rewrite
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Unparsed
from pgmulti.syntax.statements import Node
from pgmulti_rules.facts import Unknown


class Executed(NamedTuple):
    """A statement that may have written rows. With a `doubt`, it may not have run.

    `node` was written in `definition`, which for an EXECUTE is the PREPARE. `shape` is the parse tree that INSERTs
    share if they differ only in their literals.
    """

    statement: Statement
    node: Node
    definition: Statement
    rewrites: tuple[Rewrite, ...] = ()
    created: Relation | None = None
    doubt: Unknown | None = None
    shape: Node | None = None


Step = Executed | Unparsed | Problem
Observer = Callable[[Step], None]


class Recurring(Problem):
    """A problem that a script may have in many places. Only the first that is shown is reported."""
