"""Where two servers behave differently on the same scripts: `server` makes these, and `report` shows them."""

from dataclasses import dataclass, field
from typing import Literal

from pgmulti_rules.facts import Location

Kind = Literal["rows", "error", "error-context", "crash"]
Row = tuple[str | None, ...]


@dataclass(frozen=True)
class ServerError:
    """An error as the server reported it. `sqlstate` is None if the connection was lost without a report."""

    sqlstate: str | None
    message: str
    detail: str = ""
    context: str = ""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What one server gave for a statement.

    For a difference in rows, `row_count` counts all rows (None if there is no such table), and `rows` has the first
    few that the other server lacks, in the columns that could be compared.
    """

    tag: str = ""
    error: ServerError | None = None
    crashed: bool = False
    row_count: int | None = None
    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A statement after which the servers differ. `table` is set if it is in a table's contents."""

    kind: Kind
    location: Location
    operation: str | None
    sql: str
    table: str | None = None
    server: Answer
    against: Answer


@dataclass
class Differences:
    """The whole result of running scripts on two servers.

    `statements` counts those that were compared, and `accepted` those of them that ran without an error.
    """

    server_version: str
    against_version: str
    is_same_server: bool
    statements: int = 0
    accepted: int = 0
    found: list[Difference] = field(default_factory=list)
