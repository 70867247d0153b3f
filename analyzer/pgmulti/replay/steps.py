"""What a session tells its observer. The catalog is in its state just after the step."""

from collections.abc import Callable
from typing import NamedTuple

from pgmulti.catalog.objects import Relation
from pgmulti.replay.draft import Problem, Rewrite
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Unparsed
from pgmulti.syntax.statements import Node
from pgmulti_rules.facts import Unknown


class Executed(NamedTuple):
    """A statement that may have moved rows. With a `doubt` it may not have run.

    `node` was written in `definition`: for an EXECUTE, that is the PREPARE. `shape` is the parser's, for an INSERT of
    literals.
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
