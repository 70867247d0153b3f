"""Nodes for expressions and queries. `at` is a byte offset into the statement's SQL."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Name = tuple[str, ...]
Expression: TypeAlias = "Constant | ColumnRef | Param | Call | Operation | Cast | Form | SubLink"
FromItem: TypeAlias = "TableRef | FunctionRef | SubqueryRef | Join"
FormKind = Literal[
    "and",
    "or",
    "not",
    "case",  # condition, result, ..., else
    "switch",  # tested value, then as for case with values for conditions
    "in",  # tested value, then the list; detail is the operator
    "coalesce",
    "minmax",
    "array",
    "row",
    "test",  # detail is IS_NULL, IS_NOT_TRUE and so on
    "collate",
    "field",  # detail is its name
    "subscript",
    "slice",
    "session",  # CURRENT_DATE and the like; detail says which, and modifiers give its precision
    "default",
    "sort key",  # a bare name in ORDER BY or DISTINCT ON, which means an output before it means a column
    "other",  # XML and SQL/JSON syntax, GROUPING: only the arguments are kept; detail is the operation or the tag
]


class TypeName(NamedTuple):
    """A type as written. With `of_column`, the name is a column's (%TYPE)."""

    name: Name
    modifiers: tuple[int | str, ...] = ()
    array: bool = False
    of_column: bool = False
    at: int = -1


class Constant(NamedTuple):
    kind: Literal["number", "string", "boolean", "bits", "null"]
    text: str
    at: int = -1


class ColumnRef(NamedTuple):
    name: Name
    star: bool = False
    at: int = -1


class Param(NamedTuple):
    number: int


class Call(NamedTuple):
    """A function call. `argument_names` belong to the last arguments; `clauses` are FILTER, ORDER BY and OVER."""

    name: Name
    arguments: tuple[Expression, ...]
    at: int = -1
    argument_names: tuple[str, ...] = ()
    variadic: bool = False
    aggregate: bool = False
    window: bool = False
    clauses: tuple[Expression, ...] = ()


class Operation(NamedTuple):
    name: Name
    operands: tuple[Expression, ...]
    at: int = -1
    form: Literal["plain", "any", "all", "distinct", "nullif"] = "plain"


class Cast(NamedTuple):
    argument: Expression
    type: TypeName
    at: int = -1


class Form(NamedTuple):
    """An expression with syntax of its own, such as CASE or ARRAY. FormKind lists them."""

    kind: FormKind
    arguments: tuple[Expression, ...]
    detail: str = ""
    modifiers: tuple[int, ...] = ()


class SubLink(NamedTuple):
    kind: Literal["exists", "scalar", "array", "compare"]
    query: Query
    tested: Expression | None = None
    operator: Name = ()
    at: int = -1


def is_star(value: Expression) -> bool:
    """Whether an output stands for all the columns of a table or a row."""
    return value.star if type(value) is ColumnRef else type(value) is Form and value.detail == "*"


class Output(NamedTuple):
    """An item of a target list. `name` is empty without AS."""

    name: str
    value: Expression


class Alias(NamedTuple):
    name: str = ""
    columns: tuple[str, ...] = ()


class TableRef(NamedTuple):
    """A table in FROM, or the target of a write. `sample` has the arguments of TABLESAMPLE."""

    name: Name
    alias: Alias = Alias()
    at: int = -1
    sample: tuple[Expression, ...] = ()


class FunctionRef(NamedTuple):
    """Function calls in FROM. `declared` has the column definition list of each."""

    calls: tuple[Expression, ...]
    alias: Alias
    declared: tuple[tuple[tuple[str, TypeName], ...], ...] = ((),)
    ordinality: bool = False


class SubqueryRef(NamedTuple):
    query: Query
    alias: Alias


class Join(NamedTuple):
    """A join in FROM. `using` is None for a natural join."""

    left: FromItem
    right: FromItem
    condition: Expression | None
    using: tuple[str, ...] | None
    alias: Alias
    outer: bool


class CommonTable(NamedTuple):
    alias: Alias
    body: Query | Modify
    recursive: bool


class Query(NamedTuple):
    """A SELECT, a VALUES list (`rows`) or a set operation (`arms`).

    `clauses` holds the expressions of GROUP BY, HAVING, ORDER BY and the like, and `keywords` says which there are.
    Those of a set operation are "union" and "except", which stands for INTERSECT too.
    """

    outputs: tuple[Output, ...] = ()
    sources: tuple[FromItem, ...] = ()
    where: Expression | None = None
    clauses: tuple[Expression, ...] = ()
    keywords: frozenset[str] = frozenset()
    limit: Expression | None = None
    rows: tuple[tuple[Expression, ...], ...] = ()
    arms: tuple[Query, ...] = ()
    common_tables: tuple[CommonTable, ...] = ()
    locks_rows: bool = False  # FOR UPDATE, FOR SHARE and the like.


class Modify(NamedTuple):
    """INSERT, UPDATE, DELETE or MERGE.

    `query` gives an INSERT's rows; for the others it holds all that they read. `columns` is None where not listed.
    """

    command: Literal["insert", "update", "delete", "merge"]
    table: TableRef
    query: Query
    inserts: bool = False
    columns: tuple[str, ...] | None = None
    returning: tuple[Output, ...] = ()
    on_conflict: bool = False
    common_tables: tuple[CommonTable, ...] = ()
