"""A checkpoint after each script of a history, so that only the scripts from the first changed one run again."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pgmulti.catalog.store import Diff
from pgmulti.engine.cache.stored_history import StoredHistory
from pgmulti.engine.project.disk import Disk, Version
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options, is_worth_keeping
from pgmulti.engine.run import Run
from pgmulti.source.reading.files import UNSAVED
from pgmulti.source.reading.limits import BEFORE_READING

# A history that is at most this much longer than an earlier one is replayed from memory, without a look at the disk.
_FEW_SCRIPTS = 4


class Checkpoint(NamedTuple):
    """What one script did to the catalog, which is enough to redo it without running it.

    `read` has the version of the script and of each include, also under their real paths. A checkpoint from disk
    covers several scripts: the last has all the changes, and the others are `is_passed_over`.
    """

    script: Script
    read: dict[str, Version]
    changes: Diff
    has_unreadable_input: bool
    is_passed_over: bool = False


class Checkpoints:
    """One history's checkpoints, and a catalog that can be moved to any of them."""

    def __init__(self, options: Options, disk: Disk, uses_cache: bool = False) -> None:
        self.options = options
        self._uses_cache = uses_cache
        self._longest = 0  # The most scripts that any history has had.
        self._disk = disk
        self._run = Run(options)
        self._checkpoints: list[Checkpoint] = []
        self._checked = disk.epoch, disk.buffers
        # The catalog's mark before each checkpoint that it now holds. The later checkpoints wait to be redone.
        self._marks: list[int] = []

    @contextlib.contextmanager
    def after(
        self, scripts: Sequence[Script], options: Options, pause: Callable[[], None], read: dict[str, Version]
    ) -> Iterator[Run]:
        """The run as the scripts leave it; what is then done to it is undone. `read` gets each file that went in.

        `pause` may raise. It is called between the scripts, whose work is kept, and while a later file is read.
        """
        self._drop_stale()
        goes_further = not self._longest or len(scripts) > self._longest + _FEW_SCRIPTS
        stored = self._restore(scripts) if self._uses_cache and goes_further and is_worth_keeping(scripts) else None
        self._longest = max(self._longest, len(scripts))
        run, catalog, valid = self._run, self._run.catalog, self._count_valid(scripts)
        if valid < len(scripts):
            del self._checkpoints[valid:]
        self._move_to(valid)
        for position, script in enumerate(scripts[valid:], valid):
            pause()
            with self._reading({}), stored.running(position, catalog) if stored else contextlib.nullcontext():
                self._replay(script)
        for checkpoint in self._checkpoints[: len(scripts)]:
            read.update(checkpoint.read)
        mark, run.options = catalog.mark(), options
        give_way = BEFORE_READING.get()

        def before_reading() -> None:
            pause()
            give_way()

        token = BEFORE_READING.set(before_reading)
        try:
            with self._reading(read):
                yield run
        finally:
            BEFORE_READING.reset(token)
            catalog.undo(mark)

    def retry_unreadable(self) -> None:
        """Call it after any change on disk: a missing include may have turned up, in a place that is not watched."""
        for at, checkpoint in enumerate(self._checkpoints):
            if checkpoint.has_unreadable_input:
                del self._checkpoints[at:]
                return

    def _restore(self, scripts: Sequence[Script]) -> StoredHistory:
        """Starts again, from the checkpoints on disk."""
        self._run, self._checkpoints, self._marks = Run(self.options), [], []
        with self._reading({}):
            stored = StoredHistory(scripts, self.options, "editor")
            stretches = stored.restore()
        for stretch in stretches:
            *passed, last = scripts[len(self._checkpoints) : stretch.end]
            self._checkpoints += (Checkpoint(each, self._versions(each), {}, False, True) for each in passed)
            self._checkpoints.append(Checkpoint(last, self._versions(last, *stretch.files), stretch.changes, False))
            self._run.catalog.last_id = stretch.last_id
        return stored

    def _versions(self, script: Script, *others: str) -> dict[str, Version]:
        paths = (script.source.path, *others)
        return {each: self._disk.version(each) for path in paths for each in (path, self._disk.real(path))}

    def _drop_stale(self) -> None:
        """While the disk is as it was, only a checkpoint that read an edited file can be stale."""
        disk, (epoch, buffers) = self._disk, self._checked
        edited = {path for path, _ in buffers.items() ^ disk.buffers.items()}
        self._checked = disk.epoch, disk.buffers
        for at, checkpoint in enumerate(self._checkpoints):
            if (epoch != disk.epoch or not edited.isdisjoint(checkpoint.read)) and not disk.is_unchanged(
                checkpoint.read
            ):
                del self._checkpoints[at:]
                return

    def _count_valid(self, scripts: Sequence[Script]) -> int:
        """How many of the scripts, from the first, need not run again."""
        pairs = enumerate(zip(self._checkpoints, scripts, strict=False))
        valid = next(
            (count for count, (checkpoint, script) in pairs if checkpoint.script != script),
            min(len(self._checkpoints), len(scripts)),
        )
        while valid and self._checkpoints[valid - 1].is_passed_over:
            valid -= 1
        return valid

    def _move_to(self, count: int) -> None:
        catalog = self._run.catalog
        if count < len(self._marks):
            catalog.undo(self._marks[count])
            del self._marks[count:]
        for checkpoint in self._checkpoints[len(self._marks) : count]:
            self._marks.append(catalog.mark())
            catalog.apply(checkpoint.changes)

    def _replay(self, script: Script) -> None:
        run, mark = self._run, self._run.catalog.mark()
        read: dict[str, Version] = {}
        try:
            with self._reading(read):
                problems = run.run_script(script)
        except BaseException:
            run.catalog.undo(mark)
            raise
        is_incomplete = any(problem.rule == "unreadable-input" for problem in problems)
        self._checkpoints.append(Checkpoint(script, read, run.catalog.diff_since(mark), is_incomplete))
        self._marks.append(mark)

    @contextlib.contextmanager
    def _reading(self, read: dict[str, Version]) -> Iterator[None]:
        def unsaved(path: str) -> str | None:
            for each in (path, self._disk.real(path)):
                read[each] = self._disk.version(each)
            return self._disk.unsaved(path)

        token = UNSAVED.set(unsaved)
        try:
            yield
        finally:
            UNSAVED.reset(token)
