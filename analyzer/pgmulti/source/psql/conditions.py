"""psql's `\\if` blocks."""

from collections.abc import Iterator

from pgmulti.source.events import MaybeEnd, MaybeStart
from pgmulti_rules.facts import Location


def parse_boolean(text: str) -> bool | None:
    """A Boolean as psql and the server read it: any unambiguous prefix. None if it is invalid."""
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
        self.tests_unset = False
        self.runs: bool | None = False


class Conditions:
    """Tracks whether the current branch runs: True, False, or None where that is not known."""

    def __init__(self, in_doubt: bool) -> None:
        self.has_quit = False
        self._blocks: list[_Block] = []
        self._included_in_doubt = in_doubt
        self._may_have_quit: Location | None = None
        self._rest_in_doubt = False

    @property
    def skipping(self) -> bool:
        return bool(self._blocks) and self._blocks[-1].runs is False

    @property
    def in_doubt(self) -> bool:
        return self._included_in_doubt or any(block.runs is None for block in self._blocks)

    def quit(self, at: Location) -> None:
        """Handle `\\quit`. It is ignored if a missing variable caused it, since a real run would have that variable."""
        if any(block.runs is None for block in self._blocks):
            self._may_have_quit = at
        elif not any(block.tests_unset for block in self._blocks):
            self.has_quit = True

    def step(
        self, command: str, condition: bool | None, tests_unset: bool, at: Location
    ) -> Iterator[MaybeStart | MaybeEnd]:
        if command == "if":
            self._blocks.append(_Block(settled=self.skipping))
        if not self._blocks:
            return
        block = self._blocks[-1]
        block.tests_unset |= tests_unset
        condition = command == "else" or condition
        if block.runs is None:
            yield MaybeEnd()
        if command == "endif":
            self._blocks.pop()
            if self._may_have_quit and not (self._blocks or self._rest_in_doubt):
                self._rest_in_doubt = True
                yield MaybeStart(self._may_have_quit)
        elif block.settled or condition is False:
            block.runs = False
        else:
            block.settled = condition is True
            block.in_doubt |= condition is None
            block.runs = None if block.in_doubt else True
            if block.in_doubt:
                yield MaybeStart(at)

    def close(self) -> list[MaybeEnd]:
        return [MaybeEnd()] * (sum(block.runs is None for block in self._blocks) + self._rest_in_doubt)
