"""The objects in the catalog: schemas, relations, functions and so on, as immutable values.

They refer to each other by id, as the server's do by OID. `owner` is not a role, but the container in which the name is
unique: a schema, a table or a database. An object with a `doubt` may have been changed or dropped.
"""

from typing import Literal, NamedTuple, get_args

from pgmulti.catalog.bound import BoundQuery, Id, Modifiers, Stored
from pgmulti.source.statement import Origin
from pgmulti.syntax import statements
from pgmulti.syntax.expressions import Modify
from pgmulti_rules.facts import Timing, Unknown

PG_CATALOG = "pg_catalog"
UNKNOWN_LITERAL = "unknown"
USER_MARK = "#"
SYSTEM_COLUMNS = ("ctid", "xmin", "cmin", "xmax", "cmax", "tableoid")
# The options of postgres_fdw that decide what becomes of a write.
FOREIGN_OPTIONS = ("batch_size", "updatable")
Volatility = Literal["immutable", "stable", "volatile"]
Context = Literal["implicit", "assignment", "explicit"]
# What a relation may have more of, or otherwise, than the catalog says.
Aspect = Literal[
    "insert triggers", "other triggers", "columns", "constraints", "children", "rules", "storage", "manager"
]
RelationKind = Literal["table", "partitioned", "foreign", "view", "matview", "sequence", "composite", "unseen"]
Options = tuple[tuple[str, str], ...]


def is_user_object(object_id: Id) -> bool:
    return object_id[:1] == USER_MARK


class Database(NamedTuple):
    id: Id
    owner: Id
    name: str


class Schema(NamedTuple):
    id: Id
    owner: Id
    name: str


class Column(NamedTuple):
    """A table's column. With `generated`, `default` is the generation expression.

    `type` starts with `?` if the input never defines the type. `doubt` says why the type may be another.
    """

    id: Id
    name: str
    type: Id
    modifiers: Modifiers = ()
    default: Stored | None = None
    generated: str = ""
    identity: bool = False
    is_local: bool = True
    origin: Origin | None = None
    doubt: Unknown | None = None
    average_width: int | None = None
    not_null: bool = False


class Index(NamedTuple):
    """An index. A key is a column's id, or empty for an expression. Expressions and the predicate use `reads`."""

    name: str
    method: str
    keys: tuple[Id, ...]
    included: tuple[Id, ...]
    reads: tuple[Id, ...]
    descending: tuple[bool, ...]
    unique: bool
    is_partial: bool
    fillfactor: int

    @property
    def shape(self) -> object:
        """What a partition's index must share with its parent's to be attached to it."""
        return self.method, self.keys, self.included, self.reads, self.unique, self.is_partial

    def on(self, ids: dict[Id, Id]) -> "Index":
        """The same index on other columns."""
        keys, included, reads = (
            tuple([ids.get(each, each) for each in part]) for part in (self.keys, self.included, self.reads)
        )
        return self._replace(keys=keys, included=included, reads=reads)


class Constraint(NamedTuple):
    """A table's or a domain's constraint. `uses` has its columns, and a foreign key's referenced table and columns."""

    name: str
    kind: str
    uses: frozenset[Id] = frozenset()
    check: Stored | None = None
    references: Id = ""
    deferrable: bool = False
    enforced: bool = True
    inheritable: bool = True
    origin: Origin | None = None
    doubt: Unknown | None = None
    backing_index: Index | None = None


