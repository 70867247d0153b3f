"""psql's `\\if` blocks."""

from collections.abc import Iterator

from pgmulti.source.events import MaybeEnd, MaybeStart
from pgmulti_rules.facts import Location


def parse_boolean(text: str) -> bool | None:
    """The spellings that psql and the server take: any unambiguous prefix."""
    word = text.strip().lower()
    if word in ("1", "on") or (word and ("true".startswith(word) or "yes".startswith(word))):
        return True
    if word in ("0", "of", "off") or (word and ("false".startswith(word) or "no".startswith(word))):
        return False
    return None


class _Block:
    def __init__(self, settled: bool) -> None:
        self.settled = settled
        self.in_doubt = False
        self.runs: bool | None = False


class Conditions:
    """Tracks whether the current branch runs: True, False, or None where that is not known."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []

    @property
    def skipping(self) -> bool:
        return bool(self._blocks) and self._blocks[-1].runs is False

    @property
    def in_doubt(self) -> bool:
        return any(block.runs is None for block in self._blocks)

    def step(self, command: str, condition: bool | None, at: Location) -> Iterator[MaybeStart | MaybeEnd]:
        if command == "if":
            self._blocks.append(_Block(settled=self.skipping))
        if not self._blocks:
            return
        block = self._blocks[-1]
        if block.runs is None:
            yield MaybeEnd()
        if command == "endif":
            self._blocks.pop()
        elif block.settled or condition is False:
            block.runs = False
        else:
            block.settled = condition is True
            block.in_doubt |= condition is None
            block.runs = None if block.in_doubt else True
            if block.in_doubt:
                yield MaybeStart(at)

    def close(self) -> Iterator[MaybeEnd]:
        while self._blocks:
            if self._blocks.pop().runs is None:
                yield MaybeEnd()
