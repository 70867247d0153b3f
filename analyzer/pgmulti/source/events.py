"""What reading a script gives, besides statements."""

from __future__ import annotations

from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location
from pgmulti_rules.tuples import NamedTuple


class Unreadable(NamedTuple):
    message: str
    at: Location
    advice: str


class Unfollowable(NamedTuple):
    """SQL runs here that is not in the input. `text` is whatever hints at it; None means that it could be anything."""

    message: str
    at: Location
    text: str | None = None


class Generated(NamedTuple):
    """A query whose result psql runs as SQL (`\\gexec`)."""

    query: Statement


class Connect(NamedTuple):
    database: str | None


class OnErrorStop(NamedTuple):
    stops: bool


class MaybeStart(NamedTuple):
    """The statements up to the matching MaybeEnd run only under a condition that is not known."""

    at: Location


class MaybeEnd(NamedTuple):
    pass


Event = Statement | Unreadable | Unfollowable | Generated | Connect | OnErrorStop | MaybeStart | MaybeEnd
