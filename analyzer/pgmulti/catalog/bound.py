"""Expressions with their names resolved to ids, as the server stores them. An empty `type` is not known."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

from pgmulti.source.statement import Origin
from pgmulti_rules.facts import Unknown

Id = str
Modifiers = tuple[int | str, ...]
# Among dependencies, it stands for every object that has not been seen.
UNSEEN: Id = "#unseen"
Bound: TypeAlias = "Const | Variable | Argument | Apply | Convert | Construct | Subquery | Either"


class Value(Enum):
    """What is known about a value that cannot be computed."""

    NOT_NULL = "a constant that is not NULL"
    CONSTANT = "a constant, perhaps NULL"
    VARIES = "not a constant"

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        """Python 3.11.2 would pickle a call of getattr, which no checkpoint may hold."""
        return Value, (self.value,)


class Const(NamedTuple):
    """A constant; a `value` of None is NULL. A literal of regclass or another reg* type `refers` to its object."""

    type: Id
    value: object
    refers: Id = ""


class Variable(NamedTuple):
    type: Id
    modifiers: Modifiers = ()
    column: Id = ""


class Argument(NamedTuple):
    type: Id
    position: int


class Apply(NamedTuple):
    """A function or operator call. An argument of None takes the parameter's default, at planning time.

    `functions` has several candidates if unknown types leave a choice, and none if the name is undefined.
    """

    type: Id
    name: str
    functions: tuple[Id, ...]
    arguments: tuple[Bound | None, ...]
    at: Origin | None = None
    form: Literal["call", "cast", "any", "all", "distinct", "nullif", "aggregate"] = "call"
    operator: Id = ""
    clauses: tuple[Bound, ...] = ()
    implicit: bool = False  # A cast that was not written.


class Convert(NamedTuple):
    """A cast without a function of its own. For `array`, `each` converts one element."""

    type: Id
    how: Literal["relabel", "length", "text", "domain", "array", "unknown"]
    argument: Bound
    modifiers: Modifiers = ()
    each: Bound | None = None
    at: Origin | None = None
    implicit: bool = False


class Construct(NamedTuple):
    """An expression that is not a call, such as CASE or COALESCE. The kinds are those of the syntax node `Form`.

    A "switch" (CASE x WHEN) compares with the Variable `TESTED`. `modifiers` are those of a field, of LOCALTIME(2), or
    of a subscripted domain. A field selection `refers` to its column.
    """

    type: Id
    kind: str
    arguments: tuple[Bound, ...]
    detail: str = ""
    modifiers: Modifiers = ()
    refers: Id = ""


TESTED = "tested"


class BoundQuery(NamedTuple):
    """A query. `outputs` is None if its columns are not known. `inner` has FROM subqueries, CTEs and UNION arms.

    `base` is the query's only relation, if a view of the query would be automatically updatable.
    """

    outputs: tuple[tuple[str, Bound], ...] | None
    where: Bound | None = None
    others: tuple[Bound, ...] = ()
    inner: tuple[BoundQuery, ...] = ()
    relations: tuple[Id, ...] = ()
    unseen: tuple[tuple[str, Origin | None], ...] = ()
    base: Id = ""
    keywords: frozenset[str] = frozenset()


class Subquery(NamedTuple):
    type: Id
    query: BoundQuery
    tested: Bound | None = None


class Either(NamedTuple):
    """An expression that is one of the `arguments`, because the DDL that changed it may not have run."""

    type: Id
    arguments: tuple[Bound, ...]
    doubt: Unknown


def modifiers_of(node: Bound) -> Modifiers:
    """As exprTypmod has it: a choice among values has a modifier only if they all agree on it."""
    if isinstance(node, (Variable, Convert)) or (isinstance(node, Construct) and node.modifiers):
        return node.modifiers
    if isinstance(node, Const):
        return ()
    found = set(map(modifiers_of, choices_of(node)))
    return found.pop() if len(found) == 1 else ()


def choices_of(node: Bound) -> tuple[Bound, ...]:
    """The parts that the value, or its elements, are taken from as they are."""
    match node:
        case Construct(kind="coalesce" | "minmax" | "collate" | "array"):
            return node.arguments
        case Construct(kind="case" | "switch"):
            return (*node.arguments[1 + (node.kind == "switch") : -1 : 2], node.arguments[-1])
        case Construct(kind="subscript" | "slice"):
            return node.arguments[:1]
        case Apply(form="nullif", arguments=(first, *_)) if first:
            return (first,)
        case Subquery(query=BoundQuery(outputs=((_, output), *_))) if node.type != "bool":
            return (output,)
    return ()


def parts(node: Bound | BoundQuery) -> tuple[Bound | BoundQuery | None, ...]:
    match node:
        case Apply():
            return (*node.arguments, *node.clauses)
        case Convert():
            return (node.argument, node.each)
        case Construct() | Either():
            return node.arguments
        case Subquery():
            return (node.tested, node.query)
        case BoundQuery():
            return (*(value for _, value in node.outputs or ()), node.where, *node.others, *node.inner)
    return ()


def walk(node: Bound | BoundQuery | None) -> Iterator[Bound | BoundQuery]:
    pending = [node]
    while pending:
        if (current := pending.pop()) is not None:
            yield current
            pending += reversed(parts(current))


def references(*nodes: Bound | BoundQuery | None) -> frozenset[Id]:
    """The objects and columns that the nodes certainly depend on, after find_expr_references_walker."""
    found: set[Id] = set()
    pending = list(nodes)
    for node in pending:
        if type(node) is Variable:
            found.add(node.column)
        elif type(node) is Apply:
            if len(node.functions) < 2:
                found.update((node.functions[0], node.operator) if node.functions else (UNSEEN,))
            pending += node.arguments + node.clauses
        elif type(node) is Const:
            found.update((depended_on(node.type), node.refers))
        elif type(node) is Construct:
            # The server records no dependency of ARRAY[] on its type.
            found.add(depended_on(node.type) if node.kind == "row" else node.refers)
            pending += node.arguments
        elif node is not None:
            if type(node) is Convert:
                found.add(depended_on(node.type))
            elif type(node) is BoundQuery:
                found.update(node.relations)
            pending += parts(node)
    found.discard("")
    return frozenset(found)


def depended_on(used: Id) -> Id:
    """To use an array type is to depend on its element type."""
    return UNSEEN if used[:1] == "?" else used.removesuffix("[]")


class Stored(NamedTuple):
    """An expression in the catalog, with its dependencies worked out once."""

    expression: Bound
    uses: frozenset[Id]

    @staticmethod
    def of(expression: Bound) -> Stored:
        return Stored(expression, references(expression))
