"""Counts a finding that a dump repeats for each of its INSERTs, so that their number costs no memory."""

from collections import Counter

from pgmulti.engine.results import Diagnostic

# As many as the text report shows the places of.
KEPT_OF_EACH = 9
# Below this, each finding is kept, which also tells apart those of a file that runs twice.
_KEPT_IN_ALL = 5000


def sameness(diagnostic: Diagnostic) -> tuple[str, str, str]:
    """The key by which the text report shows findings as one."""
    return diagnostic.path, diagnostic.rule, diagnostic.message


class Repeats:
    """The repeated findings. `counts` has those that were left out of the report, by their `sameness`."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self._kept: Counter[tuple[str, str, str]] = Counter()
        self._kept_in_all = 0

    def takes(self, diagnostic: Diagnostic) -> bool:
        """Counts the finding if enough like it are kept. Returns False if the caller has to keep it."""
        if not diagnostic.causes:
            return False
        key = sameness(diagnostic)
        if self._kept_in_all >= _KEPT_IN_ALL and self._kept[key] >= KEPT_OF_EACH:
            self.counts[key] += 1
            return True
        self._kept[key] += 1
        self._kept_in_all += 1
        return False
