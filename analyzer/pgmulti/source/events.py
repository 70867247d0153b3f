"""The events that reading a script yields, besides its statements."""

from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.source.changelog_events import Condition, NamedTables
from pgmulti.source.reading.limits import LimitExceeded
from pgmulti.source.statement import Edit, Statement
from pgmulti_rules.facts import Location


class Unreadable(NamedTuple):
    """An error in the input. With `since`, it is one only from that version of psql on."""

    message: str
    at: Location
    advice: str
    since: int = 0


class Unfollowable(NamedTuple):
    """SQL that runs here but is not in the input. `text` hints at what it touches; None means anything.

    A changelog's declarative change has `tables` instead.
    """

    message: str
    at: Location
    text: str | None = None
    advice: str = ""
    tables: NamedTables | None = None


class Skipped(NamedTuple):
    """SQL that the migration tool passes over, though its author may think that it runs."""

    message: str
    at: Location


class Generated(NamedTuple):
    """A query whose result psql runs as SQL (`\\gexec`)."""

    query: Statement


class Connect(NamedTuple):
    database: str | None


class OnErrorStop(NamedTuple):
    stops: bool


class OnErrorRollback(NamedTuple):
    is_on: bool


class Autocommit(NamedTuple):
    """`\\set AUTOCOMMIT`. `is_on` is None if the value is unknown."""

    is_on: bool | None
    at: Location


class GroupStart(NamedTuple):
    """The start of statements that share a transaction: one query with `\\;`, or a pipeline up to its next sync."""

    is_pipeline: bool


class GroupEnd(NamedTuple):
    """The end of the statements that GroupStart began."""


class MaybeStart(NamedTuple):
    """The start of statements, up to the matching MaybeEnd, that run only under a condition.

    The catalog may decide a `condition`. Without one, it is unknown.
    """

    at: Location
    condition: Condition = None


class MaybeEnd(NamedTuple):
    """The end of the statements that MaybeStart began."""


class MigrationStart(NamedTuple):
    """The end of one migration and the start of the next, which belongs to the file at `path`.

    `is_transaction` is as in ToolTransaction. None leaves transactions to the script's own BEGIN and COMMIT. If the
    migration's SQL is spread over `files`, each finding belongs to the file of its statement.
    """

    path: str
    is_transaction: bool | None = None
    files: tuple[str, ...] = ()


class ToolTransaction(NamedTuple):
    """The migration tool commits the transaction that it began, if any, and with `begins`, starts another.

    With `before`, it does so only on a server older than that version.
    """

    begins: bool
    before: int | None = None

    def applies_to(self, server: int) -> bool:
        return self.before is None or server < self.before


class Guarded(NamedTuple):
    """A statement that runs unless the tool's history table lists `migration`. `holds` makes that test true.

    With `is_last`, it adds the migration to that table. `history` names the table if the script has all migrations.
    """

    query: Statement
    holds: Edit
    migration: str
    is_last: bool
    history: str


MigrationEvent = MigrationStart | ToolTransaction
TransactionEvent = OnErrorStop | OnErrorRollback | Autocommit | GroupStart | GroupEnd
ControlEvent = Connect | TransactionEvent | MigrationEvent | MaybeStart | MaybeEnd
Event = Statement | Unreadable | Unfollowable | Skipped | Generated | Guarded | ControlEvent


def limit_events(error: LimitExceeded, at: Location, consequence: str) -> Iterator[Event]:
    yield Unreadable(f"{error}, so {consequence}", at, error.advice)
    yield Unfollowable(str(error), at, advice=error.advice)


def missing_sql_events(cause: Unreadable, what: str = "the rest of the file") -> Iterator[Event]:
    yield cause
    yield Unfollowable(f"{what} is missing", cause.at)
