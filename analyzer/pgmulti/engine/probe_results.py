"""What `probe` learns of a server's batching: `server` makes these, and `report` shows them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pgmulti.engine.behaviour_results import Behaviour
from pgmulti.engine.results import Verdict
from pgmulti.engine.subscriber_results import SubscriberProbe
from pgmulti_rules.facts import Operation
from pgmulti_rules.profile import Gate, Profile


class Case(NamedTuple):
    """One small write. `data` is the input of a COPY, and `stores` are the tables that get the rows."""

    operation: Operation
    name: str
    setup: str
    statement: str
    data: str = ""
    since: int = 10
    stores: tuple[str, ...] = ("t",)
    is_foreign: bool = False

    @property
    def script(self) -> str:
        """The case as psql would run it."""
        rows = f"{self.data}\\.\n" if self.data else ""
        return f"{self.setup}\n{self.statement};\n{rows}".lstrip()


class Failure(NamedTuple):
    """A case that gave no verdict. It is "skipped" if it could not be set up or seen; otherwise its write failed."""

    case: Case
    kind: Literal["skipped", "error", "crash"]
    message: str


class Observations(NamedTuple):
    """What a server did with the cases. `verdicts` are by table, and `reloptions` are the patches' that it accepts."""

    server_version: str
    major: int
    reloptions: tuple[str, ...]
    verdicts: Mapping[Case, Mapping[str, Verdict]]
    failures: tuple[Failure, ...] = ()


class Misfit(NamedTuple):
    """Behaviour that no gate can express: the best profile still gives this table another verdict than the server."""

    case: Case
    table: str
    observed: Verdict
    predicted: Verdict


class Fit(NamedTuple):
    """The gates that explain a server best. `undecided` are the cases to which they give the verdict unknown."""

    base: Profile
    gates: Mapping[Operation, tuple[Gate, ...]]
    misfits: tuple[Misfit, ...]
    undecided: tuple[Misfit, ...]


class Probe(NamedTuple):
    """The whole result of `probe`. `profile` is TOML, and `version_note` is set if no release has this version."""

    observations: Observations
    fit: Fit
    subscriber: SubscriberProbe
    profile: str
    version_note: str = ""
    behaviour: Behaviour | None = None  # Set if there was a second server.

    @property
    def broken(self) -> list[Failure]:
        """The cases whose write failed, although every release accepts it."""
        return [failure for failure in self.observations.failures if failure.kind != "skipped"]

    @property
    def has_findings(self) -> bool:
        changes = self.behaviour and self.behaviour.changes
        return bool(changes or self.broken or self.fit.misfits or self.subscriber.faults or self.subscriber.unexpressed)
