"""A catalog that is wound back and forth along a history, so that only what changed runs again."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.engine.inputs import Files
from pgmulti.engine.run import Options, Run
from pgmulti.lsp.disk import Disk, Version
from pgmulti.lsp.plan import Plan
from pgmulti.source.reading.files import UNSAVED, Source
from pgmulti.source.reading.limits import BEFORE_READING


class _Step(NamedTuple):
    """One script's run. `read` has it and its includes, also by their real paths; `changes` is enough to redo it."""

    path: str
    is_schema: bool
    read: dict[str, Version]
    changes: list[tuple[o.Object | None, o.Object | None]]
    lacks_an_include: bool


class Timeline:
    def __init__(self, options: Options, disk: Disk) -> None:
        self.options = options
        self._disk = disk
        self._run = Run(Files([]), options)
        self._steps: list[_Step] = []
        self._checked = disk.epoch, disk.buffers
        # The catalog's mark before each step that it now holds. The later steps wait to be redone.
        self._marks: list[int] = []

    @contextlib.contextmanager
    def before(self, plan: Plan, pause: Callable[[], None], read: dict[str, Version]) -> Iterator[Run]:
        """The run as the plan's file finds it; what is done to it is undone. `read` gets each file that went in.

        `pause` may raise. It is called between the earlier scripts, whose work is kept, and while the file is read.
        """
        run, catalog, good = self._run, self._run.catalog, self._count_good(plan)
        if good < len(plan.earlier):
            del self._steps[good:]
        self._wind_to(good)
        for index in range(good, len(plan.earlier)):
            pause()
            self._replay(plan.source(plan.earlier[index]), index < plan.schema_count)
        for step in self._steps[: len(plan.earlier)]:
            read.update(step.read)
        mark, run.options = catalog.mark(), plan.options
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

    def retry_includes(self) -> None:
        """A missing file may turn up anywhere, so any change on disk may be the one."""
        for at, step in enumerate(self._steps):
            if step.lacks_an_include:
                del self._steps[at:]
                return

    def _drop_stale(self) -> None:
        """While the disk is as it was, only a step that read an edited file can be stale."""
        disk, (epoch, buffers) = self._disk, self._checked
        edited = {path for path, _ in buffers.items() ^ disk.buffers.items()}
        self._checked = disk.epoch, disk.buffers
        for at, step in enumerate(self._steps):
            if (epoch != disk.epoch or not edited.isdisjoint(step.read)) and not disk.holds(step.read):
                del self._steps[at:]
                return

    def _count_good(self, plan: Plan) -> int:
        self._drop_stale()
        for count, (step, path) in enumerate(zip(self._steps, plan.earlier, strict=False)):
            if step.path != path or step.is_schema != (count < plan.schema_count):
                return count
        return min(len(self._steps), len(plan.earlier))

    def _wind_to(self, count: int) -> None:
        catalog = self._run.catalog
        if count < len(self._marks):
            catalog.undo(self._marks[count])
            del self._marks[count:]
        for step in self._steps[len(self._marks) : count]:
            self._marks.append(catalog.mark())
            for old, new in step.changes:
                if new is not None:
                    catalog.put(new)
                elif old is not None:
                    catalog.remove(old.id)

    def _replay(self, source: Source, is_schema: bool) -> None:
        run, mark = self._run, self._run.catalog.mark()
        run.options = self.options._replace(single_transaction=False) if is_schema else self.options
        read: dict[str, Version] = {}
        try:
            with self._reading(read):
                faults = run.replay(source)
        except BaseException:
            run.catalog.undo(mark)
            raise
        lacks = any(fault.title.startswith("cannot include") for fault in faults)
        self._steps.append(_Step(source.path, is_schema, read, run.catalog.changes_since(mark), lacks))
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