class Relation(NamedTuple):
    """A row of pg_class, with its columns and constraints.

    The kind "unseen" is for a relation that the input alters but never creates. A gap says that one aspect, such as the
    list of columns, may be incomplete or wrong, while the rest is certain.
    """

    id: Id
    owner: Id
    name: str
    kind: RelationKind
    origin: Origin | None = None
    columns: tuple[Column, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    parents: tuple[Id, ...] = ()
    is_partition: bool = False
    persistence: str = "permanent"
    drop_on_commit: bool = False
    options: Options = ()
    access_method: Id = ""
    server: Id = ""
    foreign_options: Options = ()
    of_type: Id = ""
    query: BoundQuery | None = None
    query_uses: frozenset[Id] = frozenset()
    owned_by: Id = ""
    row_security: bool = False
    rows: float | None = None
    gaps: tuple[tuple[Aspect, Unknown], ...] = ()
    extension: Id = ""
    doubt: Unknown | None = None
    has_dropped_columns: bool = False
    tablespace: str = ""  # Empty for the database's default.
    forces_row_security: bool = False
    # Empty for the role that logs in to run the scripts, and None where it is not known.
    owning_role: str | None = ""
    # The extension that creates the table's partitions or chunks, by name: "timescaledb" marks a hypertable.
    managed_by: str = ""

    def column(self, name: str) -> Column | None:
        for column in self.columns:
            if column.name == name:
                return column
        return None

    def constraint(self, name: str) -> Constraint | None:
        return next((each for each in self.constraints if each.name == name), None)

    def gap(self, aspect: Aspect) -> Unknown | None:
        """Why this aspect of the relation may be incomplete or wrong."""
        if self.doubt or not self.gaps:
            return self.doubt
        return next((cause for other, cause in self.gaps if other == aspect), None)

    def with_gap(self, aspect: Aspect, cause: Unknown) -> "Relation":
        return self if self.gap(aspect) else self._replace(gaps=(*self.gaps, (aspect, cause)))

    def with_column(self, column: Column) -> "Relation":
        columns = [*self.columns, column]
        for position, other in enumerate(self.columns):
            if other.id == column.id:
                columns[position] = columns.pop()
        return self._replace(columns=tuple(columns))


class Trigger(NamedTuple):
    """A trigger. The clones that partitions get of their ancestors' row triggers are derived, not stored."""

    id: Id
    owner: Id
    name: str
    timing: Timing
    events: frozenset[str]
    per_row: bool
    has_new_table: bool
    function: Id
    uses: frozenset[Id]
    origin: Origin
    transition_tables: tuple[str, ...] = ()
    # None where it is not certain what the trigger calls.
    arguments: tuple[str, ...] | None = None
    enabled: str = "origin"
    doubt: Unknown | None = None
    # Set on a copy that is stored after all, because its original has been replaced by a statement trigger.
    copy_of: Id = ""


class RewriteRule(NamedTuple):
    """A rule. `actions` pairs each action that changes rows with its target's id, empty if that is undefined."""

    id: Id
    owner: Id
    name: str
    event: str
    instead: bool
    conditional: bool
    actions: tuple[tuple[Modify, Id, BoundQuery], ...]
    uses: frozenset[Id]
    origin: Origin
    enabled: str = "origin"
    doubt: Unknown | None = None


class Policy(NamedTuple):
    id: Id
    owner: Id
    name: str
    command: str
    using: Stored | None
    check: Stored | None
    origin: Origin
    doubt: Unknown | None = None


class Parameter(NamedTuple):
    name: str
    type: Id
    default: Stored | None = None


class Function(NamedTuple):
    """A function, procedure or aggregate. `parameters` are its inputs.

    A BEGIN ATOMIC or RETURN body is `bound` at creation. A quoted body is bound each time it is used.
    """

    id: Id
    owner: Id
    name: str
    parameters: tuple[Parameter, ...]
    result: Id
    volatility: Volatility
    kind: str = "function"
    strict: bool = False
    returns_set: bool = False
    variadic: bool = False
    cost: float = 1
    outputs: tuple[Parameter, ...] = ()
    security_definer: bool = False
    settings: Options = ()
    definition: statements.CreateFunction | None = None
    bound: tuple[BoundQuery, ...] | None = None
    uses: frozenset[Id] = frozenset()
    origin: Origin | None = None
    extension: Id = ""
    doubt: Unknown | None = None

    @property
    def types(self) -> tuple[Id, ...]:
        return tuple([parameter.type for parameter in self.parameters])


class Operator(NamedTuple):
    id: Id
    owner: Id
    name: str
    types: tuple[Id, ...]
    function: Id
    extension: Id = ""
    doubt: Unknown | None = None


class Cast(NamedTuple):
    """A cast, named by `cast_name`. With neither `function` nor `through_text`, it is binary-coercible."""

    id: Id
    owner: Id
    name: str
    types: tuple[Id, Id]
    context: Context
    function: Id = ""
    through_text: bool = False
    extension: Id = ""
    doubt: Unknown | None = None


def cast_name(source: Id, target: Id) -> str:
    return f"{source}>{target}"


class Type(NamedTuple):
    """A data type. An array's id is its element's with `[]`, and a relation's id is also its row type's.

    `base` is a domain's base type, an array's element, a range's subtype or a multirange's range.
    """

    id: Id
    owner: Id
    name: str
    kind: Literal["base", "domain", "enum", "range", "multirange", "pseudo", "array", "composite"]
    category: str
    preferred: bool = False
    base: Id = ""
    length: int = -1
    alignment: int = 4
    modifiers: Modifiers = ()
    default: Stored | None = None
    constraints: tuple[Constraint, ...] = ()
    io_functions: tuple[Id, ...] = ()
    origin: Origin | None = None
    extension: Id = ""
    doubt: Unknown | None = None
    subtype_diff: Id = ""


class Extension(NamedTuple):
    id: Id
    owner: Id
    name: str
    schema: Id
    requires: tuple[Id, ...] = ()


class Handler(NamedTuple):
    """A foreign-data wrapper or a table access method; `function` is the name of the C function behind it."""

    id: Id
    owner: Id
    name: str
    function: str
    extension: Id = ""


class Server(NamedTuple):
    id: Id
    owner: Id
    name: str
    wrapper: Id
    options: Options
    origin: Origin | None
    doubt: Unknown | None = None


class EventTrigger(NamedTuple):
    """An event trigger. Without `tags` it fires for every command. `function` is empty if that is undefined."""

    id: Id
    owner: Id
    name: str
    function: Id
    event: str = "ddl_command_end"
    tags: tuple[str, ...] = ()
    enabled: str = "origin"


class Role(NamedTuple):
    """A role. `inherits_from` names the roles whose privileges it has without SET ROLE."""

    id: Id
    owner: Id
    name: str
    superuser: bool = False
    bypasses_row_security: bool = False
    inherits: bool = True
    inherits_from: frozenset[str] = frozenset()


class PublicationMember(NamedTuple):
    """A published table, or if `table` is empty, a schema.

    `subject` is its id; the names are used only if the input does not define it. Likewise, each of `columns` is an id,
    or the name of an undefined column. With `is_excepted`, it is a table that FOR ALL TABLES leaves out.
    """

    subject: Id
    schema: str
    table: str
    origin: Origin
    columns: tuple[str, ...] | None = None
    filtered: bool = False
    is_excepted: bool = False


class Publication(NamedTuple):
    id: Id
    owner: Id
    name: str
    origin: Origin
    all_tables: bool = False
    members: tuple[PublicationMember, ...] = ()
    options: Options = ()
    unread: Unknown | None = None  # Why it is not known which tables it has.


Object = (
    Database
    | Schema
    | Relation
    | Trigger
    | RewriteRule
    | Policy
    | Function
    | Operator
    | Cast
    | Type
    | Extension
    | Handler
    | Server
    | EventTrigger
    | Role
    | Publication
)
KINDS: tuple[type[Object], ...] = get_args(Object)
