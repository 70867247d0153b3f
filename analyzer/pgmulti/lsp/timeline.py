"""A catalog that is wound back and forth along a history, so that only what changed runs again."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pgmulti.engine.inputs import Files
from pgmulti.engine.run import Options, Run
from pgmulti.lsp.disk import Disk, Version
from pgmulti.lsp.plan import Plan
from pgmulti.source.files import UNSAVED, Source


class _Step(NamedTuple):
    """`read` has the script and all that it includes. `mark` is the catalog's before it ran."""

    path: str
    is_schema: bool
    mark: int
    read: dict[str, Version]


class Timeline:
    def __init__(self, options: Options, disk: Disk) -> None:
        self.options = options
        self._disk = disk
        self._run = Run(Files([], []), options)
        self._steps: list[_Step] = []

    @contextlib.contextmanager
    def before(self, plan: Plan, pause: Callable[[], None]) -> Iterator[Run]:
        """The run as the plan's file finds it; what is done to it is undone. `pause` may raise, between scripts."""
        self._rewind(plan)
        run, catalog = self._run, self._run.catalog
        for index in range(len(self._steps), len(plan.earlier)):
            pause()
            step = _Step(plan.earlier[index], index < plan.schema_count, catalog.mark(), {})
            run.options = self.options._replace(single_transaction=False) if step.is_schema else self.options
            try:
                with self._reading(step.read):
                    faults = run.replay(Source(step.path))
            except BaseException:
                catalog.undo(step.mark)
                raise
            if any(fault.title.startswith("cannot include") for fault in faults):
                # The missing file may turn up anywhere, so this step is good until anything on disk changes.
                step.read[""] = None
            self._steps.append(step)
        mark, run.options = catalog.mark(), plan.options
        try:
            with self._reading({}):
                yield run
        finally:
            catalog.undo(mark)

    def retry_includes(self) -> None:
        self._keep(next((index for index, step in enumerate(self._steps) if "" in step.read), len(self._steps)))

    def _rewind(self, plan: Plan) -> None:
        kept, version = 0, self._disk.version
        for step, path in zip(self._steps, plan.earlier, strict=False):
            if step.path != path or step.is_schema != (kept < plan.schema_count):
                break
            if any(version(each) != seen for each, seen in step.read.items()):
                break
            kept += 1
        self._keep(kept)

    def _keep(self, count: int) -> None:
        if count < len(self._steps):
            self._run.catalog.undo(self._steps[count].mark)
            del self._steps[count:]

    @contextlib.contextmanager
    def _reading(self, read: dict[str, Version]) -> Iterator[None]:
        def unsaved(path: str) -> str | None:
            read[path] = self._disk.version(path)
            return self._disk.unsaved(path)

        token = UNSAVED.set(unsaved)
        try:
            yield
        finally:
            UNSAVED.reset(token)
