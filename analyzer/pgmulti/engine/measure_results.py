"""What `probe --measure` gives: `server` makes these, and `report` shows them."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple


class Ratio(NamedTuple):
    """The first server's figure over the second's, across the pairs of runs."""

    median: float
    lowest: float
    highest: float


def _ratio(first: Sequence[float], second: Sequence[float]) -> Ratio | None:
    ratios = [one / other for one, other in zip(first, second, strict=False) if one and other]
    return Ratio(median(ratios), min(ratios), max(ratios)) if ratios else None


class Samples(NamedTuple):
    """One server's runs of a case, each for one statement. `wal_bytes` is empty if no WAL could be read."""

    seconds: tuple[float, ...]
    wal_bytes: tuple[float, ...]
    is_batched: bool


class MeasuredCase(NamedTuple):
    """A statement that writes `rows` rows of `columns` integers, on both servers."""

    operation: str
    columns: int
    rows: int
    server: Samples
    against: Samples

    @property
    def wal_ratio(self) -> Ratio | None:
        return _ratio(self.server.wal_bytes, self.against.wal_bytes)

    @property
    def time_ratio(self) -> Ratio | None:
        return _ratio(self.server.seconds, self.against.seconds)


class Measurement(NamedTuple):
    """The whole result. `never_batched` are the operations that were left out because neither server batches them."""

    server_version: str
    against_version: str
    rounds: int
    cases: tuple[MeasuredCase, ...]
    never_batched: tuple[str, ...]
    warnings: tuple[str, ...]
