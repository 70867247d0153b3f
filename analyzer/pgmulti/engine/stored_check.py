"""`check`'s observer, with the means to keep its results in a checkpoint and to take them from one."""

from typing import NamedTuple

from pgmulti.engine.check import Check, Filter
from pgmulti.engine.repeats import Repeats
from pgmulti.engine.results import Diagnostic, Write
from pgmulti.engine.run import Run
from pgmulti.engine.script_check import Sink
from pgmulti_rules.facts import Location

# Past this much text in a run, nothing more is kept, so that a dump's INSERTs cost no memory.
_MOST_KEPT_CHARACTERS = 1_000_000
_CHARACTERS_PER_RECORD = 50  # Counted for each write or finding, besides its line.


class _Results(NamedTuple):
    """What some scripts gave. It holds only while the filter gives the same `answers`."""

    answers: dict[tuple[str, str], bool]
    writes: list[tuple[Write, Location]]
    repeated: list[Diagnostic]
    diagnostics: list[Diagnostic]
    pending: list[Diagnostic]
    is_past_schema: bool


class StoredCheck(Check):
    """A `Check` that also notes all that it asks of its filter and hands to its sink."""

    def __init__(self, run: Run, sink: Sink, is_shown: Filter | None, isolate: bool) -> None:
        self._given_sink, self._given_filter = sink, is_shown
        self._answers: dict[tuple[str, str], bool] = {}
        self._handed: list[tuple[Write, Location]] = []
        self._repeated: list[Diagnostic] = []
        self._kept_characters = self._diagnostics_taken = 0
        repeats = sink.repeats and _NotedRepeats(sink.repeats, self)
        super().__init__(run, Sink(self._hand_on, sink.with_wal, repeats), is_shown and self._ask, isolate)
        self.results_kind = f"check {sink.with_wal} {sink.repeats is None} {is_shown is None}"

    def take_results(self) -> _Results | None:
        new, self._diagnostics_taken = self.diagnostics[self._diagnostics_taken :], len(self.diagnostics)
        results = _Results(self._answers, self._handed, self._repeated, new, [*self._pending], self._is_past_schema)
        self._answers, self._handed, self._repeated = {}, [], []
        return results if self._kept_characters <= _MOST_KEPT_CHARACTERS else None

    def restore_results(self, results: _Results) -> bool:
        sink, is_shown = self._given_sink, self._given_filter
        if is_shown and any(is_shown(*paths) != answer for paths, answer in results.answers.items()):
            return False
        for write, at in results.writes:
            sink.on_write(write, at)
        for diagnostic in results.repeated:
            assert sink.repeats
            sink.repeats.takes(diagnostic)
        self._kept_characters += sum(_size(at) for _, at in results.writes)
        self.diagnostics += results.diagnostics
        self._diagnostics_taken = len(self.diagnostics)
        self._pending, self._is_past_schema = results.pending, results.is_past_schema
        return True

    def note_repeated(self, diagnostic: Diagnostic) -> None:
        self._kept_characters += _size(diagnostic.location)
        if self._kept_characters <= _MOST_KEPT_CHARACTERS:
            self._repeated.append(diagnostic)

    def _ask(self, script: str, path: str) -> bool:
        assert self._given_filter
        answer = self._answers[script, path] = self._given_filter(script, path)
        return answer

    def _hand_on(self, write: Write, at: Location) -> object:
        self._kept_characters += _size(at)
        if self._kept_characters <= _MOST_KEPT_CHARACTERS:
            self._handed.append((write, at))
        return self._given_sink.on_write(write, at)


def _size(at: Location) -> int:
    return _CHARACTERS_PER_RECORD + len(at.source_line)


class _NotedRepeats(Repeats):
    def __init__(self, repeats: Repeats, check: StoredCheck) -> None:
        self._repeats, self._check = repeats, check

    def takes(self, diagnostic: Diagnostic) -> bool:
        self._check.note_repeated(diagnostic)
        return self._repeats.takes(diagnostic)
