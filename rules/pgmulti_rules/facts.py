"""What a rule may know about a write. There is no parse tree, catalog or version number here."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Operation = Literal[
    "copy", "insert", "merge", "create-table-as", "create-matview", "refresh-matview", "rewrite", "table-sync", "apply"
]
TableKind = Literal["table", "partitioned", "foreign", "view", "matview", "unseen"]
# Whether the code behind a blocker reads the table: it does, it does not, or that cannot be told.
Necessity = Literal["needed", "cautious", "unknown"]
Timing = Literal["BEFORE", "AFTER", "INSTEAD OF"]


class Location(NamedTuple):
    """A stretch of a file. Lines and columns start at 1 and count characters; `end_column` is one past the end."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    source_line: str


class Unknown(NamedTuple):
    """Something that the answer depends on and the input does not settle."""

    rule: str
    message: str
    advice: str = ""
    at: Location | None = None
    # The statement behind it may have meant any of several objects, so none of them is taken to have changed.
    is_one_of_several: bool = False


class Blocker(NamedTuple):
    """Why a gate fails. `label` goes under the cause, `write_label` under the write.

    `code` identifies the function or trigger behind it, or is `HARMLESS` if that never runs while rows are buffered.
    """

    message: str
    at: Location | None = None
    advice: str = ""
    label: str = ""
    write_label: str = ""
    code: str = ""
    sql: str = ""  # Lifts this blocker; the advice says what else it changes.
    change: str = ""  # What `sql` changes, where it is a change to the schema that can run just before the write.


class Advice(NamedTuple):
    """The fields of a `Blocker` that say what to do."""

    text: str
    sql: str = ""
    change: str = ""


HARMLESS = "harmless"


Evidence = Blocker | Unknown


class VolatileCall(NamedTuple):
    """A call that is left after inlining and folding; with a `doubt`, one that may be left or may be volatile."""

    function: str
    is_nextval: bool
    at: Location | None
    inlined_from: str = ""
    doubt: Unknown | None = None
    code: str = ""


class Reader(NamedTuple):
    """Something that runs for each row, and whose function reads the target under a fresh snapshot."""

    what: str
    function: str
    at: Location | None


Calls = Callable[[], tuple[VolatileCall, ...]]


def no_calls() -> tuple[VolatileCall, ...]:
    return ()


class TriggerWork(NamedTuple):
    """What a BEFORE ROW trigger does for an INSERT, and the `columns` that it sets.

    "default" sets them to what their defaults give, "timestamp" to now() where there is no default, and "sets" to other
    values that are not taken from the row. `sql` takes the trigger off the path of an INSERT, and keeps its work.
    """

    kind: Literal[
        "nothing",
        "default",
        "timestamp",
        "sets",
        "derives",
        "validates",
        "changes and validates",
        "refuses",
        "routes",
        "other rows",
        "unknown",
    ]
    columns: tuple[str, ...] = ()
    other_events: tuple[str, ...] = ()
    can_be_generated: bool = False
    depends_on: str = ""  # Another BEFORE ROW trigger, whose order of firing may matter.
    sql: str = ""
    is_transaction: bool = False  # Whether `sql` has its own BEGIN and COMMIT.


class Trigger(NamedTuple):
    """A trigger. `table` is where it was created: for a partition, that may be an ancestor."""

    name: str
    table: str
    timing: Timing
    per_row: bool
    on_insert: bool
    has_new_table: bool
    enabled: bool
    at: Location | None
    doubt: Unknown | None = None
    code: str = ""
    fires_on_replica: bool = False
    work: Callable[[], TriggerWork] = lambda: TriggerWork("unknown")
    is_deferred: Callable[[], bool] = bool  # A constraint trigger that is INITIALLY DEFERRED.


class InternalTrigger(NamedTuple):
    """The row triggers that the server creates to enforce a constraint."""

    constraint: str
    at: Location | None
    doubt: Unknown | None = None


class GeneratedColumn(NamedTuple):
    """A stored generated column; with a `doubt`, one that may be an ordinary column."""

    name: str
    at: Location | None
    doubt: Unknown | None = None


