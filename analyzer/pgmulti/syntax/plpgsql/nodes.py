"""The block structure of PL/pgSQL. The SQL inside stays text, with its place, until it is needed."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from pgmulti.source.statement import Statement
from pgmulti.syntax.walk import find_all

Command: TypeAlias = "Block | Assign | If | Loop | Run | Raise | Jump | EndTransaction"

# The condition of a RAISE whose ERRCODE is an expression.
COMPUTED = "computed"


class Assign(NamedTuple):
    """Without a `value`, the targets get one that is not known. `declared` is the type, in a declaration.

    A part of a variable is spelt `row.field` or `array.[]`.
    """

    targets: tuple[str, ...]
    value: Statement | None
    declared: str = ""


class Block(NamedTuple):
    """A routine's outermost one `prefers_columns` to variables after `#variable_conflict use_column`.

    It also has the `asides`: the expressions whose values steer nothing, such as those of a RAISE.
    """

    label: str
    declarations: tuple[Assign, ...]
    body: tuple[Command, ...]
    handlers: tuple[tuple[frozenset[str], tuple[Command, ...]], ...]
    at: Statement
    prefers_columns: bool = False
    asides: tuple[Statement, ...] = ()


class If(NamedTuple):
    """Also CASE. The condition of ELSE is None."""

    branches: tuple[tuple[Statement | None, tuple[Command, ...]], ...]


class Loop(NamedTuple):
    """`source` is the condition of a WHILE, the query or array of a FOR, or the bounds and step of a range."""

    kind: Literal["while", "range", "reverse", "query", "array", "opaque"]
    label: str
    targets: tuple[str, ...]
    source: Statement | None
    body: tuple[Command, ...]
    at: Statement


class Run(NamedTuple):
    """A statement; or with `dynamic_at`, a query whose first output is the statement's text."""

    sql: Statement
    into: tuple[str, ...] = ()
    dynamic_at: Statement | None = None
    is_strict: bool = False
    sets_found: bool = False


class Raise(NamedTuple):
    """An empty `condition` raises again what the handler caught."""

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
    yield from block.asides
