"""Nodes for the statements that change the catalog or the session, or that write rows."""

from typing import Literal, NamedTuple, TypeAlias

from pgmulti.syntax.expressions import Call, Expression, Modify, Name, Query, TableRef, TypeName

# A value of None removes the option.
Options = tuple[tuple[str, str | None], ...]
Persistence = Literal["permanent", "unlogged", "temporary"]
ObjectKind = Literal[
    "relation",
    "function",
    "operator",
    "type",
    "cast",
    "schema",
    "extension",
    "server",
    "wrapper",
    "access method",
    "database",
    "column",
    "trigger",
    "event trigger",
    "rule",
    "policy",
    "constraint",
    "domain constraint",
]


class ObjectRef(NamedTuple):
    """The object of a DROP or a RENAME. A column, trigger, rule, policy or constraint is a `member` of `name`."""

    kind: ObjectKind
    name: Name
    member: str = ""
    types: tuple[TypeName, ...] | None = None


class IndexDefinition(NamedTuple):
    """An index's columns and kind. An expression's key is empty; `reads` has its columns, and the predicate's.

    `labels` are the parts of the name that the server makes up.
    """

    keys: tuple[str, ...]
    included: tuple[str, ...]
    descending: tuple[bool, ...]
    method: str
    unique: bool
    is_partial: bool
    reads: tuple[str, ...]
    labels: tuple[str, ...]
    options: Options


class Constraint(NamedTuple):
    kind: Literal["check", "foreign key", "primary key", "unique", "exclusion", "not null"]
    name: str = ""
    columns: tuple[str, ...] = ()
    check: "Expression | None" = None
    references: Name = ()
    referenced_columns: tuple[str, ...] = ()
    deferrable: bool = False
    enforced: bool = True
    inheritable: bool = True
    at: int = -1
    backing_index: IndexDefinition | str | None = None  # A name, for USING INDEX.


class ColumnDefinition(NamedTuple):
    """A column, without a `type` in a partition or typed table. With `generated`, `default` is the expression."""

    name: str
    type: TypeName | None
    default: "Expression | None" = None
    generated: Literal["", "stored", "virtual"] = ""
    identity: bool = False
    sequence: Name = ()
    constraints: tuple[Constraint, ...] = ()
    at: int = -1


class Like(NamedTuple):
    table: Name
    including: frozenset[str]


class CreateTable(NamedTuple):
    """CREATE TABLE, CREATE FOREIGN TABLE (with a `server`), or CREATE TYPE for a `composite` type."""

    name: Name
    elements: tuple[ColumnDefinition | Like | Constraint, ...] = ()
    at: int = -1
    persistence: Persistence = "permanent"
    if_not_exists: bool = False
    parents: tuple[Name, ...] = ()
    is_partition: bool = False
    partitioned: bool = False
    of_type: TypeName | None = None
    options: Options = ()
    access_method: str = ""
    drop_on_commit: bool = False
    server: str = ""
    foreign_options: Options = ()
    composite: bool = False
    tablespace: str = ""


class Execute(NamedTuple):
    name: str
    arguments: tuple[Expression, ...]


class CreateAs(NamedTuple):
    """CREATE TABLE AS, SELECT INTO and CREATE MATERIALIZED VIEW."""

    table: CreateTable
    column_names: tuple[str, ...]
    query: Query | Execute
    materialized: bool
    with_data: bool


class CreateView(NamedTuple):
    table: CreateTable
    column_names: tuple[str, ...]
    query: Query
    replace: bool


class CreateSequence(NamedTuple):
    """CREATE SEQUENCE. `owned_by` is a column's name, empty for NONE, and None if it is not given."""

    table: CreateTable
    owned_by: Name | None


class AlterSequence(NamedTuple):
    name: Name
    owned_by: Name


class CreateIndex(NamedTuple):
    name: str
    table: Name
    definition: IndexDefinition
    if_not_exists: bool


class DropOrRenameIndexes(NamedTuple):
    """DROP INDEX, or with a `new_name`, ALTER INDEX ... RENAME."""

    names: tuple[Name, ...]
    new_name: str = ""


class DefineCollation(NamedTuple):
    """CREATE COLLATION, or its SET SCHEMA."""

    name: Name


class AddColumn(NamedTuple):
    column: ColumnDefinition
    if_not_exists: bool


class AlterColumn(NamedTuple):
    action: Literal[
        "type", "default", "expression", "drop expression", "add identity", "drop identity", "drop not null"
    ]
    name: str
    type: TypeName | None = None
    value: "Expression | None" = None
    sequence: Name = ()


class DropMember(NamedTuple):
    kind: Literal["column", "constraint"]
    name: str
    if_exists: bool
    cascade: bool


class AlterConstraint(NamedTuple):
    name: str
    enforced: bool


class Link(NamedTuple):
    action: Literal["attach", "detach", "inherit", "no inherit", "of", "not of"]
    other: Name