class Default(NamedTuple):
    """A column's default. `calls` are its volatile calls after planning, and `stored_calls` those as written."""

    column: str
    supplied: bool
    domain: str
    calls: Calls
    stored_calls: Calls = no_calls
    is_integer: bool = False
    only_calls: str = ""  # The function, where the default is one bare call.


class Wrapper(NamedTuple):
    """How a foreign table is written. `batch_size` is None for a wrapper other than postgres_fdw."""

    name: str
    server: str
    batch_size: int | None
    has_columns: bool
    at: Location | None
    doubt: Unknown | None = None
    # For a partition: the partitioned table whose policies check each row, or why that is not known.
    checked_by_policies: str | Unknown = ""


class Table(NamedTuple):
    """A relation that a write names, or a partition that receives its rows."""

    name: str
    sql_name: str
    kind: TableKind
    at: Location | None = None
    triggers: tuple[Trigger | Unknown, ...] = ()
    internal_triggers: Callable[[], tuple[InternalTrigger | Unknown, ...]] = tuple
    append_optimized: bool | Unknown = False
    wrapper: Wrapper | None = None
    access_method: str | Unknown = ""  # Empty for heap.
    column_count: int = 0
    absence: Unknown | None = None  # Why a partition may not be there.
    managed_by: str = ""  # The extension that creates its partitions or chunks.
    manager_doubt: Unknown | None = None  # Why it may not have been handed to that extension.
    stored_generated: Callable[[], tuple[GeneratedColumn | Unknown, ...]] = tuple
    has_index: Callable[[], bool] = bool


class Break(NamedTuple):
    """What ends a run of inserts: "commit", "table", "update", "delete", "truncate", "ddl" or "partition"."""

    kind: str
    table: str = ""
    at: Location | None = None


class Run(NamedTuple):
    """Inserts into one table that reach a subscriber with no other message between them; with a `doubt`, maybe not.

    `rows` is the most that it holds, None for no limit. The first `alone` of them, or with None all, are not buffered.
    """

    table: str
    rows: int | None
    is_exact: bool
    statements: int
    at: Location
    end_line: int
    ended_by: Break
    doubt: Unknown | None = None
    alone: int | None = 0


class Subscriber(NamedTuple):
    """A subscriber's pglogical settings, with their defaults."""

    batch_inserts: bool = True
    conflict_resolution: str = "apply_remote"


class Write(NamedTuple):
    """One statement's rows going into one relation.

    `leaves` are a partitioned target's partitions that hold rows, and `more_leaves` says why there may be others.
    With a `doubt`, it is not known what the statement writes, or whether it writes at all.
    """

    operation: Operation
    target: Table
    leaves: tuple[Table, ...] = ()
    more_leaves: Unknown | None = None
    doubt: Unknown | None = None
    defaults: tuple[Default | Unknown, ...] = ()
    default_option: bool = False
    where_calls: Calls = no_calls
    query_calls: Calls = no_calls
    returning: bool = False
    on_conflict: bool = False
    checked_view: str = ""
    single_row: bool = False
    rewrite_causes: tuple[str, ...] = ()
    output_calls: Calls = no_calls
    from_values: bool = False
    from_execute: bool = False
    omits_columns: bool = False
    runs: tuple[Run, ...] = ()
    subscriber: Subscriber = Subscriber()
    # The signature of a volatile function whose body shows it to be stable; else empty.
    stable_signature: Callable[[str], str] = lambda code: ""
    readers: Callable[[], tuple[Reader, ...]] = tuple
    necessity: Callable[[str], Necessity] = lambda code: "unknown"
    # The text of this COPY with more columns; empty if it cannot be written.
    copy_with: Callable[[tuple[str, ...]], str] = lambda columns: ""
    wants_advice: bool = True  # If not, only the verdict and its causes are read. Advice can take long to work out.
    is_audit: bool = False  # It stands for any load of the table, and is no statement of the input.
    # What the WAL figures rest on. `supplied` is None for all columns, and `nulls` are given NULL in every row.
    target_id: str = ""
    rows: int | None = None
    supplied: frozenset[str] | None = None
    nulls: frozenset[str] = frozenset()
    under_explain: bool = False  # EXPLAIN ANALYZE runs the statement.
    blocked_by: tuple[str, ...] = ()  # The gates that failed; set only for a hazard of the fallback.
