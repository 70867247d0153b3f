"""One history's checkpoints on disk.

A checkpoint covers a stretch of scripts. The stretches halve towards the end of the history, where files change most
often: they are few, and a change costs at most twice the scripts from it to the end.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pgmulti.catalog.store import Catalog, Diff
from pgmulti.engine.cache import digests, folder, plain_data
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.source.reading.files import LOOKING_AT


class Stretch(NamedTuple):
    """What some scripts, up to `end`, did to the catalog, and the results that a command took from them.

    It holds while `scripts` is their digest, and `files` has those of the other files that they read or looked for.
    """

    end: int
    scripts: str
    files: dict[str, str | None]
    changes: Diff
    last_id: int
    results: Any


class _Batch(NamedTuple):
    """One run's stretches, of which the first `valid` count. In one pickle, they share what did not change."""

    valid: int
    stretches: bytes


class StoredHistory:
    """Gives the stretches that still hold, and stores those that run after them. `purpose` names the results' kind."""

    def __init__(self, scripts: Sequence[Script], options: Options, purpose: str) -> None:
        self._scripts = scripts
        self._digests = list(itertools.takewhile(bool, map(digests.of_script, scripts)))
        self._key = digests.digest(digests.of_options(options), purpose, self._digests[:1])
        self._kept: list[_Batch] = []
        self._new: list[Stretch] = []
        self._ends: set[int] = set()
        self._files: dict[str, str | None] = {}
        self._before: Diff = {}
        self._restored = self._end = 0

    def restore(self, accepts: Callable[[Any], bool] = lambda results: True) -> list[Stretch]:
        """The stretches that need not run again. Each one's results are offered to `accepts`, in order."""
        stretches = []
        for batch, stretch in self._unchanged():
            if not accepts(stretch.results):
                break
            if batch.valid > 1:
                self._kept.pop()
            self._kept.append(batch)
            stretches.append(stretch)
            self._end = stretch.end
        self._restored, count = self._end, len(self._digests)
        schema = sum(1 for _ in itertools.takewhile(lambda script: script.is_schema, self._scripts))
        ends = (count, min(schema, count), *(count - (1 << power) for power in range(count.bit_length())))
        self._ends = {end for end in ends if end > self._restored}
        return stretches

    @contextlib.contextmanager
    def running(self, position: int, catalog: Catalog, take_results: Callable[[], Any] = tuple) -> Iterator[None]:
        """Wraps the run of each script that follows. `take_results` gives None for results that cannot be kept."""
        if not self._ends:
            yield
            return
        if position == self._restored:
            self._before = catalog.contents()
        own = self._scripts[position].source.path

        def note(path: str) -> None:
            if path != own and path not in self._files:
                self._files[path] = digests.of_file(path)

        token = LOOKING_AT.set(note)
        try:
            yield
        finally:
            LOOKING_AT.reset(token)
        if position + 1 in self._ends:
            self._ends.remove(position + 1)
            if not self._close_stretch(position + 1, catalog, take_results()):
                self._ends.clear()
            if not self._ends and self._new:
                self._write()

    def _digest_up_to(self, end: int) -> str:
        return digests.digest(self._digests[self._end : end])

    def _unchanged(self) -> Iterator[tuple[_Batch, Stretch]]:
        """Each stretch that still holds, with its batch cut off after it."""
        content = folder.read(self._key) if self._digests else None
        # Bytes that are no pickle of ours can fail in any way.
        with contextlib.suppress(Exception):
            for valid, pickled in plain_data.loads(content) if content else ():
                for count, stretch in enumerate(plain_data.loads(pickled)[:valid], 1):
                    if stretch.scripts != self._digest_up_to(stretch.end) or not _are_unchanged(stretch.files):
                        return
                    yield _Batch(count, pickled), stretch

    def _close_stretch(self, end: int, catalog: Catalog, results: Any) -> bool:
        files, self._files = self._files, {}
        # A file may have been edited while it was read.
        scripts_now = list(map(digests.of_script, self._scripts[self._end : end]))
        if results is None or scripts_now != self._digests[self._end : end] or not _are_unchanged(files):
            return False
        before, now = self._before, catalog.contents()
        changes: Diff = dict.fromkeys(slot for slot in before if slot not in now)
        changes |= {slot: value for slot, value in now.items() if before.get(slot) is not value}
        self._new.append(Stretch(end, self._digest_up_to(end), files, changes, catalog.last_id, results))
        self._before, self._end = now, end
        return True

    def _write(self) -> None:
        with contextlib.suppress(RecursionError):
            batch = _Batch(len(self._new), plain_data.dumps(self._new))
            folder.write(self._key, plain_data.dumps([*self._kept, batch]))


def _are_unchanged(files: dict[str, str | None]) -> bool:
    return all(known is not None and digests.of_file(path) == known for path, known in files.items())