class Enable(NamedTuple):
    """ENABLE or DISABLE of a trigger or a rule. An empty name stands for all triggers."""

    kind: Literal["trigger", "rule"]
    name: str
    when: Literal["origin", "always", "replica", "never"]


class SetStorage(NamedTuple):
    aspect: Literal["persistence", "access method", "row security", "tablespace"]
    value: str


class SetOptions(NamedTuple):
    options: Options
    foreign: bool


class SetAccess(NamedTuple):
    """OWNER TO, with an empty name for CURRENT_USER. Without an `owner`, it is [NO] FORCE ROW LEVEL SECURITY."""

    owner: str | None = None
    forces_row_security: bool = False


class AlterAccess(NamedTuple):
    """An ALTER TABLE that changes only the owner, or FORCE ROW LEVEL SECURITY."""

    name: Name
    changes: tuple[SetAccess, ...]


TableChange = (
    SetAccess
    | AddColumn
    | AlterColumn
    | DropMember
    | AlterConstraint
    | Link
    | Enable
    | SetStorage
    | SetOptions
    | Constraint
)


class AlterTable(NamedTuple):
    name: Name
    changes: tuple[TableChange, ...]
    only: bool
    if_exists: bool


class MoveAll(NamedTuple):
    """ALTER TABLE or MATERIALIZED VIEW ALL IN TABLESPACE. With `is_by_owner`, only some roles' relations move."""

    materialized: bool
    source: str
    target: str
    is_by_owner: bool


class Parameter(NamedTuple):
    name: str
    type: TypeName
    mode: Literal["in", "out", "inout", "variadic"]
    default: "Expression | None"


class Set(NamedTuple):
    """SET, or RESET if `value` is None. An empty `name` stands for RESET ALL."""

    name: str
    value: str | None
    local: bool = False


class FunctionTraits(NamedTuple):
    """A function's attributes. None leaves one as it is. SET ... FROM CURRENT has the value `FROM_CURRENT`."""

    volatility: Literal["immutable", "stable", "volatile"] | None = None
    strict: bool | None = None
    security_definer: bool | None = None
    cost: float | None = None
    settings: tuple[Set, ...] = ()


FROM_CURRENT = "\0current"


class Body(NamedTuple):
    """A routine's text; `at` is where its AS keyword or its opening quote is."""

    language: str
    text: str
    at: int


class CreateFunction(NamedTuple):
    """CREATE FUNCTION, PROCEDURE or AGGREGATE. `statements` is a SQL-standard body, which the server binds at once.

    `supports` are the functions that an aggregate is made of.
    """

    name: Name
    kind: Literal["function", "procedure", "aggregate", "window"]
    parameters: tuple[Parameter, ...]
    result: TypeName | None
    returns_set: bool
    traits: FunctionTraits
    body: Body
    statements: tuple[Query | Modify, ...] | None
    replace: bool
    supports: tuple[ObjectRef, ...] = ()


class AlterFunction(NamedTuple):
    function: ObjectRef
    traits: FunctionTraits


class CreateOperator(NamedTuple):
    name: Name
    operands: tuple[TypeName, ...]
    function: Name


class CreateCast(NamedTuple):
    source: TypeName
    target: TypeName
    function: ObjectRef | None
    through_text: bool
    context: Literal["implicit", "assignment", "explicit"]


class CreateType(NamedTuple):
    name: Name
    kind: Literal["enum", "range", "base"]
    category: str = "U"
    preferred: bool = False
    subtype: TypeName | None = None
    multirange: Name = ()
    io_functions: tuple[Name, ...] = ()
    default: str | None = None
    subtype_diff: ObjectRef | None = None


class CreateDomain(NamedTuple):
    name: Name
    base: TypeName
    default: "Expression | None"
    constraints: tuple[Constraint, ...]


class AlterDomain(NamedTuple):
    name: Name
    action: Literal["default", "add", "drop", "drop not null"]
    default: "Expression | None" = None
    constraint: Constraint | None = None


class CreateTrigger(NamedTuple):
    name: str
    table: Name
    timing: Literal["BEFORE", "AFTER", "INSTEAD OF"]
    events: frozenset[str]
    per_row: bool
    has_new_table: bool
    function: Name
    columns: tuple[str, ...]
    condition: "Expression | None"
    replace: bool
    transition_tables: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


class CreateEventTrigger(NamedTuple):
    name: str
    function: Name
    event: str
    tags: tuple[str, ...]


class EnableEventTrigger(NamedTuple):
    name: str
    when: str


class DefineRole(NamedTuple):
    """CREATE or ALTER ROLE. None leaves an attribute as it is. An empty name stands for CURRENT_USER."""

    name: str
    is_new: bool
    superuser: bool | None
    bypasses_row_security: bool | None
    inherits: bool | None
    member_of: tuple[str, ...]
    members: tuple[str, ...]


