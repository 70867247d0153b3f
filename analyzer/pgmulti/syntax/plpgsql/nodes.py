"""Nodes for the block structure of PL/pgSQL. The SQL inside stays text, with its location, until it is needed."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from pgmulti.source.statement import Statement
from pgmulti.syntax.walk import find_all

Command: TypeAlias = "Block | Assign | If | Loop | Run | Raise | Jump | EndTransaction"

# The condition of a RAISE whose ERRCODE is an expression.
COMPUTED = "computed"


class Assign(NamedTuple):
    """An assignment, or with a `declared` type, a declaration. Without a `value`, the targets become unknown.

    A part of a variable is written `row.field` or `array.[]`.
    """

    targets: tuple[str, ...]
    value: Statement | None
    declared: str = ""


class Block(NamedTuple):
    """DECLARE ... BEGIN ... END. The outermost one `prefers_columns` after `#variable_conflict use_column`.

    It also holds the routine's `other_expressions`, whose values decide nothing, such as the arguments of RAISE.
    """

    label: str
    declarations: tuple[Assign, ...]
    body: tuple[Command, ...]
    handlers: tuple[tuple[frozenset[str], tuple[Command, ...]], ...]
    at: Statement
    prefers_columns: bool = False
    other_expressions: tuple[Statement, ...] = ()


class If(NamedTuple):
    """IF or CASE. The condition of ELSE is None."""

    branches: tuple[tuple[Statement | None, tuple[Command, ...]], ...]


class Loop(NamedTuple):
    """A loop. `source` is the condition of a WHILE, the query or array of a FOR, or the bounds and step of a range."""

    kind: Literal["while", "range", "reverse", "query", "array", "opaque"]
    label: str
    targets: tuple[str, ...]
    source: Statement | None
    body: tuple[Command, ...]
    at: Statement


class Run(NamedTuple):
    """A SQL statement. With `dynamic_at` it is an EXECUTE, and `sql` is a query that returns the text to run."""

    sql: Statement
    into: tuple[str, ...] = ()
    dynamic_at: Statement | None = None
    is_strict: bool = False
    sets_found: bool = False


class Raise(NamedTuple):
    """RAISE of an error. An empty `condition` raises again what the handler caught."""

    condition: str


class Jump(NamedTuple):
    kind: Literal["return", "exit", "continue"]
    label: str = ""
    value: Statement | None = None


class EndTransaction(NamedTuple):
    commits: bool


def fragments(block: Block) -> Iterator[Statement]:
    """Every piece of SQL in the block."""
    valued: list[Assign | Jump] = [*find_all(Assign, block), *find_all(Jump, block)]
    yield from filter(None, (command.value for command in valued))
    yield from filter(None, (condition for command in find_all(If, block) for condition, _ in command.branches))
    yield from filter(None, (loop.source for loop in find_all(Loop, block)))
    yield from (run.sql for run in find_all(Run, block))
    yield from block.other_expressions
