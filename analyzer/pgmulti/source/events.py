"""What reading a script gives, besides statements."""

from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.source.reading.limits import LimitExceeded
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location


class Unreadable(NamedTuple):
    """A fault in the input. It is none for a version of psql before `since`."""

    message: str
    at: Location
    advice: str
    since: int = 0


class Unfollowable(NamedTuple):
    """SQL runs here that is not in the input. `text` is whatever hints at it; None means that it could be anything."""

    message: str
    at: Location
    text: str | None = None
    advice: str = ""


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
    """`is_on` is None where the value is not known."""

    is_on: bool | None
    at: Location


class GroupStart(NamedTuple):
    """The statements up to the next GroupEnd are one query (`\\;`), or a pipeline's between two syncs."""

    is_pipeline: bool


class GroupEnd(NamedTuple):
    pass


class MaybeStart(NamedTuple):
    """The statements up to the matching MaybeEnd run only under a condition that is not known."""

    at: Location


class MaybeEnd(NamedTuple):
    pass


TransactionEvent = OnErrorStop | OnErrorRollback | Autocommit | GroupStart | GroupEnd
Event = Statement | Unreadable | Unfollowable | Generated | Connect | TransactionEvent | MaybeStart | MaybeEnd


def limit_events(error: LimitExceeded, at: Location, consequence: str) -> Iterator[Event]:
    yield Unreadable(f"{error}, so {consequence}", at, error.advice)
    yield Unfollowable(str(error), at, advice=error.advice)


def missing_sql_events(cause: Unreadable, what: str = "the rest of the file") -> Iterator[Event]:
    yield cause
    yield Unfollowable(f"{what} is missing", cause.at)
