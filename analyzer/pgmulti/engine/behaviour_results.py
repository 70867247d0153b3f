"""How a patched server's behaviour differs on the built-in cases: `server` makes these, and `report` shows them."""

from dataclasses import dataclass

from pgmulti.engine.differences import Difference


@dataclass(frozen=True)
class Way:
    """One way in which buffering can change behaviour, and the hazard rule that warns of it.

    `takes` names a symptom that belongs here whichever case shows it. Both servers fail: with `other-error` their
    SQLSTATEs differ, and with `other-context` only the message, detail or context does.
    """

    name: str
    title: str
    why: str
    hazard: str | None = None
    takes: str | None = None


@dataclass(frozen=True, kw_only=True)
class Example:
    """A psql script on which the servers differ. `statement` names the form of its write, such as "COPY"."""

    case: str
    statement: str
    needs_many_rows: bool
    script: str
    difference: Difference


@dataclass(frozen=True)
class Change:
    """The differences that have one cause, with the shortest script first."""

    way: Way
    examples: tuple[Example, ...]


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """The whole result. `scripts_too_new` counts those that one of the two versions cannot run."""

    server_version: str
    against_version: str
    is_same_server: bool
    scripts_run: int
    scripts_too_new: int
    changes: list[Change]

    @property
    def hazards(self) -> set[str]:
        """The ids of the hazard rules that the differences show."""
        return {change.way.hazard for change in self.changes if change.way.hazard}