class GrantRole(NamedTuple):
    """GRANT or REVOKE of roles. `inherits` is whether the members now have their privileges; None leaves it to each."""

    roles: tuple[str, ...]
    members: tuple[str, ...]
    inherits: bool | None


class ReassignOwned(NamedTuple):
    roles: tuple[str, ...]
    new_role: str


class CreateRule(NamedTuple):
    name: str
    table: Name
    event: str
    instead: bool
    condition: "Expression | None"
    actions: tuple[Query | Modify, ...]
    replace: bool


class DefinePolicy(NamedTuple):
    """CREATE POLICY, or without a `command`, ALTER POLICY."""

    name: str
    table: Name
    command: str
    using: "Expression | None"
    check: "Expression | None"


class CreateSchema(NamedTuple):
    name: str
    if_not_exists: bool
    elements: "tuple[Node, ...]"


class CreateExtension(NamedTuple):
    name: str
    schema: str
    if_not_exists: bool
    cascade: bool


class ExtensionMember(NamedTuple):
    extension: str
    member: ObjectRef
    add: bool


class DefineHandler(NamedTuple):
    """A foreign-data wrapper or a table access method, with the function that implements it."""

    kind: Literal["wrapper", "access method"]
    name: str
    handler: Name


class DefineServer(NamedTuple):
    """CREATE SERVER, or without a `wrapper`, ALTER SERVER."""

    name: str
    wrapper: str
    options: Options
    if_not_exists: bool


class Published(NamedTuple):
    """A member of a publication: a `table`, or else the tables of a `schema`, which is empty for CURRENT_SCHEMA."""

    table: Name
    schema: str = ""
    columns: tuple[str, ...] | None = None
    filtered: bool = False
    only: bool = False


class DefinePublication(NamedTuple):
    name: str
    action: Literal["create", "add", "set", "drop"]
    members: tuple[Published, ...]
    all_tables: bool
    options: Options


class DropOrRenamePublications(NamedTuple):
    """DROP PUBLICATION, or with a `new_name`, RENAME."""

    names: tuple[str, ...]
    new_name: str = ""


class Drop(NamedTuple):
    objects: tuple[ObjectRef, ...]
    if_exists: bool
    cascade: bool


class Rename(NamedTuple):
    """RENAME, or with `to_schema`, SET SCHEMA."""

    object: ObjectRef
    new_name: str
    to_schema: bool
    if_exists: bool


class SetDefault(NamedTuple):
    """ALTER DATABASE or ROLE ... SET: a setting for later sessions."""

    database: str
    setting: Set


class CreateDatabase(NamedTuple):
    name: str
    template: str


class Transaction(NamedTuple):
    action: Literal[
        "begin",
        "commit",
        "rollback",
        "savepoint",
        "release",
        "rollback to",
        "prepare",
        "commit prepared",
        "rollback prepared",
    ]
    name: str = ""
    chain: bool = False


class Discard(NamedTuple):
    settings_too: bool


class Copy(NamedTuple):
    table: TableRef
    columns: tuple[str, ...] | None
    default_option: bool
    where: "Expression | None"
    freeze: bool = False


class Refresh(NamedTuple):
    view: TableRef
    with_data: bool
    concurrently: bool


class Truncate(NamedTuple):
    tables: tuple[Name, ...]
    only: tuple[Name, ...] = ()
    cascades: bool = False


class Prepare(NamedTuple):
    name: str
    types: tuple[TypeName, ...]
    statement: "Node"


class Deallocate(NamedTuple):
    name: str


class Do(NamedTuple):
    body: Body


class CallProcedure(NamedTuple):
    call: Call


class Unmodelled(NamedTuple):
    """A statement whose effect on tables depends on what the analyzer does not track."""

    what: str


class Irrelevant(NamedTuple):
    """A statement that changes nothing that a rule reads."""

    what: str


Node: TypeAlias = (
    Query
    | Modify
    | Copy
    | Refresh
    | Truncate
    | Prepare
    | Execute
    | Deallocate
    | Do
    | CallProcedure
    | CreateTable
    | CreateAs
    | CreateView
    | CreateSequence
    | AlterSequence
    | CreateIndex
    | DropOrRenameIndexes
    | DefineCollation
    | AlterTable
    | MoveAll
    | CreateFunction
    | AlterFunction
    | CreateOperator
    | CreateCast
    | CreateType
    | CreateDomain
    | AlterDomain
    | CreateTrigger
    | CreateEventTrigger
    | EnableEventTrigger
    | DefineRole
    | GrantRole
    | ReassignOwned
    | AlterAccess
    | CreateRule
    | DefinePolicy
    | CreateSchema
    | CreateExtension
    | ExtensionMember
    | DefineHandler
    | DefineServer
    | DefinePublication
    | DropOrRenamePublications
    | CreateDatabase
    | Drop
    | Rename
    | Set
    | SetDefault
    | Transaction
    | Discard
    | Unmodelled
    | Irrelevant
)
